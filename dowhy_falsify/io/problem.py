"""Graphs matched to their table: the one place where names become indices."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError, GraphError, InputError
from dowhy_falsify.graph import lags
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag, bits
from dowhy_falsify.graph.equivalence import name_order
from dowhy_falsify.io import Matching, exclusive_sets, find_column, gather_columns, match_columns, read_graph
from dowhy_falsify.io.limits import MAX_LAG
from dowhy_falsify.io.matching import named_nodes
from dowhy_falsify.io.table import TableOptions, load_table
from dowhy_falsify.words import listed, several


@dataclass(kw_only=True)
class ProblemOptions(TableOptions):
    """How to read a graph beside its table.

    Parameters
    ----------
    latent : node or list of nodes
        Nodes to take as unobserved.
    correlated : list of nodes, list of such lists, or "roots"
        Nodes among which the graph claims nothing. "roots" stands for all that have no parent.
    columns : dict, optional
        For a node, its column under another name, or the list of its dummy columns.
    """

    latent: Hashable | Iterable[Hashable] = ()
    correlated: Any = ()
    columns: Mapping[Hashable, Any] | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    graph: nx.DiGraph
    """As read, with the user's names. Nodes without usable data carry ``observed="no"``."""
    indexed: nx.DiGraph
    """The same graph on positions in `names`, so that node ``i < data.n_columns`` is column ``i``. It has one
    more hidden cause for each correlated group, and with lags one for the past."""
    scope: Scope
    names: tuple[Hashable, ...]
    data: Dataset
    columns: dict[Hashable, Hashable]
    """The column of the user's table that each observed variable stands for."""
    unobserved: dict[Hashable, str]
    """The nodes left out, each with the reason."""
    correlated: list[list[Hashable]]

    @cached_property
    def dag(self) -> Dag:
        return Dag.of(self.indexed)

    def node(self, option: str, name: Any) -> int:
        """The node that an option names."""
        return self.names.index(_node(option, name, self.names))


def load_problems(
    graphs: Sequence[nx.DiGraph], frame: pd.DataFrame | None, options: ProblemOptions, strict: bool = False
) -> list[Problem]:
    """Match nodes to columns, and type those columns once for all the graphs.

    Without a table, there are no rows.
    """
    offered = [] if frame is None else list(frame.columns)
    graphs = [_in_time(_by_position(graph, offered), offered) for graph in graphs]
    longest = max(graph.graph.get("longest_lag", 0) for graph in graphs)
    n_lags = max(longest, longest + bool(longest) if options.max_lag is None else options.max_lag)
    variables = [graph.subgraph(node for node, lag in graph.nodes(data="lag") if not lag) for graph in graphs]
    nodes = nx.compose_all(variables) if len(graphs) > 1 else variables[0]
    latent = named_nodes(nodes, options.latent)
    seen = [node for node, marks in nodes.nodes(data=True) if node not in latent and not _hidden(marks)]
    if frame is not None:
        frame = gather_columns(frame, seen, options.columns)
    matchings = [
        match_columns(
            own,
            seen if frame is None else frame.columns,
            latent=[n for n in latent if n in own],
            allow_data_subset=not strict,
        )
        for own in variables
    ]
    columns = {name: own.columns[name] for own in matchings for name in own.columns}
    if frame is None:
        names = tuple(sorted(columns, key=name_order))
        data = Dataset(names, np.empty((len(names), 0)), (None,) * len(names)).lagged(
            np.empty((n_lags, 0), dtype=int)
        )
    else:
        _check_selection(nodes, frame)
        data = load_table(frame, columns, replace(options, max_lag=n_lags) if n_lags else options)
    left_out = "; ".join(f"{name!r}: {reason}" for name, reason in list(data.left_out.items())[:5])
    if left_out and strict:
        raise DataError(f"Some nodes have no usable data ({left_out}). Pass allow_data_subset=True to go on.")
    if data.n_columns < 2:
        raise DataError(
            f"A check needs data for at least 2 nodes, but found it for {data.n_columns} of {len(graphs[0])}"
            + (f" ({left_out})" if left_out else "")
            + ". Name the nodes as the table's columns are named."
        )
    dummies = (
        exclusive_sets(Dataset(data.names[: data.n_variables], data.values[: data.n_variables], ()))
        if data.n_rows
        else []
    )
    return [
        _problem(
            graph,
            matching,
            data,
            [*_groups(options.correlated, graph, nodes), *(own for own in dummies if _alike(own, graph))],
        )
        for graph, matching in zip(graphs, matchings, strict=True)
    ]


def _hidden(marks: Mapping[str, Any]) -> bool:
    return bool(marks.get("selected") or (marks.get("observed") == "no" and not marks.get("no_column")))


def _node(option: str, name: Any, nodes: Sequence[Hashable]) -> Hashable:
    try:
        return find_column(name, nodes)
    except DataError:
        known = listed((repr(node) for node in nodes if not isinstance(node, frozenset)), 12)
        raise GraphError(
            f"{option} names {name!r:.80}, but the graph has no such node. Use one of {known}."
        ) from None


