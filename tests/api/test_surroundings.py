"""Graphs and tables that need more than a reader, and places where the package must run."""

import io
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc
from click.testing import CliRunner
from threadpoolctl import threadpool_info

from dowhy_falsify import InputError, check_statements, falsify_graph, ravel_mb, suggest_repairs
from dowhy_falsify.cli import main
from dowhy_falsify.independence import workers
from dowhy_falsify.simulate import garden_example


@pytest.fixture
def provinces():
    rng = np.random.default_rng(0)
    code = rng.integers(4, size=800)
    wage = code + rng.normal(size=800)
    return pd.DataFrame(
        {
            "province": np.array(["AB", "BC", "ON", "QC"])[code],
            "wage": wage,
            "rent": wage + rng.normal(size=800),
        }
    )


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"dtype": float, "prefix_sep": "."}])
def test_dummies_give_the_result_of_one_column(provinces, options):
    graph = "province -> wage -> rent"
    found = check_statements(graph, pd.get_dummies(provinces, **options))
    assert found.p_value[0] == pytest.approx(check_statements(graph, provinces).p_value[0])
    assert "Read 'province' from" in " ".join(found.attrs["notes"])


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"prefix": "", "prefix_sep": ""}])
def test_dummies_as_nodes_are_not_held_against_the_graph(provinces, options):
    data = pd.get_dummies(provinces, **options)
    graph = nx.DiGraph([("wage", "rent"), *((name, "wage") for name in data.columns[2:])])
    assert not falsify_graph(graph, data).contradicted


@pytest.mark.parametrize("name", ["zscore_c", "c_mm", "Log C"])
def test_a_column_under_another_name_is_suggested_and_taken(chain, name):
    graph, data = chain
    renamed = data.rename(columns={"c": name})
    assert f"columns={{'c': {name!r}}}" in " ".join(falsify_graph(graph, renamed).notes)
    assert check_statements(graph, renamed, columns={"c": name}).equals(check_statements(graph, data))


@pytest.mark.parametrize(
    "names", [[f"X{i}" for i in range(5)], [*"abcde"], [f"X{i}" for i in range(5, 0, -1)]]
)
def test_causal_learns_default_names_go_by_position(chain, names):
    data = chain[1].set_axis(names, axis=1)
    found = pc(data.to_numpy(), show_progress=False)
    assert not falsify_graph(found, data).contradicted
    with pytest.raises(InputError, match="node_names"):
        falsify_graph(found, data.assign(more=1))


def test_a_node_whose_words_are_all_columns_is_refused(chain):
    with pytest.raises(InputError, match="each of its words"):
        falsify_graph("a -> b c; d -> e", chain[1])


def test_claims_hold_given_the_selection():
    graph, contradicted = "dag { a -> s <- b; b -> c -> d; e -> a; s [selected] }", []
    for seed in range(20):
        e, a, b, c, d, s = np.random.default_rng(seed).normal(size=(6, 2000))
        data = pd.DataFrame({"e": e, "a": e + a, "b": b, "c": b + c, "d": b + c + d})
        data = data[data.a + data.b + s > 0]
        contradicted.append(check_statements(graph, data).contradicted.any())
    assert sum(contradicted) <= 3
    assert check_statements(graph.replace("selected", "latent"), data).contradicted.any()
    with pytest.raises(InputError, match="selected rows"):
        check_statements(graph, data.assign(s=data.a > 0))


def test_without_data_the_claims_are_listed():
    assert check_statements("a -> b -> c").to_numpy().tolist() == [["c", "a", ("b",)]]
    assert check_statements("a -> b -> c", latent="b").empty
    assert len(check_statements("a[t-1] -> a")) == 1


@pytest.mark.usefixtures("two_blas_threads")
def test_threads_change_no_global_state():
    _, wrong, data = garden_example()

    def work(_):
        return suggest_repairs(wrong, data[:300], treatment="rain", outcome="growth", n_jobs=1).to_html()

    def state():
        return (
            [*warnings.filters],
            dict(matplotlib.rcParams),
            [own["num_threads"] for own in threadpool_info()],
        )

    alone, before = work(0), state()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(4))) == {alone}
    assert state() == before


@pytest.mark.usefixtures("two_blas_threads")
def test_the_last_call_to_end_restores_blas_though_another_thread_limited_it():
    before, first, second = threadpool_info(), *map(workers._one_native_thread, (None, None))
    first.__enter__()
    assert threadpool_info() != before
    with ThreadPoolExecutor(1) as other:
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        other.submit(second.__exit__, None, None, None).result()
    assert threadpool_info() == before


@pytest.mark.parametrize(("terminal", "asked", "bars"), [(False, None, 0), (True, None, 1), (False, True, 1)])
def test_one_bar_covers_a_call_and_only_where_it_is_watched(chain, monkeypatch, terminal, asked, bars):
    made, stream = [], io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(
        workers, "tqdm", lambda make=workers.tqdm, **own: made.append(make(**own)) or made[-1]
    )
    ravel_mb(chain[1], "c", show_progress_bar=asked)
    assert len(made) == bars
    assert all(bar.n > 0 for bar in made)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "latin-1"])
def test_a_console_that_is_not_utf_8(chain, tmp_path, encoding):
    (tmp_path / "graph.txt").write_text("体重 -> c\nc -> b\nb -> d", encoding="utf-8")
    chain[1].rename(columns={"a": "体重"}).to_csv(tmp_path / "data.csv", index=False)
    run = CliRunner(charset=encoding).invoke(
        main, ["check", str(tmp_path / "graph.txt"), str(tmp_path / "data.csv")]
    )
    assert run.exit_code == 1
    assert "\\u4f53\\u91cd" in run.stdout


def test_it_runs_where_no_compiled_loop_can_be_stored():
    code = (
        "from numba.core import caching; caching.CacheImpl._locator_classes = []\n"
        "from dowhy_falsify.independence.auto.moments import no_moments; print(no_moments(2).first.sum())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0.0\n"


def test_the_first_call_after_installing_gives_what_later_ones_give(tmp_path):
    code = (
        "from dowhy_falsify import falsify_graph\n"
        "from dowhy_falsify.simulate import random_dag, relabelled, sample_data\n"
        "truth = random_dag(12, 2.5, random_state=0)\n"
        "data = sample_data(truth, 500, mechanism='mlp')\n"
        "print(falsify_graph(relabelled(truth), data, n_jobs=1).to_json())"
    )
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (subprocess.check_output([sys.executable, "-c", code], env=empty) for _ in range(2))
    assert any(tmp_path.rglob("*.nbc"))
    assert first == later
