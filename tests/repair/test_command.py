import json

import networkx as nx
import pytest
from click.testing import CliRunner

from dowhy_falsify import read_graph
from dowhy_falsify.cli import main
from dowhy_falsify.simulate import garden_example


@pytest.fixture
def repair(tmp_path, monkeypatch):
    """Runs the command on the garden graph without its edge from sun to growth."""
    monkeypatch.chdir(tmp_path)
    graph, _, data = garden_example()
    graph.remove_edge("sun", "growth")
    nx.write_gml(graph, "graph.gml")
    data.to_csv("data.csv", index=False)
    return lambda options: CliRunner().invoke(main, f"repair graph.gml data.csv {options}")


@pytest.mark.parametrize("name", ["new.gml", "new.dot", "new.dagitty"])
def test_it_writes_the_repaired_graph(repair, name):
    run = repair(f"-o {name} --treatment moisture --outcome growth")
    assert run.exit_code == 0
    assert "add sun -> growth" in run.stdout
    assert "adjusting for sun" in run.stdout
    assert read_graph(name).edges == garden_example().right.edges


def test_constraints_reach_the_json(repair):
    run = repair(
        "--json -o new.gml --require rain slugs --forbid sun growth --tier 'sun, rain' --tier growth"
    )
    edges = json.loads(run.stdout)["graph"]["edges"]
    assert ["rain", "slugs"] in edges
    assert ["sun", "growth"] not in edges
    assert ["growth", "sun"] not in edges


@pytest.mark.parametrize("name", ["graph.gml", "./graph.gml", "link.gml", "data.csv"])
def test_it_never_overwrites_an_input(repair, tmp_path, name):
    (tmp_path / "link.gml").symlink_to("graph.gml")
    before = (tmp_path / name).read_bytes()
    run = repair(f"-o {name}")
    assert run.exit_code == 2
    assert "overwrite an input" in run.stderr
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("options", "words"),
    [("-o new.png", "graph format"), ("--treatment sun", "outcome"), ("--tier moon", "no such node")],
)
def test_bad_input_exits_with_2(repair, options, words):
    run = repair(options)
    assert run.exit_code == 2
    assert words in run.stderr
