import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from benchmarks.ravel_errors import linear
from dowhy_falsify import DataError, GraphError, InputError, refute_local_structure
from dowhy_falsify.discovery.local_structure import markov_boundary
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag
from dowhy_falsify.simulate import random_dag
from tests.discovery.test_search import oracle_for


def pairs(table):
    return {frozenset(pair) for pair in zip(table.x, table.y, strict=True)}


def edges(graph):
    return set(map(frozenset, graph.edges))


@pytest.mark.parametrize("seed", range(4))
def test_an_oracle_reports_exactly_what_the_graph_lacks(seed):
    true, drawn = random_dag(6, random_state=seed), random_dag(6, random_state=seed + 10)
    data, oracle = oracle_for(true)
    result = refute_local_structure(drawn, data, test=oracle, n_jobs=1)
    lacking = edges(true) - edges(drawn)
    assert pairs(result.missing[result.missing.role == "neighbour"]) == lacking
    assert pairs(result.missing) == lacking | (edges(nx.moral_graph(true)) - edges(nx.moral_graph(drawn)))
    assert pairs(result.unconfirmed) == edges(drawn) - edges(true)
    assert len(result.missing) == len(pairs(result.missing))


@pytest.mark.parametrize("seed", range(4))
def test_a_right_graph_with_latent_nodes_survives_the_smallest_search(seed):
    graph = random_dag(10, 3, random_state=seed)
    data, oracle = oracle_for(graph)
    result = refute_local_structure(graph, data, test=oracle, max_parents=0, latent=["X0", "X1"], n_jobs=1)
    assert result.n_claims > 0
    assert (result.contradicted, result.p_value) == (False, 1)


@pytest.mark.parametrize("seed", range(10))
def test_boundaries_with_latent_nodes_equal_d_separation(seed):
    graph = nx.convert_node_labels_to_integers(random_dag(10, 2.5, random_state=seed))
    observed = set(range(6))
    for node in observed:
        assert markov_boundary(Dag.of(graph), Scope(6), node) == {
            x for x in observed - {node} if not nx.is_d_separator(graph, node, x, observed - {node, x})
        }


def test_a_right_graph_is_seldom_refuted():
    refuted = 0
    for seed in range(40):
        graph = random_dag(15, 3, random_state=seed)
        data = linear(graph, 300, np.random.default_rng(seed))
        refuted += refute_local_structure(
            graph, data, test="partial_correlation", max_parents=0, n_jobs=1
        ).contradicted
    assert refuted <= 4


def test_a_missing_edge_refutes_and_a_needless_one_does_not(chain):
    graph, data = chain
    graph.add_edge("a", "e")
    result = refute_local_structure(graph, data)
    assert (result.contradicted, pairs(result.unconfirmed)) == (False, {frozenset("ae")})
    assert "a -> e" in str(result)
    graph.remove_edge("b", "c")
    result = refute_local_structure(graph, data)
    assert result.missing[["x", "y", "role"]].values.tolist() == [["b", "c", "neighbour"]]
    assert "b and c are neighbours" in str(result)
    np.testing.assert_allclose(result.table.p_adjusted, multipletests(result.table.p_value, method="holm")[1])
    assert json.loads(result.to_json())["p_value"] == result.table.p_adjusted.min()
    assert not refute_local_structure(graph, data, nodes=["E"]).contradicted


def test_a_reversed_collider_is_refuted_by_its_boundary():
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    result = refute_local_structure("a -> c; c -> b", pd.DataFrame({"a": a, "b": b, "c": a + b + c}))
    assert result.missing[["x", "y", "role", "given"]].values.tolist() == [["a", "b", "boundary", ("c",)]]


def test_a_complete_graph_claims_nothing(chain):
    result = refute_local_structure(nx.transitive_closure_dag(chain[0]), chain[1])
    assert (result.n_claims, result.contradicted, result.p_value) == (0, False, 1)
    assert "nothing to refute" in str(result)


def test_bad_input(chain):
    with pytest.raises(GraphError, match="no such node"):
        refute_local_structure(*chain, nodes="z")
    with pytest.raises(DataError, match="unobserved"):
        refute_local_structure(*chain, nodes="a", latent="a")
    with pytest.raises(InputError, match="is empty"):
        refute_local_structure(*chain, nodes=[])
    with pytest.raises(DataError, match="No statement could be tested"):
        refute_local_structure(*chain, test=lambda x, y, z: np.nan)
