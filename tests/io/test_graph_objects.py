from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dowhy_falsify.errors import DataError, GraphError
from dowhy_falsify.io import match_columns, read_graph, write_graph


def table(names):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(20, len(names))), columns=list(names))


def confounded(graph):
    return {"".join(sorted(graph.succ[node])) for node, implicit in graph.nodes(data="implicit") if implicit}


CHAIN = nx.DiGraph([(0, 1), (1, 2)])


@pytest.mark.parametrize(
    "source",
    [
        CHAIN,
        nx.MultiDiGraph([(0, 1), (0, 1), (1, 2)]),
        CHAIN.edges,
        CHAIN.edges(data=True),
        [[0, 1], [1, 2]],
        nx.to_pandas_adjacency(CHAIN),
        nx.to_pandas_adjacency(CHAIN, dtype=bool).iloc[::-1],
        nx.to_pandas_edgelist(CHAIN),
        pd.DataFrame([(0, 1), (1, 2)]),
    ],
)
def test_objects_keep_their_integer_names(source):
    graph = read_graph(source)
    assert list(graph.edges) == [(0, 1), (1, 2)]
    assert {type(node) for node in graph} == {int}


def test_the_result_is_a_fresh_copy_and_reads_as_itself():
    first = read_graph("pdag { a [exposure] u [latent] a -- b -- c; c <-> d; u -> d }")
    second = read_graph(first)
    assert nx.utils.graphs_equal(first, second)
    second.nodes["a"].clear()
    second.graph["undirected_edges"].clear()
    assert first.nodes["a"] == {"exposure": True}
    assert first.graph["undirected_edges"] == [("b", "a"), ("c", "b")]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (nx.path_graph(3), "undirected"),
        (nx.DiGraph(), "empty"),
        ([], "empty"),
        (["ab", "bc"], "pairs"),
        ([("a", None)], "no name"),
        ({"a": ["b"]}, "children or its parents"),
        (np.eye(3), "no node names"),
        (None, "NoneType"),
        (table("abc"), "pass the graph first"),
        (table("ab"), "pass the graph first"),
    ],
)
def test_other_objects_are_refused(source, cause):
    with pytest.raises(GraphError, match=cause):
        read_graph(source)


def test_dowhy_accepts_the_result():
    from dowhy import CausalModel, gcm

    graph = read_graph("t -> m -> y; t <-> y")
    model = CausalModel(table("tmy"), "t", "y", graph=graph)
    estimand = model.identify_effect()
    assert estimand.estimands["backdoor"] is None
    assert estimand.get_frontdoor_variables() == ["m"]
    again = read_graph(model)
    assert (again.nodes["t"], again.nodes["y"]) == ({"exposure": True}, {"outcome": True})
    assert set(again.edges) == set(graph.edges) == set(read_graph(gcm.StructuralCausalModel(graph)).edges)


def test_a_model_built_from_names_claims_no_independence_among_them():
    from dowhy import CausalModel

    names = {"common_causes": ["a", "b"], "instruments": ["i"], "effect_modifiers": ["e"]}
    graph = read_graph(CausalModel(table("abiestyz"), ["s", "t"], ["y", "z"], **names))
    assert confounded(graph) == {"abei", "styz"}
    del names["instruments"]
    graph = read_graph(CausalModel(table("abestyz"), ["s", "t"], ["y", "z"], **names))
    assert confounded(graph) == {"abe", "st", "yz"}
    drawn = nx.DiGraph(["at", "ay", "bt", "by", "ty"])
    assert not confounded(read_graph(CausalModel(table("abty"), "t", "y", graph=drawn)))


def test_columns_that_dowhy_adds_as_confounders_may_depend_on_any_root():
    from dowhy import CausalModel

    drawn = nx.DiGraph(["at", "by", "ty"])
    model = CausalModel(table("abtymn"), "t", "y", graph=drawn, missing_nodes_as_confounders=True)
    assert confounded(read_graph(model)) == {"amn", "bmn"}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_models_unobserved_mark_only_means_no_exact_column():
    from dowhy import CausalModel

    graph = read_graph(CausalModel(table("ty"), "t", "y", common_causes=["Age"]))
    assert graph.nodes["Age"]["observed"] == "no"
    assert match_columns(read_graph(graph), ["t", "y", "age"]).columns["Age"] == "age"
    with pytest.raises(DataError, match="'ages'"):
        match_columns(graph, ["t", "y", "ages"])


