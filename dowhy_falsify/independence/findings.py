"""A list of statements with what the data say of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dowhy_falsify.arrays import Floats, Mask
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence.auto import Residuals, residuals
from dowhy_falsify.independence.batch import Outcomes

MODERATE = 0.3
"""A strength, by Cohen's rule of thumb."""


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

    def worst_first(self, level: float) -> list[int]:
        """The places of the established dependences."""
        order = np.argsort(-np.nan_to_num(self.outcomes.strength).round(9), stable=True)
        return order[self.established(level)[order]].tolist()

    @property
    def misfit(self) -> float:
        """The root mean squared strength; NaN without strengths."""
        strengths = self.outcomes.strength[~np.isnan(self.outcomes.strength)]
        return float(np.sqrt(np.mean(strengths**2))) if len(strengths) else np.nan if self.statements else 0.0

    def blind(self, level: float) -> Mask:
        """Untested, or not rejected by a test that could not have ruled out a moderate link even
        by showing none.
        """
        found = self.outcomes
        at_best = replace(
            found, strength=np.zeros(len(found)), df=np.where(np.isnan(found.df), found.n_rows, found.df)
        )
        return ~found.tested | (at_best.interval()[1] > MODERATE) & ~(self.p_adjusted <= level)

    def thin(self, level: float) -> bool:
        """Whether so many statements are blind that the rest cannot speak for the graph."""
        return bool(self.blind(level).sum() > len(self.statements) / 3)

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
