"""The one interface behind which every independence test stands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from dowhy_falsify.arrays import Floats, Ints, Mask
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.graph.claims import Statement

TOO_FEW_ROWS = "too few complete rows"
USED_UP = "the conditioning set has too many columns or levels for the rows"
CONSTANT = "a variable is constant on the rows used"
SUSPECT = 0.1
"""A statement with a larger p-value shows no dependence that would need a second look."""
TRIVIAL = "holds trivially: a variable is fixed by the conditioning set"


@dataclass(frozen=True, eq=False)
class Batch:
    """Statements with one conditioning set: ``x[i]`` against ``y[i]``, where ``x[i] < y[i]``."""

    given: tuple[int, ...]
    x: Ints
    y: Ints
    level: float | None = None
    """If set, a p-value need only fall on the right side of this level, which can be cheaper to find."""

    @classmethod
    def of(cls, statements: Sequence[Statement]) -> "Batch":
        x, y, given = zip(*statements, strict=True)
        return cls(given[0], np.array(x), np.array(y))

    def __len__(self) -> int:
        return len(self.x)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a test found, one entry per statement."""

    plain_p: Floats
    """The test's own p-value, which takes the rows as independent. Relabellings are compared by it."""
    plain_strength: Floats
    p_value: Floats
    """After any second look. It is NaN where the statement could not be tested."""
    strength: Floats
    """In [0, 1]; NaN from a test that yields only p-values."""
    sign: Floats
    """1 or -1 where one variable rises or falls with the other, and otherwise 0."""
    blur: Floats
    """Half the further degrees of freedom over which a category's strength is summed, which widen its
    interval."""
    n_rows: Ints
    df: Floats
    """The independent rows left over after fitting the conditioning set."""
    note: NDArray[np.object_]
    """Why the statement is untested, or `TRIVIAL`, or empty."""

    @classmethod
    def blank(cls, size: int) -> "Outcomes":
        p_value, strength, df = np.full((3, size), np.nan)
        return cls.of(p_value, strength, np.zeros(size, dtype=int), df)

    @classmethod
    def of(
        cls,
        p_value: Floats,
        strength: Floats,
        n_rows: Ints,
        df: Floats,
        sign: Any = 0,
        of_x: Any = 1,
        of_y: Any = 1,
    ) -> "Outcomes":
        """``of_x`` and ``of_y`` are the dimensions that each variable's levels span."""
        zeros, notes = np.zeros(len(df)), np.full(len(df), "", dtype=object)
        fewer, more = np.maximum(np.minimum(of_x, of_y), 1), np.maximum(np.maximum(of_x, of_y), 1)
        blur = (more * fewer - 1) / (2 * fewer**2)
        return cls(
            p_value, strength, p_value.copy(), strength.copy(), zeros + sign, zeros + blur, n_rows, df, notes
        )

    @classmethod
    def join(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        columns = zip(*(vars(part).values() for part in parts or [cls.blank(0)]), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.p_value)

    def __setitem__(self, index: Ints | Mask | slice, other: "Outcomes") -> None:
        for name, column in vars(self).items():
            column[index] = getattr(other, name)

    def __getitem__(self, index: Ints | Mask | slice) -> "Outcomes":
        return Outcomes(*(column[index] for column in vars(self).values()))

    @property
    def tested(self) -> Mask:
        return ~np.isnan(self.p_value)

    def mark(self, trivial: Mask, fewest_df: int) -> "Outcomes":
        """Overwrite the entries for which a test's arithmetic means nothing."""
        self.settle(trivial, TRIVIAL, 1.0, 0.0)
        self.settle(self.df < fewest_df, USED_UP)
        self.settle(self.n_rows < MIN_ROWS, TOO_FEW_ROWS)
        return self

    def settle(self, where: Mask, note: str, p_value: float = np.nan, strength: float = np.nan) -> None:
        if where.any():
            self.p_value[where] = self.plain_p[where] = p_value
            self.strength[where] = self.plain_strength[where] = strength
            self.note[where], self.sign[where] = note, 0

    def interval(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """Fisher's interval for the size of a partial correlation, applied to each strength.

        With many levels, the root of a noncentral chi-square has that variance only once its centre is added.
        The interval reaches down to 0 unless the test rejects, since a strength may be the largest of
        several.
        """
        df = np.maximum(self.df - 2, 1)
        centre = np.sqrt(np.arctanh(np.minimum(self.strength, 1 - 1e-12)) ** 2 + self.blur / df)
        ends = np.maximum(centre + np.outer([-1, 1], ndtri((1 + confidence) / 2) / np.sqrt(df)), 0)
        low, high = np.tanh(np.sqrt(np.maximum(ends**2 - self.blur / df, 0)))
        high = np.where(self.note == TRIVIAL, 0.0, np.maximum(high, self.strength))
        return low * (self.p_value <= 1 - confidence), high


Spread = Callable[[Callable[[Any, Any], Any], Sequence[Any]], list[Any]]
"""Calls ``function(test, item)`` for each item, perhaps in parallel, and keeps the order."""


class IndependenceTest(ABC):
    """A test of conditional independence, bound to one table.

    A statement's outcome may depend on its own columns and the seed alone: never on the rest of its batch,
    on what was tested before or on the worker. That makes the permutation p-values exact and repeatable.
    """

    name: str
    batched: ClassVar[bool] = True
    """Whether a batch costs little more than one statement, and yields strengths. If not, each statement is
    costly: it is tested only when needed."""
    sized: ClassVar[bool] = True
    """Whether any strengths that it yields are on the scale of a correlation."""
    corrects: ClassVar[bool] = False
    """Whether it allows for related rows, weights and gaps itself."""
    linear: ClassVar[bool] = False
    """Whether it takes all links as linear, and so is no less exact given dozens of columns."""
    assumes: ClassVar[str] = "a test that is valid for these data"
    """What a guarantee that rests on it must assume."""
    walkable: bool = False
    """Whether its p-values follow from its attribute ``correlation``, a matrix."""
    set_budget: ClassVar[tuple[int, int]] = 2**10, 2**20
    """The conditioning sets per pair that a search may try by default, and at all."""
    remarks: tuple[str, ...] = ()
    """What the user should know about this test on this table."""
    most_rows: float = np.inf
    """The test draws this many rows from a larger table."""
    bytes_per_worker: int = 1
    """Roughly the memory that one batch takes, for a test that is safe to run in threads."""

    def __init__(self, data: Dataset, seed: int = 0) -> None:
        self.data, self.seed = data, seed

    def on(self, data: Dataset) -> "IndependenceTest":
        """The same test, bound to other rows."""
        return type(self)(data, self.seed)

    def evaluate(self, batch: Batch) -> Outcomes:
        """Test every statement of the batch. A variable that never varies shows nothing either way."""
        found = self.outcomes(batch)
        found.settle(self.data.constant(batch.x, batch.y, batch.given, found.n_rows), CONSTANT)
        return found

    @abstractmethod
    def outcomes(self, batch: Batch) -> Outcomes:
        """The test's own work."""

    def evaluate_all(self, batches: Sequence[Batch], spread: Spread) -> list[Outcomes]:
        """Outcomes that, joined, line up with the batches' statements."""
        return spread(type(self).evaluate, batches)
