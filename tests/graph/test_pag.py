import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.utils.cit import CIT_Base, register_ci_test
from causallearn.utils.GraphUtils import GraphUtils

from dowhy_falsify import falsify_graph, read_graph, write_graph
from dowhy_falsify.errors import GraphError

OBSERVED = list("abcdef")


def random_truth(rng, selected=""):
    """A DAG on six observed nodes, with hidden common causes and selected common effects."""
    dag, density = nx.empty_graph(OBSERVED, nx.DiGraph), rng.uniform(0.1, 0.4)
    pairs = itertools.combinations(rng.permutation(OBSERVED).tolist(), 2)
    dag.add_edges_from(pair for pair in pairs if rng.random() < density)
    for hidden in [*"UVW"[: rng.integers(1, 4)], *selected]:
        ends = rng.choice(OBSERVED, 2, replace=False).tolist()
        dag.add_edges_from((end, hidden) if hidden in selected else (hidden, end) for end in ends)
    return dag


class Oracle(CIT_Base):
    method = "oracle"

    def __init__(self, data, dag, selected):
        self.dag, self.selected = dag, selected

    def __call__(self, x, y, given=()):
        given = {*(OBSERVED[z] for z in given), *self.selected}
        return float(nx.is_d_separator(self.dag, OBSERVED[x], OBSERVED[y], given))


def oracle_fci(dag, selected=""):
    """causal-learn's dag2pag is no reference: it sometimes gives a cause an arrowhead."""
    register_ci_test("oracle", Oracle)
    options = {"dag": dag, "selected": selected, "node_names": OBSERVED, "show_progress": False}
    return fci(np.zeros((10, 6)), "oracle", **options)


def separations(dag, selected):
    return {
        (x, y, given)
        for size in range(5)
        for given in itertools.combinations(OBSERVED, size)
        for x, y in itertools.combinations(sorted(set(OBSERVED) - set(given)), 2)
        if nx.is_d_separator(dag, x, y, {*given, *selected})
    }


def test_a_pag_is_read_with_exactly_the_separations_of_its_dag():
    rng, arrows = np.random.default_rng(0), set()
    for selected in ["", "", "S", "ST"] * 15:
        dag = random_truth(rng, selected)
        pag, _ = result = oracle_fci(dag, selected)
        graph = read_graph(result)
        chosen = [node for node, mark in graph.nodes(data="selected") if mark]
        assert separations(graph, chosen) == separations(dag, selected)
        arrows |= (own := {str(edge).split()[1] for edge in pag.get_graph_edges()})
        if "o" in "".join(own):
            for source in (pag, str(pag), GraphUtils.to_pydot(pag).to_string()):
                assert nx.utils.graphs_equal(read_graph(source), graph)
    assert arrows >= {"-->", "<->", "---", "o->", "o-o", "--o"}


def is_contradicted(seed):
    dag = random_truth(rng := np.random.default_rng(seed))
    data = {}
    for node in nx.topological_sort(dag):
        data[node] = rng.normal(size=500) + sum(rng.uniform(0.5, 1) * data[p] for p in dag.pred[node])
    return falsify_graph(oracle_fci(dag), pd.DataFrame(data)[OBSERVED]).contradicted


def test_a_true_pag_is_seldom_contradicted():
    assert sum(is_contradicted(seed) for seed in range(10)) <= 2


@pytest.mark.parametrize(
    "text",
    [
        "a o-> c <-o b; c -> d",
        "pag { a @-> c <-@ b; c -> d }",
        "Graph Nodes:\na;b;c;d\nGraph Edges:\n1. a o-> c\n2. c <-o b\n3. c --> d",
        "digraph { {a b} -> c [dir=both, arrowtail=odot]; c -> d }",
        "node1,edge,node2\na,o->,c\nb,o->,c\nc,-->,d",
        "a,b,c,d\n0,0,2,0\n0,0,2,0\n1,1,0,-1\n0,0,1,0",  # causal-learn
        "a,b,c,d\n0,0,2,0\n0,0,2,0\n1,1,0,2\n0,0,3,0",  # pcalg
    ],
)
def test_every_spelling_of_a_pag(text):
    graph = read_graph(text)
    assert set(graph.edges) == {("a", "c"), ("b", "c"), ("c", "d")}
    assert graph.graph["undirected_edges"] == [("a", "c"), ("b", "c")]


@pytest.mark.parametrize(("a", "c"), ["ac", "ca"])
def test_a_circle_never_becomes_a_new_collider(a, c):
    assert read_graph(f"{a} <-> b o-o {c}").has_edge("b", c)


@pytest.mark.parametrize("suffix", ["gml", "dot", "dagitty", "txt", "graphml"])
@pytest.mark.parametrize("text", ["mag { b -- a }", "pag { a -- b }", "a --- b --o c"])
def test_an_undirected_edge_of_a_mag_is_selection(tmp_path, text, suffix):
    write_graph(read_graph(text), path := tmp_path / f"graph.{suffix}")
    graph = read_graph(path)
    assert graph.nodes["a -- b"] == {"observed": "no", "implicit": True, "selected": True}
    assert set(graph.edges) - {("b", "c")} == {("a", "a -- b"), ("b", "a -- b")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a o-o b o-o c o-o d o-o a", "cannot be oriented"),
        ("a <-> b o-o c <-> d", "cannot be oriented"),
        ("a o-> b -> c o-> a", "cycle"),
        ("a o-> b -> c <-> a", "neither causes the other"),
        ("a o-> b -- c", "'b' has both an arrowhead"),
        ("mag { a <-> b -- c }", "'b' has both an arrowhead"),
        ("a --o b o-- c", "new collider"),
        ("a o-> b; a <-> b", "two edges"),
        ("a <-> b <-> c <-> d; b -> d; c -> a; e o-> a", "nothing separates"),
        ("a,b,c\n0,2,0\n1,0,1\n0,1,0", "pcalg and causal-learn"),
    ],
)
def test_a_pag_without_a_member_is_refused(text, cause):
    with pytest.raises(GraphError, match=f"PAG.*{cause}"):
        read_graph(text)
