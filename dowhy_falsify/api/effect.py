"""Whether a graph's flaws matter for an effect, and which of several graphs is better."""

from collections.abc import Hashable, Mapping
from typing import Any

from dowhy_falsify.api.options import GraphOptions, checked_level, takes
from dowhy_falsify.api.study import Study
from dowhy_falsify.errors import InputError
from dowhy_falsify.independence import Findings
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.repair.estimands import ADJUSTMENT, FRONT_DOOR, INSTRUMENT, Estimand, Question
from dowhy_falsify.repair.estimates import Estimates
from dowhy_falsify.repair.rivals import rank
from dowhy_falsify.repair.space import Constraints, Space
from dowhy_falsify.repair.threats import check_estimand
from dowhy_falsify.report.effect import EffectResult
from dowhy_falsify.report.ranking import RankingResult
from dowhy_falsify.words import listed, several


@takes(GraphOptions)
def check_effect(
    causal_graph: Any,
    data: Any = None,
    treatment: Hashable | None = None,
    outcome: Hashable | None = None,
    *,
    estimand: Any = None,
    alpha: float = 0.05,
    **options: Any,
) -> EffectResult:
    """Find out whether what the data contradict in a graph matters for the estimate of one effect.

    The estimand is at risk if a small change that explains the contradictions, and fits, makes it invalid.
    "Unaffected" never means unbiased: see the result's ``assumptions``.

    Parameters
    ----------
    causal_graph, data
        As for `falsify_graph`.
    treatment, outcome : node names, optional
        By default those of a ``CausalModel``, or the nodes that the graph marks as exposure and outcome.
    estimand : dowhy.causal_identifier.IdentifiedEstimand, optional
        The one in use. By default the graph's adjustment set is reviewed, else its instruments or front door.
    alpha : float
        The level at which a statement is contradicted.

    Returns
    -------
    EffectResult

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> graph, _, data = garden_example()
    >>> graph.remove_edge("sun", "growth")
    >>> check_effect(graph, data, "moisture", "growth").status
    'at_risk'
    >>> check_effect(graph, data, "slugs", "harvest").status
    'unaffected'
    """
    alpha = checked_level("alpha", alpha)
    if estimand is not None and not hasattr(estimand, "get_backdoor_variables"):
        raise InputError(f"estimand must be what DoWhy's identify_effect returns; got {estimand!r:.80}.")
    treatment = getattr(estimand, "treatment_variable", None) if treatment is None else treatment
    outcome = getattr(estimand, "outcome_variable", None) if outcome is None else outcome
    with Study.of_graphs([causal_graph], data, GraphOptions(**options)) as study:
        problem = study.problem
        ends, _ = ends_of(problem, treatment, outcome, needed=True)
        assert ends is not None
        return effect_of(
            study, study.findings(problem), alpha, ends, estimand and _from_dowhy(problem, estimand)
        )


@takes(GraphOptions)
def compare_graphs(
    graphs: Mapping[Hashable, Any],
    data: Any = None,
    *,
    treatment: Hashable | None = None,
    outcome: Hashable | None = None,
    alpha: float = 0.05,
    **options: Any,
) -> RankingResult:
    """Rank rival graphs on one table.

    A graph pays for the evidence against its claims, and for each pair about which it claims nothing, since
    a graph that claims nothing fits any table. Graphs that claim the same tie.

    Parameters
    ----------
    graphs : dict
        Two or more graphs by name, each anything that `read_graph` takes.
    data : pandas.DataFrame or path
    treatment, outcome : node names, optional
        The effect to estimate under each graph. By default the first graph's marks.
    alpha : float
        The level at which a statement is contradicted.

    Returns
    -------
    RankingResult

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> right, wrong, data = garden_example()
    >>> compare_graphs({"right": right, "wrong": wrong}, data).best
    ['right']
    """
    alpha = checked_level("alpha", alpha)
    if not isinstance(graphs, Mapping) or len(graphs) < 2:
        raise InputError(
            'graphs must be a dict of two or more graphs, such as {"mine": "a -> b", "yours": "b -> a"}.'
        )
    with Study.of_graphs(list(graphs.values()), data, GraphOptions(**options)) as study:
        problems = study.problems
        ends, notes = ends_of(study.problem, treatment, outcome)
        if len(set.intersection(*({*own.columns} for own in problems))) < 2:
            raise InputError("The graphs share fewer than two observed nodes, so no claim tells them apart.")
        ranking = rank(
            [own.indexed for own in problems], [own.scope for own in problems], study.engine, alpha
        )
        effects = []
        if ends is not None:
            estimates = Estimates(study.data, *ends)
            estimands = (
                Question(own.indexed, own.scope, *ends).estimand()
                if not own.scope.unseen & (1 << ends[0] | 1 << ends[1])
                else None
                for own in problems
            )
            effects = [(own, estimates.of(own)) for own in estimands]
    return RankingResult(
        list(graphs), problems, ranking, alpha, ends, effects, [*notes, *study.engine.test.remarks]
    )


