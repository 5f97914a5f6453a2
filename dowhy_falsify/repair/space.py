"""The graphs that a repair may reach.

Only edges between observed nodes change, so a graph is the set of those, and of any added hidden causes.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import networkx as nx

from dowhy_falsify.graph.claims import Family, Scope
from dowhy_falsify.graph.dag import Dag, bits

Edge: TypeAlias = tuple[int, int]
Edges: TypeAlias = frozenset[Edge]


@dataclass(frozen=True)
class Constraints:
    """What the user knows for sure."""

    required: Edges = frozenset()
    forbidden: Edges = frozenset()
    tiers: Mapping[int, int] = field(default_factory=dict)
    """No node is an ancestor of one in a lower tier."""
    studied: Edges = frozenset()
    """From the treatment to the outcome. A wide interval says more than a 0, so it is never removed."""

    def bars(self, source: int, target: int) -> bool:
        late = source in self.tiers and target in self.tiers and self.tiers[source] > self.tiers[target]
        return late or (source, target) in self.forbidden or (target, source) in self.required

    def imposed_on(self, graph: nx.DiGraph) -> nx.DiGraph:
        imposed = graph.copy()
        imposed.remove_edges_from(edge for edge in graph.edges if self.bars(*edge))
        imposed.add_edges_from(sorted(self.required))
        return imposed


class Space:
    """The graphs that keep the constraints and the latent part of ``graph``, which must keep them too."""

    def __init__(self, graph: nx.DiGraph, scope: Scope, constraints: Constraints) -> None:
        self.scope, self.n_nodes, self.constraints = scope, scope.n_observed, constraints
        self._open = scope.present
        self.start: Edges = frozenset(
            (a, b) for a, b in graph.edges if scope.observed >> a & self._open >> b & 1
        )
        self._n_all, self._latent_part = len(graph), sorted(graph.edges - self.start)
        tiers = {node: tier for node, tier in constraints.tiers.items() if node < self.n_nodes}
        self._later = {node: bits(v for v in tiers if tiers[v] > tier) for node, tier in tiers.items()}

    def graph(self, edges: Edges) -> nx.DiGraph:
        count, pairs = self._whole(sorted(edges))
        whole = nx.empty_graph(count, nx.DiGraph)
        whole.add_edges_from(pairs)
        return whole

    def dag(self, edges: Edges) -> Dag:
        return Dag(*self._whole(edges))

    def _whole(self, edges: Iterable[Edge]) -> tuple[int, list[Edge]]:
        count, pairs = self._n_all, [*self._latent_part]
        for edge in edges:
            if edge[0] < 0:
                pairs += [(count, end) for end in ends(edge)]
                count += 1
            else:
                pairs.append(edge)
        return count, pairs

    def bars(self, source: int, target: int) -> bool:
        """No edge runs against time, either."""
        if source < 0:
            return target < 0 or not (self._open >> ~source | self._open >> target) & 1
        return target < 0 or not self._open >> target & 1 or self.constraints.bars(source, target)

    def allows(self, edges: Edges) -> bool:
        return self._checked(edges) is not None

    def claims(self, edges: Edges) -> list[Family] | None:
        """None for a graph outside the space."""
        dag = self._checked(edges)
        return None if dag is None else self.scope.families(dag)

    def _checked(self, edges: Edges) -> Dag | None:
        if not self.constraints.required & self.start <= edges or any(
            self.bars(*edge) for edge in edges - self.start
        ):
            return None
        dag = self.dag(edges)
        if not dag.acyclic or any(dag.ancestors[node] & later for node, later in self._later.items()):
            return None
        return dag


def confounding(x: int, y: int) -> Edge:
    """A hidden common cause of the pair, written as an edge with a negative source."""
    return ~min(x, y), max(x, y)


def ends(edge: Edge) -> Edge:
    return max(edge[0], ~edge[0]), edge[1]


def flipped(edges: Edges, edge: Edge) -> Edges:
    return edges - {edge} | {edge[::-1]}
