import random

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from dowhy.gcm.independence_test import generalised_cov_based, kernel_based
from dowhy.gcm.ml import SklearnRegressionModel
from sklearn.ensemble import GradientBoostingRegressor
from statsmodels.stats.multitest import multipletests

from benchmarks.calibration import true_p_values
from dowhy_falsify import DataError, InputError, check_statements, falsify_graph, independence_test
from dowhy_falsify.independence import dowhy_tests, holm


def scaled(data):
    return (data - data.mean()) / data.std(ddof=0)


def test_holm_equals_statsmodels_and_skips_untested():
    p_values = np.random.default_rng(0).random(30) ** 4
    adjusted = holm(np.append(np.nan, p_values))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("given", [[], ["b"], ["b", "d", "e"]])
def test_partial_correlation_is_the_t_test_of_a_regression(chain, given, gaps):
    data = chain[1].head(80)
    data = data.mask(np.random.default_rng(1).random(data.shape) < gaps)
    fit = sm.OLS(data.a, sm.add_constant(data[["c", *given]]), missing="drop").fit()
    found = independence_test(data, "a", "c", given, test="partial_correlation")
    assert found.p_value == pytest.approx(fit.pvalues["c"])
    assert found.n_rows == fit.nobs


@pytest.mark.parametrize("given", [[], ["b"]])
def test_kci_is_dowhys_on_standardised_columns(chain, given):
    data = chain[1].head(25 if not given else 120)
    x, y, z = (scaled(data)[names].to_numpy() for names in ("a", "c", given))
    expected = kernel_based(x, y, z if given else None, bootstrap_n_jobs=1)
    assert independence_test(
        data * [0.001, 1, 5, 1, 1], "c", "a", given, test="kci"
    ).p_value == pytest.approx(expected)


def test_gcm_is_dowhys_with_boosted_trees(chain):
    data, trees = scaled(chain[1]), lambda: SklearnRegressionModel(GradientBoostingRegressor())
    expected = generalised_cov_based(
        data.a.to_numpy(), data.c.to_numpy(), data[["b"]].to_numpy(), trees, trees
    )
    assert independence_test(chain[1], "a", "c", "b", test="gcm").p_value == pytest.approx(expected, rel=1e-4)


def test_gcm_holds_its_level_on_linear_data_with_little_noise():
    assert np.mean(true_p_values("linear, noise 0.1", 200, 1, tables=2, test="gcm") <= 0.05) <= 0.12


def test_gcm_fits_each_regression_once(chain, monkeypatch):
    fits, predict = [], dowhy_tests.Gcm._predict
    monkeypatch.setattr(dowhy_tests.Gcm, "_predict", lambda test, fit: fits.append(fit) or predict(test, fit))
    result = falsify_graph(chain[0], chain[1].head(150), test="gcm", n_jobs=1)
    assert result.n_statements == 6
    assert 8 < len(fits) == len(set(fits)) <= 20


@pytest.mark.parametrize("test", ["kci", "gcm"])
def test_dowhys_tests_ignore_row_order_and_leave_the_global_generators_alone(chain, test, monkeypatch):
    monkeypatch.setattr(dowhy_tests, "_KCI_ROWS", 60)
    data = chain[1].head(150)
    before = str((np.random.get_state(), random.getstate()))  # noqa: NPY002
    first = independence_test(data, "a", "c", "b", test=test).p_value
    assert before == str((np.random.get_state(), random.getstate()))  # noqa: NPY002
    assert independence_test(data.iloc[::-1], "a", "c", "b", test=test).p_value == pytest.approx(first)


def test_the_user_is_told_when_kci_subsamples(chain, monkeypatch):
    monkeypatch.setattr(dowhy_tests, "_KCI_ROWS", 60)
    found = independence_test(chain[1], "a", "c", "b", test="kci")
    assert found.n_rows == 60
    assert "60 rows drawn at random" in str(found)


@pytest.mark.parametrize("test", ["gcm", "partial_correlation"])
def test_numeric_tests_refuse_categories_by_name(chain, test):
    graph, data = chain
    data["c"] = pd.cut(data.c, 3, labels=["low", "mid", "high"]).astype(str)
    with pytest.raises(DataError, match=r"'c'.*test=\"auto\""):
        falsify_graph(graph, data, test=test)


def test_a_users_test_gets_the_arrays_that_dowhy_would_pass(chain):
    data = chain[1].assign(a=np.arange(500), b=["u", "v"] * 250, c=[True, False] * 250)
    seen = []
    independence_test(data, "a", "c", ["b", "d"], test=lambda *arrays: seen.extend(arrays) or 0.5)
    for ours, theirs in zip(seen, [data.a, data.c, data[["b", "d"]]], strict=True):
        assert ours.dtype == theirs.to_numpy().dtype
        assert np.array_equal(ours, theirs.to_numpy())


def test_each_of_dowhys_two_parameters_gets_its_own_statements():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list("abcd"))
    graph = "a -> c; b -> c; c -> d"
    both = falsify_graph(graph, data, False, lambda X, Y: 0.25, lambda X, Y, Z: 0.75).lmc
    assert dict(zip(both.given, both.p_value, strict=True)) == {(): 0.25, ("c",): 0.75}
    one = falsify_graph(graph, data, conditional_independence_test=lambda X, Y, Z: 0.75).lmc
    assert one.p_value[one.given == ()].tolist() == pytest.approx(
        [independence_test(data, "a", "b").p_value] * 2
    )


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(np.nan, "returned nan"), (None, "returned None"), (1.5, "returned 1.5"), ((0.1, 2), "not a p-value")],
)
def test_an_answer_that_is_no_p_value_leaves_the_statement_untested(chain, answer, reason):
    graph, data = chain
    table = check_statements(graph, data, test=lambda X, Y, Z: answer if Z[0, 0] == data.b[0] else 0.5)
    assert table.p_value.isna().tolist() == [False] * 5 + [True]
    assert reason in table.note.iloc[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("a", "a"), "different columns"), (("a", "b", ["a"]), "different columns"), (("a", "nope"), "nope")],
)
def test_bad_columns_are_named(chain, arguments, message):
    with pytest.raises(InputError, match=message):
        independence_test(chain[1], *arguments)


def test_partial_correlation_keeps_its_level_where_the_noise_grows_with_the_cause():
    rejected = []
    for seed in range(200):
        z, e, f = np.random.default_rng(seed).normal(size=(3, 500))
        data = pd.DataFrame({"z": z, "x": z + np.exp(z / 2) * e, "y": z + np.exp(z / 2) * f})
        tests = (
            independence_test(data, "x", "y", "z", test=test) for test in ("partial_correlation", "fisher")
        )
        rejected.append([found.p_value <= 0.05 for found in tests])
    robust, textbook = np.mean(rejected, axis=0)
    assert robust <= 0.08 < 0.15 <= textbook
