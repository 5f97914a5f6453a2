"""Inputs on which graph-checking tools tend to go wrong, each with its right result."""

import copy
import random

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy import CausalModel

from dowhy_falsify import DataError, GraphError, InputError, falsify_graph, independence_test
from dowhy_falsify.simulate import random_dag, sample_data

TESTS = ["auto", "partial_correlation"]


def noise(*shape):
    return np.random.default_rng(7).normal(size=shape)


def figures(result):
    return [result.p_lmc, result.p_misfit, result.p_tpa, *sorted(result.lmc.p_value)]


@pytest.mark.parametrize("test", TESTS)
def test_reruns_workers_and_orders_change_nothing(test):
    graph = random_dag(9, 2.5, random_state=2)
    data = sample_data(graph, 300, mechanism="mlp").round(1)
    data = data.assign(
        X1=np.where(data.X1.median() < data.X1, "high", "low"), X2=data.X2.mask(noise(300) > 1)
    )
    expected = falsify_graph(graph, data, test=test, n_jobs=1).to_json()
    backwards = nx.empty_graph(list(graph)[::-1], nx.DiGraph)
    backwards.add_edges_from(list(graph.edges)[::-1])
    assert falsify_graph(graph, data, test=test, n_jobs=2).to_json() == expected
    assert falsify_graph(backwards, data.sample(frac=1).iloc[:, ::-1], test=test).to_json() == expected


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("change", [lambda v: v * 0.001, lambda v: v + 1e9, lambda v: v * -1e200])
def test_units_change_nothing(chain, test, change):
    graph, data = chain
    expected = figures(falsify_graph(graph, data, test=test))
    assert figures(falsify_graph(graph, data.assign(c=change(data.c)), test=test)) == pytest.approx(
        expected, 1e-4
    )


@pytest.mark.parametrize("rule", ["auto", "paper"])
def test_p_tpa_equal_to_the_level_is_falsifiable(chain, rule):
    graph, data = chain
    assert (
        falsify_graph(graph, data, significance_level=2 / 120, significance_ci=0.001, rule=rule).verdict
        == "corroborated"
    )
    wrong = falsify_graph(nx.path_graph("caebd", nx.DiGraph), data, significance_level=2 / 120, rule=rule)
    assert (wrong.p_tpa, wrong.falsifiable, wrong.falsified) == (2 / 120, True, True)
    wrong.update_significance_level(1 / 120)
    assert (wrong.verdict, wrong.falsifiable, wrong.falsified) == ("inconclusive", False, False)


def test_weak_data_are_inconclusive_where_the_papers_rule_says_falsified(chain):
    data = pd.DataFrame(noise(100, 5), columns=list("abcde"))
    result = falsify_graph(chain[0], data)
    assert result.verdict == "inconclusive"
    assert "too weak" in result.reason
    assert falsify_graph(chain[0], data, rule="paper").verdict == "falsified"


def test_isolated_nodes_that_are_correlated():
    data = pd.DataFrame(noise(500, 5)[:, :1] + 0.3 * noise(500, 5)[:, 1:], columns=list("abcd"))
    result = falsify_graph(nx.empty_graph("abcd", nx.DiGraph), data)
    assert (result.verdict, result.contradicted) == ("inconclusive", True)
    assert "a link in 6 of the 6 pairs" in str(result).splitlines()[0]


def test_steep_links_with_little_noise(chain):
    data = pd.DataFrame({"a": noise(5, 500)[0]})
    for (parent, child), own in zip(chain[0].edges, noise(5, 500)[1:], strict=True):
        data[child] = 2 * data[parent] + 0.1 * own
    result = falsify_graph(chain[0], data)
    assert (result.verdict, result.contradicted) == ("corroborated", False)


@pytest.mark.parametrize("test", ["auto", lambda X, Y, Z: 0.5])
def test_a_complete_graph(chain, test):
    result = falsify_graph(nx.transitive_closure(chain[0]), chain[1], test=test, plot_histogram=True)
    assert (result.verdict, result.n_statements, result.p_lmc) == ("inconclusive", 0, 1)
    assert "claims no independence" in str(result)
    assert result.lmc.empty


@pytest.mark.parametrize("columns", [range(5), "01234"])
def test_integer_nodes(chain, columns):
    result = falsify_graph(nx.path_graph(5, nx.DiGraph), chain[1].set_axis(list(columns), axis=1))
    assert figures(result) == figures(falsify_graph(*chain))
    assert set(result.lmc.x) == {2, 3, 4}


