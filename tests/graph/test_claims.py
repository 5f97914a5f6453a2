from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from dowhy.gcm.falsify import _get_parental_triples

from dowhy_falsify.checks.cause_effect import unconfounded_pairs
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag, bits, members
from dowhy_falsify.simulate import random_dag


def numbered_dag(seed, n_nodes=8):
    return nx.convert_node_labels_to_integers(random_dag(n_nodes, 2.5, random_state=seed))


@pytest.mark.parametrize("seed", range(10))
def test_statements_are_dowhys_parental_triples(seed):
    graph = numbered_dag(seed)
    expected = [(x, y, tuple(given)) for x, y, given in _get_parental_triples(graph, True)]
    assert sorted(Scope(8).claims(Dag.of(graph)).statements()) == sorted(expected)


@pytest.mark.parametrize("seed", range(20))
def test_with_latent_nodes_every_statement_is_a_separation_and_no_separable_pair_is_missed(seed):
    graph, observed = numbered_dag(seed, 9), set(range(6))
    statements = Scope(6).claims(Dag.of(graph)).statements()
    for x, y, given in statements:
        assert {x, y, *given} <= observed
        assert nx.is_d_separator(graph, x, y, set(given))
        assert set(graph.pred[x]) <= observed or nx.is_minimal_d_separator(graph, x, y, set(given))
    separable = {
        frozenset(pair)
        for pair in permutations(observed, 2)
        if nx.find_minimal_d_separator(graph, *pair, restricted=observed - set(pair)) is not None
    }
    assert {frozenset((x, y)) for x, y, _ in statements} == separable


@pytest.mark.parametrize("seed", range(20))
def test_bayes_ball_agrees_with_networkx(seed):
    graph = numbered_dag(seed)
    x, *given = np.random.default_rng(seed).permutation(8)[: 1 + seed % 4].tolist()
    others = set(graph) - {x, *given}
    connected = {y for y in others if not nx.is_d_separator(graph, x, y, set(given))}
    assert set(members(Dag.of(graph).reached(x, bits(given)))) & others == connected


@pytest.mark.parametrize("seed", range(20))
def test_unconfounded_pairs_follow_the_papers_definition(seed):
    graph = numbered_dag(seed)

    def confounded(x, y):
        return bool(nx.ancestors(graph, x) & nx.ancestors(nx.restricted_view(graph, [x], []), y))

    expected = {
        (x, y) for x, y in permutations(graph, 2) if nx.has_path(graph, x, y) and not confounded(x, y)
    }
    assert {pair[:2] for pair in unconfounded_pairs(Dag.of(graph), Scope(8))} == expected


@pytest.mark.parametrize("seed", range(30))
def test_claims_under_selection_equal_a_brute_force(seed):
    graph, observed, selected = numbered_dag(seed, 8), set(range(6)), {6, 7} if seed % 2 else {7}
    statements = Scope(6, bits(selected)).claims(Dag.of(graph)).statements()
    assert all(nx.is_d_separator(graph, x, y, {*given} | selected) for x, y, given in statements)

    def separable(x, y):
        sets = (given for size in range(5) for given in combinations(observed - {x, y}, size))
        return any(nx.is_d_separator(graph, x, y, {*given} | selected) for given in sets)

    assert {frozenset(s[:2]) for s in statements} == {
        frozenset(pair) for pair in combinations(observed, 2) if separable(*pair)
    }