def _by_position(graph: nx.DiGraph, offered: list[Hashable]) -> nx.DiGraph:
    """causal-learn calls the columns X1, X2 and so on, whatever their names."""
    if not graph.graph.pop("default_names", False) or not offered:
        return graph
    count = sum(not implicit for _, implicit in graph.nodes(data="implicit"))
    if count != len(offered):
        raise DataError(
            f"The graph has causal-learn's default names, which count {count} columns, but the table has "
            f"{len(offered)}. Pass the columns that the search saw, or give it node_names=."
        )
    names = {f"X{i + 1}": name for i, name in enumerate(offered)}
    renamed = nx.relabel_nodes(graph, names)
    renamed.graph["undirected_edges"] = [(names[a], names[b]) for a, b in graph.graph["undirected_edges"]]
    return renamed


def _in_time(graph: nx.DiGraph, offered: list[Hashable]) -> nx.DiGraph:
    """With every edge moved to end in the present, unless the table has the lagged columns itself."""
    if not any(lags.split(node)[1] and node not in offered for node in graph):
        return graph
    moved, links = lags.variables_of(graph)
    for cause, lag, effect in links:
        moved.add_edge(lags.lagged(cause, lag), effect)
    moved = read_graph(moved)
    for cause, lag, _ in links:
        if lag:
            moved.add_node(lags.lagged(cause, lag), lag=lag, variable=cause)
    for node, marks in graph.nodes(data=True):
        if marks.get("exposure") and node in moved:
            moved.nodes[node]["exposure"] = True
    moved.graph["longest_lag"] = max((lag for _, lag, _ in links), default=0)
    if moved.graph["longest_lag"] >= MAX_LAG:
        raise GraphError(f"The graph has a lag of {MAX_LAG} or more, the limit. Resample to longer steps.")
    return moved


def _check_selection(nodes: nx.DiGraph, frame: pd.DataFrame) -> None:
    for node, selected in nodes.nodes(data="selected"):
        if selected and node in frame and frame[node].nunique() > 1:
            raise DataError(
                f"The node {node!r} is marked as selected, but its column has several values. Keep just the "
                "selected rows, or remove the mark."
            )


def _groups(correlated: Any, graph: nx.DiGraph, nodes: nx.DiGraph) -> list[list[Hashable]]:
    asked = several(correlated)
    alone = all(len(several(own, nodes)) == 1 for own in asked) and ("roots" not in asked or "roots" in nodes)
    roots = [
        n
        for n, lag in graph.nodes(data="lag")
        if not lag and all(graph.nodes[p].get("implicit") for p in graph.pred[n])
    ]
    groups = []
    for group in [asked] * bool(asked) if alone else asked:
        if isinstance(group, str) and group == "roots":
            groups.append([node for node in roots if not graph.nodes[node].get("implicit")])
        elif len(names := {_node("correlated=", name, list(nodes)) for name in several(group, nodes)}) > 1:
            groups.append(list(names))
        else:
            raise InputError(
                f'correlated= needs two or more nodes in each group, or "roots"; found {group!r:.80}.'
            )
    return groups


def _alike(names: list[Hashable], graph: nx.DiGraph) -> bool:
    """Dummies of one concept share a prefix or their causes.

    Other events that exclude each other are linked.
    """
    prefixes = {str(name).rpartition("_")[0] or name for name in names}
    return (
        len(prefixes) == 1
        or len({frozenset(graph.pred[name]) - {*names} for name in names if name in graph}) == 1
    )


def _problem(graph: nx.DiGraph, matching: Matching, data: Dataset, groups: list[list[Hashable]]) -> Problem:
    columns = {name: matching.columns[name] for name in data.names if name in matching.columns}
    hidden = sorted(
        (node for node, lag in graph.nodes(data="lag") if not lag and node not in columns), key=str
    )
    for node, marks in graph.nodes(data=True):
        marks["observed"] = "yes" if marks.get("variable", node) in columns else "no"
    groups = [
        own for group in groups if len(own := sorted((n for n in group if n in graph), key=name_order)) > 1
    ]
    steps, n_observed = range(data.n_lags + 1), data.n_columns
    names = (
        *data.names,
        *(lags.lagged(name, lag) for lag in steps for name in hidden),
        *map(frozenset, groups),
    )
    index = {name: i for i, name in enumerate(names)}
    edges = [(index[source], index[target]) for source, target in graph.edges]
    edges += [(index[frozenset(group)], index[name]) for group in groups for name in group]
    earlier = [-1] * len(names)
    for first, count in ((0, data.n_variables), (n_observed, len(hidden))) if data.n_lags else ():
        earlier[first : first + count * data.n_lags] = past = range(first + count, first + count * len(steps))
        edges += [(len(names), node) for node in past]
    indexed = nx.empty_graph(len(names) + bool(data.n_lags), nx.DiGraph)
    indexed.add_edges_from(sorted(edges))
    selected = bits(
        index[lags.lagged(n, lag)] for n in hidden if graph.nodes[n].get("selected") for lag in steps
    )
    unseen = bits(i for i in range(n_observed) if data.names[i % data.n_variables] not in columns)
    reasons = matching.unobserved | data.left_out
    return Problem(
        graph,
        indexed,
        Scope(n_observed, selected, unseen, data.n_lags, tuple(earlier)),
        (*names, *[frozenset()] * bool(data.n_lags)),
        data,
        columns,
        {name: reasons[name] for name in hidden if name in reasons},
        groups,
    )
