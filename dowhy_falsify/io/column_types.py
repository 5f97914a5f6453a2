"""From a DataFrame of any dtypes to numbers and levels."""

import datetime
import decimal
import numbers
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.graph.equivalence import name_order
from dowhy_falsify.io.cells import (
    ALMOST_NUMBER,
    FEW_NUMBERS,
    ISO_DATE,
    gaps_among_levels,
    is_gap,
    plain_text,
    to_number,
)
from dowhy_falsify.io.limits import MAX_LEVELS
from dowhy_falsify.io.matching import find_column

KINDS = ("numeric", "categorical", "ordinal")
_ROW_LABEL = re.compile(r"|Unnamed: \d+|(?i:index|row|id|.*[ _.]id)|.*[a-z]I[dD]")
_WORD = re.compile(r"(?!(?:(.)\1)+$).*[^\W\d_]{3}|(?:no|ja)$")
"""Three letters in a row that are not a genotype's pairs, or a short answer."""
_PERIOD = re.compile(r"(?:1[6-9]|20)\d\d(?:Q[1-4]|-0[1-9]|-1[0-2])")
_DURATION = re.compile(r"-?\d{1,4} days?|(?:-?\d{1,4} days?,? \+?)?\d\d?:[0-5]\d:[0-5]\d(?:\.\d+)?")
_OTHER_DATE = re.compile(
    r"\d\d?([-/.])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d|(?:\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?, )\d\d"
)

Levels = tuple[Any, ...] | None


@dataclass(frozen=True)
class TypedTable:
    dataset: Dataset
    types: dict[Hashable, str]
    """``"numeric"``, ``"categorical"`` or ``"ordinal"`` for each name in the dataset."""
    left_out: dict[Hashable, str]
    """Why each other name is not in it."""
    notes: list[str]
    """Sentences on what was merged or retyped."""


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
    types: dict[Hashable, str] = {}
    left_out: dict[Hashable, str] = {}
    notes: list[str] = []
    for name in sorted(columns, key=name_order):
        column, out = columns[name], values[len(levels)]
        series = frame[column]
        if series.ndim > 1:
            raise DataError(f"{series.shape[1]} columns are named {column!r}. Rename or remove all but one.")
        ordered = getattr(series.dtype, "ordered", False) and len(series.cat.categories) > 2
        kind, remarks = overrides.get(column, "ordinal" if ordered else None), list[str]()
        try:
            found = _fill(out, series, kind, remarks)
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
            levels[name], types[name] = found, kind or KINDS[found is not None]
            notes += [f"In {column!r}, {remark}." for remark in remarks]
    dataset = Dataset(tuple(levels), values[: len(levels)], tuple(levels.values()))
    return TypedTable(dataset, types, left_out, notes)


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
            raise DataError(f"The type of {name!r} must be one of {KINDS}, not {kind!r}.")
        overrides[columns[name] if name in columns else find_column(name, frame.columns)] = kind
    return overrides


def _labels_rows(column: Hashable, values: Floats) -> bool:
    named_so = _ROW_LABEL.fullmatch(str(column))
    return bool(named_so and (values % 1 == 0).all() and len(np.unique(values)) == len(values))


def _fill(out: Floats, series: pd.Series, kind: str | None, remarks: list[str]) -> Levels:
    """Write the column into ``out`` and return its levels, if it has any."""
    if kind == "ordinal":
        out[:] = _positions(series)
        return None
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
    if kind is None and (series.dtype.kind == "b" or isinstance(series.dtype, pd.CategoricalDtype)):
        kind = "categorical"
    table, levels = _interpret(uniques.tolist(), kind, int(np.count_nonzero(codes >= 0)), remarks)
    # A gap has the code -1, which wraps round to the NaN at the end.
    np.array([*table, np.nan]).take(codes, out=out, mode="wrap")
    if levels is None:
        out[np.isinf(out)] = np.nan
    return levels


