"""From a user's table and the options about it to a `Dataset`."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.errors import DataError, InputError
from dowhy_falsify.io import find_column, typed_dataset
from dowhy_falsify.io.limits import MAX_LAG
from dowhy_falsify.io.table_layout import NOTES
from dowhy_falsify.rows.finding import Clues, find_relations, find_steps, named_as_label
from dowhy_falsify.rows.gaps import find_witnesses
from dowhy_falsify.rows.relations import Relations
from dowhy_falsify.rows.times import is_time, time_values
from dowhy_falsify.words import counted, several


@dataclass(kw_only=True)
class TableOptions:
    """How to read a table.

    Parameters
    ----------
    column_types : dict, optional
        "numeric", "categorical" or "ordinal" for any column whose type should not be inferred.
    cluster : "auto", column, list of columns or None
        What groups the rows, crossed or nested. "auto" looks for groups, and None says that there are none.
    time : "auto", column or None
        What orders the rows in time. "auto" looks at dates and at the rows' order, and None at neither.
    weights : column, optional
        Sampling weights.
    max_lag : int, optional
        Also use each variable's values up to this many steps earlier, named like ``x[t-1]``. For a graph with
        lags, the default is one more than its longest.
    """

    column_types: Mapping[Hashable, str] | None = None
    cluster: Any = "auto"
    time: Any = "auto"
    weights: Hashable | None = None
    max_lag: int | None = None

    def __post_init__(self) -> None:
        lag = self.max_lag
        if lag is not None and (
            isinstance(lag, bool) or not isinstance(lag, Integral) or not 0 <= lag <= MAX_LAG
        ):
            raise InputError(f"max_lag must be a whole number from 0 to {MAX_LAG}; got {lag!r}.")


def load_table(
    frame: pd.DataFrame,
    columns: Mapping[Hashable, Hashable],
    options: TableOptions,
    optional: Collection[Hashable] = (),
) -> Dataset:
    """Type the ``columns`` that names stand for, and find how the rows relate.

    An ``optional`` column is left out if it cannot be tested, or if it turns out to describe the rows.
    """
    notes, offered = list(frame.attrs.get(NOTES, ())), _offered(frame)
    weighing = _named("weights", options.weights, offered) or {}
    weights = _checked_weights(*next(iter(weighing.items()))) if weighing else None
    if weights is not None and not weights.all():
        notes.append(f"Left out {counted(int((weights == 0).sum()), 'row')} of weight 0.")
        frame, weights = frame[weights > 0], weights[weights > 0]
        offered = _offered(frame)
    clusters, time = _named("cluster", options.cluster, offered), _named("time", options.time, offered)
    told = {*weighing, *(clusters or ()), *(time or ())}
    doubtful = {
        name for name in optional if name in told or named_as_label(name) or is_time(name, offered[name])
    }
    table = typed_dataset(
        frame,
        {n: c for n, c in columns.items() if n not in told & doubtful},
        options.column_types,
        skip_unusable=optional,
    )
    dtypes = tuple(offered[columns[name]].dtype for name in table.dataset.names)
    data = replace(
        table.dataset, dtypes=dtypes, types=table.types, left_out=table.left_out, notes=(*notes, *table.notes)
    )
    sure = data.without(dict.fromkeys(doubtful, ""))
    if sure.n_columns < 2 and not (options.max_lag and sure.n_columns):
        return data
    used = {columns[name]: offered[columns[name]] for name in sure.names}
    spare = {name: column for name, column in offered.items() if name not in used and name not in weighing}
    clues = Clues(sure.values, np.array([own is None for own in sure.levels]), used, spare, clusters, time)
    if options.max_lag:
        earlier, found = find_steps(clues, options.max_lag)
        relations = Relations(weights=weights, found=found)
    else:
        relations = replace(
            find_relations(clues), weights=weights, witnesses=find_witnesses(clues.values, spare)
        )
    data = replace(data, relations=relations).without(
        dict.fromkeys(doubtful & (told | clues.sources), "it describes the rows")
    )
    return data.lagged(earlier) if options.max_lag else data


def load_columns(
    frame: pd.DataFrame,
    names: Iterable[Hashable],
    options: TableOptions | None = None,
    optional: Collection[Hashable] = (),
) -> Dataset:
    """The named columns, all of which must be usable, and the ``optional`` ones that are."""
    needed = {name: find_column(name, frame.columns) for name in names}
    data = load_table(frame, needed | {name: name for name in optional}, options or TableOptions(), optional)
    for name in needed.keys() & data.left_out.keys():
        raise DataError(
            f"Column {name!r} cannot be tested: {data.left_out[name]}. Leave it out, or bring more rows."
        )
    return data


def _offered(frame: pd.DataFrame) -> dict[Hashable, pd.Series]:
    """The columns, and the levels of any index but mere row numbers."""
    index = frame.index
    levels = [] if isinstance(index, pd.RangeIndex) and index.name is None else range(index.nlevels)
    unnamed = "the index" if index.nlevels == 1 else "level {} of the index"
    return {index.names[i] or unnamed.format(i): pd.Series(index.get_level_values(i)) for i in levels} | dict(
        frame.items()
    )


def _named(option: str, value: Any, offered: dict[Hashable, pd.Series]) -> dict[Hashable, pd.Series] | None:
    """The columns that an option names, or None for "auto"."""
    if option != "weights" and isinstance(value, str) and value == "auto":
        return None
    names = [] if hasattr(value, "shape") and len(value) > MIN_ROWS else several(value, offered)
    if (len(names) > 1 and option != "cluster") or (hasattr(value, "shape") and not names):
        raise InputError(
            f"{option}= takes a column's name. Put the values in a column of the table, and name it."
        )
    try:
        found = {(column := find_column(name, offered)): offered[column] for name in names}
    except DataError as error:
        raise DataError(f"{option}=: {error}") from None
    for name, column in found.items():
        if column.isna().any() or (option == "time" and np.isnan(time_values(column)).any()):
            what = "gaps, or text that is no date like 2024-12-31" if option == "time" else "gaps"
            raise DataError(f"{option}={name!r} has {what}. Fill them in, or leave out those rows.")
        if option != "weights" and column.nunique() < 2:
            raise DataError(
                f"{option}={name!r} has one value for all rows. Name another column, or pass None."
            )
    return found


def _checked_weights(name: Hashable, column: pd.Series) -> Floats:
    weights = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise DataError(
            f"weights={name!r} holds {column[bad].tolist()[0]!r}, but a weight is a finite number that is "
            "not negative. Correct it, or name another column."
        )
    if not weights.any():
        raise DataError(f"weights={name!r} is 0 in every row. Name another column.")
    return weights / weights.max()
