"""Whether two variables' features are correlated, over all rows or in a way that changes with those given.

Under independence each product of a feature of ``x`` and a feature of ``y`` has mean zero, also when weighted
by a function of the conditioning set. The main statistic is the sum of their squared totals.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri

from dowhy_falsify.arrays import Floats, Ints, kernel
from dowhy_falsify.independence.auto.anova import between
from dowhy_falsify.independence.auto.given import Given
from dowhy_falsify.independence.auto.moments import Moments, no_moments, power_traces

_ROWS_AT_ONCE = 512
_CHANCE = 4.0
"""A squared correlation other than the leading one must exceed this many times 1 / n to count as strength."""
_CHANGING = 0.15
"""The share of the level that goes to a changing link. It costs a steady one about 2 points of power."""
_MOST_MODIFIERS = 8


class FeatureTable(NamedTuple):
    """Variable ``v`` has the features ``values[starts[v] : starts[v + 1]]``, which are 0 at its gaps."""

    values: Floats
    starts: Ints
    variances: Floats
    dimensions: Floats
    """For each variable, how many its indicators span; 0 for a numeric one."""


class Pairs(NamedTuple):
    x: Ints
    y: Ints
    n_rows: Floats
    shrinkage: Floats
    """The factor by which summed squared products understate the variance of their sum."""
    inflation: Floats
    """A further one for each two features, by which related rows raise it."""


class Modifiers(NamedTuple):
    """What a link may change with: centred ranks of numeric columns, and the codes of discrete ones."""

    ranks: Floats
    codes: Ints
    n_levels: Ints

    @classmethod
    def of(cls, given: Given, n_rows: int) -> "Modifiers":
        few = len(given.numeric) + len(given.factors) <= _MOST_MODIFIERS
        ranks, codes = [z.rank for z in given.numeric * few], [z.codes for z in given.factors * few]
        if len(codes) > 1 and len(given.cells.sizes) < given.pattern.n_rows / 2:
            codes.append(np.zeros(n_rows, dtype=np.int32))
            codes[-1][given.pattern.rows] = given.cells.of_row
        counts = np.array([own.max() + 1 for own in codes], dtype=np.int64)
        return cls(
            np.array(ranks, np.float32).reshape(-1, n_rows),
            np.array(codes, np.int32).reshape(-1, n_rows),
            counts,
        )


class Sizes(NamedTuple):
    squared_strength: Floats
    sign: Floats


def compare_products(
    table: FeatureTable, pairs: Pairs, modifiers: Modifiers, level: float | None
) -> tuple[Floats, Sizes]:
    """The p-values and sizes. The steady link and the changing ones share the level, as in Bonferroni's."""
    n_modifiers = len(modifiers.ranks) + len(modifiers.codes)
    steady = 1 - _CHANGING * bool(n_modifiers)
    # At the usual levels, a standardised chi-square's quantile lies between the normal's and that for one
    # degree of freedom. Outside those bounds the costly covariance of the products is not needed.
    clear = (-1e30, 1e30)
    if level is not None and level <= 0.05:
        clear = (float(-ndtri(level * steady)), float(1.02 * chdtri(1, level * steady)))
    moments, sizes = _steady(table, pairs, *clear)
    p_value = moments.p_value() / steady
    if n_modifiers:
        changing = _changing(table, pairs, modifiers, sizes).p_value().reshape(-1, n_modifiers)
        p_value = np.minimum(p_value, changing.min(axis=1) * n_modifiers / _CHANGING)
    return np.minimum(p_value, 1), sizes


