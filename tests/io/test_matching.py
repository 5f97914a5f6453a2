import networkx as nx
import pytest

from dowhy_falsify.errors import DataError, GraphError
from dowhy_falsify.io import find_column, match_columns, read_graph, read_table, typed_dataset


def match(node, *columns, **options):
    return match_columns(nx.DiGraph([("y", node)]), ["y", *columns], **options)


@pytest.mark.parametrize(
    ("node", "column"),
    [(1, 1), (1, "1"), ("1", 1), ("Blood pressure", "blood pressure "), ("a b", "A_B"), ("é", "e\u0301")],
)
def test_names_that_fit_one_column(node, column):
    assert match(node, "other", column).columns == {"y": "y", node: column}


def test_an_exact_name_wins_and_other_ties_are_errors():
    assert match("Age", "age", "Age").columns["Age"] == "Age"
    assert list(match("Y").unobserved) == ["Y"]
    assert match("x", "x", "unused", "unused").columns["x"] == "x"
    with pytest.raises(DataError, match="2 columns fit 'Age'"):
        match("Age", "age", "AGE")
    with pytest.raises(DataError, match="2 columns are named 'x'"):
        match("x", "x", "x")
    with pytest.raises(DataError, match="all fit the column"):
        match_columns(nx.DiGraph([("Age", "AGE")]), ["age"])


@pytest.mark.parametrize("node", ["incme", "incomes", "icnome", "inkome", "Incóme", "in-come"])
def test_a_near_miss_is_an_error_with_a_way_out(node):
    with pytest.raises(DataError, match=f"'{node}'.*'income'.*latent=.*--latent"):
        match(node, "income")
    assert match(node, "income", latent=node).unobserved == {node: "declared latent"}


@pytest.mark.parametrize(
    ("node", "column"),
    [("X12", "X13"), ("12", "1"), ("U", "V"), ("site_a", "site_b"), ("geneA", "geneB"), ("x_1_12", "x_11_2")],
)
def test_members_of_a_series_are_no_near_miss(node, column):
    assert match(node, column).unobserved == {node: "no column has its name"}


def test_a_typo_that_splits_a_node_is_an_error_but_a_latent_twin_is_not():
    for typo in ("incme", "INCOME", "income."):
        with pytest.raises(DataError, match="almost the same"):
            match_columns(nx.DiGraph([(typo, "y"), ("income", "y")]), ["income", "y"])
    for twin in ("U_income", "income*", "eincome"):
        assert list(match_columns(nx.DiGraph([(twin, "income")]), ["income"]).unobserved) == [twin]


def test_latent_nodes():
    graph = read_graph("dag { incme [latent] u [latent] u -> a <-> b incme -> b }")
    matching = match_columns(graph, ["a", "b", "u", "income"], allow_data_subset=False)
    assert (list(matching.columns), list(matching.unobserved)) == (["a", "b"], ["incme", "u"])
    assert list(match(7, 7, latent=["7"]).unobserved) == [7]
    with pytest.raises(GraphError, match="Did you mean 'income'"):
        match("income", "income", latent=["incme"])
    with pytest.raises(DataError, match="no column for 'u'"):
        match("u", allow_data_subset=False)
    with pytest.raises(DataError, match="No node"):
        match_columns(graph, ["p", "q"])


def test_find_column():
    assert find_column("medv", ["MEDV", "RAD"]) == "MEDV"
    with pytest.raises(DataError, match="Did you mean 'MEDV'"):
        find_column("medw", ["MEDV", "RAD"])


def test_the_public_tables_fit_their_graphs(shared):
    missing = {}
    for path in shared.glob("data/*/graph.gml"):
        frame = read_table(path.with_name("data.csv"))
        matching = match_columns(read_graph(path), frame.columns)
        typed = typed_dataset(frame, matching.columns)
        missing[path.parent.name] = len(matching.unobserved), len(typed.left_out)
        assert len(frame) == len(path.with_name("data.csv").read_text().splitlines()) - 1
    assert len(missing) == 10
    assert {name: counts for name, counts in missing.items() if any(counts)} == {
        "apm": (4, 2),
        "petshop": (1, 3),
    }


@pytest.mark.parametrize("column", ["zscore_rain", "log(rain)", "meanRain", "Rain 2024"])
def test_an_unused_column_with_the_name_in_it_is_pointed_out(column):
    assert f"columns={{'rain': {column!r}}}" in match("rain", column).unobserved["rain"]


def test_no_hint_at_a_part_of_a_word_or_a_column_in_use():
    graph = nx.DiGraph([("rain", "rain_gauge")])
    assert match_columns(graph, ["rain_gauge", "terrain"]).unobserved == {"rain": "no column has its name"}


@pytest.mark.parametrize("name", [("size", "mean"), "size_mean", "mean"])
def test_two_level_names(name):
    assert find_column(name, [("id", ""), ("size", "mean"), ("size", "max")]) == ("size", "mean")
