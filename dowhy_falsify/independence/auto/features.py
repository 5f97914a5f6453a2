"""Step two: what is left of each variable after its regression, as a few bounded features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.dataset import MIN_ROWS
from dowhy_falsify.independence.auto.anova import analyse
from dowhy_falsify.independence.auto.columns import Column, Levels
from dowhy_falsify.independence.auto.given import Given, Pattern
from dowhy_falsify.independence.auto.regression.basis import Basis
from dowhy_falsify.independence.auto.regression.fit import Fit, mean_squares, numeric_fit, plain_fit
from dowhy_falsify.independence.auto.regression.link import remove_link
from dowhy_falsify.independence.auto.regression.steps import remove_steps

MOST_INDICATORS = 12
FEWEST_DF = 5
_WEIGHTS = np.array([1, 0.85, 0.55])  # these level the power on linear, quadratic and wavy links
_CAUTION = 1.0  # the F-ratio up to which a fit is taken for noise
_CURVED = (2.0, 4.0)  # the z-scores between which a variable goes from looking linear to clearly not
_CACHED_VALUES = 32_000  # rows times variables in one pass: the work stays in the processor's cache
_FEWEST_AT_ONCE = 3  # variables; with fewer, reading the basis costs more than multiplying it
_INTERACTS = 0.05  # the level at which additive effects give way to finer cells


class Features(NamedTuple):
    """One variable's, on the rows of ``given``."""

    values: Floats
    given: Given
    df: float
    shrinkage: float
    """The factor by which fitting makes squared products understate a variance."""
    exact: bool = False
    """Whether the conditioning set fixes the variable."""
    curved: bool = False
    stepped: bool = False
    tangled: bool = False
    """Whether it needed the bumps, which follow several columns at once."""
    fitted: Floats = np.zeros(0)
    rough: Floats = np.zeros(0)
    """What the smooth part of its regression left."""


def width(column: Column) -> int:
    """The number of features."""
    if not column.discrete or column.levels is None:
        return len(_WEIGHTS)
    return 1 if column.levels.count <= 2 else min(column.levels.count, MOST_INDICATORS)


def bounded(residuals: Floats) -> Floats:
    """Three functions of each residual, which follow its sign, its size, and a wave."""
    t = residuals / np.sqrt(mean_squares(residuals))[:, None]
    values = np.empty((3 * len(t), t.shape[1]))
    sign, size, wave = values[0::3], values[1::3], values[2::3]
    bell = 4 / (4 + t * t)
    np.multiply(t, np.sqrt(bell), out=sign)
    np.multiply(bell * bell, bell, out=size)
    np.multiply(t, size, out=wave)
    return values


def indicators(levels: Levels, rows: slice | Ints) -> Floats:
    """Scaled as in Pearson's test, but for very rare levels.

    Beyond their number, levels share one in turn.
    """
    if levels.count <= 2:
        return levels.codes[None, rows] * 1.0
    count = min(levels.count, MOST_INDICATORS)
    marks = levels.codes[rows] % count == np.arange(count)[:, None]
    return marks / np.sqrt((marks.sum(axis=1, keepdims=True) + MIN_ROWS) / marks.shape[1])


def scaled(values: Floats, discrete: bool) -> Floats:
    """Indicators' variances sum to 1, and the bounded features' are the squares of their weights."""
    squares = mean_squares(values)
    return values * (1 / np.sqrt(squares.sum()) if discrete else (_WEIGHTS / np.sqrt(squares))[:, None])


def features_of(
    columns: Sequence[Column], wanted: Sequence[int], given: Given
) -> Iterator[tuple[int, Features]]:
    """Each variable is regressed on all the rows that it has. One with too few is left out."""
    patterns: dict[bytes | None, tuple[Pattern, list[int]]] = {}
    for i in wanted:
        own = (
            given.pattern
            if columns[i].filled is None
            else Pattern.of([given.pattern.filled, columns[i].filled], 0)
        )
        patterns.setdefault(None if own.n_rows == given.pattern.n_rows else own.key, (own, []))[1].append(i)
    for key, (pattern, members) in patterns.items():
        if pattern.n_rows >= MIN_ROWS:
            yield from _on_rows(
                columns, members, given if key is None else Given.split(given.columns, pattern)
            )


