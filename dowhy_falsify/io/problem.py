"""Graphs matched to their table: the one place where names become indices."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import pandas as pd

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError, GraphError
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag
from dowhy_falsify.io import Matching, find_column, match_columns
from dowhy_falsify.io.table import TableOptions, load_table
from dowhy_falsify.words import listed


@dataclass(kw_only=True)
class ProblemOptions(TableOptions):
    """How to read a graph beside its table.

    Parameters
    ----------
    latent : node or list of nodes
        Nodes to take as unobserved.
    """

    latent: Hashable | Iterable[Hashable] = ()


@dataclass(frozen=True, eq=False)
class Problem:
    graph: nx.DiGraph
    """As read, with the user's names. Nodes without usable data carry ``observed="no"``."""
    indexed: nx.DiGraph
    """The same graph on positions in `names`, so that node ``i < data.n_columns`` is column ``i``."""
    scope: Scope
    names: tuple[Hashable, ...]
    data: Dataset
    columns: dict[Hashable, Hashable]
    """The column of the user's table that each observed node stands for."""
    unobserved: dict[Hashable, str]
    """The nodes left out, each with the reason."""

    @cached_property
    def dag(self) -> Dag:
        return Dag.of(self.indexed)

    def node(self, option: str, name: Any) -> int:
        """The node that an option names."""
        try:
            return self.names.index(find_column(name, self.names))
        except DataError:
            nodes = listed(map(repr, self.names), 12)
            raise GraphError(
                f"{option} names {name!r:.80}, but the graph has no such node. Use one of {nodes}."
            ) from None


def load_problems(
    graphs: Sequence[nx.DiGraph], frame: pd.DataFrame, options: ProblemOptions, strict: bool = False
) -> list[Problem]:
    """Match nodes to columns, and type those columns once for all the graphs."""
    matchings = [
        match_columns(graph, frame.columns, latent=options.latent, allow_data_subset=not strict)
        for graph in graphs
    ]
    data = load_table(frame, {name: own.columns[name] for own in matchings for name in own.columns}, options)
    left_out = "; ".join(f"{name!r}: {reason}" for name, reason in list(data.left_out.items())[:5])
    if left_out and strict:
        raise DataError(f"Some nodes have no usable data ({left_out}). Pass allow_data_subset=True to go on.")
    if data.n_columns < 2:
        raise DataError(
            f"A check needs data for at least 2 nodes, but found it for {data.n_columns} of {len(graphs[0])}"
            + (f" ({left_out})" if left_out else "")
            + ". Name the nodes as the table's columns are named."
        )
    return [_problem(graph, matching, data) for graph, matching in zip(graphs, matchings, strict=True)]


def _problem(graph: nx.DiGraph, matching: Matching, data: Dataset) -> Problem:
    columns = {name: matching.columns[name] for name in data.names if name in matching.columns}
    hidden = sorted(graph.nodes - columns.keys(), key=str)
    nx.set_node_attributes(graph, dict.fromkeys(columns, "yes") | dict.fromkeys(hidden, "no"), "observed")
    names = (*data.names, *hidden)
    index = {name: i for i, name in enumerate(names)}
    indexed = nx.empty_graph(len(names), nx.DiGraph)
    indexed.add_edges_from(sorted((index[source], index[target]) for source, target in graph.edges))
    reasons = matching.unobserved | data.left_out
    unobserved = {name: reasons[name] for name in hidden if name in reasons}
    return Problem(graph, indexed, Scope(data.n_columns), names, data, columns, unobserved)
