"""A graph as its author drew it, and the one way from there to a checked DAG."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import pandas as pd

from dowhy_falsify.errors import GraphError
from dowhy_falsify.graph.equivalence import Edge, extend_to_dag, name_order
from dowhy_falsify.graph.pag import orient_circles
from dowhy_falsify.io.limits import MAX_EDGES, MAX_NODES, check_limit

FLAGS = ("exposure", "outcome", "selected", "implicit", "no_column")
"""Node attributes that are True or absent. ``no_column`` weakens ``observed="no"`` to "no exact column"."""
MARKS = (*FLAGS, "observed", "latent", "unobserved")
ARROW = r"<-++>?|-{1,3}>|--++|[→←↔]"
CIRCLE = r"[o@]--?[>o@-]|[<-]-[o@]"
LAG = r"\[ *+t *+(?:[-+\u2212][-\d. ]*+\w?+ *+)?\]"
"""It matches bad lags too, so that `timed` can name them."""

_LEFT = dict.fromkeys("<>←↔", ">") | dict.fromkeys("o@", "o")
_RIGHT = dict.fromkeys(">→↔", ">") | dict.fromkeys("o@", "o")
_DIRECTIONS = {"forward": "->", "back": "<-", "both": "<->", "none": "--"}
_SHAPES: dict[tuple[str, str | None], str] = {(">", "none"): "-", (">", "odot"): "o"}
_KINDS = {"undirected": "--", "bidirected": "<->"}
_EDGE_KEYS = {"dir", "style", "arrowhead", "arrowtail", "time_lag", "lag", "directed", *_KINDS}
_KIND = re.compile(rf'"?(?i:{"|".join(_KINDS)}|{ARROW}|{CIRCLE}|[-<ox*+][-?][->ox*+]|<?=+>)"?')
"""An edge's kind, in words or in signs, which need not be signs that we know."""
_TRUTH = dict.fromkeys(("yes", "true", "1", "1.0"), True) | dict.fromkeys(("no", "false", "0", "0.0"), False)
_BLANK = ("", "none", "nan", "na", "<na>")