def _on_rows(columns: Sequence[Column], members: list[int], given: Given) -> Iterator[tuple[int, Features]]:
    """A variable whose features still differ between sparse cells is fitted again, with finer ones."""
    basis, again = Basis(given), defaultdict(list)
    if basis.df < FEWEST_DF:
        return
    step = max(_FEWEST_AT_ONCE, _CACHED_VALUES // given.pattern.n_rows)
    for discrete in (False, True):
        alike = [i for i in members if columns[i].discrete == discrete]
        for some in (alike[start : start + step] for start in range(0, len(alike), step)):
            for i, found in zip(some, _fitted([columns[i] for i in some], basis), strict=True):
                if len(given.layers) > 1 and not found.exact and (needed := _interactions(found)) is not None:
                    again[needed].append(i)
                else:
                    yield i, found
    for needed, some in again.items():
        yield from _on_rows(columns, some, given.finer(needed))


def _interactions(found: Features) -> tuple[int, ...] | None:
    """Those that a variable shows: none if only the full cells do, and None if they do not either."""
    given, pairs = found.given, found.given.interactions
    p_values = [analyse(found.values, cells, (), count).p_value for cells, count in pairs]
    if shown := tuple(i for i, p_value in enumerate(p_values) if p_value * len(pairs) <= _INTERACTS):
        return shown
    rest = len(given.cells.sizes) - given.n_effects
    if given.pattern.n_rows - len(given.cells.sizes) < 2 * FEWEST_DF:
        return None
    return () if analyse(found.values, given.cells, (), rest).p_value <= _INTERACTS else None


def _fitted(columns: Sequence[Column], basis: Basis) -> Iterator[Features]:
    """The columns are all discrete, or all not."""
    given, discrete = basis.given, columns[0].discrete
    if discrete:
        fit = plain_fit(np.vstack([indicators(x.levels, basis.rows) for x in columns if x.levels]), basis)
    else:
        fit = numeric_fit([x.scales for x in columns if x.scales], basis)
    values, each = (fit.residual, 1) if discrete else (bounded(fit.residual), 3)
    spent, bumps = _finish(values, fit, basis)
    spent, bumps = (
        np.maximum(spent, fit.smooth.spent.repeat(each)),
        np.maximum(bumps, fit.smooth.bumps.repeat(each)),
    )
    if not discrete and fit.weights is not None:
        values *= fit.weights.repeat(each, axis=0)
    curved, start = fit.smooth.curvature > _CURVED[0], 0
    for column in columns:
        own = slice(start, start := start + width(column))
        fits, df = slice(own.start // each, own.stop // each), given.df - spent[own.start]
        yield Features(
            scaled(values[own], discrete),
            given,
            df,
            given.shrinkage * df / given.df,
            exact=bool(fit.exact[fits].all()),
            curved=bool(curved[fits].any()),
            stepped=bool(fit.stepped[fits].any()),
            tangled=bool(bumps[own].max() > _CURVED[1]),
            fitted=fit.fitted[fits.start],
            rough=fit.smooth.residual[fits.start],
        )


def _finish(values: Floats, fit: Fit, basis: Basis) -> tuple[Floats, Floats]:
    """Take the conditioning set out of the features in turn; in full, if their variable showed any curve."""
    each = len(values) // len(fit.residual)
    if basis.n_columns > 1 and each > 1:
        values -= values.sum(axis=1, keepdims=True) / values.shape[1]
        remove_link(values, fit.fitted, _CAUTION)
    spent, z_scores = basis.remove(
        values, _CAUTION, np.interp(fit.smooth.curvature, _CURVED, (1, 0)).repeat(each)
    )
    for i in np.flatnonzero(fit.stepped) if each > 1 else ():
        own = fit.fitted[i : i + 1] if basis.n_columns > 1 else fit.fitted[:0]
        remove_steps(values[each * i : each * (i + 1)], basis.bins, own)
    return spent, z_scores[:, -1]
