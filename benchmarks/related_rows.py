"""True graphs on rows that are not independent: ``python -m benchmarks.related_rows``."""

import sys

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.common import in_parallel, show
from benchmarks.tables import HELD_OUT, TUNED, draw
from dowhy_falsify import check_effect, check_statements, ravel_pc, suggest_repairs
from dowhy_falsify.simulate import random_dag

METHODS_ON = [
    "50 groups of 20",
    "nested groups",
    "autocorrelated at 0.9",
    "panel",
    "gaps that follow a column",
]


def contradicted(kind, seed):
    """The true graph, the same with the rows taken as they stand, and the graph that lacks an edge."""
    graph, lacking, table, options = draw(kind, seed)
    true = check_statements(graph, table, n_jobs=1, **options)
    plain = check_statements(graph, table, n_jobs=1, cluster=None, time=None)
    wrong = check_statements(lacking, table, n_jobs=1, **options)
    return true.contradicted.any(), plain.contradicted.any(), wrong.contradicted.any()


def other_methods(kind, seed):
    """A false neighbour, a false edit, and whether the interval covers the effect along some edge."""
    graph, _, table, options = draw(kind, seed)
    source, target = sorted(graph.edges)[seed % len(graph.edges)]
    labels = [name for name in table if name not in graph]
    found = ravel_pc(table, target, max_parents=None, n_jobs=1, **options).variables
    edits = suggest_repairs(graph, table, n_jobs=1, **options).edits
    effect = check_effect(graph, table, source, target, n_jobs=1, **options).estimates.iloc[0]
    paths = nx.all_simple_edge_paths(graph, source, target)
    truth = sum(np.prod([graph.edges[edge]["slope"] for edge in path]) for path in paths)
    return (
        bool(found - {*nx.all_neighbors(graph, target), *labels}),
        len(edits) > 0,
        effect.low <= truth <= effect.high,
    )


def long_table(mechanism, n_rows, seed):
    """Whether a true graph is contradicted, and whether it is once two unlinked nodes share a link of 0.1."""
    rng = np.random.default_rng(seed)
    graph, columns = random_dag(7, 3, random_state=rng), {}
    shapes = {
        "threshold": lambda z: (z > 0.3).sum(axis=0),
        "minimum": lambda z: z.min(axis=0),
        "median": lambda z: np.median(z, axis=0),
    }
    for node in nx.topological_sort(graph):
        inputs = np.array([columns[parent] / columns[parent].std() for parent in graph.pred[node]])
        columns[node] = (
            shapes[mechanism](inputs) + 0.5 * rng.normal(size=n_rows)
            if len(inputs)
            else rng.normal(size=n_rows)
        )
    child = max(graph, key=graph.in_degree)
    noise = columns[child] - shapes[mechanism](
        np.array([columns[p] / columns[p].std() for p in graph.pred[child]])
    )
    columns["extra"] = 0.1 * noise / noise.std() + np.sqrt(0.99) * rng.normal(size=n_rows)
    graph.add_node("extra")
    found = check_statements(graph, pd.DataFrame(columns), n_jobs=1)
    extra = (found.x == "extra") | (found.y == "extra")
    return found.contradicted[~extra].any(), found.contradicted[extra & (found.x == child)].any()


def rates(function, names, runs, *arguments):
    found = in_parallel(function, [(*arguments, seed) for seed in range(runs)])
    return dict(zip(names, 100 * np.mean(found, axis=0), strict=True))


def main(parts):
    if "graphs" in parts:
        names = ["True", "True, rows taken as independent", "An edge missing"]
        for kinds in (TUNED, HELD_OUT):
            show([{"Rows": kind} | rates(contradicted, names, 200, kind) for kind in kinds], ".1f")
    if "methods" in parts:
        names = ["False neighbour", "False edit", "Interval covers"]
        show([{"Rows": kind} | rates(other_methods, names, 60, kind) for kind in METHODS_ON], ".1f")
    if "long" in parts:
        names, sizes = ["True", "A link of 0.1"], ((200_000, 40), (1_000_000, 8))
        cells = [
            (kind, n_rows, runs) for n_rows, runs in sizes for kind in ("threshold", "minimum", "median")
        ]
        show(
            [
                {"Mechanism": kind, "Rows": n, "Runs": runs} | rates(long_table, names, runs, kind, n)
                for kind, n, runs in cells
            ],
            ".1f",
        )


if __name__ == "__main__":
    main(sys.argv[1:] or ["graphs", "methods", "long"])
