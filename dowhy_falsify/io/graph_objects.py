"""Graphs as Python objects. Other libraries' classes are known by their names, not imported."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.drawing import Drawing, lags_of, undirected_error, with_nodes
from dowhy_falsify.io.formats.tabular import add_endpoints, from_frame

# Their nodes are no plain variables: they are slices of time, or stand for interventions.
_UNREAD = {
    "pgmpy.DynamicBayesianNetwork",
    "pywhy_graphs.BaseTimeSeriesGraph",
    "pywhy_graphs.AugmentedNodeMixin",
}
_LAYERS = {"directed": "->", "bidirected": "<->", "undirected": "--", "circle": "--o"}


def _types(source: Any) -> set[str]:
    """The library and name of each class that the object belongs to."""
    return {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(source).__mro__}


def from_object(source: Any) -> Drawing:
    types = _types(source)
    if types & _UNREAD:
        raise GraphError(f"Cannot read {type(source).__name__}. Write its edges as in 'x[t-1] -> y; y -> z'.")
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if "pywhy_graphs.MixedEdgeGraph" in types:
        return _from_pywhy(source)
    if types & {"pgmpy.DAG", "pgmpy.PDAG", "pgmpy.ADMG", "pgmpy.AncestralBase"}:
        return _from_pgmpy(source)
    if isinstance(source, nx.Graph):
        return _from_networkx(source)
    if "dowhy.CausalModel" in types:
        return _from_causal_model(source)
    if "dowhy.ProbabilisticCausalModel" in types:
        return _as_estimated(source.graph)
    # causal-learn: PC returns a holder of the graph, GES a dict, and FCI the graph with its edges.
    if "causallearn.CausalGraph" in types:
        return _from_causal_learn(source.G, ancestral=False)
    held = source.get("G") if isinstance(source, dict) else source
    general = held[0] if isinstance(held, tuple) and held else held
    if "causallearn.GeneralGraph" in _types(general):
        return _from_causal_learn(general, ancestral=isinstance(source, tuple))
    if isinstance(source, np.ndarray) and source.dtype.kind in "biuf":
        raise GraphError(
            "An array of numbers has no node names. Pass an adjacency matrix as pandas.DataFrame(matrix, "
            "index=names, columns=names), with causes in the rows, or edges as a list of pairs."
        )
    if isinstance(source, dict):
        raise GraphError(
            "A dict could list each node's children or its parents. Pass networkx.DiGraph(the_dict) for "
            "children, or networkx.DiGraph(the_dict).reverse() for parents."
        )
    if isinstance(source, Iterable):
        return _from_pairs(source)
    raise GraphError(
        f"Cannot read a graph from {type(source).__name__}. Pass a networkx DiGraph, a list of (cause, "
        "effect) pairs, a DoWhy model, text such as 'a -> b', or a file's path."
    )


def _from_networkx(graph: nx.Graph, edges: Iterable[tuple[Any, str, Any, Any]] | None = None) -> Drawing:
    """The graph's nodes and marks, with its own edges or with those given."""
    # networkx keeps DOT's default attributes apart.
    node, edge = (held if isinstance(held := graph.graph.get(key), dict) else {} for key in ("node", "edge"))
    if edges is None:
        if not graph.is_directed():
            raise undirected_error("Use a networkx DiGraph, or text with 'a -> b', and 'a -- b' in a CPDAG")
        edges = ((a, "->", b, edge | marks if edge else marks) for a, b, marks in graph.edges(data=True))
    drawing = Drawing(
        oriented={pair for pair in graph.graph.get("undirected_edges", ()) if isinstance(pair, tuple)},
        flags={flag for flag in ("time_lag", "default_names") if graph.graph.get(flag) is True},
    )
    for name, marks in graph.nodes(data=True):
        drawing.add_node(name, node | marks)
    for a, arrow, b, marks in edges:
        drawing.add_edge(a, arrow, b, marks)
    return drawing


def _from_pgmpy(graph: Any) -> Drawing:
    ancestral, loose = "pgmpy.AncestralBase" in _types(graph), "pgmpy.PDAG" in _types(graph)
    edges = []
    for a, b, marks in graph.edges(data=True):
        arrow = "--" if loose and graph.has_edge(b, a) else "->"
        edges.append((a, marks["marks"][a] + marks["marks"][b] if ancestral else arrow, b, marks))
    drawing = _from_networkx(graph, edges)
    drawing.ancestral = ancestral
    for role, mark in (("latents", "latent"), ("exposures", "exposure"), ("outcomes", "outcome")):
        for node in getattr(graph, role, ()):
            drawing.add_node(node, {mark: True})
    return drawing


