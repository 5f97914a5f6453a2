"""The result of `falsify_graph`."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import pandas as pd
from dowhy.gcm.falsify import EvaluationResult

from dowhy_falsify.checks.cause_effect import CauseEffect
from dowhy_falsify.checks.falsification import Falsification, Verdict
from dowhy_falsify.checks.permutations import DEFAULT_PERMUTATIONS, PValue
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.dowhy_shapes import dowhy_suggestions, dowhy_summary
from dowhy_falsify.report.effect import EffectResult
from dowhy_falsify.report.evidence import caveats, contradictions, lead
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import Section, itemised, p_text
from dowhy_falsify.report.plots import Picture, graphs, permutations, residuals, statements
from dowhy_falsify.report.plots.canvas import AMBER, BLUE, GREY, RED
from dowhy_falsify.report.tables import cause_effect_table, dependence_table, independence_table, pair_table
from dowhy_falsify.words import arrow, counted, listed


def _of(name: str, read: Callable[[PValue], Any]) -> Any:
    """An attribute that comes from one of the p-values, some of which are worked out on first use."""
    return property(lambda result: read(getattr(result._found, name)))


def _bits(p_value: PValue) -> float:
    return math.log2(1 / p_value.value)


class FalsificationResult(Report, EvaluationResult):
    """How a graph fared against the data. Print it, or show it in a notebook, for a summary in words.

    Attributes
    ----------
    verdict : Verdict
        "corroborated" (better than random, which is not the same as right), "falsified" or "inconclusive".
    contradicted : bool
        Whether some statement is rejected after Holm's correction and is not negligible, whatever the
        verdict.
    too_little_tested : bool
        Whether over a third of the statements went untested, or had too few independent rows to show a
        moderate link. The default rule then corroborates nothing.
    pairs : pandas.DataFrame
        One row for each pair that the graph calls unlinked, from its worst statement; the worst pair first.
    misfit : float
        The root mean squared strength of the statements: one figure of fit.
    effect : EffectResult or None
        With a treatment and an outcome, whether the flaws matter for that effect.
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
        *("pairs", "misfit", "too_little_tested", "effect"),
    )
    __eq__ = object.__eq__  # DoWhy's dataclass would compare `summary`, and so finish every count
    __hash__ = object.__hash__
    _title = "A causal graph checked against data"

    p_lmc, p_misfit, p_tpa = (_of(name, attrgetter("value")) for name in ("p_lmc", "p_misfit", "p_tpa"))
    p_lmc_interval, p_misfit_interval, p_tpa_interval = (
        _of(name, attrgetter("interval")) for name in ("p_lmc", "p_misfit", "p_tpa")
    )
    information_lmc, information_tpa = _of("p_lmc", _bits), _of("p_tpa", _bits)

    def __init__(
        self,
        problem: Problem,
        found: Falsification,
        significance_level: float,
        suggest: bool,
        cause_effect: CauseEffect | None,
        effect: EffectResult | None,
        notes: list[str],
    ) -> None:
        self._problem, self._found, self.effect = problem, found, effect
        self.graph, self.column_types, self.unobserved = problem.graph, problem.data.types, problem.unobserved
        self.test, self.rule, self.n_rows = found.engine.test.name, found.rule, problem.data.n_rows
        self.significance_level, self.significance_ci = significance_level, found.level
        self.n_permutations, self.misfit = found.p_fit.total, found.findings.misfit
        self._table = table = independence_table(found.findings, found.level)
        self.n_statements, self.n_violations = int(table.p_value.notna().sum()), int(table.violated.sum())
        self.too_little_tested = found.findings.thin(found.level)
        self.n_contradicted = int(table.contradicted.sum())
        self.contradicted = self.n_contradicted > 0
        self.lmc = table.iloc[: self.n_statements].copy()
        untested = table.iloc[self.n_statements :][["x", "y", "given", "n_rows", "note"]]
        self.untested = untested.rename(columns={"note": "reason"}).reset_index(drop=True)
        self.suggestions = dowhy_suggestions(self.minimality, self.graph) if suggest else {}

        self.non_effect: Hashable | None = None
        self.cause_effect: pd.DataFrame | None = None
        self.p_cause_effect: float | None = None
        self.non_effect_unlinked: list[Hashable] = []
        if cause_effect is not None:
            names = cause_effect.dependence.data.names
            self.non_effect, self.p_cause_effect = names[cause_effect.non_effect], cause_effect.p_value.value
            self.cause_effect = cause_effect_table(cause_effect, found.level)
            self.non_effect_unlinked = [names[node] for node in cause_effect.not_dependent]
        self.notes = [
            *caveats(problem, found.findings, found.level, found.engine.test),
            *self._on_relabellings(),
            *notes,
        ]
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
    def pairs(self) -> pd.DataFrame:
        return pair_table(self._table)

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
        if not fit.could_reach(self.significance_level):
            return (
                f"{fit.total:,} relabellings are too few for level {self.significance_level:g}. Run the "
                "check again at that level."
            )
        if self.verdict is Verdict.CORROBORATED:
            caveat = (
                "That does not undo what the data contradict."
                if self.contradicted
                else "That does not prove it right."
            )
            return f"The graph is better than random: {comparison}. {caveat}"
        if self.verdict is Verdict.FALSIFIED:
            return f"The graph is no better than random: {comparison}."
        if fit.value <= self.significance_level:
            return f"Although only {comparison}, that rests on too few of its statements."
        return f"The data are too weak to tell: they contradict no statement, yet {comparison}."

    def _sections(self) -> list[Section]:
        found, effect = self._found, self.effect
        head: Section = [
            lead(found.findings, self.pairs, found.level),
            *([effect.conclusion()] if effect else []),
        ]
        head.append(
            f"Verdict against chance: {self.verdict.upper()}. {self.reason * self.can_evaluate}".strip()
        )
        worst = contradictions(self._problem, self.pairs, found.engine.test.most_rows)
        if worst and found.past_explains:
            worst.append(
                "Most of these vanish given the variables' own past. Try a graph with lags, as in x[t-1] "
                "-> x, y."
            )
        by_chance = f"; chance alone would fail about {self.n_statements * found.level:,.1f}"
        figures = [
            f"The pairs make {counted(self.n_statements, 'tested statement')}. Taken one by one, "
            f"{self.n_violations:,} fail at level {found.level:g}"
            f"{by_chance if self._problem.data.relations.plain else ' on the rows as they stand'}.",
            f"Test: {self.test}; {counted(self.n_rows, 'row')}.",
        ] * self.can_evaluate
        details = effect.details() if effect else []
        return [head, worst, *details, self._unsupported(), self._pairs_of_cause(), [*figures, *self.notes]]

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

    def _on_relabellings(self) -> list[str]:
        found, asked, count, lines = self._found, self._found.asked, len(self._found.permutations), []
        if asked is not None and 0 < asked < count:
            lines.append(
                f"n_permutations was raised from {asked:,} to {count:,}, or it could never reach the level."
            )
        if (
            asked is None
            and count < DEFAULT_PERMUTATIONS
            and not (found.permutations.exact or found.p_fit.stopped)
        ):
            lines.append(f"To save time, {count:,} permutations were used. Pass n_permutations for more.")
        if found.n_scored < self.n_rows:
            lines.append(
                f"The graph was compared with its relabellings on {found.n_scored:,} random rows. Its own "
                "statements use all."
            )
        return lines

    def _pictures(self) -> dict[str, Picture]:
        effect, shown = self.effect, self.can_evaluate
        marks = ((effect.treatment, effect.outcome), effect.chief_threats()) if effect else ((), None)
        return {
            "histogram": Picture(
                partial(permutations.histogram, self._found, self.verdict, self.falsifiable),
                "Is it better than random?" * shown,
                "A relabelling is the same graph with its node names shuffled. A good graph fits the data "
                "better than nearly all of them, and so lies to their left.",
            ),
            "graph": Picture(
                partial(graphs.contradictions, self.graph, self.pairs, *marks),
                "The graph",
                graphs.CAPTION if self.contradicted else "Each arrow runs from cause to effect.",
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
        edges = self.suggestions or self._found.edges_are_quick
        return [
            Table(
                "Pairs",
                lambda: self.pairs,
                "Each pair that the graph calls unlinked, by its worst statement.",
            ),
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
                lambda: self.minimality if edges else None,
                "An edge from x to y is violated where the data give it no support. That does not prove it "
                "absent.",
            ),
            Table(
                "Ancestors (faithfulness)",
                lambda: self.faithfulness if edges else None,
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
