"""The default test's entry point."""

from collections import defaultdict
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from dowhy_falsify.arrays import Ints, sorted_rows
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.independence.auto.columns import Column, prepare
from dowhy_falsify.independence.auto.features import features_of
from dowhy_falsify.independence.auto.given import Given, Pattern
from dowhy_falsify.independence.auto.variance.comparison import compare, n_levels, sides
from dowhy_falsify.independence.auto.variance.counts import compare_counts, countable
from dowhy_falsify.independence.batch import SUSPECT, TRIVIAL, Batch, IndependenceTest, Outcomes
from dowhy_falsify.independence.auto.variance.related import RelatedRows
from dowhy_falsify.rows.gaps import weights_on


class AutoTest(IndependenceTest):
    name = "auto"
    corrects = True

    def __init__(self, data: Dataset, seed: int = 0) -> None:
        super().__init__(data, seed)
        self._token = uuid4()
        # Sums then round alike however the table was sorted.
        order = sorted_rows(data.values) if None in data.levels else slice(None)
        self._columns = [
            prepare(data.values[i, order], kind is not None) for i, kind in enumerate(data.levels)
        ]
        self._relations = data.relations.take(order)
        self._n_levels = np.array(
            [own.levels.count if own.levels and own.discrete else 0 for own in self._columns]
        )
        self._numeric = np.array([kind is None for kind in data.levels])
        self.bytes_per_worker = data.n_rows * (1200 + 36 * data.n_columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, (self._token, self.data)  # a third of the size of the prepared columns

    def outcomes(self, batch: Batch) -> Outcomes:
        conditioning, found = [self._columns[z] for z in batch.given], Outcomes.blank(len(batch))
        pattern = Pattern.of((z.filled for z in conditioning), self.data.n_rows)
        if pattern.n_rows < MIN_ROWS:
            return found.mark(np.zeros(len(batch), dtype=bool), 0)
        given = Given.split(conditioning, pattern)
        tables = countable(self._n_levels, batch.x, batch.y, given)
        if tables.any():
            found[tables] = compare_counts(*self._involved(batch.x[tables], batch.y[tables]), given)
        if not tables.all():
            columns, x, y = self._involved(batch.x[~tables], batch.y[~tables])
            x, y, wanted = sides(columns, x, y)
            features = dict(features_of(columns, wanted.tolist(), given))
            found[~tables] = compare(columns, features, x, y, given, batch.level)
        if batch.level is None and not self._relations.plain:
            self._look_again(batch, given, found)
        found.sign[~(self._numeric[batch.x] & self._numeric[batch.y])] = 0
        return found

    def _look_again(self, batch: Batch, given: Given, found: Outcomes) -> None:
        """Allow for how the rows relate. Except under sampling weights, a dependence must show both ways."""
        sampled, by_rows = self._relations.weights is not None, defaultdict(list)
        wanted = found.tested & (found.note != TRIVIAL)
        for i in np.flatnonzero(wanted & (sampled or self._relations.related or found.plain_p <= SUSPECT)):
            pair = sorted((self._columns[batch.x[i]], self._columns[batch.y[i]]), key=n_levels, reverse=True)
            pattern = Pattern.of([given.pattern.filled, *(own.filled for own in pair)], self.data.n_rows)
            by_rows[pattern.key].append((i, pair, pattern))
        for members in by_rows.values():
            pattern = members[0][2]
            relations, weights = self._relations.take(pattern.rows), weights_on(self._relations, pattern.filled)
            if weights is None and not relations.related:
                continue
            rows = RelatedRows(Given.split(given.columns, pattern), relations, weights)
            for i, (x, y), _ in members:
                if n_levels(x) and x.levels and relations.names_groups(x.levels.codes[pattern.rows]):
                    continue
                second = rows.test(x, y, sampled or found.plain_p[i] <= SUSPECT)
                if not isinstance(second, Outcomes):
                    found.df[i] /= max(second, 1)
                    continue
                floor = 0 if sampled else found.plain_p[i]
                found.p_value[i], found.df[i] = max(np.nan_to_num(second.p_value[0], nan=1), floor), second.df[0]
                if second.tested[0]:
                    found.strength[i], found.sign[i] = second.strength[0], second.sign[0]

    def _involved(self, x: Ints, y: Ints) -> tuple[list[Column], Ints, Ints]:
        """The columns that occur, and the pairs as positions among them."""
        occurs = np.bincount(np.concatenate([x, y])) > 0
        position = np.cumsum(occurs) - 1
        return [self._columns[i] for i in np.flatnonzero(occurs).tolist()], position[x], position[y]


_latest: dict[UUID, AutoTest] = {}


def _revived(token: UUID, data: Dataset) -> AutoTest:
    """A worker gets the same test with every task, and prepares its columns only the first time."""
    if (test := _latest.get(token)) is None:
        _latest.clear()
        test = _latest[token] = AutoTest(
            replace(data, values=np.array(data.values))
        )  # not joblib's mapped file
    return test
