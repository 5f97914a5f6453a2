"""The default test's entry point."""

from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from dowhy_falsify.arrays import Ints
from dowhy_falsify.dataset import MIN_ROWS, Dataset, sorted_rows
from dowhy_falsify.independence.auto.columns import Column, prepare
from dowhy_falsify.independence.auto.given import Given, Pattern
from dowhy_falsify.independence.auto.variance.counts import compare_counts
from dowhy_falsify.independence.auto.variance.smooth import compare_smoothly
from dowhy_falsify.independence.batch import Batch, IndependenceTest, Outcomes


class AutoTest(IndependenceTest):
    name = "auto"

    def __init__(self, data: Dataset, seed: int = 0) -> None:
        super().__init__(data, seed)
        self._token = uuid4()
        # Sums then round alike however the table was sorted. Counts need no such care.
        order = sorted_rows(data.values) if None in data.levels else slice(None)
        self._columns = [
            prepare(data.values[i, order], kind is not None) for i, kind in enumerate(data.levels)
        ]
        self._discrete = np.array([column.discrete for column in self._columns])
        self.bytes_per_worker = data.n_rows * (1200 + 12 * data.n_columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, (self._token, self.data)  # a third of the size of the prepared columns

    def evaluate(self, batch: Batch) -> Outcomes:
        conditioning = [self._columns[z] for z in batch.given]
        pattern = Pattern.of((z.filled for z in conditioning), self.data.n_rows)
        if pattern.n_rows < MIN_ROWS:
            return Outcomes.blank(len(batch)).mark(np.zeros(len(batch), bool), np.ones(len(batch), bool))
        given = Given.split(conditioning, pattern)
        countable = self._discrete[batch.x] & self._discrete[batch.y] & (not given.numeric)
        parts = []
        if countable.any():
            columns, x, y = self._involved(batch.x[countable], batch.y[countable])
            parts.append(compare_counts([column.levels for column in columns if column.levels], x, y, given))
        if not countable.all():
            pairs = self._involved(batch.x[~countable], batch.y[~countable])
            parts.append(compare_smoothly(*pairs, given, self.data.n_rows, batch.level))
        if len(parts) == 1:
            return parts[0]
        return Outcomes.join(parts)[np.argsort(np.argsort(~countable, kind="stable"))]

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
