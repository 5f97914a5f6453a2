import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx
import pytest

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io import read_graph
from dowhy_falsify.io.limits import MAX_NODES


def drawn(graph):
    """The edges as they were drawn: ab is directed, a=b bidirected and a-b undirected."""
    hidden = [node for node, implicit in graph.nodes(data="implicit") if implicit]
    loose = graph.graph["undirected_edges"]
    return {
        *("=".join(sorted(graph.succ[node])) for node in hidden),
        *("-".join(sorted(edge)) for edge in loose),
        *(a + b for a, b in graph.edges if a not in hidden and (a, b) not in loose),
    }


def test_files_saved_by_other_programs(shared):
    folder = shared / "graphs"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if not expected["acyclic"]:
            with pytest.raises(GraphError, match="has a cycle"):
                read_graph(folder / name)
            continue
        graph = read_graph(folder / name)
        if name == "edges_lagged.csv":  # expected.json leaves out the column of lags
            rows = [row.split(",") for row in (folder / name).read_text().split()[1:]]
            assert set(graph.edges) == {(f"{a}[t-{lag}]", b) for a, b, lag in rows}
            assert set(graph) == {*expected["node_names"], *(a for a, _ in graph.edges)}
            continue
        nodes = {node: marks for node, marks in graph.nodes(data=True) if not marks.get("implicit")}
        assert sorted(nodes) == sorted(expected["node_names"]), name
        assert drawn(graph) == {
            *map("".join, expected["directed_edges"]),
            *("=".join(sorted(edge)) for edge in expected["bidirected_edges"]),
            *("-".join(sorted(edge)) for edge in expected["undirected_edges"]),
        }, name
        for key, mark in (("latent", "observed"), ("exposure", "exposure"), ("outcome", "outcome")):
            assert {node for node in nodes if mark in nodes[node]} == set(expected.get(key, ())), name


def test_dot_files_equal_graphviz_reading(shared):
    for name in ("unix", "world", "states", "braces", "vaccine"):
        path = shared / "graphs" / f"dot_{name}.dot"
        assert set(read_graph(path).edges) == set(nx.nx_agraph.read_dot(path).edges())


