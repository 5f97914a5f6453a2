"""The result of `refute_local_structure`."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from dowhy_falsify.discovery.local_structure import Comparison
from dowhy_falsify.discovery.search import Search, Stage
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import Section, input_notes, itemised
from dowhy_falsify.report.plots import Picture, graphs
from dowhy_falsify.report.plots.canvas import GREY, RED
from dowhy_falsify.report.ravel import link_text, search_text, untestable_text
from dowhy_falsify.report.tables import link_table
from dowhy_falsify.words import arrow, counted, listed

_ROLES = {"neighbour": "are neighbours", "boundary": "are in each other's Markov boundary"}


class LocalStructureResult(Report):
    """The links that the data establish around some nodes and the graph lacks.

    Attributes
    ----------
    contradicted : bool
        Whether ``missing`` has any row.
    p_value : float
        The smallest Holm-adjusted p-value among the graph's claims, or 1 if it makes none.
    missing : pandas.DataFrame
        One row per refuting pair ``x``, ``y``. Its ``role`` is "neighbour" if no set separates the two, and
        otherwise "boundary": they stay dependent given all other nodes, which the graph rules out. ``given``
        is the set with the largest ``p_value``; ``p_adjusted``, ``strength`` and ``n_rows`` go with it.
    table : pandas.DataFrame
        Every claim examined, with the same columns and ``contradicted``. A pair may have a row for each role.
    unconfirmed : pandas.DataFrame
        The edges ``x -> y`` that the data could not confirm, with the same figures. They refute nothing.
    n_claims, n_edges : int
        The claims and the edges examined.
    nodes : list
        The nodes around which the graph was examined.
    guarantee : str
        The bound on false refutations, and what it assumes.
    graph : networkx.DiGraph
        The graph as it was read.
    alpha, test, max_parents, exhaustive, n_rows, column_types, notes
        As in `RavelResult`.
    unobserved : dict
        The nodes without data, each with the reason.
    """

    json_keys = (
        *("contradicted", "p_value", "nodes", "guarantee", "n_claims", "n_edges", "alpha", "test"),
        *("max_parents", "exhaustive", "n_rows", "column_types", "unobserved", "notes"),
        *("missing", "unconfirmed", "table"),
    )
    _title = "A causal graph's local structure checked against data"

    def __init__(self, problem: Problem, search: Search, nodes: Sequence[int], found: Comparison) -> None:
        names, test = problem.names, search.engine.test
        self.graph, self.column_types, self.unobserved = problem.graph, problem.data.types, problem.unobserved
        self.nodes = [names[node] for node in nodes]
        self.alpha, self.test, self.n_rows = search.level, test.name, problem.data.n_rows
        self.max_parents, self.exhaustive = search.plan.size, search.plan.exhaustive
        self.n_claims, self.n_edges = len(found.claims.links), len(found.edges.links)
        self.p_value = float(found.claims.p_adjusted.min(initial=1))
        self.contradicted = self.p_value <= self.alpha

        claims = _table(found.claims)
        claims.insert(2, "role", np.where(claims.index < found.n_neighbour_claims, "neighbour", "boundary"))
        claims["contradicted"] = claims.p_adjusted <= self.alpha
        self.table = claims.reset_index(drop=True)
        refuting = claims[claims.contradicted].sort_values("role", ascending=False, kind="stable")
        self.missing = (
            refuting.drop_duplicates(["x", "y"]).drop(columns="contradicted").reset_index(drop=True)
        )
        edges = _table(found.edges)
        self.unconfirmed = edges[edges.p_adjusted > self.alpha][::-1].reset_index(drop=True)

        self.guarantee = (
            f"If the graph is right, the chance that any pair is reported is at most {100 * self.alpha:g}% "
            "(the family-wise error rate, by Holm's correction). This assumes a test "
            f"that is valid for these data. {search_text(search.plan)} A pair that is absent is not "
            "shown to be unrelated."
        )
        self._colour = RED if self.contradicted else GREY
        self.notes = input_notes(problem.data, self.unobserved, self.graph)
        if lost := untestable_text(found.claims, "{x} with {y}"):
            self.notes.append(f"A set that could not be tested counts as p = 1, and so spared {lost}.")
        self.notes += test.remarks

    def _sections(self) -> list[Section]:
        around = "every node" if len(self.nodes) >= len(self.column_types) else listed(self.nodes)
        missing = (
            f"{row.x} and {row.y} {_ROLES[row.role]} ({link_text(row.strength, row.p_adjusted)})"
            for row in self.missing.itertuples()
        )
        title = f"Around {around}, the data show {counted(len(self.missing), 'link')} that the graph lacks:"
        lead = itemised(title, missing, len(self.missing), "missing") or [
            f"Around {around}, the data show no link that the graph lacks. That does not prove it right."
            if self.n_claims
            else f"The graph rules out no link around {around}, so there is nothing to refute."
        ]
        edges = [arrow(row.x, row.y) for row in self.unconfirmed.itertuples()]
        title = "The data could not confirm these edges, which refutes nothing:"
        figures = f"{counted(self.n_claims, 'claim')}; test: {self.test}; {counted(self.n_rows, 'row')}."
        return [
            lead,
            itemised(title, edges, len(edges), "unconfirmed"),
            [self.guarantee],
            [figures, *self.notes],
        ]

    def _pictures(self) -> dict[str, Picture]:
        examined = self.nodes if len(self.nodes) < len(self.column_types) else []
        draw = partial(graphs.missing_links, self.graph, self.missing, self.unconfirmed, examined)
        caption = (
            "A missing link is one that the data establish and the graph lacks. An edge that is not "
            "confirmed refutes nothing."
        )
        return {"graph": Picture(draw, "The graph", caption)}

    def _tables(self) -> list[Table]:
        return [
            Table("Missing links", lambda: self.missing),
            Table("Unconfirmed edges", lambda: self.unconfirmed),
            Table(
                "Every claim examined",
                lambda: self.table,
                "The graph claims that x and y do not have this role.",
            ),
        ]


def _table(stage: Stage) -> pd.DataFrame:
    """The strongest evidence first, indexed by position in the stage."""
    table = link_table(stage).drop(columns=["strength_low", "strength_high"])
    return table.iloc[sorted(range(len(table)), key=lambda i: stage.links[i].weakness)].copy()
