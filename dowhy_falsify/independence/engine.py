"""Runs a test over many statements: groups them by conditioning set, spreads the groups, and remembers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence.auto import AutoTest
from dowhy_falsify.independence.batch import SUSPECT, Batch, IndependenceTest, Outcomes
from dowhy_falsify.independence.findings import Findings
from dowhy_falsify.independence.workers import Progress, Workers

T = TypeVar("T")
R = TypeVar("R")


class Engine:
    """One test on one table, the workers that run it, and the outcomes known so far."""

    def __init__(
        self,
        test: IndependenceTest,
        n_jobs: int = 1,
        progress: Progress | None = None,
        min_strength: float = 0,
    ) -> None:
        self.min_strength = min_strength
        self.test, self.data, self.seed = test, test.data, test.seed
        self._n_jobs, self._progress = n_jobs, progress or Progress(False)
        self._workers = Workers(test, n_jobs, self._progress)
        self.known: dict[Statement, int] = {}
        """Where each statement tested so far lies in ``_outcomes``."""
        self._outcomes = Outcomes.blank(0)

    def on(self, data: Dataset) -> "Engine":
        """The same test and workers on other rows."""
        return self._with(self.test.on(data))

    def sample(self, count: int) -> "Engine":
        """On about so many rows: this engine, unless the table has over twice as many."""
        return self if self.data.n_rows <= 2 * count else self.on(self.data.sample(count, self.seed))

    @cached_property
    def guide(self) -> "Engine":
        """An engine that is quick enough to search with: this one, unless its test is costly."""
        return self if self.test.batched else self._default

    @cached_property
    def _default(self) -> "Engine":
        return self._with(AutoTest(self.data))

    def _with(self, test: IndependenceTest) -> "Engine":
        return Engine(test, self._n_jobs, self._progress, self.min_strength)

    def map(self, function: Callable[[Any, T], R], items: Sequence[T]) -> list[R]:
        """``function(test, item)`` for each item, in order, and in parallel where that pays."""
        return self._workers.map(function, items)

    def find(self, statements: Sequence[Statement]) -> Findings:
        return Findings(statements, self.run(statements), self.data, self.min_strength)

    def run(self, statements: Sequence[Statement]) -> Outcomes:
        """The statements' outcomes, in order. None is tested twice."""
        keys, known = [unordered(statement) for statement in statements], self.known
        groups = by_given(key for key in dict.fromkeys(keys) if key not in known)
        found = Outcomes.join(self.test.evaluate_all([Batch.of(group) for group in groups], self.map))
        new = [key for group in groups for key in group]
        if not (self.test.corrects or self.data.relations.plain):
            self._correct(new, found)
        start, stop = len(known), len(known) + len(found)
        if stop > len(self._outcomes):
            self._outcomes = Outcomes.join([self._outcomes, Outcomes.blank(stop)])
        self._outcomes[start:stop] = found
        known.update(zip(new, range(start, stop), strict=True))
        return self._outcomes[np.array([known[key] for key in keys], dtype=int)]

    def _correct(self, statements: Sequence[Statement], found: Outcomes) -> None:
        """On related rows, a dependence that another test finds must also survive the default's
        correction.
        """
        relations = self.data.relations
        touched = (found.n_rows < self.data.n_rows) | relations.related | (relations.weights is not None)
        at = np.flatnonzero((found.p_value <= SUSPECT) & touched)
        second = self._default.run([statements[i] for i in at.tolist()])
        found.p_value[at], found.df[at] = np.fmax(found.p_value[at], second.p_value), second.df


def by_given(statements: Iterable[Statement]) -> list[list[Statement]]:
    groups = defaultdict(list)
    for statement in statements:
        groups[statement.given].append(statement)
    return list(groups.values())


def unordered(statement: Statement) -> Statement:
    """The one form in which a statement and its mirror image are tested."""
    x, y, given = statement
    return statement if x < y else Statement(y, x, given)
