"""The permutation test of Eulig et al. (2025): is a graph better than a random relabelling of itself?"""

from enum import StrEnum
from functools import cached_property
from math import comb

import numpy as np

from dowhy_falsify.arrays import standardised
from dowhy_falsify.checks.baseline import Baseline, Tally
from dowhy_falsify.checks.faithfulness import ancestor_pairs, faithfulness_p_value
from dowhy_falsify.checks.falsifiability import equivalent, false_separations
from dowhy_falsify.checks.minimality import check_minimality
from dowhy_falsify.checks.past import explained_by_past
from dowhy_falsify.checks.permutations import (
    DEFAULT_PERMUTATIONS,
    Permutations,
    PValue,
    affordable,
    permutation_count,
)
from dowhy_falsify.checks.thrifty_baseline import ThriftyBaseline
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag
from dowhy_falsify.independence import Engine, Findings

_FEWEST_ROWS, _MOST_ROWS = 1500, 20_000  # in the sample of a long table
_CLEAR = 60.0  # the squared z-score that the sample gives a typical column's strongest link
_PICTURE_BUDGET = 5 * 10**6  # in the same units as the next: about the time that drawing takes
_LMC_BUDGET = 2 * 10**8  # nodes squared, times rows, times permutations: a few seconds at worst


class Verdict(StrEnum):
    """What the permutation test says of a graph. Corroborated means better than random, not right."""

    CORROBORATED = "corroborated"
    FALSIFIED = "falsified"
    INCONCLUSIVE = "inconclusive"


