"""Suggesting repairs to a graph."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import networkx as nx

from dowhy_falsify.api.effect import ends_of
from dowhy_falsify.api.options import GraphOptions, checked_choice, checked_level, is_integer, takes
from dowhy_falsify.api.study import Study
from dowhy_falsify.dataset import MIN_ROWS
from dowhy_falsify.errors import DataError, GraphError, InputError
from dowhy_falsify.graph import lags
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.repair.estimands import Question
from dowhy_falsify.repair.estimates import Estimates
from dowhy_falsify.repair.procedure import repair
from dowhy_falsify.repair.space import Constraints, Edges, Space
from dowhy_falsify.report.repair import RepairResult
from dowhy_falsify.words import several

_FEWEST_ROWS = 3 * MIN_ROWS


@takes(GraphOptions)
def suggest_repairs(
    causal_graph: Any,
    data: Any = None,
    *,
    treatment: Hashable | None = None,
    outcome: Hashable | None = None,
    required: Iterable[tuple[Hashable, Hashable]] = (),
    forbidden: Iterable[tuple[Hashable, Hashable]] = (),
    tiers: Iterable[Iterable[Hashable]] = (),
    max_edits: int = 20,
    removals: str = "none",
    alpha: float = 0.05,
    **options: Any,
) -> RepairResult:
    """Suggest edges to add and reverse so that a graph fits the data.

    Additions and reversals are chosen on 60% of the rows and confirmed on the rest, with Holm's correction.
    A true graph gets one with probability at most ``alpha``. Edges that the data give no support for are
    listed. "kci", "gcm" and a function are too slow to search with: they give every p-value, but "auto"
    chooses the edits.

    Parameters
    ----------
    causal_graph : graph, text, path or dowhy.CausalModel
        Anything that `read_graph` takes.
    data : pandas.DataFrame or path
        Optional with a ``CausalModel``.
    treatment, outcome : node names, optional
        The effect to estimate before and after. By default those of a ``CausalModel``, or the nodes that the
        graph marks as exposure and outcome.
    required, forbidden : lists of (cause, effect) pairs
        Edges that the repaired graph must have, and must not have.
    tiers : list of lists of node names
        Groups in order of time: no node may cause one in an earlier group. Nodes in no group are free.
    max_edits : int
        The most additions and reversals to propose.
    removals : {"none", "all", "auto"}
        Which unsupported edges to remove. By default they are only listed, since dropping a confounder by its
        p-value biases an estimate. "auto" is "all", unless many would go and the graph would fall apart.
    alpha : float
        The significance level.

    Returns
    -------
    RepairResult
        With the ranked ``edits``, the repaired ``graph`` and the ``estimates``.

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> graph, _, data = garden_example()
    >>> graph.remove_edge("sun", "growth")
    >>> suggest_repairs(graph, data).edits[["action", "source", "target"]]
      action source  target
    0    add    sun  growth
    """
    alpha = checked_level("alpha", alpha)
    checked_choice("removals", removals, ("auto", "all", "none"))
    if not is_integer(max_edits) or max_edits < 1:
        raise InputError(f"max_edits must be a whole number from 1 up; got {max_edits!r}.")
    study = Study.of_graphs([causal_graph], data, GraphOptions(**options))
    problem = study.problem
    if problem.data.n_rows < _FEWEST_ROWS:
        raise DataError(
            f"A repair chooses on some rows and confirms on others, so it needs at least {_FEWEST_ROWS}; "
            f"got {problem.data.n_rows}. Bring more rows."
        )
    ends, notes = ends_of(problem, treatment, outcome)
    constraints = Constraints(
        _edges(problem, "required", required),
        _edges(problem, "forbidden", forbidden),
        _tiers(problem, tiers),
        studied=frozenset([ends] if ends else []),
    )
    space = Space(_constrained(problem, constraints), problem.scope, constraints)
    undirected = _edges(problem, "undirected_edges", problem.graph.graph.get("undirected_edges", ()))
    with study:
        test = study.engine.test
        found = repair(
            space,
            study.engine,
            alpha=alpha,
            max_edits=int(max_edits),
            removals=removals,
            undirected=undirected,
        )
    if not test.batched:
        notes.append(f'Edits were chosen with test "auto", and checked with {test.name}.')
    if len(found.proposed.edges) == max_edits:
        notes.append(f"The search stopped at max_edits={max_edits}. Raise it to look for more.")
    effects = []
    if ends is not None:
        estimates, graphs = Estimates(problem.data, *ends), [problem.indexed, found.graph, *found.rivals]
        effects = [
            (own := Question(graph, problem.scope, *ends).estimand(), estimates.of(own)) for graph in graphs
        ]
    return RepairResult(problem, found, test, alpha, ends, effects, notes)


def _edges(problem: Problem, option: str, pairs: Any) -> Edges:
    pairs = pairs.edges if isinstance(pairs, nx.DiGraph) else pairs
    edges = set()
    for pair in several(pairs):
        if isinstance(pair, Set | Mapping) or len(ends := several(pair)) != 2:
            raise InputError(f'{option} must be a list of pairs, such as [("a", "b")]; found {pair!r:.80}.')
        edges.add((problem.node(option, ends[0]), problem.node(option, ends[1])))
    return frozenset(edges)


def _tiers(problem: Problem, tiers: Any) -> dict[int, int]:
    if isinstance(tiers, str | Set | Mapping) or not isinstance(tiers, Iterable | None):
        raise InputError(f'tiers must be a list of lists, such as [["a"], ["b", "c"]]; got {tiers!r:.80}.')
    found: dict[int, int] = {}
    for tier, group in enumerate(several(tiers)):
        for name in several(group, problem.graph):
            if found.setdefault(problem.node("tiers", name), tier) != tier:
                raise InputError(f"{name!r} is in two tiers. Keep it in one.")
    return found


def _constrained(problem: Problem, constraints: Constraints) -> nx.DiGraph:
    """The graph under the constraints. It is an error if only a guess could make it keep them."""

    def spelled(path: Iterable[int]) -> str:
        return " -> ".join(str(problem.names[node]) for node in path)

    for edge in sorted(constraints.required):
        if problem.scope.n_lags and lags.split(problem.names[edge[1]])[1]:
            raise InputError(
                f"The required edge {spelled(edge)} does not end in the present. Write it as x[t-1] -> y."
            )
        if constraints.bars(*edge):
            raise InputError(
                f"The edge {spelled(edge)} is required, but is also forbidden, against the tiers or required "
                "the other way round. Drop one of these constraints."
            )
    graph = constraints.imposed_on(problem.indexed)
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [source for source, _ in nx.find_cycle(graph)]
        raise GraphError(
            f"The required edges close a cycle: {spelled([*cycle, cycle[0]])}. Forbid one of its edges, or "
            "require fewer."
        )
    for late, tier in sorted(constraints.tiers.items()):
        for early in sorted(nx.descendants(graph, late)):
            if constraints.tiers.get(early, tier) < tier:
                raise GraphError(
                    f"The path {spelled(nx.shortest_path(graph, late, early))} runs against the tiers. Put "
                    "the nodes along it in tiers too, or forbid one of its edges."
                )
    return graph
