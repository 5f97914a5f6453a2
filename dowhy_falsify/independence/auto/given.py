"""A conditioning set on its complete rows: the cells of its discrete columns, and its numeric ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numba
import numpy as np

from dowhy_falsify.arrays import Floats, Ints, Mask
from dowhy_falsify.independence.auto.columns import Column, Levels, Scales

_ROWS_PER_CELL = 4
_FEW_VALUES = 10

Rows = slice | Ints
"""All rows, or the positions of some."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """Some complete rows, and the variables that have just those and so can share a basis."""

    filled: Mask | None
    rows: Rows
    n_rows: int
    members: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, masks: Iterable[Mask | None], n_rows: int) -> "Pattern":
        """The rows that every mask marks; None marks all ``n_rows``."""
        partial = [mask for mask in masks if mask is not None]
        if not partial:
            return cls(None, slice(None), n_rows)
        filled = np.logical_and.reduce(partial)
        rows = np.flatnonzero(filled)
        return cls(filled, rows, len(rows))


def by_pattern(columns: Sequence[Column], given: Pattern) -> list[Pattern]:
    """Group the columns by the rows on which they and the conditioning set are complete."""
    patterns: dict[bytes | None, Pattern] = {}
    for i, column in enumerate(columns):
        key = None if column.filled is None else np.packbits(column.filled[given.rows]).tobytes()
        if key not in patterns:
            patterns[key] = Pattern.of([given.filled, column.filled], given.n_rows)
        patterns[key].members.append(i)
    return list(patterns.values())


def shared_rows(patterns: Sequence[Pattern], x: Ints, y: Ints, n_rows: int) -> Ints:
    """How many rows each pair of the patterns' members has in common."""
    if len(patterns) == 1:
        return np.full(len(x), patterns[0].n_rows)
    masks = np.array([np.ones(n_rows) if p.filled is None else p.filled for p in patterns], dtype=float)
    pattern_of = np.empty(sum(len(p.members) for p in patterns), dtype=int)
    for i, pattern in enumerate(patterns):
        pattern_of[pattern.members] = i
    return (masks @ masks.T).astype(int)[pattern_of[x], pattern_of[y]]


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows that agree on every one of the ``factors``."""

    of_row: Ints
    sizes: Ints
    factors: tuple[Levels, ...] = ()

    def split(self, factors: Sequence[Levels], rows: Rows) -> "Cells":
        """Finer cells. A factor that is constant, or repeats another, changes nothing and is left out."""
        cells = self
        for factor in factors:
            key = cells.of_row * factor.count + factor.codes[rows]
            if len(cells.sizes) * factor.count > 8 * len(key):
                key = np.unique(key, return_inverse=True)[1]
            sizes = np.bincount(key)
            if np.count_nonzero(sizes) > len(cells.sizes):
                cells = Cells((np.cumsum(sizes > 0) - 1)[key], sizes[sizes > 0], (*cells.factors, factor))
        return cells

    def sums(self, values: Floats, rows: slice = slice(None)) -> Floats:
        """Each variable's sum over each cell, where ``values`` covers just ``rows``."""
        if len(self.sizes) == 1:
            return values.sum(axis=1, keepdims=True)
        sums = np.zeros((len(values), len(self.sizes)))
        _add_by_cell(values, self.of_row[rows], sums)
        return sums

    def centre(self, values: Floats) -> None:
        """Subtract each cell's mean, in place."""
        _centre(values, self.of_row, self.sizes, np.empty(len(self.sizes)))

    @cached_property
    def df(self) -> int:
        return len(self.of_row) - len(self.sizes)

    @cached_property
    def shrinkage(self) -> float:
        """The factor by which centring makes summed squared products understate the variance of their sum."""
        return float(((self.sizes - 1) ** 2 / self.sizes).sum()) / max(self.df, 1)


@dataclass(frozen=True, eq=False)
class Given:
    """A conditioning set on some complete rows."""

    columns: Sequence[Column]
    pattern: Pattern
    cells: Cells
    numeric: list[Scales]
    """The columns that the cells do not account for."""

    @classmethod
    def split(cls, columns: Sequence[Column], pattern: Pattern) -> "Given":
        """Numeric columns with few values join the cells too, if that leaves enough rows in each."""
        rows, n_rows = pattern.rows, pattern.n_rows
        cells = Cells(np.zeros(n_rows, dtype=np.int64), np.array([n_rows]))
        cells = cells.split([z.levels for z in columns if z.levels and not z.scales], rows)
        numeric = [z for z in columns if z.scales]
        for most in (_FEW_VALUES, 2):
            few = {z: z.levels for z in numeric if z.levels and z.levels.count <= most}
            finer = cells.split(list(few.values()), rows)
            if len(finer.sizes) <= max(n_rows / _ROWS_PER_CELL, len(cells.sizes)):
                cells, numeric = finer, [z for z in numeric if z not in few]
                break
        return cls(columns, pattern, cells, _distinct([z.scales for z in numeric if z.scales], rows))


def _distinct(columns: list[Scales], rows: Rows) -> list[Scales]:
    """Without constant columns, and without copies of earlier ones in any units."""
    if not columns:
        return columns
    raw = np.array([scales.raw[rows] for scales in columns])
    raw -= raw.sum(axis=1, keepdims=True) / raw.shape[1]
    products = (raw @ raw.T).tolist()
    kept: list[int] = []
    for i, own in enumerate(products):
        if own[i] > 1e-20 and all(own[j] ** 2 <= (1 - 1e-12) * own[i] * products[j][j] for j in kept):
            kept.append(i)
    return [columns[i] for i in kept]


@numba.njit("void(f8[:, :], i8[::1], f8[:, ::1])", cache=True, nogil=True)
def _add_by_cell(values: Floats, cell: Ints, sums: Floats) -> None:
    for variable in range(values.shape[0]):
        for row in range(values.shape[1]):
            sums[variable, cell[row]] += values[variable, row]


@numba.njit("void(f8[:, ::1], i8[::1], i8[::1], f8[::1])", cache=True, nogil=True, fastmath=True)
def _centre(values: Floats, cell: Ints, sizes: Ints, means: Floats) -> None:
    for variable in range(len(values)):
        own = values[variable]
        if len(sizes) == 1:  # the usual case, and several times quicker without the look-ups
            total = 0.0
            for row in range(len(own)):
                total += own[row]
            for row in range(len(own)):
                own[row] -= total / len(own)
            continue
        for c in range(len(sizes)):
            means[c] = 0.0
        for row in range(len(own)):
            means[cell[row]] += own[row] / sizes[cell[row]]
        for row in range(len(own)):
            own[row] -= means[cell[row]]
