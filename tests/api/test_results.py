import inspect
import json
import pickle
from dataclasses import fields

import dowhy.gcm.falsify
import networkx as nx
import pytest
from statsmodels.stats.multitest import multipletests

import dowhy_falsify
from dowhy_falsify import check_statements, falsify_graph
from dowhy_falsify.api.options import GraphOptions, Options
from dowhy_falsify.api.study import Study

FIRST_KEYS = """verdict reason falsified falsifiable contradicted p_lmc p_lmc_interval p_misfit
p_misfit_interval p_tpa p_tpa_interval n_violations n_contradicted n_statements n_permutations n_rows test
rule significance_level significance_ci information_lmc information_tpa column_types unobserved notes lmc
untested minimality faithfulness p_faithfulness cause_effect p_cause_effect non_effect_unlinked"""
WRONG = nx.path_graph("caebd", nx.DiGraph)


def test_the_parameters_begin_as_dowhys_do():
    theirs = list(inspect.signature(dowhy.gcm.falsify.falsify_graph).parameters)
    assert list(inspect.signature(falsify_graph).parameters)[: len(theirs)] == theirs


def test_every_public_name_exists_and_is_documented():
    assert all(getattr(dowhy_falsify, name).__doc__ for name in dowhy_falsify.__all__)


def test_the_table_is_worst_first_and_holm_adjusted(chain):
    result = falsify_graph(WRONG, chain[1])
    assert isinstance(result, dowhy.gcm.falsify.EvaluationResult)
    assert result.lmc.p_adjusted.to_numpy() == pytest.approx(
        multipletests(result.lmc.p_value, method="holm")[1]
    )
    assert result.lmc.query("contradicted").strength.is_monotonic_decreasing
    assert result.lmc.equals(check_statements(WRONG, chain[1]))
    worst = result.lmc.iloc[0]
    assert f"{worst.x} and {worst.y} given {worst.given[0]}" in str(result)


def test_json_keeps_the_keys_of_the_first_release(chain):
    result = falsify_graph(WRONG, chain[1])
    parsed = json.loads(result.to_json())
    assert set(parsed) >= set(FIRST_KEYS.split())
    assert {key: parsed[key] for key in ("n_rows", "notes", "reason")} == {
        "n_rows": 500,
        "notes": ["All 5 columns are numeric."],
        "reason": result.reason,
    }
    assert (parsed["verdict"], parsed["p_misfit"]) == ("falsified", result.p_misfit)
    assert [row["p_value"] for row in parsed["lmc"]] == result.lmc.p_value.tolist()


@pytest.mark.parametrize("test", ["auto", lambda X, Y, Z: 0.5])
def test_a_result_survives_pickling(chain, test):
    result = falsify_graph(*chain, test=test)
    assert len(result.summary) == 3
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_later_changes_to_the_table_do_not_reach_the_result(chain):
    graph, data = chain
    expected, result = falsify_graph(graph, data).to_json(), falsify_graph(graph, data)
    data.iloc[:, :] = 0.0
    assert result.to_json() == expected


@pytest.mark.parametrize(
    ("name", "n_statements", "most_violated"),
    [
        ("sachs", 49, 0.2),
        ("auto_mpg", 8, 0.7),
        ("alarm", 1063, 0.1),
        ("insurance", 482, 0.1),
        ("apm", 944, 0.5),
        ("petshop", 1201, 0.2),
        ("lr91", 86, 0.3),
        ("covasim", 13, 0.1),
        ("keeley", 19, 0.3),
        ("causal_assembly", 7251, 0.1),
    ],
)
def test_public_graphs_are_corroborated(shared, name, n_statements, most_violated):
    folder = shared / "data" / name
    result = falsify_graph(folder / "graph.gml", folder / "data.csv")
    assert (result.verdict, result.n_statements) == ("corroborated", n_statements)
    assert result.n_violations <= most_violated * n_statements


def test_graphs_on_one_study_share_their_statements(chain):
    calls = []
    options = GraphOptions(test=lambda X, Y, Z: calls.append((X[0], Y[0], str(Z))) or 0.5, n_jobs=1)
    study = Study.of_graphs([chain[0], "a -> b -> c -> d -> e; a -> e"], chain[1], options)
    asked = [study.engine.find(own.scope.claims(own.dag).statements()).statements for own in study.problems]
    assert len(calls) == len(set(calls)) == len({*asked[0], *asked[1]}) < len(asked[0]) + len(asked[1])


@pytest.mark.parametrize("name", ["falsify_graph", "check_statements", "ravel_mb", "suggest_repairs"])
def test_shared_options_show_in_each_signature_and_docstring(name):
    function = getattr(dowhy_falsify, name)
    for option in fields(Options):
        assert inspect.signature(function).parameters[option.name].default == option.default
        assert f"\n{option.name} : " in function.__doc__
