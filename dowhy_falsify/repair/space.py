"""The graphs that a repair may reach.

A repair changes only edges between observed nodes, so a graph is the set of those.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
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
        self.start: Edges = frozenset(edge for edge in graph.edges if max(edge) < self.n_nodes)
        self._n_all, self._latent_part = len(graph), sorted(graph.edges - self.start)
        tiers = {node: tier for node, tier in constraints.tiers.items() if node < self.n_nodes}
        self._later = {node: bits(v for v in tiers if tiers[v] > tier) for node, tier in tiers.items()}

    def graph(self, edges: Edges) -> nx.DiGraph:
        whole = nx.empty_graph(self._n_all, nx.DiGraph)
        whole.add_edges_from([*self._latent_part, *sorted(edges)])
        return whole

    def dag(self, edges: Edges, confounded: Edge | None = None) -> Dag:
        """``confounded`` gives one more pair a latent common cause."""
        hidden = [(self._n_all, end) for end in confounded or ()]
        return Dag(self._n_all + bool(hidden), chain(self._latent_part, edges, hidden))

    def allows(self, edges: Edges) -> bool:
        return self.claims(edges) is not None

    def claims(self, edges: Edges, confounded: Edge | None = None) -> list[Family] | None:
        """None for a graph outside the space."""
        if not self.constraints.required & self.start <= edges:
            return None
        if any(self.constraints.bars(*edge) for edge in edges - self.start):
            return None
        dag = self.dag(edges, confounded)
        if not dag.acyclic or any(dag.ancestors[node] & later for node, later in self._later.items()):
            return None
        return self.scope.families(dag)


def flipped(edges: Edges, edge: Edge) -> Edges:
    return edges - {edge} | {edge[::-1]}
