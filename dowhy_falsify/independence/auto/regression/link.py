"""A spline of each variable on one number per row, such as its own first fit.

Most mechanisms are a curve applied to a weighted sum of the causes. That curve takes few terms here, and
far more than the data could support in a basis that serves every variable.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from dowhy_falsify.arrays import Floats, Ints, kernel

_BINS = 16  # at 1,000 rows
_REACH = 1.7  # standard deviations of the index; the larger, the more knots lie in its tails
_MOST_TURNS = 3


class Spline(NamedTuple):
    """A linear spline on one index: each row's bin and way across it, and the tridiagonal normal
    equations.
    """

    knots: Floats
    bins: Ints
    way: Floats
    diagonal: Floats
    beside: Floats
    heights: Floats
    """Of the latest fit."""

    @classmethod
    def for_rows(cls, n_rows: int) -> "Spline":
        knots = _knots(max(2, int(_BINS * (n_rows / 1000) ** 0.3)))
        return cls(knots, np.empty(n_rows, np.uint32), np.empty(n_rows), *np.empty((3, len(knots))))


def remove_link(values: Floats, index: Floats, caution: float) -> Floats:
    """Subtract in place from the rows of ``values`` their linear splines on the rows of ``index``.

    Each index serves an equal number of adjacent rows. The fit is shrunk as in `Basis.remove`. Returns
    each fit's z-score.
    """
    return _remove(values, index, caution, Spline.for_rows(values.shape[1]))


def best_link(target: Floats, index: Floats, terms: Floats) -> Floats:
    """The residual of one variable's spline, after Gauss-Newton steps turn the index within ``terms``.

    A least-squares line points the right way only roughly where the curve is steep or bends back.
    """
    best, spline = target, Spline.for_rows(len(target))
    for turn in range(_MOST_TURNS + 1):
        residual = target[None].copy()
        _remove(residual, index[None], 0.0, spline)
        gain = (best @ best) / (residual[0] @ residual[0] + 1e-100)
        best = residual[0] if gain > 1 else best
        if gain < 1.02 or turn == _MOST_TURNS or not len(terms):
            break
        slopes = np.diff(spline.heights) / np.diff(spline.knots) * centre_and_scale(index)[1] / _REACH
        tangents = terms * slopes.take(spline.bins)
        gram = tangents @ tangents.T
        gram.flat[:: len(gram) + 1] += 1e-6 * gram.trace() + 1e-100
        index = index + dposv(gram, tangents @ residual[0])[1] @ terms
    return best


@cache
def _knots(n_bins: int) -> Floats:
    """Evenly spaced on the scale of `squashed`, on which a row's bin is found without a search."""
    even = np.clip(np.linspace(-1, 1, n_bins + 1), -0.999, 0.999)
    return even / np.sqrt(1 - even**2)


@kernel
def squashed(t: float) -> float:
    """An increasing map into (0, 1)."""
    return 0.5 + 0.4999999 * t / np.sqrt(1 + t * t)


@kernel
def centre_and_scale(index: Floats) -> tuple[float, float]:
    """The mean, and one over the standard deviation."""
    total = squares = 0.0
    for row in range(len(index)):
        total += index[row]
        squares += index[row] * index[row]
    mean = total / len(index)
    return mean, 1 / np.sqrt(abs(squares / len(index) - mean * mean) + 1e-12)


@kernel
def _place(index: Floats, spline: Spline) -> None:
    """Find each row's bin and its way across it, and factorise the tridiagonal normal equations."""
    knots, bins, way, diagonal, beside, _ = spline
    mean, scale = centre_and_scale(index)
    for row in range(len(index)):
        way[row] = t = (index[row] - mean) * scale / _REACH
        bins[row] = np.uint32(squashed(t) * (len(knots) - 1))
    for knot in range(len(knots)):
        diagonal[knot], beside[knot] = 1e-6, 0.0
    for row in range(len(index)):
        left, right = bins[row], bins[row] + np.uint32(1)
        way[row] = up = (way[row] - knots[left]) / (knots[right] - knots[left])
        diagonal[left] += (1 - up) * (1 - up)
        diagonal[right] += up * up
        beside[left] += (1 - up) * up
    for knot in range(1, len(knots)):
        diagonal[knot] -= beside[knot - 1] * beside[knot - 1] / diagonal[knot - 1]


@kernel
def _remove(values: Floats, index: Floats, caution: float, spline: Spline) -> Floats:
    knots, bins, way, diagonal, beside, fit = spline
    n_rows, n_knots, each, z_scores = (
        values.shape[1],
        len(knots),
        len(values) // len(index),
        np.zeros(len(values)),
    )
    for variable in range(len(values)):
        if variable % each == 0:
            _place(index[variable // each], spline)
        target = values[variable]
        for knot in range(n_knots):
            fit[knot] = 0.0
        squares = explained = above = 0.0
        for row in range(n_rows):
            fit[bins[row]] += (1 - way[row]) * target[row]
            fit[bins[row] + np.uint32(1)] += way[row] * target[row]
            squares += target[row] * target[row]
        for knot in range(n_knots):
            if knot:
                fit[knot] -= beside[knot - 1] / diagonal[knot - 1] * fit[knot - 1]
            explained += fit[knot] * fit[knot] / diagonal[knot]
        for knot in range(n_knots - 1, -1, -1):
            above = fit[knot] = (fit[knot] - beside[knot] * above) / diagonal[knot]
        ratio = explained * (n_rows - n_knots) / ((abs(squares - explained) + 1e-100) * (n_knots - 1))
        z_scores[variable] = (ratio - 1) * np.sqrt((n_knots - 1) / 2)
        if ratio > caution:
            share = 1 - (caution / ratio) * (caution / ratio)
            for row in range(n_rows):
                low, high = fit[bins[row]], fit[bins[row] + np.uint32(1)]
                target[row] -= share * (low + way[row] * (high - low))
    return z_scores
