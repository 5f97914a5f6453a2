import re
import subprocess
import sys
from html.parser import HTMLParser

import matplotlib
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

from dowhy_falsify import falsify_graph, independence_test, ravel_mb, refute_local_structure, suggest_repairs
from dowhy_falsify.cli import main
from dowhy_falsify.simulate import garden_example, random_dag, relabelled, sample_data

ODD = {"growth": "<script>", "slugs": 'a"b', "harvest": "$x_$", "sun": "{{ 7*7 }} &amp;"}
QUICK = {"test": "partial_correlation", "n_jobs": 1}
MAKERS = {
    "falsification": lambda graph, data: falsify_graph(
        graph, data, n_permutations=50, suggestions=True, **QUICK
    ),
    "independence": lambda graph, data: independence_test(data, "<script>", 'a"b', ["$x_$", ODD["sun"]]),
    "ravel": lambda graph, data: ravel_mb(data, "<script>", **QUICK),
    "rademacher": lambda graph, data: ravel_mb(
        data, "<script>", correction="rademacher", max_parents=1, n_jobs=1
    ),
    "local structure": lambda graph, data: refute_local_structure(graph, data, **QUICK),
    "repair": lambda graph, data: suggest_repairs(graph, data, treatment="<script>", outcome="$x_$", **QUICK),
}


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module", params=MAKERS)
def result(request):
    _, wrong, data = garden_example()
    return MAKERS[request.param](nx.relabel_nodes(wrong, ODD), data.rename(columns=ODD))


def squeezed(text):
    return re.sub(r"\s", "", re.sub(r"(?m)^  - ", "", text))


def test_page_holds_the_summary_and_pictures_and_refers_to_nothing(result):
    html = result.to_html()
    page = Parsed(html)
    assert squeezed(str(result)) in squeezed(page.text)
    assert result.to_html() == html
    assert "svg" in page.tags
    assert "script" not in page.tags
    targets = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert all(target.startswith(("#", "data:")) for target in targets + re.findall(r"url\((.*?)\)", html))


def test_card_says_what_print_does_and_styles_only_itself(result):
    html = result._repr_html_()
    card = Parsed(html)
    assert all(squeezed(section) in squeezed(card.text) for section in str(result).split("\n\n"))
    assert not {"style", "script", "link", "html", "svg"} & set(card.tags)
    assert set(re.findall(r"[;\"]color:([^;\"]+)", html)) <= {"inherit"}
    assert ("class", "tex2jax_ignore mathjax_ignore") in card.attributes
    assert len(html) < 30_000


def test_card_runs_no_test(chain):
    calls = []

    def test(X, Y, Z):
        calls.append(X)
        return float(Z is not None and np.corrcoef(X.T, Z.T)[0, 1] > np.corrcoef(X.T, Y.T)[0, 1])

    result = falsify_graph(*chain, test=test, n_jobs=1)
    before = len(calls)
    result._repr_html_()
    assert result._found.baseline._pending.any()
    assert len(calls) == before


def test_card_does_not_hide_a_node_left_out(chain):
    graph, data = chain
    assert "<details open>" not in falsify_graph(graph, data, **QUICK)._repr_html_()
    assert "<details open>" in falsify_graph(graph, data.drop(columns="e"), **QUICK)._repr_html_()


def test_page_ignores_and_keeps_the_users_matplotlib_settings(chain):
    result = falsify_graph(*chain, **QUICK)
    plain, figures = result.to_html(), plt.get_fignums()
    with matplotlib.style.context(["dark_background", {"text.usetex": True, "font.size": 30}]):
        settings = dict(matplotlib.rcParams)
        assert result.to_html() == plain
        assert dict(matplotlib.rcParams) == settings
    assert plt.get_fignums() == figures


def test_a_huge_table_is_cut_and_says_so():
    graph = random_dag(150, random_state=0)
    result = falsify_graph(relabelled(graph), sample_data(graph), n_permutations=19, **QUICK)
    html = result.to_html()
    assert result.n_statements > 20_000
    assert f"The first 100 of {result.n_statements:,} rows" in html
    assert len(html) < 1_000_000


def test_a_graph_without_statements(chain):
    result = falsify_graph("a -> b", chain[1], **QUICK)
    assert Parsed(result.to_html()).tags.count("svg") == 1
    assert "nothing to test" in result._repr_html_()


def test_the_command_line_writes_the_page(chain, tmp_path):
    graph, table, page = (tmp_path / name for name in ("graph.txt", "data.csv", "page.html"))
    graph.write_text("é -> b\nb -> c\nc -> d\nd -> e", encoding="utf-8")
    chain[1].rename(columns={"a": "é"}).to_csv(table, index=False)
    run = CliRunner().invoke(main, ["check", str(graph), str(table), "--html", str(page), "--jobs", "1"])
    assert run.stdout.splitlines()[0] in page.read_text(encoding="utf-8")
    assert ">é</text>" in page.read_text(encoding="utf-8")


def test_graphviz_loads_only_to_lay_out_a_graph():
    code = "import sys, dowhy_falsify.report.falsification; print('pygraphviz' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
