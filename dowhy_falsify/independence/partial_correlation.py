"""The t-test of a partial correlation: exact for linear Gaussian data, blind to other dependence."""

from functools import cached_property

import numpy as np
from scipy.special import stdtr

from dowhy_falsify.arrays import Floats, Ints, standardised
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.independence.batch import SUSPECT, Batch, IndependenceTest, Outcomes

NO_VARIANCE = 1e-11
"""A variable with a smaller share of its variance left is fixed by the others, up to rounding."""
_UNEVEN = 2.0  # standard errors; on Gaussian data the exact p-value then stands 97% of the time
_VALUES_AT_ONCE = 4_000_000


class Fisher(IndependenceTest):
    """The textbook test, which also takes the noise as even."""

    name = "fisher"
    linear = True
    assumes = "linear links with even noise, without which Fisher's test is not valid"

    def __init__(self, data: Dataset, seed: int = 0) -> None:
        super().__init__(data, seed)
        data.need_numbers("Partial correlation", 'test="auto"')
        self._values = standardised(data.values.take(data.by_value, axis=1))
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


class PartialCorrelation(Fisher):
    """Where both residuals are large on the same rows, a dependence must also survive a robust variance."""

    name = "partial_correlation"
    assumes = "linear links, without which partial correlation is not a valid test"

    def outcomes(self, batch: Batch) -> Outcomes:
        found = super().outcomes(batch)
        at = np.flatnonzero((found.p_value <= SUSPECT) & (batch.level is None))
        given, left = list(batch.given), {}
        for i, x, y in zip(at.tolist(), batch.x[at].tolist(), batch.y[at].tolist(), strict=True):
            gappy = tuple(z for z in (x, y) if not self._complete[z])
            if gappy not in left:
                left[gappy] = self._residuals(given, gappy, np.union1d(batch.x[at], batch.y[at]))
            found.p_value[i] = max(found.p_value[i], _robust_p(left[gappy][x], left[gappy][y], found.df[i]))
        return found

    def _residuals(self, given: list[int], gappy: tuple[int, ...], columns: Ints) -> dict[int, Floats]:
        values = self._values[[*given, *columns]].compress(self._filled[[*given, *gappy]].all(axis=0), axis=1)
        inputs, targets = np.split(values - values.mean(axis=1, keepdims=True), [len(given)])
        slopes = np.linalg.solve(
            inputs @ inputs.T + NO_VARIANCE * values.shape[1] * np.eye(len(given)), inputs @ targets.T
        )
        return dict(zip(columns.tolist(), targets - slopes.T @ inputs, strict=True))


def _robust_p(a: Floats, b: Floats, df: float) -> float:
    """The p-value from the products' own variance; or 0 unless that clearly exceeds what even noise gives."""
    n_rows, products = len(a), a * b
    total, squares = products.sum(), products @ products
    even = (a @ a) * (b @ b) / n_rows + 2 * total**2 / n_rows
    if squares <= even * (1 + _UNEVEN * 2 / np.sqrt(n_rows)):
        return 0.0
    return float(2 * stdtr(max(df - 1, 1), -abs(total) * np.sqrt(df / n_rows / squares)))


def t_test(covariance: Floats, var_x: Floats, var_y: Floats, n_rows: Ints, rank: Ints | int) -> Outcomes:
    """The test, from what is left of standardised columns after ``rank`` others are regressed out."""
    trivial = np.minimum(var_x, var_y) <= NO_VARIANCE
    strength = np.minimum(np.abs(covariance) / np.sqrt(np.where(trivial, 1, var_x * var_y)), 1)
    df = n_rows - 1.0 - rank
    t_df = np.maximum(df - 1, 1)
    p_value = 2 * stdtr(t_df, -strength * np.sqrt(t_df / np.maximum(1 - strength**2, 1e-300)))
    found = Outcomes.of(p_value, strength, n_rows, df, np.sign(covariance))
    return found.mark(trivial, fewest_df=3)