@dataclass
class Drawing:
    nodes: dict[Hashable, dict[str, Any]] = field(default_factory=dict)
    edges: set[tuple[Hashable, str, Hashable]] = field(default_factory=set)
    """Each with its two ends, as in `graph.pag`: ``->``, ``--``, ``>>``, ``o>``, ``-o`` or ``oo``."""
    confounded: set[frozenset[Hashable]] = field(default_factory=set)
    """Sets of nodes that share a hidden cause."""
    oriented: set[Edge] = field(default_factory=set)
    """Directed edges that an earlier reading found undirected."""
    ancestral: bool = False
    """Whether it is declared a MAG or a PAG, where ``--`` means selection."""
    flags: set[str] = field(default_factory=set)
    """The attributes of the whole graph that are True."""

    def add_node(self, name: Hashable, attributes: Mapping[str, Any] | None = None) -> None:
        """Add a node, keeping only those attributes that have a causal meaning."""
        if name not in self.nodes:
            if name is None or name is pd.NA or name != name or not str(name).strip():
                raise GraphError("A node has no name. Name it, or remove it and its edges.")
            check_limit(len(self.nodes) + 1, MAX_NODES, "nodes")
            self.nodes[name] = {}
        for key, value in attributes.items() if attributes else ():
            if key in MARKS and _truth(key, value) == (key != "observed"):
                self.nodes[name].update({key: True} if key in FLAGS else {"observed": "no"})

    def add_edge(
        self, a: Hashable, arrow: str, b: Hashable, attributes: Mapping[str, Any] | None = None
    ) -> None:
        """Add an edge, in any spelling of its arrow, as its attributes redraw and delay it."""
        for name in (a, b):
            if name not in self.nodes:
                self.add_node(name)
        marks = attributes and {key: value for key, value in attributes.items() if _matters(key, value)}
        ends, lags = (_as_drawn(arrow, marks), lags_of(marks)) if marks else (_ends(arrow), [])
        if ends in (">-", ">o", "o-"):
            a, ends, b = b, ends[::-1], a
        if lags:
            self.flags.add("time_lag")
        for lag in lags or [0] if ends else ():
            if (source := f"{a}[t-{lag}]" if lag else a) not in self.nodes:
                self.add_node(source)
            self.edges.add((source, "->" if source == b else ends, b))
        check_limit(len(self.edges), MAX_EDGES, "edges")

    def confound(self, nodes: Iterable[Hashable]) -> None:
        if len(group := frozenset(nodes)) > 1:
            self.confounded.add(group)
        check_limit(len(self.confounded), MAX_EDGES, "edges")

    def to_dag(self) -> nx.DiGraph:
        if not self.nodes:
            raise GraphError("The graph is empty. Give it at least one node or edge, such as 'a -> b'.")
        rank = {node: i for i, node in enumerate(sorted(self.nodes, key=name_order))}
        edges: dict[str, list[Edge]] = defaultdict(list)
        for a, ends, b in sorted(self.edges, key=lambda edge: rank[edge[0]] * len(rank) + rank[edge[2]]):
            edges[ends].append((a, b))
        dag = nx.DiGraph(**dict.fromkeys(sorted(self.flags), True))
        dag.add_nodes_from(self.nodes.items())
        dag.add_edges_from(edges["->"])
        circles = edges["o>"] + edges["-o"] + edges["oo"]
        if circles or (self.ancestral and edges["--"]):
            dag = orient_circles(dag, edges)
            for pair in edges.pop("--"):
                _add_implicit(dag, sorted(pair, key=rank.__getitem__), selected=True)
        _refuse_cycles(dag)
        groups = self.confounded.union(map(frozenset, edges[">>"]))
        for group in sorted((sorted(g, key=rank.__getitem__) for g in groups), key=str):
            _add_implicit(dag, group)
        for a, b in edges["--"]:
            if dag.has_edge(a, b) or dag.has_edge(b, a):
                raise GraphError(f"{a!r} and {b!r} have both a directed and an undirected edge. Keep one.")
        for a, b in edges["--"] + edges["oo"]:
            if re.search(r"\[t[-+]\d+\]", f"{a} {b}"):
                raise GraphError(f"The edge between {a!r} and {b!r} has a lag but no direction. Write '->'.")
        if edges["--"]:
            dag = extend_to_dag(dag, edges["--"])
        oriented = self.oriented | {edge for a, b in edges["--"] + circles for edge in ((a, b), (b, a))}
        dag.graph["undirected_edges"] = sorted(
            (edge for edge in oriented if dag.has_edge(*edge)), key=lambda edge: [rank[end] for end in edge]
        )
        return dag


def _add_implicit(dag: nx.DiGraph, group: list[Hashable], *, selected: bool = False) -> None:
    """Give the nodes a hidden common cause, or else a hidden common effect on which rows were selected."""
    shown = [group[0], "...", group[-1]] if len(group) > 2 else group
    name = (" -- " if selected else " <-> ").join(map(str, shown))
    while name in dag:
        if dag.nodes[name].get("implicit") and set(nx.all_neighbors(dag, name)) == set(group):
            return
        name += "'"
    dag.add_node(name, observed="no", implicit=True, **({"selected": True} if selected else {}))
    dag.add_edges_from((node, name) if selected else (name, node) for node in group)


def _refuse_cycles(graph: nx.DiGraph) -> None:
    if nx.is_directed_acyclic_graph(graph):
        return
    parts = nx.strongly_connected_components(graph)
    cyclic = [node for part in parts if len(part) > 1 for node in part]
    start = min([*nx.nodes_with_selfloops(graph)] or cyclic, key=name_order)
    # Successors are in the order of their names, so the search finds the same cycle for any input order.
    paths = nx.single_source_shortest_path(graph, start)
    cycle = next(path for node, path in paths.items() if graph.has_edge(node, start))
    hint = " Write 'a <-> b' for a hidden common cause, or 'a -- b' for an unknown direction."
    raise GraphError(
        f"The graph has a cycle: {' -> '.join(map(str, [*cycle, start]))}. A causal graph must be acyclic: "
        f"remove or reverse one of these edges.{hint * (len(cycle) == 2)} For an effect that takes time, "
        "write 'x[t-1] -> y', or give the edge a time_lag; a number in its label or weight is no lag."
    )


