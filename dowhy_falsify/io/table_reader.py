"""The one door for tables."""

import csv
import functools
import io
import itertools
import os
import re
import struct
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from dowhy_falsify.dataset import MIN_ROWS
from dowhy_falsify.errors import DataError
from dowhy_falsify.io.table_layout import NOTES, Layout, find_layout, tidy
from dowhy_falsify.io.text import decode, find_separator, split_rows
from dowhy_falsify.io.text_columns import TEXT

_SAMPLE_ROWS = 60
_COMMON_GAPS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "?", "."]
_OTHER_FORMATS = {".sav", ".sas7bdat", ".rds", ".rda", ".rdata", ".feather", ".json", ".jsonl", ".pkl"}
_ARCHIVES = {".gz", ".bz2", ".xz", ".zip", ".zst"}


def read_table(source: Any) -> pd.DataFrame:
    """A pandas, polars or Arrow table, or the one in a CSV, TSV, Excel, Parquet or Stata file.

    ``attrs["dowhy_falsify_notes"]`` says what was skipped in a file. A DataFrame is never changed.
    """
    frame = _read_file(source) if isinstance(source, str | os.PathLike) else source
    if hasattr(type(frame), "to_pandas"):
        frame = frame.to_pandas()
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            "The data must be a pandas or polars DataFrame, an Arrow table or a file's path, not "
            f"{type(source).__name__}. Convert it, as with pandas.DataFrame(data, columns=names)."
        )
    if _is_covariance(frame):
        raise DataError(
            "The table is a covariance or correlation matrix, not rows of observations. Turn it into rows "
            "with dowhy_falsify.simulate.from_covariance(matrix, n_rows), where n_rows is the sample size."
        )
    if isinstance(frame.columns, pd.MultiIndex):  # a part of a name would stand for several columns
        return frame.set_axis(frame.columns.to_flat_index(), axis=1)
    return frame


def _is_covariance(frame: pd.DataFrame) -> bool:
    """Whole or as one triangle, perhaps after a column of names and above means, deviations and counts."""
    if not -1 <= len(frame) - frame.shape[1] <= 3:
        return False
    numbers = frame.iloc[:, [dtype.kind in "iuf" for dtype in frame.dtypes]]
    size = min(numbers.shape)
    cells = np.nan_to_num(numbers.iloc[:size, -size:].to_numpy(np.float64, na_value=np.nan))
    if size < max(2, frame.shape[1] - 1) or (cells.diagonal() <= 0).any() or np.isin(cells, (0, 1)).all():
        return False
    scaled = cells / np.outer(np.sqrt(cells.diagonal()), np.sqrt(cells.diagonal()))
    triangle = not np.triu(cells, 1).any() or not np.tril(cells, -1).any()
    return (triangle or np.allclose(scaled, scaled.T, atol=0.01)) and np.abs(scaled).max() < 1.01


def _read_file(source: str | os.PathLike[str]) -> pd.DataFrame:
    path = Path(os.path.expanduser(source))
    try:
        if path.suffix.lower() in _OTHER_FORMATS | _ARCHIVES:
            raise DataError(f"{path.suffix} files are not read. Save it as plain CSV, Excel or Parquet.")
        if path.suffix.lower() == ".dta":
            return _read_stata(path)
        if path.is_dir() and path.suffix.lower() == ".parquet":
            return _read_parquet(path)
        with path.open("rb") as file:
            if not file.seekable():
                raise DataError("It is a pipe. Save its content to a file first.")
            magic = file.read(4)
        reader = {b"PAR1": _read_parquet, b"PK\x03\x04": _read_excel, b"\xd0\xcf\x11\xe0": _read_excel}
        return reader.get(magic, _read_csv)(path)
    except FileNotFoundError:
        raise DataError(f"The data file {str(path)!r:.200} does not exist.") from None
    except (OSError, ValueError, csv.Error, struct.error) as error:
        raise DataError(f"Cannot read the table {str(path)!r:.200}. {str(error).strip()}") from None


def _read_parquet(path: Path) -> pd.DataFrame:
    frame = pd.read_parquet(path)
    # Arrow restores only the categories that are text.
    for column in (pq.ParquetDataset(path).schema.pandas_metadata or {}).get("columns", ()):
        if column["pandas_type"] == "categorical":
            for name in frame.columns[[str(name) == column["field_name"] for name in frame.columns]]:
                frame[name] = pd.Categorical(frame[name], ordered=column["metadata"]["ordered"])
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _read_stata(path: Path) -> pd.DataFrame:
    # Stata's labels do not say whether their codes are in order.
    frame = pd.read_stata(path, order_categoricals=False)
    labelled = frame.select_dtypes("category")
    if partly := [name for name in labelled if labelled[name].cat.categories.inferred_type != "string"]:
        frame[partly] = pd.read_stata(path, columns=partly, convert_categoricals=False)
        frame.attrs[NOTES] = tuple(f"Read {name!r} as numbers: some have no label." for name in partly)
    return frame


