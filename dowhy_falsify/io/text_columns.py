"""From the text of a file's column to the dtype that it was saved from, decided once for all its rows."""

import contextlib
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dowhy_falsify.io.cells import FEW_NUMBERS, is_gap, to_number
from dowhy_falsify.io.limits import MAX_LEVELS

TEXT = pd.ArrowDtype(pa.string())


def read_column(column: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers, truth values or times if every cell is one. Other text is left for the typing to judge."""
    if column.dtype != TEXT:
        return column.reset_index(drop=True)
    text = column.array.__arrow_array__()
    if len(text[: 2 * MAX_LEVELS].unique()) > MAX_LEVELS and (values := _cast(text, decimal)):
        return values.to_pandas()
    encoded = text.dictionary_encode().combine_chunks()
    values = _cast(encoded.dictionary, decimal) or _cast(_respelled(encoded.dictionary, decimal), ".")
    if not values or _are_codes(encoded.dictionary, values, decimal):
        return text.to_pandas()
    return values.take(encoded.indices).to_pandas()


def _cast(text: pa.Array, decimal: str | None) -> pa.Array | None:
    if decimal == ",":  # a point then marks thousands, and must fail here
        text = pc.replace_substring(pc.replace_substring(text, ".", "'"), ",", ".")
    for kind in (pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us")):
        with contextlib.suppress(pa.ArrowInvalid):
            text[:100].cast(kind)  # a cast that fails still reads to the end
            return text.cast(kind) if text.null_count < len(text) else None
    return None


def _respelled(cells: pa.Array, decimal: str | None) -> pa.Array:
    """Gaps as nulls and numbers as Python writes them, or nothing if a cell is a word."""
    plain: list[str | None] = []
    for cell in (cell.as_py().strip() for cell in cells):
        if is_gap(cell) or (cell == "None" and len(cells) > FEW_NUMBERS + 1):
            plain.append(None)
        elif (decimal or "," not in cell) and (number := to_number(cell, decimal or ".")) is not None:
            plain.append(repr(number))
        elif cell.lower() in ("true", "false"):
            plain.append(cell)
        else:
            return pa.array([], pa.string())
    return pa.array(plain, pa.string())


def _are_codes(cells: pa.Array, values: pa.Array, decimal: str | None) -> bool:
    """Whether numbers would lose what may tell categories apart, as in 038 or in 250.1 beside 250.10."""
    if len(cells) > MAX_LEVELS or values.type not in (pa.int64(), pa.float64()):
        return False
    numbers = values.drop_null().cast(pa.float64(), safe=False)
    if len(numbers.unique()) == len(numbers) and not pc.any(pc.match_substring_regex(cells, r"^0\w")).as_py():
        return False
    # Only the rest of the file tells what a thousands separator is, so those numbers are read now.
    return not re.search(r"\.\d{3}" if decimal == "," else r",\d{3}", " ".join(cells.to_pylist()))
