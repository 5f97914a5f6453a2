"""The search against d-separation and against plain loops."""

from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.ravel_baselines import Baselines, true_sets
from benchmarks.ravel_errors import linear, on_random_graph, rates, ravel, weak_links
from dowhy_falsify import ravel_mb, ravel_pc
from dowhy_falsify.discovery import walk
from dowhy_falsify.simulate import random_dag

LINEAR = {"test": "partial_correlation", "n_jobs": 1}


def oracle_for(graph):
    """A table whose columns hold their own number, and a test that looks the answer up in the graph."""
    names = list(graph)

    def oracle(x, y, z):
        given = set() if z is None else {names[int(i)] for i in z[0]}
        return float(nx.is_d_separator(graph, names[int(x[0])], names[int(y[0])], given))

    return pd.DataFrame(np.tile(np.arange(len(names), dtype=float), (12, 1)), columns=names), oracle


def regression_p_value(data, x, y, given):
    design = np.column_stack([np.ones(len(data)), data[list(given)]])
    pair = data[[x, y]].to_numpy()
    r = np.corrcoef((pair - design @ np.linalg.lstsq(design, pair)[0]).T)[0, 1]
    df = len(data) - 2 - len(given)
    return 2 * stats.t.sf(abs(r) * np.sqrt(df / (1 - r**2)), df)


def largest_p_values(data, target, size):
    def largest(x):
        others = [z for z in data if z not in (x, target)]
        sets = [given for k in range(size + 1) for given in combinations(others, k)]
        return max(regression_p_value(data.dropna(subset=[x, target, *z]), x, target, z) for z in sets)

    return pd.Series({x: largest(x) for x in data if x != target})


@pytest.mark.parametrize("seed", range(6))
def test_an_oracle_gives_the_true_neighbours_and_boundary(seed):
    graph = random_dag(7, 2.5, random_state=seed)
    data, oracle = oracle_for(graph)
    options = {"test": oracle, "correction": ("holm", "bonferroni")[seed % 2], "n_jobs": 1}
    for target in list(graph)[:3]:
        neighbours, boundary = true_sets(graph, target)
        assert ravel_pc(data, target, **options).variables == neighbours
        result = ravel_mb(data, target, **options)
        assert (result.neighbours, result.variables, result.exhaustive) == (neighbours, boundary, True)
        for row in result.table[result.table.role != "neighbour"].itertuples():
            assert nx.is_d_separator(graph, target, row.variable, set(row.given))


@pytest.mark.parametrize(
    ("seed", "size", "gaps"), [(0, 5, 0), (1, 5, 0), (2, 3, 0), (3, 2, 0), (4, 0, 0), (5, 2, 0.05)]
)
def test_partial_correlation_equals_a_plain_loop(seed, size, gaps):
    rng = np.random.default_rng(seed)
    graph = random_dag(7, 3, random_state=rng)
    data, target = linear(graph, 400, rng), max(graph, key=graph.degree)
    data = data.mask(rng.random(data.shape) < gaps)
    expected = largest_p_values(data, target, size)
    rejected, adjusted, *_ = multipletests(expected, method="holm")
    result = ravel_pc(data, target, max_parents=size, **LINEAR)
    table = result.table.set_index("variable").loc[expected.index]
    assert result.variables == set(expected.index[rejected]) != set()
    np.testing.assert_allclose(table.p_value[expected <= 0.05], expected[expected <= 0.05], rtol=1e-6)
    np.testing.assert_allclose(table.p_adjusted[rejected], adjusted[rejected], rtol=1e-6)
    assert table.p_value[expected > 0.05].between(0.05, expected[expected > 0.05] + 1e-9).all()
    strict = ravel_pc(data, target, max_parents=size, correction="bonferroni", **LINEAR)
    assert strict.variables == set(expected.index[expected <= 0.05 / (7 * 6 * 2**4)])


