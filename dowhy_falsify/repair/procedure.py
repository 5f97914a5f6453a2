"""The steps of a repair, from the check of the given graph to the doubts that remain.

Nothing is added or reversed unless the graph's own statements are contradicted, so a true graph gets such an
edit with probability at most alpha, whatever the search does. Each edit must then pass Holm's correction on
rows that had no part in choosing it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import networkx as nx
import numpy as np

from dowhy_falsify.arrays import Mask
from dowhy_falsify.checks.minimality import check_minimality
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import Engine, Findings, Outcomes
from dowhy_falsify.independence.batch import TRIVIAL
from dowhy_falsify.independence.findings import MODERATE
from dowhy_falsify.repair import doubts
from dowhy_falsify.repair.confirmation import applied, witnesses
from dowhy_falsify.repair.score import MARGIN, Score
from dowhy_falsify.repair.search import propose, settle, trades
from dowhy_falsify.repair.space import Edge, Edges, Space

CHOOSING_SHARE = 0.6
"""Choosing among many edits takes more rows than confirming a few."""
_MOST_ROWS = (
    15_000  # on which graphs are compared: a link at the default min_strength then has a z-score of 6
)
_FEWEST_EVENTS = 30


@dataclass(frozen=True, eq=False)
class Witnesses:
    """One statement for each of some edges."""

    edges: list[Edge]
    findings: Findings

    @classmethod
    def of(cls, engine: Engine, statements: dict[Edge, Statement]) -> "Witnesses":
        return cls(list(statements), engine.find(list(statements.values())))


@dataclass(frozen=True, eq=False)
class Repair:
    start: nx.DiGraph
    """The given graph under the constraints."""
    graph: nx.DiGraph
    before: Findings
    after: Findings
    proposed: Witnesses
    """The additions and reversals that the search chose, tested on the held-out rows."""
    unsupported: Witnesses
    """The edges for which all the rows show no dependence, removed or not."""
    directions: dict[Edge, str]
    hidden_causes: dict[Edge, str]
    rivals: list[nx.DiGraph]
    """Other repairs that fit about as well."""
    n_held_out: int
    moved: set[Edge]
    """The unsupported lags that a confirmed one of the same link replaces."""


def repair(
    space: Space,
    engine: Engine,
    *,
    alpha: float,
    max_edits: int,
    removals: str,
    undirected: Collection[Edge] = (),
) -> Repair:
    """The engine's test gives every p-value, and its guide compares graphs.

    ``undirected`` are the edges whose direction the user left open.
    """
    data, score = engine.data, Score(space, engine.guide.sample(_MOST_ROWS))
    edges, start = space.start, space.graph(space.start)
    before = engine.find(space.scope.claims(space.dag(edges)).statements()).checked()
    proposed = Witnesses.of(engine, {})
    removed: dict[Edge, Statement] = {}
    confirmed: dict[Edge, Edge] = {}  # each edit, with the pair that it showed to be dependent
    choosing, held_out = data.split(CHOOSING_SHARE, engine.seed)

    if before.established(alpha).any():
        guide = Score(space, engine.guide.on(choosing.sample(_MOST_ROWS, engine.seed)))
        proposal = propose(guide, max_edits)
        proposed = Witnesses.of(engine.on(held_out), witnesses(guide, proposal))
        p_adjusted, established = proposed.findings.p_adjusted, proposed.findings.established(alpha)
        confirmed = {
            proposed.edges[i]: proposed.findings.statements[i][:2]
            for i in np.argsort(p_adjusted, stable=True)
            if established[i]
        }
        edges = settle(score, applied(space, edges, confirmed), confirmed)
        if removals != "none" and (dropped := _dropped(guide, engine, proposal, alpha)):
            lighter = settle(score, applied(space, space.start.difference(dropped), confirmed), confirmed)
            if score.total(lighter) < score.total(edges) - MARGIN:  # they were in an edit's way
                edges, removed = lighter, dropped

    weak = _weak(score, engine, edges, _quiet(data), alpha)
    if removals == "all" or (removals == "auto" and not _wholesale(space, edges, weak)):
        edges = edges.difference(weak)
    edges = edges.difference(moved := _moved(space, edges, weak))

    added = [edge for edge in edges - space.start if edge[::-1] not in space.start]
    rivals = doubts.rivals(score, edges, {*added, *undirected})
    limit = score.total(edges) + MARGIN
    traded = [other for other in trades(edges, space.start, confirmed) if score.total(other) < limit]
    return Repair(
        start,
        space.graph(edges),
        before,
        engine.find(space.scope.claims(space.dag(edges)).statements()),
        proposed,
        Witnesses.of(engine, removed | weak),
        doubts.directions(score, edges, rivals),
        doubts.hidden_causes(score, edges),
        [space.graph(rival) for rival in rivals + traded],
        held_out.n_rows,
        moved,
    )


def _dropped(guide: Score, engine: Engine, proposal: Edges, alpha: float) -> dict[Edge, Statement]:
    """The edges that the search removed and that all the rows leave unsupported too."""
    gone = guide.space.start.difference(proposal, guide.space.constraints.studied)
    ends = {node for edge in gone for node in edge}
    claims = guide.by_statement([own for own in guide.space.claims(proposal) or [] if own.node in ends])
    # The child's claim if the proposal makes it; if the child has become an ancestor, the parent's.
    statements = {s[:2]: s for s in claims if s[:2] in gone} | {
        (s.y, s.x): s for s in claims if (s.y, s.x) in gone
    }
    unsupported = _unsupported(engine.run(list(statements.values())), alpha)
    return dict(compress(statements.items(), unsupported))


def _weak(score: Score, engine: Engine, edges: Edges, quiet: set[int], alpha: float) -> dict[Edge, Statement]:
    """The user's edges that the graph fits as well without."""
    space, weak = score.space, {}
    removable = space.start - space.constraints.studied
    found = check_minimality(space.dag(edges), space.scope, engine, alpha)
    unsupported, cost = _unsupported(found.outcomes, alpha), score.total(edges)
    for i in np.argsort(-found.outcomes.p_value.round(9), stable=True):
        edge = found.statements[i][:2]
        if not unsupported[i] or edge not in removable or quiet & {*edge}:
            continue
        # An edge can look needless beside its child's other parents, yet be all that explains another link.
        if (without := score.total(edges - {edge})) < cost + MARGIN:
            edges, cost, weak[edge] = edges - {edge}, without, found.statements[i]
    return weak


