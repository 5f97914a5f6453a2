from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from benchmarks.repair_cases import arrows, distance
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag, members
from dowhy_falsify.independence import Engine
from dowhy_falsify.independence.oracle import Oracle
from dowhy_falsify.repair.confirmation import applied, witnesses
from dowhy_falsify.repair.score import Score
from dowhy_falsify.repair.search import propose, settle
from dowhy_falsify.repair.space import Constraints, Space
from dowhy_falsify.simulate import random_dag


def numbered(n_nodes, degree, seed):
    return nx.convert_node_labels_to_integers(random_dag(n_nodes, degree, random_state=seed))


class SizedOracle(Oracle):
    def evaluate(self, batch):
        found = super().evaluate(batch)
        found.n_rows[:] = 1000
        return found


@pytest.mark.parametrize("seed", range(40))
def test_claims_are_d_separations_and_cover_every_separable_pair(seed):
    graph, observed = numbered(10, 3, seed), set(range(7))
    space = Space(graph, Scope(7), Constraints())
    claimed = set()
    for node, given, others in space.claims(space.start):
        assert nx.is_d_separator(graph, {node}, set(members(others)), set(members(given)))
        claimed |= {frozenset((node, other)) for other in members(others)}
    separable = {
        frozenset(pair)
        for pair in combinations(observed, 2)
        if nx.find_minimal_d_separator(graph, *pair, restricted=observed - {*pair}) is not None
    }
    assert claimed == separable


@pytest.mark.parametrize("seed", range(12))
def test_a_repair_weighs_the_claims_that_a_check_reports(seed):
    graph = numbered(9 + seed % 3, 3, seed)
    space = Space(graph, Scope(9), Constraints())
    statements = Score(space, Engine(SizedOracle(Dag.of(graph)))).by_statement(space.claims(space.start))
    assert set(statements) == set(Scope(9).claims(Dag.of(graph)).statements())


def test_a_cycle_through_a_latent_node_is_outside_the_space():
    space = Space(nx.DiGraph([(0, 2), (2, 1)]), Scope(2), Constraints())
    assert space.allows(frozenset({(0, 1)}))
    assert not space.allows(frozenset({(1, 0)}))


def test_tiers_bar_a_path_through_a_free_node():
    space = Space(nx.empty_graph(3, nx.DiGraph), Scope(3), Constraints(tiers={0: 0, 2: 1}))
    assert space.allows(frozenset({(0, 1), (1, 2)}))
    assert not space.allows(frozenset({(2, 1), (1, 0)}))


def test_an_oracle_leads_back_to_the_true_class_and_every_witness_is_false():
    distances = []
    for seed in range(40):
        truth = numbered(9, 2.5, seed)
        wrong = truth.copy()
        edges = sorted(truth.edges)
        wrong.remove_edges_from(edges[i] for i in np.random.default_rng(seed).permutation(len(edges))[:2])
        space = Space(wrong, Scope(9), Constraints())
        score = Score(space, Engine(SizedOracle(Dag.of(truth))))
        proposal = propose(score, 20)
        distances.append(distance(arrows(truth), arrows(space.graph(proposal))))
        for x, y, given in witnesses(score, proposal).values():
            assert not nx.is_d_separator(truth, x, y, set(given))
    assert distances.count(0) >= 38


def test_more_rows_trade_a_reversal_for_the_edge_that_it_mimicked():
    truth = nx.DiGraph([(0, 1), (0, 2), (1, 2)])
    score = Score(
        Space(nx.DiGraph([(0, 2), (1, 2)]), Scope(3), Constraints()), Engine(SizedOracle(Dag.of(truth)))
    )
    assert settle(score, frozenset({(1, 2), (2, 0)}), {(2, 0): (0, 1)}) == set(truth.edges)


def test_reversals_that_fit_only_together_are_applied_together_or_not_at_all():
    space = Space(nx.DiGraph([(0, 1), (1, 2), (0, 2)]), Scope(3), Constraints())
    assert applied(space, space.start, [(2, 0), (2, 1)]) == {(0, 1), (2, 0), (2, 1)}
    assert applied(space, space.start, [(2, 0)]) == space.start
