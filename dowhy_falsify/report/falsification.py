"""The result of `falsify_graph`."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import cached_property, partial
from typing import Any

import pandas as pd
from dowhy.gcm.falsify import EvaluationResult

from dowhy_falsify.checks.cause_effect import CauseEffect
from dowhy_falsify.checks.falsification import Falsification, Verdict
from dowhy_falsify.checks.permutations import DEFAULT_PERMUTATIONS, PValue
from dowhy_falsify.independence.batch import TRIVIAL
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.dowhy_shapes import dowhy_suggestions, dowhy_summary
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import (
    Section,
    evidence,
    gaps_text,
    given_clause,
    input_notes,
    itemised,
    p_text,
)
from dowhy_falsify.report.plots import Picture, graphs, permutations, residuals, statements
from dowhy_falsify.report.plots.canvas import AMBER, BLUE, GREY, RED
from dowhy_falsify.report.tables import (
    cause_effect_table,
    dependence_table,
    independence_table,
    without_mirrors,
)
from dowhy_falsify.words import arrow, counted, listed


class FalsificationResult(Report, EvaluationResult):
    """How a graph fared against the data. Print it, or show it in a notebook, for a summary in words.

    Attributes
    ----------
    verdict : Verdict
        "corroborated" (better than random, which is not the same as right), "falsified" or "inconclusive".
    contradicted : bool
        Whether some statement is rejected after Holm's correction, whatever the verdict.
    falsified, falsifiable : bool
    p_lmc : float
        The share of relabellings that violate no greater share of their statements.
    p_misfit : float
        The share whose mean squared strength is no greater; ``p_lmc`` if the test yields no strengths.
    p_tpa : float
        The share that claim nothing beyond the graph. Above the level, the graph is not falsifiable.
    p_lmc_interval, p_misfit_interval, p_tpa_interval : tuple of float
        95% Monte Carlo intervals.
    information_lmc, information_tpa : float
        ``-log2`` of ``p_lmc`` and of ``p_tpa``: the bits of information on the causal order. Sampled
        permutations cap them at ``log2(permutations + 1)``.
    n_statements, n_violations, n_contradicted : int
        The statements tested, those rejected one by one, and those rejected after Holm's correction.
    lmc : pandas.DataFrame
        The statements "``x`` is independent of ``y`` given ``given``", worst first.
    untested : pandas.DataFrame
        The statements that could not be tested, each with its ``reason``.
    graph : networkx.DiGraph
        The graph as it was read.
    unobserved : dict
        The nodes without data, each with the reason.
    column_types : dict
    notes : list of str
        How the input was read, and what was left out and why.
    cause_effect : pandas.DataFrame or None
        With ``non_effect=``, the graph's unconfounded cause-effect pairs.
    p_cause_effect : float or None
        The share of relabellings that get no greater share of those pairs wrong.
    non_effect_unlinked : list
        The nodes not shown to depend on ``non_effect``. ``p_cause_effect`` assumes that there are none.
    """

    json_keys = (
        *("verdict", "reason", "falsified", "falsifiable", "contradicted"),
        *("p_lmc", "p_lmc_interval", "p_misfit", "p_misfit_interval", "p_tpa", "p_tpa_interval"),
        *("n_violations", "n_contradicted", "n_statements", "n_permutations", "n_rows"),
        *("test", "rule", "significance_level", "significance_ci", "information_lmc", "information_tpa"),
        *("column_types", "unobserved", "notes", "lmc", "untested", "minimality"),
        *("faithfulness", "p_faithfulness", "cause_effect", "p_cause_effect", "non_effect_unlinked"),
    )
    __eq__ = object.__eq__  # DoWhy's dataclass would compare `summary`, and so finish every count
    __hash__ = object.__hash__
    _title = "A causal graph checked against data"

    def __init__(
        self,
        problem: Problem,
        found: Falsification,
        significance_level: float,
        permutations_asked: int | None,
        suggest: bool,
        cause_effect: CauseEffect | None,
    ) -> None:
        self._problem, self._found = problem, found
        self.graph, self.column_types, self.unobserved = problem.graph, problem.data.types, problem.unobserved
        self.test, self.rule, self.n_rows = found.engine.test.name, found.rule, problem.data.n_rows
        self.significance_level, self.significance_ci = significance_level, found.level
        self.n_permutations = len(found.permutations)
        self.p_lmc, self.p_lmc_interval = found.p_lmc.value, found.p_lmc.interval
        self.p_misfit, self.p_misfit_interval = found.p_misfit.value, found.p_misfit.interval
        self.p_tpa, self.p_tpa_interval = found.p_tpa.value, found.p_tpa.interval
        self.information_lmc, self.information_tpa = math.log2(1 / self.p_lmc), math.log2(1 / self.p_tpa)

        table = independence_table(found.findings, found.level)
        self.n_statements, self.n_violations = int(found.given.tested[0]), int(found.given.violated[0])
        self.n_contradicted = int(table.contradicted.sum())
        self.contradicted = self.n_contradicted > 0
        self.lmc = table.iloc[: self.n_statements].copy()
        untested = table.iloc[self.n_statements :][["x", "y", "given", "n_rows", "note"]]
        self.untested = untested.rename(columns={"note": "reason"}).reset_index(drop=True)
        self.suggestions = dowhy_suggestions(self.minimality) if suggest else {}

        self.non_effect: Hashable | None = None
        self.cause_effect: pd.DataFrame | None = None
        self.p_cause_effect: float | None = None
        self.non_effect_unlinked: list[Hashable] = []
        if cause_effect is not None:
            names = cause_effect.dependence.data.names
            self.non_effect, self.p_cause_effect = names[cause_effect.non_effect], cause_effect.p_value.value
            self.cause_effect = cause_effect_table(cause_effect, found.level)
            self.non_effect_unlinked = [names[node] for node in cause_effect.not_dependent]
        self.notes = self._notes(permutations_asked)
        self.__post_init__()

    def __post_init__(self) -> None:
        """DoWhy's ``update_significance_level`` calls this again."""
        self.verdict = self._found.verdict(self.significance_level)
        self.falsifiable = self.p_tpa <= self.significance_level
        self.falsified = self.verdict is Verdict.FALSIFIED
        self.can_evaluate = self.n_statements > 0
        good = BLUE if self.verdict is Verdict.CORROBORATED else GREY
        self._colour = RED if self.falsified else AMBER if self.contradicted else good

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "summary"}

    @cached_property
    def summary(self) -> Mapping[Any, Any]:
        """DoWhy's nested dict. Reading its per-permutation lists finishes any counts that stopped early."""
        return dowhy_summary(self._problem, self._found, self.lmc)

    @cached_property
    def minimality(self) -> pd.DataFrame:
        """Each edge ``x -> y``, ``violated`` where the data give it no support. It may still be there."""
        return dependence_table(self._found.minimality, self.significance_ci)

    @cached_property
    def faithfulness(self) -> pd.DataFrame:
        """Each ancestor ``x`` of each ``y``, ``violated`` where they look independent. That is no proof."""
        return dependence_table(self._found.faithfulness, self.significance_ci)

    @property
    def p_faithfulness(self) -> float:
        """The share of relabellings in which no more ancestor pairs look independent. Not in the verdict."""
        return self._found.p_faithfulness.value

    @property
    def reason(self) -> str:
        """Why the verdict is what it is."""
        if not self.n_statements:
            return (
                "The graph claims no independence among its observed variables, so there is nothing to test."
            )
        if not self.falsifiable:
            return (
                f"{_share(self._found.p_tpa)} of the graph make the same claims as it does "
                f"({p_text(self.p_tpa)}), so no data could show it to be better than random."
                + " Its contradicted statements still count against it."
                * self.contradicted
            )
        fit = self._found.p_fit
        comparison = f"{_share(fit)} of its nodes fit the data as well ({p_text(fit.value)})"
        if self.verdict is Verdict.CORROBORATED:
            caveat = (
                "Yet the data contradict part of it."
                if self.contradicted
                else "That does not prove it right."
            )
            return f"The graph is better than random: {comparison}. {caveat}"
        if self.verdict is Verdict.FALSIFIED:
            return f"The graph is no better than random: {comparison}."
        return f"The data are too weak to tell: they contradict no statement, yet {comparison}."

    def _sections(self) -> list[Section]:
        headline, figures = f"Verdict: {self.verdict.upper()}.", []
        if self.n_statements:
            verb = "is" if self.n_contradicted == 1 else "are"
            headline += (
                f" {self.n_contradicted:,} of {counted(self.n_statements, 'statement')} {verb} contradicted."
            )
            p_values = ", ".join(p_text(getattr(self, name), name) for name in ("p_misfit", "p_lmc", "p_tpa"))
            figures = [
                f"Before correcting for their number, {self.n_violations:,} of "
                f"{counted(self.n_statements, 'statement')} fail at level {self.significance_ci:g}; chance "
                f"alone would fail about {self.n_statements * self.significance_ci:,.1f}.",
                f"{p_values}; test: {self.test}; {counted(self.n_rows, 'row')}.",
            ]
        return [
            [headline, self.reason],
            self._worst(),
            self._unsupported(),
            self._pairs_of_cause(),
            [*figures, *self.notes],
        ]

    def _worst(self) -> Section:
        rows = without_mirrors(self.lmc[self.lmc.contradicted])
        lines = (
            f"{row.x} and {row.y}{given_clause(row.given)} ({evidence(row)}"
            + f"; on {row.n_rows:,} of {self.n_rows:,} rows" * self._lost_rows(row)
            + ")"
            for row in rows.itertuples()
        )
        return itemised(
            "The graph says that these are independent, but the data show a link:", lines, len(rows), "lmc", 5
        )

    def _unsupported(self) -> Section:
        if not self.suggestions:
            return []
        edges = self.minimality[self.minimality.violated]
        lines = (f"{arrow(row.x, row.y)} ({p_text(row.p_value)})" for row in edges.itertuples())
        title = "The data give no support for these edges, which does not prove them absent:"
        return itemised(title, lines, len(edges), "minimality", 20)

    def _pairs_of_cause(self) -> Section:
        if self.cause_effect is None or self.p_cause_effect is None:
            return []
        line = (
            f"Judged with {self.non_effect} as a known non-effect, {self.cause_effect.violated.sum()} of "
            f"the graph's {counted(len(self.cause_effect), 'unconfounded cause-effect pair')} look wrong "
            f"({p_text(self.p_cause_effect)} against relabellings)."
        )
        if self.non_effect_unlinked:
            line += (
                f" Do not rely on this: it assumes that {self.non_effect} depends on every node, which the "
                f"data do not show for {listed(self.non_effect_unlinked)}."
            )
        return [line]

    def _notes(self, asked: int | None) -> list[str]:
        lines, used = input_notes(self._problem.data, self.unobserved, self.graph), self.n_permutations
        for why, count in Counter(self.untested.reason).most_common(5):
            lines.append(f"{counted(count, 'statement')} left untested, counting neither way: {why}.")
        if n_trivial := int((self.lmc.note == TRIVIAL).sum()):
            lines.append(f"For {counted(n_trivial, 'statement')}, independence {TRIVIAL}.")
        if (self._lost_rows(self.lmc) & self.lmc.violated).any():
            lines.append(gaps_text("violations"))
        if asked is not None and 0 < asked < used:
            lines.append(
                f"n_permutations was raised from {asked:,} to {used:,}, or it could never reach the level."
            )
        if asked is None and used < DEFAULT_PERMUTATIONS and not self._found.permutations.exact:
            lines.append(f"To save time, {used:,} permutations were used. Pass n_permutations for more.")
        return [*lines, *self._found.engine.test.remarks]

    def _lost_rows(self, rows: Any) -> Any:
        return rows.n_rows < min(self.n_rows, self._found.engine.test.most_rows)

    def _pictures(self) -> dict[str, Picture]:
        pairs, shown = without_mirrors(self.lmc[self.lmc.contradicted].assign(given=None)), self.can_evaluate
        return {
            "histogram": Picture(
                partial(permutations.histogram, self._found, self.verdict, self.falsifiable),
                "Is it better than random?" * shown,
                "A relabelling is the same graph with its node names shuffled. A good graph fits the data "
                "better than nearly all of them, and so lies to their left.",
            ),
            "graph": Picture(
                partial(graphs.contradictions, self.graph, pairs),
                "The graph",
                "A dotted line joins two variables that the graph calls independent, given some others, "
                "though the data link them. The cause may be a missing or reversed edge, or a hidden "
                "common cause."
                if self.contradicted
                else "Each arrow runs from cause to effect.",
            ),
            "statements": Picture(
                partial(statements.worst_statements, self.lmc, self.significance_ci),
                "Which claims fare worst?" * shown,
                "Each statement says that two variables are independent given some others. It is "
                "contradicted if the data reject it even after Holm's correction for the number of "
                "statements.",
            ),
            "residuals": Picture(
                partial(residuals.of_row, self._found.findings, self.lmc),
                "The worst statement" * shown,
                "Its two variables, with what the given ones explain taken out.",
            ),
        }

    def _tables(self) -> list[Table]:
        return [
            Table(
                "Statements (lmc)",
                lambda: self.lmc,
                "The graph claims that x is independent of y given the variables listed.",
            ),
            Table(
                "Untested statements",
                lambda: self.untested,
                "These count neither for the graph nor against it.",
            ),
            Table(
                "Edges (minimality)",
                lambda: self.minimality,
                "An edge from x to y is violated where the data give it no support. That does not prove it "
                "absent.",
            ),
            Table(
                "Ancestors (faithfulness)",
                lambda: self.faithfulness,
                "A pair is violated where x is an ancestor of y, yet they look independent. That is no "
                "proof, and it does not enter the verdict.",
            ),
            Table(
                "Cause-effect pairs",
                lambda: self.cause_effect,
                "An unconfounded pair is violated where it looks confounded or independent.",
            ),
        ]


def _share(p_value: PValue) -> str:
    which = f"the {p_value.total:,} possible" if p_value.exact else f"{p_value.total:,} random"
    return f"{p_value.hits:,} of {which} relabellings"
