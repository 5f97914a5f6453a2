"""From a user's table and the options about it to a `Dataset`."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.io import find_column, typed_dataset


@dataclass(kw_only=True)
class TableOptions:
    """How to read a table.

    Parameters
    ----------
    column_types : dict, optional
        "numeric" or "categorical" for any column whose type should not be inferred.
    """

    column_types: Mapping[Hashable, str] | None = None


def load_table(
    frame: pd.DataFrame,
    columns: Mapping[Hashable, Hashable],
    options: TableOptions,
    optional: Iterable[Hashable] = (),
) -> Dataset:
    """Type the ``columns`` that names stand for. An ``optional`` one that cannot be tested is left out."""
    table = typed_dataset(frame, columns, options.column_types, skip_unusable=set(optional))
    dtypes = dict(zip(frame.columns, frame.dtypes, strict=True))
    own = tuple(dtypes[columns[name]] for name in table.dataset.names)
    return replace(table.dataset, dtypes=own, left_out=table.left_out)


def load_columns(
    frame: pd.DataFrame,
    names: Iterable[Hashable],
    options: TableOptions | None = None,
    optional: Iterable[Hashable] = (),
) -> Dataset:
    """The named columns, all of which must be usable, and the ``optional`` ones that are."""
    needed = {name: find_column(name, frame.columns) for name in names}
    data = load_table(frame, needed | {name: name for name in optional}, options or TableOptions(), optional)
    for name in needed.keys() & data.left_out.keys():
        raise DataError(
            f"Column {name!r} cannot be tested: {data.left_out[name]}. Leave it out, or bring more rows."
        )
    return data
