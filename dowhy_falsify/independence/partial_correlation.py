"""The t-test of a partial correlation: exact for linear Gaussian data, blind to other dependence."""

from functools import cached_property

import numpy as np
from scipy.special import stdtr

from dowhy_falsify.arrays import Floats, Ints, sorted_rows, standardised
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.independence.batch import Batch, IndependenceTest, Outcomes

NO_VARIANCE = 1e-11
"""A variable with a smaller share of its variance left is fixed by the others, up to rounding."""
_VALUES_AT_ONCE = 4_000_000


class PartialCorrelation(IndependenceTest):
    name = "partial_correlation"
    linear = True
    assumes = "linear links, without which partial correlation is not a valid test"

    def __init__(self, data: Dataset, seed: int = 0) -> None:
        super().__init__(data, seed)
        data.need_numbers("Partial correlation", 'test="auto"')
        self._values = standardised(data.values.take(sorted_rows(data.values), axis=1))
        self._filled = ~np.isnan(self._values)
        self._complete = np.asarray(self._filled.all(axis=1))
        self._values[~self._filled] = 0
        self.walkable = bool(self._complete.all())
        self.bytes_per_worker = self._values.nbytes

    @cached_property
    def correlation(self) -> Floats:
        """The correlation matrix; right only among columns without gaps."""
        return self._values @ self._values.T / self._values.shape[1]

    def outcomes(self, batch: Batch) -> Outcomes:
        given = np.array(batch.given, dtype=int)
        if self._complete[np.concatenate([given, batch.x, batch.y])].all():
            return self._on_all_rows(given, batch.x, batch.y)
        columns = np.column_stack([np.tile(given, (len(batch), 1)), batch.x, batch.y])
        step = max(1, _VALUES_AT_ONCE // (columns.shape[1] * self._values.shape[1]))
        return Outcomes.join([self._on_own_rows(columns[i : i + step]) for i in range(0, len(batch), step)])

    def _on_all_rows(self, given: Ints, x: Ints, y: Ints) -> Outcomes:
        # Rows of a Cholesky factor: what each conditioning column in turn explains of every column.
        explained = np.zeros((len(given), len(self._values)))
        rank = 0
        for z in given:
            left = self.correlation[z] - explained[:, z] @ explained
            if left[z] > NO_VARIANCE:
                explained[rank] = left / np.sqrt(left[z])
                rank += 1
        variance = self.correlation.diagonal() - (explained**2).sum(axis=0)
        covariance = self.correlation[x, y] - (explained[:, x] * explained[:, y]).sum(axis=0)
        return t_test(covariance, variance[x], variance[y], np.full(len(x), self._values.shape[1]), rank)

    def _on_own_rows(self, columns: Ints) -> Outcomes:
        """One covariance matrix per statement, whose columns are the conditioning set, x and y."""
        rows = np.asarray(self._filled[columns].all(axis=1))
        n_rows = rows.sum(axis=1)
        values = self._values[columns] * rows[:, None]
        count = np.maximum(n_rows, 1)[:, None, None]
        mean = values.sum(axis=2, keepdims=True) / count
        left = values @ values.mT / count - mean * mean.mT
        rank = np.zeros(len(columns), dtype=int)
        while left.shape[1] > 2:
            pivot = np.where(left[:, :1, :1] > NO_VARIANCE, left[:, :1, :1], np.inf)
            left = left[:, 1:, 1:] - left[:, 1:, :1] * left[:, :1, 1:] / pivot
            rank += np.isfinite(pivot).ravel()
        return t_test(left[:, 0, 1], left[:, 0, 0], left[:, 1, 1], n_rows, rank)


def t_test(covariance: Floats, var_x: Floats, var_y: Floats, n_rows: Ints, rank: Ints | int) -> Outcomes:
    """The test, from what is left of standardised columns after ``rank`` others are regressed out."""
    trivial = np.minimum(var_x, var_y) <= NO_VARIANCE
    strength = np.minimum(np.abs(covariance) / np.sqrt(np.where(trivial, 1, var_x * var_y)), 1)
    df = n_rows - 1.0 - rank
    t_df = np.maximum(df - 1, 1)
    p_value = 2 * stdtr(t_df, -strength * np.sqrt(t_df / np.maximum(1 - strength**2, 1e-300)))
    found = Outcomes.of(p_value, strength, n_rows, df, np.sign(covariance))
    return found.mark(trivial, fewest_df=3)
