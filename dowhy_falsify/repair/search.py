"""A best-first search for the graph with the least score plus a price for each edit."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from itertools import chain

import numpy as np

from dowhy_falsify.arrays import Floats
from dowhy_falsify.repair.score import Score
from dowhy_falsify.repair.space import Edge, Edges, flipped

_REVERSAL = 1 / 3
"""As a share of an addition's price. Added edges can mimic any reversal, so they must be dearer."""
_STUDIED = 2.0
"""Likewise, for giving up the edge from the treatment to the outcome, which the whole study presumes."""
_REMOVAL = -0.5
"""A small reward, so that unsupported edges get out of the way."""
_NOTABLE = 1.5
"""A pair that costs less is not worth a move."""
_DRAWN = 3.0
"""The weight of a violation between nodes that the user had joined."""
_FOCUS = 8
"""Moves are sought around this many of the worst pairs."""
_WIDTH = 4
"""Graphs followed at each step: an edit that looks second best can be the right one once another is made."""
_PATIENCE = 3
"""Steps without a new best graph, which let the search cross plateaus and trade one edit for another."""

Moves = Callable[[Edges, Floats], Iterator[Edges]]


def propose(score: Score, max_edits: int) -> Edges:
    """The best graph found with at most ``max_edits`` additions and reversals."""
    start = score.space.start

    def moves(edges: Edges, costs: Floats) -> Iterator[Edges]:
        near = chain(_mending(edges, costs), _simplifying(edges, start))
        return (graph for graph in near if len(graph - start) <= max_edits)

    return _best_first(score, start, moves, 3 * max_edits + _PATIENCE)


def settle(score: Score, edges: Edges, shown: Mapping[Edge, Edge]) -> Edges:
    """Take back edits that are of no use, turn added edges the better way, and try the `trades`."""
    start = score.space.start

    def moves(graph: Edges, _: Floats) -> Iterator[Edges]:
        return chain(_revising(graph, start), trades(graph, start, shown))

    return _best_first(score, edges, moves, 3 * len(edges - start))


def trades(edges: Edges, start: Edges, shown: Mapping[Edge, Edge]) -> Iterator[Edges]:
    """In place of a reversal, an edge between the pair whose dependence confirmed it, as listed in ``shown``.

    Where two paths nearly cancel, a reversal passes for the missing edge.
    """
    for edge, pair in shown.items():
        if edge in edges and edge[::-1] in start and pair not in start and pair[::-1] not in start:
            yield from (flipped(edges, edge) | {new} for new in (pair, pair[::-1]))


def undone(edges: Edges, edge: Edge, start: Edges) -> Edges:
    """The graph without the addition or reversal that made ``edge``."""
    return flipped(edges, edge) if edge[::-1] in start else edges - {edge}


def _best_first(score: Score, first: Edges, moves: Moves, n_steps: int) -> Edges:
    space, start = score.space, score.space.start
    weights = np.full((space.n_nodes, space.n_nodes), 0.5)
    for source, target in start:
        weights[source, target] = weights[target, source] = _DRAWN / 2
    queue: list[tuple[float, list[Edge], Edges]] = []
    seen: set[Edges] = set()
    best, lowest, stale = first, np.inf, 0
    near = {first}
    for _ in range(n_steps + 1):
        allowed = {graph: found for graph in near - seen if (found := space.claims(graph)) is not None}
        seen |= near
        score.prepare(chain.from_iterable(allowed.values()))
        for graph, claims in allowed.items():
            cost = float(np.vdot(score.by_pair(claims), weights)) + _price(graph, score)
            # Rounded, so that ties go by the nodes' names and not by rounding errors.
            heapq.heappush(queue, (round(cost, 4), sorted(graph ^ start), graph))
        front = [heapq.heappop(queue) for _ in range(min(_WIDTH, len(queue)))]
        if front and front[0][0] < lowest:
            (lowest, _, best), stale = front[0], 0
        elif (stale := stale + 1) > _PATIENCE:
            break
        near = {new for *_, graph in front for new in moves(graph, score.by_pair(space.claims(graph) or []))}
    return best


def _price(edges: Edges, score: Score) -> float:
    space = score.space
    new = edges - space.start
    n_reversed = sum(edge[::-1] in space.start for edge in new)
    n_removed = len(space.start - edges) - n_reversed
    n_lost = len(space.constraints.studied & space.start - edges)
    return (
        score.edge_price * (len(new) - n_reversed + _REVERSAL * n_reversed + _STUDIED * n_lost)
        + _REMOVAL * n_removed
    )


def _mending(edges: Edges, costs: Floats) -> Iterator[Edges]:
    """Join one of the worst pairs, or reverse or remove an edge at one of its nodes."""
    pairs = np.argwhere(np.triu(costs) > _NOTABLE)
    worst = pairs[np.argsort(-costs[*pairs.T].round(4), kind="stable")[:_FOCUS]]
    for x, y in worst.tolist():
        yield from (edges | {(x, y)}, edges | {(y, x)})
    involved = set(worst.ravel().tolist())
    for edge in edges:
        if not involved.isdisjoint(edge):
            yield from (flipped(edges, edge), edges - {edge})


def _simplifying(edges: Edges, start: Edges) -> Iterator[Edges]:
    """Revise an edit, or trade it for the reversal of an edge beside it."""
    yield from _revising(edges, start)
    for new in edges - start:
        without = undone(edges, new, start)
        yield from (flipped(without, edge) for edge in edges - {new} if not set(edge).isdisjoint(new))


def _revising(edges: Edges, start: Edges) -> Iterator[Edges]:
    for edge in edges - start:
        yield from (undone(edges, edge, start), flipped(edges, edge))