def _from_pywhy(graph: Any) -> Drawing:
    """It has a graph for each kind of edge, and splits an edge with a circle into its two ends."""
    layers, edges = graph.get_graphs(), []
    circles, heads = (layers.get(kind, nx.DiGraph()) for kind in ("circle", "directed"))
    for kind, layer in layers.items():
        for a, b, marks in layer.edges(data=True):
            if kind not in _LAYERS:
                raise GraphError(f"The edge type {kind!r} is unknown. Name it one of {', '.join(_LAYERS)}.")
            if kind != "circle" or not heads.has_edge(b, a):
                edges.append((a, "o" * circles.has_edge(b, a) + _LAYERS[kind], b, marks))
    drawing = _from_networkx(graph, edges)
    drawing.ancestral = "pywhy_graphs.ADMG" in _types(graph)  # its PAG is one too
    return drawing


def _from_causal_learn(graph: Any, *, ancestral: bool) -> Drawing:
    drawing = with_nodes(names := graph.get_node_names())
    drawing.ancestral = ancestral
    for node in graph.get_nodes():
        drawing.add_node(node.get_name(), {"latent": str(node.get_node_type()) == "LATENT"})
    if set(names) == {f"X{i + 1}" for i in range(len(names))}:
        drawing.flags.add("default_names")
    return add_endpoints(drawing, np.asarray(graph.graph))


def _from_pairs(pairs: Iterable[Any]) -> Drawing:
    drawing = Drawing()
    for pair in pairs:
        ends = list(pair) if isinstance(pair, tuple | list | np.ndarray) else []
        marks = ends.pop() if len(ends) == 3 and isinstance(ends[2], Mapping) else None
        if len(ends) != 2 or not all(isinstance(end, Hashable) for end in ends):
            raise GraphError(f"An edge list holds (cause, effect) pairs, but this one holds {pair!r:.80}.")
        a, b = (end.item() if isinstance(end, np.generic) else end for end in ends)
        drawing.add_edge(a, "->", b, marks)
    return drawing


def _as_estimated(graph: nx.DiGraph) -> Drawing:
    """DoWhy takes every edge of a model to run from its source to its target, however it is drawn."""
    if any(any(lags_of(marks)) for *_, marks in graph.edges(data=True)):
        raise GraphError(
            "A DoWhy model ignores its edges' time_lag. To check the lags, pass the graph itself."
        )
    return _from_networkx(graph, ((a, "->", b, None) for a, b in graph.edges()))


def _from_causal_model(model: Any) -> Drawing:
    graph = model._graph._graph
    drawing = _as_estimated(graph)
    for marks in drawing.nodes.values():
        if "observed" in marks and "implicit" not in marks:
            marks["no_column"] = True
    for mark, nodes in (("exposure", model._treatment), ("outcome", model._outcome)):
        for node in graph:
            drawing.nodes[node].pop(mark, None)
            drawing.add_node(node, {mark: node in nodes})
    ends = {*model._treatment, *model._outcome}
    roots = [node for node in graph if not graph.pred[node] and node not in ends]
    effects = itertools.product(model._treatment, model._outcome)
    # DoWhy draws these bold, with an integer width, only in a graph that it has built from lists of names.
    if all(graph.get_edge_data(*edge) == {"penwidth": 2} for edge in effects):
        # A hidden cause of the treatment and the outcome is what calls for an instrument.
        instrumented = getattr(model, "_instruments", None)
        for group in (roots, ends) if instrumented else (roots, model._treatment, model._outcome):
            drawing.confound(group)
    elif model._missing_nodes_as_confounders:
        # DoWhy keeps no list of the columns it added, but they come last and point at every end.
        def is_added(node: Hashable) -> bool:
            bare = graph.nodes[node] == {"observed": "yes"}
            return bare and not graph.pred[node] and set(graph.succ[node]) == ends

        if added := set(itertools.takewhile(is_added, reversed(list(graph)))):
            for root in [node for node in roots if node not in added] or added:
                drawing.confound({root, *added})
    return drawing