def test_causal_learn_graphs():
    from causallearn.graph.Edge import Edge
    from causallearn.graph.Endpoint import Endpoint
    from causallearn.graph.GraphClass import CausalGraph

    holder = CausalGraph(5, list("abcde"))
    general, (a, b, c, d, e) = holder.G, holder.G.get_nodes()
    general.remove_edges(general.get_graph_edges())
    general.add_directed_edge(b, a)
    general.add_edge(Edge(a, b, Endpoint.ARROW, Endpoint.ARROW))
    general.add_edge(Edge(c, d, Endpoint.TAIL, Endpoint.TAIL))
    general.add_directed_edge(d, e)
    for source in (holder, general, {"G": general}):
        graph = read_graph(source)
        assert set(graph.subgraph("abcde").edges) == {("b", "a"), ("c", "d"), ("d", "e")}
        assert (confounded(graph), graph.graph["undirected_edges"]) == ({"ab"}, [("c", "d")])
    general.add_edge(Edge(a, e, Endpoint.CIRCLE, Endpoint.ARROW))
    with pytest.raises(GraphError, match=r"PAG.*two edges"):
        read_graph(general)


def test_pgmpy_graphs():
    from pgmpy import base, models

    assert read_graph(base.DAG([("u", "a")], latents={"u"})).nodes["u"] == {"observed": "no"}
    assert read_graph(base.PDAG([("a", "b")], [("c", "b")])).graph["undirected_edges"] == [("b", "c")]
    assert confounded(read_graph(base.ADMG([("a", "b")], [("b", "c")]))) == {"bc"}
    mag = read_graph(base.MAG([("a", "b", "-", "-"), ("c", "b", ">", "-"), ("c", "d", ">", ">")]))
    assert (confounded(mag) - {""}, set(mag.succ["b"])) == ({"cd"}, {"c", "a -- b"})
    dag = base.DAG([("a", "b"), ("b", "c"), ("a", "c")])
    assert set(read_graph(dag.to_lavaan()).edges) == set(read_graph(dag.to_dagitty()).edges) == set(dag.edges)
    with pytest.raises(GraphError, match=r"DynamicBayesianNetwork.*x\[t-1\]"):
        read_graph(models.DynamicBayesianNetwork([(("a", 0), ("a", 1))]))


def test_causal_learn_marks_default_names_and_latent_nodes():
    from causallearn.graph.GraphClass import CausalGraph
    from causallearn.graph.NodeType import NodeType

    assert read_graph(read_graph(CausalGraph(3))).graph["default_names"] is True
    for source in (CausalGraph(3, ["X0", "X1", "X2"]), CausalGraph(2, ["X1", "X3"]), "X1 -> X2"):
        assert "default_names" not in read_graph(source).graph
    holder = CausalGraph(2, ["u", "a"])
    holder.G.get_node("u").set_node_type(NodeType.LATENT)
    assert read_graph(holder).nodes["u"] == {"observed": "no"}
    holder.G.graph[0, 1] = 3
    with pytest.raises(GraphError, match="unknown end 3"):
        read_graph(holder)


