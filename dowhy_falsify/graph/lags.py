"""Graphs with lags: a node ``x[t-2]`` is the variable ``x`` two steps earlier."""

import re
from collections.abc import Hashable, Sequence

import networkx as nx

from dowhy_falsify.errors import GraphError

_LAGGED = re.compile(r"(.+)\[t([-+]\d+)\]", re.DOTALL)
_ENDS = ("exposure", "outcome")


def lagged(name: Hashable, lag: int) -> Hashable:
    return f"{name}[t-{lag}]" if lag else name


def split(name: Hashable) -> tuple[Hashable, int]:
    """The variable and its lag."""
    match = _LAGGED.fullmatch(name) if isinstance(name, str) else None
    return (match[1], -int(match[2])) if match else (name, 0)


def variables_of(graph: nx.DiGraph) -> tuple[nx.DiGraph, list[tuple[Hashable, int, Hashable]]]:
    """The variables with their marks, and each link as its cause, its lag and its effect."""
    by_text, variables, place = {str(node): node for node in graph}, nx.DiGraph(**graph.graph), {}
    for node, marks in graph.nodes(data=True):
        name, lag = split(node)
        if marks.get(
            "implicit"
        ):  # a hidden cause comes no later than its effects, and a selection no earlier
            ends = [split(other)[1] for other in nx.all_neighbors(graph, node)]
            name, lag = node, (min if marks.get("selected") else max)(ends, default=0)
        place[node] = by_text.get(str(name), name), lag
        variables.add_node(
            place[node][0], **{key: on for key, on in marks.items() if not lag or key not in _ENDS}
        )
    links = []
    for source, target in graph.edges:
        (cause, early), (effect, late) = place[source], place[target]
        if early < late:
            raise GraphError(
                f"The edge {source} -> {target} runs against time. Reverse it, or change its lag."
            )
        links.append((cause, early - late, effect))
    return variables, links


def unrolled(graph: nx.DiGraph, earlier: Sequence[int], past: int) -> nx.DiGraph:
    """The graph with its links repeated at each earlier step.

    ``earlier[node]`` is the same variable a step before, or -1. The node ``past`` is a cause of all earlier
    nodes, and remains one only of those that have a parent beyond the window.
    """
    whole = graph.copy()
    whole.remove_edges_from(list(graph.out_edges(past)))
    for source, target in graph.edges - graph.out_edges(past):
        # A hidden cause that only the present has, such as one of correlated nodes, has a copy at each step.
        step, copied = 0, source > past or (earlier[source] < 0 and not graph.has_edge(past, source))
        while (target := earlier[target]) >= 0:
            step += 1
            if not copied and source != past:
                source = earlier[source] if earlier[source] >= 0 else past
            whole.add_edge((source, step) if copied else source, target)
    return nx.convert_node_labels_to_integers(whole)
