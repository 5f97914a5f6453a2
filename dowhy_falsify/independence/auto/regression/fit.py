"""A variable's regression on the conditioning set: a line, a curve along it, the basis, then steps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats, Mask
from dowhy_falsify.independence.auto.columns import Scales
from dowhy_falsify.independence.auto.regression.basis import Basis
from dowhy_falsify.independence.auto.regression.link import best_link, remove_link
from dowhy_falsify.independence.auto.regression.steps import remove_steps
from dowhy_falsify.independence.partial_correlation import NO_VARIANCE

_CAUTION = 1.3  # the F-ratio up to which a fit is taken for noise
_RAW_IF_BELOW = 0.97  # times the other scale's mean absolute residual
# A curve this sure, and this large beside the residual, is fitted with care.
_STEEP_Z, _STEEP_SHARE = 5.0, 0.15
_STEPPED = 15.0, 0.005  # variances that the bins took out, and more for each row, since chance takes some


class Smooth(NamedTuple):
    """The smooth part of one regression per row of each array."""

    residual: Floats
    spent: Floats
    """Degrees of freedom."""
    curvature: Floats
    """The largest z-score of any non-linear part of the fit."""
    bumps: Floats
    """That of the bumps alone."""
    least: Floats
    """The least variance left at any stage."""


class Fit(NamedTuple):
    """One regression per row of each array."""

    smooth: Smooth
    residual: Floats
    fitted: Floats
    exact: Mask
    """Whether the conditioning set fixes the variable."""
    stepped: Mask
    weights: Floats | None
    """See `remove_steps`."""


def numeric_fit(columns: Sequence[Scales], basis: Basis) -> Fit:
    """Regress each column on both its scales, unless it is normal as it is, and keep the better fit.

    Sums of skewed causes are simple only on the raw scale, and products only on the other.
    """
    count = len(columns)
    twice, skewed = np.flatnonzero([not x.normal for x in columns]), [x for x in columns if not x.normal]
    targets = np.array([x.raw[basis.rows] for x in columns] + [x.score[basis.rows] for x in skewed])
    smooth = _smooth_fit(targets, basis)
    left = np.abs(smooth.residual).sum(axis=1)
    on_score = left[twice] >= _RAW_IF_BELOW * left[count:] * [x.spread for x in skewed]
    best = np.arange(count)
    best[twice[on_score]] = count + np.flatnonzero(on_score)
    # One huge value must not make the rest of a column look like rounding.
    exact = smooth.least[:count] < NO_VARIANCE * np.array([max(x.bulk**2, 1e-9) for x in columns])
    exact[twice] |= smooth.least[count:] < NO_VARIANCE
    return _local_fit(targets[best], Smooth(*(own[best] for own in smooth)), exact, basis)


def plain_fit(targets: Floats, basis: Basis) -> Fit:
    """Regress each row of ``targets`` as it is."""
    smooth = _smooth_fit(targets, basis)
    return _local_fit(targets, smooth, smooth.least < NO_VARIANCE, basis)


def mean_squares(values: Floats) -> Floats:
    return np.vecdot(values, values) / values.shape[1] + 1e-100


def _smooth_fit(targets: Floats, basis: Basis) -> Smooth:
    residual = basis.linear_residual(targets)
    after_line = mean_squares(residual)
    curvature: Floats = np.zeros(len(targets))
    curve = None
    if basis.n_columns > 1:
        curve, line = residual.copy(), targets - residual
        curvature = remove_link(residual, line, _CAUTION)
        steep = (curvature > _STEEP_Z) & (after_line > (1 + _STEEP_SHARE) * mean_squares(residual))
        for i in np.flatnonzero(steep & (after_line > NO_VARIANCE)):
            residual[i] = best_link(targets[i], line[i], basis.linear_terms)
        curve -= residual
        del line
    spent, z_scores = basis.remove(residual, _CAUTION, np.ones(len(targets)), curve)
    least = np.minimum(after_line, mean_squares(residual))
    return Smooth(residual, spent, np.maximum(curvature, z_scores.max(axis=1)), z_scores[:, -1], least)


def _local_fit(targets: Floats, smooth: Smooth, exact: Mask, basis: Basis) -> Fit:
    residual, fitted = smooth.residual.copy(), targets - smooth.residual
    if not basis.n_columns:
        return Fit(smooth, residual, fitted, exact, np.zeros(len(targets), dtype=bool), None)
    if basis.n_columns > 1:
        remove_link(residual, fitted, _CAUTION)
    weights, removed = remove_steps(residual, basis.bins, fitted if basis.n_columns > 1 else fitted[:0])
    return Fit(
        smooth, residual, fitted, exact, removed > _STEPPED[0] + _STEPPED[1] * targets.shape[1], weights
    )
