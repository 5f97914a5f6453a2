import itertools
import pickle

import matplotlib
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy.gcm.falsify import FalsifyConst, plot_evaluation_results, plot_local_insights
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

from dowhy_falsify import (
    InputError,
    falsify_graph,
    independence_test,
    ravel_mb,
    ravel_pc,
    refute_local_structure,
    suggest_repairs,
)
from dowhy_falsify.report.plots.canvas import folded
from dowhy_falsify.simulate import garden_example, random_dag, relabelled, sample_data

KINDS = ("histogram", "graph", "statements", "residuals")
ODD = {"growth": "<script>", "slugs": 'a"b', "harvest": "$x_$"}
QUICK = {"test": "partial_correlation", "n_jobs": 1, "n_permutations": 100}
LINKED = "claimed independent, but linked"


@pytest.fixture(autouse=True)
def no_windows(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("show was called"))
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def odd():
    _, wrong, data = garden_example()
    return falsify_graph(nx.relabel_nodes(wrong, ODD), data.rename(columns=ODD), **QUICK)


def pearson(X, Y, Z=None):
    x, y = np.ravel(X), np.ravel(Y)
    basis = np.column_stack([np.ones(len(x)), *([] if Z is None else [Z])])
    x, y = (v - basis @ np.linalg.lstsq(basis, v)[0] for v in (x, y))
    return 2 * stats.norm.sf(abs(np.corrcoef(x, y)[0, 1]) * len(x) ** 0.5)


def words(ax):
    ax.figure.draw_without_rendering()
    return "\n".join(text.get_text() for text in ax.findobj(Text))


def boxes(ax):
    return {text.get_text().replace("\n", ""): box for text, box in zip(ax.texts, ax.patches, strict=True)}


def drawn(ax, label=""):
    """The (tail, head) of each curve with this legend label, read off the picture's geometry."""

    def node_at(point):
        (name,) = (name for name, box in boxes(ax).items() if box.get_bbox().padded(2).contains(*point))
        return name

    found = []
    for curves, heads in zip(ax.collections[::2], ax.collections[1::2], strict=True):
        assert isinstance(curves, PathCollection)
        if curves.get_label() == f"_{label}":
            paths, tips = curves.get_paths(), [head.vertices[0] for head in heads.get_paths()]
            ends = [[path.vertices[0], path.vertices[-1]] for path in paths]
            if len(tips) == len(paths):
                ends = [[start, tip] for (start, _), tip in zip(ends, tips, strict=True)]
            elif tips:
                ends = zip(tips[1::2], tips[::2], strict=True)
            found += [(node_at(start), node_at(end)) for start, end in ends]
    return found


def unordered(pairs):
    return {frozenset(pair) for pair in pairs}


@pytest.mark.parametrize("kind", KINDS)
def test_draws_on_the_given_axes_and_changes_nothing_else(odd, kind):
    settings, state = dict(matplotlib.rcParams), pickle.dumps(np.random.get_state())  # noqa: NPY002
    ax = Figure(figsize=(5, 4)).subplots()
    assert odd.plot(kind, ax=ax) is ax
    assert ax.has_data()
    assert not plt.get_fignums()
    assert tuple(ax.figure.get_size_inches()) == (5, 4)
    assert (settings, state) == (dict(matplotlib.rcParams), pickle.dumps(np.random.get_state()))  # noqa: NPY002


@pytest.mark.parametrize("kind", KINDS[1:])
def test_names_appear_as_typed(odd, kind):
    # Drawing $x_$ as mathematics would raise.
    assert all(name in words(odd.plot(kind)) for name in ODD.values())


