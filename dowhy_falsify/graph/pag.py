"""Partial ancestral graphs, which FCI returns.

A PAG stands for a class of maximal ancestral graphs (MAGs) that all imply the same statements, so one member
does for all. An edge's kind is its two ends: ``-`` is a tail, ``>`` a head, and ``o`` either of them.
"""

import itertools
from collections.abc import Mapping

import networkx as nx

from dowhy_falsify.errors import GraphError
from dowhy_falsify.graph.equivalence import Edge, extend_to_dag, name_order


def orient_circles(directed: nx.DiGraph, edges: Mapping[str, list[Edge]]) -> nx.DiGraph:
    """The directed part of one MAG of the class, by theorem 2 of Zhang (2008).

    ``o->`` and ``--o`` become ``->``, and the ``o-o`` edges a DAG with no unshielded collider. That gives a
    MAG for every valid PAG, so whatever else comes out is refused.
    """
    skeleton, spouses = nx.Graph(), nx.empty_graph(directed)
    spouses.add_edges_from(edges[">>"])
    for kind, pairs in edges.items():
        for a, b in pairs:
            if skeleton.has_edge(a, b) and skeleton[a][b]["kind"] != kind:
                raise _invalid(f"{a!r} and {b!r} have two edges")
            skeleton.add_edge(a, b, kind=kind)
    dag = directed.copy()
    dag.add_edges_from(edges["o>"] + edges["-o"])
    if not nx.is_directed_acyclic_graph(dag):
        raise _invalid(f"its edges form a cycle through {nx.find_cycle(dag)[0][0]!r}")
    try:
        dag = extend_to_dag(dag, edges["oo"], edges[">>"])
    except GraphError:
        raise _invalid("its 'o-o' edges cannot be oriented without a cycle or a new collider") from None
    for a, b in edges["-o"]:
        if not {*dag.pred[b], *spouses[b]} <= {a, *skeleton[a]}:
            raise _invalid(f"'{a} --o {b}' would make a new collider")
    for node in itertools.chain(*edges["--"]):
        if dag.pred[node] or spouses[node]:
            raise _invalid(f"{node!r} has both an arrowhead and a '--' edge, which means selection")
    for district in nx.connected_components(spouses):
        lineage = {node: {node} | nx.ancestors(dag, node) for node in district if len(district) > 1}
        for a, b in itertools.combinations(sorted(lineage, key=name_order), 2):
            if spouses.has_edge(a, b) and (a in lineage[b] or b in lineage[a]):
                raise _invalid(f"'{a} <-> {b}' says that neither causes the other, but a path says one does")
            # An inducing path between unlinked nodes has only '<->' edges (Richardson and Spirtes 2002).
            if not skeleton.has_edge(a, b) and nx.has_path(spouses.subgraph(lineage[a] | lineage[b]), a, b):
                raise _invalid(f"{a!r} and {b!r} have no edge, yet nothing separates them")
    return dag


def _invalid(problem: str) -> GraphError:
    return GraphError(
        f"The graph is not a valid PAG or MAG: {problem}. FCI returns such graphs when its tests disagree. "
        "Run it with more rows or another alpha, or write each edge as '->' or '<->' in a 'dag { }'."
    )
