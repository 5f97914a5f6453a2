"""GML and GraphML."""

import re
from collections.abc import Hashable, Iterable
from typing import Any
from xml.etree import ElementTree

import networkx as nx

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.drawing import Drawing, format_error, syntax_error, undirected_error, with_nodes
from dowhy_falsify.io.limits import MAX_EDGES, MAX_NESTING, MAX_NODES, check_limit

GML_START = re.compile(r'\A(?:\s++|#[^\n]*+|\w++\s++(?:"[^"]*+"|[\d.]++))*+graph\s*+\[')


def parse_gml(text: str) -> Drawing:
    bare = re.sub(r'"[^"]*+"|#[^\n]*+', "", text)
    check_limit(len(re.findall(r"\bnode\s*+\[", bare)), MAX_NODES, "nodes")
    check_limit(len(re.findall(r"\bedge\s*+\[", bare)), MAX_EDGES, "edges")
    depth = 0
    for bracket in re.findall(r"[][]", bare):
        depth += 1 if bracket == "[" else -1
        check_limit(depth, MAX_NESTING, "levels of nesting")
    try:
        # As a multigraph, because networkx refuses an edge that is listed twice.
        graph = nx.parse_gml(GML_START.sub(r"\g<0> multigraph 1 ", text, count=1), label=None)
    except (nx.NetworkXError, AttributeError, IndexError, TypeError, ValueError) as error:
        if place := re.fullmatch(r"(.*) at \((\d+), \d+\)", str(error)):
            raise syntax_error(int(place[2]), f"{place[1]:.120}") from None
        raise GraphError(f"The GML is not valid: {error!s:.200}.") from None
    if not graph.is_directed() and graph.edges:
        raise undirected_error("If each edge runs from source to target, add 'directed 1' after 'graph ['")
    nodes = {key: marks for key, marks in graph.nodes(data=True) if not marks.get("isGroup")}
    names = {key: marks.get("label", marks.get("name", key)) for key, marks in nodes.items()}
    names = {key: name if isinstance(name, int) else str(name) for key, name in names.items()}
    return _assemble(names, nodes, graph.edges(data=True))


def parse_graphml(text: str) -> Drawing:
    """networkx is not used: it refuses mixed edges, and takes yEd's group boxes for nodes."""
    if "<!ENTITY" in text:
        raise GraphError("The XML defines entities, which GraphML does not need. Remove its DOCTYPE.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
        raise syntax_error(error.position[0] + blank_lines, str(error).split(":")[0]) from None
    except ValueError as error:
        raise GraphError(f"The XML is not valid: {error}.") from None
    level, depth = [root], 0
    while level := [child for element in level for child in element]:
        check_limit(depth := depth + 1, MAX_NESTING, "levels of nesting")
    if (tag := root.tag.rpartition("}")[2]) != "graphml":
        raise format_error(
            {"smile": "GeNIe's XDSL", "BIF": "XMLBIF"}.get(tag, f"XML of the kind <{tag:.40}>")
        )
    if len(root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise GraphError("The XML is not GraphML with one graph and plain edges. Export it as such.")
    keys = {key.get("id"): key.get("attr.name", "") for key in root.iterfind("{*}key")}
    defaults = [(key, key.findtext("{*}default")) for key in root.iterfind("{*}key[{*}default]")]

    def marks_of(element: ElementTree.Element, kind: str) -> dict[str, Any]:
        shared = [(key.get("id"), value) for key, value in defaults if key.get("for", "all") in (kind, "all")]
        own = [(data.get("key"), data.text) for data in element.iterfind("{*}data")]
        return {keys.get(key, ""): value for key, value in shared + own}

    nodes: dict[Hashable, dict[str, Any]] = {}
    edges = []
    for graph in root.iterfind(".//{*}graph"):
        for node in graph.iterfind("{*}node"):
            if node.find("{*}graph") is None:
                drawn = (node.findtext(".//{*}NodeLabel") or "").strip()
                nodes[node.get("id")] = marks_of(node, "node") | ({"label": drawn} if drawn else {})
        for edge in graph.iterfind("{*}edge"):
            directed = {"directed": edge.get("directed", graph.get("edgedefault") != "undirected")}
            edges.append((edge.get("source"), edge.get("target"), directed | marks_of(edge, "edge")))
    if edges and all(marks["directed"] in (False, "false", "0") for *_, marks in edges):
        raise undirected_error('If each edge runs from source to target, set edgedefault="directed"')
    # yEd, igraph and Gephi number their nodes and keep the names apart.
    numbered = all(re.fullmatch(r"n?\d+(?:::n\d+)*", str(key)) for key in nodes)
    names = {key: (numbered and (m.get("label") or m.get("name"))) or key for key, m in nodes.items()}
    return _assemble(names, nodes, edges)


def _assemble(names: dict[Hashable, Any], nodes: dict[Hashable, Any], edges: Iterable[Any]) -> Drawing:
    drawing = with_nodes(names.values())
    for key, marks in nodes.items():
        # In Cytoscape's files, "selected" is what the mouse last picked.
        drawing.add_node(names[key], marks | {"selected": False} if "SUID" in marks else marks)
    for a, b, marks in edges:
        if a not in names or b not in names:
            raise GraphError(f"The edge from {a!r} to {b!r} ends at a group box or at no node. Redraw it.")
        drawing.add_edge(names[a], "->", names[b], marks)
    return drawing
