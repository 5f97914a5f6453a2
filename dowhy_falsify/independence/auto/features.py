"""What is left of each variable once the conditioning set is taken out, as a few bounded features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dowhy_falsify.arrays import Floats, Mask
from dowhy_falsify.independence.auto.columns import Column, Levels, Scales
from dowhy_falsify.independence.auto.regression.basis import Basis
from dowhy_falsify.independence.auto.regression.fit import Fit, mean_squares, numeric_fit, plain_fit
from dowhy_falsify.independence.auto.regression.link import remove_link
from dowhy_falsify.independence.auto.regression.steps import remove_steps

_WEIGHTS = (1, 0.85, 0.55)
_MOST_INDICATORS = 12
_CAUTION = 1.0  # the F-ratio up to which a fit is taken for noise
_CURVED = (2.0, 4.0)  # the z-scores between which a variable goes from looking linear to clearly not


@dataclass(frozen=True, eq=False)
class Features:
    """Several variables' features. Those of one variable are adjacent, in the variables' order."""

    values: Floats
    variances: Floats
    sizes: Floats
    """The size of the covariance matrix of each feature's group, by which strengths are scaled."""
    shrinkage: Floats
    """Per variable, the factor by which fitting makes squared products understate a variance."""
    exact: Mask


def width(column: Column) -> int:
    """The number of features."""
    if not column.discrete or column.levels is None:
        return len(_WEIGHTS)
    return 1 if column.levels.count <= 2 else min(column.levels.count, _MOST_INDICATORS)


def numeric_features(columns: Sequence[Scales], basis: Basis) -> Features:
    """Three bounded functions of each residual, which follow its sign, its size, and a wave."""
    fit = numeric_fit(columns, basis)
    t = fit.residual / np.sqrt(mean_squares(fit.residual))[:, None]
    values = np.empty((3 * len(t), t.shape[1]))
    sign, size, wave = values[0::3], values[1::3], values[2::3]
    bell = 4 / (4 + t * t)
    np.multiply(t, np.sqrt(bell), out=sign)
    np.multiply(bell * bell, bell, out=size)
    np.multiply(t, size, out=wave)
    shrinkage = _finish(values, fit, basis)
    if fit.weights is not None:
        values.reshape(len(t), 3, -1)[:] *= fit.weights[:, None]
    weights = np.array(_WEIGHTS * len(t))
    values *= (weights / np.sqrt(mean_squares(values)))[:, None]
    return Features(values, weights**2, weights**2, shrinkage[::3], fit.exact)


def discrete_features(columns: Sequence[Levels], widths: Sequence[int], basis: Basis) -> Features:
    """The residuals of each variable's indicators. Beyond their number, rarer levels share one in turn."""
    indicators = [
        x.codes[basis.rows] % max(count, 2) == np.arange(count)[:, None]
        for x, count in zip(columns, widths, strict=True)
    ]
    fit = plain_fit(np.vstack(indicators, dtype=float), basis)
    values = fit.residual
    shrinkage = _finish(values, fit, basis)
    starts = np.cumsum([0, *widths[:-1]])
    values /= np.repeat(np.sqrt(np.add.reduceat(mean_squares(values), starts)), widths)[:, None]
    sizes = [np.linalg.norm(own @ own.T) / own.shape[1] + 1e-100 for own in np.split(values, starts[1:])]
    exact = np.logical_and.reduceat(fit.exact, starts)
    shrinkage = np.minimum.reduceat(shrinkage, starts)
    return Features(values, mean_squares(values), np.repeat(sizes, widths), shrinkage, exact)


def _finish(values: Floats, fit: Fit, basis: Basis) -> Floats:
    """Take the conditioning set out of the features in turn; in full, if their variable showed any curve."""
    each = len(values) // len(fit.residual)
    if basis.n_columns > 1 and each > 1:
        values -= values.sum(axis=1, keepdims=True) / values.shape[1]
        remove_link(values, fit.fitted, _CAUTION)
    spent, _ = basis.remove(values, _CAUTION, np.interp(fit.curvature, _CURVED, (1, 0)).repeat(each))
    for i in np.flatnonzero(fit.stepped) if each > 1 else ():
        own = fit.fitted[i : i + 1] if basis.n_columns > 1 else fit.fitted[:0]
        remove_steps(values[each * i : each * (i + 1)], basis.bins, own)
    return basis.cells.shrinkage * (1 - np.maximum(spent, fit.spent.repeat(each)) / basis.cells.df)