def syntax_error(line: int, problem: str) -> GraphError:
    return GraphError(f"Cannot read line {line} of the graph: {problem}.")


def undirected_error(way_out: str) -> GraphError:
    return GraphError(f"The graph is undirected, so it does not say what causes what. {way_out}.")


def format_error(found: str) -> GraphError:
    return GraphError(
        f"The text looks like {found}, which is not read. Write one edge on each line, as in 'a -> b', or "
        "use dagitty, DOT, GML, GraphML, Tetrad, bnlearn, BIF, Mermaid, lavaan, dagify or CSV."
    )


def with_nodes(names: Iterable[Hashable]) -> Drawing:
    """A drawing of these nodes, which must all differ."""
    drawing = Drawing()
    for name in names:
        if name in drawing.nodes:
            raise GraphError(f"Two nodes are named {name!r}. Rename one.")
        drawing.add_node(name)
    return drawing


def timed(name: str) -> str:
    """The name with any lag in the one spelling: ``x[t - 1]`` is ``x[t-1]``, and ``x[t]`` is ``x``."""
    if not (lag := re.search(rf"(?<=.){LAG}\Z", name)):
        return name
    offset = lag[0][:-1].replace(" ", "").removeprefix("[t")
    steps = _steps(offset[1:], name) if offset else 0
    return name[: lag.start()].rstrip() + f"[t{'+' if '+' in offset else '-'}{steps}]" * bool(steps)


def lags_of(attributes: Mapping[str, Any]) -> list[int]:
    """DoWhy's ``time_lag``, which is a number, several numbers, or either as text."""
    if (value := attributes.get("time_lag", attributes.get("lag"))) is None:
        return []
    parts = value if pd.api.types.is_list_like(value) else re.findall(r'[^][()\s,;"]+', str(value))
    return [_steps(str(part), f"time_lag={value}") for part in parts if str(part).lower() not in _BLANK]


def _steps(text: str, source: str) -> int:
    if not re.fullmatch(r"\d{1,9}(?:\.0*)?", text):
        raise GraphError(
            f"A lag is a whole number of steps, 0 or more, but found {source!r:.80}. Correct it."
        )
    return int(float(text))


def _truth(key: str, value: Any) -> bool | None:
    if (word := str(value).strip('"').lower()) not in _TRUTH and word not in _BLANK:
        raise GraphError(f"Cannot tell what {key}={value!r:.60} means. Write yes or no, or remove it.")
    return _TRUTH.get(word)


def _ends(arrow: str) -> str:
    return _LEFT.get(arrow[0], "-") + _RIGHT.get(arrow[-1], "-")


def _matters(key: str, value: Any) -> bool:
    """Programs keep an edge's kind under many keys, so it is known by its value. A label is free text."""
    return key in _EDGE_KEYS or bool(
        isinstance(value, str) and _KIND.fullmatch(value) and "label" not in str(key)
    )


def _as_drawn(arrow: str, attributes: Mapping[str, Any]) -> str:
    """The ends that the attributes name or Graphviz draws; none if the edge only steers the layout."""
    words = {key: str(value).strip('"').lower() for key, value in attributes.items()}
    for key, word in words.items():
        if key in ("directed", *_KINDS) and _truth(key, word) == (key != "directed"):
            arrow = _KINDS.get(key, "--")
        elif word in _KINDS or re.fullmatch(f"{ARROW}|{CIRCLE}", word):
            arrow = _KINDS.get(word, word)
        elif key not in _EDGE_KEYS or (key == "dir" and word not in (*_DIRECTIONS, *_BLANK)):
            raise GraphError(f"Cannot tell what an edge with {key}={word!r:.60} is. Write '->' or '<->'.")
    ends = _ends(_DIRECTIONS.get(words.get("dir", ""), arrow))
    shapes = zip(ends, (words.get("arrowtail"), words.get("arrowhead")), strict=True)
    return "" if "invis" in words.get("style", "") else "".join(_SHAPES.get(end, end[0]) for end in shapes)
