"""What the data leave open about a repair: the direction of an edge, and whether it is an edge at all."""

from collections.abc import Collection

from dowhy_falsify.graph.equivalence import compelled_edges
from dowhy_falsify.repair.score import MARGIN, Score
from dowhy_falsify.repair.space import Edge, Edges, confounding, flipped

_MOST_RIVALS = 64


def rivals(score: Score, edges: Edges, loose: Collection[Edge]) -> list[Edges]:
    """Other ways to direct the ``loose`` edges that fit about as well, those with the fewest flips first."""
    space, limit = score.space, score.total(edges) + MARGIN
    found, seen = [edges], {edges}
    for graph in found:
        whole = space.graph(graph)
        for edge in sorted(edge for edge in graph if edge in loose or edge[::-1] in loose):
            if (rival := flipped(graph, edge)) in seen or not space.allows(rival):
                continue
            seen.add(rival)
            # Reversing a covered edge gives a Markov-equivalent graph (Chickering 1995).
            covered = {*whole.pred[edge[0]], edge[0]} == set(whole.pred[edge[1]])
            if covered or score.total(rival) < limit:
                found.append(rival)
        if len(found) > max(_MOST_RIVALS, len(loose)):
            break
    return found[1:]


def directions(score: Score, edges: Edges, others: Collection[Edges]) -> dict[Edge, str]:
    """What decides the direction of each added or reversed edge, if anything does."""
    space = score.space
    whole = space.graph(edges)
    # A collider with a latent parent need not show among the observed nodes.
    compelled = compelled_edges(whole) & compelled_edges(whole.subgraph(range(space.n_nodes)))

    def decider(edge: Edge) -> str:
        if space.bars(*edge[::-1]):
            return "constraints"
        if any(edge not in other for other in others):
            return "undecided"
        return "data" if edge in compelled else "other edges"

    return {edge: decider(edge) for edge in edges - space.start}


def hidden_causes(score: Score, edges: Edges) -> dict[Edge, str]:
    """How a hidden common cause fits in place of each added edge.

    A DAG needs several edges to mimic one, so it is "simpler" if it also replaces an addition beside it.
    """
    start, limit = score.space.start, score.total(edges) + MARGIN
    added = {edge for edge in edges - start if edge[::-1] not in start}

    def verdict(edge: Edge) -> str:
        beside = [other for other in added - {edge} if not set(other).isdisjoint(edge)]
        if any(score.total(edges - {edge, other} | {confounding(*edge)}) < limit for other in beside):
            return "simpler"
        return "possible" if score.total(edges - {edge} | {confounding(*edge)}) < limit else "fits worse"

    return {edge: verdict(edge) for edge in added}
