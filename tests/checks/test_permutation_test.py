"""The permutation test against DoWhy and against brute force."""

import zlib
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy.gcm.falsify import FalsifyConst as Key
from dowhy.gcm.falsify import _get_parental_triples, validate_lmc, validate_tpa
from scipy.stats import binomtest

from dowhy_falsify import InputError, falsify_graph, independence_test
from dowhy_falsify.checks.permutations import Permutations, PValue, permutation_count
from dowhy_falsify.simulate import edge_expert, random_dag, relabelled, sample_data


def arbitrary(X, Y, Z=None):
    """Deterministic and symmetric, and rejects four statements in ten."""
    key = sorted([X[0], Y[0]]), [] if Z is None else sorted(Z[0])
    return zlib.crc32(repr(key).encode()) / 2**32 / 8


def every_relabelling(graph, nodes=None):
    nodes = list(graph if nodes is None else nodes)
    return [nx.relabel_nodes(graph, dict(zip(nodes, order, strict=True))) for order in permutations(nodes)]


@pytest.mark.parametrize(("n_nodes", "seed"), [(3, 1), (4, 0), (4, 2), (5, 0), (5, 3), (6, 1)])
def test_counts_and_p_values_equal_a_brute_force_with_dowhy(n_nodes, seed):
    graph = random_dag(n_nodes, 1.8, random_state=seed)
    data = sample_data(graph, 20)
    tests = {"independence_test": arbitrary, "conditional_independence_test": arbitrary, "n_jobs": 1}
    result = falsify_graph(graph, data, n_permutations=-1, **tests)

    given = validate_lmc(graph, data, **tests)
    assert (result.n_violations, result.n_statements) == (given[Key.N_VIOLATIONS], given[Key.N_TESTS])
    others = every_relabelling(graph)
    counts = [validate_lmc(other, data, **tests)[Key.N_VIOLATIONS] for other in others]
    separations = [validate_tpa(other, graph)[Key.N_VIOLATIONS] for other in others]
    assert result.p_lmc == result.p_misfit == np.mean(np.array(counts) <= result.n_violations)
    assert result.p_tpa == np.mean(np.array(separations) == 0)
    assert result.p_lmc_interval == (result.p_lmc, result.p_lmc)
    assert sorted(result.summary[Key.VALIDATE_LMC][Key.PERM_VIOLATIONS]) == sorted(counts)
    assert sorted(result.summary[Key.VALIDATE_TPA][Key.PERM_VIOLATIONS]) == sorted(separations)
    assert len(result.summary[Key.MEC]) == separations.count(0)


