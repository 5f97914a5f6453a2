"""`check_effect` and `compare_graphs`. `benchmarks.effects` is the full version."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from dowhy import CausalModel
from matplotlib.figure import Figure

import dowhy_falsify.refuters
from benchmarks.effects import effect_case, ranking_case, valid
from dowhy_falsify import (
    InputError,
    check_effect,
    check_statements,
    compare_graphs,
    falsify_graph,
    read_graph,
    suggest_repairs,
)
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.repair.estimands import ADJUSTMENT, Estimand, Question
from dowhy_falsify.simulate import garden_example, random_dag, sample_data


def rows_from(text, n_rows=2000, seed=0):
    graph = read_graph(text)
    data = sample_data(graph, n_rows, noise=1, weights=(0.6, 1), roots="normal", random_state=seed)
    return data[[node for node, observed in graph.nodes(data="observed") if observed != "no"]]


@pytest.mark.parametrize("seed", range(25))
def test_a_sets_validity_equals_dowhys_criterion(seed):
    graph, rng = (
        nx.convert_node_labels_to_integers(random_dag(8, 3, random_state=seed)),
        np.random.default_rng(seed),
    )
    for t, y in sorted(nx.transitive_closure_dag(graph).edges)[:4]:
        question = Question(graph, Scope(8), t, y)
        for _ in range(6):
            adjusted = tuple(z for z in range(8) if z not in (t, y) and rng.random() < 0.4)
            assert question.supports(Estimand(ADJUSTMENT, adjusted)) == valid(graph, t, y, adjusted)


def test_invalid_sets_are_at_risk_and_valid_ones_seldom():
    found = pd.DataFrame(map(effect_case, range(2000, 2060)))
    assert found["at risk"][~found.valid & found.detectable].mean() >= 0.85
    assert found["at risk"][found.valid].mean() <= 0.2


def test_a_forgotten_confounder_moves_the_estimate():
    data = rows_from("v -> w; w -> t, y; t -> y; y -> u")
    result = check_effect("v -> w; w -> t; t -> y; y -> u", data, "t", "y")
    assert (result.status, result.adjustment_set) == ("at_risk", ())
    assert ["add", "w", "y"] in result.threats[["action", "source", "target"]].to_numpy().tolist()
    right = check_effect("v -> w; w -> t, y; t -> y; y -> u", data, "t", "y")
    assert right.status == "unaffected"
    assert right.estimates.estimate[0] in result.estimates.estimate.tolist()
    assert json.loads(result.to_json())["status"] == pickle.loads(pickle.dumps(result)).status


@pytest.mark.parametrize(
    ("text", "method", "dowhys"),
    [
        ("w -> t, y; t -> y", "adjustment", "backdoor.linear_regression"),
        ("z -> t; t -> y; t <-> y", "instrument", "iv.instrumental_variable"),
        ("t -> m; m -> y; t <-> y", "front door", "frontdoor.two_stage_regression"),
    ],
)
def test_estimates_equal_dowhys(text, method, dowhys):
    data = rows_from(text)
    model = CausalModel(data, "t", "y", graph=read_graph(text))
    estimand = model.identify_effect()
    estimate = model.estimate_effect(estimand, method_name=dowhys)
    refuted = model.refute_estimate(estimand, estimate, method_name="estimand_refuter", graph=model)
    for result in (check_effect(model), refuted.result):
        assert (result.status, result.method) == ("unaffected", method)
        assert result.estimates.estimate[0] == pytest.approx(
            estimate.value, rel=0.02 if method == "instrument" else 1e-6
        )
    assert not refuted.refutation_result["is_statistically_significant"]


def test_an_instrument_is_named_with_its_conditioning_set_and_strength():
    text = "w -> z, y; z -> t; t -> y; t <-> y"
    data = rows_from(text)
    result = check_effect(text, data, "t", "y")
    assert (result.instruments, result.adjustment_set) == (("z",), ("w",))
    assert result.first_stage_f == pytest.approx(smf.ols("t ~ z + w", data).fit().tvalues.z ** 2)
    assert "only through t" in result.assumptions[0]
    assert check_effect("t -> y; t <-> y", data, "t", "y").status == "not_identified"


def test_a_valid_instrument_is_not_refuted():
    models = (
        CausalModel(rows_from("z -> t; t -> y; t <-> y", seed=seed), "t", "y", instruments=["z"])
        for seed in range(5)
    )
    assert all(dowhy_falsify.refuters.refute_graph(model).refutation_result for model in models)


def test_the_refuter_estimates_again_with_the_users_estimator():
    data = rows_from("v -> w; w -> t, y; t -> y; y -> u; s -> t")
    model = CausalModel(data, "t", "y", graph=read_graph("v -> w; w -> t; t -> y; y -> u; s -> t"))
    estimate = model.estimate_effect(
        estimand := model.identify_effect(), method_name="backdoor.linear_regression"
    )
    refuted = model.refute_estimate(estimand, estimate, method_name="estimand_refuter", graph=model)
    assert refuted.refutation_result["is_statistically_significant"]
    assert refuted.result.estimates.adjustment_set[1] == ("w",)
    assert refuted.new_effect == pytest.approx(refuted.result.estimates.estimate[1])
    assert estimand.get_backdoor_variables() == []
    both = " ".join(str(dowhy_falsify.refuters.refute_graph(model)).split())
    assert "REFUTED" in both
    assert "Both hold" in both


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_extreme_units_keep_the_estimate(scale):
    data = rows_from("w -> t, y; t -> y")
    plain, scaled = (
        check_effect("w -> t, y; t -> y", own, "t", "y").estimates.estimate[0]
        for own in (data, data.assign(y=data.y * scale, w=data.w * scale))
    )
    assert scaled / scale == pytest.approx(plain)


@pytest.mark.parametrize(
    "correlated", ["roots", ["a", "b", "c"], [["a", "b"], ["b", "c"], ["a", "c"]], ["roots"]]
)
def test_correlated_nodes_make_no_claims_among_themselves(correlated):
    data, graph = rows_from("a -> b, c; a, b, c -> t; t -> y"), "a, b, c -> t; t -> y"
    assert 'correlated="roots"' in str(falsify_graph(graph, data))
    found = check_statements(graph, data, correlated=correlated)
    assert (set(found.x), found.contradicted.any()) == ({"y"}, False)
    assert suggest_repairs(graph, data, correlated=correlated).graph.edges == read_graph(graph).edges


@pytest.mark.parametrize("correlated", ["a", ["a", "nope"], [["a"], ["b", "c"]]])
def test_bad_groups(chain, correlated):
    with pytest.raises(InputError, match="correlated="):
        falsify_graph(*chain, correlated=correlated)


def test_a_set_that_uses_up_the_rows_is_no_repair():
    rng = np.random.default_rng(0)
    data = rows_from("x -> y", 400).assign(label=pd.Categorical(rng.integers(300, size=400)))
    edits = suggest_repairs("dag { x y label }", data).edits
    assert [{*row} for row in edits[["source", "target"]].to_numpy()] == [{"x", "y"}]


def test_the_true_graph_is_best_among_its_rivals():
    found = pd.DataFrame(map(ranking_case, range(2000, 2012))).sum()
    assert found["true"] >= 11
    assert found.drop("true").max() <= 1


def test_equivalent_graphs_tie_and_others_are_told_apart(chain):
    graphs = {
        "forward": chain[0],
        "backward": chain[0].reverse(),
        "collider": "a -> b -> c; e -> d -> c",
        "part": "a -> b -> c -> d",
    }
    result = compare_graphs(
        {name: graphs[name] for name in list(graphs)[:3]}, chain[1], treatment="b", outcome="c"
    )
    assert result.best == ["forward", "backward"]
    assert result.table["rank"].tolist() == [1, 1, 3]
    assert result.table.equivalent[0] == ("backward",)
    assert result.table.estimate[1] == 0 < result.table.estimate[0]
    assert set(result.differences.claimed_by[result.differences.contradicted]) == {("collider",)}
    assert "left out of the ranking: e" in " ".join(compare_graphs(graphs, chain[1]).notes)


def test_the_effect_comes_second_in_a_falsification_and_on_its_plot():
    graph, _, data = garden_example()
    graph.remove_edge("sun", "growth")
    result = falsify_graph(graph, data, treatment="moisture", outcome="growth")
    text = " ".join(str(result).split())
    assert text.index("The data contradict") < text.index("AT RISK") < text.index("better than random")
    assert "p_tpa" not in text + result.to_html()
    assert len(result.pairs) == len(
        {frozenset(pair) for pair in zip(result.lmc.x, result.lmc.y, strict=True)}
    )
    assert result.misfit == pytest.approx(np.sqrt((result.lmc.strength**2).mean()))
    ax = result.plot("graph", ax=Figure().subplots())
    assert "threat to the estimate" in [label.get_text() for label in ax.get_legend().get_texts()]
    assert falsify_graph(graph, data).effect is None


def test_explanations_with_one_estimate_share_a_line():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2000, 4)), columns=[*"abcd"])
    data["t"] = rng.normal(data.sum(axis=1))
    data["y"] = rng.normal(data.sum(axis=1))
    result = check_effect("a, b, c -> t, y; d -> t -> y", data, "t", "y", correlated="roots")
    text = " ".join(str(result).split())
    assert result.estimates.adjustment_set.tolist().count((*"abcd",)) > 2
    assert text.count("adjusting for a, b, c and d") == 1
    assert "a link in the one pair that" in text
    assert result.chief_threats().explanation.nunique() == 2 < result.threats.explanation.nunique()
