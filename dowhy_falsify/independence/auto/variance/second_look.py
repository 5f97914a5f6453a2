"""What a dependence must survive before it is reported: related rows, weights, gaps, and a shared misfit.

Relabellings are compared without any of this, since a permutation p-value is exact for any score.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, follows
from dowhy_falsify.independence.auto.columns import Column
from dowhy_falsify.independence.auto.features import Features
from dowhy_falsify.independence.auto.given import Given, Pattern
from dowhy_falsify.independence.auto.variance.comparison import compare_one, n_levels
from dowhy_falsify.independence.auto.variance.misfit import share_of_misfit, with_jumps
from dowhy_falsify.independence.auto.variance.related import RelatedRows
from dowhy_falsify.independence.batch import SUSPECT, TRIVIAL, Outcomes
from dowhy_falsify.rows.bands import Bands, View
from dowhy_falsify.rows.gaps import weights_on
from dowhy_falsify.rows.relations import Relations

_HARMLESS = 1.15  # an inflation of the variance that takes a level of 5% to 7%
_PLENTY = 3000  # independent rows, with which a link of strength 0.08 shows without weighting the bands
_NONE = np.ones((1, 1))
_STILL_THERE = 0.85  # of the products' totals, once the complete rows are weighted


class Rows:
    """A table's `Relations`, and what all its batches share of them."""

    def __init__(self, relations: Relations, n_rows: int) -> None:
        self.relations, self.n_rows = relations, n_rows
        self._weights: dict[bytes | None, Floats | None] = {}

    @cached_property
    def bands(self) -> Bands:
        return Bands(self.relations, self.n_rows)

    def weights(self, pattern: Pattern) -> Floats | None:
        if pattern.key not in self._weights:
            self._weights[pattern.key] = weights_on(self.relations, pattern.filled)
        return self._weights[pattern.key]


class SecondLook:
    """For one batch. Positions are those in ``columns``."""

    def __init__(
        self, rows: Rows, given: Given, columns: Sequence[Column], features: Mapping[int, Features]
    ) -> None:
        self._rows, self._given, self._columns, self._features = rows, given, columns, features
        self._views: dict[int, View] = {}
        self._related: dict[bytes | None, RelatedRows] = {}

    def revise(self, x: Ints, y: Ints, found: Outcomes) -> None:
        """A p-value can only rise, except where the first test was not fit for these rows at all."""
        relations, given = self._rows.relations, self._given
        # A flexible fit on a column that is constant within groups can take out all that the groups show.
        unfit = relations.weights is not None or any(
            follows(z.raw, own.codes) for z in given.numeric for own in relations.groups
        )
        suspect = found.plain_p <= SUSPECT
        if relations.plain:  # then only a pair of non-linear or rounded variables can need it
            odd = np.zeros(len(self._columns), dtype=bool)
            odd[
                [
                    i
                    for i, own in self._features.items()
                    if own.curved or own.tangled or self._columns[i].levels
                ]
            ] = True
            suspect &= odd[x] | odd[y]
        for i in np.flatnonzero(
            found.tested & (unfit or (found.note != TRIVIAL) & (suspect | relations.related))
        ):
            second = self._second(x[i], y[i], unfit, suspect[i])
            if isinstance(second, Outcomes):
                p_value = np.nan_to_num(second.p_value[0], nan=1)
                found.p_value[i], found.df[i] = (
                    p_value if unfit else max(p_value, found.plain_p[i]),
                    second.df[0],
                )
                if second.tested[0]:
                    found.strength[i], found.sign[i], found.note[i] = (
                        second.strength[0],
                        second.sign[0],
                        second.note[0],
                    )
            else:
                found.df[i] /= second

    def _second(self, x: int, y: int, unfit: bool, suspect: bool) -> Outcomes | float:
        """The new outcome; or where the first stands, the factor by which it overstated the rows."""
        rows, pair = self._rows, [self._columns[x], self._columns[y]]
        if y not in self._features or (x not in self._features and not n_levels(pair[0])):
            return 1.0
        if rows.relations.plain:
            return self._without_misfit(x, y, _NONE) or 1.0
        pattern = Pattern.of([self._given.pattern.filled, *(own.filled for own in pair)], rows.n_rows)
        relations = rows.relations.take(pattern.rows)
        if (
            n_levels(pair[0])
            and pair[0].levels
            and relations.names_groups(pair[0].levels.codes[pattern.rows])
        ):
            return 1.0
        if x not in self._features:
            return 1.0
        each = (
            np.maximum(rows.bands.inflation(self._view(x), self._view(y)), 1) if relations.related else _NONE
        )
        inflation = float(max(each[0, 0], each.mean()))
        if not (unfit or suspect):
            return inflation
        weights = rows.weights(pattern)
        few = (inflation > _HARMLESS or relations.cycles is not None) and pattern.n_rows / inflation < _PLENTY
        if unfit or few or (weights is not None and not self._survives(x, y, pattern, weights)):
            if not few and not unfit and inflation <= _HARMLESS:
                relations = Relations()
            key = (pattern.key or b"") + bytes([relations.related])
            if key not in self._related:
                self._related = {
                    key: RelatedRows(Given.split(self._given.columns, pattern), relations, weights)
                }
            return self._related[key].test(*pair)
        return self._without_misfit(x, y, each if inflation > _HARMLESS else _NONE) or inflation

    def _on_all_rows(self, i: int) -> Floats:
        own = self._features[i]
        values = np.zeros((len(own.values), self._rows.n_rows))
        values[:, own.given.pattern.rows] = own.values
        return values

    def _view(self, i: int) -> View:
        if i not in self._views:
            values = self._on_all_rows(i)
            self._views[i] = self._rows.bands.view(self._rows.bands.forward(values), values)
        return self._views[i]

    def _survives(self, x: int, y: int, pattern: Pattern, weights: Floats) -> bool:
        """Whether the weights for gaps leave the dependence much as it was."""
        a, b = (self._on_all_rows(i)[:, pattern.rows] for i in (x, y))
        plain, weights = a @ b.T / len(weights), weights / weights.sum()
        weighted = (a * weights) @ b.T - np.outer(a @ weights, b @ weights)
        return bool(np.vdot(weighted, plain) > _STILL_THERE * np.vdot(plain, plain))

    def _without_misfit(self, x: int, y: int, inflation: Floats) -> Outcomes | None:
        """The first test again, with a larger variance and any shared misfit taken out.

        None if neither applies.
        """
        pair, features = (
            [self._columns[x], self._columns[y]],
            [self._features.get(i, self._features[y]) for i in (x, y)],
        )
        refitted, share = None, 0.0
        if not n_levels(pair[0]):
            refitted = with_jumps(pair, features, self._given)
            share = share_of_misfit(pair, refitted or features, self._given)
        if not (refitted or share or inflation is not _NONE):
            return None
        kept = [own._replace(shrinkage=own.shrinkage * (1 - share) ** 2) for own in refitted or features]
        found = compare_one(pair, kept, self._given, inflation)
        found.strength[:] *= 1 - share
        return found
