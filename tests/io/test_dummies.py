import numpy as np
import pandas as pd
import pytest

from dowhy_falsify.errors import DataError
from dowhy_falsify.io import exclusive_sets, gather_columns, typed_dataset

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "province": rng.choice(["BC", "New_Brunswick", "ON", "QC"], 400),
        "province_size": rng.choice(["large", "small"], 400),
        "rain": rng.normal(size=400),
    }
)
DUMMIES = pd.get_dummies(FRAME)
PROVINCES = ["province_BC", "province_New_Brunswick", "province_ON", "province_QC"]


def dataset(frame):
    return typed_dataset(frame, {name: name for name in frame}).dataset


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"dtype": float}, {"sparse": True}, {"prefix_sep": "."}, {"dummy_na": True, "dtype": int}]
)
def test_dummies_give_the_same_table_as_one_column(options, drop_first):
    frame = FRAME.set_axis([7] * 400)
    if "dummy_na" in options:
        frame["province"] = frame["province"].where(frame["rain"] < 1)
    spread = pd.get_dummies(frame, drop_first=drop_first, **options)
    before = spread.copy()
    gathered = gather_columns(spread, list(frame), None)
    assert sorted(gathered) == list(frame)
    np.testing.assert_array_equal(dataset(gathered).values, dataset(frame).values)
    assert dataset(gathered).levels[0][1:] == ("New_Brunswick", "ON", "QC")
    assert ("one more level" in gathered.attrs["dowhy_falsify_notes"][0]) == drop_first
    pd.testing.assert_frame_equal(spread, before)
    assert not spread.attrs


@pytest.mark.parametrize(
    ("frame", "nodes"),
    [
        (FRAME, ["province", "rain"]),
        (FRAME, ["Province", "sun"]),
        (DUMMIES, ["province", "province_size_large", "province_size_small", *PROVINCES]),
        (DUMMIES.assign(province_coastal=FRAME["rain"] > 0), ["province"]),
        (pd.DataFrame({"sun_missing": [0, 1], "sun_hours": [2, 1], "sun_log": [[0], [1]]}), ["sun"]),
    ],
)
def test_nothing_to_gather(frame, nodes):
    assert gather_columns(frame, nodes, None) is frame


def test_columns_names_the_sources():
    frame = DUMMIES.set_axis(["z_rain", "r1", "r2", "r3", "r4", "large", "small"], axis=1).assign(rain=0)
    frame.attrs["dowhy_falsify_notes"] = ("Earlier.",)
    columns = {"province": ["r1", "r2", "r3", "r4"], "rain": "z_rain", "province_size": ("small",)}
    gathered = gather_columns(frame, list(FRAME), columns)
    assert list(gathered) == ["large", "province", "rain", "province_size"]
    np.testing.assert_array_equal(dataset(gathered).values[1:], dataset(FRAME).values)
    assert gathered.attrs["dowhy_falsify_notes"][::2] == ("Earlier.", "Read 'rain' from 'z_rain'.")
    assert frame.attrs["dowhy_falsify_notes"] == ("Earlier.",)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (["rain"], "must map nodes to columns"),
        ({"provnce": PROVINCES}, "no node. Did you mean 'province'"),
        ({"province": ["province_ON", "province_PQ"]}, "no column 'province_PQ'"),
        ({"province": [["province_ON"]]}, "name of one column"),
        ({"province": []}, "no column"),
        ({"province": PROVINCES, "sun": "province_ON"}, "'province_ON' twice"),
        ({"sun": "rain"}, "column of the node 'rain'"),
        ({"province": ["province_ON", "province_size_large"]}, "not dummies"),
    ],
)
def test_bad_columns_are_errors(columns, cause):
    with pytest.raises(DataError, match=cause):
        gather_columns(DUMMIES, ["province", "rain", "sun"], columns)


@pytest.mark.parametrize("spell", [bool, int, lambda on: "yes" if on else "no"])
def test_exclusive_sets_by_prefix(spell):
    frame = DUMMIES.drop(columns="rain").map(spell).assign(rain=FRAME["rain"], wet=FRAME["rain"] > 0)
    assert exclusive_sets(dataset(frame)) == [PROVINCES, ["province_size_large", "province_size_small"]]


@pytest.mark.parametrize(("n_levels", "drop_first"), [(2, False), (4, True), (50, False), (50, True)])
def test_exclusive_sets_beyond_chance(n_levels, drop_first):
    rng = np.random.default_rng(n_levels)
    frame = pd.get_dummies(rng.integers(n_levels, size=1000), "reg", "", drop_first=drop_first, dtype=float)
    frame.iloc[:9] = np.nan
    wanted = sorted(frame)
    assert exclusive_sets(dataset(frame.assign(coin=rng.random(1000) < 0.5))) == [wanted]


@pytest.mark.parametrize(("prefix", "rate"), [("event", 0.002), ("event", 0.02), ("has_", 0.002)])
def test_rare_unrelated_events_are_not_grouped(prefix, rate):
    frame = pd.DataFrame(np.random.default_rng(0).random((1000, 200)) < rate).add_prefix(prefix)
    assert exclusive_sets(dataset(frame)) == exclusive_sets(dataset(frame.iloc[:, :3])) == []


def test_columns_that_are_never_filled_together_are_not_grouped():
    frame = pd.DataFrame({"q_a": [0, 1, None, None] * 50, "q_b": [None, None, 0, 1] * 50})
    assert exclusive_sets(dataset(frame)) == []
