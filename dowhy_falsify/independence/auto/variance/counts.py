"""The test of two discrete variables within cells, from their contingency tables.

The p-values are combined by their harmonic mean, which keeps the level in the tail (Wilson 2019):

- Cell by cell, for a dependence that changes between cells. Each cell adds the smaller of Pearson's and the
  likelihood-ratio statistic: the first is too large for rare levels, the second for counts near one.
- By the levels of each factor alone, for a dependence that changes with just that one.
- Pooled, for a dependence that points one way: the squared length of observed minus expected counts, summed
  over the cells, against its exact covariance under shuffling within cells. Sparse cells do it no harm.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from dowhy_falsify.arrays import Floats, Ints, Mask, kernel
from dowhy_falsify.independence.auto.columns import Column
from dowhy_falsify.independence.auto.features import MOST_INDICATORS
from dowhy_falsify.independence.auto.given import Given
from dowhy_falsify.independence.auto.moments import Moments, no_moments, power_traces
from dowhy_falsify.independence.batch import Outcomes

_MOST_POOLED = 100
"""Larger tables are tested cell by cell alone."""


class _Sorted(NamedTuple):
    """Variables whose rows are sorted by cell. Cell ``c`` ends before row ``ends[c]``."""

    codes: Ints
    n_levels: Ints
    ends: Ints
    of_cell: Ints
    """Each factor's level in each cell."""


class _Tables(NamedTuple):
    """For each pair, sums over the cells."""

    by_cell: Floats
    table_df: Floats
    capacity: Floats
    """The most that ``by_cell`` could be."""
    n_rows: Floats
    df: Floats
    fit: Floats
    """The square of Cramér's V for the pooled table, with the sign of its first entry. NaN if trivial."""


def countable(n_levels: Ints, x: Ints, y: Ints, given: Given) -> tuple[Mask, Mask]:
    """Where tables serve: small ones, and large ones if there are few cells to split them.

    A number has 0 levels.
    """
    exact = not given.numeric and len(given.layers) == 1
    fewer, more = np.minimum(n_levels[x], n_levels[y]) * exact, np.maximum(n_levels[x], n_levels[y])
    return (fewer > 0) & (more <= MOST_INDICATORS), fewer > MOST_INDICATORS * len(given.cells.sizes)


def compare_counts(columns: Sequence[Column], x: Ints, y: Ints, given: Given) -> Outcomes:
    """``x`` and ``y`` are positions in ``columns``."""
    counted = np.array([column.discrete for column in columns])
    cells, levels = given.cells, [column.levels for column in columns if column.discrete and column.levels]
    x, y = (counted.cumsum() - 1)[[x, y]]
    order = np.argsort(cells.of_row.astype(np.min_scalar_type(len(cells.sizes))), kind="stable")
    codes = np.array([own.codes[given.pattern.rows] for own in levels]).take(order, axis=1)
    n_levels = np.array([own.count for own in levels], dtype=np.int64)
    ends, factors = np.cumsum(cells.sizes), given.factors * (len(given.factors) > 1)
    of_cell = np.array([z.codes[given.pattern.rows][order[ends - 1]] for z in factors], np.int32).reshape(
        -1, len(ends)
    )
    found, moments, by_factor = _summarise(_Sorted(codes, n_levels, ends, of_cell), x, y)
    p_value = np.where(found.table_df > 0, chdtrc(np.maximum(found.table_df, 1), found.by_cell), 1.0)
    pooled = np.where(moments.second > 0, moments.p_value(), p_value)
    changing = np.vstack([p_value, by_factor.p_value().reshape(len(x), -1).T if factors else p_value])
    p_value = 2 / (1 / np.maximum(pooled, 1e-305) + np.mean(1 / np.maximum(changing, 1e-305), axis=0))
    # Cramér's V, pooled or cell by cell, less what chance gives it.
    of_x, of_y = np.maximum(n_levels[[x, y]] - 1.0, 1)
    steady = np.abs(found.fit) - (of_x * of_y - 1) / np.minimum(of_x, of_y) / np.maximum(found.df, 1)
    by_cell = (found.by_cell - found.table_df - 2 * np.sqrt(2 * found.table_df)) / np.maximum(
        found.capacity, 1
    )
    strength, sign = (
        np.sqrt(np.clip(np.fmax(steady, by_cell), 0, 1)),
        np.sign(found.fit) * (steady >= by_cell),
    )
    outcomes = Outcomes.of(p_value, strength, found.n_rows.astype(int), found.df, sign, of_x, of_y)
    return outcomes.mark(np.isnan(found.fit), fewest_df=3)