def _read_excel(path: Path) -> pd.DataFrame:
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(
            path, None, header=None, engine="calamine", dtype=object, keep_default_na=False, na_values=[""]
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(
            f"It is not a readable workbook ({error}). Save it again, without a password."
        ) from None
    layouts = {
        title: find_layout(_first_rows(sheet))
        for title, sheet in sheets.items()
        if sheet.notna().any(axis=None)
    }
    if not layouts:
        raise DataError("It is empty.")
    title = max(layouts, key=lambda title: sheets[title].count().sum())
    layout = layouts[title]
    for other in layouts:
        shared = set(layouts[other].names) & set(layout.names) - {""}
        if other != title and len(sheets[other]) > MIN_ROWS and len(shared) > 1:
            raise DataError(f"The sheets {title!r} and {other!r} could both be the data. Save one by itself.")
    if others := ", ".join(repr(other) for other in layouts if other != title):
        layout.notes.insert(0, f"Read the sheet {title!r}, and skipped {others}.")
    # Numbers that are stored as numbers say nothing about the decimal mark of those stored as text.
    decimal = find_layout(_first_rows(sheets[title], spell_float=lambda _: "0")).decimal
    body = sheets[title].iloc[layout.start :].reset_index(drop=True)
    text = _spelled(body, lambda number: str(number).replace(".", decimal or "."))
    return tidy(text.astype(TEXT), replace(layout, decimal=decimal))


def _spelled(sheet: pd.DataFrame, spell_float: Callable[[float], str]) -> pd.DataFrame:
    def spell(cell: object) -> str | None:
        return spell_float(cell) if isinstance(cell, float) else str(cell).strip() or None

    return sheet.map(spell, na_action="ignore")


def _first_rows(sheet: pd.DataFrame, spell_float: Callable[[float], str] = str) -> list[list[str]]:
    return _spelled(sheet.head(_SAMPLE_ROWS), spell_float).astype(object).fillna("").to_numpy().tolist()


def _read_csv(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        head = b"".join(itertools.islice(file, _SAMPLE_ROWS))
        if head.startswith(b"\xff\xfe"):  # in UTF-16 a line end is two bytes
            head += file.read(len(head) % 2)
    text, encoding = decode(head, DataError)
    separator = find_separator(text)
    rows = split_rows(text, separator, _SAMPLE_ROWS)
    if rows and re.fullmatch(r"sep=.?", "".join(rows[0])):
        rows[0] = []
    layout = _checked_layout(rows, separator)
    width = max(map(len, [layout.names, *rows[layout.start :]]))
    read = functools.partial(
        pd.read_csv,
        sep=separator,
        header=None,
        names=range(width),
        skiprows=layout.start,
        skipinitialspace=True,
        decimal=layout.decimal or ".",
        keep_default_na=False,
        na_values={j: _COMMON_GAPS if j in layout.numeric else [""] for j in range(width)},
        compression=None,
    )
    # Left to itself, pandas types each chunk apart and merges codes. It is quicker on plain measurements.
    dtypes = {j: np.float64 if j in layout.measured else TEXT for j in range(width)}
    try:
        cells = read(path, dtype=dtypes, encoding=encoding)
    except ValueError:  # a word among the numbers, or the first accent, comes after the sample
        cells = read(io.StringIO(decode(path.read_bytes(), DataError)[0]), dtype=TEXT)
    return tidy(cells, layout)


def _checked_layout(rows: list[list[str]], separator: str) -> Layout:
    layout = find_layout(rows)
    body = [(line, row) for line, row in enumerate(rows, 1) if line > layout.start and any(row)]
    width = len(layout.names)
    if long := [(line, row) for line, row in body if any(row[width:])]:
        row_names = len({row[0] for _, row in long if len(row) == width + 1}) == len(body)
        if not row_names:
            raise DataError(
                f"Line {long[0][0]} has {len(long[0][1])} cells, but the header has {width}. Put double "
                f"quotes around cells that hold {separator!r}, or complete the header."
            )
        layout = replace(layout, names=["", *layout.names])  # R gives the row names no heading
    if layout.decimal is None and separator == ";":
        for j in sorted(layout.numeric):
            cells = [row[j] for _, row in body if j < len(row)]
            dotted = [cell for cell in cells if "." in cell]
            grouped = dotted and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in dotted)
            if grouped and any(map(str.isdigit, cells)):
                raise DataError(
                    f"The column {layout.names[j]!r} holds {dotted[0]!r}, where the point could mark "
                    "decimals or thousands. Save it with no thousands separators, or as comma-separated."
                )
    return layout
