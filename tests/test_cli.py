import json
import subprocess
import sys

import networkx as nx
import pytest
from click.testing import CliRunner

import dowhy_falsify
from dowhy_falsify import falsify_graph
from dowhy_falsify.cli import main
from dowhy_falsify.simulate import garden_example


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right, wrong, data = garden_example()
    nx.write_gml(right, "right.gml")
    nx.write_gml(wrong, "wrong.gml")
    right.remove_edge("sun", "growth")
    nx.write_gml(right, "lacking.gml")
    data.to_csv("data.csv", index=False)
    (tmp_path / "cycle.txt").write_text("rain -> sun -> rain")
    (tmp_path / "empty.csv").touch()
    return lambda command: CliRunner().invoke(main, command)


@pytest.mark.parametrize(
    ("graph", "status", "verdict"),
    [("right", 0, "CORROBORATED"), ("lacking", 1, "CORROBORATED"), ("wrong", 1, "FALSIFIED")],
)
def test_exit_status(run, graph, status, verdict):
    done = run(f"check {graph}.gml data.csv")
    assert (done.exit_code, done.stderr) == (status, "")
    assert f"Verdict against chance: {verdict}" in done.stdout
    assert done.stdout.startswith("The data contradict" if status else "The data show no link")


def test_json_is_the_results_own(run):
    done = run(
        "check wrong.gml data.csv --json --test partial_correlation --latent rain --seed 3 --alpha 0.01"
    )
    levels = {"significance_level": 0.01, "significance_ci": 0.01}
    options = {"test": "partial_correlation", "latent": "rain", "random_state": 3}
    assert json.loads(done.stdout) == json.loads(
        falsify_graph("wrong.gml", "data.csv", **levels, **options).to_json()
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("cycle.txt data.csv", "rain -> sun -> rain"),
        ("right.gml empty.csv", "empty"),
        ("right.gml nowhere.csv", "does not exist"),
        ("data.csv right.gml", "The graph comes first"),
        ("right.gml data.csv --alpha 5", "between 0 and 1"),
        ("right.gml data.csv --type rain", "NAME=numeric"),
        ("right.gml data.csv --html data.csv", "overwrite an input"),
        ("right.gml data.csv --html nowhere/page.html", "does not exist"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(run, arguments, words):
    done = run(f"check {arguments}")
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_a_crash_is_not_mistaken_for_a_verdict(run, monkeypatch):
    monkeypatch.setattr(dowhy_falsify, "falsify_graph", lambda *args, **options: 1 / 0, raising=False)
    assert run("check right.gml data.csv").exit_code == 70


def test_the_example_tells_the_right_graph_from_the_wrong_one(run):
    done = run("example")
    assert done.exit_code == 0
    assert done.stdout.index("CORROBORATED") < done.stdout.index("FALSIFIED")


def test_help_imports_nothing_heavy():
    code = "from dowhy_falsify.cli import main; main(['check', '--help'])"
    done = subprocess.run([sys.executable, "-X", "importtime", "-c", code], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "Usage" in done.stdout
    assert "click" in imported
    assert imported.isdisjoint(["dowhy", "numpy", "pandas", "numba"])


@pytest.mark.parametrize(
    ("name", "status"),
    [("sachs", 1), ("auto_mpg", 1), ("apm", 1), ("petshop", 1), ("lr91", 1), ("keeley", 1)]
    + [(name, 0) for name in ("alarm", "insurance", "covasim", "causal_assembly")],
)
def test_public_graphs_run_untouched(shared, name, status):
    files = [str(shared / "data" / name / file) for file in ("graph.gml", "data.csv")]
    done = CliRunner().invoke(main, ["check", *files, "--permutations", "50"])
    assert done.exit_code == status
    assert "against chance: CORROBORATED." in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("effect lacking.gml data.csv --treatment moisture --outcome growth", 1, "AT RISK"),
        ("effect right.gml data.csv --treatment moisture --outcome growth --html page.html", 0, "UNAFFECTED"),
        ("effect right.gml data.csv", 2, "needs one treatment"),
        ("compare data.csv wrong.gml right.gml --html page.html", 0, "Best: right."),
        ("compare data.csv right.gml", 2, "two or more"),
        ("check right.gml data.csv --cluster none --time none --correlated roots", 0, "claim nothing among"),
        ("check right.gml data.csv --weights rain", 2, "not negative"),
        ("check right.gml data.csv --column rain=sun", 2, "column of the node"),
        ("discover data.csv --target slugs --max-lag 1 --min-strength 0.1", 0, "13 candidates"),
    ],
)
def test_effects_rankings_and_options_on_the_rows(run, command, status, words):
    done = run(command)
    assert done.exit_code == status
    assert words in " ".join(done.output.split())


def test_too_little_tested_is_not_status_0(run):
    garden_example().data[:25].to_csv("few.csv", index=False)
    assert run("check right.gml few.csv").exit_code == 3
