"""Where the work runs never changes the result."""

import os
import signal
import subprocess
import sys
import threading
import time

import joblib
import pytest

from dowhy_falsify import falsify_graph
from dowhy_falsify.independence import workers
from dowhy_falsify.independence.auto import AutoTest
from dowhy_falsify.simulate import random_dag, relabelled, sample_data


@pytest.fixture(scope="module")
def study():
    truth = random_dag(12, 2.5, random_state=0)
    graph, data = relabelled(truth), sample_data(truth, 500, mechanism="mlp")
    return graph, data, falsify_graph(graph, data, n_jobs=1).to_json()


@pytest.mark.usefixtures("two_blas_threads")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_every_backend_gives_the_same_result(study, backend, monkeypatch):
    graph, data, expected = study
    monkeypatch.setattr(workers, "_WORTH_STARTING", 0)
    monkeypatch.setattr(workers, "_WORTH_SPREADING", 0)
    with joblib.parallel_config(backend=backend):
        assert falsify_graph(graph, data, n_jobs=2).to_json() == expected


def test_threads_for_long_tables_give_the_same_result(study, monkeypatch):
    graph, data, expected = study
    monkeypatch.setattr(workers, "_THREADS_FROM", 0)
    assert falsify_graph(graph, data, n_jobs=2).to_json() == expected


def test_a_users_function_runs_in_other_processes_with_the_same_result(chain, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "_WORTH_STARTING", 0)
    monkeypatch.setattr(workers, "_WORTH_SPREADING", 0)

    def noisy(X, Y, Z):
        import numpy as np

        (tmp_path / str(os.getpid())).touch()
        return (np.random.random() + X[0] * Y[0]) % 0.1  # noqa: NPY002

    assert len({falsify_graph(*chain, test=noisy, n_jobs=n_jobs).to_json() for n_jobs in (1, 2)}) == 1
    assert len(list(tmp_path.iterdir())) > 1


@pytest.mark.parametrize("shown", [True, False])
def test_progress_bar(chain, capsys, shown):
    falsify_graph(*chain, show_progress_bar=shown)
    assert ("Testing" in capsys.readouterr().err) == shown


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        yield client


def test_dask_gets_the_table_once_and_survives_a_killed_worker(study, cluster, monkeypatch):
    graph, data, expected = study
    sent, reduce = [], AutoTest.__reduce__
    monkeypatch.setattr(AutoTest, "__reduce__", lambda test: sent.append(test) or reduce(test))
    with joblib.parallel_config(backend="dask"):
        assert falsify_graph(graph, data).to_json() == expected
    assert 0 < len(sent) <= 3  # Dask pickles a task a few times on its way out; there are over 100 tasks
    assert not any(cluster.run(lambda: "dowhy" in sys.modules).values())

    def done():
        return cluster.run(lambda dask_worker: dask_worker.state.executed_count)

    before, killed = done(), []
    assert sum(before.values()) > 20
    victim = max(before, key=before.get)
    pid = cluster.run(os.getpid)[victim]

    def kill_midway():
        deadline = time.monotonic() + 30
        while sum(done().values()) < sum(before.values()) + 10 and time.monotonic() < deadline:
            time.sleep(0.005)
        os.kill(pid, signal.SIGKILL)
        killed.append(pid)

    killer = threading.Thread(target=kill_midway)
    killer.start()
    with joblib.parallel_config(backend="dask"):
        result = falsify_graph(graph, data)
        assert killed
        assert result.to_json() == expected
    killer.join()


LONG_RUN = """
import signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell turns it off for background jobs
from dowhy_falsify import falsify_graph
from dowhy_falsify.simulate import random_dag, relabelled, sample_data
truth = random_dag(60, 4)
test = "auto" if {batched} else lambda X, Y, Z: time.sleep(0.2) or 0.5
print("starting", flush=True)
falsify_graph(relabelled(truth), sample_data(truth, 2000), test=test, n_jobs=2)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("batched", [True, False])
def test_ctrl_c_stops_a_long_run_and_leaves_no_workers(batched):
    psutil = pytest.importorskip("psutil")
    command = [sys.executable, "-c", LONG_RUN.format(batched=batched)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "starting\n"
            time.sleep(2 if batched else 5)
            children = psutil.Process(run.pid).children(recursive=True)
            assert batched or len(children) >= 2
            run.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in run.communicate(timeout=20)[1]  # a full run takes minutes
        finally:
            run.kill()
    _, alive = psutil.wait_procs(children, timeout=3)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
