"""Where the table lies among the titles, notes and totals that people save with it.

A row is skipped only where it cannot be data, and a note says so.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats
from dowhy_falsify.errors import DataError
from dowhy_falsify.io.cells import ALMOST_NUMBER, ISO_DATE, is_gap, to_number
from dowhy_falsify.io.text_columns import TEXT, read_column

NOTES = "dowhy_falsify_notes"
"""The key in a frame's ``attrs`` of the sentences that say what was skipped or changed."""
_SUMMARY = re.compile(r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt)\b.*|(?:(mean|average)|(median)):?")
_REMARK = re.compile(r"(?i)(?:sources?|notes?|quelle) ?:|[#*]+ |```")
_LONGEST_FOOTER = 20
_MEASUREMENT = re.compile(r"-\d+[.,]\d+|\d+[.,]\d{4,}")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    start: int
    """The position of the first row of data."""
    numeric: set[int]
    """The columns that begin with numbers or dates."""
    measured: set[int]
    """Those of them that cannot be codes, having negative or long fractions."""
    decimal: str | None
    """The decimal mark, if the numbers agree on one."""
    notes: list[str]


def find_layout(rows: list[list[str]]) -> Layout:
    """Read the layout off the first rows of a file."""
    filled = [{i for i, cell in enumerate(row) if cell} for row in rows]
    present = [i for i, cells in enumerate(filled) if cells]
    if not present:
        raise DataError("It is empty.")
    used = set().union(*(filled[i] for i in present[len(present) // 2 :]))

    def is_header(i: int) -> bool:
        nearly_full = len(filled[i]) > 1 and filled[i] >= used - {min(used)}
        note = rows[i][0].startswith("#") and len(filled[i]) < len(used)
        return filled[i] >= used or nearly_full or (len(filled[i]) > max(2, len(used) / 2) and not note)

    header = next(filter(is_header, present), present[0])
    while header and len(filled[header - 1]) > 1 and _mostly_numbers(rows[header]):
        header -= 1  # what looked like a title is a header with too few names
    below = [i for i in present if i > header]
    columns = {j: {rows[i][j] for i in below[1:] if j in filled[i] and not is_gap(rows[i][j])} for j in used}
    numeric = {j for j, cells in columns.items() if 2 * sum(map(_is_value, cells)) > len(cells)}
    start, notes = header + 1, []
    if below and _is_heading(rows[below[0]], columns, numeric):
        # Either the names under a row of groups, or units under the names.
        start = below[0] + 1
        header = max(header, below[0], key=lambda i: len({cell for cell in rows[i] if not is_gap(cell)}))
        if header != below[0]:
            notes.append(f"Skipped the row of units {_quoted(rows[below[0]])}.")
    if above := [rows[i] for i in present if i < header]:
        notes.insert(0, f"Skipped {_rows(len(above))} above the header, from {_quoted(above[0])}.")
    measured = {j for j in numeric if any(map(_MEASUREMENT.fullmatch, columns[j]))}
    marks = set(map(_decimal_marks, {cell for j in numeric for cell in columns[j]})) & {".", ","}
    return Layout(rows[header], start, numeric, measured, marks.pop() if len(marks) == 1 else None, notes)


def _is_heading(row: list[str], columns: dict[int, set[str]], numeric: set[int]) -> bool:
    """Whether the row has words where the others have numbers, and none of those words comes again."""
    cells = {j: cell for j, cell in enumerate(row) if not is_gap(cell)}
    words = [j for j in numeric & set(cells) if _is_word(cells[j])]
    if any(cell in columns.get(j, ()) for j, cell in cells.items() if _is_word(cell)):
        return False
    bare = len(words) == len(cells) and (bool(words) or "-" in row)  # a dash stands for no unit
    return bare or len(words) > max(1, len(numeric & set(cells)) / 2)


def _is_value(cell: str) -> bool:
    return any(to_number(cell, mark) is not None for mark in ".,") or bool(ISO_DATE.match(cell))


def _is_word(cell: str) -> bool:
    """Whether the text is no measurement. ``<0.1`` and ``3+`` are measurements, though not numbers."""
    return not (is_gap(cell) or cell == "None" or ALMOST_NUMBER.fullmatch(cell) or _is_value(cell))


def _mostly_numbers(row: list[str]) -> bool:
    return 2 * sum(bool(_decimal_marks(cell)) for cell in row) > sum(map(bool, row))


def _decimal_marks(cell: str) -> str:
    """The decimal marks under which the cell is a number."""
    return "".join(mark for mark in ".," if to_number(cell, mark) is not None)


def tidy(text: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """From the cells below the header to named and typed columns with only the rows of data."""
    names, notes = layout.names + [""] * (text.shape[1] - len(layout.names)), list(layout.notes)
    gaps = text.isna().to_numpy()
    columns = [j for j in text if names[j] or not gaps[:, j].all()]
    keep = ~gaps.all(axis=1)
    if not keep.all():
        notes.append(f"Skipped {_rows(int((~keep).sum()))} with no values.")
    for j in [j for j in columns if _is_word(names[j])][:1]:
        # Files that were joined end to end repeat their header.
        again = text[text[j].eq(names[j]).to_numpy(bool, na_value=False)]
        if len(again) and all(
            again[k].astype(TEXT).fillna("").str.strip().eq(names[k]).all() for k in columns
        ):
            keep[again.index] = False
            notes.append(f"Skipped {_rows(len(again))} with the header again.")
    for i in np.flatnonzero(keep)[:0:-1][:_LONGEST_FOOTER]:
        if not _is_remark(text[columns], i, layout):
            break
        keep[i] = False
        notes.append(f"Skipped {_quoted(text.iloc[i])} below the table.")
    text = text if keep.all() else text[keep]
    frame = pd.DataFrame({j: read_column(text[j], layout.decimal) for j in columns}, copy=False)
    frame = _without_totals(frame, notes).set_axis([names[j] or f"Unnamed: {j}" for j in columns], axis=1)
    frame.attrs[NOTES] = tuple(notes)
    return frame


def _is_remark(text: pd.DataFrame, row: int, layout: Layout) -> bool:
    cells = text.iloc[row].dropna()
    labels, label = text[cells.index[0]], str(cells.iloc[0]).strip()
    sparse = len(cells) <= min(2, text.shape[1] / 2)
    if not _is_word(label) or re.fullmatch(r"\w*\d\S*", label):  # V30 may be a code among numbers
        return False
    if labels.name in layout.numeric:
        return bool(sparse or _SUMMARY.match(label)) and labels.eq(cells.iloc[0]).sum() == 1
    # Among text, a remark must also be unlike the cells above it.
    first = labels.dropna().iloc[0]
    prose = list(cells.index) == [text.columns[0]] and label.count(" ") > first.count(" ") + 1
    return prose or bool(sparse and _REMARK.match(label) and not _REMARK.match(first))


def _without_totals(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop last rows whose numbers sum up the rows above. A name alone proves nothing: Total is a firm."""
    tail = frame.iloc[max(5, len(frame) - 4) :].to_numpy(object)
    labels = [next((cell.strip() for cell in row if isinstance(cell, str)), "") for row in tail]
    # A label that comes again is a level, such as the grade Average.
    labels = [x if _SUMMARY.fullmatch(x) and frame.isin([x]).sum().sum() < 2 else "" for x in labels]
    numbers = [series.to_numpy() for _, series in frame.items() if series.dtype.kind in "iuf"]
    for end in range(-len(tail), 0):
        if all(_sums_up(numbers, end, row, labels[row]) for row in range(end, 0)):
            notes += [f"Skipped {_quoted(row)}, which sums up the rows above." for row in tail[end:]]
            return frame.iloc[:end]
    for label in filter(None, labels):
        notes.append(f"Kept the row {label!r:.60} as data: its numbers do not sum up the rows above.")
    return frame


def _sums_up(numbers: list[Floats], end: int, row: int, label: str) -> bool:
    """Under a summary's name, one number that agrees after rounding is proof. Otherwise all must agree."""
    named, agreeing = _SUMMARY.fullmatch(label), 0
    summary: Any = (np.sum, np.mean, np.median)[(named and named.lastindex) or 0]
    for values in (values for values in numbers if np.isfinite(values[row])):
        above = values[:end][np.isfinite(values[:end])]
        if len(above) and np.isclose(summary(above), values[row], rtol=5e-3 if named else 1e-6, atol=0):
            agreeing += bool(np.count_nonzero(above) > 2 and values[row])
        elif not named:
            return False
    return agreeing >= (1 if named else 2)


def _quoted(cells: Iterable[object]) -> str:
    return repr(", ".join(str(cell) for cell in cells if pd.notna(cell) and cell != "")[:60])


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
