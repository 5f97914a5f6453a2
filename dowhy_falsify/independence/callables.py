"""Tests that are functions of arrays, called once per statement: a user's own, and DoWhy's."""

import copy
import random
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from joblib import parallel_config, wrap_non_picklable_objects
from numpy.typing import NDArray

from dowhy_falsify.arrays import Ints
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence.batch import TOO_FEW_ROWS, Batch, IndependenceTest, Outcomes, Spread

_GLOBAL_GENERATORS = threading.RLock()  # threads share them, and so must take turns


class OneByOne(IndependenceTest):
    """A test that yields only a p-value. A statement on which it fails is untested, with the reason."""

    batched = False

    @abstractmethod
    def p_value(self, statement: Statement, rows: Ints) -> Any:
        """The p-value of one statement, from the rows that are complete in its columns."""

    def outcomes(self, batch: Batch) -> Outcomes:
        found = Outcomes.blank(len(batch))
        for i, (x, y) in enumerate(zip(batch.x.tolist(), batch.y.tolist(), strict=True)):
            rows = self.data.complete([x, y, *batch.given])
            found.n_rows[i] = len(rows)
            found.p_value[i], found.note[i] = self._attempt(Statement(x, y, batch.given), rows)
        found.plain_p[:] = found.p_value
        return found

    def evaluate_all(self, batches: Sequence[Batch], spread: Spread) -> list[Outcomes]:
        singles = [Batch(b.given, b.x[i : i + 1], b.y[i : i + 1]) for b in batches for i in range(len(b))]
        return super().evaluate_all(singles, spread)

    def _attempt(self, statement: Statement, rows: Ints) -> tuple[float, str]:
        if len(rows) < MIN_ROWS:
            return np.nan, TOO_FEW_ROWS
        try:
            # DoWhy's KCI would otherwise start a pool of processes for its single task.
            with _seeded_globals(self.seed), parallel_config(backend="sequential"):
                answer = self.p_value(statement, rows)
        except Exception as error:
            return np.nan, f"the test raised {type(error).__name__}: {error}"
        number = np.ravel(answer if np.isscalar(answer) or hasattr(answer, "shape") else np.nan)
        if number.size != 1 or number.dtype.kind not in "fiu" or not 0 <= number[0] <= 1 + 1e-9:
            return np.nan, f"the test returned {answer!r:.60}, which is not a p-value"
        return min(float(number[0]), 1.0), ""


class UserTest(OneByOne):
    """``function(X, Y, Z)`` on the columns as the user gave them, shaped as DoWhy shapes them."""

    def __init__(
        self, data: Dataset, seed: int, function: Callable[..., Any], pairwise: bool = False
    ) -> None:
        """Without conditioning columns ``Z`` is None, or left out if ``pairwise``."""
        super().__init__(data, seed)
        self.name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        self._function = wrap_non_picklable_objects(lambda *arrays: function(*arrays), keep_wrapper=False)
        self._pairwise, self._all_constant = pairwise, (data.values == data.values[:, :1]).all()

    def evaluate(self, batch: Batch) -> Outcomes:
        """A table of constants can only be meant for a function that has a use for them, such as
        an oracle.
        """
        return self.outcomes(batch) if self._all_constant else super().evaluate(batch)

    def on(self, data: Dataset) -> "UserTest":
        other = copy.copy(self)
        other.data = data
        return other

    def p_value(self, statement: Statement, rows: Ints) -> Any:
        x, y, z = arrays(self.data, statement, rows)
        return self._function(x, y) if self._pairwise else self._function(x, y, z)


class SplitTest(IndependenceTest):
    """One test for statements without a conditioning set and another for the rest, as DoWhy allows."""

    batched = False

    def __init__(self, pairwise: IndependenceTest, conditional: IndependenceTest) -> None:
        super().__init__(conditional.data, conditional.seed)
        self._pairwise, self._conditional = pairwise, conditional
        self.name = " and ".join(dict.fromkeys([pairwise.name, conditional.name]))
        self.remarks = pairwise.remarks + conditional.remarks
        self.most_rows = min(pairwise.most_rows, conditional.most_rows)

    def on(self, data: Dataset) -> "SplitTest":
        return SplitTest(self._pairwise.on(data), self._conditional.on(data))

    def outcomes(self, batch: Batch) -> Outcomes:
        return (self._conditional if batch.given else self._pairwise).evaluate(batch)

    evaluate = outcomes


def arrays(data: Dataset, statement: Statement, rows: Ints) -> tuple[NDArray[Any], NDArray[Any], Any]:
    """X and Y as vectors, and Z as a matrix or None. Categories are text, which is how DoWhy knows them."""

    def column(index: int) -> NDArray[Any]:
        values, levels = data.values[index, rows], data.levels[index]
        dtype = data.dtypes[index] if data.dtypes else None
        if levels is None:
            return values.astype(dtype) if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else values
        labels = np.array(levels if dtype == np.bool_ else np.array([str(level) for level in levels], object))
        return labels[values.astype(int)]

    given = np.column_stack([column(z) for z in statement.given]) if statement.given else None
    return column(statement.x), column(statement.y), given


@contextmanager
def _seeded_globals(seed: int) -> Iterator[None]:
    """DoWhy's tests draw from the global generators and reseed them. Make that repeatable, and undo it."""
    with _GLOBAL_GENERATORS:
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        np.random.seed(seed % 2**32)  # noqa: NPY002
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002
            random.setstate(python_state)
