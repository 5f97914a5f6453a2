"""Plain dependences among categories. `benchmarks.categories` is the full version."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from benchmarks.categories import cell
from dowhy_falsify import DataError, check_statements, falsify_graph, independence_test


@pytest.mark.parametrize(
    ("kind", "levels", "given"),
    [
        ("F", 100, "a number"),
        ("F", 5, "four factors"),
        ("F", 0, "fixed effects"),
        ("logistic", 30, "4 levels"),
        ("trend", 5, "five mixed"),
        ("changing", 2, "4 levels"),
    ],
)
def test_power_level_and_coverage_where_a_parametric_test_has_95_percent(kind, levels, given):
    found = cell(kind, levels, given, 600, runs=30)
    assert found["Power"] >= 65
    assert found["With noise"] >= 55
    assert found["Level"] <= 17  # 5 of 30; more happens once in 300 tries at 5%
    assert not found["Coverage"] < 80


def test_the_strength_of_many_levels_is_the_partial_multiple_correlation():
    rng = np.random.default_rng(0)
    store = rng.integers(100, size=1000)
    price = rng.normal(size=100)[store] + rng.normal(size=1000)
    data = pd.DataFrame(
        {
            "store": pd.Categorical(store),
            "price": price,
            "sales": 0.79 * rng.normal(size=100)[store] - price + rng.normal(size=1000),
        }
    )
    found = independence_test(data, "store", "sales", "price")
    assert found.p_value < 1e-30
    full, rest = (smf.ols(f"sales ~ price{more}", data).fit() for more in (" + store", ""))
    assert found.strength == pytest.approx(np.sqrt(1 - full.mse_resid / rest.mse_resid), abs=0.03)


@pytest.mark.parametrize("levels", [40, 400])
def test_two_categories_of_many_levels(levels):
    rng = np.random.default_rng(levels)
    p_values = []
    for _ in range(60):
        a, b = rng.zipf(1.3, size=(2, 3000)) % levels
        data = pd.DataFrame({"a": a, "b": b, "copy": np.where(rng.random(3000) < 0.1, a, b)}).astype(
            "category"
        )
        p_values.append(independence_test(data, "a", "b").p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.12
    assert independence_test(data, "a", "copy").p_value < 1e-3


@pytest.mark.parametrize("order", [2, 3])
def test_a_shared_interaction_in_sparse_cells_is_no_link(order):
    rng, rejected = np.random.default_rng(order), 0
    for _ in range(40):
        z = rng.integers(6, size=(3, 900))
        effect = rng.normal(size=(6,) * order)[tuple(z[:order])]
        data = pd.DataFrame(z.T, columns=[*"abc"]).astype("category")
        data["x"], data["y"] = effect + rng.normal(size=(2, 900))
        rejected += independence_test(data, "x", "y", [*"abc"]).p_value <= 0.05
    assert rejected <= 5


def test_numbers_get_the_sign_of_their_link(chain):
    data = chain[1].assign(
        minus=-chain[1].b, square=chain[1].a ** 2, up=1 * (chain[1].b > 0.3), down=1 * (chain[1].c < 1)
    )
    pairs = [("a", "b"), ("a", "minus"), ("a", "square"), ("up", "down"), ("up", "a")]
    assert [independence_test(data, *pair).sign for pair in pairs] == [1, -1, 0, -1, 1]


@pytest.mark.parametrize("test", ["auto", "partial_correlation", "kci", lambda X, Y, Z: 0.5])
def test_a_variable_that_is_constant_on_the_rows_used_is_untested(chain, test):
    data = chain[1][:100].assign(lost=1.0 * (chain[1].a > 1), e=chain[1].e.mask(chain[1].a > 1))
    with pytest.raises(DataError, match="constant on the rows used"):
        independence_test(data, "lost", "e", test=test)


def test_a_graph_is_not_corroborated_on_a_remainder(chain):
    graph, data = chain
    wider = nx.compose(graph, nx.empty_graph("uv", nx.DiGraph))
    result = falsify_graph(wider, data.assign(u=1, v=2))
    assert (result.verdict, result.too_little_tested, result.p_misfit <= 0.05) == ("inconclusive", True, True)
    assert set(result.untested.reason) == {"a variable is constant on the rows used"}


def test_a_set_that_uses_up_the_rows_is_named_as_the_cause():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(14, 14)), columns=[f"c{i}" for i in range(14)])
    graph = nx.DiGraph((name, "c0") for name in data.columns[2:])
    graph.add_node("c1")
    assert check_statements(graph, data).note.iloc[-1].endswith("too many columns or levels for the rows")
