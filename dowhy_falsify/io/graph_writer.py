"""Graphs to files that ``read_graph`` reads back."""

import os
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

import networkx as nx

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.graph_reader import read_graph


def write_graph(graph: nx.DiGraph, path: str | os.PathLike[str]) -> None:
    """Write the graph, with its latent nodes and marks, in the format that the suffix names.

    Names are written as text. A file that exists is replaced.

    Parameters
    ----------
    graph : networkx.DiGraph
    path : path
        Ending in ``.gml``, ``.dot``, ``.gv``, ``.graphml``, or dagitty's ``.dagitty``, ``.dag`` or ``.txt``.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graph(read_graph("rain -> mud"), f"{folder}/graph.dot")
    ...     list(read_graph(f"{folder}/graph.dot").edges)
    [('rain', 'mud')]
    """
    path = Path(path)
    writer = writer_for(path)
    dag = read_graph(graph)
    plain = nx.DiGraph()
    for node, marks in dag.nodes(data=True):
        if str(node) in plain:
            raise GraphError(f"Two nodes would both be written as {str(node)!r}. Rename one.")
        plain.add_node(str(node), **marks)
    plain.add_edges_from((str(a), str(b)) for a, b in dag.edges)
    try:
        path.write_text(writer(plain) + "\n", encoding="utf-8")
    except OSError as error:
        raise GraphError(f"Cannot write {str(path)!r}: {error.strerror}.") from None


def writer_for(path: Path) -> Callable[[nx.DiGraph], str]:
    if path.suffix.lower() not in _WRITERS:
        raise GraphError(f"Cannot tell a graph format from {path.name!r}. End it in {', '.join(_WRITERS)}.")
    return _WRITERS[path.suffix.lower()]


def _quote(name: Hashable) -> str:
    return '"' + str(name).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _dot(graph: nx.DiGraph) -> str:
    lines = []
    for node, marks in graph.nodes(data=True):
        attributes = ", ".join(f"{key}={str(value).lower()}" for key, value in marks.items())
        lines.append(f"  {_quote(node)}{f' [{attributes}]' * bool(marks)};")
    lines += [f"  {_quote(a)} -> {_quote(b)};" for a, b in graph.edges]
    return "\n".join(["digraph {", *lines, "}"])


def _dagitty(graph: nx.DiGraph, *, for_dowhy: bool = False) -> str:
    """DoWhy reads a .txt file as DOT, which has no ``<->``, and no bare marks but the two it replaces."""
    nodes, edges = [], []
    for node, marks in graph.nodes(data=True):
        children = [_quote(child) for child in graph.succ[node]]
        if marks.get("implicit") and len(children) == 2 and not graph.pred[node] and not for_dowhy:
            edges.append(" <-> ".join(children))
            continue
        words = ["latent" if key == "observed" else key for key in marks]
        attributes = ",".join(w + "=true" * (for_dowhy and w not in ("latent", "exposure")) for w in words)
        nodes.append(_quote(node) + f" [{attributes}]" * bool(marks))
        edges += [f"{_quote(node)} -> {child}" for child in children]
    return "\n".join(["dag {", *nodes, *edges, "}"])


def _gml(graph: nx.DiGraph) -> str:
    return "\n".join(nx.generate_gml(graph))


def _graphml(graph: nx.DiGraph) -> str:
    return "\n".join(nx.generate_graphml(graph))


_WRITERS: dict[str, Callable[[nx.DiGraph], str]] = {
    ".gml": _gml,
    ".dot": _dot,
    ".gv": _dot,
    ".dagitty": _dagitty,
    ".dag": _dagitty,
    ".txt": partial(_dagitty, for_dowhy=True),
    ".graphml": _graphml,
}
