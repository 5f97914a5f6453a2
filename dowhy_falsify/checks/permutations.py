"""The relabellings that a graph is compared with, and the p-value that comes of counting them."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from dowhy_falsify.arrays import Ints, Mask
from dowhy_falsify.errors import InputError
from dowhy_falsify.graph.claims import Scope

DEFAULT_PERMUTATIONS = 1000
FEWEST_BY_DEFAULT = 100
MOST_PERMUTATIONS = 1_000_000
_WORK_BUDGET = 10**10
_STOPS = ((3, 7), (5, 20), (10, 80), (30, math.inf))
"""So many hits within so many draws. A graph at the edge of 5% meets an early one about once in 100."""


@dataclass(frozen=True)
class PValue:
    """The share of relabellings that do at least as well as the given graph."""

    hits: int
    total: int
    exact: bool
    stopped: bool = False
    """Whether the draws ended at a set number of hits."""

    @property
    def value(self) -> float:
        # A sample of a set size counts the given graph too, or the p-value would not be valid.
        return self.hits / self.total if self.exact or self.stopped else (1 + self.hits) / (1 + self.total)

    def could_reach(self, level: float) -> bool:
        return self.exact or self.stopped or 1 / (1 + self.total) <= level

    @property
    def interval(self) -> tuple[float, float]:
        """Where the share among all relabellings lies, with 95% confidence (Clopper-Pearson)."""
        if self.exact:
            return self.value, self.value
        low, high = proportion_confint(self.hits, self.total, method="beta")
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class Permutations:
    """``labels[t, i]`` is the node that takes node ``i``'s place in relabelling ``t``."""

    labels: Ints
    exact: bool

    @classmethod
    def draw(cls, scope: Scope, count: int, seed: int) -> "Permutations":
        """All of them if there are at most ``count``. With one seed, a smaller draw begins a larger one."""
        n_nodes = scope.n_variables
        if math.factorial(n_nodes) <= count:
            return cls(
                scope.relabellings(np.array(list(itertools.permutations(range(n_nodes))), np.int32)),
                exact=True,
            )
        keys = np.random.default_rng(seed).random((count, n_nodes))
        return cls(scope.relabellings(keys.argsort(axis=1).astype(np.int32)), exact=False)

    def __len__(self) -> int:
        return len(self.labels)

    def p_value(self, hits: Mask) -> PValue:
        return PValue(int(hits.sum()), len(self), self.exact)

    def drawn(self, hits_among: Callable[[int], Mask], count: int, may_stop: bool) -> PValue:
        """From the first ``count`` relabellings, or fewer once enough are hits (Besag and Clifford 1991).

        Each of the `_STOPS` alone gives a valid p-value, and an earlier one is used only where it is the
        larger, so that the result is valid too.
        """
        if self.exact or not may_stop:
            return PValue(int(hits_among(count).sum()), count, self.exact)
        upto = min(count, 2 * _STOPS[0][0])
        while True:
            places = np.flatnonzero(hits_among(upto)) + 1
            for hits, within in _STOPS:
                if len(places) >= hits and places[hits - 1] <= within:
                    return PValue(hits, int(places[hits - 1]), exact=False, stopped=True)
            if upto == count:
                return PValue(len(places), count, exact=False)
            # Relabellings share work, so ask for as many at once as the next stop is likely to take.
            pace = upto / len(places) if len(places) else count
            likely = (hits * pace for hits, within in _STOPS if hits * pace <= 1.5 * within and upto < within)
            upto = min(count, max(upto + _STOPS[0][0], int(next(likely, count))))


def affordable(budget: int, n_nodes: int, n_rows: int, level: float) -> int:
    """The permutations within a budget of work, but never too few to reach the level."""
    return max(
        min(DEFAULT_PERMUTATIONS, budget // (n_nodes**2 * n_rows)),
        FEWEST_BY_DEFAULT,
        math.ceil(1 / level) - 1,
    )


def permutation_count(asked: int | None, n_nodes: int, n_rows: int, batched: bool, level: float) -> int:
    """What was asked for or the default, but never too few to reach the level."""
    if asked is None:
        asked = affordable(_WORK_BUDGET * batched, n_nodes, n_rows, level)
    existing = math.factorial(n_nodes)
    needed = math.ceil(1 / level) - 1
    count = existing if asked == -1 else min(existing, max(asked, needed))
    if count > MOST_PERMUTATIONS:
        cause = "significance_level needs" if needed > MOST_PERMUTATIONS else "n_permutations asks for"
        raise InputError(
            f"On {n_nodes} nodes, {cause} more than {MOST_PERMUTATIONS:,} permutations. "
            "Pass n_permutations=1000 or so, and a level of at least 0.000001."
        )
    return count
