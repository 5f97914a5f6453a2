"""What is known of how the rows relate. By default nothing: they are independent, and count alike."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, follows


class Grouping(NamedTuple):
    codes: Ints
    ordered: bool = False
    """Whether neighbouring codes are alike, as the days of a series are."""


@dataclass(frozen=True, eq=False)
class Relations:
    groups: tuple[Grouping, ...] = ()
    """Crossed or nested, the coarsest first."""
    position: Ints | None = None
    """Each row's place in time, if rows that follow each other are alike."""
    unit: Ints | None = None
    """The series that each row belongs to, if there are several."""
    cycles: Floats | None = None
    """The sines and cosines of any regular cycles in a series, which make any two columns look linked."""
    weights: Floats | None = None
    witnesses: Floats | None = None
    """Where there are gaps, the complete columns that they might follow."""
    found: tuple[str, ...] = ()
    """All that in words, to follow "The rows"."""

    @property
    def related(self) -> bool:
        return bool(self.groups) or self.position is not None

    @property
    def plain(self) -> bool:
        """Whether a test may take the rows as they are."""
        return not self.related and self.weights is None and self.witnesses is None

    def take(self, rows: Ints | slice) -> "Relations":
        arrays = {name: own[..., rows] for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        groups = tuple(own._replace(codes=own.codes[rows]) for own in self.groups)
        return replace(self, groups=groups, **arrays)  # type: ignore[arg-type]

    def names_groups(self, codes: Ints) -> bool:
        """Whether a category labels the finest groups or stretches of time, and so asks just how
        they differ.
        """
        finest = self.groups[-1].codes if self.groups else self.unit
        if finest is not None:
            return follows(finest, codes)
        return self.position is not None and n_runs(codes[self.position.argsort()]) <= codes.max() + 1

    @property
    def one_series(self) -> bool:
        return self.related and self.unit is None and all(own.ordered for own in self.groups)

    def blocks(self) -> Ints | None:
        """Labels of the largest groups that are independent of each other, or else the places in time."""
        for own in self.groups:
            if not own.ordered:
                return own.codes
        if self.unit is not None:
            return self.unit
        return self.groups[0].codes if self.groups else self.position


def n_runs(codes: Ints | Floats) -> int:
    return 1 + int(np.count_nonzero(codes[1:] != codes[:-1]))


def compact(codes: Ints | Floats) -> Ints:
    """The same order and ties, counted from 0 without a hole."""
    return np.unique(codes, return_inverse=True)[1]
