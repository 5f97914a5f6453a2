import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io import read_graph, write_graph

EDGES = {("x[t-1]", "y"), ("x[t-2]", "y"), ("y[t-1]", "y"), ("y", "x")}
LAGS = [("x", "y", 1), ("x", "y", 2), ("y", "y", 1), ("y", "x", 0)]
TRIPLES = [(a, b, {"time_lag": lag}) for a, b, lag in LAGS]
TUPLES = nx.DiGraph([("x", "y", {"time_lag": (1, np.int64(2))}), ("y", "y", {"time_lag": (1,)}), ("y", "x")])


@pytest.mark.parametrize(
    "text",
    [
        "x[t-1] -> y\nx[t-2] -> y\ny[t-1] -> y -> x",
        "x[t - 1], x [ t-02 ], y[t\N{MINUS SIGN}1] -> y[t]; y[t-0] -> x # at [t-k]",
        "dag { {x[t-1] x[t - 2]} -> y[t] y[t-1] -> y -> x }",
        'digraph { "x[t-1]" -> y; "x"[t-2] -> y [color=red]; y[t-1] -> y; y -> x }',
        "x[t-1] -> y [pos=1]\nx[t-2] -> y\ny[t-1] -> y -> x",
        "source,target\nx[t-1],y[t]\nx[t - 2],y\ny[t-1],y\ny,x",
        'graph LR\na["x[t-1]"] & b(["x[t - 2]"]) --> c["y[t]"]\nd["y[t-1]"] --> c --> x',
        "graph LR\nx[t-1] & x[t-2] & y[t-1] --> y[t] --> x[t-test]",
        "dagify(y ~ x[t-1] + x[t - 2] + y[t-1], x[t] ~ y)",
    ],
)
def test_lags_in_text_are_node_names(text):
    graph = read_graph(text)
    assert (set(graph.edges), len(graph)) == (EDGES, 5)
    assert "time_lag" not in graph.graph


def test_lags_are_neither_shifted_nor_read_within_quotes():
    graph = read_graph('x[t-2] -> y[t-1]; x -> y[t + 1]; "z[t]" -> "z[t - 1]"')
    assert set(graph.edges) == {("x[t-2]", "y[t-1]"), ("x", "y[t+1]"), ("z[t]", "z[t - 1]")}


@pytest.mark.parametrize(
    "source",
    [
        TUPLES,
        TRIPLES,
        nx.MultiDiGraph(TRIPLES),
        nx.to_pandas_edgelist(TUPLES),
        nx.to_pandas_edgelist(nx.MultiDiGraph(TRIPLES)).astype({"time_lag": float}),
        'node1,node2,time_lag\nx,y,"(1, 2)"\ny,y,1\ny,x,',
        "from;to;Lag\nx;y;1\nx;y;2\ny;y;1\ny;x;0",
        "\n".join(nx.generate_gml(nx.MultiDiGraph(TRIPLES))),
        "\n".join(nx.generate_gml(nx.DiGraph([("x", "y", {"time_lag": (1, 2)}), *TRIPLES[2:]]))),
        "\n".join(nx.generate_graphml(nx.MultiDiGraph(TRIPLES))),
        'digraph { x -> y [time_lag="(1, 2)"]; y -> y [time_lag=1]; y -> x [label=3] }',
        "digraph { edge [time_lag=1]; y -> x [dir=back]; x -> y [time_lag=2]; y -> y; y -> x [time_lag=0] }",
        'digraph { x -> y [label="(1, 2)"]; y -> y [label="(1,)"]; y -> x [label="(0)"] }',
    ],
)
def test_dowhys_time_lag_becomes_edges_from_the_past(source):
    graph = read_graph(read_graph(source))
    assert (set(graph.edges), len(graph)) == (EDGES, 5)
    assert graph.graph["time_lag"] is True


def test_dot_labels_are_read_as_dowhy_reads_them(tmp_path):
    from dowhy.utils.timeseries import create_graph_from_dot_format

    (path := tmp_path / "lags.dot").write_text('digraph { a -> b [label="(5)"]; b -> c [label="(2, 3)"] }')
    graph = read_graph(path)
    assert set(graph) == {"a", "b", "c", "a[t-5]", "b[t-2]", "b[t-3]"}
    assert nx.utils.graphs_equal(graph, read_graph(create_graph_from_dot_format(str(path))))


@pytest.mark.parametrize("labels", [("1", "2", "1"), ("(0.5)", "(1)", "(1)"), ("(1)", "(2)", "(3)")])
def test_coefficients_and_numbering_are_no_lags(labels):
    edges = [f'{a} -> {b} [label="{label}"]' for a, b, label in zip("abc", "bcd", labels, strict=True)]
    assert set(read_graph(f"digraph {{ {'; '.join(edges)} }}")) == set("abcd")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x[t-1.5] -> y", r"whole number.*x\[t-1.5\]"),
        ("x[t--1] -> y", "whole number"),
        ("dag { x[t-k] -> y }", "whole number"),
        ("source,target,time_lag\nx,y,-1", "whole number.*time_lag=-1"),
        ([("x", "y", {"time_lag": (1, 0.5)})], "whole number"),
        ([("x", "y", {"time_lag": "1 day"})], "whole number"),
        ("x[t-1] -- y", "lag but no direction"),
        ("x -> y -> x", r"cycle.*x\[t-1\] -> y"),
        ("digraph { x -> y [label=1]; y -> x [label=2] }", "cycle.*time_lag"),
        ([("x", "x", {"time_lag": (0, 1)})], "cycle: x -> x"),
    ],
)
def test_bad_lags_are_refused(source, cause):
    with pytest.raises(GraphError, match=cause):
        read_graph(source)


def test_a_model_that_ignores_its_lags_is_refused():
    from dowhy import CausalModel

    model = CausalModel(pd.DataFrame(np.eye(2), columns=[*"xy"]), "x", "y", graph=nx.DiGraph(TRIPLES[:1]))
    with pytest.raises(GraphError, match="pass the graph itself"):
        read_graph(model)


@pytest.mark.parametrize("suffix", ["gml", "dot", "gv", "dagitty", "dag", "txt", "graphml"])
@pytest.mark.parametrize("source", [TUPLES, "dag { u [latent] u[t-1] -> x -> y[t+1]; x[t-1] <-> y }"])
def test_lags_are_written_and_read_back(tmp_path, source, suffix):
    write_graph(graph := read_graph(source), path := tmp_path / f"graph.{suffix}")
    again = read_graph(path)
    assert (dict(again.nodes(data=True)), set(again.edges)) == (
        dict(graph.nodes(data=True)),
        set(graph.edges),
    )
