"""Graphs with lags. `benchmarks.lags` is the full version."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy.gcm.falsify import apply_suggestions

from benchmarks.lags import case, simulate
from dowhy_falsify import (
    InputError,
    check_effect,
    check_statements,
    compare_graphs,
    falsify_graph,
    independence_test,
    ravel_pc,
    read_graph,
    refute_local_structure,
    suggest_repairs,
    write_graph,
)

LINKS = {(0, 1, 0): 0.5, (0, 1, 1): 0.5, (1, 1, 1): 0.4, (1, 2, 0): -0.3, (1, 0, 2): 0.6, (2, 1, 3): 0.5}
GRAPH = "v0[t-1] -> v0, v1; v1[t-1] -> v1; v1[t-2] -> v0; v1 -> v2; v2[t-1] -> v3"


@pytest.fixture(scope="module")
def series():
    return simulate(4, LINKS, False, 1, 1200, np.random.default_rng(0)).drop(columns=["unit", "step"])


@pytest.fixture(scope="module")
def panel():
    return simulate(4, LINKS, False, 100, 10, np.random.default_rng(0))


@pytest.mark.parametrize("shape", [(1, 1000), (100, 10)])
def test_random_graphs(shape):
    found = pd.DataFrame(case(*shape, seed) for seed in range(900, 906)).sum()
    assert found.iloc[:2].max() <= 1
    assert found.iloc[2:].min() >= 5


def test_a_statement_equals_one_on_shifted_columns(panel):
    holed = panel.drop(index=[13, 14, 57]).sample(frac=1, random_state=0)
    found = check_statements(GRAPH, holed, time="step", cluster="unit", test="fisher")
    full = holed.set_index(["unit", "step"]).reindex(pd.MultiIndex.from_frame(panel[["unit", "step"]]))
    wide = pd.concat(
        [full, *(full.groupby("unit").shift(k).add_suffix(f"[t-{k}]") for k in (1, 2, 3))], axis=1
    )
    for row in found.head(12).itertuples():
        expected = independence_test(
            wide.loc[full.v0.notna()].reset_index(drop=True), row.x, row.y, row.given, test="fisher"
        )
        assert (row.n_rows, row.strength) == (expected.n_rows, pytest.approx(expected.strength))
    assert check_statements(GRAPH, holed, test="auto").n_rows.sum() == found.n_rows.sum()


@pytest.mark.parametrize("freq", ["D", "B", "MS", "ME", "QE", "W", "h"])
def test_a_datetime_index_orders_the_rows(series, freq):
    dated = (
        series[:400]
        .set_axis(pd.date_range("1900-01-01", periods=400, freq=freq))
        .sample(frac=1, random_state=0)
    )
    assert check_statements(GRAPH, dated).equals(check_statements(GRAPH, series[:400]))


@pytest.mark.parametrize(
    ("times", "words"),
    [(np.arange(1200) // 2, "share a time"), (np.random.default_rng(0).random(1200), "no common step")],
)
def test_times_without_a_step_are_refused(series, times, words):
    with pytest.raises(InputError, match=words):
        falsify_graph(GRAPH, series.assign(when=times), time="when")


def test_edges_are_moved_to_the_present_and_never_run_against_time(series):
    moved = check_statements("v0[t-2] -> v1[t-1]; v1 -> v1[t+1]", series)
    assert moved.equals(check_statements("v0[t-1], v1[t-1] -> v1", series))
    with pytest.raises(InputError, match="against time"):
        check_statements("v0 -> v1[t-1]", series)


def test_columns_that_are_lagged_already_are_taken_as_they_are(series):
    found = check_statements('"v0[t-1]" -> v1; v1 -> v2', series.assign(**{"v0[t-1]": series.v0.shift()}))
    assert found[["x", "y"]].to_numpy().tolist() == [["v2", "v0[t-1]"]]


def test_dowhys_time_lag_is_read_and_its_suggestions_apply(series):
    graph = nx.DiGraph()
    graph.add_edges_from((f"v{a}", f"v{b}", {"time_lag": lag}) for a, lag, b in LINKS)
    graph.add_edge("v3", "v0", time_lag=(1, 2))
    graph.edges["v0", "v1"]["time_lag"] = (1, 2)
    result = falsify_graph(graph, series, suggestions=True)
    assert (result.verdict, result.contradicted) == ("corroborated", False)
    assert graph.edges - apply_suggestions(graph, result).edges == {("v3", "v0")}


def test_repair_moves_a_lag_and_the_result_reads_back(series, tmp_path):
    result = suggest_repairs(GRAPH.replace("v2[t-1]", "v2[t-2]"), series)
    assert result.edits[["action", "source", "basis"]].to_numpy().tolist() == [
        ["add", "v2[t-1]", "confirmed"],
        ["remove", "v2[t-2]", "moved"],
    ]
    write_graph(result.graph, tmp_path / "new.dot")
    assert read_graph(tmp_path / "new.dot").edges == read_graph(GRAPH).edges
    assert result.to_html().count("<svg") == 1


def test_the_other_methods_take_lags(series):
    assert ravel_pc(series, "v3", max_lag=2).variables == {"v2[t-1]"}
    assert not refute_local_structure(GRAPH, series, max_parents=1).contradicted
    assert compare_graphs({"right": GRAPH, "late": GRAPH.replace("v2[t-1]", "v2[t-2]")}, series).best == [
        "right"
    ]
    effect = check_effect(GRAPH, series, "v1[t-1]", "v3").estimates.iloc[0]
    assert effect.low < 0.6 * 0.5 < effect.high
    direct = check_effect(GRAPH, series, "v0[t-1]", "v1")
    assert direct.estimates.low[0] < 0.5 < direct.estimates.high[0]
    assert direct.adjustment_set
    assert not falsify_graph(GRAPH, series, latent="v0").contradicted
    assert "v3" in falsify_graph(GRAPH.replace("v2[t-1] -> v3", "v3[t-1] -> v3"), series).to_html()


def test_a_graph_without_lags_is_told_that_the_past_would_explain_it():
    links = {(0, 1, 0): 0.7, (0, 1, 1): 0.8, (1, 1, 1): 0.3, (1, 0, 2): 0.6}
    data = simulate(3, links, False, 1, 2000, np.random.default_rng(0)).iloc[:, :3]
    assert "own past" in " ".join(str(falsify_graph("dag { v0 v1 -> v2 }", data)).split())
    assert "own past" not in " ".join(str(falsify_graph("dag { v0 -> v1 v2 }", data)).split())