@pytest.mark.parametrize("test", ["auto", "partial_correlation"])
@pytest.mark.parametrize("seed", range(3))
def test_batched_p_values_equal_one_statement_at_a_time(test, seed):
    truth = random_dag(5, 2, random_state=seed)
    data = sample_data(truth, 150, noise=1, random_state=seed)
    data = data.mask(np.random.default_rng(seed).random(data.shape) < 0.05 * seed)
    graph, known = edge_expert(truth, 1, random_state=seed), {}

    def scores(candidate):
        found = []
        for x, y, given in _get_parental_triples(candidate, True):
            if (key := (x, y, *given)) not in known:
                known[key] = independence_test(data, x, y, given, test=test)
            found.append(known[key])
        return sum(one.p_value <= 0.05 for one in found), np.mean([one.strength**2 for one in found])

    count, misfit = scores(graph)
    counts, misfits = np.transpose([scores(other) for other in every_relabelling(graph)])
    result = falsify_graph(graph, data, test=test)
    assert result.p_lmc == np.mean(counts <= count)
    assert result.p_misfit == np.mean(misfits <= misfit * (1 + 1e-6))
    for row in result.lmc.itertuples():
        assert row.p_value == pytest.approx(known[row.x, row.y, *row.given].p_value, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_p_tpa_with_latent_nodes_equals_a_brute_force(seed):
    graph = random_dag(7, 2, random_state=seed)
    data = sample_data(graph, 100, noise=1).iloc[:, :5]
    result = falsify_graph(graph, data, latent=["X5", "X6"])
    hits = []
    for order in permutations(data):
        new = dict(zip(data, order, strict=True))
        rows = result.lmc.itertuples()
        hits.append(
            all(nx.is_d_separator(graph, new[r.x], new[r.y], set(map(new.get, r.given))) for r in rows)
        )
    assert result.p_tpa == np.mean(hits)


@pytest.mark.parametrize("test", ["auto", arbitrary])
@pytest.mark.parametrize("distance", [0, 4, 12])
def test_stopping_early_never_changes_p_lmc(test, distance):
    truth = random_dag(10, 2, random_state=4)
    result = falsify_graph(
        edge_expert(truth, distance), sample_data(truth, 200), test=test, n_permutations=60
    )
    assert distance > 4 or result._found.baseline._pending.any()
    shares = np.array(result.summary[Key.VALIDATE_LMC][Key.F_PERM_VIOLATIONS])
    assert result.p_lmc == (1 + np.sum(shares <= result.n_violations / result.n_statements)) / 61


def test_a_costly_test_runs_on_few_statements_and_on_none_twice():
    graph = random_dag(12, 2, random_state=0)
    data, calls = sample_data(graph, 300, noise=1, weights=(0.5, 1)), []
    name = {data[column][0]: column for column in data}

    def oracle(X, Y, Z):
        calls.append(
            (frozenset([name[X[0]], name[Y[0]]]), frozenset(() if Z is None else map(name.get, Z[0])))
        )
        return float(nx.is_d_separator(graph, *calls[-1][0], set(calls[-1][1])))

    result = falsify_graph(graph, data, test=oracle, n_jobs=1)
    needed = len(calls)
    assert (result.n_permutations, result.verdict) == (100, "corroborated")
    assert len(result.summary[Key.VALIDATE_LMC][Key.PERM_VIOLATIONS]) == 100
    assert len(calls) == len(set(calls)) > 10 * needed


def test_verdicts_keep_their_level_on_simulated_graphs():
    contradicted = corroborated = 0
    for seed in range(40):
        graph = random_dag(6 + seed % 7, 2, random_state=seed)
        data = sample_data(graph, 300, mechanism=["linear", "mlp"][seed % 2], random_state=seed)
        hidden = ["X0"] if seed % 4 < 2 else []
        contradicted += falsify_graph(graph, data, n_permutations=19, latent=hidden).contradicted
        shuffled = falsify_graph(relabelled(graph, random_state=seed + 99), data, n_permutations=19)
        corroborated += shuffled.verdict == "corroborated"
    assert max(contradicted, corroborated) <= 5  # 2 are expected at 5%, and more than 5 once in 70 tries


def test_the_interval_is_clopper_pearsons():
    assert PValue(30, 1000, exact=False).interval == pytest.approx(tuple(binomtest(30, 1000).proportion_ci()))
    assert PValue(0, 1000, exact=False).value == 1 / 1001


@pytest.mark.parametrize(
    ("asked", "n_nodes", "n_rows", "batched", "expected"),
    [
        (None, 11, 853, True, 1000),
        (None, 6, 853, True, 720),
        (None, 11, 853, False, 100),
        (None, 200, 1000, True, 250),
        (None, 20, 10**6, True, 100),
        (5, 11, 853, True, 19),
        (-1, 8, 100, False, 40320),
    ],
)
def test_number_of_permutations(asked, n_nodes, n_rows, batched, expected):
    assert permutation_count(asked, n_nodes, n_rows, batched, 0.05) == expected


def test_all_permutations_of_a_large_graph_are_refused():
    graph = nx.path_graph(15, nx.DiGraph)
    with pytest.raises(InputError, match="n_permutations=1000"):
        falsify_graph(graph, pd.DataFrame(np.eye(15)), n_permutations=-1)


def test_too_few_permutations_are_raised_and_the_summary_says_so(chain):
    result = falsify_graph(*chain, n_permutations=3)
    assert result.n_permutations == 19
    assert "raised from 3 to 19" in str(result)


def test_stopping_at_enough_hits_keeps_the_p_value_valid():
    rng, drawn = np.random.default_rng(0), Permutations(np.zeros((1000, 1), dtype=int), exact=False)
    found = []
    for share in rng.random(6000):  # under the null hypothesis the graph's own rank is uniform
        hits = rng.random(1000) < share
        found.append(drawn.drawn(lambda upto, hits=hits: hits[:upto], 1000, may_stop=True))
        assert found[-1].hits == hits[: found[-1].total].sum()
    p_values = np.array([own.value for own in found])
    for level in (0.01, 0.05, 0.125, 0.25, 0.43, 0.6):
        assert np.mean(p_values <= level) <= level + 2.5 * np.sqrt(level / 6000)
    assert np.mean(p_values <= 0.05) > 0.04
    assert np.median([own.total for own in found]) < 10


def test_a_long_table_is_sampled_for_the_relabellings_alone():
    graph = random_dag(8, random_state=1)
    data = sample_data(graph, 12_000, noise=1, weights=(0.5, 1))
    result = falsify_graph(graph, data)
    assert (result.verdict, set(result.lmc.n_rows)) == ("corroborated", {12_000})
    assert "1,500 random rows" in " ".join(result.notes)
    assert falsify_graph(graph, data[::-1]).to_json() == result.to_json()
    for options in ({"n_permutations": 40}, {"rule": "paper", "n_permutations": 40}):
        asked = falsify_graph(relabelled(graph), data, **options)
        assert asked.n_permutations == 40
        assert "random rows" not in " ".join(asked.notes)


def test_a_level_that_the_permutations_cannot_reach_is_inconclusive():
    graph = random_dag(8, random_state=1)
    result = falsify_graph(graph, sample_data(graph), n_permutations=20, rule="paper")
    assert result.verdict == "corroborated"
    result.update_significance_level(0.01)
    assert (result.verdict, result.falsified) == ("inconclusive", False)
    assert "too few for level 0.01" in result.reason