@pytest.mark.parametrize("size", [1, 2, 4, 7])
def test_the_walk_finds_the_weakest_set_of_each_size(size):
    rng = np.random.default_rng(size)
    data = pd.DataFrame(rng.normal(size=(60, 9)) @ rng.normal(size=(9, 9)))
    expected = [
        max(combinations([0, 1, 3, 4, 6, 7, 8], k), key=lambda given: regression_p_value(data, 2, 5, given))
        for k in range(1, size + 1)
    ]
    assert walk.weakest_sets(data.corr().to_numpy(), (2, 5), size, 60, level=1) == expected


def test_the_walk_resumes_where_it_paused():
    """With 26 columns it pauses, and the one separator is the set that it meets last."""
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(24, 24)) * 0.01 + np.eye(24)
    loadings = np.zeros((26, 26))
    loadings[2:, 2:], loadings[:2, 2:], loadings[0, 0], loadings[1, 1] = causes, causes.sum(axis=0), 1, 1
    covariance = loadings @ loadings.T
    correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    assert walk.weakest_sets(correlation, (0, 1), 24, 10_000, 0.05)[-1] == tuple(range(2, 26))


@pytest.mark.parametrize("shape", [np.positive, np.cos])
def test_a_wide_table_is_searched_past_the_promised_size(shape):
    """Only the child and its two other parents together separate the grandchild from the target."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(1500, 50))).add_prefix("v")
    data["v1"] += data.v0 + shape(data.v2) + shape(data.v3)
    data["v4"] += data.v1 + 3 * shape(data.v2) + 3 * shape(data.v3)
    assert "v4" in ravel_pc(data, "v0", max_parents=1, n_jobs=1).variables
    result = ravel_pc(data, "v0", n_jobs=1)
    assert (result.variables, result.max_parents, result.exhaustive) == ({"v1"}, 1, False)
    assert "more than 1 parent" in result.guarantee


def test_holm_keeps_its_bound_and_finds_more_than_bonferroni():
    draw = on_random_graph(partial(linear, weights=(0.3, 0.8)), 10, 100)
    holm, bonferroni = (
        rates(draw, ravel(correction=c, test="partial_correlation"), 60) for c in ("holm", "bonferroni")
    )
    assert max(holm["neighbours: FWER"], holm["boundary: FWER"]) <= 0.05
    assert holm["neighbours: found"] > 2 * bonferroni["neighbours: found"] > 0


def test_weak_links_fool_getpc_but_not_ravel():
    fooled = ours = 0
    for seed in range(40):
        _, data, target = weak_links(100)(np.random.default_rng(seed))
        fooled += "twin" in Baselines(data, 0.05).get_pc(target)
        ours += "twin" in ravel_pc(data, target, **LINEAR).variables
    assert ours <= 2
    assert fooled >= 10


def test_the_baselines_are_right_on_ample_data():
    graph = nx.DiGraph([("a", "c"), ("b", "c"), ("c", "d"), ("e", "a")])
    methods = Baselines(linear(graph, 5000, np.random.default_rng(0)), 1e-4)
    for target in graph:
        neighbours, boundary = true_sets(graph, target)
        assert (methods.get_pc(target), methods.pcmb(target), methods.iamb(target)) == (
            neighbours,
            boundary,
            boundary,
        )


@pytest.mark.parametrize("find", [ravel_pc, ravel_mb])
def test_boston_as_in_the_paper(shared, find):
    result = find(shared / "data/boston/data.csv", "MEDV", correction="bonferroni", test="fisher")
    assert result.variables == {"RM", "LSTAT"}


def test_categories_are_not_split_too_finely_by_guessed_sets(shared):
    assert ravel_pc(shared / "data/alarm/data.csv", "HR", n_jobs=1).variables == {
        "CCHL",
        "CO",
        "HRBP",
        "HREK",
        "HRSA",
    }


@pytest.mark.parametrize("name", ["gcm", "kci", "rademacher", "partial_correlation"])
def test_a_functions_name_does_not_change_the_search(name):
    def test(X, Y, Z):
        return 1.0

    test.__name__ = name
    result = ravel_pc(pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12))), 0, test=test)
    assert (result.max_parents, result.exhaustive) == (10, True)
    assert "a test that is valid" in result.guarantee
