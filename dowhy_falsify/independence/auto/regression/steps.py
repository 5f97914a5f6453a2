"""What smooth terms cannot follow: a jump at a threshold, a rounded value, an effect of a numeric code.

The rows are cut into small bins along each conditioning column and along the variable's own fit. Where a
bin's residuals lean one way, their mean is taken out. Where they are far larger than elsewhere, as next to
a jump, their weight is lowered: another variable with the same jump would be misfitted on the same rows.
"""

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, kernel
from dowhy_falsify.independence.auto.regression.link import centre_and_scale, squashed

_ROWS_PER_BIN = 8
_ALL_BINS = 2.0  # the z-score of all bins' means together from which they are taken out
_ONE_BIN = 9.0  # the squared z-score from which a single one is
_CROWDED = 3.0  # the mean square, relative to all rows, from which a bin's weight falls


def bins_along(ranks: Floats) -> Ints:
    """The bin of each row, for ranks from -0.5 to 0.5."""
    count = _count(ranks.shape[1])
    return np.minimum(np.rint(ranks.astype(float) * count) + count // 2, count - 1).astype(np.uint32)


def remove_steps(values: Floats, bins: Ints, fitted: Floats) -> tuple[Floats, Floats]:
    """Subtract the bins' means in place. Each row of ``fitted`` serves an equal number of adjacent variables.

    Returns each variable's weights for the rows, and the squares taken out in units of its variance.
    """
    weights, removed = np.ones(values.shape), np.zeros(len(values))
    _remove(values, bins, fitted, np.empty((4, _count(values.shape[1]))), weights, removed)
    return weights, removed


def _count(n_rows: int) -> int:
    return n_rows // _ROWS_PER_BIN | 1  # odd, so that the bins mirror when a column changes sign


@kernel
def _remove_along(target: Floats, bins: Ints, sums: Floats, weights: Floats) -> float:
    count, total, square, weight = sums[0], sums[1], sums[2], sums[3]
    for b in range(len(count)):
        count[b] = total[b] = square[b] = 0.0
    for row in range(len(target)):
        count[bins[row]] += 1
        total[bins[row]] += target[row]
        square[bins[row]] += target[row] * target[row]
    filled = between = squares = 0.0
    for b in range(len(count)):
        if count[b]:
            filled += 1
            between += total[b] * total[b] / count[b]
            squares += square[b]
    variance = abs(squares - between) / (len(target) - filled) + 1e-100
    z_score = (between / filled / variance - 1) * np.sqrt(filled / 2)
    spared = _ALL_BINS / z_score if z_score > _ALL_BINS else 1.0
    removed = 0.0
    for b in range(len(count)):
        mean = total[b] / (count[b] + 1e-100)
        own = _ONE_BIN * variance / (mean * total[b] + 1e-100)
        left = own if own < spared else spared
        gain = (1 - left**4) * mean * total[b]
        total[b], square[b] = (1 - left * left) * mean, square[b] - gain
        removed += gain
    changed = removed > 0
    for b in range(len(count)):
        allowed = _CROWDED * (squares - removed) / len(target) * count[b]
        weight[b] = (allowed / square[b]) ** 2 if square[b] > allowed >= 0 else 1.0
        changed = changed or weight[b] < 1
    for row in range(len(target) if changed else 0):
        target[row] -= total[bins[row]]
        weights[row] = weight[bins[row]] if weight[bins[row]] < weights[row] else weights[row]
    return removed / variance


@kernel
def _remove(
    values: Floats, bins: Ints, fitted: Floats, sums: Floats, weights: Floats, removed: Floats
) -> None:
    own = np.empty(values.shape[1], dtype=np.uint32)
    for variable in range(len(values)):
        for column in range(len(bins)):
            removed[variable] += _remove_along(values[variable], bins[column], sums, weights[variable])
        if len(fitted):
            index = fitted[variable * len(fitted) // len(values)]
            mean, scale = centre_and_scale(index)
            for row in range(len(index)):
                own[row] = np.uint32(squashed((index[row] - mean) * scale) * sums.shape[1])
            removed[variable] += _remove_along(values[variable], own, sums, weights[variable])
