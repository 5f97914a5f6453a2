"""Whether features differ between many levels: an analysis of variance that lets the variance differ too.

The statistic sums the products of every two rows of one level, which have mean zero under independence. It
takes time in proportion to the rows, however many the levels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, kernel
from dowhy_falsify.independence.auto.given import Cells
from dowhy_falsify.independence.auto.moments import Moments, power_traces


class Between(NamedTuple):
    """Sums of squares between the levels, one for each feature, and the cumulants of their total."""

    squares: Floats
    by_chance: Floats
    second: float
    third: float


class Analysis(NamedTuple):
    p_value: float
    shares: Floats
    """The share of each feature's variance that the levels explain beyond chance."""
    df: float


def analyse(
    values: Floats, levels: Cells, layers: Sequence[Cells], df: float = 0, inflation: float = 1
) -> Analysis:
    """``values`` are centred within each of the ``layers``, which takes from the levels what they share.

    Without layers, ``df`` is what such a fit has left of the levels' effects.
    """
    count, n_rows = len(levels.sizes), len(levels.of_row)
    shared, leverage = 1.0 - len(layers), (1 - len(layers)) * count / n_rows
    for layer in layers:
        weights = 1 / (levels.sizes[levels.of_row] * layer.sizes[layer.of_row])
        both = levels.crossed(layer) if len(layer.sizes) > 1 else levels
        shared, leverage = shared + float(weights @ both.sizes[both.of_row]), leverage + weights.sum()
    df, left = (count - shared, 1 - leverage / count) if layers else (df, 1 - (count - df) / n_rows)
    if df < 0.5 or left < 1e-9:
        return Analysis(1.0, np.zeros(len(values)), 0.0)
    found, ratio = between(values, levels.of_row, count), df / count / left
    excess, expected = found.squares / inflation - ratio * found.by_chance, ratio * found.by_chance.sum()
    cumulants = found.second * ratio / left, found.third * ratio / left**2
    p_value = Moments(*np.array([[excess.sum() + expected, expected, *cumulants]]).T).p_value()[0]
    total = np.vecdot(values, values) - ratio * found.by_chance
    return Analysis(p_value, inflation * excess / np.maximum(total, 1e-30), df)


@kernel
def between(values: Floats, codes: Ints, n_levels: int) -> Between:
    """Rows whose features are all 0 are gaps."""
    size = len(values)
    sums, grams, powers = (
        np.zeros((n_levels, size)),
        np.zeros((n_levels, size, size)),
        np.zeros((n_levels, 3)),
    )
    skews, own = np.zeros((n_levels, size)), np.empty(size)
    for row in range(len(codes)):
        level, length = codes[row], 0.0
        for j in range(size):
            own[j] = values[j, row]
            length += own[j] * own[j]
        if length > 0:
            powers[level, 0] += 1
            powers[level, 1] += length * length
            powers[level, 2] += length * length * length
            for j in range(size):
                sums[level, j] += own[j]
                skews[level, j] += own[j] * length
                for k in range(size):
                    grams[level, j, k] += own[j] * own[k]
    squares, by_chance, totals = np.zeros(size), np.zeros(size), np.zeros(size)
    second = third = n_rows = 0.0
    for level in range(n_levels):
        count = max(powers[level, 0], 1.0)
        n_rows += powers[level, 0]
        skew = 0.0
        for j in range(size):
            totals[j] += sums[level, j]
            squares[j] += sums[level, j] ** 2 / count
            by_chance[j] += grams[level, j, j] / count
            skew += skews[level, j] ** 2
        square, cube = power_traces(grams[level])
        pairs = max(square - powers[level, 1], 0.0)  # without each row's product with itself
        second += pairs / count**2
        third += (cube * (pairs / (square + 1e-100)) ** 3 + max(skew - powers[level, 2], 0.0) / 2) / count**3
    for j in range(size):
        squares[j] -= totals[j] ** 2 / max(n_rows, 1.0)
    return Between(squares, by_chance, second, max(third, 1e-4 * second**1.5))
