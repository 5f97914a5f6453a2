"""What each result draws on a graph."""

from collections.abc import Hashable, Sequence

import networkx as nx
import pandas as pd
from matplotlib.axes import Axes

from dowhy_falsify.report.plots.canvas import BLUE, PURPLE, RED, Canvas, shortened
from dowhy_falsify.report.plots.diagram import Line, Style, draw_graph
from dowhy_falsify.words import counted

_DOTS, _DASHES, _DASH_DOTS = (0, (1, 1)), (0, (3, 1.2)), (0, (4, 1, 1, 1))
_CONTRADICTED = Style("claimed independent, but linked", RED, _DOTS)
_THREAT = Style("threat to the estimate", PURPLE, _DASH_DOTS, width=2.8)
CAPTION = (
    "A dotted line joins two variables that the graph calls independent, given some others, though the "
    "data link them. The cause may be a missing or reversed edge, or a hidden common cause."
)
_EDITS = {
    "add": Style("add", BLUE, heads=1, width=2.5),
    "reverse": Style("reverse, to point as drawn", PURPLE, _DASH_DOTS, heads=1, width=2.5),
    "remove": Style("remove", RED, _DOTS, heads=1),
}
_UNDECIDED = Style("add, direction undecided", BLUE, _DASHES, width=2.5)
_NEIGHBOUR, _SPOUSE = Style("neighbour", BLUE), Style("spouse, through a neighbour", PURPLE, _DASHES)
_MISSING = {
    "neighbour": Style("neighbours in the data", RED, _DOTS),
    "boundary": Style("linked given all others", PURPLE, _DASH_DOTS),
}
_UNCONFIRMED = Style("edge not confirmed", BLUE, _DASHES, heads=1, width=1.2)


def contradictions(
    graph: nx.DiGraph,
    pairs: pd.DataFrame,
    ends: Sequence[Hashable],
    threats: pd.DataFrame | None,
    canvas: Canvas,
    most: int = 10,
    most_nodes: int | None = None,
) -> Axes:
    """``ends`` are any treatment and outcome.

    A threat takes the place of the contradiction between its nodes.
    """
    pairs, marks = pairs[pairs.contradicted], {}
    for row in pairs.head(most).itertuples():
        marks[frozenset((row.x, row.y))] = Line(row.y, row.x, _CONTRADICTED)
    for row in () if threats is None else threats[threats.action != ""].head(most).itertuples():
        marks[frozenset((row.source, row.target))] = Line(row.source, row.target, _THREAT)
    title = _how_many(len(pairs), most, "contradicted pair")
    roles = dict(zip(ends, ("treatment", "outcome"), strict=False))
    return draw_graph(canvas, graph, list(marks.values()), title, most_nodes, around=ends, roles=roles)


def edits(
    graph: nx.DiGraph, table: pd.DataFrame, canvas: Canvas, most: int = 20, most_nodes: int | None = None
) -> Axes:
    marks = []
    for row in table.head(most).itertuples():
        ends = (row.target, row.source) if row.action == "reverse" else (row.source, row.target)
        undecided = row.action == "add" and row.direction == "undecided"
        marks.append(Line(*ends, _UNDECIDED if undecided else _EDITS[row.action]))
    title = _how_many(len(table), most, "suggested edit")
    return draw_graph(canvas, graph, marks, title, most_nodes)


def missing_links(
    graph: nx.DiGraph,
    missing: pd.DataFrame,
    unconfirmed: pd.DataFrame,
    examined: Sequence[Hashable],
    canvas: Canvas,
    most: int = 10,
    most_nodes: int | None = None,
) -> Axes:
    marks = [Line(row.x, row.y, _MISSING[row.role]) for row in missing.head(most).itertuples()]
    title = _how_many(len(missing), most, "missing link")
    if examined:
        title += " around the nodes in bold boxes"
    graph = graph.copy()
    for row in unconfirmed.itertuples():
        graph.edges[row.x, row.y]["style"] = _UNCONFIRMED
    return draw_graph(canvas, graph, marks, title, most_nodes, around=examined)


def neighbourhood(
    target: Hashable,
    table: pd.DataFrame,
    what: str,
    alpha: float,
    canvas: Canvas,
    most_nodes: int | None = None,
) -> Axes:
    """Lines have no heads, since RAveL does not tell parents from children."""
    kept = table[table.kept]
    marks = [Line(target, name, _NEIGHBOUR) for name in kept.variable[kept.role == "neighbour"]]
    for row in kept[kept.role == "spouse"].itertuples():
        marks += [Line(shared, row.variable, _SPOUSE) for shared in row.via]
    title = (
        f"{what} of "
        f"{shortened(target, 60)}\n{len(kept)} of {counted(len(table), 'candidate')} "
        f"established; error bound {100 * alpha:g}%"
    )
    graph = nx.empty_graph([target, *kept.variable], nx.DiGraph)
    return draw_graph(canvas, graph, marks, title, most_nodes, around=[target], directions=["LR"])


def _how_many(count: int, most: int, noun: str) -> str:
    if count > most:
        return f"The top {most} of {counted(count, noun)}"
    return counted(count, noun) if count else f"No {noun}"
