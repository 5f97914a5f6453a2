"""The test of statements with a numeric column in them: from columns to features to p-values."""

from collections.abc import Iterator, Sequence

import numpy as np

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.dataset import MIN_ROWS, standardised
from dowhy_falsify.independence.auto.columns import Column
from dowhy_falsify.independence.auto.features import Features, discrete_features, numeric_features, width
from dowhy_falsify.independence.auto.given import Given, by_pattern, shared_rows
from dowhy_falsify.independence.auto.regression.basis import Basis
from dowhy_falsify.independence.auto.variance.products import FeatureTable, compare_products
from dowhy_falsify.independence.batch import Outcomes

_FEWEST_DF = 5
_MOST_INTERACTIONS = 8
_INTERACTION_WEIGHT = 0.3
_CACHED_VALUES = 32_000  # rows times variables in one pass: the work stays in the processor's cache
_FEWEST_AT_ONCE = 3  # variables; with fewer, reading the basis costs more than multiplying it


def compare_smoothly(
    columns: Sequence[Column], x: Ints, y: Ints, given: Given, n_rows: int, level: float | None
) -> Outcomes:
    """``x`` and ``y`` are positions in ``columns``.

    Each variable is regressed on all the rows that it has, and a pair is compared on those that it shares.
    """
    starts = np.cumsum([0, *map(width, columns)])
    values = np.zeros((starts[-1], n_rows), dtype=np.float32)
    variances, sizes = np.ones((2, len(values)))
    shrinkage, df_per_row = np.ones((2, len(columns)))
    exact = np.zeros(len(columns), dtype=bool)
    patterns = by_pattern(columns, given.pattern)
    for pattern in patterns:
        if pattern.n_rows < MIN_ROWS:
            continue
        basis = Basis(
            given if pattern.n_rows == given.pattern.n_rows else Given.split(given.columns, pattern)
        )
        df_per_row[pattern.members] = basis.df / pattern.n_rows
        if basis.df < _FEWEST_DF:
            continue
        for some, found in _features(columns, pattern.members, basis):
            places = np.array([place for i in some for place in range(starts[i], starts[i + 1])])
            values[places if pattern.filled is None else places[:, None], pattern.rows] = found.values
            variances[places], sizes[places] = found.variances, found.sizes
            shrinkage[some], exact[some] = found.shrinkage, found.exact

    shared = shared_rows(patterns, x, y, n_rows)
    table = FeatureTable(values, starts, np.array([column.discrete for column in columns]), variances, sizes)
    pairs = x, y, np.maximum(shared, 1.0), np.sqrt(shrinkage[x] * shrinkage[y])
    p_value, strength = compare_products(table, _interactions(given, n_rows), *pairs, level)
    df: Floats = np.minimum(df_per_row[x], df_per_row[y]) * shared.astype(float)
    outcomes = Outcomes.of(p_value, strength, shared, df)
    return outcomes.mark(exact[x] | exact[y], too_few_rows=(shared < MIN_ROWS) | (df < _FEWEST_DF))


def _features(
    columns: Sequence[Column], members: list[int], basis: Basis
) -> Iterator[tuple[list[int], Features]]:
    step = max(_FEWEST_AT_ONCE, _CACHED_VALUES // len(basis.cells.of_row))
    for start in range(0, len(members), step):
        some = {i: columns[i] for i in members[start : start + step]}
        if scales := {i: c.scales for i, c in some.items() if c.scales and not c.discrete}:
            yield list(scales), numeric_features(list(scales.values()), basis)
        if levels := {i: c.levels for i, c in some.items() if c.levels and c.discrete}:
            yield (
                list(levels),
                discrete_features(list(levels.values()), [width(some[i]) for i in levels], basis),
            )


def _interactions(given: Given, n_rows: int) -> Floats:
    """One centred function of each conditioning column, to see a dependence that changes sign with it."""
    count = len(given.numeric) + len(given.cells.factors)
    if not 0 < count <= _MOST_INTERACTIONS:
        return np.zeros((0, n_rows), dtype=np.float32)
    ranks = [z.rank * np.float32(np.sqrt(12)) for z in given.numeric]
    commonest = [standardised((z.codes == 0) * 1.0) for z in given.cells.factors]
    return np.array(ranks + commonest, dtype=np.float32) * np.float32(_INTERACTION_WEIGHT / np.sqrt(count))
