"""The default test's entry point."""

from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from dowhy_falsify.arrays import Ints
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.independence.auto.columns import Column, prepare
from dowhy_falsify.independence.auto.features import features_of
from dowhy_falsify.independence.auto.given import Given, Pattern
from dowhy_falsify.independence.auto.variance.comparison import compare, n_levels, sides
from dowhy_falsify.independence.auto.variance.counts import compare_counts, countable
from dowhy_falsify.independence.auto.variance.matches import compare_matches
from dowhy_falsify.independence.auto.variance.second_look import Rows, SecondLook
from dowhy_falsify.independence.batch import Batch, IndependenceTest, Outcomes


class AutoTest(IndependenceTest):
    name = "auto"
    corrects = True

    def __init__(self, data: Dataset, seed: int = 0) -> None:
        super().__init__(data, seed)
        self._token = uuid4()
        order = data.by_value if None in data.levels else slice(None)
        self._columns = [
            prepare(data.values[i, order], kind is not None) for i, kind in enumerate(data.levels)
        ]
        self._rows = Rows(data.relations.take(order), data.n_rows)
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
        columns, x, y = self._involved(batch.x, batch.y)
        x, y = sides(columns, x, y)
        small, large = countable(self._n_levels, batch.x, batch.y, given)
        careful = batch.level is None
        if small.any():
            found[small] = compare_counts(columns, x[small], y[small], given)
        for i in np.flatnonzero(large).tolist():
            found[i : i + 1] = compare_matches(columns[x[i]], columns[y[i]], given)
        tables = small | large
        # A second look at related rows needs every variable's features, and the first test only some.
        wanted = np.zeros(len(columns), dtype=bool)
        wanted[x[~tables]] = [not n_levels(columns[i]) for i in x[~tables].tolist()]
        wanted[y[~tables]] = True
        wanted |= careful and not self.data.relations.plain
        features = dict(features_of(columns, np.flatnonzero(wanted).tolist(), given))
        if not tables.all():
            found[~tables] = compare(columns, features, x[~tables], y[~tables], given, batch.level)
        if careful and features:
            SecondLook(self._rows, given, columns, features).revise(x, y, found)
        found.sign[~(self._numeric[batch.x] & self._numeric[batch.y])] = 0
        return found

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