@kernel
def _add_margin(counts: Floats, n: float, pooled: Floats) -> tuple[float, float]:
    """Add a cell's counts and their scatter to ``pooled``.

    Returns the levels seen and the chance of a tie.
    """
    seen = tie = 0.0
    for j in range(len(counts)):
        seen += counts[j] > 0
        tie += counts[j] * counts[j] / (n * n)
        pooled[0, j] += counts[j]
        pooled[1, j] += counts[j] * (1 - counts[j] / n)
    return seen, tie


@kernel
def _summarise(rows: _Sorted, x: Ints, y: Ints) -> tuple[_Tables, Moments, Moments]:
    """The sums, the pooled tests, and those by each factor's levels."""
    codes, n_levels, ends, of_cell = rows
    by_factor, first_entry = no_moments(len(x) * len(of_cell)), np.empty((2, len(ends)))
    sums, moments = np.zeros((6, len(x))), no_moments(len(x))
    found = _Tables(sums[0], sums[1], sums[2], sums[3], sums[4], sums[5])
    for pair in range(len(x)):
        a, b, n_x, n_y = codes[x[pair]], codes[y[pair]], n_levels[x[pair]], n_levels[y[pair]]
        size = n_x * n_y if n_x * n_y <= _MOST_POOLED else 0
        stride = n_y + 1  # the last row and column of the table take the gaps
        table, excess, covariance = (
            np.empty((n_x + 1) * stride, np.int32),
            np.zeros((n_x, n_y)),
            np.zeros((size, size)),
        )
        of_x, of_y, pooled_x, pooled_y = np.empty(n_x), np.empty(n_y), np.zeros((2, n_x)), np.zeros((2, n_y))
        observed = expected = 0.0
        start = 0
        first_entry[:] = 0.0
        for cell, end in enumerate(ends):
            table[:] = 0
            for row in range(np.uint64(start), np.uint64(end)):
                table[np.uint64(a[row] * stride + b[row])] += 1
            start, n = end, 0.0
            of_x[:] = of_y[:] = 0.0
            for j in range(n_x):
                for k in range(n_y):
                    of_x[j] += table[j * stride + k]
                    of_y[k] += table[j * stride + k]
                n += of_x[j]
            found.n_rows[pair] += n
            if n < 2:
                continue
            found.df[pair] += n - 1
            seen_x, tie_x = _add_margin(of_x, n, pooled_x)
            seen_y, tie_y = _add_margin(of_y, n, pooled_y)
            if seen_x < 2 or seen_y < 2:
                continue
            pearson = likelihood = 0.0
            first_entry[0, cell] = table[0] - of_x[0] * of_y[0] / n
            first_entry[1, cell] = of_x[0] * of_y[0] * (n - of_x[0]) * (n - of_y[0]) / (n * n * (n - 1))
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
            found.by_cell[pair] += min(pearson, likelihood)
            found.table_df[pair] += (seen_x - 1) * (seen_y - 1)
            found.capacity[pair] += n * (min(seen_x, seen_y) - 1)
        for factor in range(len(of_cell)):
            _add_levels(first_entry, of_cell[factor], by_factor, pair * len(of_cell) + factor)
        statistic = fit = spread = 0.0
        for j in range(n_x):
            for k in range(n_y):
                weight = 1 / max(pooled_x[0, j] * pooled_y[0, k], 1.0)
                statistic += excess[j, k] * excess[j, k]
                fit += excess[j, k] * excess[j, k] * weight
                spread += pooled_x[1, j] * pooled_y[1, k] * weight
        # Rare levels that happen to meet give a longer tail than a chi-square's; their spread allows for it.
        moments.statistic[pair] = statistic * (expected / observed if observed > expected else 1.0)
        moments.first[pair] = expected
        moments.second[pair], moments.third[pair] = power_traces(covariance)
        found.fit[pair] = (
            np.copysign(fit * (max(n_x, n_y) - 1) / spread, excess[0, 0]) if spread > 0 else np.nan
        )
    return found, moments, by_factor


@kernel
def _add_levels(first_entry: Floats, levels: Ints, out: Moments, place: int) -> None:
    """A chi-square from each cell's excess and its variance, in which a level with few rows counts less.

    Its terms are Poisson deviances, since a square makes too much of rare events that happen to meet.
    """
    sums = np.zeros((2, levels.max() + 1))
    for cell in range(len(levels)):
        sums[0, levels[cell]] += first_entry[0, cell]
        sums[1, levels[cell]] += first_entry[1, cell]
    for level in range(sums.shape[1]):
        excess, variance = abs(sums[0, level]), sums[1, level] + 1e-12
        weight = variance / (variance + 1)
        out.statistic[place] += 2 * weight * ((variance + excess) * np.log1p(excess / variance) - excess)
        out.first[place] += weight
        out.second[place] += weight**2
        out.third[place] += weight**3
