"""The checked, typed table that every test reads. From here on a variable is a column index."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, Mask, ranks_of, sorted_rows, standardised
from dowhy_falsify.errors import DataError
from dowhy_falsify.graph.lags import lagged
from dowhy_falsify.rows.bands import Bands
from dowhy_falsify.rows.relations import Relations, compact

MIN_ROWS = 10
"""No statement is tested on fewer complete rows."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Columns in the order of ``str(name)``, rows in the user's order."""

    names: tuple[Hashable, ...]
    values: Floats
    """``values[column, row]`` in double precision: a number or a level's position, and NaN for a gap."""
    levels: tuple[tuple[Any, ...] | None, ...]
    """A categorical column's labels, in the order of ``str(label)``; None for a numeric column."""
    dtypes: tuple[Any, ...] = ()
    """The columns' types in the user's table, if known, for a user's own test."""
    left_out: dict[Hashable, str] = field(default_factory=dict)
    """The columns that were asked for and cannot be used, each with the reason."""
    types: dict[Hashable, str] = field(default_factory=dict)
    """An ordinal column holds each value's position in the order, and is otherwise like a numeric one."""
    notes: tuple[str, ...] = ()
    """What was skipped, merged or retyped."""
    relations: Relations = field(default_factory=Relations)
    n_lags: int = 0
    """With lags, the variables are followed by all of them a step earlier, and so on."""

    @property
    def n_columns(self) -> int:
        return self.values.shape[0]

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    @property
    def n_variables(self) -> int:
        return self.n_columns // (self.n_lags + 1)

    @cached_property
    def worth(self) -> float:
        """About how many independent rows would show a link between two typical columns as clearly."""
        weights, count = self.relations.weights, float(self.n_rows)
        if weights is not None:
            count = weights.sum() ** 2 / (weights @ weights)
        if self.relations.related:
            bands, values = Bands(self.relations, self.n_rows), standardised(ranks_of(self.values[:12]))
            energies = bands.energies(bands.forward(values[values.any(axis=1)]))
            count /= max(np.median((energies**2 / (bands.df + 2)).sum(axis=1)) / self.n_rows, 1)
        return count

    def complete(self, columns: Sequence[int]) -> Ints:
        """The rows without a gap in any of these columns."""
        return np.flatnonzero(~np.isnan(self.values[list(columns)]).any(axis=0))

    def constant(self, x: Ints, y: Ints, given: Sequence[int], n_rows: Ints) -> Mask:
        """For each statement, whether its ``x`` or ``y`` has just one value on its ``n_rows``
        complete rows.
        """
        found = (np.maximum(self._commonest[x], self._commonest[y]) >= n_rows) & (n_rows >= MIN_ROWS)
        for i in np.flatnonzero(found):
            found[i] = not np.ptp(
                self.values[[x[i], y[i]]][:, self.complete([x[i], y[i], *given])], axis=1
            ).all()
        return found

    @cached_property
    def _commonest(self) -> Ints:
        """A bound on how often each column has its commonest value, which is tight where rows are
        complete.
        """
        if not np.isnan(self.values).any():
            return np.where(np.ptp(self.values, axis=1) > 0, 0, self.n_rows)
        return np.array(
            [np.unique(own[own == own], return_counts=True)[1].max(initial=0) for own in self.values]
        )

    def take(self, rows: Ints) -> "Dataset":
        return replace(self, values=self.values.take(rows, axis=1), relations=self.relations.take(rows))

    def without(self, reasons: dict[Hashable, str]) -> "Dataset":
        if not reasons:
            return self
        kept = [i for i in range(self.n_columns) if self.names[i % self.n_variables] not in reasons]
        own: Any = {key: tuple(getattr(self, key)[i] for i in kept) for key in ("names", "levels", "dtypes")}
        types = {name: kind for name, kind in self.types.items() if name not in reasons}
        return replace(self, values=self.values[kept], left_out=self.left_out | reasons, types=types, **own)

    def sample(self, count: int, seed: int) -> "Dataset":
        """Random rows, the same however the table was sorted."""
        if self.n_rows <= count:
            return self
        return self.take(
            np.sort(self.by_value[np.random.default_rng(seed).choice(self.n_rows, count, replace=False)])
        )

    @cached_property
    def by_value(self) -> Ints:
        """An order of the rows in which sums round alike however the table was sorted."""
        return sorted_rows(self.values)

    def lagged(self, earlier: Ints) -> "Dataset":
        """``earlier[k]`` is the row ``k + 1`` steps before each row. Where it is -1, the lag is a gap."""
        steps, padded = len(earlier) + 1, np.column_stack([self.values, np.full(self.n_columns, np.nan)])
        return replace(
            self,
            names=tuple(lagged(name, lag) for lag in range(steps) for name in self.names),
            values=np.vstack([self.values, *(padded[:, rows] for rows in earlier)]),
            levels=self.levels * steps,
            dtypes=self.dtypes * steps,
            n_lags=len(earlier),
        )

    def split(self, share: float, seed: int) -> tuple["Dataset", "Dataset"]:
        """A random share of the rows, and the rest. Groups stay whole, and a series is cut once."""
        rng, count, blocks = np.random.default_rng(seed), round(share * self.n_rows), self.relations.blocks()
        if blocks is None:
            rows = rng.permutation(self.by_value)
        else:
            blocks = compact(blocks)
            if not self.relations.one_series:
                blocks = rng.permutation(blocks.max() + 1)[blocks]
            rows, ends = blocks.argsort(stable=True), np.bincount(blocks).cumsum()[:-1]
            count = ends[np.abs(ends - count).argmin()]
        return self.take(rows[:count]), self.take(rows[count:])

    def need_numbers(self, method: str, instead: str, most_levels: int = 2) -> None:
        """Refuse categories on behalf of a method that cannot use them."""
        for name, levels in zip(self.names, self.levels, strict=True):
            if len(levels or ()) > most_levels:
                raise DataError(
                    f"{method} needs numbers, but {name!r} has {len(levels or ())} categories. "
                    f"Use {instead}, or code the column as numbers."
                )