def test_awkward_names_come_out_as_typed(chain):
    names = ["âge moyen", "p44/42", "AWS::S3", "<b>", "latent exposure"]
    result = falsify_graph(nx.path_graph(names, nx.DiGraph), chain[1].set_axis(names, axis=1))
    assert result.n_statements == 6
    assert {*result.lmc.x, *result.lmc.y} == set(names)


def test_case_and_spaces_are_matched(chain):
    graph = nx.relabel_nodes(chain[0], {"c": "Blood pressure"})
    result = falsify_graph(graph, chain[1].rename(columns={"c": "blood pressure "}))
    assert (result.n_statements, result.unobserved) == (6, {})


def test_a_typo_is_an_error_and_latent_is_the_way_out(chain):
    graph, data = nx.relabel_nodes(chain[0], {"e": "incme"}), chain[1].rename(columns={"e": "income"})
    with pytest.raises(InputError, match=r"(?s)incme.*income.*latent="):
        falsify_graph(graph, data)
    assert list(falsify_graph(graph, data, latent="incme").unobserved) == ["incme"]


def test_a_node_without_a_column(chain):
    graph, data = chain
    graph.add_edge("e", "mood")
    result = falsify_graph(graph, data)
    assert "mood" in next(line for line in str(result).splitlines() if line.startswith("Unobserved"))
    with pytest.raises(InputError, match="mood"):
        falsify_graph(graph, data, allow_data_subset=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.set_axis(list("abcdd"), axis=1), "'d'"),
        (lambda data: data.set_axis(["one", "two", "three", "four", "five"], axis=1), "(?i)no node|none of"),
        (lambda data: data.head(3), "3 rows"),
        (lambda data: data.assign(c=[f"row {i}" for i in range(500)]), "identifier"),
        (lambda data: None, "No data given"),
    ],
)
def test_unusable_tables(chain, change, message):
    with pytest.raises(InputError, match=message):
        falsify_graph(chain[0], change(chain[1]))


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("a", "b"), ("b", "c"), ("c", "a")], "a -> b -> c -> a"),
        ([("a", "a")], "a -> a"),
        ([], "empty|no nodes"),
    ],
)
def test_unusable_graphs(chain, edges, message):
    with pytest.raises(GraphError, match=message):
        falsify_graph(nx.DiGraph(edges), chain[1])


@pytest.mark.parametrize(
    "option",
    [
        {"significance_level": 5},
        {"significance_ci": "0.05"},
        {"significance_ci": float("nan")},
        {"n_permutations": 0},
        {"n_permutations": 2.5},
        {"n_permutations": -3},
        {"n_jobs": 0},
        {"test": "fisherz"},
        {"rule": "strict"},
        {"random_state": -1},
        {"independence_test": "kci"},
        {"plot_kwargs": "title"},
    ],
)
def test_a_nonsensical_option_is_named(chain, option):
    with pytest.raises(InputError, match=next(iter(option))):
        falsify_graph(*chain, **option)


def test_dagitty_text_with_a_hidden_confounder(chain):
    text = 'dag {\r\nbb="0,0,1,1"\r\na [pos="0.1,0.2"]\r\nb <- a\r\nb -> c -> d -> e\r\na <-> c\r\n}'
    result = falsify_graph(text, chain[1])
    assert {frozenset([r.x, r.y]) for r in result.lmc.itertuples()} == set(
        map(frozenset, ["ad", "bd", "ae", "be", "ce"])
    )


def test_an_undirected_edge_is_directed_and_the_summary_says_so(chain):
    result = falsify_graph("pdag { a -- b -- c -- d -- e }", chain[1])
    assert result.verdict == "corroborated"
    assert "one fixed member" in " ".join(result.notes)


@pytest.mark.parametrize("test", TESTS)
def test_gaps_and_a_nearly_empty_column(chain, test):
    graph, data = chain
    graph.add_edge("e", "f")
    data = data.mask(np.random.default_rng(1).random(data.shape) < 0.1).assign(f=[1.0, 2.0] + [np.nan] * 498)
    result = falsify_graph(graph, data, test=test)
    assert (result.verdict, list(result.unobserved)) == ("corroborated", ["f"])
    for row in result.lmc.itertuples():
        assert row.n_rows == len(data[[row.x, row.y, *row.given]].dropna())


def test_a_violation_on_fewer_rows_says_so(chain):
    result = falsify_graph(
        nx.path_graph("caebd", nx.DiGraph), chain[1].assign(a=chain[1].a.mask(noise(500) > 1))
    )
    assert "found on fewer rows" in " ".join(result.notes)