@pytest.mark.parametrize(
    ("options", "name"), [({}, "p_misfit"), ({"rule": "paper"}, "p_lmc"), ({"test": pearson}, "p_lmc")]
)
def test_histogram_shows_the_statistic_of_the_verdict(chain, options, name):
    graph, data = nx.path_graph("abdce", nx.DiGraph), chain[1]
    result = falsify_graph(graph, data, **QUICK | {"n_permutations": -1} | options)
    ax = result.plot()
    as_well, worse = ([bar for bar in bars if bar.get_height()] for bars in ax.containers)
    own = ax.lines[0].get_xdata()[0]
    assert own == pytest.approx(
        (result.lmc.strength**2 if name == "p_misfit" else result.lmc.violated).mean()
    )
    assert sum(bar.get_height() for bar in as_well) == pytest.approx(120 * getattr(result, name))
    assert sum(bar.get_height() for bar in as_well + worse) == 120
    assert max(bar.get_x() for bar in as_well) < own < min(bar.get_x() for bar in worse)
    assert f"p = {getattr(result, name):.2g}" in ax.get_title("left")


def test_histogram_holds_full_counts_after_an_early_stop(chain):
    graph, data = chain
    result = falsify_graph(graph, data, test=pearson, n_permutations=-1, n_jobs=1)
    assert result._found.baseline._pending.any()
    shares = [
        np.mean(
            [
                pearson(data[order[i]], data[order[j]], data[order[i - 1]]) <= 0.05
                for i in range(2, 5)
                for j in range(i - 1)
            ]
        )
        for order in itertools.permutations("abcde")
    ]
    bars = [bar for bars in result.plot().containers for bar in bars]
    shown = [bar.get_center()[0] for bar in bars for _ in range(int(bar.get_height()))]
    assert sorted(shown) == pytest.approx(sorted(shares))


def test_graph_shows_each_edge_and_the_worst_pairs(odd):
    ax = odd.plot("graph", most=4)
    rows = odd.lmc[odd.lmc.contradicted]
    pairs = list(dict.fromkeys(map(frozenset, zip(rows.x, rows.y, strict=True))))
    assert sorted(drawn(ax)) == sorted(odd.graph.edges)
    assert unordered(drawn(ax, LINKED)) == set(pairs[:4])
    assert f"4 of {len(pairs)}" in words(ax)
    assert all(boxes(ax)[a].get_y() > boxes(ax)[b].get_y() for a, b in odd.graph.edges)


def test_graph_shows_hidden_causes(chain):
    ax = falsify_graph("a -> b; a <-> b; U -> c; U -> d; d <-> e", chain[1], **QUICK).plot("graph")
    assert set(boxes(ax)) == set("abcdeU")
    assert {name for name, box in boxes(ax).items() if box.get_linestyle() == "--"} == {"U"}
    assert unordered(drawn(ax, "hidden common cause")) == unordered(["ab", "de"])
    assert sorted(drawn(ax)) == [("U", "c"), ("U", "d"), ("a", "b")]


@pytest.fixture(scope="module")
def flawed():
    """The garden with one edge missing, one reversed and one spurious."""
    graph, _, data = garden_example()
    graph.remove_edges_from([("sun", "growth"), ("slugs", "harvest")])
    graph.add_edges_from([("harvest", "slugs"), ("rain", "fertiliser")])
    return nx.relabel_nodes(graph, ODD), data.rename(columns=ODD)


def test_repair_draws_each_edit_in_its_direction(flawed):
    result = suggest_repairs(*flawed, test="partial_correlation", n_jobs=1, removals="auto")
    ax = result.plot()
    assert drawn(ax, "add") == [("sun", "<script>")]
    assert drawn(ax, "reverse, to point as drawn") == [('a"b', "$x_$")]
    assert drawn(ax, "remove") == [("rain", "fertiliser")]
    assert set(drawn(ax)) == result.graph.edges & result.original.edges


def test_an_undecided_direction_gets_no_arrowhead(chain):
    ax = suggest_repairs("b -> c; c -> d; a", chain[1], test="partial_correlation", n_jobs=1).plot()
    assert unordered(drawn(ax, "add, direction undecided")) == unordered(["ab"])
    assert not ax.collections[-1].get_paths()


