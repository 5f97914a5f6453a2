"""Markov equivalence: DAGs with the same skeleton and unshielded colliders imply the same statements.

Data can tell classes apart, but not the members of one class.
"""

import heapq
from collections.abc import Collection, Hashable, Iterable
from typing import TypeAlias

import networkx as nx

from dowhy_falsify.errors import GraphError

Edge: TypeAlias = tuple[Hashable, Hashable]


def name_order(name: Hashable) -> tuple[str, str]:
    """A sort key for names of mixed types."""
    return str(name), type(name).__name__


def extend_to_dag(
    directed: nx.DiGraph, undirected: Iterable[Edge], bidirected: Iterable[Edge] = ()
) -> nx.DiGraph:
    """A copy of ``directed`` plus the undirected edges, oriented to make no cycle and no new collider.

    This is the algorithm of Dor and Tarsi (1992). Names break ties, so the order of the input has no effect.
    The ``bidirected`` edges of a PAG are not added, but they make and shield colliders as others do.
    """
    dag = directed.copy()
    loose, confounded = nx.Graph(), nx.Graph()
    loose.add_edges_from(undirected)
    confounded.add_edges_from(bidirected)
    dag.add_nodes_from(loose)
    nodes = sorted(dag, key=name_order, reverse=True)
    index = {node: i for i, node in enumerate(nodes)}
    children = [{index[child] for child in dag.succ[node]} for node in nodes]
    neighbours = [{index[other] for other in loose.adj.get(node, ())} for node in nodes]
    spouses = [{index[other] for other in confounded.adj.get(node, ())} for node in nodes]
    adjacent = [
        children[i] | neighbours[i] | spouses[i] | {i} | {index[parent] for parent in dag.pred[node]}
        for i, node in enumerate(nodes)
    ]
    left = set(range(len(nodes)))
    heap, queued = sorted(left), set(left)
    while heap:
        sink = heapq.heappop(heap)
        queued.remove(sink)
        if children[sink] or not all(adjacent[sink] <= adjacent[other] for other in neighbours[sink]):
            continue
        left.remove(sink)
        dag.add_edges_from((nodes[other], nodes[sink]) for other in sorted(neighbours[sink]))
        for other in adjacent[sink] - {sink} - spouses[sink]:
            for around in (children, neighbours, adjacent):
                around[other].discard(sink)
            if other not in queued:
                queued.add(other)
                heapq.heappush(heap, other)
    if left:
        stuck = [f"{nodes[j]} -- {nodes[i]}" for i in sorted(left) for j in sorted(neighbours[i]) if i < j]
        raise GraphError(
            f"The undirected edges ({', '.join(stuck[::-1][:8])}{', ...' * (len(stuck) > 8)}) cannot be "
            "oriented without a cycle or a new collider, so no DAG fits this graph. Give them directions, "
            "or write them in 'pag { }' if they mean selection."
        )
    return dag


def compelled_edges(dag: nx.DiGraph, known: Collection[Edge] = ()) -> set[Edge]:
    """The edges that point the same way in every Markov-equivalent DAG that has the ``known`` edges.

    The unshielded colliders and the known edges are closed under the four rules of Meek (1995). Known edges
    that ``dag`` lacks are ignored.

    >>> chain = nx.DiGraph([("a", "b"), ("b", "c")])
    >>> compelled_edges(chain), sorted(compelled_edges(chain, known=[("a", "b")]))
    (set(), [('a', 'b'), ('b', 'c')])
    """
    parents = {node: set(dag.pred[node]) for node in dag}
    adjacent = {node: parents[node] | set(dag.succ[node]) | {node} for node in dag}
    fixed = {node: {p for p in parents[node] if not parents[node] <= adjacent[p]} for node in dag}
    for source, target in known:
        if dag.has_edge(source, target):
            fixed[target].add(source)

    def forced(a: Hashable, b: Hashable) -> bool:
        if not fixed[a] <= adjacent[b]:
            return True
        shared = (fixed[b] & adjacent[a]) - fixed[a]
        return any(
            a in fixed[c] or not shared <= adjacent[c] or not (fixed[c] & adjacent[a]) <= adjacent[b]
            for c in shared
        )

    # Every rule reads only edges into the target or its parents, so one pass in causal order is enough.
    for b in nx.topological_sort(dag):
        while found := {a for a in parents[b] - fixed[b] if forced(a, b)}:
            fixed[b] |= found
    return {(source, target) for target in dag for source in fixed[target]}
