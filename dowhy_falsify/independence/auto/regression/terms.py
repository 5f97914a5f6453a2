"""The functions of the conditioning columns that a regression on them may use."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.independence.auto.columns import Levels
from dowhy_falsify.independence.auto.given import Given

# The terms stop growing with the rows here, so that time is linear in the rows from then on.
_ROWS_AT_FULL_SIZE = 10_000
_MOST_TERMS = 240
_VERY_LONG = 750_000  # rows; a quarter of the terms then give way, to save memory
_ROWS_PER_TERM = 2.5
_ROWS_PER_SLOPE = 15  # with fewer in a level, its slope takes out most of what a panel shows
_FEWEST_KNOTS = 7
_BUMPS = 1.75  # times the square root of the rows
_MOST_BUMPS = 128
_WIDTH = 1.3  # of a bump, in standard deviations times the square root of the columns
_ALL_PRODUCTS_UP_TO = 5  # columns; beyond that, products of pairs
_SINGLE_PRECISION_FROM = 50_000  # rows; the terms are then stored in half the memory

FEW_COLUMNS = 7
"""In more dimensions the rows lie too far apart for local fits to help."""


class _Room:
    """How many more terms the rows can bear."""

    def __init__(self, count: int) -> None:
        self.left = max(count, 0)

    def take(self, count: int, share: float = 1.0) -> bool:
        """Reserve ``count`` terms, if they need at most that share of what is left."""
        if count > share * self.left:
            return False
        self.left -= count
        return True


def terms(given: Given, most: int = _MOST_TERMS) -> tuple[Floats, list[int]]:
    """One term per row of the result, in four blocks of the sizes returned: linear, products, curves, bumps.

    The columns themselves are always there. The rest is added while it stays well below the number of rows.
    """
    numeric, rows = given.numeric, given.pattern.rows
    factors = [z for z in given.factors if z.count * _ROWS_PER_SLOPE <= given.pattern.n_rows]
    n_rows, n_numeric, size = given.pattern.n_rows, len(numeric), min(given.df, _ROWS_AT_FULL_SIZE)
    most = most if n_rows < _VERY_LONG else most * 3 // 4
    room = _Room(min(int(given.df / _ROWS_PER_TERM) - n_numeric, most))
    raw, score = [z.raw[rows] for z in numeric], [z.score[rows] for z in numeric]
    origins = [z.origin[rows] for z in numeric if z.origin is not None]
    linear = raw + (score if room.take(n_numeric) else []) + (origins if room.take(len(origins), 0.5) else [])
    squares = [(column, column) for column in raw] if room.take(n_numeric) else []

    interact = n_numeric + len(factors) > 1 and n_numeric <= FEW_COLUMNS
    wanted = max(_FEWEST_KNOTS, size**0.4 / n_numeric**0.5)
    n_knots = int(min(wanted, room.left / n_numeric * (1 if n_numeric == 1 else 0.45)))
    n_knots = n_knots if n_knots > 1 and room.take(n_knots * n_numeric) else 0
    places = np.array([z.place[rows] for z in numeric])
    products = [*squares, *_products(given, factors, raw, places, room)]
    n_bumps = min(int(_BUMPS * size**0.5), _MOST_BUMPS, room.left) if interact else 0

    sizes = [len(linear), len(products), n_knots * n_numeric, n_bumps]
    matrix = np.empty((sum(sizes), n_rows), dtype=np.float32 if n_rows >= _SINGLE_PRECISION_FROM else float)
    for out, (first, *more) in zip(matrix, [*zip(linear), *products], strict=False):
        out[:] = first
        for column in more:
            out *= column
    _curves(places, out=matrix[sum(sizes[:2]) : sum(sizes[:3])].reshape(n_numeric, n_knots, n_rows))
    if n_bumps:
        ranks = np.array([z.rank[rows] for z in numeric], dtype=float)
        _bumps(score, ranks, [factor.codes[rows] for factor in factors], out=matrix[sum(sizes[:3]) :])
    return matrix, sizes


def _products(
    given: Given, factors: list[Levels], raw: list[Floats], places: Floats, room: _Room
) -> list[Sequence[Floats]]:
    """The factors of each further term, the most often needed first."""
    rows, n_numeric = given.pattern.rows, len(raw)
    products: list[Sequence[Floats]] = []
    for degree in range(2, n_numeric + 1 if n_numeric <= _ALL_PRODUCTS_UP_TO else 3):
        if room.take(comb(n_numeric, degree)):
            products += combinations(raw, degree)
    if room.take(n_numeric, 0.5):
        products += [(column, column, column) for column in raw]
    # Numbers that may be codes, which no curve follows.
    for z in given.columns:
        if z.levels and z.scales in given.numeric and room.take(z.levels.count, 0.4):
            products += zip(z.levels.codes[rows] == np.arange(z.levels.count)[:, None])
    # A slope, and then a curve, of its own for each level but the commonest.
    n_slopes = n_numeric * sum(factor.count - 1 for factor in factors)
    if n_slopes and room.take(n_slopes, 0.75):
        n_knots = next((count for count in (6, 4, 2) if room.take(n_slopes * count, 0.75)), 0)
        curves = np.empty((n_numeric, n_knots, places.shape[1]))
        _curves(places, out=curves)
        groups = [z.codes[rows] == level for z in factors for level in range(1, z.count)]
        products += [
            (group, column) for group in groups for column in (*raw, *curves.reshape(-1, len(group)))
        ]
    return products


def _curves(places: Floats, out: Floats) -> None:
    """Evenly spaced bell curves along each column, each as wide as their spacing."""
    n_knots = out.shape[1]
    np.subtract(places[:, None] * n_knots, np.arange(n_knots)[:, None] + 0.5, out=out)
    out *= out
    out *= -0.5
    np.exp(out, out=out)


def _bumps(score: list[Floats], ranks: Floats, codes: list[Ints], out: Floats) -> None:
    """Gaussian bumps, centred on rows at evenly spaced distances from the middle of the data.

    That choice depends on neither the order of the rows nor the names, units or signs of the columns.
    """
    tie_break = np.sqrt(np.arange(2.0, len(ranks) + len(codes) + 2)) @ np.array([*ranks, *codes])
    order = np.argsort(np.einsum("ij,ij->j", ranks, ranks) + 1e-11 * tie_break)
    centres = order[(np.arange(len(out)) * 2 + 1) * len(order) // (2 * len(out))]
    points = np.array(score) / (_WIDTH * np.sqrt(len(score) + len(codes)))
    squares, ones = np.einsum("ij,ij->j", points, points), np.ones(len(order))
    # One product gives minus the squared distances.
    left = np.array([*(2 * points[:, centres]), -squares[centres], -ones[centres]], dtype=out.dtype)
    np.matmul(left.T, np.array([*points, ones, squares], dtype=out.dtype), out=out)
    for column in codes:
        for bump, centre in zip(out, centres, strict=True):
            bump -= column != column[centre]
    np.exp(out, out=out)