def test_local_structure_draws_missing_links_and_unconfirmed_edges(flawed):
    result = refute_local_structure(*flawed, ["<script>", "rain"], test="partial_correlation", n_jobs=1)
    ax = result.plot()
    assert unordered(drawn(ax, "neighbours in the data")) == unordered([("sun", "<script>")])
    assert drawn(ax, "edge not confirmed") == [("rain", "fertiliser")]
    assert not nx.get_edge_attributes(result.graph, "style")


def test_ravel_draws_neighbours_and_spouses(flawed):
    ax = ravel_mb(flawed[1], 'a"b', test="partial_correlation", n_jobs=1).plot()
    assert sorted(drawn(ax, "neighbour")) == [('a"b', "$x_$"), ('a"b', "moisture")]
    assert sorted(drawn(ax, "spouse, through a neighbour")) == [
        ("$x_$", "<script>"),
        ("moisture", "<script>"),
    ]
    ax = ravel_pc(flawed[1][["rain", "sun"]], "rain", test="partial_correlation", n_jobs=1).plot()
    assert list(boxes(ax)) == ["rain"]


def test_a_large_graph_is_cut_down_to_the_findings():
    graph = random_dag(70, random_state=0)
    result = falsify_graph(relabelled(graph), sample_data(graph), **QUICK | {"n_permutations": 19})
    ax = result.plot("graph")
    assert len(drawn(ax, LINKED)) == 10
    assert len(boxes(ax)) <= 50
    assert f"Showing {len(boxes(ax))} of 70 nodes" in words(ax)
    assert len(boxes(result.plot("graph", most_nodes=70))) == 70


@pytest.mark.parametrize("name", ["apm", "petshop", "causal_assembly"])
def test_public_graphs_stay_legible(shared, name):
    folder = shared / "data" / name
    result = falsify_graph(folder / "graph.gml", folder / "data.csv", **QUICK | {"n_permutations": 19})
    ax = result.plot("graph")
    ax.figure.draw_without_rendering()
    assert set(boxes(ax)) == set(result.graph)
    assert min(text.get_fontsize() for text in ax.texts) > 7
    for text, box in zip(ax.texts, ax.patches, strict=True):
        assert all(box.get_window_extent().contains(*corner) for corner in text.get_window_extent().corners())
    assert not any(a.get_bbox().overlaps(b.get_bbox()) for a, b in itertools.combinations(ax.patches, 2))

    ax = result.plot("statements")
    ax.figure.draw_without_rendering()
    labels = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(labels))
    assert min(label.x0 for label in labels) >= 0


def test_pictures_do_not_depend_on_the_order_of_the_input():
    _, wrong, data = garden_example()
    mirrored = nx.DiGraph(list(wrong.edges)[::-1])
    first, second = (
        falsify_graph(wrong, data, **QUICK),
        falsify_graph(mirrored, data.iloc[::-1, ::-1], **QUICK),
    )
    places = [
        {name: box.get_bbox().bounds for name, box in boxes(r.plot("graph")).items()} for r in (first, second)
    ]
    assert places[0] == places[1]
    dots = [r.plot("residuals").lines[0].get_xydata() for r in (first, second)]
    np.testing.assert_allclose(*dots, atol=1e-4)


def test_statements_show_the_intervals_of_the_table(odd):
    ax = odd.plot("statements", most=3)
    intervals = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(intervals, odd.lmc[["strength_low", "strength_high"]].head(3))
    np.testing.assert_allclose(ax.lines[0].get_xdata(), odd.lmc.strength.head(3))


def test_statements_without_strengths_show_p_values(chain):
    result = falsify_graph(*chain, test=pearson, n_permutations=19, n_jobs=1)
    ax = result.plot("statements")
    assert ax.get_xscale() == "log"
    assert sorted(p for line in ax.lines for p in line.get_xdata()) == sorted(result.lmc.p_value)


