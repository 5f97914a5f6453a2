"""Least squares on a conditioning set, factorised once and used for every variable."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from dowhy_falsify.arrays import Floats
from dowhy_falsify.independence.auto.given import Given
from dowhy_falsify.independence.auto.regression.steps import bins_along
from dowhy_falsify.independence.auto.regression.terms import FEW_COLUMNS, terms

_RIDGE = 1e-11  # lets terms that repeat others fall away smoothly, with no threshold for rounding to cross
_ROWS_AT_ONCE = 2048
_BLOCKS = np.eye(4)


class Basis:
    """The layers' effects and then the `terms`, made orthonormal in that order."""

    def __init__(self, given: Given) -> None:
        self.given, self.rows, numeric = given, given.pattern.rows, given.numeric
        n_rows, additive = given.pattern.n_rows, len(given.layers) > 1
        self.n_columns = len(numeric) + len(given.factors) if numeric or additive else 0
        """The number of conditioning columns, or 0 if the cells account for all of them."""
        self.block_df = np.zeros(4)
        few = numeric if len(numeric) <= FEW_COLUMNS else []
        self.bins = bins_along(np.array([z.rank[self.rows] for z in few]).reshape(len(few), n_rows))
        self._terms: Floats = np.zeros((0, n_rows))
        self.linear_terms: Floats = self._terms
        if not numeric:
            return
        self._terms, sizes = terms(given)
        self.linear_terms = self._terms[: sizes[0]].copy()
        squares = np.vecdot(self._terms, self._terms).astype(float)
        given.centre(self._terms)
        gram = sum(part @ part.T for _, part in self._parts())
        scale = 1 / np.sqrt(np.maximum(squares, 1e-100))
        gram = gram * scale * scale[:, None]
        ridge = _RIDGE * max(1, np.sqrt(n_rows / 10_000))  # rounding grows with the rows
        gram.flat[:: len(gram) + 1] += ridge
        inverse = dtrtri(cholesky(gram.T, overwrite_a=True, check_finite=False), overwrite_c=True)[0].T
        self._whiten = inverse * scale
        self._in_block = _BLOCKS.repeat(sizes, axis=0)
        self.block_df = np.maximum((1 - ridge * np.vecdot(inverse, inverse)) @ self._in_block, 0)

    @property
    def df(self) -> float:
        """The rows left over after a fit on everything."""
        return self.given.df - self.block_df.sum()

    def linear_residual(self, values: Floats) -> Floats:
        """What the cells and the linear terms leave of each row of ``values``."""
        residual = values.copy()
        self.given.centre(residual)
        if len(self._terms):
            self._subtract(residual, self._coordinates(residual, len(self.linear_terms)))
        return residual

    def remove(
        self, values: Floats, caution: float, doubt: Floats, curve: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Subtract the fit in place, shrinking each non-linear block that explains little more than noise.

        A needless term costs power, while a missing one makes true statements look false. So a block's fit
        is spared only in the proportion that ``caution`` and each variable's ``doubt`` allow: see `spared`.
        ``curve`` is a fit subtracted before, of which as much is put back as the terms do better without.
        Returns the degrees of freedom spent on each variable, and its non-linear blocks' z-scores.
        """
        self.given.centre(values)
        if not len(self._terms):
            return np.zeros(len(values)), np.zeros((len(values), 3))
        coordinates = self._coordinates(values, len(self._terms))
        if curve is not None and curve.any():
            self._restore(values, coordinates, curve)
        explained = coordinates**2 @ self._in_block
        noise = (np.vecdot(values, values) - explained.sum(axis=1)) / max(self.df, 1)
        ratio = explained / np.maximum(noise[:, None] * self.block_df, 1e-100)
        kept = spared(ratio, caution) * doubt[:, None]
        kept[:, 0] = 0
        self._subtract(values, coordinates * (1 - kept @ self._in_block.T))
        return (1 - kept**2) @ self.block_df, ((ratio - 1) * np.sqrt(self.block_df / 2))[:, 1:]

    def _restore(self, values: Floats, coordinates: Floats, curve: Floats) -> None:
        some = np.flatnonzero(curve.any(axis=1))
        known, curve = coordinates[some], curve[some]
        self.given.centre(curve)
        own = self._coordinates(curve, len(self._terms))
        left = np.vecdot(values, values)[some] - np.vecdot(known, known)
        overlap = np.array([values[i] @ row for i, row in zip(some, curve, strict=True)]) - np.vecdot(
            known, own
        )
        size = np.maximum(np.vecdot(curve, curve) - np.vecdot(own, own), 1e-100)
        noise = np.abs(left - overlap**2 / size) / max(self.df, 1)
        share = (overlap / (size + noise)).clip(-1, 0)[:, None]
        coordinates[some] = known - share * own
        curve *= share
        for i, row in zip(some, curve, strict=True):  # row by row, since a copy of a long table is large
            values[i] -= row

    def _coordinates(self, values: Floats, count: int) -> Floats:
        products = sum(values[:, span] @ part.T for span, part in self._parts(count))
        return products @ self._whiten[:count, :count].T

    def _subtract(self, values: Floats, coordinates: Floats) -> None:
        count = coordinates.shape[1]
        weights = coordinates @ self._whiten[:count, :count]
        for span, part in self._parts(count):
            values[:, span] -= weights @ part

    def _parts(self, count: int | None = None) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self._terms.shape[1], _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            yield span, self._terms[:count, span].astype(float, copy=False)


def spared(ratio: Floats, caution: float) -> Floats:
    """The share of a fit left in the residual: all of it up to an F-ratio of ``caution``, then less."""
    return (caution / np.maximum(ratio, caution)) ** 2
