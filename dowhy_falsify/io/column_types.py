"""From a DataFrame of any dtypes to numbers and levels."""

import datetime
import decimal
import numbers
import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.graph.equivalence import name_order
from dowhy_falsify.io.cells import gaps_among_levels, is_gap, plain_text, to_number
from dowhy_falsify.io.limits import MAX_LEVELS
from dowhy_falsify.io.matching import find_column

KINDS = ("numeric", "categorical")
_FEW_NUMBERS = 10
"""Up to this many distinct numbers may share a column with words, as in 0, 1, 2, "3 or more"."""
_ROW_LABEL = re.compile(r"|Unnamed: \d+|(?i:index|row|id|.*[ _.]id)|.*[a-z]I[dD]")
_ISO_DATE = re.compile(r"\d{4}([-/])\d\d\1\d\d")
_OTHER_DATE = re.compile(
    r"\d\d?([-/.])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d|(?:\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?, )\d\d"
)

Levels = tuple[Any, ...] | None


@dataclass(frozen=True)
class TypedTable:
    dataset: Dataset
    types: dict[Hashable, str]
    """``"numeric"`` or ``"categorical"`` for each name in the dataset."""
    left_out: dict[Hashable, str]
    """Why each other name is not in it."""


class _UnusableError(Exception):
    """The arguments are what is wrong with a column, and the way out."""


def typed_dataset(
    frame: pd.DataFrame,
    columns: Mapping[Hashable, Hashable],
    column_types: Mapping[Hashable, str] | None = None,
    *,
    skip_unusable: Collection[Hashable] = (),
) -> TypedTable:
    """Type the columns that ``columns`` maps names to.

    ``column_types`` overrides the type of a name or column. Of the names in ``skip_unusable``, identifiers
    and others that cannot be tested are left out, not refused.
    """
    if len(frame) < MIN_ROWS:
        raise DataError(f"The table has too few rows: {len(frame)} rows, where a test needs {MIN_ROWS}.")
    overrides = _checked_overrides(frame, columns, column_types)
    values = np.empty((len(columns), len(frame)))
    levels: dict[Hashable, Levels] = {}
    left_out: dict[Hashable, str] = {}
    for name in sorted(columns, key=name_order):
        column, out = columns[name], values[len(levels)]
        series = frame[column]
        if series.ndim > 1:
            raise DataError(f"{series.shape[1]} columns are named {column!r}. Rename or remove all but one.")
        try:
            found = _fill(out, series, overrides.get(column))
            if name in skip_unusable and column not in overrides and _labels_rows(column, out):
                raise _UnusableError("looks like an identifier: it numbers the rows", "")
        except _UnusableError as error:
            problem, advice = error.args
            if name not in skip_unusable or column in overrides:
                raise DataError(f"The column {column!r} {problem}. {advice}") from None
            left_out[name] = f"its column {problem}"
            continue
        if (filled := len(out) - int(np.count_nonzero(np.isnan(out)))) < MIN_ROWS:
            left_out[name] = f"its column has only {filled} value{'s' * (filled != 1)}; {MIN_ROWS} are needed"
        else:
            levels[name] = found
    dataset = Dataset(tuple(levels), values[: len(levels)], tuple(levels.values()))
    return TypedTable(dataset, {name: KINDS[found is not None] for name, found in levels.items()}, left_out)


def _checked_overrides(
    frame: pd.DataFrame, columns: Mapping[Hashable, Hashable], column_types: Mapping[Hashable, str] | None
) -> dict[Hashable, str]:
    if column_types is None:
        return {}
    if not isinstance(column_types, Mapping):
        raise DataError("column_types must map names to types, as in {'origin': 'categorical'}.")
    overrides = {}
    for name, kind in column_types.items():
        if kind not in KINDS:
            raise DataError(f"The type of {name!r} must be 'numeric' or 'categorical', not {kind!r}.")
        overrides[columns[name] if name in columns else find_column(name, frame.columns)] = kind
    return overrides


def _labels_rows(column: Hashable, values: Floats) -> bool:
    named_so = _ROW_LABEL.fullmatch(str(column))
    return bool(named_so and (values % 1 == 0).all() and len(np.unique(values)) == len(values))


def _fill(out: Floats, series: pd.Series, kind: str | None) -> Levels:
    """Write the column into ``out`` and return its levels, if it has any."""
    if series.dtype.kind in "iuf" and kind != "categorical":
        plain = isinstance(series.dtype, np.dtype)
        out[:] = series.to_numpy() if plain else series.to_numpy(np.float64, na_value=np.nan)
        out[np.isinf(out)] = np.nan
        return None
    if series.dtype.kind in "mM" and kind != "categorical":
        out[:] = _seconds(series)
        return None
    try:
        codes, uniques = series.array.factorize()
    except (TypeError, NotImplementedError):
        raise _UnusableError("holds lists or other containers", "Put one value in each cell.") from None
    cells = [plain_text(cell) if isinstance(cell, str) else cell for cell in uniques.tolist()]
    if kind is None and (series.dtype.kind == "b" or isinstance(series.dtype, pd.CategoricalDtype)):
        kind = "categorical"
    table, levels = _interpret(cells, kind, int(np.count_nonzero(codes >= 0)))
    # A gap has the code -1, which wraps round to the NaN at the end.
    np.array([*table, np.nan]).take(codes, out=out, mode="wrap")
    if levels is None:
        out[np.isinf(out)] = np.nan
    return levels


