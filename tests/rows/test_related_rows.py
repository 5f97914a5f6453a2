"""Groups, series, gaps and weights. `benchmarks.related_rows` is the full version."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.related_rows import contradicted, long_table
from benchmarks.tables import KINDS, draw
from dowhy_falsify import (
    InputError,
    check_effect,
    check_statements,
    falsify_graph,
    independence_test,
    ravel_pc,
    suggest_repairs,
)
from dowhy_falsify.io.table import load_columns
from dowhy_falsify.rows.bands import Bands
from dowhy_falsify.rows.relations import Grouping, Relations

PLAIN = [kind for kind in KINDS if kind.startswith(("independent", "sorted"))]


@pytest.mark.parametrize("kind", KINDS)
def test_true_graphs_survive_and_a_missing_edge_does_not(kind):
    true, _, wrong = np.sum([contradicted(kind, seed) for seed in range(500, 504)], axis=0)
    assert true <= 1
    assert wrong >= 3


@pytest.mark.parametrize("kind", PLAIN)
def test_sorting_independent_rows_changes_nothing(kind):
    for seed in range(500, 505):
        graph, _, table, _ = draw(kind, seed)
        assert check_statements(graph, table).equals(
            check_statements(graph, table.sample(frac=1, random_state=0))
        )


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("50 groups of 20", "share label (50 groups)"),
        ("shuffled, with dates", "follow each other in when"),
        ("autocorrelated at 0.9", "resemble their neighbours"),
        ("every row twice", "repeat whole (500 distinct)"),
        ("gaps that follow a column", "The gaps follow other columns"),
    ],
)
def test_the_summary_says_what_was_found(kind, words):
    graph, _, table, _ = draw(kind, 500)
    assert words in " ".join(falsify_graph(graph, table, n_permutations=19).notes)


def test_violations_stay_as_published_and_the_way_back_is_named():
    graph, _, table, _ = draw("autocorrelated at 0.97", 500)
    found, plain = (falsify_graph(graph, table, n_permutations=19, time=time) for time in ("auto", None))
    assert (found.n_violations, found.p_lmc, found.p_misfit) == (
        plain.n_violations,
        plain.p_lmc,
        plain.p_misfit,
    )
    assert plain.contradicted > found.contradicted
    assert all(
        words in " ".join(found.notes) for words in ("would be contradicted", "time=None", "worth about")
    )


def test_a_doubled_table_is_worth_its_distinct_rows():
    graph, _, table, _ = draw("every row twice", 500)
    assert load_columns(table, graph).worth == pytest.approx(500, rel=0.02)


@pytest.mark.parametrize("test", ["partial_correlation", lambda X, Y, Z: 1e-9])
def test_another_tests_dependence_must_survive_the_correction(test):
    graph, _, table, _ = draw("random walks", 501)
    assert check_statements(graph, table, test=test, time=None, n_jobs=1).contradicted.any()
    found = check_statements(graph, table, test=test, n_jobs=1)
    assert found.violated.any()
    assert not found.contradicted.any()


def test_few_groups_do_not_read_as_a_pass():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(12, 5)).cumsum(axis=1).repeat(40, axis=0), columns=[*"abcde"])
    result = falsify_graph(
        "a -> b -> c -> d -> e", table.assign(site=np.arange(12).repeat(40)), cluster="site"
    )
    assert (result.too_little_tested, result.verdict) == (True, "inconclusive")
    assert str(result).startswith("Too little could be checked")


def test_weights_reveal_a_link_that_the_sample_hides():
    rng = np.random.default_rng(0)
    x, e = rng.normal(size=(2, 4000))
    rare = np.arange(4000) % 2 == 0
    table = pd.DataFrame({"x": x, "y": np.where(rare, -0.5, 0.5) * x + e, "w": np.where(rare, 1, 20)})
    weighted = independence_test(table, "x", "y", weights="w")
    assert weighted.sign == 1
    assert weighted.strength == pytest.approx(0.5 * 19 / 21 / np.sqrt(1.25), abs=0.05)
    assert independence_test(table.assign(w=1.0 * ~rare), "x", "y", weights="w").n_rows == 2000


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cluster": "nope"}, "cluster=: The table has no column"),
        ({"cluster": "one"}, "one value for all rows"),
        ({"cluster": "holes"}, "has gaps"),
        ({"time": "word"}, "no date"),
        ({"time": ["a", "b"]}, "takes a column's name"),
        ({"weights": "a"}, "not negative"),
        ({"weights": "word"}, "finite number"),
        ({"weights": np.ones(500)}, "takes a column's name"),
        ({"min_strength": 1.5}, "from 0 up to 1"),
        ({"max_lag": -1}, "whole number"),
    ],
)
def test_bad_options(chain, options, words):
    graph, data = chain
    data = data.assign(one=1, word=["u", "v"] * 250, holes=[1, 2, 3, None] * 125)
    with pytest.raises(InputError, match=words):
        falsify_graph(graph, data, **options)


def test_a_faint_link_is_negligible_unless_asked_for():
    x, e = np.random.default_rng(0).normal(size=(2, 40_000))
    table = pd.DataFrame({"x": x, "y": 0.03 * x + e})
    found = check_statements("dag { x y }", table)
    assert found.negligible.all()
    assert not found.contradicted.any()
    assert check_statements("dag { x y }", table, min_strength=0).contradicted.all()
    assert ravel_pc(table, "y").variables == set() != ravel_pc(table, "y", min_strength=0).variables


def test_misfit_on_a_long_table_contradicts_nothing_and_hides_nothing():
    assert long_table("minimum", 60_000, 1) == (False, True)


@pytest.mark.parametrize("kind", ["50 groups of 20", "autocorrelated at 0.9"])
def test_ravel_and_repair_find_nothing_false(kind):
    graph, lacking, table, _ = draw(kind, 502)
    target = max(graph, key=graph.degree)
    found = ravel_pc(table, target, cluster="label" if "label" in table else "auto")
    assert set() < found.variables <= {*graph.pred[target], *graph.succ[target]}
    assert suggest_repairs(graph, table).edits.empty
    assert {*suggest_repairs(lacking, table).edits.iloc[0][["source", "target"]]} == {
        *(graph.edges - lacking.edges).pop()
    }


def test_a_split_keeps_groups_whole():
    graph, _, table, _ = draw("50 groups of 20", 500)
    first, second = (set(part.relations.groups[0].codes) for part in load_columns(table, graph).split(0.6, 0))
    assert (len(first), len(second), first & second) == (30, 20, set())


@pytest.mark.parametrize(
    ("kind", "covariance", "tolerance"),
    [
        (
            "50 groups of 20",
            lambda t: {"cov_type": "cluster", "cov_kwds": {"groups": pd.factorize(t.label)[0]}},
            1e-6,
        ),
        ("autocorrelated at 0.5", lambda t: {"cov_type": "HAC", "cov_kwds": {"maxlags": 20}}, 0.25),
    ],
)
def test_intervals_agree_with_statsmodels(kind, covariance, tolerance):
    graph, _, table, _ = draw(kind, 503)
    t, y = sorted(graph.edges)[0]
    ours = check_effect(graph, table, t, y).estimates.iloc[0]
    fit = sm.OLS(table[y], sm.add_constant(table[[t, *ours.adjustment_set]])).fit(
        use_t=True, **covariance(table)
    )
    assert ours.estimate == pytest.approx(fit.params[t])
    assert ours.high - ours.low == pytest.approx(np.ptp(fit.conf_int().loc[t]), rel=tolerance)


@pytest.mark.parametrize("seed", range(4))
def test_bands_keep_every_sum_of_products(seed):
    rng = np.random.default_rng(seed)
    inner = np.sort(rng.integers(30, size=400))
    relations = Relations(
        (Grouping(inner // 5), Grouping(inner, ordered=seed > 1)),
        rng.permutation(400),
        inner if seed % 2 else None,
    )
    bands, values = Bands(relations, 400), rng.normal(size=(3, 400))
    turned = bands.forward(values)
    assert turned @ turned.T == pytest.approx(values @ values.T)
    assert bands.backward(turned) == pytest.approx(values)
    assert bands.df.sum() == pytest.approx(400)


ODD_COLUMNS = {
    "lists": [[i] for i in range(500)],
    "lists further down": ["a", *([i % 20] for i in range(499))],
    "mixed": ["a", 1, 2.5, None, (1, 2)] * 100,
    "empty": np.nan,
    "none": None,
    "infinite": [np.inf, 1.0] * 250,
    "nullable": pd.array([1, None, 3, 4] * 125, dtype="Int64"),
    "nullable flags": pd.array([True, None] * 250, dtype="boolean"),
    "complex": np.arange(500) * 1j,
    "bytes": [b"a", b"b"] * 250,
    "intervals": pd.cut(np.arange(500) * 7 % 500, 25),
    "zones": pd.date_range("2020-03-01", periods=500, freq="h", tz="Europe/Paris"),
    "dates with gaps": pd.to_datetime(["2020-01-01", None] * 250),
    "one date": pd.Timestamp("2020-01-01"),
    "durations": pd.to_timedelta(np.arange(500), "s"),
    "not quite dates": ["2020-01-01"] * 100 + ["soon"] * 400,
}


@pytest.mark.parametrize("name", ["other", "time", "id"])
@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_an_unused_column_of_any_kind_does_no_harm(kind, name):
    for rows in ("independent", "autocorrelated at 0.9"):
        graph, _, table, _ = draw(rows, 500)
        table = table[:500].assign(X0=table.X0.mask(table.X1 > 1))[:500]
        assert load_columns(table.assign(**{name: ODD_COLUMNS[kind]}), graph).relations.related == (
            rows != "independent"
        )
