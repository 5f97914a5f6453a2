"""A list of statements with what the data say of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dowhy_falsify.arrays import Floats, Mask
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence.auto import Residuals, residuals
from dowhy_falsify.independence.batch import Outcomes


@dataclass(frozen=True, eq=False)
class Findings:
    statements: Sequence[Statement]
    outcomes: Outcomes
    data: Dataset
    min_strength: float = 0

    @cached_property
    def p_adjusted(self) -> Floats:
        return holm(self.outcomes.p_value)

    @property
    def negligible(self) -> Mask:
        """Too faint to establish anything. A test that yields no strengths has no such outcomes."""
        return self.outcomes.strength < self.min_strength

    def established(self, level: float) -> Mask:
        return (self.p_adjusted <= level) & ~self.negligible

    def residuals(self, statement: Statement) -> Residuals:
        return residuals(self.data, statement)

    def checked(self) -> "Findings":
        """It is an error if there are statements and none could be tested."""
        if self.statements and not self.outcomes.tested.any():
            reasons = "; ".join(list(dict.fromkeys(self.outcomes.note))[:3])
            raise DataError(
                f"No statement could be tested: {reasons}. Bring more complete rows, or use another test."
            )
        return self


def holm(p_values: Floats) -> Floats:
    """Adjusted p-values. NaN, for an untested statement, stays NaN and does not count.

    The one in statsmodels runs the garbage collector, which takes longer than our tests.
    """
    order = np.argsort(p_values)
    n_tested = np.count_nonzero(~np.isnan(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (n_tested - np.arange(len(p_values))))
    return np.minimum(adjusted, 1)
