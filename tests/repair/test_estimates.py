import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from dowhy import CausalModel

from benchmarks.repair_cases import confounded
from dowhy_falsify import suggest_repairs

ENDS = {"treatment": "t", "outcome": "y"}


@pytest.fixture
def data():
    """z -> t -> y and t <- w -> y, with an effect of 2."""
    z, w, t, y = np.random.default_rng(0).normal(size=(4, 1000))
    t += z + w
    return pd.DataFrame({"z": z, "w": w, "t": t, "y": y + 2 * t + 1.5 * w})


def test_the_repair_recovers_the_effect():
    covered = np.zeros(2)
    for seed in range(15):
        graph, data, effect = confounded(np.random.default_rng(seed))
        table = suggest_repairs(graph, data, **ENDS).estimates[:2]
        covered += (table.low <= effect) & (effect <= table.high)
    assert covered[0] <= 4
    assert covered[1] >= 12


@pytest.mark.filterwarnings("ignore")
def test_a_causal_model_brings_everything_and_dowhy_agrees_on_the_repaired_graph(data):
    graph = nx.DiGraph([("z", "t"), ("w", "t"), ("t", "y")])
    result = suggest_repairs(CausalModel(data, "t", "y", graph=graph))
    assert list(result.estimates.adjustment_set) == [(), ("w",)]
    model = CausalModel(data, "t", "y", graph=result.graph)
    theirs = model.estimate_effect(model.identify_effect(), "backdoor.linear_regression")
    assert result.estimates.estimate[1] == pytest.approx(theirs.value)


@pytest.mark.filterwarnings("ignore")
def test_a_model_with_an_instrument_allows_the_confounding_that_calls_for_one(data):
    model = CausalModel(data, "t", "y", common_causes=["z"], instruments=["w"])
    result = suggest_repairs(model)
    assert not result.graph.has_edge("w", "y")
    estimand = CausalModel(data, "t", "y", graph=result.graph).identify_effect()
    assert estimand.estimands["backdoor"] is None


def test_categories_gaps_and_a_binary_treatment_match_statsmodels():
    rng = np.random.default_rng(0)
    w = rng.integers(3, size=1000)
    t = rng.random(1000) < np.array([0.2, 0.8, 0.5])[w]
    y = np.where(rng.random(1000) < 0.1, np.nan, 2 * t + np.array([0, 3, -1])[w] + rng.normal(size=1000))
    data = pd.DataFrame({"w": np.array([*"abc"])[w], "t": np.where(t, "pill", "none"), "y": y})
    result = suggest_repairs("w -> t -> y; w -> y", data, **ENDS)
    fit, row = smf.ols("y ~ t + w", data).fit(), result.estimates.iloc[1]
    assert [row.estimate, row.low, row.high] == pytest.approx(
        [fit.params["t[T.pill]"], *fit.conf_int().loc["t[T.pill]"]]
    )
    assert row.n_rows == fit.nobs
    assert "t = pill against none" in str(result)


def test_an_undecided_direction_gives_both_estimates(data):
    data = data.drop(columns="z")
    result = suggest_repairs("dag { t [exposure] y [outcome] t -> y w -> y }", data)
    assert list(result.estimates.graph) == ["given", "repaired", "alternative"]
    assert set(result.estimates.adjustment_set[1:]) == {(), ("w",)}
    ((source, target),) = result.estimates.flipped[2]
    assert result.graph.has_edge(target, source)
    assert f"if instead {source} -> {target}" in str(result)


def test_a_reversal_that_may_hide_a_missing_confounder_gives_both_estimates():
    """The weights make w and t independent given y, exactly as the chain t -> y -> w would."""
    w, t, y = np.random.default_rng(0).normal(size=(3, 1000))
    t += w
    result = suggest_repairs("t -> y <- w", pd.DataFrame({"w": w, "t": t, "y": y + t + w}), **ENDS)
    assert list(result.edits.action) == ["reverse"]
    row = result.estimates.iloc[-1]
    assert (row.graph, row.flipped, row.adjustment_set) == ("alternative", (("w", "t"), ("w", "y")), ("w",))
    assert row.low < 1 < row.high


def test_an_edge_left_undirected_gives_both_estimates(data):
    result = suggest_repairs("w -- t; t -> y; w -> y", data, **ENDS)
    assert set(result.estimates.adjustment_set[1:]) == {(), ("w",)}


@pytest.mark.parametrize(
    ("graph", "change", "words"),
    [
        ("t -> y; t <-> y", {}, "no adjustment set, instrument or front door"),
        ("w -> t -> y; w -> y", {"t": lambda d: 2 * d.w}, "no variation"),
        ("t -> y", {"t": lambda d: pd.qcut(d.t, 3, labels=[*"abc"]).astype(str)}, "more than two categories"),
    ],
)
def test_no_estimate_is_an_answer(data, graph, change, words):
    result = suggest_repairs(graph, data.assign(**change), **ENDS)
    assert result.estimates.estimate.isna().all()
    assert words in " ".join(str(result).split())


def test_no_path_means_no_effect(data):
    table = suggest_repairs("y -> t", data, **ENDS).estimates
    assert list(table.estimate) == [0, 0]


def test_the_edge_under_study_is_never_removed(data):
    table = suggest_repairs("z -> w", data, treatment="z", outcome="w").estimates
    assert table.low[1] < 0 < table.high[1]


def test_several_treatments_in_the_graph_give_a_note(data):
    result = suggest_repairs("dag { t [exposure] w [exposure] y [outcome] w -> t -> y w -> y }", data)
    assert result.estimates.empty
    assert "needs one treatment" in str(result)