def pywhy(name, **layers):
    """A stand-in with the classes and layers of pywhy-graphs, whose release needs numpy 1."""
    kind = object
    for base in ["MixedEdgeGraph", *{"PAG": ["ADMG"]}.get(name, []), name]:
        kind = type(base, (kind,), {"__module__": "pywhy_graphs.classes"})
    graph, layers = kind(), {key: nx.DiGraph(edges.split()) for key, edges in layers.items()}
    graph.graph, graph.nodes, graph.get_graphs = {}, nx.compose_all(layers.values()).nodes, lambda: layers
    return graph


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (pywhy("ADMG", directed="ty", bidirected="ty"), "t -> y; t <-> y"),
        (pywhy("ADMG", directed="bc", undirected="ab"), "mag { a -- b -> c }"),
        (pywhy("CPDAG", directed="ab", undirected="cb"), "a -> b -- c"),
        (pywhy("PAG", directed="ac bc", circle="ca cb de ed gf"), "a o-> c <-o b; d o-o e; g --o f"),
        ([("a", "b", {"type": "bidirected"}), ("c", "d", {"directed": False})], "a <-> b; c -- d"),
        (nx.DiGraph([("a", "b", {"edge_type": "o->"}), ("c", "d", {"bidirected": 1})]), "a o-> b; c <-> d"),
        (nx.DiGraph([("a", "b", {"label": "--", "type": "inhibits", "weight": 0})]), "a -> b"),
        (pd.DataFrame({"from": [*"ab"], "to": [*"bc"], "weight": [0.0, np.nan]}), "a; b -> c"),
        (pd.DataFrame([[0, 1, 0], [0, 0, np.nan], [0, np.nan, 0]], [*"abc"], [*"abc"]), "a -> b <-> c"),
        (pd.DataFrame([[0, np.nan], [np.nan, 0]], [*"ab"], [*"ab"]), "a <-> b"),
        (pd.DataFrame({"b": {"a": 1}}, index=[*"abc"], columns=[*"abc"]), "a -> b; c"),
    ],
)
def test_every_kind_of_edge_is_kept(source, text):
    ours, wanted = read_graph(source), read_graph(text)
    assert (set(ours.edges), ours.graph) == (set(wanted.edges), wanted.graph)
    assert dict(ours.nodes(data=True)) == dict(wanted.nodes(data=True))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (pywhy("ADMG", dashed="ab"), "'dashed' is unknown"),
        (pywhy("BaseTimeSeriesGraph", directed="ab"), "BaseTimeSeriesGraph"),
        (SimpleNamespace(directed_edges=["ab"], undirected_edges=[], nodes="ab"), "SimpleNamespace"),
        (SimpleNamespace(graph=CHAIN), "SimpleNamespace"),
        ([("a", "b", {"type": "x-x"})], "type='x-x'"),
    ],
)
def test_an_object_is_known_by_its_type_and_an_unknown_edge_is_named(source, cause):
    with pytest.raises(GraphError, match=cause):
        read_graph(source)


@pytest.mark.parametrize(
    "body",
    [
        'u [observed="no"]; u -> a; b [selected="true"]',
        'a -> b [dir="both"]; c -> d [dir="back"]; e -> f [style="invis"]',
        'a -> b [dir="both", arrowtail="odot"]; c -> d [time_lag="(1, 2)"]',
        'edge [dir="back"]; node [observed="no"]; a -> b',
    ],
)
def test_dot_read_by_networkx_equals_its_text(body):
    import pydot
    import pygraphviz

    wanted = read_graph(text := f"digraph {{ {body} }}")
    for graph in (
        nx.nx_pydot.from_pydot(pydot.graph_from_dot_data(text)[0]),
        nx.nx_agraph.from_agraph(pygraphviz.AGraph(text)),
    ):
        assert nx.utils.graphs_equal(read_graph(graph), wanted)


@pytest.mark.parametrize("look", ["dir=back", "style=invis", "dir=both", "arrowhead=none"])
def test_a_models_graph_is_the_one_that_dowhy_estimates_with(look):
    from dowhy import CausalModel, gcm

    model = CausalModel(table("mty"), "t", "y", graph=f"digraph {{ m -> t [{look}]; m -> y; t -> y }}")
    assert model.get_common_causes() == ["m"]
    for source in (model, gcm.StructuralCausalModel(model._graph._graph)):
        assert set(read_graph(source).edges) == {("m", "t"), ("m", "y"), ("t", "y")}


@pytest.mark.parametrize("names", [{}, {"common_causes": ["w"]}, {"effect_modifiers": ["w"]}])
def test_a_perfect_instrument_is_not_refuted(names):
    from dowhy import CausalModel

    from dowhy_falsify import falsify_graph

    z, w, hidden, t, y = np.random.default_rng(0).normal(size=(5, 500))
    t = t + z + hidden + w * ("common_causes" in names)
    data = pd.DataFrame({"z": z, "w": w, "t": t, "y": y + t + w + 2 * hidden})
    model = CausalModel(data, "t", "y", instruments=["z"], **names)
    assert confounded(read_graph(model)) - {"wz"} == {"ty"}
    assert not falsify_graph(model).contradicted


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "text",
    [
        "t -> y; t <-> y",
        "dag { t [exposure] y [outcome] t -> y; t <-> y }",
        'dag { u [latent] m [selected] u -> m; t -> y; t <-> y; "t[t-1]" -> t }',
    ],
)
def test_dowhy_reads_the_confounder_in_a_txt_file(tmp_path, text):
    from dowhy import CausalModel

    write_graph(graph := read_graph(text), path := tmp_path / "graph.txt")
    assert nx.utils.graphs_equal(read_graph(path), graph)
    model = CausalModel(table("tmy"), "t", "y", graph=str(path))
    assert set(model._graph._graph.edges()) == set(graph.edges)
    assert model.identify_effect().estimands["backdoor"] is None
