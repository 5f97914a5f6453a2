"""The statement on which each edit stands or falls, and the graph with only the edits that stand."""

from collections.abc import Collection

from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.graph.dag import bits
from dowhy_falsify.repair.score import Score
from dowhy_falsify.repair.search import undone
from dowhy_falsify.repair.space import Edge, Edges, Space


def witnesses(score: Score, proposal: Edges) -> dict[Edge, Statement]:
    """For each added or reversed edge, an independence that the proposal would claim without that edit.

    For an addition it is that of the new parent and its child. Otherwise it is the one that ``score`` holds
    most against. An edit that lifts no claim has none.
    """
    space = score.space
    dag, selected = space.dag(proposal), space.scope.selected
    found = {}
    for edge in sorted(proposal - space.start):
        # Where undoing one reversal alone would close a cycle, it answers to the user's own graph.
        claims = space.claims(undone(proposal, edge, space.start))
        costs = score.by_statement((space.claims(space.start) or []) if claims is None else claims)
        near = [statement for statement in costs if statement.x in edge or statement.y in edge]
        near.sort(key=lambda s: ((s.y, s.x) != edge, -round(costs[s], 4), s))
        if lifted := next((s for s in near if dag.reached(s.x, bits(s.given) | selected) >> s.y & 1), None):
            found[edge] = lifted
    return found


def applied(space: Space, edges: Edges, confirmed: Collection[Edge]) -> Edges:
    """``edges`` with the confirmed ones. If they close a cycle, as many as fit, in the order given."""
    whole = edges - {edge[::-1] for edge in confirmed} | frozenset(confirmed)
    if space.allows(whole):
        return whole
    for edge in [*confirmed] * 2:  # one reversal can make room for an earlier one
        if space.allows(trial := edges - {edge[::-1]} | {edge}):
            edges = trial
    return edges
