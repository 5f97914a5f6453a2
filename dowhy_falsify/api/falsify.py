"""Checking a whole graph."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, cast

import pandas as pd

from dowhy_falsify.api.options import GraphOptions, checked_choice, checked_level, is_integer, takes
from dowhy_falsify.api.study import Study, table_of
from dowhy_falsify.checks.cause_effect import CauseEffect, check_cause_effect
from dowhy_falsify.checks.falsification import Falsification
from dowhy_falsify.checks.permutations import permutation_count
from dowhy_falsify.errors import GraphError, InputError
from dowhy_falsify.graph.dag import members
from dowhy_falsify.independence import Split
from dowhy_falsify.io import find_column, read_graph, read_table
from dowhy_falsify.report.falsification import FalsificationResult
from dowhy_falsify.report.tables import independence_table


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
    rule: str = "auto",
    non_effect: Hashable | None = None,
    **options: Any,
) -> FalsificationResult:
    """Test whether a graph fits the data better than random relabellings of itself.

    A graph claims that each node is independent of its non-descendants given its parents. This tests those
    statements, and those of the same graph with its node names shuffled (Eulig et al. 2025). The parameters
    before ``rule`` are those of ``dowhy.gcm.falsify.falsify_graph``.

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
        -1 for all. The default is ``10**10 / (nodes**2 * rows)`` kept between 100 and 1,000, and 100 with
        "kci", "gcm" or a function. Too few to reach the level are raised.
    plot_histogram : bool
        Draw DoWhy's histogram of the permutations.
    plot_kwargs : dict, optional
        Passed to DoWhy's ``plot_evaluation_results``.
    allow_data_subset : bool
        Whether a node without data is taken as unobserved, rather than as an error.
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
        problem, engine = study.problem, study.engine
        n_nodes, n_rows = problem.data.n_variables, problem.data.n_rows
        count = permutation_count(n_permutations, n_nodes, n_rows, engine.test.batched, significance_level)
        cause_effect = None
        if non_effect is not None:
            cause_effect = _cause_effect(study, causal_graph, data, non_effect, count, significance_ci)
        found = Falsification(problem.dag, problem.scope, engine, rule, significance_ci, count)
        result = FalsificationResult(
            problem, found, significance_level, n_permutations, suggestions, cause_effect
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
    with Study.of_graphs([causal_graph], data, GraphOptions(**options)) as study:
        problem = study.problem
        findings = study.engine.find(problem.scope.claims(problem.dag).statements()).checked()
    return independence_table(findings, alpha)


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
