"""Related rows, turned into nearly independent coordinates.

Groups give their means, and a series its cosine transform. What is left of the rows within their groups comes
last. A band is a set of coordinates with about one variance, so that a single mechanism serves groups, series
and panels: the variance of a sum of products is the sum over the bands of the product of their energies.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft, sparse

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.rows.relations import Relations, compact

_FEWEST = 6  # coordinates in a band
_WIDENING = 1.5  # from one band of frequencies to the next
_WIDEST = 1 / 24  # of all frequencies: a cycle's peak then costs the test little else
_SWEEPS = 8  # crossed groups of unequal sizes are not orthogonal


class View(NamedTuple):
    """Some features on the rows, with the squares of their values and of their coordinates."""

    rows: Floats
    squares: Floats
    powers: Floats
    energies: Floats


class Bands:
    def __init__(self, relations: Relations, n_rows: int) -> None:
        self._means: list[sparse.csr_array] = []
        self._cosines, keys, spans = [], [], []
        for grouping in relations.groups:
            codes = compact(grouping.codes)
            sizes = np.bincount(codes)
            own = sparse.csr_array((1 / np.sqrt(sizes[codes]), (codes, np.arange(n_rows))))
            # A finer grouping has lost what the coarser ones took: all of it if they are nested in it.
            count = max(len(sizes) - sum((own @ other.T).power(2).sum() for other in self._means), 0)
            self._means.append(own)
            self._cosines.append(_Cosines(np.arange(len(sizes))) if grouping.ordered else None)
            keys.append(np.floor(np.log2(sizes)))
            spans.append(count)
        self._cosines.append(
            None if relations.position is None else _Cosines(relations.position, relations.unit)
        )
        self._ends = np.cumsum([0, *map(len, keys), n_rows])
        bands, shares = list[Ints](), []
        for cosines, key, span in zip(
            self._cosines, [*keys, np.zeros(n_rows)], [*spans, n_rows - sum(spans)], strict=True
        ):
            bands.append(_merged(cosines.bands if cosines else key) + (bands[-1].max() + 1 if bands else 0))
            shares.append(np.full(len(key), max(span, 0) / len(key)))
        band = np.concatenate(bands)
        self._order = np.argsort(band, kind="stable")
        self.counts, self.df = np.bincount(band), np.bincount(band, np.concatenate(shares))
        self.starts = np.cumsum([0, *self.counts])

    def forward(self, values: Floats) -> Floats:
        """Each row of ``values`` as coordinates, band after band."""
        rest, parts = values.T.copy(), []
        for means in self._means:
            parts.append(means @ rest)
            rest -= means.T @ parts[-1]
        for means in self._means * (_SWEEPS * (len(self._means) > 1)):
            rest -= means.T @ (means @ rest)
        turned = [
            own.forward(part.T) if own else part.T
            for own, part in zip(self._cosines, [*parts, rest], strict=True)
        ]
        return np.hstack(turned).take(self._order, axis=1)

    def backward(self, coordinates: Floats) -> Floats:
        """The rows that these coordinates stand for."""
        whole = np.empty_like(coordinates)
        whole[:, self._order] = coordinates
        parts = [whole[:, start:stop] for start, stop in pairwise(self._ends)]
        *parts, rows = (
            own.backward(part) if own else part for own, part in zip(self._cosines, parts, strict=True)
        )
        return rows + sum(part @ means for part, means in zip(parts, self._means, strict=True))

    def energies(self, coordinates: Floats) -> Floats:
        return np.add.reduceat(coordinates**2, self.starts[:-1], axis=-1)

    def view(self, coordinates: Floats, rows: Floats | None = None) -> View:
        rows = self.backward(coordinates) if rows is None else rows
        return View(rows, rows**2, coordinates**2, self.energies(coordinates))

    def inflation(self, a: View, b: View, df: Floats | None = None) -> Floats:
        """How far the rows' squared products understate the variance of their sum, for each two features.

        It is the larger of two estimates: from the bands' energies, and from the coordinates' own products,
        which also see a peak within a band. ``df`` is what a fit has left of each band.
        """
        df, n_rows = np.maximum(self.df if df is None else df, 1), a.rows.shape[1]
        by_rows = a.squares @ b.squares.T + 1e-100
        evenly = np.outer(a.energies.sum(axis=1), b.energies.sum(axis=1)) / n_rows + 1e-100
        by_band = (a.energies / df) @ b.energies.T / evenly
        by_coordinate = (
            (a.powers * (self.counts / df).repeat(self.counts)) @ b.powers.T / np.maximum(by_rows, evenly)
        )
        return np.maximum(by_band, 1e-3 if a is b else by_coordinate + 1e-3)


class _Cosines:
    """The cosine transform of each series. Those of one length are transformed together."""

    def __init__(self, position: Ints, unit: Ints | None = None) -> None:
        if unit is None:  # a length with a large prime factor is many times slower, so a short end is cut off
            unit = position.argsort(stable=True).argsort() // max(fft.prev_fast_len(len(position)), 1000)
        unit = compact(unit)
        lengths = np.bincount(unit)[unit]
        order = np.lexsort([position, unit, lengths])
        parts = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1)
        self._series = [part.reshape(-1, lengths[part[0]]) for part in parts]
        frequency = np.empty(len(position))
        for rows in self._series:
            frequency[rows] = np.arange(rows.shape[1]) / rows.shape[1]
        widening = np.log(np.clip(frequency, 1e-12, _WIDEST / (_WIDENING - 1))) / np.log(_WIDENING)
        self.bands = np.floor(widening + 1e-9) + np.floor(frequency / _WIDEST + 1e-9)

    def forward(self, values: Floats, transform: object = fft.dct) -> Floats:
        found = np.empty(values.shape)
        for rows in self._series:
            found[:, rows] = transform(values[:, rows], norm="ortho")  # type: ignore[operator]
        return found

    def backward(self, values: Floats) -> Floats:
        return self.forward(values, fft.idct)


def _merged(keys: Floats) -> Ints:
    """Number the keys in order, joining neighbours until each band has enough coordinates."""
    codes, band, held, bands = compact(keys), 0, 0, []
    for count in np.bincount(codes).tolist():
        bands.append(band)
        held += count
        if held >= _FEWEST:
            band, held = band + 1, 0
    return np.minimum(bands, max(band - 1, 0))[codes]
