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
        *(spelled(str, gap) for gap in ("inf", " ", "NA", "#DIV/0!", "-", "*", ".a", ".z")),
        spelled(Decimal, Decimal("NaN")),
        spelled("{},0".format),
        spelled(" ${} ".format),
        spelled("{}%".format),
        spelled("0 days 00:00:{:02}".format),
        spelled("00:00:{:02}".format),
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
        (["a", "*", "b", ".a", ".z"], None, ("a", "b")),
        (["a", "a\0", "b"], None, ("a", "b")),
        (["*", "**", "***"], None, ("*", "**", "***")),
        ([".c", ".py"], None, (".c", ".py")),
        (["0-", "18-", "65-"], None, ("0-", "18-", "65-")),
        (["2011-12", "2012-13"], None, ("2011-12", "2012-13")),
        (["North", "NORTH", "north ", "south"], None, ("North", "south")),
        (["yes", "YES", "No", "no", "NO"], None, ("No", "yes")),
        (["São Paulo", "SÃO  PAULO", "são paulo"], None, ("São Paulo",)),
        (["North", "NORTH"], "categorical", ("NORTH", "North")),
        (["AA", "Aa", "aa"], None, ("AA", "Aa", "aa")),
        (["AABB", "AaBb", "Aabb", "aabb"], None, ("AABB", "AaBb", "Aabb", "aabb")),
        (["m", "M", "Co", "CO"], None, ("CO", "Co", "M", "m")),
    ],
)
def test_levels(values, kind, levels):
    assert typed(values * 10, kind)[1] == levels


@pytest.mark.parametrize(
    ("values", "kind", "cause"),
    [
        (spelled(str, "about 7"), None, "'x' should hold numbers.*'about 7'"),
        (WORDS, "numeric", "'b'"),
        (WORDS, "nominal", "'numeric', 'categorical', 'ordinal'"),
        (WORDS, "ordinal", "declared ordinal.*no order.*pandas.Categorical"),
        (spelled("{}.5 kg".format), None, "should hold numbers.*'0.5 kg'"),
        (spelled("<{}".format), None, "should hold numbers.*'<0'"),
        ([*map(str, range(11)), *map("{}-".format, range(30))] * 9, None, "should hold numbers.*'0-'"),
        (spelled("person {}".format), None, "identifier"),
        ([f"v{i}" for i in range(MAX_LEVELS + 1)] * 2, None, f"limit is {MAX_LEVELS:,}"),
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


@pytest.mark.parametrize("cell", ["3.2-", "3,2-", "$3.20-"])
def test_a_minus_after_the_number(cell):
    assert typed(spelled(str, cell))[0][-1] == -3.2


GRADES = pd.Categorical(["low", "high", "mid", None] * 5, ["low", "mid", "high"])


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (GRADES.as_ordered(), None),
        (GRADES, "ordinal"),
        (pd.cut([1, 30, 15, np.nan] * 5, [0, 10, 20, 40]), None),
        ([-5, 100, 7, np.inf] * 5, "ordinal"),
        (["9", "100", "10", "NA"] * 5, "ordinal"),
    ],
)
def test_an_ordinal_column_holds_positions(values, kind):
    table = typed_dataset(pd.DataFrame({"x": values}), {"x": "x"}, kind and {"x": kind})
    assert (table.types, table.dataset.levels) == ({"x": "ordinal"}, (None,))
    np.testing.assert_array_equal(table.dataset.values[0], [0, 2, 1, np.nan] * 5)


def test_order_is_ignored_on_request_and_between_two_levels():
    assert typed(GRADES.as_ordered(), "categorical")[1] == ("high", "low", "mid")
    assert typed(GRADES.as_ordered().remove_categories("mid"))[1] == ("high", "low")


def test_a_label_may_have_many_levels():
    assert len(typed([f"pupil {i}" for i in range(1000)] * 2)[1]) == 1000


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (["North", "NORTH", "north "], "merged, such as 'NORTH' and 'North' and 'north '"),
        (["a", "a ", "b"], "merged, such as 'a ' and 'a'"),
        (["1", "2", "3+"], "read as categories, since it also holds '3+'"),
        (["$1", "$2"], "'$1' was read as numbers"),
        (["a", "b", "?"], "'?' counted as missing"),
    ],
)
def test_notes_say_what_was_merged_or_retyped(values, note):
    frame = pd.DataFrame({"x": values * 10, "clean": "word", "plain": 1.5})
    (found,) = typed_dataset(frame, {name: name for name in frame}).notes
    assert found.startswith("In 'x', ")
    assert note in found
