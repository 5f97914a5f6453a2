"""RAveL against a given graph: which neighbours and boundary members does the graph lack?

The null hypothesis is that the graph is right. Each claim is tried with a set that separates its pair in the
graph, so its largest p-value is valid under that null, however few other sets the search can afford.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from dowhy_falsify.discovery.search import Link, Pair, Search, Stage, pair_of, weaker
from dowhy_falsify.graph.claims import Scope, Statement
from dowhy_falsify.graph.dag import Dag, members
from dowhy_falsify.independence import holm


@dataclass(frozen=True, eq=False)
class Comparison:
    claims: Stage
    """The graph's claims that two nodes are not neighbours, then that they are not in one boundary."""
    n_neighbour_claims: int
    edges: Stage
    """The graph's edges, each from ``x`` to ``y``."""


def compare(search: Search, graph: nx.DiGraph, scope: Scope, nodes: Sequence[int]) -> Comparison:
    """Examine every observed pair with an end among ``nodes``."""
    n_observed, centres, dag = scope.n_observed, set(nodes), Dag.of(graph)
    own = [s for s in scope.claims(dag).statements() if s.x in centres or s.y in centres]
    apart = sorted({pair_of(s.x, s.y) for s in own})
    edges = [edge for edge in sorted(graph.edges) if max(edge) < n_observed and not centres.isdisjoint(edge)]
    search.attempt(own)
    search.require_a_test()
    links = search.settle(apart)
    # An edge refutes nothing, so no bound rests on trying every set for it.
    along_edges = search.settle([pair_of(*edge) for edge in edges], search.plan.just_likely())

    unseparated = nx.empty_graph(n_observed)
    unseparated.add_edges_from(
        p for p, link in zip(apart, links, strict=True) if link.p_value <= search.level
    )
    outside: dict[Pair, Statement] = {}
    for node in nodes:
        boundary = markov_boundary(dag, scope, node)
        # A spouse shows only once the shared child is given, and the graph may lack that child too.
        given = boundary.union(unseparated[node])
        for x in search.others(node, *boundary):
            outside.setdefault(pair_of(node, x), Statement(node, x, tuple(sorted(given - {x}))))
    inside = _boundary_links(search, list(outside.values()))
    claims = _weighed(search, [*apart, *outside], [*links, *inside])
    return Comparison(claims, len(apart), _weighed(search, edges, along_edges))


def markov_boundary(dag: Dag, scope: Scope, node: int) -> set[int]:
    """The observed nodes that all the other observed ones do not separate from this one."""
    others = scope.observed & ~(1 << node)
    return set(members(dag.reached(node, others | scope.selected) & others))


def _weighed(search: Search, pairs: Sequence[Pair], links: list[Link]) -> Stage:
    return search.stage(pairs, links, holm(np.array([link.p_value for link in links], dtype=float)))


def _boundary_links(search: Search, statements: Sequence[Statement]) -> list[Link]:
    """The weaker of two links: given the statement's few columns and, unless those separate, given all."""
    links = search.links(statements)
    still_open = [i for i, link in enumerate(links) if link.p_value <= search.level]
    pairs = [statements[i][:2] for i in still_open]
    widest = search.links([Statement(x, y, search.others(x, y)) for x, y in pairs])
    for i, link in zip(still_open, widest, strict=True):
        links[i] = weaker(links[i], link)
    return links
