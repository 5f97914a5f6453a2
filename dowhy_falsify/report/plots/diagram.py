"""A graph, with findings drawn on it as lines between its nodes."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from dowhy_falsify.arrays import Floats
from dowhy_falsify.report.plots.canvas import AS_TYPED, GREY, Canvas, folded, legend, titled
from dowhy_falsify.report.plots.placement import Placement, lay_out

_FONT = 10
_MOST_ROUTED = 150  # edges; routing more around the nodes spreads a graph over several screens


class Style(NamedTuple):
    """``heads`` is 0 for a line, 1 for an arrow and 2 for a double arrow. A ``label`` goes in the legend."""

    label: str
    colour: str
    dashes: Any = "solid"
    heads: int = 0
    width: float = 2


class Line(NamedTuple):
    tail: Hashable
    head: Hashable
    style: Style

    def faint(self) -> "Line":
        return self._replace(style=self.style._replace(colour=self.style.colour + "70", width=0.6))


_EDGE = Style("", GREY, heads=1, width=1)
_CONFOUNDED = Style("hidden common cause", GREY, (0, (4, 2)), heads=2, width=1)


def draw_graph(
    canvas: Canvas,
    graph: nx.DiGraph,
    marks: Sequence[Line],
    title: str,
    most_nodes: int | None = None,
    around: Sequence[Hashable] = (),
    directions: Sequence[str] = ("TB", "LR"),
    roles: Mapping[Hashable, str] | None = None,
) -> Axes:
    """In layers. The nodes in ``around`` stand out, or else the marked ones.

    An edge may have a `Style` as its attribute "style". An arrow on an edge takes that edge's place.
    """
    marked = [node for mark in marks for node in mark[:2]]
    graph, roles = graph.copy(), roles or {}
    graph.add_nodes_from([*around, *marked])  # a lag that the graph lacks
    nodes, links, n_left_out = _contents(graph, marks, [*around, *marked], most_nodes)
    if n_left_out:
        title += f"\nShowing {len(nodes):,} of {len(nodes) + n_left_out:,} nodes"
    nodes.sort(key=str)
    names = [_name(node, graph.nodes[node], roles) for node in nodes]
    index = {node: i for i, node in enumerate(nodes)}
    ends = [(index[link.tail], index[link.head]) for link in links]
    routed = [len(links) <= _MOST_ROUTED or link in marks for link in links]
    links = [link if clear else link.faint() for link, clear in zip(links, routed, strict=True)]
    labels, placement = _arranged(names, ends, routed, directions)

    width, height = placement.size
    scale = max(placement.zoom, 0.85) / 72
    ax = canvas(max(width * scale, 6) + 0.1, height * scale + 0.8 + 0.2 * title.count("\n"))
    # Margins keep a small graph from swelling, and leave a narrow one room for its title and legend.
    room = max(ax.bbox.width * 72 / ax.figure.dpi, height * ax.bbox.width / ax.bbox.height * 0.8)
    side = max(0, room - width) / 2
    ax.set(xlim=(-side, width + side), ylim=(0, height), aspect="equal", anchor="N")
    ax.set_axis_off()
    styles = list(dict.fromkeys(link.style for link in links))
    for style in styles:
        curves = [curve for curve, link in zip(placement.curves, links, strict=True) if link.style == style]
        _draw_curves(ax, curves, style)
    hidden = {node for node in nodes if graph.nodes[node].get("observed") == "no"}
    for node, label, middle, box in zip(nodes, labels, placement.centres, placement.boxes, strict=True):
        _draw_node(ax, label, middle, box, node in (around or marked), node in hidden)
    keys: list[Any] = [
        Line2D([], [], color=s.colour, ls=s.dashes, lw=s.width, label=s.label) for s in styles if s.label
    ]
    if hidden:
        keys.append(Patch(fill=False, edgecolor=GREY, linestyle="--", label="unobserved"))
    if keys:
        legend(ax, 6, keys)
    return titled(ax, title)


def _name(node: Hashable, marks: Mapping[str, Any], roles: Mapping[Hashable, str]) -> Hashable:
    if marks.get("implicit"):
        return "selection" if marks.get("selected") else "hidden cause"
    role = roles.get(node, "selected" if marks.get("selected") else "")
    return f"{node} ({role})" if role else node


def _contents(
    graph: nx.DiGraph, marks: Sequence[Line], seeds: list[Hashable], most: int | None
) -> tuple[list[Hashable], list[Line], int]:
    """The nodes and links to draw, and how many nodes are left out. ``a <-> b`` becomes a link again."""
    pairs = [
        node
        for node, implicit in graph.nodes(data="implicit")
        if implicit and graph.out_degree(node) == graph.degree(node) == 2
    ]
    confounded = sorted((sorted(graph.succ[node], key=str) for node in pairs), key=str)
    graph = nx.restricted_view(graph, pairs, [])
    shown = graph.subgraph(_focus(graph, seeds, most))
    marked = {frozenset(mark[:2]) for mark in marks if mark.style.heads}
    edges = sorted(shown.edges(data="style", default=_EDGE), key=str)
    links = [Line(a, b, own) for a, b, own in edges if {a, b} not in marked]
    links += [*(Line(a, b, _CONFOUNDED) for a, b in confounded), *marks]
    links = [link for link in links if link.tail in shown and link.head in shown]
    return list(shown), links, len(graph) - len(shown)


def _arranged(
    names: list[Hashable], ends: list[tuple[int, int]], routed: list[bool], directions: Sequence[str]
) -> tuple[list[str], Placement]:
    """Whichever direction and folding of the names shrinks least on a screen."""
    options = []
    for letters, direction in product((24, 12), directions):
        labels = [folded(name, letters) for name in names]
        placement = lay_out(np.array([_box(label) for label in labels]), ends, routed, direction)
        if placement.zoom > 0.85:
            return labels, placement
        options.append((placement.zoom * (1 if letters > 12 else 0.9), labels, placement))
    return max(options, key=lambda option: option[0])[1:]


def _focus(graph: nx.DiGraph, seeds: list[Hashable], most: int | None) -> list[Hashable]:
    """The whole graph if it is small. Else the seeds, then the nodes nearest to them."""
    limit = most or (50 if seeds else 100)
    if len(graph) <= limit:
        return list(graph)
    links, by_name = graph.to_undirected(as_view=True), sorted(graph, key=str)
    start = seeds or [max(by_name, key=graph.degree)]
    distance = {node: ring for ring, nodes in enumerate(nx.bfs_layers(links, start)) for node in nodes}
    ties = Counter(node for seed in set(start) for node in links[seed])
    near = [node for node in by_name if most or not seeds or node in ties]
    near.sort(key=lambda node: (distance.get(node, len(graph)), -ties[node]))
    return list(dict.fromkeys([*start, *near]))[:limit]


def _box(label: str) -> tuple[float, float]:
    lines, font = label.split("\n"), FontProperties(size=_FONT)
    width = max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
    return max(1.05 * width + 12, 26), len(lines) * _FONT * 1.2 + 9


def _draw_curves(ax: Axes, curves: list[Floats], style: Style) -> None:
    heads, paths = [], []
    for curve in curves:
        curve = curve.copy()
        for points in (curve[::-1], curve)[: style.heads]:
            tip = points[0].copy()
            back = next((point - tip for point in points[1:] if np.hypot(*(point - tip)) > 4), np.ones(2))
            back *= (4 + 2.5 * style.width) / np.hypot(*back)
            side = back[::-1] * [0.38, -0.38]
            heads.append([tip, tip + back + side, tip + back - side])
            points[0] += 0.8 * back  # or a thick line would blunt the tip
        paths.append(Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1)))
    lines = PathCollection(paths, facecolors="none", edgecolors=style.colour, label=f"_{style.label}")
    lines.set(linewidth=style.width, linestyle=[style.dashes])
    ax.add_collection(lines, autolim=False)
    ax.add_collection(PolyCollection(heads, facecolors=style.colour, linewidths=0), autolim=False)


def _draw_node(ax: Axes, label: str, centre: Floats, box: Floats, bold: bool, hidden: bool) -> None:
    ink, (x, y), (width, height) = rcParams["text.color"], centre, box
    shape = FancyBboxPatch((x - width / 2, y - height / 2), width, height, "round,pad=0,rounding_size=5")
    shape.set(facecolor=ax.get_facecolor(), edgecolor=ink if bold else GREY, zorder=3)
    shape.set(linewidth=1.4 if bold else 0.8, linestyle="--" if hidden else "-")
    ax.add_patch(shape)
    name = _Name(x, y, label, ha="center", va="center", size=_FONT, zorder=4, in_layout=False, **AS_TYPED)
    name.set_fontstyle("italic" if hidden else "normal")
    ax.add_artist(name)


class _Name(Text):
    """Text that keeps to its box, whatever the size of the axes and however far the user zooms."""

    def draw(self, renderer: Any) -> None:
        assert self.axes is not None
        size = _FONT * self.axes.bbox.width / abs(self.axes.viewLim.width) * 72 / self.axes.figure.dpi
        if size != self.get_fontsize():
            self.set_fontsize(size)
        super().draw(renderer)
