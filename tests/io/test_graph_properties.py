import contextlib
import csv
import io
import itertools
import time

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io import read_graph, write_graph

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)
PIECES = [
    *"ab1é漢 /\\\"'#;,{}[]|&%=:",
    "::",
    "<b>",
    "->",
    "--",
    "//",
    "exposure",
    "latent",
    "node",
    "graph [",
]


@st.composite
def graphs(draw, banned="", marks=False):
    pieces = st.sampled_from([piece for piece in PIECES if not set(piece) & set(banned)])
    name = st.lists(pieces, min_size=1, max_size=4).map("".join).map(str.strip).filter(bool)
    names = draw(st.lists(name, min_size=3, max_size=6, unique=True))
    graph = nx.DiGraph([names[:2]])
    for node in names:
        options = [{}, {"observed": "no"}, {"exposure": True}, {"outcome": True}, {"selected": True}]
        graph.add_node(node, **(draw(st.sampled_from(options)) if marks else {}))
    graph.add_edges_from(draw(st.sets(st.sampled_from(list(itertools.combinations(names, 2))))))
    if marks and draw(st.booleans()):
        graph.remove_edges_from([names[1:3]])
        graph.add_edge(*names[1:3], dir="both")
    return read_graph(graph)


def content(graph):
    return dict(graph.nodes(data=True)), set(graph.edges)


@pytest.mark.parametrize("suffix", [".gml", ".dot", ".dagitty", ".txt", ".GraphML"])
@SEEDED
@given(graph=graphs(marks=True))
def test_written_graphs_are_read_back(tmp_path_factory, suffix, graph):
    write_graph(graph, path := tmp_path_factory.getbasetemp() / f"graph{suffix}")
    assert content(read_graph(path)) == content(graph) == content(read_graph(graph))


def test_graphviz_reads_the_dot_that_is_written(tmp_path):
    graph = read_graph('"a \\"b\\"" -> p44/42 <-> café')
    write_graph(graph, tmp_path / "graph.dot")
    assert set(nx.nx_agraph.read_dot(tmp_path / "graph.dot").edges()) == set(graph.edges)


def test_writing_fails_with_a_cause(tmp_path):
    with pytest.raises(GraphError, match=r"End it in \.gml"):
        write_graph(nx.DiGraph([(1, 2)]), tmp_path / "graph.png")
    with pytest.raises(GraphError, match="both be written as '1'"):
        write_graph(nx.DiGraph([(1, "1")]), tmp_path / "graph.gml")
    with pytest.raises(GraphError, match="Cannot write"):
        write_graph(nx.DiGraph([(1, 2)]), tmp_path / "missing" / "graph.gml")


def arrows(graph):
    quoted = {node: '"' + node.replace("\\", "\\\\").replace('"', '\\"') + '"' for node in graph}
    return "\n".join([*(f"{quoted[a]} -> {quoted[b]}" for a, b in graph.edges), *quoted.values()])


def tetrad(graph):
    edges = [f"{i}. {a} --> {b}" for i, (a, b) in enumerate(graph.edges, 1)]
    return "\n".join(["Graph Nodes:", ";".join(graph), "", "Graph Edges:", *edges])


def bnlearn(graph):
    return "".join(f"[{node}{'|' * bool(graph.pred[node])}{':'.join(graph.pred[node])}]" for node in graph)


def bif(graph):
    blocks = (f"probability ( {node} | {', '.join(graph.pred[node])} ) {{ }}" for node in graph)
    return "\n".join(["network n { }", *blocks])


def mermaid(graph):
    ids = {node: f"{node}[text]" for node in graph}
    return "\n".join(["graph TD", *ids.values(), *(f"{a} --> {ids[b]}" for a, b in graph.edges)])


def as_csv(rows):
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def edge_list(graph):
    return as_csv([("source", "target"), *graph.edges, *((node, "") for node in graph)])


def matrix(graph):
    return as_csv([("", *graph), *((a, *(int(graph.has_edge(a, b)) for b in graph)) for a in graph)])


UNSPELLABLE = {
    arrows: "",
    tetrad: " ;[",
    bnlearn: "[]{|:\"'",
    bif: ' ,|{}"/',
    mermaid: " /\\\"'#;,{}[]|&%=:<-",
    edge_list: "",
    matrix: "",
}


@pytest.mark.parametrize("write", UNSPELLABLE)
@SEEDED
@given(data=st.data())
def test_awkward_names_survive_the_formats_that_are_only_read(write, data):
    graph = data.draw(graphs(UNSPELLABLE[write]))
    assert content(read_graph(write(graph))) == content(graph)


CHAIN = nx.DiGraph([("a", "b"), ("b", "c")])
SAMPLES = [
    *(write(CHAIN) for write in UNSPELLABLE),
    "\n".join(nx.generate_gml(CHAIN)),
    "\n".join(nx.generate_graphml(CHAIN)),
    'dag {\na [latent,pos="1,2"]\na -> {b <-> c}\nc -- d\n}',
    'digraph g {\nnode [shape=box]; /* x */ subgraph s { a:n -> b [label=<i>] } "c" -> b\n}',
    "pag { a @-> b <-> c @-@ d; e --@ f -- g }",
    "a[t-1] -> b, c[t - 2]; 'd e' -> c[t]",
    'source,target,weight,time_lag\na,b,0.5,1\nb,c,0,"(1, 2)"',
    "m <- 'f =~ a + 1*b\nc ~ f + d # note\nc ~~ 0*a'",
    'dagify(b ~ a, c ~~ b, latent = c("a"), labels = c(a = "A"))',
    "a E @0,0\nb 1 @1,0\n\na b @1,1",
]
SLIPS = [*PIECES, *"\n\t\0()<>-@o0.?*", "", "/*", "1e999", "\ud800", "id", "[ ]"]


@settings(SEEDED, max_examples=1000)
@given(
    st.sampled_from(SAMPLES),
    st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 6), st.sampled_from(SLIPS)), min_size=1, max_size=4
    ),
)
def test_mutated_text_gives_a_graph_or_a_graph_error(text, edits):
    for place, length, slip in edits:
        start = place % len(text)
        text = text[:start] + slip + text[start + length :]
    with contextlib.suppress(GraphError):
        assert nx.is_directed_acyclic_graph(read_graph(text))


OPENINGS = ["", "a -> b\n", "dag { ", "graph TD\n", "graph [\n", "network n {\n", "[a]", "a,b\n"]
OPENINGS += ["y ~ ", "dagify(", "a E @0,0\n"]


@pytest.mark.parametrize("opening", [*OPENINGS, "Graph Nodes:\na\nGraph Edges:\n"])
def test_long_runs_of_one_piece_take_no_long_time(opening):
    for piece in [
        *' \n"[(<-=1',
        '\\"',
        "/* ",
        "a>",
        "-- ",
        "variable ",
        "property ",
        "graph ",
        " '",
        "[t-",
        "-. ",
    ]:
        start = time.process_time()
        with contextlib.suppress(GraphError):
            read_graph(f"{opening}{piece * 20_000}\n")
        assert time.process_time() - start < 1, piece
