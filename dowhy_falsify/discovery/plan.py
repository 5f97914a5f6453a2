"""How many conditioning sets a search tries for each pair of columns."""

import itertools
import math
from dataclasses import dataclass

from dowhy_falsify.errors import InputError
from dowhy_falsify.independence import IndependenceTest

_WALKED = 2**23, 2**33
"""In place of the test's ``set_budget``: a walked set costs a few multiplications."""
_MOST_LIKELY = 256


@dataclass(frozen=True)
class Plan:
    size: int
    """Every set of up to this many columns is tried."""
    exhaustive: bool
    n_likely: int
    """The most larger sets to draw from the columns near each variable."""
    walked: bool
    """Whether the sets can be walked on one correlation matrix, instead of tested one at a time."""

    def just_likely(self) -> "Plan":
        """Single columns and likely sets, unless this plan costs no more."""
        return self if self.walked or self.size <= 1 else Plan(1, False, _MOST_LIKELY // 4, False)


def plan_search(test: IndependenceTest, max_parents: int | str | None) -> Plan:
    """``max_parents`` is a size, None for all sizes, or "auto" for the largest that fits the budget."""
    walked, n_others = test.walkable and test.data.relations.plain, test.data.n_columns - 2
    budget, limit = _WALKED if walked else test.set_budget
    if max_parents == "auto":
        size = min(n_others, max(1, _largest_size(n_others, budget)))
        return Plan(size, size == n_others, min(budget, _MOST_LIKELY) * (size < n_others), walked)
    size = n_others if max_parents is None else min(int(max_parents), n_others)
    if size > (feasible := _largest_size(n_others, limit)):
        sets = "every set" if size == n_others else f"every set of up to {size}"
        raise InputError(
            f"Trying {sets} of the other {n_others} columns would never finish: the limit for this test is "
            f'{limit:,} sets. Pass max_parents="auto", or a number up to {feasible} (--max-parents on the '
            "command line), or fewer columns."
        )
    return Plan(size, size == n_others, 0, walked)


def _largest_size(n_others: int, most_sets: int) -> int:
    totals = itertools.accumulate(math.comb(n_others, size) for size in range(n_others + 1))
    return sum(1 for _ in itertools.takewhile(lambda total: total <= most_sets, totals)) - 1