@pytest.mark.parametrize("test", TESTS)
def test_columns_that_never_meet_are_untested(chain, test):
    graph, data = chain
    data.loc[:249, "a"], data.loc[250:, "e"] = np.nan, np.nan
    result = falsify_graph(graph, data, test=test)
    assert result.untested[["x", "y", "reason"]].to_numpy().tolist() == [["e", "a", "too few complete rows"]]
    assert result.n_statements == 5


@pytest.mark.parametrize("stray", [np.inf, "n/a", "?"])
def test_a_stray_value_is_a_gap(chain, stray):
    graph, data = chain
    dirty = data.assign(c=[stray, *data.c[1:]])
    assert figures(falsify_graph(graph, dirty)) == figures(falsify_graph(graph, data.assign(c=data.c[1:])))


@pytest.mark.parametrize("test", [*TESTS, "kci"])
@pytest.mark.parametrize("given", [[], ["b"], ["b", "d"]])
def test_a_constant_or_copied_parent_changes_nothing(chain, test, given):
    data = chain[1].head(150).assign(constant=3.3, copy=lambda d: d.b, A=lambda d: 2 * d.b + 1)
    expected = independence_test(data, "a", "c", given, test=test).p_value
    for extra in ["constant", "copy", "A"] if given else ["constant"]:
        assert independence_test(data, "a", "c", [*given, extra], test=test).p_value == pytest.approx(
            expected, 1e-4
        )


@pytest.mark.parametrize("test", [*TESTS, "kci", "gcm"])
def test_an_exact_sum_holds_trivially(test):
    data = pd.DataFrame(noise(100, 3), columns=list("abd")).assign(c=lambda d: d.a + d.b)
    data["d"] += data.a
    result = falsify_graph("a -> c; b -> c; a -> d", data, test=test)
    row = result.lmc.query("x == 'c'").iloc[0]
    assert (row.p_value, row.violated) == (1, False)
    assert "trivially" in row.note
    assert "trivially" in str(result)


def test_mixed_dtypes(chain):
    rng = np.random.default_rng(0)
    codes = np.cumsum(rng.random((800, 5)) < 0.3, axis=1) % 3
    data = pd.DataFrame(
        {
            "a": codes[:, 0] > 0,
            "b": np.array(["None", "Mild", "Severe"])[codes[:, 1]],
            "c": pd.Categorical(np.array(list("xyz"))[codes[:, 2]]),
            "d": pd.array(codes[:, 3], dtype="Int64"),
            "e": codes[:, 3] + rng.normal(size=800),
        }
    )
    result = falsify_graph(chain[0], data)
    assert list(result.column_types.values()) == ["categorical"] * 3 + ["numeric"] * 2
    assert (result.verdict, result.contradicted, set(result.lmc.n_rows)) == ("corroborated", False, {800})
    assert falsify_graph(chain[0], data, column_types={"d": "categorical"}).column_types["d"] == "categorical"


def test_a_users_test_that_fails(chain):
    graph, data = chain

    def fragile(X, Y, Z):
        if Z is not None and Z[0, 0] == data.b[0]:
            raise RuntimeError("singular")
        return 0.5

    result = falsify_graph(graph, data, test=fragile)
    assert result.n_statements == 5
    assert result.untested.reason.tolist() == ["the test raised RuntimeError: singular"]
    with pytest.raises(DataError, match="ZeroDivisionError"):
        falsify_graph(graph, data, test=lambda X, Y, Z: 1 / 0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_common_causes_may_be_correlated():
    shared, *own = noise(5, 500)
    data = pd.DataFrame({"w0": shared + own[0], "w1": shared + own[1]})
    data["t"] = data.w0 + data.w1 + own[2]
    data["y"] = data.t + data.w0 + data.w1 + own[3]
    result = falsify_graph(CausalModel(data, "t", "y", common_causes=["w0", "w1"]))
    assert (result.contradicted, result.falsified) == (False, False)


@pytest.mark.parametrize("test", ["auto", "kci"])
def test_nothing_of_the_callers_changes(chain, test):
    graph, data = chain[0], chain[1].head(60)
    graph.add_edge("e", "mood")

    def state():
        generators = str((np.random.get_state(), random.getstate()))  # noqa: NPY002
        return copy.deepcopy(
            (nx.to_dict_of_dicts(graph), dict(graph.nodes(data=True)), graph.graph, generators)
        )

    before, table, settings = state(), data.copy(), matplotlib.rcParams.copy()
    falsify_graph(graph, data, suggestions=True, test=test, n_jobs=1).to_html()
    assert state() == before
    assert matplotlib.rcParams == settings
    pd.testing.assert_frame_equal(data, table)