def _positions(series: pd.Series) -> Floats:
    """Each cell's place in the order of the categories, or of the numbers."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return np.where(series.isna(), np.nan, series.cat.codes)
    values = np.empty(len(series))
    try:
        _fill(values, series, "numeric", [])
    except _UnusableError as error:
        advice = "Text has no order: give it one with pandas.Categorical(column, categories), or use numbers."
        raise _UnusableError(f"is declared ordinal, so it {error.args[0]}", advice) from None
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1])


def _seconds(times: pd.Series) -> Floats:
    """Seconds since the earliest time: an offset of 1970 would cost precision and tell the tests nothing."""
    spans = times - times.min() if times.dtype.kind == "M" else times
    return spans.astype("timedelta64[us]").to_numpy() / np.timedelta64(1, "s")


def _interpret(raw: list[Any], kind: str | None, n_filled: int, remarks: list[str]) -> tuple[Any, Levels]:
    """The value of each distinct cell, and the levels if the column is categorical."""
    cells = [plain_text(cell) if isinstance(cell, str) else cell for cell in raw]
    filled = [cell for cell in cells if not (isinstance(cell, str) and is_gap(cell))]
    parsed = _as_numbers(filled, kind)
    words = [cell for cell in filled if parsed[cell] is None]
    n_numbers = len(filled) - len(words)
    # Values such as "<0.1" and "3.2 kg" are measurements gone wrong, where they are too many for categories.
    n_almost = sum(bool(ALMOST_NUMBER.fullmatch(str(word))) for word in words)
    many = n_numbers > FEW_NUMBERS or len(filled) > max(FEW_NUMBERS, 0.9 * n_filled)
    mostly_numbers = many and 2 * (n_numbers + n_almost) > len(filled)
    if kind == "numeric" or (kind is None and (mostly_numbers or (n_numbers and not words))):
        if stray := [word for word in words if word != "None"]:
            raise _UnusableError(
                f"should hold numbers, but also holds {min(stray, key=str)!r:.60}",
                "Correct or empty such cells or, if the values are categories, say so with column_types= "
                "(--type NAME=categorical on the command line).",
            )
        if text := [cell for cell in filled if isinstance(cell, str) and parsed[cell] is not None]:
            remarks.append(f"text such as {min(text)!r:.40} was read as numbers")
        return [np.nan if (number := parsed.get(cell)) is None else number for cell in cells], None
    if n_numbers and not words:
        gaps = set(cells) - set(filled) | {cell for cell in filled if cell in (np.inf, -np.inf)}
    else:
        gaps = {""} if kind else gaps_among_levels([cell for cell in cells if isinstance(cell, str)])
    if marks := sorted(repr(gap) for gap in gaps.intersection(cells) - {""}):
        remarks.append(f"{' and '.join(marks)} counted as missing")
    if kind is None and n_numbers:
        remarks.append(f"numbers were read as categories, since it also holds {min(words, key=str)!r:.40}")
    _check_levels(set(cells) - gaps, n_filled)
    cells = _one_spelling(raw, cells, gaps, kind is None, remarks)
    levels = tuple(sorted(set(cells) - gaps, key=name_order))
    position = {level: i for i, level in enumerate(levels)}
    return [position.get(cell, np.nan) for cell in cells], levels


def _one_spelling(
    raw: list[Any], cells: list[Any], gaps: set[Any], fold: bool, remarks: list[str]
) -> list[Any]:
    """Merge North, NORTH and north. Case tells codes apart, such as m and M, or AA, Aa and aa."""
    groups = defaultdict(list)
    for i, cell in enumerate(cells):
        if isinstance(cell, str) and cell not in gaps:
            usual = cell in (cell.lower(), cell.upper(), cell.title(), cell.capitalize())
            groups[cell.casefold() if fold and usual and _WORD.match(cell.lower()) else cell].append(i)
    cells, merged = list(cells), [group for group in groups.values() if len(group) > 1]
    for group in merged:
        label = max((cells[i] for i in group), key=lambda cell: (cell.istitle(), cell))
        for i in group:
            cells[i] = label
    if merged:
        example = " and ".join(min(sorted(repr(raw[i]) for i in group) for group in merged))
        remarks.append(f"spellings that differ only in case or spacing were merged, such as {example:.120}")
    return cells


def _as_numbers(cells: list[Any], kind: str | None) -> dict[Any, float | None]:
    for pattern, read in ((_PERIOD, pd.Period), (_DURATION, pd.Timedelta)):
        if all(isinstance(cell, str) and pattern.fullmatch(cell) for cell in cells):
            return {cell: _as_number(read(cell), kind) for cell in cells}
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
    return bool(ISO_DATE.match(cell)) if isinstance(cell, str) else isinstance(cell, datetime.date)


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


def _check_levels(levels: set[Any], n_filled: int) -> None:
    if n_filled >= MIN_ROWS and len(levels) > 0.9 * n_filled:
        problem = f"looks like an identifier: it has {len(levels):,} different values in {n_filled:,} cells"
    elif len(levels) > MAX_LEVELS:
        problem = f"has {len(levels):,} levels, and the limit is {MAX_LEVELS:,}"
    else:
        return
    raise _UnusableError(
        f"{problem}, such as {min(levels, key=str)!r:.40} and {max(levels, key=str)!r:.40}",
        "Merge rare levels, write numbers plainly and dates as 2024-12-31, or leave its node out with "
        "latent= (--latent on the command line).",
    )
