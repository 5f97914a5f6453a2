"""The default test against simulations with a known truth. `benchmarks.calibration` is the full version."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from benchmarks.calibration import true_p_values
from benchmarks.families import FALSE, TRUE, false_table, true_table
from dowhy_falsify import independence_test
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import Batch, make_test
from dowhy_falsify.independence.auto.regression import terms
from dowhy_falsify.io.table import load_columns


@pytest.mark.parametrize("family", TRUE)
def test_true_statements_are_rejected_at_about_the_level(family):
    p_values = np.concatenate(
        [
            true_p_values(family, n_rows, n_given, tables=4)
            for n_rows in (200, 1000)
            for n_given in (0, 1, 3, 5)
        ]
    )
    assert np.mean(p_values <= 0.05) <= 0.07
    assert np.mean(p_values <= 0.001) <= 0.003
    assert np.mean(p_values <= 0.5) >= 0.1  # a test that always says p = 1 would pass the above


@pytest.mark.parametrize(
    ("family", "n_given"),
    [
        ("thresholds", 1),
        ("sine of the sum", 5),
        ("exponential of the sum", 2),
        ("censored", 5),  # 13% without the features' link
        ("cosine of the sum", 2),  # 92% without the bumps
        ("rounding coarser than the noise", 2),  # far above without the features' steps, or its neighbours
        ("thresholds", 3),  # 50% without the shared jumps
        ("maximum", 3),  # 18% without the neighbours in space
    ],
)
def test_shared_jumps_and_steep_curves_are_not_taken_for_dependence(family, n_given):
    assert np.mean(true_p_values(family, 1000, n_given, tables=10) <= 0.05) <= 0.09


def test_an_exact_product_holds_trivially():
    data = true_table("linear", np.random.default_rng(0), 500, 2)
    found = independence_test(data.assign(x0=data.z0 * data.z1 + data.z0), "x0", "y0", ["z0", "z1"])
    assert (found.p_value, found.strength) == (1, 0)


@pytest.mark.parametrize("family", FALSE)
def test_false_statements_are_found(family):
    tables = (false_table(family, np.random.default_rng(seed), 400, 2) for seed in range(60))
    assert np.mean([independence_test(t, "x0", "y0", ["z0", "z1"]).p_value <= 0.05 for t in tables]) >= 0.45


@pytest.mark.parametrize("rho", [0.1, 0.3, -0.6, 0.9])
def test_strength_is_the_partial_correlation_on_linear_gaussian_data(rho):
    z, e, f = np.random.default_rng(0).normal(size=(3, 20_000))
    data = pd.DataFrame({"z": z, "x": z + e, "y": rho * e + np.sqrt(1 - rho**2) * f - z})
    assert independence_test(data, "x", "y", "z").strength == pytest.approx(abs(rho), abs=0.02)


@pytest.mark.parametrize("test", ["auto", "partial_correlation"])
def test_the_interval_covers_the_partial_correlation(test):
    covered = []
    for seed in range(200):
        z, e, f = np.random.default_rng(seed).normal(size=(3, 300))
        data = pd.DataFrame({"z": z, "x": z + e, "y": z + 0.4 * e + np.sqrt(0.84) * f})
        low, high = independence_test(data, "x", "y", "z", test=test).strength_interval
        covered.append(low <= 0.4 <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_dependence_without_correlation_has_strength():
    rng = np.random.default_rng(0)
    x, z, e = rng.normal(size=(3, 1000))
    a, b, c = rng.random((3, 1000)) < 0.5
    data = pd.DataFrame(
        {"x": x, "z": z, "square": x**2 + e / 2, "product": x * z + e / 2, "a": a, "b": b, "c": c}
    )
    data["parity"] = a ^ b ^ c
    data["signed"] = np.where(a, x, -x) + e
    statements = ("x", "square", []), ("x", "product", "z"), ("a", "parity", ["b", "c"]), ("x", "signed", "a")
    for statement in statements:
        found = independence_test(data, *statement)
        assert found.p_value < 1e-10
        assert 0.4 < found.strength <= 1


def test_a_row_of_huge_placeholder_values_hides_nothing():
    z, e, f = np.random.default_rng(0).normal(size=(3, 500))
    data = pd.DataFrame({"z": z, "x": z + e, "y": z + e + f, "w": z + f})
    data.loc[0] = 999_999_999
    assert independence_test(data, "x", "y", "z").p_value < 1e-10
    assert independence_test(data, "x", "w", "z").p_value > 0.01


def test_two_by_two_tables_agree_with_scipy():
    table = np.array([[300, 200], [255, 245]])
    data = pd.DataFrame(np.repeat([["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]], table.ravel(), axis=0))
    found, expected = independence_test(data, 0, 1), chi2_contingency(table, correction=False)
    assert found.p_value == pytest.approx(expected.pvalue, rel=0.03)
    assert found.strength == pytest.approx(np.sqrt(expected.statistic / 1000))


def test_many_levels_are_told_apart():
    rng = np.random.default_rng(0)
    state = rng.integers(60, size=3000)
    data = pd.DataFrame({"state": state.astype(str), "other": rng.integers(40, size=3000).astype(str)})
    data["region"] = np.where(rng.random(3000) < 0.2, state % 30, rng.integers(30, size=3000)).astype(str)
    data["price"] = rng.normal(size=60)[state] + rng.normal(size=3000)
    types = {"column_types": dict.fromkeys(["state"], "categorical")}
    assert independence_test(data, "state", "price", **types).p_value < 1e-10
    data = data.map(lambda value: f"level {value}" if isinstance(value, str) else value)
    assert independence_test(data, "state", "region").p_value < 1e-10
    assert independence_test(data, "state", "other").p_value > 0.01
    assert independence_test(data, "price", "region", "state").p_value > 0.01


@pytest.mark.parametrize("family", ["tanh", "mixed", "categorical"])
def test_the_level_holds_with_gaps(family):
    p_values = np.concatenate(
        [true_p_values(family, 600, n_given, tables=5, gaps=0.15) for n_given in (1, 3)]
    )
    assert 0.02 <= np.mean(p_values <= 0.05) <= 0.07


@pytest.mark.parametrize("level", [0.05, 0.001, 0.2])
@pytest.mark.parametrize("family", ["tanh", "mixed"])
def test_the_shortcut_for_clear_cases_lands_on_the_same_side(family, level):
    frame = true_table(family, np.random.default_rng(0), 200, 3, copies=15)
    frame["x0"] = frame["x1"] + np.random.default_rng(1).normal(size=200) / 10
    data = load_columns(frame, frame.columns, None)
    statements = [Statement(y, x, (30, 31, 32)) for x in range(30) for y in range(x)]
    test, batch = make_test("auto", data, 0), Batch.of(statements)
    full, quick = test.evaluate(batch), test.evaluate(replace(batch, level=level))
    assert 0 < np.mean(full.plain_p <= level) < 1
    assert np.array_equal(full.plain_p <= level, quick.p_value <= level)
    assert np.array_equal(full.plain_strength, quick.strength)


def test_names_signs_and_sides_do_not_matter():
    data = true_table("heavy-tailed products", np.random.default_rng(0), 400, 3)
    expected = independence_test(data, "x0", "y0", ["z0", "z1", "z2"]).p_value
    other = (data * [-1, 1, 1, -1, 1]).set_axis(list("edcba"), axis=1)
    assert independence_test(other, "a", "b", list("cde")).p_value == pytest.approx(expected, rel=1e-4)


def test_storing_the_terms_in_single_precision_changes_little(monkeypatch):
    data = true_table("tanh", np.random.default_rng(0), 5000, 3)
    expected = independence_test(data, "x0", "y0", ["z0", "z1", "z2"]).p_value
    monkeypatch.setattr(terms, "_SINGLE_PRECISION_FROM", 0)
    assert independence_test(data, "x0", "y0", ["z0", "z1", "z2"]).p_value == pytest.approx(
        expected, rel=0.02
    )


@pytest.mark.parametrize(("n_rows", "n_given"), [(20, 1), (30, 4), (100, 30), (300, 60)])
def test_the_level_holds_with_few_rows_per_column(n_rows, n_given):
    assert np.mean(true_p_values("linear", n_rows, n_given, tables=10) <= 0.05) <= 0.07