def _moved(space: Space, edges: Edges, weak: Collection[Edge]) -> set[Edge]:
    count = space.scope.n_variables
    added = {(source % count, target) for source, target in edges - space.start}
    return {(source, target) for source, target in weak if (source % count, target) in added}


def _quiet(data: Dataset) -> set[int]:
    """The columns that hardly vary, such as a rare event. However many the rows, they say little."""
    counts = (np.unique(column[~np.isnan(column)], return_counts=True)[1] for column in data.values)
    return {node for node, own in enumerate(counts) if own.sum() - own.max() < _FEWEST_EVENTS}


def _wholesale(space: Space, edges: Edges, weak: Collection[Edge]) -> bool:
    """Whether so many edges would go that the graph falls apart.

    That speaks of effects too faint for the data rather than of slips, and an edge too many biases nothing.
    """
    whole, pruned = (space.graph(own).to_undirected() for own in (edges, edges.difference(weak)))
    split = nx.number_connected_components(pruned) > nx.number_connected_components(whole)
    return split and len(weak) > max(3, len(edges) // 10)


def _unsupported(found: Outcomes, alpha: float) -> Mask:
    """Where the data could have shown a dependence, and show none."""
    return (found.p_value > alpha) & (found.note != TRIVIAL) & ~(found.interval()[1] > MODERATE)
