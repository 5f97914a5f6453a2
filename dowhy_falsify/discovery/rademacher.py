"""Intervals that hold for all statements at once, from a Monte Carlo Rademacher average.

A statement's function of a row is built from its two linear residuals and lies in [-1, 1]. Its expectation
is 0 where they are independent. The bound on the largest deviation of a sample mean (Simionato and Vandin
2023, section 3.4) needs functions that were fixed before the sample was seen, so the regressions and scales
come from held-out rows.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, shuffled_rows, standardised
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.independence import Batch, Engine, IndependenceTest, Outcomes
from dowhy_falsify.independence.partial_correlation import NO_VARIANCE, PartialCorrelation

STATISTICS = ("product", "small_sample")
N_SIGNS = 1000
_HELD_OUT = 0.25
_STRICTER = 100  # the second test holds only in the limit, and a link that clears the bound has room to spare
_ROWS_AT_ONCE = 4096
_FUNCTIONS_AT_ONCE = 1024
_SMALLEST_DIVISOR = 0.25
"""In standard deviations. Where both residuals tie, a plain ratio would blow up the regressions' errors."""


class ResidualProducts(IndependenceTest):
    """The p-value is 1 unless a statement's interval leaves out zero.

    The interval's centre is the strength, with its sign.
    """

    name = "rademacher"
    linear, sized = True, False
    assumes = (
        "that the links are linear: it works on products of linear residuals, fitted on a held-out quarter "
        "of the rows, and takes those fits as exact"
    )
    set_budget = 2**9, 2**14
    margin = math.inf
    """Half the width of every interval, once `calibrate` has found it."""

    def __init__(self, data: Dataset, seed: int, statistic: str) -> None:
        super().__init__(data, seed)
        data.need_numbers("The Rademacher bound", 'correction="holm"')
        values = data.values[:, data.complete(range(data.n_columns))]
        self.statistic, self.n_rows = statistic, values.shape[1]
        if self.n_rows < 4 * MIN_ROWS:
            raise DataError(
                f"The Rademacher bound needs at least {4 * MIN_ROWS} rows without a gap, and there are "
                f'{self.n_rows}. Use correction="holm", or leave out the columns with gaps.'
            )
        if self.n_rows < data.n_rows:
            self.remarks = (f"The Rademacher bound used only the {self.n_rows:,} rows without a gap.",)
        self._linear = PartialCorrelation(data)
        rng = np.random.default_rng(seed)
        values = standardised(values)[:, shuffled_rows(values, rng)]
        n_fit = int(_HELD_OUT * self.n_rows)
        values -= values[:, :n_fit].mean(axis=1, keepdims=True)
        self._fit, sample = np.ascontiguousarray(values[:, :n_fit]), values[:, n_fit:]
        self._covariance = self._fit @ self._fit.T / n_fit
        if statistic == "small_sample":
            # A difference of two rows is symmetric about 0, so the ratio's mean is 0 on skewed data too.
            half = sample.shape[1] // 2
            sample = sample[:, :half] - sample[:, half : 2 * half]
        self._sample = np.ascontiguousarray(sample)
        self._signs = rng.integers(256, size=(sample.shape[1], N_SIGNS // 8), dtype=np.uint8)

    def outcomes(self, batch: Batch) -> Outcomes:
        functions = _Functions(self, batch)
        sums = [functions(self._sample[:, rows]).sum(axis=1, dtype=float) for rows in self._blocks()]
        means, n_rows = np.sum(sums, axis=0) / self._sample.shape[1], np.full(len(batch), self.n_rows)
        df = np.full(len(batch), self._fit.shape[1] - len(batch.given), dtype=float)
        found = Outcomes.of(1.0 * (np.abs(means) <= self.margin), np.abs(means), n_rows, df, np.sign(means))
        # The ratio's mean is 0 only if the residuals are independent outright, which they are not where the
        # shape of the noise follows the conditioning set. So a link must also show in a test that allows for
        # that.
        if (shown := found.p_value == 0).any():
            second = self._linear.evaluate(Batch(batch.given, batch.x[shown], batch.y[shown]))
            found.p_value[shown] = np.fmin(_STRICTER * second.p_value, 1)
        return found.mark(functions.trivial, fewest_df=4)

    def largest_signed_means(self, batches: Sequence[Batch]) -> Floats:
        """For each vector of random signs, the largest signed mean among the statements."""
        parts = [_Functions(self, batch) for batch in batches]
        sums = np.zeros((sum(map(len, batches)), N_SIGNS))
        for rows in self._blocks():
            signs = (2 * np.unpackbits(self._signs[rows], axis=1).view(np.int8) - 1).astype(np.float32)
            sums += np.concatenate([part(self._sample[:, rows]) for part in parts]) @ signs
        return sums.max(axis=0) / self._sample.shape[1]

    def _blocks(self) -> list[slice]:
        return [slice(i, i + _ROWS_AT_ONCE) for i in range(0, self._sample.shape[1], _ROWS_AT_ONCE)]


class _Functions:
    """The functions of one batch, fitted on the held-out rows. Call it on a block of other rows."""

    def __init__(self, test: ResidualProducts, batch: Batch) -> None:
        self._ratio = test.statistic == "small_sample"
        self._given = given = np.array(batch.given, dtype=int)
        self._columns, position = np.unique(np.concatenate([batch.x, batch.y]), return_inverse=True)
        self._x, self._y = position.reshape(2, -1)
        inverse = np.linalg.pinv(test._covariance[np.ix_(given, given)], rtol=NO_VARIANCE, hermitian=True)
        self._slopes = test._covariance[np.ix_(self._columns, given)] @ inverse
        residuals = self._residuals(test._fit)
        variance = np.square(residuals).mean(axis=1)
        scale = np.sqrt(variance) if self._ratio else np.abs(residuals).max(axis=1)
        self._factor = 1 / np.where(variance > NO_VARIANCE, scale, np.inf)[:, None]
        self.trivial = np.minimum(variance[self._x], variance[self._y]) <= NO_VARIANCE

    def _residuals(self, rows: Floats) -> Floats:
        return rows[self._columns] - self._slopes @ rows[self._given]

    def __call__(self, rows: Floats) -> Floats:
        scaled = (self._residuals(rows) * self._factor).astype(np.float32)
        if not self._ratio:
            np.clip(scaled, -1, 1, out=scaled)
            return scaled[self._x] * scaled[self._y]
        squares = np.maximum(np.square(scaled), _SMALLEST_DIVISOR**2)
        return scaled[self._x] * scaled[self._y] / np.maximum(squares[self._x], squares[self._y])


def family(n_columns: int, target: int, size: int, boundary: bool) -> list[Batch]:
    """Every statement about the target on which a false discovery could rest."""
    others = [z for z in range(n_columns) if z != target]
    sizes = {*range(size + 1), *([n_columns - 2] if boundary else [])}
    batches = []
    for given in (given for k in sorted(sizes) for given in combinations(others, k)):
        rest: Ints = np.setdiff1d(others, given).astype(int)
        batches.append(Batch(given, np.minimum(rest, target), np.maximum(rest, target)))
    return batches


def calibrate(engine: Engine, test: ResidualProducts, batches: Sequence[Batch], alpha: float) -> None:
    """Set the margin within which all the batches' means lie, with probability ``1 - alpha``."""
    step = max(1, _FUNCTIONS_AT_ONCE // len(batches[0]))
    chunks = [batches[i : i + step] for i in range(0, len(batches), step)]
    largest = np.max(engine.map(ResidualProducts.largest_signed_means, chunks), axis=0)
    test.margin = deviation_bound(max(float(largest.mean()), 0), test._sample.shape[1], alpha)


def deviation_bound(average: float, m: int, alpha: float) -> float:
    """The paper's bound on the supremum deviation over ``m`` rows, for functions into [-1, 1]."""
    z, c, log = 1, 2, math.log(4 / alpha)
    upper = average + 2 * z * math.sqrt(log / (2 * N_SIGNS * m))
    spread = math.sqrt(c * (4 * m * upper + c * log) * log) / m
    return 2 * upper + spread + c * log / m + c * math.sqrt(log / (2 * m))
