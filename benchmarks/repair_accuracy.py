"""How often a repair is right. Run as ``python -m benchmarks.repair_accuracy [PART ...] [--graphs N]``."""

import argparse
import time

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.GES import ges

from benchmarks.common import public, show
from benchmarks.repair_cases import FAMILIES, arrows, confounded, distance, missing_edge, study, with_errors
from dowhy_falsify import suggest_repairs


def repaired(graph, data, removals="auto", **options):
    return suggest_repairs(graph, data, n_jobs=1, removals=removals, show_progress_bar=False, **options)


def first_edit(family, rng):
    graph, edge, data = missing_edge(family, rng)
    result = repaired(graph, data)
    pairs = [{*pair} for pair in zip(result.edits.source, result.edits.target, strict=True)]
    return {"first edit joins the pair": pairs[:1] == [{*edge}], "some edit does": {*edge} in pairs}


def true_graph(family, rng):
    graph, data = study(family, rng)
    result = repaired(graph, data)
    actions = result.edits.action
    n_removed = (actions == "remove").sum()
    n_unsupported = n_removed + (result.unconfirmed.action == "remove").sum()
    return {
        "gets an addition or reversal": (actions != "remove").any(),
        "share of edges unsupported": n_unsupported / graph.number_of_edges(),
        "share removed": n_removed / graph.number_of_edges(),
    }


def three_errors(family, rng):
    graph, data = study(family, rng)
    wrong, values = with_errors(graph, 3, rng), ((data - data.mean()) / data.std()).to_numpy()
    found = {
        "given": arrows(wrong),
        "repaired": arrows(repaired(wrong, data).graph),
        'removals="all"': arrows(repaired(wrong, data, removals="all").graph),
        "PC": _arrows(pc(values, show_progress=False).G.graph, data.columns),
        "GES": _arrows(ges(values)["G"].graph, data.columns),
    }
    return {name: distance(arrows(graph), edges) for name, edges in found.items()}


def _arrows(marks, names):
    """causal-learn writes i -> j as marks[i, j] = -1 and marks[j, i] = 1, and i -- j as -1 twice."""
    return {(names[i], names[j]) for i, j in np.argwhere((marks == -1) | (marks == 1) & (marks.T == 1))}


def effect(n_graphs):
    rows = []
    for seed in range(4 * n_graphs):
        graph, data, truth = confounded(np.random.default_rng([4, seed]))
        for row in repaired(graph, data, treatment="t", outcome="y").estimates[:2].itertuples():
            error, covered = abs(row.estimate - truth), row.low <= truth <= row.high
            rows.append({"graph": row.graph, "mean absolute error": error, "interval covers": covered})
    show(pd.DataFrame(rows).groupby("graph").mean().reset_index())


def categorical(n_graphs):
    rows = []
    for name in ("alarm", "insurance"):
        graph, data = public(name)
        for seed in range(n_graphs // 5):
            wrong = with_errors(nx.DiGraph(graph.edges), 3, np.random.default_rng([5, seed]))
            found = {"given": wrong, "repaired": repaired(wrong, data).graph}
            rows.append({"data": name} | {k: distance(arrows(graph), arrows(g)) for k, g in found.items()})
    show(pd.DataFrame(rows).groupby("data").mean().reset_index())


def by_family(trial, stream, times=1):
    def run(n_graphs):
        rows = [
            {"data": family} | trial(family, np.random.default_rng([stream, i, seed]))
            for i, family in enumerate(FAMILIES)
            for seed in range(times * n_graphs)
        ]
        table = pd.DataFrame(rows)
        table = pd.concat([table, table.assign(data=f"all {len(rows)}")])
        show(table.groupby("data", sort=False).mean().reset_index())

    return run


PARTS = {
    "missing": by_family(first_edit, 1),
    "true": by_family(true_graph, 2, times=5),
    "errors": by_family(three_errors, 3),
    "effect": effect,
    "categorical": categorical,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--graphs", type=int, default=50, help="per family of data")
    arguments = parser.parse_args()
    for part in arguments.parts:
        start = time.process_time()
        PARTS[part](arguments.graphs)
        print(f"{part}: {time.process_time() - start:.0f} s of CPU time\n")