def effect_of(
    study: Study, findings: Findings, alpha: float, ends: tuple[int, int], estimand: Estimand | None = None
) -> EffectResult:
    problem = study.problem
    space = Space(problem.indexed, problem.scope, Constraints())
    found = check_estimand(space, study.engine, findings, alpha, Estimates(study.data, *ends), estimand)
    return EffectResult(problem, findings, found, alpha, study.engine.test)


def ends_of(
    problem: Problem, treatment: Any, outcome: Any, needed: bool = False
) -> tuple[tuple[int, int] | None, list[str]]:
    """The treatment and the outcome, or else why the graph's own marks yield no estimate."""
    ends = []
    for option, mark, value in (("treatment", "exposure", treatment), ("outcome", "outcome", outcome)):
        marked = [name for name, on in problem.graph.nodes(data=mark) if on]
        ends.append(
            [
                problem.node(option, name)
                for name in (marked if value is None else several(value, problem.graph))
            ]
        )
    nodes = {node for end in ends for node in end}
    if [len(end) for end in ends] == [1, 1] and len(nodes) == 2 and max(nodes) < problem.data.n_columns:
        return (ends[0][0], ends[1][0]), []
    found = [listed(repr(problem.names[node]) for node in sorted(end)) or "none" for end in ends]
    message = (
        f"An estimate needs one treatment and one other node as outcome, both with data "
        f"(treatment: {found[0]}; outcome: {found[1]}). Name them with treatment= and outcome=."
    )
    if needed or treatment is not None or outcome is not None:
        raise InputError(message)
    return None, [message] * bool(nodes)


def _from_dowhy(problem: Problem, estimand: Any) -> Estimand | None:
    """The method that an estimate has used, or else the first that DoWhy identified."""
    found = {name for name, own in (estimand.estimands or {}).items() if own}
    method = estimand.identifier_method or next(
        (name for name in ("backdoor", "general_adjustment", "iv", "frontdoor") if name in found), ""
    )
    if method == "iv":
        kind, names = INSTRUMENT, estimand.get_instrumental_variables()
    elif method == "frontdoor":
        kind, names = FRONT_DOOR, estimand.get_frontdoor_variables()
    elif method.startswith(("backdoor", "general_adjustment")):
        general = method.startswith("general")
        kind, names = (
            ADJUSTMENT,
            estimand.get_general_adjustment_variables() if general else estimand.get_backdoor_variables(),
        )
    elif method:
        raise InputError(
            f"The estimand's method, {method!r}, is not covered. Use a backdoor, iv or frontdoor one."
        )
    else:
        return None
    nodes = tuple(sorted(problem.node("The estimand", name) for name in names))
    if nodes and nodes[-1] >= problem.data.n_columns:
        raise InputError(
            f"The estimand uses {problem.names[nodes[-1]]!r}, which has no data. Identify the effect again."
        )
    return Estimand(kind, nodes) if kind == ADJUSTMENT else Estimand(kind, (), nodes)
