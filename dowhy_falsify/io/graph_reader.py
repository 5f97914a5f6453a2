"""The one door for graphs."""

import os
import re
from pathlib import Path
from typing import Any

import networkx as nx

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.drawing import LAG, Drawing, format_error
from dowhy_falsify.io.formats import braces, lines, markup, networks, r_code, tabular
from dowhy_falsify.io.graph_objects import from_object
from dowhy_falsify.io.limits import MAX_GRAPH_BYTES, check_limit
from dowhy_falsify.io.text import decode, plain_lines

_FILE_NAME = re.compile(r"\.(?:gml|dot|gv|dag|dagitty|graphml|xml|txt|csv|tsv|bif|mmd)$", re.IGNORECASE)
_ARROW = re.compile(lines.ANY_ARROW)
_BRACES = re.compile(
    rf"(?:strict\s++)?(?:digraph|graph|dag|pdag|mag|pag)\b{braces.COMMENTS}(?:{braces.QUOTED}|[\w.]++)?"
    rf"{braces.COMMENTS}\{{|digraph\s++(?![-<])",
    re.IGNORECASE,
)
_MERMAID = re.compile(
    r"(?:---\n(?s:.*?)\n---\n)?+(?:\s++|%%[^\n]*+)*+"
    r"(?:(?:flowchart|graph)[ \t]++(?:TD|TB|BT|LR|RL)\b|(?:flowchart|graph)[ \t]*+\n(?!\s*+\[))"
)
_R_STRING = re.compile(
    rf"{r_code.ASSIGNMENT}(?P<call>dagitty\s*+\(\s*+)?(?P<quote>['\"])"
    rf"(?P<text>(?s:\\.|(?!(?P=quote)).)*+)(?P=quote)(?(call)\s*+\));?{braces.COMMENTS}"
)
_ESCAPES = {"n": "\n", "t": "\t"}
_UNREAD = {
    "JSON or Python": r"\{\s*+[\"'][^\n:>]*+:|\[\s*+[\[({\"']",
    "a Hugin network": r"(?:%.*+\s*+)*+(?:net|(?:class|node) \w++)\s*+\{",
    "a Pajek network": r"(?i:\*vertices|\*network)",
    "Trivial Graph Format": r"(?:\d++(?: .*+)?\n)++#\n",
    "YAML": r"(?:---\n)?\w++:\n(?: ++\w++:| *+- )",
    "PlantUML, or Mermaid other than a flowchart": r"@start\w++\n|\w+Diagram(?:-v2)?\n",
    "an unknown language with braces": r"[\w\\][\w \"]*+\{",
}
"""Openings of other formats, which could pass for arrows or a table."""


def read_graph(source: Any) -> nx.DiGraph:
    """Read a causal graph from a file, from text or from another library's object.

    Parameters
    ----------
    source : path, str or graph object
        A networkx ``DiGraph``, a list of (cause, effect) pairs, a DataFrame with an adjacency matrix or an
        edge list, a ``dowhy.CausalModel``, a ``dowhy.gcm`` model, or a causal-learn, pgmpy or pywhy-graphs
        graph. Text and files may be dagitty, DOT, GML, GraphML, Tetrad, a bnlearn model string, BIF, Mermaid,
        lavaan, ``dagify``, CSV, or lines such as ``a -> b``. The content decides the format.

    Returns
    -------
    networkx.DiGraph
        A new acyclic graph that DoWhy accepts. Latent nodes carry ``observed="no"``, and marked nodes
        ``exposure``, ``outcome`` or ``selected=True``; other attributes are dropped. ``a <-> b`` becomes a
        latent parent of both with ``implicit=True``, and a lag a node such as ``"x[t-1]"``. Undirected edges
        and a PAG's circles are oriented as in one fixed member of the equivalence class, and listed in
        ``graph.graph["undirected_edges"]``.

    Raises
    ------
    GraphError
        If the source cannot be read without guessing, or the graph is empty, cyclic or undirected.

    Examples
    --------
    >>> graph = read_graph("smoking -> tar -> cancer; smoking <-> cancer")
    >>> sorted(graph.predecessors("cancer"))
    ['cancer <-> smoking', 'tar']
    >>> graph.nodes["cancer <-> smoking"]
    {'observed': 'no', 'implicit': True}
    """
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        return _read_file(Path(os.path.expanduser(source))).to_dag()
    if isinstance(source, str):
        check_limit(len(source), MAX_GRAPH_BYTES, "bytes")
        return _parse(plain_lines(source)).to_dag()
    return from_object(source).to_dag()


