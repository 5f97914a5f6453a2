"""The test on rows that are grouped, in series, weighted, or complete for a reason.

It is generalised least squares with a robust variance. The rows become the coordinates of `Bands`, and each
band is weighted by how noisy it is in the pair's residuals. The weights only decide the power: the variance
comes from the coordinates' own products, so a few loud ones can never add up to much evidence.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import chdtrc, ndtri, stdtrit

from dowhy_falsify.arrays import Floats
from dowhy_falsify.independence.auto.columns import Column
from dowhy_falsify.independence.auto.features import Features, bounded, indicators, scaled
from dowhy_falsify.independence.auto.given import Cells, Given
from dowhy_falsify.independence.auto.regression.terms import terms
from dowhy_falsify.independence.auto.variance.comparison import compare_one, n_levels
from dowhy_falsify.independence.batch import Outcomes
from dowhy_falsify.rows.bands import Bands, View
from dowhy_falsify.rows.relations import Relations, compact

_MOST_TERMS = 90
_MOST_EFFECTS = 120  # larger factors are taken out by centring
_NEEDED = 2.5  # the z-score from which a block of terms is fitted
_CLUMP = 8  # rows, over which weighting the bands smears a jump
_WHITENED = 0.8
"""The share of the level that goes to weighted bands. The rest finds links among slow drifts or groups
alone."""


class _Fit(NamedTuple):
    """Least squares on the first ``size`` terms, with a gain for each band."""

    gain: Floats
    factor: Floats
    size: int


class RelatedRows:
    """One conditioning set on some complete rows."""

    def __init__(self, given: Given, relations: Relations, weights: Floats | None) -> None:
        rows, n_rows = given.pattern.rows, given.pattern.n_rows
        self._given, self._relations = given, relations
        self._root = np.ones(n_rows) if weights is None else np.sqrt(weights / weights.mean())
        self._bands = Bands(relations, n_rows)
        alone = [Cells.of([z.codes[rows]], n_rows) for z in given.factors]
        self._absorbed = [own for own in alone if len(own.sizes) > _MOST_EFFECTS]
        small = [own for own in alone if len(own.sizes) <= _MOST_EFFECTS]
        crossed = [given.cells] * (len(small) > 1 and len(given.cells.sizes) <= _MOST_EFFECTS)
        smooth, sizes = terms(given, _MOST_TERMS) if given.numeric else (np.zeros((0, n_rows)), [0] * 4)
        additive, full = (
            [own.of_row == np.arange(1, len(own.sizes))[:, None] for own in some] for some in (small, crossed)
        )
        additive += [] if relations.cycles is None else [relations.cycles]
        design = np.vstack([np.ones(n_rows), *additive, smooth, *full], dtype=float)
        self._ends = np.unique(
            np.cumsum([1 + sum(map(len, additive)) + sizes[0], *sizes[1:], sum(map(len, full))])
        )
        self._design = self._on_rows(design)
        self._terms = self._bands.forward(self._design * self._root)
        self._grams = np.array(
            [self._terms[:, a:b] @ self._terms[:, a:b].T for a, b in pairwise(self._bands.starts)]
        )
        self._targets: dict[Column, tuple[Floats, Floats]] = {}

    def test(self, x: Column, y: Column) -> Outcomes:
        many = bool(n_levels(x))
        pair = [y] if many else [x, y]
        if not self._relations.related:
            return self._outcome(x, y, self._sized(self._even, pair))
        good, plain = self._sized(self._whitening(pair), pair), self._sized(self._even, pair)
        whitened = self._outcome(x, y, good)
        even = whitened if many else self._outcome(x, y, plain, self._absorbed_noise(pair, good, plain))
        p_values = whitened.p_value[0] / _WHITENED, even.p_value[0] / (1 - _WHITENED)
        best = even if p_values[1] < min(p_values[0], 0.05) else whitened
        best.p_value[:] = np.fmin(np.fmin(*p_values), 1)
        return best

    def _on_rows(self, values: Floats) -> Floats:
        if self._absorbed:
            replace(self._given, layers=tuple(self._absorbed)).centre(values)
        return values

    @cached_property
    def _even(self) -> _Fit:
        return self._fit(np.ones(len(self._grams)))

    def _fit(self, gain: Floats) -> _Fit:
        gram = np.tensordot(gain**2, self._grams, 1)
        gram.flat[:: len(gram) + 1] += 1e-9 * (np.diagonal(gram) + gain.max() ** 2 * len(self._root) * 1e-4)
        return _Fit(gain, cholesky(gram, lower=True, check_finite=False), len(gram))

    def _solve(self, coordinates: Floats, fit: _Fit) -> tuple[Floats, Floats]:
        """The coefficients, and the residuals' coordinates before the gain."""
        own, gain = self._terms[: fit.size], fit.gain.repeat(self._bands.counts)
        factor = fit.factor[: fit.size, : fit.size]
        coefficients = cho_solve((factor, True), own @ (coordinates * gain**2).T, check_finite=False).T
        return coefficients, coordinates - coefficients @ own

    def _target(self, column: Column, fit: _Fit) -> tuple[Floats, Floats]:
        """On the rows and as coordinates.

        A number keeps its own scale unless the other fits clearly better.
        """
        rows, scales = self._given.pattern.rows, None if column.discrete else column.scales
        if column not in self._targets:
            if scales is None:
                assert column.levels is not None
                values = indicators(column.levels, rows)
            else:
                values = np.array([scales.raw[rows], scales.score[rows]])
            self._targets[column] = values, self._bands.forward(self._on_rows(values) * self._root)
        values, coordinates = self._targets[column]
        if scales is None:
            return values, coordinates
        left = self._bands.energies(self._solve(coordinates, fit)[1]) @ fit.gain**2
        i = int(left[1] * scales.spread**2 < 0.6 * left[0])
        return values[i : i + 1], coordinates[i : i + 1]

    def _whitening(self, pair: Sequence[Column]) -> _Fit:
        """Each band weighted by the geometric mean of the pair's variances.

        One in which either is 0 drops out.
        """
        fit = self._even
        for _ in range(2):  # the first fit is a poor one on a wandering series
            fit = fit._replace(size=int(self._ends[0]))
            left = [self._solve(self._target(column, fit)[1], fit)[1] for column in pair]
            energies = np.array([self._bands.energies(own).sum(axis=0) for own in left])
            own = np.array([self._bands.energies(self._targets[column][1]).sum(axis=0) for column in pair])
            alive = (own > 1e-12 * own.sum(axis=1, keepdims=True)).all(axis=0) & (self._bands.df > 0.5)
            variances = (
                energies / np.maximum(self._df(fit), 1) + 1e-12 * energies.sum(axis=1, keepdims=True) + 1e-100
            )
            gain = alive / np.exp(np.log(variances).mean(axis=0) / 2)
            fit = self._fit(gain / gain.max() if alive.any() else gain + 1)
        return fit

    def _df(self, fit: _Fit) -> Floats:
        """What the terms leave of each band."""
        inverse = cho_solve((fit.factor[: fit.size, : fit.size], True), np.eye(fit.size), check_finite=False)
        spent = fit.gain**2 * np.tensordot(self._grams[:, : fit.size, : fit.size], inverse)
        return np.maximum(self._bands.df - spent, 0) * (fit.gain > 0)

    def _sized(self, fit: _Fit, pair: Sequence[Column]) -> _Fit:
        """With the blocks of terms up to the last that either variable needs, as far as the bands
        can bear.
        """
        size, gain = self._ends[0], fit.gain.repeat(self._bands.counts)
        room = self._bands.df @ (fit.gain > 0)
        for column in pair if len(self._ends) > 1 else ():
            coordinates = self._target(column, fit._replace(size=int(self._ends[0])))[1] * gain
            explained = solve_triangular(
                fit.factor, self._terms @ (coordinates * gain).T, lower=True, check_finite=False
            )
            left = (coordinates**2).sum() - np.cumsum((explained**2).sum(axis=1))[self._ends - 1]
            counts = np.diff(self._ends)
            ratios = (
                -np.diff(left) / counts / (np.abs(left[1:]) / np.maximum(room - self._ends[1:], 1) + 1e-100)
            )
            needed = ((ratios - 1) * np.sqrt(counts / 2) > _NEEDED) & (self._ends[1:] < room / 2)
            size = max([size, *self._ends[1:][needed]])
        return fit._replace(size=int(size))

    def _absorbed_noise(self, pair: Sequence[Column], good: _Fit, plain: _Fit) -> float:
        """A fit without gains soaks up the loudest bands' noise, and so hides how far its
        products could stray.
        """
        true, seen = (
            [
                self._bands.energies(self._solve(self._target(own, good)[1], fit)[1]).sum(axis=0)
                for own in pair
            ]
            for fit in (good, plain)
        )
        df = np.maximum(self._bands.df, 1)
        return max(true[0] / df @ seen[1], true[1] / df @ seen[0]) / (
            seen[0] / np.maximum(self._df(plain), 1) @ seen[1] + 1e-100
        )

    def _view(self, column: Column, fit: _Fit) -> View:
        values, coordinates = self._target(column, fit)
        if not column.discrete:
            residual = values - self._solve(coordinates, fit)[0] @ self._design[: fit.size]
            coordinates = self._bands.forward(self._on_rows(bounded(residual - residual.mean())) * self._root)
        coordinates = self._solve(coordinates, fit)[1] * fit.gain.repeat(self._bands.counts)
        return self._bands.view(coordinates)

    def _clumping(self, a: Floats, b: Floats) -> Floats:
        """The inflation where products come in clumps: in groups with slopes of their own, or
        around a jump.
        """
        relations, products = self._relations, (a[:, None] * b).reshape(-1, a.shape[1])
        products -= products.mean(axis=1, keepdims=True)
        parts = [*(own.codes for own in relations.groups if not own.ordered), relations.unit] * bool(
            self._given.columns
        )
        if relations.position is not None and relations.unit is None:
            parts.append(relations.position.argsort().argsort() // _CLUMP)
        worst = np.zeros(len(products))
        for codes in (compact(own) for own in parts if own is not None):
            df = max(codes.max(), 1)
            sums = np.array([np.bincount(codes, own) for own in products])
            ratio = np.vecdot(sums, sums) / (np.vecdot(products, products) + 1e-100) * (df + 1) / df
            # The variance then rests on these few sums, which lengthens the tail.
            worst = np.maximum(
                worst, ratio * (stdtrit(df, 0.002) / ndtri(0.002)) ** 2 * (chdtrc(df, ratio * df) < 0.02)
            )
        return worst.reshape(len(a), len(b))

    def _outcome(self, x: Column, y: Column, fit: _Fit, hidden: float = 1) -> Outcomes:
        given, n_rows, many = self._given, len(self._root), bool(n_levels(x))
        b = self._view(y, fit)
        a = b if many else self._view(x, fit)
        inflation: Floats = np.ones((len(a.rows), len(b.rows)))
        df = float(self._df(fit).sum())
        if self._relations.related:
            inflation = self._bands.inflation(a, b, self._df(fit)) * max(hidden, 1)
            inflation = (
                np.diagonal(inflation)[None]
                if many
                else np.maximum(inflation, self._clumping(a.rows, b.rows))
            )
        absorbed = replace(given, layers=tuple(self._absorbed) or (Cells.of([], n_rows),)).shrinkage
        # The bands' estimate has allowed for the terms already, and may be below 1.
        shrinkage = absorbed * (1 if self._relations.related else df / n_rows)
        df = min(df * max(inflation[0, 0], 1), n_rows) * absorbed * n_rows / (self._root**4).sum()
        features = [
            Features(scaled(view.rows * self._root**many, column.discrete), given, df, shrinkage)
            for column, view in ((x, a), (y, b))[many:]
        ]
        return compare_one([x, y], features * (1 + many), given, inflation)
