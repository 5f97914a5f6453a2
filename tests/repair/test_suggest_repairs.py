import json
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.repair_cases import FAMILIES, arrows, distance, missing_edge, study, with_errors
from dowhy_falsify import DataError, GraphError, InputError, independence_test, read_graph, suggest_repairs
from dowhy_falsify.repair.search import propose
from dowhy_falsify.simulate import garden_example, sample_data


def rows_from(text, n_rows=1000, seed=0):
    graph = read_graph(text)
    data = sample_data(graph, n_rows, noise=1.0, weights=(0.6, 1.0), roots="normal", random_state=seed)
    return data[[node for node in graph if "<->" not in node]]


def edits(result):
    return list(result.edits[["action", "source", "target"]].itertuples(index=False, name=None))


def said(result):
    return " ".join(str(result).split())


@pytest.fixture
def garden():
    """The true graph, a copy with one error of each kind, and the data."""
    right, _, data = garden_example()
    wrong = right.copy()
    wrong.remove_edges_from([("sun", "growth"), ("slugs", "harvest")])
    wrong.add_edges_from([("harvest", "slugs"), ("rain", "harvest")])
    return right, wrong, data


def test_one_error_of_each_kind_is_undone(garden):
    right, wrong, data = garden
    result = suggest_repairs(wrong, data, removals="auto")
    assert set(edits(result)[:2]) == {("add", "sun", "growth"), ("reverse", "harvest", "slugs")}
    assert edits(result)[2:] == [("remove", "rain", "harvest")]
    assert result.graph.edges == right.edges
    assert result.original.edges == wrong.edges
    assert result.contradicted
    assert not result.remaining.contradicted.any()
    assert list(result.edits.basis) == ["confirmed", "confirmed", "unsupported"]
    assert list(result.edits.n_rows) == [400, 400, 1000]
    assert "Unsupported by the data" in said(result)
    assert len(json.loads(result.to_json())["edits"]) == 3


def test_a_true_graph_is_left_alone(chain):
    result = suggest_repairs(*chain)
    assert result.edits.empty
    assert result.estimates.empty
    assert result.graph.edges == chain[0].edges
    assert said(result).startswith("No repair to suggest.")


def test_the_first_edit_joins_the_missing_pair():
    hits = 0
    for seed in range(24):
        graph, edge, data = missing_edge(FAMILIES[seed % 4], np.random.default_rng(seed))
        hits += [{*edit[1:]} for edit in edits(suggest_repairs(graph, data))[:1]] == [{*edge}]
    assert hits >= 21


def test_true_graphs_seldom_gain_an_edge():
    results = [suggest_repairs(*study(FAMILIES[i % 4], np.random.default_rng(i), 300)) for i in range(60)]
    assert sum((result.edits.action != "remove").any() for result in results) <= 3


def test_three_errors_are_mostly_undone():
    before = after = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        graph, data = study(("linear", "curved")[seed % 2], rng)
        wrong = with_errors(graph, 3, rng)
        before += distance(arrows(graph), arrows(wrong))
        after += distance(arrows(graph), arrows(suggest_repairs(wrong, data, removals="auto").graph))
    assert after <= before / 2


def test_p_values_come_from_rows_that_the_search_never_saw(monkeypatch):
    searched = []

    def spy(score, *rest):
        searched.append(score._engine.data)
        return propose(score, *rest)

    monkeypatch.setattr("dowhy_falsify.repair.procedure.propose", spy)
    data = rows_from("a -> b; c -> d", 300)
    result = suggest_repairs(nx.empty_graph("abcd", nx.DiGraph), data, test="partial_correlation")
    rest = data[~data.a.isin(searched[0].values[0])]
    assert len(rest) == result.n_held_out == 120
    p_values = sorted(stats.pearsonr(rest[x], rest[y]).pvalue for x, y in ("ab", "cd"))
    assert list(result.edits.p_value) == pytest.approx(p_values, rel=1e-6, abs=0)
    assert list(result.edits.p_adjusted) == pytest.approx(
        multipletests(p_values, method="holm")[1], rel=1e-6, abs=0
    )


def test_a_removal_reports_the_test_on_all_rows(garden):
    row = suggest_repairs(*garden[1:]).edits.iloc[-1]
    assert row.p_value == pytest.approx(independence_test(garden[2], row.x, row.y, row.given).p_value)


def test_order_units_and_workers_change_nothing(garden):
    _, wrong, data = garden
    other = data.sample(frac=1, random_state=1).iloc[:, ::-1]
    other = other.assign(sun=other.sun * 0.001, moisture=other.moisture + 1e6)
    ends = {"treatment": "moisture", "outcome": "growth"}
    one = suggest_repairs(wrong, data, n_jobs=1, **ends)
    two = suggest_repairs(list(wrong.edges)[::-1], other, n_jobs=2, **ends)
    pd.testing.assert_frame_equal(one.edits, two.edits, rtol=1e-4)
    pd.testing.assert_frame_equal(one.estimates, two.estimates, rtol=1e-4)


