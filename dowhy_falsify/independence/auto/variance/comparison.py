"""From the features of some variables to the outcomes of their pairs."""

from collections.abc import Mapping, Sequence

import numpy as np

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.dataset import MIN_ROWS
from dowhy_falsify.independence.auto.anova import analyse
from dowhy_falsify.independence.auto.columns import Column
from dowhy_falsify.independence.auto.features import FEWEST_DF, MOST_INDICATORS, Features, width
from dowhy_falsify.independence.auto.given import Cells, Given
from dowhy_falsify.independence.auto.variance.matches import contingency
from dowhy_falsify.independence.auto.variance.products import FeatureTable, Modifiers, Pairs, compare_products
from dowhy_falsify.independence.batch import Outcomes

_NO_INFLATION = np.ones((MOST_INDICATORS, MOST_INDICATORS))


def n_levels(column: Column) -> int:
    """Of a category with too many for an indicator each; otherwise 0."""
    return (
        column.levels.count
        if column.discrete and column.levels and column.levels.count > MOST_INDICATORS
        else 0
    )


def sides(columns: Sequence[Column], x: Ints, y: Ints) -> Ints:
    """The pairs, with the variable of more levels first. It needs no features if it has very many."""
    counts = np.array([n_levels(column) for column in columns])
    return np.where(counts[y] > counts[x], [y, x], [x, y])


def compare(
    columns: Sequence[Column],
    features: Mapping[int, Features],
    x: Ints,
    y: Ints,
    given: Given,
    level: float | None,
) -> Outcomes:
    """``x`` and ``y`` are positions in ``columns``, as `sides` orders them.

    A pair uses the rows it shares.
    """
    many = np.array([n_levels(column) for column in columns])[x] > 0
    if not many.any():
        return _by_products(columns, features, x, y, given, level)
    found, pairs = Outcomes.blank(len(x)), zip(x[many], y[many], strict=True)
    found[many] = Outcomes.join([_by_levels(columns[a], features.get(b), columns[b]) for a, b in pairs])
    if not many.all():
        found[~many] = _by_products(columns, features, x[~many], y[~many], given, level)
    return found


def compare_one(
    pair: Sequence[Column], features: Sequence[Features], given: Given, inflation: Floats
) -> Outcomes:
    """One pair, with the factors by which related rows raise the variance of each two features' products."""
    if n_levels(pair[0]):
        found = _by_levels(pair[0], features[1], pair[1], max(inflation.mean(axis=0).max(), 1))
    else:
        padded = _NO_INFLATION.copy()
        padded[: len(inflation), : inflation.shape[1]] = inflation
        found = _by_products(
            pair, dict(enumerate(features)), np.array([0]), np.array([1]), given, None, padded
        )
    found.df[:] /= max(inflation[0, 0], 1)
    return found


def _by_products(
    columns: Sequence[Column],
    features: Mapping[int, Features],
    x: Ints,
    y: Ints,
    given: Given,
    level: float | None,
    inflation: Floats = _NO_INFLATION,
) -> Outcomes:
    starts = np.cumsum([0, *map(width, columns)])
    values = np.zeros((starts[-1], columns[0].n_rows), dtype=np.float32)
    n_rows, df, shrinkage, exact, dimensions = np.zeros((5, len(columns)))
    for i, own in features.items():
        values[starts[i] : starts[i + 1], own.given.pattern.rows] = own.values
        n_rows[i], df[i], shrinkage[i], exact[i] = own.given.pattern.n_rows, own.df, own.shrinkage, own.exact
        dimensions[i] = columns[i].discrete and _dimensions(own.values)
    n_rows = np.maximum(n_rows, 1)
    variances = np.vecdot(values, values) / np.repeat(n_rows, np.diff(starts)) + 1e-30
    shared = _shared_rows(columns, x, y, given)
    # A variable that was fitted with more terms than the other keeps less of what they share.
    fewer, more = np.sort([df[x] / n_rows[x], df[y] / n_rows[y]], axis=0)
    pairs = Pairs(x, y, np.maximum(shared, 1.0), np.sqrt(shrinkage[x] * shrinkage[y]) + 1e-30, inflation)
    table = FeatureTable(values, starts, variances, dimensions)
    p_value, sizes = compare_products(table, pairs, Modifiers.of(given, values.shape[1]), level)
    strength = np.sqrt(np.minimum(sizes.squared_strength * more / (fewer + 1e-30), 1))
    found = Outcomes.of(p_value, strength, shared, fewer * shared, sizes.sign, dimensions[x], dimensions[y])
    return found.mark((exact[x] + exact[y]) > 0, FEWEST_DF)


def _by_levels(category: Column, other: Features | None, column: Column, inflation: float = 1) -> Outcomes:
    if other is None:
        found = Outcomes.blank(1)
        found.n_rows[:], found.df[:] = MIN_ROWS, 0
        return found.mark(np.zeros(1, dtype=bool), FEWEST_DF)
    assert category.levels is not None
    rows, values = other.given.pattern.rows, other.values
    n_rows = values.shape[1]
    if category.filled is not None:
        values, n_rows = values * category.filled[rows], int(category.filled[rows].sum())
    levels = Cells.of([category.levels.codes[rows]], values.shape[1])
    tail, shares, df = analyse(values, levels, other.given.layers, inflation=inflation)
    dimensions = _dimensions(values) if column.discrete else 1.0
    # The first feature leads. Another must beat what chance gives it.
    beyond = shares - (np.arange(len(shares)) > 0) * 3 * np.sqrt(2 * df) / max(n_rows, 1)
    explained = (
        np.average(shares, weights=np.vecdot(values, values) + 1e-30) if column.discrete else beyond.max()
    )
    p_value, share, left = np.array([[tail, max(explained, 0), other.df * n_rows / values.shape[1]]]).T
    strength = np.sqrt(np.minimum(share, 1))
    if count := n_levels(column):  # each shared indicator shows an equal part of the whole table's link
        share = np.maximum(share - 2 * np.sqrt(2 * df / dimensions) / max(n_rows, 1), 0)
        strength, df, dimensions = contingency(share * (count - 1)), df * (count - 1) ** 2 / dimensions, 1.0
    found = Outcomes.of(p_value, strength, np.array([n_rows]), left, 0, df, dimensions)
    return found.mark(np.array([other.exact or not df]), FEWEST_DF)


def _dimensions(values: Floats) -> float:
    gram = values @ values.T
    return float(gram.trace() ** 2 / (np.vdot(gram, gram) + 1e-200)) or 1.0


def _shared_rows(columns: Sequence[Column], x: Ints, y: Ints, given: Given) -> Ints:
    gappy = [i for i, column in enumerate(columns) if column.filled is not None]
    if not gappy:
        return np.full(len(x), given.pattern.n_rows)
    masks = np.ones((len(gappy) + 1, given.pattern.n_rows), dtype=np.float32)
    place = np.full(len(columns), -1)
    place[gappy] = np.arange(len(gappy))
    masks[:-1] = [own[given.pattern.rows] for column in columns if (own := column.filled) is not None]
    return (masks @ masks.T).astype(int)[place[x], place[y]]
