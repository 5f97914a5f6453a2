"""Where Graphviz puts boxes and the curves between them. It sees numbers only, never a user's text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from dowhy_falsify.arrays import Floats

_SCREEN = np.array([900, 700])  # points


@dataclass(frozen=True, eq=False)
class Placement:
    """In points. A curve is a chain of cubic Bezier segments, from one box's border to the other's."""

    size: Floats
    boxes: Floats
    centres: Floats
    curves: list[Floats]

    @property
    def zoom(self) -> float:
        """How far it must shrink to fit a screen."""
        return float(min(1, *(_SCREEN / self.size)))


def lay_out(
    boxes: Floats, edges: Sequence[tuple[int, int]], routed: Sequence[bool], direction: str
) -> Placement:
    """Place boxes of these widths and heights. ``direction`` is "TB" or "LR".

    An edge points down the layers unless earlier ones forbid it. One that is not ``routed`` around the boxes
    runs straight wherever other edges already put its ends in order.
    """
    import pygraphviz  # only a picture of a graph needs it

    order = nx.empty_graph(len(boxes), nx.DiGraph)
    for tail, head in edges:
        order.add_edge(*((head, tail) if nx.has_path(order, head, tail) else (tail, head)))
    needed = order if all(routed) else nx.transitive_reduction(order)

    graph = pygraphviz.AGraph(directed=True, strict=False, rankdir=direction, nslimit=5, mclimit=0.5)
    graph.graph_attr.update(nodesep=0.14 if direction == "LR" else 0.22, ranksep=0.42)
    graph.graph_attr.update(
        pack=16, packmode="array_t"
    )  # unconnected parts go in a grid, not in one long row
    if direction == "LR" and max(degree for _, degree in needed.degree) > 12:
        graph.graph_attr.update(ranksep=0.8)  # or a wide fan of lines would run together
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(dir="none")
    for node, (width, height) in enumerate(boxes / 72):
        graph.add_node(node, width=f"{width:.3f}", height=f"{height:.3f}")
    asked = {
        key: edge if order.has_edge(*edge) else edge[::-1]
        for key, edge in enumerate(edges)
        if routed[key] or needed.has_edge(*edge)
    }
    for key, edge in asked.items():
        graph.add_edge(*edge, key=key)
    graph.layout("dot")

    centres = np.vstack([_points(graph.get_node(node)) for node in range(len(boxes))])
    curves = [_straight(centres, boxes, *edge) for edge in edges]
    for key, edge in asked.items():
        if len(points := _points(graph.get_edge(*edge, key=key))):
            curves[key] = points if edge == edges[key] else points[::-1]
    everything = np.vstack([centres - boxes / 2, centres + boxes / 2, *curves])
    corner = everything.min(axis=0) - 5
    return Placement(
        everything.max(axis=0) + 5 - corner, boxes, centres - corner, [c - corner for c in curves]
    )


def _straight(centres: Floats, boxes: Floats, tail: int, head: int) -> Floats:
    way = centres[head] - centres[tail]
    inside = (boxes[[tail, head]] / 2 / np.maximum(np.abs(way), 1e-9)).min(axis=1)
    return centres[tail] + np.linspace(inside[0], 1 - inside[1], 4)[:, None] * way


def _points(item: Any) -> Floats:
    return np.array([point.split(",") for point in (item.attr["pos"] or "").split()], dtype=float)