def test_the_callers_objects_are_unchanged(garden):
    _, wrong, data = garden
    graph, table = wrong.copy(), data.copy()
    states = str(np.random.get_state()), random.getstate()  # noqa: NPY002
    suggest_repairs(wrong, data, treatment="moisture", outcome="growth")
    assert nx.utils.graphs_equal(graph, wrong)
    pd.testing.assert_frame_equal(table, data)
    assert states == (str(np.random.get_state()), random.getstate())  # noqa: NPY002


@pytest.mark.parametrize(
    ("truth", "given", "options", "direction"),
    [
        ("a -> c; b -> c", "a -> c; b", {}, "data"),
        ("a -> b -> c", "a -> b; c", {}, "other edges"),
        ("a -> b -> c", "a; b -> c", {}, "undecided"),
        ("a -> b -> c", "a; b -> c", {"tiers": [["a"], ["b"]]}, "constraints"),
        ("a -> b -> c", "a; b -> c", {"forbidden": [("b", "a")]}, "constraints"),
    ],
)
def test_what_decides_a_direction(truth, given, options, direction):
    result = suggest_repairs(given, rows_from(truth), **options)
    assert list(result.edits.direction) == [direction]
    assert ("cannot tell its direction" in said(result)) == (direction == "undecided")
    if direction != "undecided":
        assert result.graph.edges == read_graph(truth).edges


@pytest.mark.parametrize(
    ("truth", "given", "answer"),
    [
        ("a -> x -> y", "a -> x; y", "fits worse"),
        ("x -> y; b -> y", "x; b -> y", "possible"),
        ("a -> x; x <-> y; b -> y", "a -> x; b -> y", "simpler"),
    ],
)
def test_an_edge_against_a_hidden_cause(truth, given, answer):
    result = suggest_repairs(given, rows_from(truth, 4000))
    assert [row.hidden_cause for row in result.edits.itertuples() if {row.source, row.target} == {*"xy"}] == [
        answer
    ]
    assert ("hidden common cause" in said(result)) == (answer != "fits worse")


def test_latent_causes_are_kept_and_explain_what_they_can():
    data = rows_from("a -> x; x <-> y; b -> y; y -> z; a -> z", 2000)
    result = suggest_repairs("a -> x; x <-> y; b -> y; y -> z", data)
    assert edits(result) == [("add", "a", "z")]
    assert result.graph.nodes["x <-> y"]["observed"] == "no"
    assert set(result.graph.succ["x <-> y"]) == {"x", "y"}


def test_a_spurious_edge_makes_room_for_a_missing_one():
    truth = "p -> a; a -> b; q -> b; b -> c; r -> c"
    result = suggest_repairs(
        "p -> a; q -> b; b -> c; r -> c; c -> a", rows_from(truth, 3000), removals="auto"
    )
    assert result.graph.edges == read_graph(truth).edges


def test_categories_and_gaps():
    data = rows_from("a -> c; b -> c; c -> d -> e", 2000)
    data["a"] = pd.qcut(data.a, 3, labels=["low", "middle", "high"])
    data = data.mask(np.random.default_rng(0).random(data.shape) < 0.1)
    assert edits(suggest_repairs("a; b -> c -> d -> e", data)) == [("add", "a", "c")]


def test_a_callable_gives_the_p_values_and_is_spared_the_search(garden):
    calls = []

    def pearson(x, y, z):
        calls.append(len(x))
        basis = np.column_stack([np.ones(len(x))] + ([] if z is None else [z]))
        x, y = (v - basis @ np.linalg.lstsq(basis, v)[0] for v in (x, y))
        return stats.pearsonr(x, y).pvalue

    result = suggest_repairs(*garden[1:], test=pearson, n_jobs=1, removals="auto")
    assert result.graph.edges == garden[0].edges
    assert result.edits.strength.isna().all()
    assert calls.count(400) == 2
    assert 600 not in calls
    assert "nan" not in said(result)


def test_an_edit_that_the_held_out_rows_do_not_confirm_is_not_applied():
    result = suggest_repairs(
        "a -> c; b", rows_from("a -> c; b -> c"), test=lambda x, y, z: 0.5 if len(x) == 400 else 0.0, n_jobs=1
    )
    assert result.edits.empty
    assert list(result.unconfirmed.source) == ["b"]
    assert "not confirmed" in said(result)


def test_twin_parents_are_not_both_removed():
    data = rows_from("a -> y")
    data["twin"] = data.a + 1e-3 * np.random.default_rng(1).normal(size=len(data))
    assert suggest_repairs("a -> twin -> y; a -> y", data, removals="auto").graph.in_degree("y") == 1


def test_too_few_rows_to_tell_remove_nothing():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["a", "b"])
    assert edits(suggest_repairs("a -> b", data, removals="auto")) == [("remove", "a", "b")]
    assert edits(suggest_repairs("a -> b", data[:35], removals="auto")) == []


