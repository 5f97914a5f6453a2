"""The baseline for a costly test: each relabelling is tested only until its side of the given graph is known.

Statements already tested count first, likely violations next. The p-value is that of the full count.
"""

import numpy as np

from dowhy_falsify.arrays import Ints, Mask
from dowhy_falsify.checks.baseline import Tally
from dowhy_falsify.graph.claims import Claims
from dowhy_falsify.independence import Engine
from dowhy_falsify.independence.engine import unordered

_SMALLEST_ROUND = 8  # statements tested side by side; fixed, so that n_jobs does not change which are tested


class ThriftyBaseline:
    """Offers what `Baseline` does. The engine's guide says which violations are likely."""

    def __init__(self, engine: Engine, claims: Claims, labels: Ints, level: float) -> None:
        self._engine, self._level = engine, level
        relabelled = [[unordered(s) for s in claims.statements(row)] for row in labels]
        position = {s: i for i, s in enumerate(sorted(set().union(*relabelled)))}
        self._statements = list(position)
        self._slots = np.array([[position[s] for s in statements] for statements in relabelled], dtype=int)
        self._p_value = np.full(len(position), np.nan)
        self._pending = np.ones(len(position), dtype=bool)
        self._test(np.array([position[s] for s in engine.known if s in position], dtype=int))

    def hits(self, given: Tally, score: str, upto: int) -> Mask:
        """Which of the first relabellings violate no greater share than the given graph.

        There is no other score.
        """
        guess = np.nan_to_num(self._engine.guide.run(self._statements).plain_p, nan=1.0)
        # Among clear violations, prefer those that settle many relabellings at once.
        likely = (guess <= self._level) / (1 + np.sqrt(guess / self._level))
        while True:
            known, pending = self._known(upto), self._pending[self._slots[:upto]]
            n_pending = pending.sum(axis=1)
            at_best = known.violated / np.maximum(known.tested + n_pending, 1)
            at_worst = (known.violated + n_pending) / np.maximum(known.tested + n_pending, 1)
            undecided = np.flatnonzero((at_best <= given.share) & (at_worst > given.share))
            if not len(undecided):
                return at_best <= given.share
            uses = np.bincount(self._slots[undecided].ravel(), minlength=len(guess))
            worth = np.where(self._pending, likely * uses - guess, -np.inf)
            lacking = np.floor(given.share * (known.tested + n_pending) - known.violated).astype(int) + 1
            self._test(self._next_round(undecided, lacking, worth))

    def finish(self, upto: int) -> Tally:
        """The full counts."""
        self._test(np.intersect1d(np.flatnonzero(self._pending), self._slots[:upto]))
        return self._known(upto)

    def at_best(self, upto: int) -> Tally:
        known = self._known(upto)
        return Tally(
            known.violated,
            known.tested + self._pending[self._slots[:upto]].sum(axis=1),
            known.squared_strength,
        )

    def _next_round(self, undecided: Ints, lacking: Ints, worth: np.ndarray) -> Ints:
        """For each relabelling, just enough statements to settle it if all of them turn out violated."""
        chosen = np.zeros(len(worth), dtype=bool)
        least = -(-_SMALLEST_ROUND // len(undecided))
        for t in undecided:
            slots = self._slots[t][self._pending[self._slots[t]]]
            promising = chosen[slots] & (worth[slots] > 0)
            best_first = slots[np.lexsort([-worth[slots], ~promising])]
            chosen[best_first[: max(lacking[t], least)]] = True
        return np.flatnonzero(chosen)

    def _test(self, positions: Ints) -> None:
        self._p_value[positions] = self._engine.run([self._statements[i] for i in positions]).plain_p
        self._pending[positions] = False

    def _known(self, upto: int) -> Tally:
        p_value = self._p_value[self._slots[:upto]]
        violated, tested = (p_value <= self._level).sum(axis=1), (~np.isnan(p_value)).sum(axis=1)
        return Tally(violated, tested, np.full(len(p_value), np.nan))