def _is_path(source: str) -> bool:
    if "\n" in source or "\r" in source or not source.strip():
        return False
    return bool(
        os.path.exists(source)
        or _FILE_NAME.search(source)
        or not re.search(rf"[\[{{<]|^[^/\\~]++~|{_ARROW.pattern}", source)
    )


def _read_file(path: Path) -> Drawing:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_GRAPH_BYTES + 1)
    except FileNotFoundError:
        raise GraphError(
            f"The graph file {str(path)!r} does not exist. Give a file's path, or text such as 'a -> b'."
        ) from None
    except (OSError, ValueError) as error:
        raise GraphError(f"Cannot open the graph file {str(path)!r:.200}: {error!s:.200}.") from None
    check_limit(len(content), MAX_GRAPH_BYTES, "bytes")
    try:
        return _parse(decode(content, GraphError)[0])
    except GraphError as error:
        raise GraphError(f"{path.name}: {error}") from None


def _is_table(bare: str) -> bool:
    """A table has no arrows, or has them in a column of their own below the header."""
    rows = [row for row in bare.split("\n") if row.strip()]
    if not _ARROW.search(bare):
        return True
    return not _ARROW.search(rows[0]) and any(
        all(mark in row.strip(" \t;") for row in rows) for mark in ",;\t"
    )


def _parse(text: str) -> Drawing:
    text = re.sub(r"(?m)^```.*", "", text)  # a Markdown fence
    if not text.strip():
        return Drawing()
    code = re.sub(braces.COMMENTS, "", text, count=1)
    if string := _R_STRING.fullmatch(code):
        inner = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), string["text"])
        headed = _BRACES.match(inner.lstrip())
        if string["call"] and not headed and _ARROW.search(inner):
            return braces.parse_braces(f"dag {{{inner}\n}}")
        # Without a call, g <- "name" is an edge unless the string holds a model.
        if string["call"] or (string["assigned"] and (headed or "~" in inner)):
            return _parse(inner)
    if call := r_code.DAGIFY.match(text, len(text) - len(code)):
        return r_code.parse_dagify(text, call.end())
    if _BRACES.match(code):
        return braces.parse_braces(text)
    if re.match(r"<(?:\?xml|!|graphml|gexf|BIF|smile|\w[^<>]*+>\s*+<)", code):
        return markup.parse_graphml(text)
    if header := _MERMAID.match(text, len(text) - len(text.lstrip())):
        return lines.parse_mermaid(text, header.end())
    if re.search(r"(?m)^[ \t]*+Graph Nodes:", text):
        return lines.parse_tetrad(text)
    if markup.GML_START.match(text):
        return markup.parse_gml(text)
    if re.match(r"network\s[^{\n>]*+\s*+\{", code):
        return networks.parse_bif(text)
    for name, opening in _UNREAD.items():
        if re.match(opening, code):
            raise format_error(f"{name} ({code[:20]!r})")
    if re.match(r"[\"']?\[[^]]*+\]\s*+(?:[\[\"']|\Z)", code):
        return networks.parse_bnlearn(text)
    if r_code.LAVAAN.match(code):
        return r_code.parse_lavaan(text)
    if r_code.OLD_DAGITTY.match(code):
        return r_code.parse_old_dagitty(text)
    bare = re.sub(rf'{braces.QUOTED}|"(?s:.*)|(?<!\S)#.*|{LAG}', "_", code).strip()
    if tabular.HEADER.match(code) or _is_table(bare):
        return tabular.parse_csv(text)
    if re.search(r"[\[{]", bare):
        return braces.parse_braces(text, header=False)
    return lines.parse_arrows(text)
