"""Every feature through every interface, at two sizes: ``python -m benchmarks.speed_features``."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from dowhy import CausalModel

import dowhy_falsify as ours
from benchmarks import lags
from benchmarks.common import seconds, show
from dowhy_falsify.refuters import refute_graph
from dowhy_falsify.simulate import edge_expert, random_dag, relabelled, sample_data


def study(n_nodes, n_rows, seed=11):
    """A true graph, a slightly wrong one, and a table with gaps, a category and a count."""
    graph, rng = random_dag(n_nodes, 2.5, random_state=seed), np.random.default_rng(seed)
    data = sample_data(graph, n_rows, noise=1, weights=(0.4, 0.9), random_state=seed)
    leaves = sorted(graph, key=graph.out_degree)
    data[leaves[0]] = pd.qcut(data[leaves[0]], 4, labels=[*"abcd"]).astype(str)
    data[leaves[1]] = data[leaves[1]].round()
    for name in data.columns[:2]:
        data[name] = data[name].mask(rng.random(n_rows) < 0.1)
    return graph, edge_expert(graph, 3, random_state=seed), data


def features(n_rows, folder):
    graph, wrong, data = study(12, n_rows)
    t, y = next(edge for edge in sorted(wrong.edges) if (data[list(edge)].dtypes == "float64").all())
    model, result = CausalModel(data, t, y, graph=wrong), ours.falsify_graph(wrong, data)
    grouped = data.assign(school=np.arange(n_rows) // 25)
    grouped[data.select_dtypes(float).columns] += (
        np.random.default_rng(0).normal(size=(n_rows // 25, 1)).repeat(25, axis=0) / 2
    )
    count, links = lags.random_links(np.random.default_rng(4))
    series, lagged = (
        lags.simulate(count, links, False, n_rows // 50, 50, np.random.default_rng(4)),
        lags.as_graph(count, list(links)[1:]),
    )
    ours.write_graph(wrong, folder / "wrong.dot")
    ours.write_graph(graph, folder / "true.dot")
    data.to_csv(folder / "data.csv", index=False)

    def command(words):
        program = Path(sys.executable).with_name("dowhy-falsify")
        return lambda: subprocess.run([program, *words.split()], cwd=folder, capture_output=True, check=False)

    calls = {
        "check_statements": lambda: ours.check_statements(wrong, data),
        "falsify_graph": lambda: ours.falsify_graph(wrong, data),
        "falsify_graph, on groups": lambda: ours.falsify_graph(wrong, grouped),
        "falsify_graph, with lags": lambda: ours.falsify_graph(lagged, series),
        "to_html": result.to_html,
        "check_effect": lambda: ours.check_effect(model),
        "compare_graphs": lambda: ours.compare_graphs({"true": graph, "wrong": wrong}, data),
        "suggest_repairs": lambda: ours.suggest_repairs(wrong, data),
        "suggest_repairs, with lags": lambda: ours.suggest_repairs(lagged, series),
        "ravel_pc": lambda: ours.ravel_pc(data, y),
        "ravel_mb": lambda: ours.ravel_mb(data, y),
    }
    calls |= {
        name: lambda name=name: refute_graph(model, name)
        for name in ("falsify_graph_refuter", "estimand_refuter", "local_structure_refuter")
    }
    calls |= {
        "command: check": command("check wrong.dot data.csv"),
        "command: effect": command(f"effect wrong.dot data.csv --treatment {t} --outcome {y}"),
        "command: compare": command("compare data.csv wrong.dot true.dot"),
    }
    return calls


def by_graph(n_nodes, n_rows, n_relabelled=5):
    """The default call on three kinds of graph, as multiples of `check_statements` on the true one."""
    graph, wrong, data = study(n_nodes, n_rows)
    own = seconds(lambda: ours.check_statements(graph, data))
    true, slightly, *shuffled = (
        seconds(lambda drawn=drawn: ours.falsify_graph(drawn, data))
        for drawn in (
            graph,
            wrong,
            *(relabelled(graph, random_state=seed) for seed in range(100, 100 + n_relabelled)),
        )
    )
    times = {
        "True": true / own,
        "Slightly wrong": slightly / own,
        "Relabelled (median)": np.median(shuffled) / own,
    }
    return {"Nodes": n_nodes, "Rows": n_rows, "check_statements (s)": own} | times


def main(parts):
    ours.falsify_graph(*study(12, 500)[1:])  # loads the compiled loops
    if "features" in parts:
        with tempfile.TemporaryDirectory() as folder:
            features(500, Path(folder))["check_effect"]()  # and DoWhy's estimators
            times = {
                f"{n_rows:,} rows (s)": {
                    name: seconds(call) for name, call in features(n_rows, Path(folder)).items()
                }
                for n_rows in (2000, 20_000)
            }
        show(pd.DataFrame(times).reset_index(names="Feature"), ".2f")
    if "graphs" in parts:
        sizes = [(20, 1000), (100, 1000), (500, 1000, 3), (20, 20_000), (20, 1_000_000, 1)]
        show([by_graph(*size) for size in sizes], ".1f")


if __name__ == "__main__":
    main(sys.argv[1:] or ["features", "graphs"])