def _seconds(times: pd.Series) -> Floats:
    """Seconds since the earliest time: an offset of 1970 would cost precision and tell the tests nothing."""
    spans = times - times.min() if times.dtype.kind == "M" else times
    return spans.astype("timedelta64[us]").to_numpy() / np.timedelta64(1, "s")


def _interpret(cells: list[Any], kind: str | None, n_filled: int) -> tuple[Any, Levels]:
    """The value of each distinct cell, and the levels if the column is categorical."""
    filled = [cell for cell in cells if not (isinstance(cell, str) and is_gap(cell))]
    parsed = _as_numbers(filled, kind)
    words = [cell for cell in filled if parsed[cell] is None]
    n_numbers = len(filled) - len(words)
    mostly_numbers = n_numbers > max(_FEW_NUMBERS, len(words))
    if kind == "numeric" or (kind is None and (mostly_numbers or (n_numbers and not words))):
        if stray := [word for word in words if word != "None"]:
            raise _UnusableError(
                f"should hold numbers, but also holds {min(stray, key=str)!r:.60}",
                "Correct or empty such cells or, if the values are categories, say so with column_types= "
                "(--type NAME=categorical on the command line).",
            )
        return [np.nan if (number := parsed.get(cell)) is None else number for cell in cells], None
    if n_numbers and not words:
        gaps = set(cells) - set(filled) | {cell for cell in filled if cell in (np.inf, -np.inf)}
    else:
        gaps = {""} if kind else gaps_among_levels([cell for cell in cells if isinstance(cell, str)])
    levels = tuple(sorted(set(cells) - gaps, key=name_order))
    _check_levels(levels, n_filled)
    position = {level: i for i, level in enumerate(levels)}
    return [position.get(cell, np.nan) for cell in cells], levels


def _as_numbers(cells: list[Any], kind: str | None) -> dict[Any, float | None]:
    if kind != "categorical" and cells and all(isinstance(c, str) and _OTHER_DATE.match(c) for c in cells):
        raise _UnusableError(
            f"holds dates such as {min(cells)!r}, which countries write in different orders",
            "Write them as 2024-12-31 or, if they are categories, say so with column_types= "
            "(--type NAME=categorical on the command line).",
        )
    if 2 * sum(map(_is_time, cells)) > len(cells):
        times = pd.to_datetime(pd.Series(list(map(str, cells))), format="ISO8601", utc=True, errors="coerce")
        return {c: None if np.isnan(s) else s for c, s in zip(cells, _seconds(times), strict=True)}
    parsed = {cell: _as_number(cell, kind) for cell in cells}
    if kind == "categorical" or not any(isinstance(cell, str) and "," in cell for cell in cells):
        return parsed
    other = {cell: to_number(cell, ",") if isinstance(cell, str) else parsed[cell] for cell in cells}
    misses = [sum(number is None for number in reading.values()) for reading in (parsed, other)]
    if misses[0] == misses[1] and (unclear := [cell for cell in cells if parsed[cell] != other[cell]]):
        raise _UnusableError(
            f"holds {min(unclear)!r}, where the comma could mark decimals or thousands",
            "Write the numbers with a decimal point and without thousands separators.",
        )
    return other if misses[1] < misses[0] else parsed


def _is_time(cell: Any) -> bool:
    return bool(_ISO_DATE.match(cell)) if isinstance(cell, str) else isinstance(cell, datetime.date)


def _as_number(cell: Any, kind: str | None) -> float | None:
    if isinstance(cell, str):
        return to_number(cell) if any(map(str.isdigit, cell)) or "inf" in cell.lower() else None
    if isinstance(cell, bool | np.bool_):
        return float(cell) if kind == "numeric" else None
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime.time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    if isinstance(cell, pd.Period):
        return cell.ordinal
    return float(cell) if isinstance(cell, numbers.Real | decimal.Decimal) else None


def _check_levels(levels: tuple[Any, ...], n_filled: int) -> None:
    if n_filled >= MIN_ROWS and len(levels) > 0.9 * n_filled:
        problem = f"looks like an identifier: it has {len(levels):,} different values in {n_filled:,} cells"
    elif len(levels) > MAX_LEVELS:
        problem = f"has {len(levels):,} levels, and the limit is {MAX_LEVELS}"
    else:
        return
    raise _UnusableError(
        f"{problem}, such as {levels[0]!r:.40} and {levels[-1]!r:.40}",
        "Merge rare levels, write numbers plainly and dates as 2024-12-31, or leave its node out with "
        "latent= (--latent on the command line).",
    )
