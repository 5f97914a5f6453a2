"""A conditioning set on its complete rows: the cells of its discrete columns, and its numeric ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, Mask, follows, kernel
from dowhy_falsify.independence.auto.columns import Column, Levels, Scales

_ROWS_PER_CELL = 15  # cells beyond the additive effects then cost a test about 3 points of power
_FEW_VALUES = 10  # a rating scale
_MOST_SWEEPS = 200


class Pattern(NamedTuple):
    """The rows that are complete in some columns."""

    filled: Mask | None
    rows: slice | Ints
    n_rows: int

    @classmethod
    def of(cls, masks: Iterable[Mask | None], n_rows: int) -> "Pattern":
        """The rows that every mask marks; None marks all ``n_rows``."""
        partial = [mask for mask in masks if mask is not None]
        if not partial:
            return cls(None, slice(None), n_rows)
        filled = np.logical_and.reduce(partial)
        rows = np.flatnonzero(filled)
        return cls(filled, rows, len(rows))

    @property
    def key(self) -> bytes | None:
        return None if self.filled is None else np.packbits(self.filled).tobytes()


class Cells(NamedTuple):
    """The rows that agree on some discrete columns."""

    of_row: Ints
    sizes: Ints

    @classmethod
    def of(cls, codes: Iterable[Ints], n_rows: int) -> "Cells":
        cells = cls(np.zeros(n_rows, dtype=np.int64), np.array([n_rows]))
        for own in codes:
            key = cells.of_row * (count := int(own.max()) + 1) + own
            if len(cells.sizes) * count > 8 * n_rows:
                key = np.unique(key, return_inverse=True)[1]
            sizes = np.bincount(key)
            cells = cls((np.cumsum(sizes > 0) - 1)[key], sizes[sizes > 0])
        return cells

    def crossed(self, other: "Cells") -> "Cells":
        return Cells.of([self.of_row, other.of_row], len(self.of_row))


@dataclass(frozen=True, eq=False)
class Given:
    """Each of the ``layers`` of cells has effects of its own, and the layers' effects add up."""

    columns: Sequence[Column]
    pattern: Pattern
    factors: list[Levels]
    """The discrete columns, without those that tell nothing beside another."""
    numeric: list[Scales]
    cells: Cells
    """Of all the factors together. Unless they are sparse, they are the one layer."""
    layers: tuple[Cells, ...]
    n_effects: int

    @classmethod
    def split(cls, columns: Sequence[Column], pattern: Pattern) -> "Given":
        """Numeric columns with few values count as factors too, if that leaves enough rows in each cell."""
        rows, n_rows = pattern.rows, pattern.n_rows
        few = [z for z in columns if z.levels and (z.discrete or z.levels.count <= _FEW_VALUES)]
        for chosen in (few, [z for z in few if z.discrete]):
            alone = {z.levels: Cells.of([z.levels.codes[rows]], n_rows) for z in chosen if z.levels}
            cells = Cells.of((own.of_row for own in alone.values()), n_rows)
            n_effects = 1 + sum(len(own.sizes) - 1 for own in alone.values())
            if dense := (len(cells.sizes) - n_effects) * _ROWS_PER_CELL <= n_rows:
                break
        numeric = _distinct([z.scales for z in columns if z.scales and z not in chosen], rows)
        factors = _informative(alone, cells)
        if dense:
            return cls(columns, pattern, factors, numeric, cells, (cells,), len(cells.sizes))
        layers = tuple(alone[z] for z in factors)
        return cls(
            columns, pattern, factors, numeric, cells, layers, 1 + sum(len(own.sizes) - 1 for own in layers)
        )

    @cached_property
    def interactions(self) -> list[tuple[Cells, int]]:
        """The cells of each two layers, with the effects that they would add."""
        pairs = [(a.crossed(b), len(a.sizes) + len(b.sizes) - 1) for a, b in combinations(self.layers, 2)]
        return [(cells, len(cells.sizes) - count) for cells, count in pairs] if len(pairs) > 1 else []

    def finer(self, interactions: Sequence[int]) -> "Given":
        """With those interactions; with the effects of all cells if there are none, or too many."""
        added = [self.interactions[i] for i in interactions]
        n_effects = self.n_effects + sum(count for _, count in added)
        if not added or 2 * n_effects > len(self.cells.sizes):
            return replace(self, layers=(self.cells,), n_effects=len(self.cells.sizes))
        finer = replace(self, layers=(*self.layers, *(cells for cells, _ in added)), n_effects=n_effects)
        vars(finer)["interactions"] = []
        return finer

    @property
    def df(self) -> int:
        return self.pattern.n_rows - self.n_effects

    @cached_property
    def shrinkage(self) -> float:
        """The factor by which centring makes summed squared products understate the variance of their sum."""
        return prod(
            ((own.sizes - 1) ** 2 / own.sizes).sum() / max((own.sizes - 1).sum(), 1) for own in self.layers
        )

    def centre(self, values: Floats) -> None:
        """Subtract the layers' effects from each row of ``values`` in place, by alternating projections."""
        for _ in range(_MOST_SWEEPS if len(self.layers) > 1 else 1):
            if max([_centre(values, layer) for layer in self.layers]) < 1e-6:
                break


def _informative(alone: dict[Levels, Cells], cells: Cells) -> list[Levels]:
    """Without constant factors, and without those that follow from a finer one."""
    if len(cells.sizes) == prod(len(own.sizes) for own in alone.values()):
        return [z for z in alone if len(alone[z].sizes) > 1]
    kept: list[Levels] = []
    for z in sorted(alone, key=lambda z: -len(alone[z].sizes)):
        if len(alone[z].sizes) > 1 and not any(
            follows(alone[z].of_row, alone[finer].of_row) for finer in kept
        ):
            kept.append(z)
    return [z for z in alone if z in kept]


def _distinct(columns: list[Scales], rows: slice | Ints) -> list[Scales]:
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


@kernel
def _centre(values: Floats, cells: Cells) -> float:
    """Returns the largest mean that was taken out."""
    largest, means = 0.0, np.empty(len(cells.sizes))
    for variable in range(len(values)):
        own = values[variable]
        if len(means) == 1:  # the usual case, and several times quicker without the look-ups
            total = 0.0
            for row in range(len(own)):
                total += own[row]
            for row in range(len(own)):
                own[row] -= total / len(own)
            continue
        means[:] = 0.0
        for row in range(len(own)):
            means[np.uint64(cells.of_row[row])] += own[row]
        for cell in range(len(means)):
            means[cell] /= cells.sizes[cell]
            largest = max(largest, abs(means[cell]))
        for row in range(len(own)):
            own[row] -= means[np.uint64(cells.of_row[row])]
    return largest