@kernel
def _covariance(a: Floats, b: Floats) -> Floats:
    size = len(a) * len(b)
    products, covariance = np.empty((size, _ROWS_AT_ONCE)), np.zeros((size, size))
    for start in range(0, a.shape[1], _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, a.shape[1])
        for i in range(size):
            first, second = a[i // len(b), start:stop], b[i % len(b), start:stop]
            for row in range(stop - start):
                products[i, row] = np.float64(first[row]) * second[row]
            for j in range(i + 1):
                total = 0.0
                for row in range(stop - start):
                    total += products[i, row] * products[j, row]
                covariance[i, j] += total
                covariance[j, i] = covariance[i, j]
    return covariance


@kernel
def _steady(
    table: FeatureTable, pairs: Pairs, clearly_holds: float, clearly_fails: float
) -> tuple[Moments, Sizes]:
    moments, sizes = no_moments(len(pairs.x)), Sizes(np.zeros(len(pairs.x)), np.zeros(len(pairs.x)))
    fits = np.empty((3, 3))
    for pair in range(len(pairs.x)):
        x, y, n = pairs.x[pair], pairs.y[pair], pairs.n_rows[pair]
        from_x, from_y, of_x, of_y = (
            table.starts[x],
            table.starts[y],
            table.dimensions[x],
            table.dimensions[y],
        )
        a, b = table.values[from_x : table.starts[x + 1]], table.values[from_y : table.starts[y + 1]]
        statistic = observed = expected = diagonal = leading = 0.0
        fits[:] = 0.0
        for j in range(len(a)):
            for k in range(len(b)):
                total = squares = 0.0
                for row in range(a.shape[1]):
                    product = np.float64(a[j, row]) * b[k, row]
                    total += product
                    squares += product * product
                statistic += total * total / pairs.inflation[j, k]
                observed += squares
                diagonal += squares * squares
                u, v = table.variances[from_x + j], table.variances[from_y + k]
                expected += n * u * v
                # A discrete variable's indicators count together, and their variances sum to 1.
                fits[0 if of_x else j, 0 if of_y else k] += (
                    total * total / ((1 if of_x else u) * (1 if of_y else v))
                )
                leading = leading if j or k else total
        # As in Cramér's V and a multiple correlation, less what chance gives beyond one degree of freedom.
        most, fewest = max(of_x, of_y, 1.0), max(min(of_x, of_y), 1.0)
        for i in range(9):
            chance = most * fewest - 1 + (_CHANCE * np.sqrt(most * fewest) if i else 0.0)
            fit = (
                fits[i // 3, i % 3] * most / (n * n)
                - chance / (n * fewest * pairs.shrinkage[pair]) * pairs.inflation[i // 3, i % 3]
            )
            if fit > sizes.squared_strength[pair]:
                sizes.squared_strength[pair], sizes.sign[pair] = fit, 0.0 if i else np.sign(leading)
        # With rare values, a product can be small on every row seen yet large on rows that might have been.
        statistic *= pairs.shrinkage[pair] * min(observed / (expected + 1e-200), 1.0)
        second, third = observed * observed, observed * observed * observed
        if statistic < observed + clearly_holds * np.sqrt(2 * diagonal):
            statistic = 0.0
        elif statistic < clearly_fails * observed:
            second, third = power_traces(_covariance(a, b))
        moments.statistic[pair], moments.first[pair] = statistic, observed
        moments.second[pair], moments.third[pair] = second, third
    return moments, sizes


@kernel
def _changing(table: FeatureTable, pairs: Pairs, modifiers: Modifiers, sizes: Sizes) -> Moments:
    """One test for each pair and modifier, of the first features' product.

    It raises the ``sizes`` in place.
    """
    n_ranks, each = len(modifiers.ranks), len(modifiers.ranks) + len(modifiers.codes)
    moments, product = no_moments(len(pairs.x) * each), np.empty((1, table.values.shape[1]), dtype=np.float32)
    for pair in range(len(pairs.x)):
        from_x, from_y, n = table.starts[pairs.x[pair]], table.starts[pairs.y[pair]], pairs.n_rows[pair]
        shrinkage = pairs.shrinkage[pair] / pairs.inflation[0, 0]
        scale, observed = 1 / np.sqrt(table.variances[from_x] * table.variances[from_y] + 1e-30), 0.0
        for row in range(product.shape[1]):
            product[0, row] = table.values[from_x, row] * table.values[from_y, row] * scale
            observed += product[0, row] * product[0, row]
        for i in range(each):
            if i < n_ranks:
                total = first = 0.0
                for row in range(product.shape[1]):
                    weighted = product[0, row] * modifiers.ranks[i, row]
                    total += weighted
                    first += weighted * weighted
                statistic, second, third = total * total, first * first, first * first * first
                fit = (statistic / (first + 1e-30) - 2 * _CHANCE) / n
            else:
                found = between(product, modifiers.codes[i - n_ranks], modifiers.n_levels[i - n_ranks])
                statistic, first, second, third = (
                    found.squares[0],
                    found.by_chance[0],
                    found.second,
                    found.third,
                )
                fit = (statistic - first / shrinkage - _CHANCE * np.sqrt(2 * second)) / max(observed, n)
            moments.statistic[pair * each + i] = statistic * shrinkage * min(observed / n, 1.0)
            moments.first[pair * each + i], moments.second[pair * each + i] = first, second
            moments.third[pair * each + i] = third
            if fit > sizes.squared_strength[pair]:
                sizes.squared_strength[pair], sizes.sign[pair] = fit, 0.0
    return moments
