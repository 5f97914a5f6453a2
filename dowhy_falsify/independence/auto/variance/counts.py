"""The test of two discrete variables within cells, from their contingency tables.

Two p-values are combined by their harmonic mean, which keeps the level in the tail (Wilson 2019):

- Cell by cell, for a dependence that changes between cells. Each cell adds the smaller of Pearson's and the
  likelihood-ratio statistic: the first is too large for rare levels, the second for counts near one.
- Pooled, for a dependence that points one way: the squared length of observed minus expected counts, summed
  over the cells, against its exact covariance under shuffling within cells. Sparse cells do it no harm.
"""

from collections.abc import Sequence

import numba
import numpy as np
from scipy.special import chdtrc

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.dataset import MIN_ROWS
from dowhy_falsify.independence.auto.columns import Levels
from dowhy_falsify.independence.auto.given import Given
from dowhy_falsify.independence.auto.variance.products import power_traces, three_cumulants
from dowhy_falsify.independence.batch import Outcomes

_MOST_POOLED = 100
"""Larger tables are tested cell by cell alone."""


def compare_counts(columns: Sequence[Levels], x: Ints, y: Ints, given: Given) -> Outcomes:
    """``x`` and ``y`` are positions in ``columns``."""
    cells, rows = given.cells, given.pattern.rows
    codes = np.array([column.codes[rows] for column in columns])
    n_levels = np.array([column.count for column in columns], dtype=np.int64)
    most = int(n_levels.max()) + 1
    found = np.zeros((len(x), 11))
    order = np.argsort(cells.of_row.astype(np.min_scalar_type(len(cells.sizes))), kind="stable")
    _summarise(
        *(codes.take(order, axis=1), n_levels, np.cumsum(cells.sizes), x, y),
        *(np.empty(most * most, dtype=np.int32), np.empty((2, most)), np.empty((4, most, most))),
        *(np.empty((_MOST_POOLED, _MOST_POOLED)), found),
    )
    by_cell, table_df, capacity, statistic, first, second, third, fit, n_rows, df, varying = found.T
    p_value = np.where(table_df > 0, chdtrc(np.maximum(table_df, 1), by_cell), 1.0)
    pooled = np.where(second > 0, three_cumulants(statistic, first, second, third), p_value)
    p_value = 2 * p_value * (pooled / np.maximum(p_value + pooled, 1e-300))
    # Cramér's V, less what chance gives it.
    beyond_chance = (by_cell - table_df - 2 * np.sqrt(2 * table_df)) / np.maximum(capacity, 1)
    strength = np.sqrt(np.clip(np.maximum(fit, beyond_chance), 0, 1))
    outcomes = Outcomes.of(p_value, strength, n_rows.astype(int), df)
    return outcomes.mark(trivial=varying == 0, too_few_rows=(n_rows < MIN_ROWS) | (df < 3))


@numba.njit("UniTuple(f8, 2)(f8[::1], i8, f8, f8[:, ::1])", cache=True, nogil=True, error_model="numpy")
def _spread(counts: Floats, n_levels: int, n: float, pooled: Floats) -> tuple[float, float]:
    """Add a cell's scatter of indicators to ``pooled``. Returns the levels seen and the chance of a tie."""
    seen = tie = 0.0
    for j in range(n_levels):
        if counts[j]:
            seen += 1
            tie += counts[j] * counts[j] / (n * n)
            pooled[j, j] += counts[j]
            for k in range(n_levels):
                pooled[j, k] -= counts[j] * counts[k] / n
    return seen, tie


@numba.njit(
    "void(i4[:, ::1], i8[::1], i8[::1], i8[::1], i8[::1], i4[::1], f8[:, ::1], f8[:, :, ::1], f8[:, ::1], "
    "f8[:, ::1])",
    cache=True,
    nogil=True,
    error_model="numpy",
)
def _summarise(
    codes: Ints,
    n_levels: Ints,
    ends: Ints,
    x: Ints,
    y: Ints,
    table: Ints,
    margins: Floats,
    sums: Floats,
    covariance: Floats,
    out: Floats,
) -> None:
    """The rows of ``codes`` are sorted by cell, and cell ``c`` ends before row ``ends[c]``."""
    of_x, of_y, excess, scatter_x, scatter_y = margins[0], margins[1], sums[0], sums[1], sums[2]
    for pair in range(len(x)):
        a, b, n_x, n_y = codes[x[pair]], codes[y[pair]], n_levels[x[pair]], n_levels[y[pair]]
        size = n_x * n_y if n_x * n_y <= len(covariance) else 0
        stride = n_y + 1  # the last row and column of the table take the gaps
        sums[:, : (n_x if n_x > n_y else n_y), : (n_x if n_x > n_y else n_y)] = 0.0
        covariance[:size, :size] = 0.0
        by_cell = table_df = capacity = observed = expected = n_rows = df = 0.0
        start = 0
        for end in ends:
            table[: (n_x + 1) * stride] = 0
            for row in range(np.uint64(start), np.uint64(end)):
                table[np.uint64(a[row] * stride + b[row])] += 1
            start = end
            margins[:] = 0.0
            n = 0.0
            for j in range(n_x):
                for k in range(n_y):
                    of_x[j] += table[j * stride + k]
                    of_y[k] += table[j * stride + k]
                n += of_x[j]
            n_rows += n
            if n < 2:
                continue
            df += n - 1
            seen_x, tie_x = _spread(of_x, n_x, n, scatter_x)
            seen_y, tie_y = _spread(of_y, n_y, n, scatter_y)
            if seen_x < 2 or seen_y < 2:
                continue
            pearson = likelihood = 0.0
            for j in range(n_x):
                for k in range(n_y):
                    count, chance = table[j * stride + k], of_x[j] * of_y[k] / n
                    if chance == 0:
                        continue
                    excess[j, k] += count - chance
                    pearson += (count - chance) * (count - chance) / chance * (n - 1) / n
                    if count:
                        likelihood += 2 * count * np.log(count / chance)
                        length = (1 - 2 * of_x[j] / n + tie_x) * (1 - 2 * of_y[k] / n + tie_y)
                        observed += count * length * n / (n - 1)
                    for i in range(n_x if size else 0):
                        part = chance * ((i == j) - of_x[i] / n) * n / (n - 1)
                        for m in range(n_y):
                            covariance[j * n_y + k, i * n_y + m] += part * ((m == k) - of_y[m] / n)
            expected += (1 - tie_x) * (1 - tie_y) * n * n / (n - 1)
            by_cell += pearson if pearson < likelihood else likelihood
            table_df += (seen_x - 1) * (seen_y - 1)
            capacity += n * ((seen_x if seen_x < seen_y else seen_y) - 1)
        statistic = 0.0
        for j in range(n_x):
            for k in range(n_y):
                statistic += excess[j, k] * excess[j, k]
        spread = power_traces(scatter_x, n_x)[0] * power_traces(scatter_y, n_y)[0]
        out[pair, 0], out[pair, 1], out[pair, 2] = by_cell, table_df, capacity
        # Rare levels that happen to meet give a longer tail than a chi-square's; their spread allows for it.
        out[pair, 3] = statistic * (expected / observed if observed > expected else 1.0)
        out[pair, 4] = expected
        out[pair, 5], out[pair, 6] = power_traces(covariance, size)
        out[pair, 7] = statistic / np.sqrt(spread) if spread > 0 else 0.0
        out[pair, 8], out[pair, 9], out[pair, 10] = n_rows, df, spread