def test_residuals_take_out_the_conditioning_set(chain):
    for given, expected in (((), 3**-0.5), ("b", 0)):
        dots = independence_test(chain[1], "a", "c", given).plot().lines[0].get_xydata()
        assert np.corrcoef(dots.T)[0, 1] == pytest.approx(expected, abs=3 / 500**0.5)


def test_categories_are_drawn_given_the_conditioning_set():
    rng = np.random.default_rng(0)
    z = rng.integers(2, size=3000)
    x, y = (np.where(z ^ (rng.random(3000) < 0.1), "$x_$", "no") for _ in range(2))
    data = pd.DataFrame({"x": x, "y": y, "z": z.astype(bool), "n": z + rng.normal(size=3000)})
    alone, given = (independence_test(data, "x", "y", given).plot() for given in ((), "z"))
    assert alone.collections[0].get_array()[0, 0] == pytest.approx(np.corrcoef(x == "no", y == "no")[0, 1])
    assert np.abs(given.collections[0].get_array()).max() < 0.06
    ax = independence_test(data, "n", "x", "z").plot()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["$x_$", "no"]
    assert "1,500 random rows" in words(ax)


def test_a_variable_fixed_by_the_conditioning_set_shows_no_rounding_noise(chain):
    data = chain[1].assign(total=lambda frame: frame.a + frame.b)
    assert "nothing is left" in words(independence_test(data, "total", "e", ["a", "b"]).plot())


@pytest.mark.parametrize("kind", KINDS)
def test_a_graph_without_statements(chain, kind):
    text = words(falsify_graph("a -> b", chain[1], **QUICK).plot(kind))
    assert ("No contradicted pair" if kind == "graph" else "claims no independence") in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "pie"}, "'histogram', 'graph'"),
        ({"most": 3}, "no option most="),
        ({"kind": "graph", "most": 0}, "at least 1"),
        ({"kind": "residuals", "statement": 999}, "rows 0 to 30"),
        ({"ax": Figure()}, "one matplotlib Axes"),
    ],
)
def test_bad_options(odd, options, message):
    with pytest.raises(InputError, match=message):
        odd.plot(**options)
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    "name", ["a::b_c/" * 9, "x" * 70, "CamelCaseName" * 4, "two  spaces, é " * 3, "_" * 40]
)
def test_folding_keeps_every_letter(name):
    lines = folded(name, 12).split("\n")
    assert "".join(lines) == name
    assert max(map(len, lines)) <= 19


def test_dowhy_plots_take_our_result(chain, monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gca()))
    graph = nx.path_graph("abdce", nx.DiGraph)
    result = falsify_graph(graph, chain[1], suggestions=True, plot_histogram=True, **QUICK)
    assert sum(bar.get_height() for bar in shown[0].containers[0]) == 100
    plot_evaluation_results(result, savepath=tmp_path / "fit.png", display=False)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    plot_local_insights(graph, result)
    plot_local_insights(graph, result, FalsifyConst.VALIDATE_CM)
    assert len(shown) == 3


def test_a_small_graph_shows_its_relabellings_in_full_and_a_large_one_their_bounds():
    for n_nodes, bounded in ((8, False), (40, True)):
        graph = random_dag(n_nodes, random_state=1)
        result = falsify_graph(graph, sample_data(graph), test="partial_correlation", n_jobs=1)
        assert ("at least this much" in words(result.plot())) == bounded


@pytest.mark.parametrize(
    ("n_rows", "suggestions", "shown"), [(1000, False, True), (100_000, False, False), (100_000, True, True)]
)
def test_the_page_tests_the_edges_only_where_that_is_quick_or_asked_for(n_rows, suggestions, shown):
    graph = garden_example().right
    result = falsify_graph(graph, sample_data(graph, n_rows), suggestions, **QUICK)
    assert ("(minimality)" in result.to_html()) == shown