def test_an_edge_into_a_rare_event_is_not_called_unsupported():
    data = pd.DataFrame({"a": np.random.default_rng(0).normal(size=3000)})
    assert edits(suggest_repairs("a -> b", data.assign(b=data.index < 300), removals="auto")) == [
        ("remove", "a", "b")
    ]
    assert edits(suggest_repairs("a -> b", data.assign(b=data.index < 8), removals="auto")) == []


def test_a_graph_that_would_fall_apart_keeps_its_edges_unless_asked():
    graph = nx.path_graph("abcdefgh", nx.DiGraph)
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 8)), columns=list(graph))
    result, pruned = (
        suggest_repairs(graph, data, removals="auto"),
        suggest_repairs(graph, data, removals="all"),
    )
    assert result.edits.empty
    assert len(pruned.edits) >= 5
    pd.testing.assert_frame_equal(result.unconfirmed, pruned.edits)
    assert 'removals="all"' in said(result)


def test_an_overdrawn_graph_is_pruned_unless_asked_not_to(chain):
    complete = nx.transitive_closure(chain[0])
    pruned = suggest_repairs(complete, chain[1], removals="auto").graph
    assert set(chain[0].edges) <= set(pruned.edges)
    assert pruned.number_of_edges() <= 5
    assert suggest_repairs(complete, chain[1]).graph.edges == complete.edges


def test_max_edits(chain):
    result = suggest_repairs(nx.empty_graph("abcde", nx.DiGraph), chain[1], max_edits=2)
    assert len(result.edits) == 2
    assert "max_edits=2" in said(result)


def test_constraints_overrule_the_graph_and_the_data(garden):
    _, wrong, data = garden
    result = suggest_repairs(
        wrong,
        data,
        required=[("rain", "harvest"), ("rain", "fertiliser"), ("slugs", "harvest")],
        forbidden=[("sun", "growth"), ("growth", "sun"), ("moisture", "slugs")],
    )
    assert {("rain", "harvest"), ("rain", "fertiliser"), ("slugs", "harvest")} <= set(result.graph.edges)
    assert not {("sun", "growth"), ("growth", "sun"), ("moisture", "slugs")} & set(result.graph.edges)
    basis = dict(zip(edits(result), result.edits.basis, strict=True))
    assert basis["add", "rain", "fertiliser"] == basis["reverse", "harvest", "slugs"] == "constraint"


@pytest.mark.parametrize("seed", range(25))
def test_the_edits_lead_to_the_graph_which_is_acyclic_and_keeps_the_tiers(seed):
    rng = np.random.default_rng(seed)
    truth, data = study("linear", rng, 400)
    wrong = with_errors(truth, 5, rng)
    tiers = np.array_split(rng.permutation(sorted(truth)), 1 + seed % 3)
    latent = [] if seed % 6 else ["X0"]
    result = suggest_repairs(wrong, data, tiers=tiers, latent=latent, test="partial_correlation")
    for action, source, target in edits(result):
        if action != "add":
            wrong.remove_edge(source, target)
        if action != "remove":
            wrong.add_edge(*((source, target) if action == "add" else (target, source)))
    assert wrong.edges == result.graph.edges
    assert nx.is_directed_acyclic_graph(wrong)
    tier = {name: i for i, names in enumerate(tiers) for name in names}
    assert all(tier[source] <= tier[target] for source, target in wrong.edges)
    assert (result.edits.p_adjusted[result.edits.basis == "confirmed"] <= 0.05).all()
    assert (result.edits.p_value[result.edits.basis == "unsupported"] > 0.05).all()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"required": [("a", "nope")]}, GraphError, "'nope', but the graph has no such node"),
        ({"required": ("a", "b")}, InputError, "list of pairs"),
        ({"forbidden": "a -> b"}, InputError, "list of pairs"),
        ({"required": [("a", "c")], "forbidden": [("a", "c")]}, InputError, "a -> c is required"),
        ({"required": [("c", "a")]}, GraphError, "cycle: a -> b -> c -> a"),
        ({"required": [("a", "b")], "tiers": [["b"], ["a"]]}, InputError, "against the tiers"),
        ({"tiers": [["c"], ["a"]]}, GraphError, "a -> b -> c runs against"),
        ({"tiers": [["a"], ["a"]]}, InputError, "two tiers"),
        ({"tiers": {"a": 1}}, InputError, "list of lists"),
        ({"treatment": "a"}, InputError, "outcome: none"),
        ({"treatment": "a", "outcome": "a"}, InputError, "one other node"),
        ({"treatment": "a", "outcome": "e", "latent": "a"}, InputError, "both with data"),
        ({"alpha": 5}, InputError, "alpha"),
        ({"removals": True}, InputError, "removals"),
        ({"max_edits": 0}, InputError, "max_edits"),
        ({"test": "magic"}, InputError, "test must be"),
    ],
)
def test_bad_options(chain, options, error, words):
    with pytest.raises(error, match=words):
        suggest_repairs(*chain, **options)


def test_too_few_rows_to_split(chain):
    with pytest.raises(DataError, match="at least 30"):
        suggest_repairs(chain[0], chain[1][:20])
