"""Ancestry and d-separation, with a set of nodes as the bits of an integer.

A search reads thousands of graphs, and asks about one node against all others at once. networkx, and
``dowhy.graph`` on top of it, copy the graph and answer for one pair at a time.
"""

from collections.abc import Iterable, Iterator

import networkx as nx


class Dag:
    """A graph on the nodes ``0 .. n_nodes - 1``. Each node is among its own ancestors and descendants."""

    def __init__(self, n_nodes: int, edges: Iterable[tuple[int, int]]) -> None:
        self.parents, self.children = [0] * n_nodes, [0] * n_nodes
        below: list[list[int]] = [[] for _ in range(n_nodes)]
        for source, target in edges:
            self.parents[target] |= 1 << source
            self.children[source] |= 1 << target
            below[source].append(target)
        self.ancestors = [1 << node for node in range(n_nodes)]
        self.descendants, waiting = self.ancestors.copy(), self.parents.copy()
        order = [node for node, own in enumerate(waiting) if not own]
        for node in order:
            for child in below[node]:
                self.ancestors[child] |= self.ancestors[node]
                waiting[child] ^= 1 << node
                if not waiting[child]:
                    order.append(child)
        for node in reversed(order):
            for child in below[node]:
                self.descendants[node] |= self.descendants[child]
        self.order, self.acyclic = order, len(order) == n_nodes

    @classmethod
    def of(cls, graph: nx.DiGraph) -> "Dag":
        return cls(len(graph), graph.edges)

    def pedigrees(self, seen: dict[tuple[int, ...], int]) -> list[int]:
        """A number for each node, the same in all graphs that share ``seen`` where its ancestry
        is the same.
        """
        found = [0] * len(self.parents)
        for node in self.order:
            found[node] = seen.setdefault(
                (node, *(found[own] for own in members(self.parents[node]))), len(seen)
            )
        return found

    def reached(self, x: int, given: int, within: int = -1) -> int:
        """The nodes at the end of an open path from ``x``, given ones included (Shachter's Bayes ball).

        ``within`` must hold its own ancestors.
        """
        from_child = from_parent = down = 0
        up = 1 << x
        while up or down:
            from_child |= up
            from_parent |= down
            to_parents, to_children = up & ~given | down & given, (up | down) & ~given
            up = union(self.parents, to_parents) & ~from_child
            down = union(self.children, to_children) & within & ~from_parent
        return from_child | from_parent

    def separator(self, x: int, y: int, allowed: int, selected: int = 0) -> int | None:
        """A minimal set of ``allowed`` nodes that, with ``selected``, separates the pair, if there is one.

        The method is that of van der Zander and Liśkiewicz (2020), as in networkx.
        """
        if not selected and not self.ancestors[x] & self.ancestors[y]:
            return 0
        within = self.ancestors[x] | self.ancestors[y] | union(self.ancestors, selected)
        given = allowed & within & ~(1 << x | 1 << y)
        near_x = self.reached(x, given | selected, within)
        if near_x >> y & 1:
            return None
        given &= near_x
        return given & self.reached(y, given | selected, within)


def bits(nodes: Iterable[int]) -> int:
    return sum(1 << node for node in nodes)


def members(nodes: int) -> Iterator[int]:
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest


def union(sets: list[int], nodes: int) -> int:
    """All that is in any of the ``nodes``' sets."""
    found = 0
    while nodes:
        node = nodes.bit_length() - 1
        found |= sets[node]
        nodes ^= 1 << node
    return found
