"""Checking a whole graph."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, cast

import pandas as pd

from dowhy_falsify.api.effect import effect_of, ends_of
from dowhy_falsify.api.options import GraphOptions, checked_choice, checked_level, is_integer, takes
from dowhy_falsify.api.study import Study, table_of
from dowhy_falsify.checks.cause_effect import CauseEffect, check_cause_effect
from dowhy_falsify.checks.falsification import Falsification
from dowhy_falsify.errors import GraphError, InputError
from dowhy_falsify.graph.dag import members
from dowhy_falsify.independence import Findings, Outcomes, Split
from dowhy_falsify.io import find_column, read_graph, read_table
from dowhy_falsify.io.problem import load_problems
from dowhy_falsify.report.evidence import caveats
from dowhy_falsify.report.falsification import FalsificationResult
from dowhy_falsify.report.tables import independence_table, statement_table


@takes(GraphOptions)
def falsify_graph(
    causal_graph: Any,
    data: Any = None,
    suggestions: bool = False,
    independence_test: Callable[..., float] | None = None,
    conditional_independence_test: Callable[..., float] | None = None,
    significance_level: float = 0.05,
    significance_ci: float = 0.05,
    n_permutations: int | None = None,
    show_progress_bar: bool | None = None,
    n_jobs: int | None = None,
    plot_histogram: bool = False,
    plot_kwargs: dict[str, Any] | None = None,
    allow_data_subset: bool = True,
    *,
    treatment: Hashable | None = None,
    outcome: Hashable | None = None,
    rule: str = "auto",
    non_effect: Hashable | None = None,
    **options: Any,
) -> FalsificationResult:
    """Test whether a graph fits the data better than random relabellings of itself.

    A graph claims that each node is independent of its non-descendants given its parents. This tests those
    statements, and those of the same graph with its node names shuffled (Eulig et al. 2025). The parameters
    before ``treatment`` are those of ``dowhy.gcm.falsify.falsify_graph``.

    Parameters
    ----------
    causal_graph : graph, path, text, dowhy.CausalModel or dowhy.gcm model
        Anything that `read_graph` takes.
    data : pandas.DataFrame or path
        One column per observed node. Optional for a ``CausalModel``.
    suggestions : bool
        Fill ``result.suggestions`` with the unsupported edges, for DoWhy's ``apply_suggestions``.
    independence_test : callable, optional
        ``(X, Y) -> p``, in place of ``test`` for statements without a conditioning set.
    conditional_independence_test : callable, optional
        ``(X, Y, Z) -> p``, in place of ``test`` for the other statements.
    significance_level : float
        The level of the permutation test.
    significance_ci : float
        The level at which a statement is violated and, after Holm's correction, contradicted.
    n_permutations : int, optional
        Exactly so many, on all rows; -1 for all. By default up to 1,000 are drawn, or 100 with "kci", "gcm"
        or a function: they stop once the verdict is clear, and are scored on a sample of a long table.
    plot_histogram : bool
        Draw DoWhy's histogram of the permutations.
    plot_kwargs : dict, optional
        Passed to DoWhy's ``plot_evaluation_results``.
    allow_data_subset : bool
        Whether a node without data is taken as unobserved, rather than as an error.
    treatment, outcome : node names, optional
        With both, ``result.effect`` says whether the flaws matter for that effect: see `check_effect`. By
        default they are those of a ``CausalModel``, or the nodes that the graph marks.
    rule : {"auto", "paper"}
        "paper" calls a graph falsified whenever it violates no fewer statements than its relabellings.
        "auto" compares the statements' strengths, and calls it falsified only if one is also contradicted.
    non_effect : node or column, optional
        A variable known to be an effect of no node. Adds ``result.cause_effect`` and its p-value.

    Returns
    -------
    FalsificationResult

    Examples
    --------
    >>> from dowhy_falsify.simulate import random_dag, sample_data
    >>> graph = random_dag(8, random_state=1)
    >>> result = falsify_graph(graph, sample_data(graph))
    >>> print(result.verdict, result.contradicted)
    corroborated False
    """
    significance_level = checked_level("significance_level", significance_level)
    significance_ci = checked_level("significance_ci", significance_ci)
    rule = checked_choice("rule", rule, ("auto", "paper"))
    if not (
        n_permutations is None or (is_integer(n_permutations) and n_permutations >= -1 and n_permutations)
    ):
        raise InputError(f"n_permutations must be a positive integer, or -1 for all; got {n_permutations!r}.")
    if not isinstance(plot_kwargs, Mapping | None):
        raise InputError(f"plot_kwargs must be a dict, such as {{'title': 'Fit'}}; got {plot_kwargs!r}.")

    shared = GraphOptions(n_jobs=n_jobs, show_progress_bar=show_progress_bar, **options)
    shared.test = _chosen_test(shared.test, independence_test, conditional_independence_test)
    with Study.of_graphs([causal_graph], data, shared, strict=not allow_data_subset) as study:
        problem, cause_effect = study.problem, None
        ends, notes = ends_of(problem, treatment, outcome)
        found = Falsification(
            problem.dag,
            problem.scope,
            study.engine,
            rule,
            significance_ci,
            n_permutations,
            significance_level,
        )
        if non_effect is not None:
            cause_effect = _cause_effect(
                study, causal_graph, data, non_effect, len(found.permutations), significance_ci
            )
        effect = ends and effect_of(study, found.findings, significance_ci, ends)
        result = FalsificationResult(
            problem, found, significance_level, suggestions, cause_effect, effect or None, notes
        )
    if plot_histogram and result.can_evaluate:
        from dowhy.gcm.falsify import plot_evaluation_results

        plot_evaluation_results(result, **(plot_kwargs or {}))
    return result


@takes(GraphOptions)
def check_statements(
    causal_graph: Any, data: Any = None, *, alpha: float = 0.05, **options: Any
) -> pd.DataFrame:
    """Test a graph's own statements, without the permutations.

    Parameters
    ----------
    causal_graph, data
        As for `falsify_graph`.
    alpha : float
        Its ``significance_ci``.

    Returns
    -------
    pandas.DataFrame
        The table ``falsify_graph(...).lmc``, followed by any untested statements, whose p-value is NaN.
        Its ``attrs["notes"]`` say how the input was read. Without data, it only lists what the graph claims.

    Examples
    --------
    >>> import networkx as nx
    >>> from dowhy_falsify.simulate import sample_data
    >>> data = sample_data(nx.DiGraph([("a", "b"), ("b", "c")]), weights=(0.5, 1))
    >>> check_statements("a -> b; a -> c", data)[["x", "y", "given", "contradicted"]]
       x  y given  contradicted
    0  b  c  (a,)          True
    1  c  b  (a,)          True
    """
    alpha = checked_level("alpha", alpha)
    shared = GraphOptions(**options)
    if data is None and not hasattr(causal_graph, "_data"):
        (problem,) = load_problems([read_graph(causal_graph)], None, shared)
        claims = problem.scope.claims(problem.dag).statements()
        return statement_table(Findings(claims, Outcomes.blank(len(claims)), problem.data))[
            ["x", "y", "given"]
        ]
    with Study.of_graphs([causal_graph], data, shared) as study:
        table = independence_table(findings := study.findings(study.problem), alpha)
    table.attrs["notes"] = caveats(study.problem, findings, alpha, study.engine.test)
    return table


def _chosen_test(test: Any, pairwise: Any, conditional: Any) -> Any:
    for name, function in (("independence_test", pairwise), ("conditional_independence_test", conditional)):
        if function is not None and not callable(function):
            raise InputError(f"{name} must be a function; got {function!r}. Name a test with test=.")
    if pairwise is None and conditional is None:
        return test
    if pairwise is not None and conditional is not None and test != "auto":
        raise InputError(
            "test= would go unused, since both independence_test= and conditional_independence_test= are "
            "given. Leave out test=, or those two."
        )
    return Split(pairwise, conditional, test)


def _cause_effect(
    study: Study, source: Any, data: Any, name: Hashable, count: int, level: float
) -> CauseEffect:
    """The known non-effect need not be a node: it then joins the graph on its own."""
    problem, engine = study.problem, study.engine
    if problem.scope.n_lags:
        raise InputError(
            "non_effect= is for graphs without lags, where time does not show the direction. Leave it out."
        )
    if name not in problem.graph:
        frame = read_table(table_of(source, data))
        column = find_column(name, frame.columns)
        name = next((node for node, own in problem.columns.items() if own == column), column)
    if name not in problem.graph:
        graph = read_graph(source)
        graph.add_node(name)
        problem = Study.of_graphs([graph], frame, cast(GraphOptions, study.options)).problem
        engine = engine.on(problem.data)
    if name not in problem.columns:
        raise InputError(f"non_effect={name!r} has no usable data. Name an observed variable.")
    node = problem.names.index(name)
    for cause in members(problem.dag.ancestors[node] & problem.scope.observed ^ 1 << node):
        raise GraphError(
            f"non_effect={name!r} is an effect of {problem.names[cause]!r} in this graph. "
            "Name a variable that no node causes."
        )
    return check_cause_effect(problem.dag, problem.scope, node, engine, count, level)