class Falsification:
    """A graph against its relabellings. What the verdict does not need is worked out on first use.

    Unless the paper's rule or a number of permutations is asked for, three things save work and keep the
    p-values valid: all graphs are scored on one sample of a long table, the draws stop once enough
    relabellings have done as well, and ``p_lmc`` has a budget of its own.
    """

    def __init__(
        self, dag: Dag, scope: Scope, engine: Engine, rule: str, level: float, asked: int | None, alpha: float
    ) -> None:
        """``level`` is that of each statement's test, and ``alpha`` that of the permutation test."""
        self.dag, self.scope, self.engine, self.rule, self.level = dag, scope, engine, rule, level
        self.asked, self._alpha, self._thrifty = asked, alpha, rule == "auto" and asked is None
        batched, self.claims = engine.test.batched, scope.claims(dag)
        scoring = engine.sample(_rows_needed(engine.data)) if self._thrifty and batched else engine
        self.n_scored = scoring.data.n_rows
        count = permutation_count(asked, scope.n_variables, self.n_scored, batched, alpha)
        self.findings = engine.find(self.claims.statements()).checked()
        self.contradicted = bool(self.findings.established(level).any())
        self.permutations = Permutations.draw(scope, count, engine.seed)
        self.baseline = (Baseline if batched else ThriftyBaseline)(
            scoring, self.claims, self.permutations.labels, level
        )
        self.given = Tally.of(self.findings.outcomes, level)
        if scoring is not engine:
            self.given = Baseline(scoring, self.claims, np.arange(scope.n_observed)[None], level).finish(1)
        self.by_misfit = batched and rule == "auto"
        self.p_fit = self.p_misfit if self.by_misfit else self.p_lmc
        """The p-value that decides."""
        self._at_verdict = self.baseline.at_best(self.p_fit.total)
        self.tpa_permutations = Permutations.draw(scope, max(count, DEFAULT_PERMUTATIONS), engine.seed)
        self.equivalent = equivalent(dag, scope, self.claims, self.tpa_permutations.labels)
        self.p_tpa = self.tpa_permutations.p_value(self.equivalent)

    @cached_property
    def p_misfit(self) -> PValue:
        return self._drawn("misfit", len(self.permutations)) if self.engine.test.batched else self.p_lmc

    @cached_property
    def p_lmc(self) -> PValue:
        count = len(self.permutations)
        if self._thrifty and self.by_misfit and not self.permutations.exact:
            count = min(count, affordable(_LMC_BUDGET, self.scope.n_observed, self.n_scored, self._alpha))
        return self._drawn("share", count)

    def _drawn(self, score: str, count: int) -> PValue:
        return self.permutations.drawn(
            lambda upto: self.baseline.hits(self.given, score, upto), count, self._thrifty
        )

    def verdict(self, alpha: float) -> Verdict:
        """The paper calls a graph falsified whenever it fails to beat its relabellings.

        That includes data too weak to tell, so our rule also asks for a contradicted statement. Nor does it
        corroborate a graph on the few of its statements that could be tested.
        """
        if self.p_tpa.value > alpha or not self.p_fit.could_reach(alpha):
            return Verdict.INCONCLUSIVE
        if self.p_fit.value <= alpha:
            return (
                Verdict.INCONCLUSIVE
                if self.rule == "auto" and self.findings.thin(self.level)
                else Verdict.CORROBORATED
            )
        return Verdict.FALSIFIED if self.rule == "paper" or self.contradicted else Verdict.INCONCLUSIVE

    @cached_property
    def scores(self) -> Tally:
        """For a picture: in full where that is cheap, and else only as far as the verdict needed them."""
        n_nodes = self.scope.n_observed
        affordable_sets = _PICTURE_BUDGET // (n_nodes * self.n_scored) * self.engine.test.batched
        # A small graph's relabellings keep meeting the same conditioning sets.
        all_sets = sum(comb(n_nodes, size) for size in set(map(len, self.claims.given)))
        cheap = len(self.permutations) if all_sets <= affordable_sets else affordable_sets // n_nodes
        if self.permutations.exact or cheap >= self.p_fit.total:
            return self.baseline.finish(max(self.p_fit.total, min(cheap, len(self.permutations))))
        return self._at_verdict

    @property
    def bounded(self) -> bool:
        """Whether the `scores` of the worse relabellings are lower bounds."""
        return self.scores is self._at_verdict

    @cached_property
    def full_counts(self) -> Tally:
        return self.baseline.finish(self.p_lmc.total)

    @cached_property
    def false_separations(self) -> Tally:
        return false_separations(self.dag, self.scope, self.claims, self.tpa_permutations.labels)

    @cached_property
    def past_explains(self) -> bool:
        places = self.findings.worst_first(self.level)
        return explained_by_past(self.engine, [self.findings.statements[i] for i in places], self.level)

    @property
    def edges_are_quick(self) -> bool:
        """Whether `minimality` and `faithfulness` take no longer than drawing a page."""
        n_sets = sum(parents.bit_count() ** 2 for parents in self.dag.parents)
        return self.engine.test.batched and n_sets * self.engine.data.n_rows <= _PICTURE_BUDGET // 10

    @cached_property
    def minimality(self) -> Findings:
        return check_minimality(self.dag, self.scope, self.engine, self.level)

    @cached_property
    def faithfulness(self) -> Findings:
        return self.engine.find(ancestor_pairs(self.dag, self.scope))

    @cached_property
    def p_faithfulness(self) -> PValue:
        return faithfulness_p_value(self.faithfulness, self.engine, self.permutations, self.level)


def _rows_needed(data: Dataset) -> int:
    """More where links are faint or rows have gaps.

    It ignores which column is which, as a valid choice must.
    """
    if data.n_rows <= 2 * _FEWEST_ROWS:
        return data.n_rows
    values = standardised(data.sample(_MOST_ROWS, seed=0).values)
    filled, values = 1 - np.isnan(values).mean(), np.nan_to_num(values)
    squares = np.sort((values @ values.T / values.shape[1]) ** 2, axis=1)
    needed = max(
        _CLEAR / (squares[:, -2].mean() + 1e-9),
        _FEWEST_ROWS / filled**3,
        5 * max(len(own or ()) for own in data.levels),
    )
    return int(round(min(needed, _MOST_ROWS), -2))
