from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from dowhy_falsify.errors import DataError
from dowhy_falsify.io import typed_dataset
from dowhy_falsify.io.limits import MAX_LEVELS

NUMBERS = [*range(20), None]
WORDS = ["yes", "None", "b"] * 7


def typed(values, kind=None):
    dataset = typed_dataset(pd.DataFrame({"x": values}), {"x": "x"}, kind and {"x": kind}).dataset
    return dataset.values[0], dataset.levels[0]


def spelled(spell, gap=None):
    return [*map(spell, range(20)), gap]


@pytest.mark.parametrize(
    "values",
    [
        *(pd.Series(NUMBERS, dtype=t) for t in ("float32", "Int8", "Float64", "int64[pyarrow]", object)),
        pd.Series(NUMBERS, dtype="Sparse[float]"),
        *(spelled(float, gap) for gap in (np.inf, -np.inf, "n/a", "?", pd.NA, "None")),
        *(spelled(str, gap) for gap in ("inf", " ", "NA", "#DIV/0!", "-")),
        spelled(Decimal, Decimal("NaN")),
        spelled("{},0".format),
        spelled(" ${} ".format),
        spelled("{}%".format),
        spelled("2024-01-01T00:00:{:02}".format),
        pd.to_datetime(NUMBERS, unit="s", utc=True),
        pd.to_timedelta(NUMBERS, unit="s"),
        pd.Series(pd.to_datetime(NUMBERS, unit="s")).astype("timestamp[ms][pyarrow]"),
        pd.Series(pd.to_timedelta(NUMBERS, unit="s")).astype("duration[ms][pyarrow]"),
    ],
)
def test_numbers_of_any_dtype(values):
    found, levels = typed(values)
    np.testing.assert_array_equal(found, [*range(20), np.nan])
    assert levels is None


@pytest.mark.parametrize("spell", [str, date.fromisoformat, lambda day: day.replace("-", "/")])
def test_dates_are_seconds(spell):
    found, _ = typed([spell(f"2024-01-{day:02}") for day in range(1, 21)])
    np.testing.assert_array_equal(found, 86400 * np.arange(20))


@pytest.mark.parametrize("dtype", [object, "str", "string", "string[pyarrow]", "category"])
def test_text_of_any_dtype(dtype):
    found, levels = typed(pd.Series(WORDS, dtype=dtype).where(np.arange(21) != 1))
    assert levels == ("None", "b", "yes")
    np.testing.assert_array_equal(found[:5], [2, np.nan, 1, 2, 0])


@pytest.mark.parametrize(
    ("values", "kind", "levels"),
    [
        ([True, False], None, (False, True)),
        ([True, False, None], None, (False, True)),
        (["DE", "NA", "US"], None, ("DE", "NA", "US")),
        (["low", "NA", "high", " low", "", "?"], None, ("high", "low")),
        (["YES", "NA", "NO"], None, ("NO", "YES")),
        (["low", "NA", "high"], "categorical", ("NA", "high", "low")),
        (["None", "1", "2"], None, ("1", "2", "None")),
        (["1", "2", "3+"], None, ("1", "2", "3+")),
        (["1_2", "2_1"], None, ("1_2", "2_1")),
        (["+", "-"], None, ("+", "-")),
        (["-", "1+", "2+"], None, ("-", "1+", "2+")),
        ([10, 2, np.inf], "categorical", (10, 2)),
        ([1, 2], None, None),
        ([True, False], "numeric", None),
    ],
)
def test_levels(values, kind, levels):
    assert typed(values * 10, kind)[1] == levels


@pytest.mark.parametrize(
    ("values", "kind", "cause"),
    [
        (spelled(str, "about 7"), None, "'x' should hold numbers.*'about 7'"),
        (WORDS, "numeric", "'b'"),
        (WORDS, "ordinal", "'numeric' or 'categorical'"),
        (spelled("person {}".format), None, "identifier"),
        ([f"v{i}" for i in range(MAX_LEVELS + 1)] * 2, None, f"limit is {MAX_LEVELS}"),
        (spelled("1,{:03}".format), None, "decimals or thousands"),
        (["01/02/2024", "02/02/2024", "03/02/2024"] * 7, None, "dates"),
        ([[1]] * 20, None, "lists"),
        ([1, 2, 3], None, "too few rows: 3"),
    ],
)
def test_unusable_columns_are_errors(values, kind, cause):
    with pytest.raises(DataError, match=cause):
        typed(values, kind)


def test_only_named_columns_are_typed_and_the_frame_is_left_alone():
    frame = pd.DataFrame(
        {"b": spelled(float, np.inf), "a": WORDS, "id": spelled("p{}".format), "rare": np.nan}
    )
    before = frame.copy()
    table = typed_dataset(frame, {10: "b", 9: "a", 1: "rare"})
    assert table.dataset.names == (10, 9)
    assert table.types == {10: "numeric", 9: "categorical"}
    assert "only 0 values" in table.left_out[1]
    assert table.dataset.values.flags.c_contiguous
    pd.testing.assert_frame_equal(frame, before)
    with pytest.raises(DataError, match="Did you mean 'rare'"):
        typed_dataset(frame, {"a": "a"}, {"rar": "numeric"})


def test_skip_unusable_leaves_identifiers_out():
    rows = range(21)
    frame = pd.DataFrame({"Unnamed: 0": rows, "user_id": rows, "year": rows, "who": spelled("p{}".format)})
    table = typed_dataset(frame, {name: name for name in frame}, skip_unusable=list(frame))
    assert table.dataset.names == ("year",)
    assert all("identifier" in table.left_out[name] for name in ("Unnamed: 0", "user_id", "who"))
