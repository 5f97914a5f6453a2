"""The result of a repair."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from dowhy_falsify.independence import Findings, IndependenceTest
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.repair.estimands import Estimand
from dowhy_falsify.repair.estimates import Estimate
from dowhy_falsify.repair.procedure import Repair, Witnesses
from dowhy_falsify.repair.space import Edge
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.estimates import effect_title, estimate_table, estimate_text, estimates_caveat
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import Section, evidence, given_clause, input_notes, itemised, p_text
from dowhy_falsify.report.plots import Picture, graphs
from dowhy_falsify.report.plots.canvas import AMBER, BLUE
from dowhy_falsify.report.tables import independence_table, pair_table, statement_table
from dowhy_falsify.words import arrow, counted, listed

_DIRECTIONS = {
    "undecided": " The data cannot tell its direction.",
    "other edges": " Its direction follows from the other edges, not from the data alone.",
}
_HIDDEN_CAUSES = {
    "possible": " A hidden common cause would fit as well.",
    "simpler": " A hidden common cause would fit as well, with fewer new edges.",
}
_NUMBERS = ["strength", "strength_low", "strength_high", "p_value", "p_adjusted"]
_EDIT_COLUMNS = ["action", "source", "target", "basis", *_NUMBERS, "n_rows"]
_EDIT_COLUMNS += ["direction", "hidden_cause", "x", "y", "given"]
_BASES = ("confirmed", "moved", "constraint", "unsupported", "unconfirmed")


class RepairResult(Report):
    """Suggested edits to a causal graph, and the graph with them.

    Attributes
    ----------
    edits : pandas.DataFrame
        One row per edit, the best supported first. ``action`` is "add", "remove" or "reverse".
        ``source -> target`` is the edge added, or the edge of the given graph that is removed or reversed.
        ``basis`` is "confirmed", "constraint", "unsupported" or, for a lag, "moved". The strength and
        p-values are those of "``x`` is independent of ``y`` given ``given``". ``direction`` says what directs
        a new edge: "data", "other edges", "constraints" or "undecided". ``hidden_cause`` says how a hidden
        common cause does in place of an added edge: "possible", "simpler" or "fits worse".
    unconfirmed : pandas.DataFrame
        Edits that are not applied: those that the held-out rows did not confirm, and the removals that
        the option ``removals`` held back.
    graph, original : networkx.DiGraph
        The repaired graph and the given one.
    estimates : pandas.DataFrame
        The effect of ``treatment`` on ``outcome``; empty without those. ``graph`` is "given", "repaired", or
        "alternative" for another repair that fits about as well, and has the edges in ``flipped`` instead.
        The other columns are ``adjustment_set``, ``estimate``, ``low``, ``high``, ``n_rows`` and ``note``.
    lmc, remaining : pandas.DataFrame
        The statements of the given graph, under any constraints, and of the repaired one, on all rows.
    contradicted : bool
        Whether any statement in ``lmc`` is rejected after Holm's correction.
    """

    json_keys = (
        *("edits", "unconfirmed", "graph", "original", "treatment", "outcome", "estimates", "contradicted"),
        *("lmc", "remaining", "alpha", "test", "n_rows", "n_held_out", "column_types", "unobserved", "notes"),
    )
    _title = "Suggested repairs to a causal graph"

    def __init__(
        self,
        problem: Problem,
        found: Repair,
        test: IndependenceTest,
        alpha: float,
        ends: tuple[int, int] | None,
        effects: Sequence[tuple[Estimand | None, Estimate]],
        notes: Sequence[str],
    ) -> None:
        names = problem.names
        self._data, self._effect_title = problem.data, effect_title(problem.data, *ends) if ends else ""
        self.alpha, self.test, self.notes = alpha, test.name, [*notes, *test.remarks]
        self.n_rows, self.n_held_out = problem.data.n_rows, found.n_held_out
        self.column_types, self.unobserved = problem.data.types, problem.unobserved
        self.original, self.graph = problem.graph, _named_graph(problem, found.graph)
        self.lmc, self.remaining = (_tested(own, alpha) for own in (found.before, found.after))
        self.contradicted = bool(self.lmc.contradicted.any())
        self.edits, self.unconfirmed = _edit_tables(problem, found, alpha)
        self.treatment, self.outcome = (names[ends[0]], names[ends[1]]) if ends else (None, None)
        self.estimates = _estimate_table(problem, found, effects)
        self._colour = AMBER if self.remaining.contradicted.any() else BLUE

    def _sections(self) -> list[Section]:
        notes: Section = [
            "A graph that fits is not thereby right: check each edit against what you know of the subject.",
            f"Test: {self.test}; level {self.alpha:g}; {counted(self.n_rows, 'row')}.",
            *input_notes(self._data, self.unobserved, self.original),
            *self.notes,
        ]
        return [self._headline(), self._edits(), self._estimates(), notes]

    def _headline(self) -> Section:
        before, after = (int(pair_table(own).contradicted.sum()) for own in (self.lmc, self.remaining))
        counts = self.edits.action.value_counts()
        kinds = {"add": "addition", "reverse": "reversal", "remove": "removal"}
        made = listed(counted(counts[action], noun) for action, noun in kinds.items() if action in counts)
        lines = [f"Suggested repair: {made}." if made else "No repair to suggest."]
        constrained = " under your constraints" * bool((self.edits.basis == "constraint").any())
        if self.lmc.empty:
            lines.append(f"The graph{constrained} claims no independence, so the data cannot contradict it.")
        else:
            lines.append(
                f"The data contradict {before or 'none'} of the "
                f"{counted(len(pair_table(self.lmc)), 'unlinked pair')} of the graph{constrained}."
            )
        if made and (before or after):
            lines[-1] += (
                f" After the repair they contradict {after or 'none'} of {len(pair_table(self.remaining)):,}."
            )
        if after:
            lines.append(
                "What remains may need more rows, more edits or a variable that the graph lacks."
                if made
                else "No edit was confirmed. That may take more rows, or a variable that the graph lacks."
            )
        return [*lines]

    def _edits(self) -> Section:
        titles = {
            "confirmed": f"Confirmed on {counted(self.n_held_out, 'row')} that the search did not see:",
            "moved": "Replaced by one of those, at another lag:",
            "constraint": "Called for by your constraints:",
            "unsupported": "Unsupported by the data, which does not show that the effect is absent:",
        }
        lines: Section = []
        for basis, title in titles.items():
            rows = self.edits[self.edits.basis == basis]
            lines += itemised(
                title, (_edit(row) + _reason(row) for row in rows.itertuples()), len(rows), "edits"
            )
        left = list(self.unconfirmed.itertuples())
        if tried := listed(_edit(row) for row in left if row.action != "remove"):
            lines.append(f"Tried but not confirmed, so not applied: {tried}.")
        if weak := [arrow(row.source, row.target) for row in left if row.action == "remove"]:
            lines.append(
                f"The data give no support for {counted(len(weak), 'edge')}, kept because real effects can "
                f"be too faint to show: {listed(weak, 10)}. To remove such edges, pass "
                'removals="all" (--removals all).'
            )
        return lines

    def _estimates(self) -> Section:
        if self.estimates.empty:
            return []
        items = []
        for row in self.estimates.itertuples():
            turned = listed(arrow(*edge) for edge in row.flipped)
            items.append(
                f"{f'if instead {turned}' if turned else f'{row.graph} graph'}: {estimate_text(row)}."
            )
        return [self._effect_title, items, *estimates_caveat(self.estimates)]

    def _pictures(self) -> dict[str, Picture]:
        caption = "Grey arrows are the given graph's. Coloured lines are the suggested edits."
        return {"graph": Picture(partial(graphs.edits, self.original, self.edits), "The graph", caption)}

    def _tables(self) -> list[Table]:
        figures = (
            "The figures are those of the statement that x is independent of y given the variables listed."
        )
        return [
            Table("Edits", lambda: self.edits, figures),
            Table("Edits that were not confirmed", lambda: self.unconfirmed, "These are not applied."),
            Table("Estimates", lambda: self.estimates, "Each has a 95% interval from low to high."),
            Table("Statements before the repair", lambda: self.lmc),
            Table("Statements after the repair", lambda: self.remaining),
        ]


def _edit(row: Any) -> str:
    turned = f" to {arrow(row.target, row.source)}" * (row.action == "reverse")
    return f"{row.action} {arrow(row.source, row.target)}{turned}"


def _reason(row: Any) -> str:
    if row.basis == "constraint":
        return ""
    sized = not math.isnan(row.strength)
    if row.action == "remove":
        size = f"strength up to {row.strength_high:.2f}; " * sized
        return f": no dependence shows{given_clause(row.given)} ({size}{p_text(row.p_value)})."
    return (
        f": {row.x} depends on {row.y}{given_clause(row.given)} ({evidence(row)})."
        + _DIRECTIONS.get(row.direction, "")
        + _HIDDEN_CAUSES.get(row.hidden_cause, "")
    )


def _named_graph(problem: Problem, indexed: nx.DiGraph) -> nx.DiGraph:
    graph = nx.create_empty_copy(problem.graph)
    edges = ((problem.names[a], problem.names[b]) for a, b in sorted(indexed.edges))
    graph.add_edges_from(edge for edge in edges if not isinstance(edge[0], frozenset))
    graph.remove_nodes_from([node for node, lag in graph.nodes(data="lag") if lag and not graph.degree(node)])
    undirected = problem.graph.graph.get("undirected_edges", ())
    graph.graph["undirected_edges"] = [edge for edge in undirected if graph.has_edge(*edge)]
    return graph


def _tested(findings: Findings, alpha: float) -> pd.DataFrame:
    table = independence_table(findings, alpha)
    return table[table.p_value.notna()]


def _edit_tables(problem: Problem, found: Repair, alpha: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    names, given, repaired = problem.names, problem.indexed.edges, found.graph.edges
    proposed, removed = _rows(found.proposed), _rows(found.unsupported)
    # Holm's correction guards against false dependences, and would only make a removal look safer.
    removed = {edge: figures | {"p_adjusted": np.nan} for edge, figures in removed.items()}

    def row(edge: Edge, basis: str, figures: dict[str, Any], removal: bool = False) -> dict[str, Any]:
        action = "remove" if removal else "reverse" if edge[::-1] in given else "add"
        source, target = edge[::-1] if action == "reverse" else edge
        doubts = {"direction": found.directions, "hidden_cause": found.hidden_causes}
        return (
            {"action": action, "source": names[source], "target": names[target], "basis": basis}
            | dict.fromkeys(_NUMBERS, np.nan)
            | {"n_rows": 0, "x": None, "y": None, "given": ()}
            | {column: by_edge.get(edge, "") for column, by_edge in doubts.items()}
            | figures
        )

    # An added edge may have been turned since, or have taken the place of a reversal and its statement.
    confirmed = dict(compress(proposed.items(), found.proposed.findings.established(alpha)))
    backing = {frozenset((figures["x"], figures["y"])): figures for figures in confirmed.values()}
    backing |= {frozenset(names[end] for end in edge): figures for edge, figures in confirmed.items()}
    edits = []
    for edge in sorted(repaired - given):
        if edge in found.start.edges:
            edits.append(row(edge, "constraint", {"direction": "constraints"}))
        else:
            edits.append(row(edge, "confirmed", backing[frozenset(names[end] for end in edge)]))
    for edge in sorted(edge for edge in given - repaired if edge[::-1] not in repaired):
        figures = removed.get(edge, {})
        edits.append(
            row(
                edge,
                "moved" if edge in found.moved else "unsupported" if figures else "constraint",
                figures,
                removal=True,
            )
        )
    failed = [row(e, "unconfirmed", figures) for e, figures in proposed.items() if e not in confirmed]
    failed += [
        row(e, "unsupported", figures, removal=True) for e, figures in removed.items() if e in repaired
    ]
    return _ranked(edits), _ranked(failed)


def _rows(witnesses: Witnesses) -> dict[Edge, dict[str, Any]]:
    return dict(zip(witnesses.edges, statement_table(witnesses.findings).to_dict("records"), strict=True))


def _ranked(rows: list[dict[str, Any]]) -> pd.DataFrame:
    def rank(row: dict[str, Any]) -> tuple[float, ...]:
        p_value, strength = np.nan_to_num([row["p_value"], row["strength"]], nan=1.0)
        # Rounded, so that rounding errors cannot reorder edits with equal evidence.
        sign = -1 if row["action"] == "remove" else 1
        return _BASES.index(row["basis"]), sign * float(f"{p_value:.5g}"), -round(strength, 9)

    table = pd.DataFrame(sorted(rows, key=rank), columns=_EDIT_COLUMNS, dtype=object)
    return table.astype(dict.fromkeys(_NUMBERS, float) | {"n_rows": int})


def _estimate_table(
    problem: Problem, found: Repair, effects: Sequence[tuple[Estimand | None, Estimate]]
) -> pd.DataFrame:
    """The given graph, the repaired one, and each alternative that needs another estimand."""
    names, graphs = problem.names, [found.graph, found.graph, *found.rivals]
    kept = [
        i for i, effect in enumerate(effects) if i < 2 or effect[0] not in [own for own, _ in effects[1:i]]
    ]
    flipped = [
        tuple((names[a], names[b]) for a, b in sorted(graphs[i].edges - found.graph.edges)) for i in kept
    ]
    labels = [("given", "repaired", "alternative")[min(i, 2)] for i in kept]
    return estimate_table([effects[i] for i in kept], names, graph=labels, flipped=flipped)