GRAPHML = '<graphml><graph edgedefault="{}"><node id="a"/><node id="b"/><node id="c"/>{}</graph></graphml>'
AB, BC = '<edge source="a" target="b"/>', '<edge source="b" target="c" directed="false"/>'
GML = 'graph [ {} node [ id 0 label "a" ] node [ id 1 label "b" ] {} ]'


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ('dag {\r\nbb="0,0,1,1"\r\na [pos="1,2"]\r\nb <- a\r\nb <-> c [pos="0,1"]\r\n}\r\n', "ab b=c"),
        ("dag{a->b c->d}", "ab cd"),
        ("a [exposure]; a -> {b c}", "ab ac"),
        ("digraph { a -> b [dir=back]; c -> d [dir=both]; e -> f [dir=none] }", "ba c=d e-f"),
        ("digraph { a <-> b; c -- d; e -> f [style=invis] }", "a=b c-d"),
        ("digraph { { edge [dir=none]; a -> b } c -> d }", "a-b cd"),
        ("digraph { a -> b [dir=both, arrowtail=none]; c -> d [arrowhead=none] }", "ab c-d"),
        ('strict digraph "g" { a:n -> b:p:s; b [label=<<b>x</b>>]; c, d -> "e" + "f" }', "ab cef def"),
        ("digraph { subgraph s { a b } c -> subgraph s {} } // done", "ca cb"),
        ("digraph { 0 [label=a]; 1 [label=b]; 0 -> 1 }", "ab"),
        ("graph { a -- b [dir=forward] }", "ab"),
        ("```dot\ndigraph { a -> b }\n```", "ab"),
        ("# note\na->b<-c  # note\n\nc <-> d; e -- f", "ab cb c=d e-f"),
        ("a -> b, c -> d", "ab cd"),
        ("a, b -> c, d", "ac ad bc bd"),
        ("1. a --> b\n- b → c", "ab bc"),
        ("foo-> go ->o", "foogo goo"),
        ("graph -> dag\nnetwork -> graph", "graphdag networkgraph"),
        (
            "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a <-> b\n2. b --> c dd nl\nGraph Attributes:\nBIC: 1",
            "a=b bc",
        ),
        ("[a][b|a][c|a:b]", "ab ac bc"),
        ("graph LR; a((A)) -- so --> b & c; c -. x .-> d; d <--> e; e --- f; a ~~~ f", "ab ac cd d=e e-f"),
        ('flowchart TD\nsubgraph s [S]\na["x --> y"] ==>|t| b:::k\nend\nstyle a fill:#f9f', "ab"),
        (GML.format("directed 1", "edge [ source 0 target 1 ] " * 2), "ab"),
        (GRAPHML.format("directed", AB + BC), "ab b-c"),
        ("to,from\nb,a\nc,b\n", "ab bc"),
        ("a,b\nb,c\n", "ab bc"),
        ("node1;edge;node2\na;<->;b\nb;-->;c\n", "a=b bc"),
        (",a,b,c\nc,0,0,0\na,0,1,0\nb,0,0,-0.5\n", "ab bc"),
        ('"a" "b"\n"a" 0 1\n"b" 0 0\n', "ab"),
        ("a,b\n0,1\n0,0\n", "ab"),
        ("a,b,c\n0,1,0\n0,0,1\n0,1,0\n", "ab b-c"),
        ("a,b,c,d\n0,1,0,0\n-1,0,1,0\n0,1,0,0\n0,0,0,0\n", "ba b=c"),
        ("a,b,c\n0,-1,0\n0,0,1\n0,0,0\n", "ab bc"),
    ],
)
def test_text_is_read_as_drawn(text, edges):
    assert drawn(read_graph(text)) == set(edges.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("dag { }", "empty"),
        ("a -> a", "cycle: a -> a"),
        ("c -> a; a -> b -> c", "cycle: a -> b -> c -> a"),
        ("a -- b -- c -- d -- a", "cannot be oriented"),
        ("a -> b; a -- b", "both a directed and an undirected"),
        ("graph { a -- b }", "undirected"),
        (GML.format("", "edge [ source 0 target 1 ]"), "directed 1"),
        (GRAPHML.format("undirected", AB), "undirected"),
        ("a,b,c\n0,1,0\n1,0,1\n0,1,0\n", "symmetric"),
        ("dag {\na -> b\nc -> -> d }", "line 3"),
        ("digraph { a -> b }\ndigraph { c -> d }", "line 2"),
        ("digraph {\n a -> x-1 }", "line 2.*quotes"),
        ('digraph {\n a -> "b }', "line 2"),
        ("a -> b\nc => d", "line 2"),
        ("a -> b\nc ->", "line 2"),
        ("a [exposure]\na -> blood pressure", "line 2.*quotes"),
        ("y ~ a + b\na ~ log(b)", "line 2.*formula"),
        ("a -> b\nc causes d", "line 2"),
        ("a -> b, c, d -> e", "commas"),
        ("graph [\n directed 1\n node [ id ! ] ]", "line 3"),
        ("<graphml>\n<graph>\n</graphml>", "line 3"),
        ("[a]\n[b|c]", "line 2.*'c'"),
        ("graph TD\na --> b\nb --x c", "line 3"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a --> c", "line 4"),
        ("x,y\na,b\nb,c\n", "source,target"),
        ("x,y,z\n1,2,3\n4,5,6\n", "pass the graph first"),
        (",a,b\na,0,1\nx,0,0\n", "rows and columns differ"),
        ('{"a": ["b"]}', "JSON"),
        ("no such graph.gml", "does not exist"),
        ("graphs/mine", "does not exist"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(GraphError, match=cause):
        read_graph(text)


def content(source):
    graph = read_graph(source)
    return dict(graph.nodes(data=True)), set(graph.edges), graph.graph


MARKED = "dag { a [exposure] c [outcome] a -> b -> c }"
EDGE_DATA = (
    '<graphml><key id="k" for="{}" attr.name="{}"/><key id="s" attr.name="SUID"/><graph>{}</graph></graphml>'
)
SAME = {
    "names with spaces": [
        ("salt -> blood pressure -> stroke", 'salt -> "blood pressure" -> stroke'),
        ("income -> log income -> y", 'income -> "log income" -> y'),
        ('a -> "b b" -> c', 'dag { a -> "b b" -> c }'),
        ("a, b, a b, c -> d", 'dag { {a b "a b" c} -> d }'),
    ],
    "old dagitty": [
        ("a E @0,0\nb 1 @1,0\nc O @2,0\n\na b\nb c", MARKED),
        ("a E\nb A\nc O\n\na b @0.5,-1\nb c\n", MARKED),
        ("a%20b U @0,0\nc 1 @1,0\nd 1 @1,1\n\na%20b c\nc d\nd c", 'dag { "a b" [u] "a b" -> c <-> d }'),
    ],
    "dagitty in R": [
        ("dag { a [source] c [target] b [a] a -> b -> c }", MARKED),
        ("dag { s [s] a -> s }", "digraph { s [selected=true]; a -> s }"),
        ("dag { 'a b' -> 'c' }", '"a b" -> c'),
        ("'a, b' -> c'; c' -> d'", '"a, b" -> "c\'" -> "d\'"'),
        (f"g <- dagitty('{MARKED}')", MARKED),
        ('library(dagitty)\ng = dagitty::dagitty("dag {\\n\\"a b\\" -> c }") # mine', '"a b" -> c'),
        ('dagitty("a -> b c -> d")', "a -> b; c -> d"),
        ('g <- "a b"', '"a b" -> g'),
        ('dag { graph [bb="0,0,1,1"] a -> b }', "a -> b"),
    ],
    "dagify": [
        ("dagify(b ~ a, c ~ b)", "a -> b -> c"),
        ("dagify(y ~ a + b, a ~ ~c, b ~~ c, z ~ a * b)", "a, b -> y, z; a, b <-> c"),
        (
            'g <- ggdag::dagify(\n b ~ a, # why, not\n c ~ b,\n exposure = "a", outcome = c("c"),\n'
            ' labels = c(a = "A (mg", b = "B, ~"), coords = list(x = c(a = 1))\n)\n',
            MARKED,
        ),
        ("dagify(`a b` ~ u, latent = 'u')", 'dag { u [latent] u -> "a b" }'),
    ],
    "lavaan": [
        ("b ~ a", "a -> b"),
        ("a ~~ b", "a <-> b"),
        ("f =~ x1 + x2", "dag { f [latent] f -> {x1 x2} }"),
        ("y ~ a + b\nz ~ y", "a, b -> y; y -> z; a <-> b"),
        ("y ~ a + b + c\na ~~ 0*b", "a, b, c -> y; a, b <-> c"),
        ("f =~ NA*a + 1*b\ng =~ c; f ~~ 1*f", "dag { f [u] g [u] f -> {a b} g -> c f <-> g }"),
        (
            "model <- '\n # paths\n m ~ p*x\n y ~ 1 + q*m +\n  0*x ! none\n pq := p*q\n p > 0\n'",
            "x -> m -> y",
        ),
        ("y + z ~ c(1, -2)*a\n  + start(0.5)*a:b", "a, b -> y, z; a <-> b"),
        ("f <~ a\ny ~ f", "dag { f [latent] a -> f -> y }"),
    ],
    "Mermaid's link text": [
        (f"graph LR\na{link}b", "a -> b")
        for link in (
            *(" -- 0.5 --> ", "--causes-->", " -- -0.5 --> ", " -- well-known, p > .1 --> ", "--other-->"),
            *(" == x=1.5 ==> ", "==t==>", " -. 0.5 .-> ", "-.t.->", " -->|0.5| "),
        )
    ],
    "selection": [
        ("Graph Nodes:\na;[s]\nGraph Edges:\n1. a --> s", "dag { s [selected] a -> s }"),
        (GML.format("directed 1", 'node [ id 2 label "s" selected 1 ]'), "dag { a b s [selected] }"),
        (
            EDGE_DATA.format("node", "selected", '<node id="s"><data key="k">true</data></node>'),
            "dag { s [s] }",
        ),
        (
            EDGE_DATA.format(
                "node", "selected", '<node id="s"><data key="k">true</data><data key="s">7</data></node>'
            ),
            "dag { s }",
        ),
    ],
    "gaps in a matrix": [
        (",a,b,c\na,0,1,0\nb,0,0,NaN\nc,0,NaN,0", "a -> b <-> c"),
        (",a,b,c\na,0,1,0\nb,0,0,\nc,0,,0", "a -> b <-> c"),
        (",a,b,c\na,,1,\nb,,,1\nc,,,", "a -> b -> c"),
        (",a,b,c\na,0,1,0\nb,,0,1\nc,,,0", "a -> b -> c"),
    ],
    "edge lists": [
        ("from,to,weight\n,,kg\na,caf\xe9,1\ncafe\u0301,b,1", "a -> caf\xe9 -> b"),
        ("source,target\nX,x\nalone,", "X -> x; alone"),
        ("source,target,weight\na,b,0\nb,c,-0.5", "a; b -> c"),
        ("from;to;Coefficient\na;b;0,0\nb;c;0,5", "a; b -> c"),
        ("ID,Variable 1,Dependency,Variable 2\n1,a,->,b\n2,c,-,d\n3,e,<->,f", "a -> b; c -- d; e <-> f"),
        ("source,target,sign,directed\na,b,-,TRUE\nc,d,+,FALSE", "a -> b; c -- d"),
        ("source,target,label\na,b,<->\nc,d,Undirected", "a <-> b; c -- d"),
    ],
}


@pytest.mark.parametrize(
    ("text", "plain"), [pytest.param(*pair, id=kind) for kind, pairs in SAME.items() for pair in pairs]
)
def test_other_spellings_give_the_same_graph(text, plain):
    assert content(text) == content(plain)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("soil -> root root -> leaf", "'root root' could be two names"),
        ("a -> b\nb -> c a -> d\nc -> d", "line 2.*'c a'"),
        ("a <- b b <-> c", "'b b'"),
        ("a E @0,0\nb O @1,0\n\na c", "line 4"),
        ("dag { u [latnet] u -> a }", "'latnet'"),
        ("digraph { u [observed=never] }", "observed='never'"),
        ("digraph { a -> b [dir=reverse] }", "dir='reverse'"),
        ("g <- dagitty('dag { a -> b }')\nlatents(g) <- 'a'", "line 1"),
        ("dagify(b ~ a)\nplot(g)", "other R code"),
        ("dagify(b ~ a, labels = c(", "not closed"),
        ("dagify(b ~ a, hidden = 'a')", "hidden"),
        ("dagify(b ~ a, latent = a)", "latent = a"),
        ("b ~ a\nb -> c", "line 2"),
        ("b ~ a\nb => c", "line 2"),
        ("level: 1\n b ~ a", "level"),
        ("y ~ a*b\nb ~ a", r"'a\*' is a label"),
        ("graph LR\na -- b -- c --> d", "line 2"),
        ("graph LR\na --o b", "line 2"),
        ("graph LR\nsubgraph s\na\nend\ns <--> b", "subgraph 's'"),
        (",a,b,c\na,0,1,0\nb,0,0,NaN\nc,0,0,0", "both zeros and empty cells"),
        ("source,target\n,a\n,b", "empty 'source'"),
        ("from,to\na,b\n,c", "'c'. has an empty 'from'"),
        ("from,to,weight\na,b,2\nTotal,,2", "Total.*empty 'to'"),
        ("from,to\nrain,crop\nCROP,price", "'crop' and 'CROP' look like one node"),
        ("from,to\na,wet soil\nwet\xa0soil,b", "look like one node"),
        ("source,target\na,\nb,", "'target' is empty"),
        ("source,target,link\na,b,x-x", "link='x-x'"),
        ('<?xml version="1.0"?>\n<smile version="1.0"><nodes/></smile>', "GeNIe.*dagitty, DOT"),
        ('net\n{\n}\nnode a\n{\n states = ("y" "n");\n}', "Hugin.*dagitty, DOT"),
        ("<gexf><graph><nodes/></graph></gexf>", "<gexf>.*dagitty, DOT"),
        ("<network>\n<arc/></network>", "<network>"),
        ('*Vertices 2\n1 "a"\n2 "b"\n*Arcs\n1 2', "Pajek"),
        ("1 a\n2 b\n#\n1 2", "Trivial Graph Format"),
        ("edges:\n  - a -> b", "YAML"),
        ("stateDiagram-v2\na --> b", "stateDiagram"),
        ("@startuml\na --> b\n@enduml", "PlantUML"),
        ("admg { a -> b }", "admg.*dagitty, DOT"),
        ("BAYES\n2\n", "BAYES.*dagitty, DOT"),
    ],
)
def test_what_could_be_misread_is_refused_by_name(text, cause):
    with pytest.raises(GraphError, match=cause):
        read_graph(text)


@pytest.mark.parametrize("suffix", ["gml", "dot", "gv", "dagitty", "dag", "txt", "graphml"])
def test_files_that_version_0_1_wrote_are_read_whole(suffix):
    graph = read_graph(Path(__file__).parent / "written_by_0_1" / f"graph.{suffix}")
    hidden = {"observed": "no", "implicit": True}
    odd = ['say "hi" \\ é漢', "it's 'so'", "x[t]", "y ~ x", "root root", "graph", "1"]
    assert dict(graph.nodes(data=True)) == {
        "dose": {"exposure": True},
        "blood pressure": {"outcome": True},
        "u": {"observed": "no"},
        "age": {"observed": "no", "no_column": True},
        "blood pressure <-> dose": hidden,
        "shared": hidden,
        "alone": {},
    } | {name: {} for name in odd}
    assert set(graph.edges) == {
        *itertools.pairwise(["age", "u", "dose", "blood pressure", *odd]),
        *(("blood pressure <-> dose", child) for child in ("dose", "blood pressure")),
        *(("shared", child) for child in odd[:3]),
    }


def test_reading_text_imports_no_dowhy():
    code = "import sys, dowhy_falsify as d; d.read_graph('a o-> b'); exit('dowhy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_same_cycle_is_named_whatever_the_edge_order():
    edges = [("a", "b"), ("b", "d"), ("a", "c"), ("c", "d"), ("d", "a"), ("x", "y"), ("y", "x")]
    for order in (edges, edges[::-1]):
        with pytest.raises(GraphError, match="cycle: a -> b -> d -> a"):
            read_graph(order)


def test_a_hidden_cause_never_takes_a_nodes_name():
    graph = read_graph('a <-> b; "a <-> b" -> c')
    assert len(graph) == 5
    assert graph.nodes["a <-> b"] == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (path := tmp_path / "graph").write_bytes("âge -> µg\r\n".encode(encoding))
    assert list(read_graph(str(path)).edges) == [("âge", "µg")]


def group(prefix, n):
    return "{" + " ".join(f"{prefix}{i}" for i in range(n)) + "}"


TOO_MUCH = {
    "nodes": "\n".join(f"x{i} -> x{i + 1}" for i in range(MAX_NODES)),
    "edges": f"dag {{ {group('a', 2000)} -> {group('b', 2000)} }}",
    "nesting": "dag " + "{" * 100_000,
    "levels of nesting": "graph [ " + "a [ " * 100_000,
    "of nesting": "<graphml>" + "<a>" * 1000 + "</a>" * 1000 + "</graphml>",
    "entities": '<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><graphml>&b;</graphml>',
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_input_past_a_limit_is_refused_at_once(limit):
    start = time.process_time()
    with pytest.raises(GraphError, match=limit):
        read_graph(TOO_MUCH[limit])
    assert time.process_time() - start < 1


def test_a_graph_at_the_node_limit_is_read():
    graph = read_graph("\n".join(f"x{i} -- x{i + 1}" for i in range(MAX_NODES - 1)))
    assert len(graph.graph["undirected_edges"]) == MAX_NODES - 1
