"""Figure 1 of Simionato and Vandin (2023): false and missed discoveries against the number of rows.

Every method runs on all 30 variables, and a table counts as an error if any of those runs makes one. The
runs on one table share a search, which is why this calls the layer below `ravel_pc` and `ravel_mb`.
"""

import sys
from collections import defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.ravel_baselines import Baselines, bonferroni_level, true_sets
from dowhy_falsify.discovery.plan import plan_search
from dowhy_falsify.discovery.rademacher import STATISTICS, ResidualProducts, calibrate, family
from dowhy_falsify.discovery.ravel import find_boundary, find_neighbours
from dowhy_falsify.discovery.search import Search
from dowhy_falsify.independence import Engine
from dowhy_falsify.independence.partial_correlation import Fisher
from dowhy_falsify.io.table import TableOptions, load_columns

SIZES = (100, 250, 500, 1000, 5000, 10_000, 25_000)
ALPHA, N_COLUMNS, MAX_PARENTS = 0.05, 30, 2


def network(n_rows, rng):
    """Five linked triples and 15 isolated variables."""
    data = {f"E{i}": rng.normal(size=n_rows) for i in range(1, 16)}
    graph = nx.empty_graph(data, nx.DiGraph)
    for i in range(1, 6):
        a, b, c = rng.normal(size=(3, n_rows))
        if i > 1:
            a, b = 3 + 3 * data[f"C{i - 1}"] + a, -1 - 2 * data[f"C{i - 1}"] + b
            graph.add_edges_from([(f"C{i - 1}", f"A{i}"), (f"C{i - 1}", f"B{i}")])
        data |= {f"A{i}": a, f"B{i}": b, f"C{i}": (-3 + 2 * a + 3 * b + c) / np.sqrt(14)}
        graph.add_edges_from([(f"A{i}", f"C{i}"), (f"B{i}", f"C{i}")])
    return graph, pd.DataFrame(data)


def ravel(table, test, correction, alpha):
    search = Search(Engine(test), plan_search(test, MAX_PARENTS), alpha)
    search.settle(list(combinations(range(N_COLUMNS), 2)))

    def named(find):
        found = {name: find(search, i, correction) for i, name in enumerate(table.names)}
        return {
            name: {table.names[x] for x in (*own.first.kept, *own.spouses)} for name, own in found.items()
        }

    return named(find_neighbours), named(find_boundary)


def discoveries(data, seed, margins, with_rademacher):
    """Each method's name, 0 for neighbours or 1 for boundaries, and what it found around each variable."""
    for suffix, level in (("", ALPHA), (", Bonferroni", bonferroni_level(ALPHA, N_COLUMNS))):
        methods = Baselines(data, level)
        for name, kind, find in (
            ("GetPC", 0, methods.get_pc),
            ("PCMB", 1, methods.pcmb),
            ("IAMB", 1, methods.iamb),
        ):
            yield name + suffix, kind, {target: find(target) for target in data}
    table = load_columns(data, data.columns, TableOptions(cluster=None, time=None))
    runs = {
        "Bonferroni": (Fisher(table), "bonferroni", ALPHA),
        "Holm": (Fisher(table), "holm", ALPHA / N_COLUMNS),
    }
    for statistic in STATISTICS if with_rademacher else ():
        test = ResidualProducts(table, seed, statistic)
        if statistic not in margins:  # the costly part, which hardly varies between tables of one size
            batches = family(N_COLUMNS, table.names.index("C3"), MAX_PARENTS, boundary=True)
            calibrate(Engine(test), test, batches, ALPHA / N_COLUMNS)
        test.margin = margins.setdefault(statistic, test.margin)
        runs[f"Rademacher, {statistic}"] = test, "rademacher", ALPHA
    for label, run in runs.items():
        for kind, found in enumerate(ravel(table, *run)):
            yield f"RAveL-{('PC', 'MB')[kind]}, {label}", kind, found


def main(n_tables):
    errors, missed = defaultdict(lambda: defaultdict(list)), defaultdict(lambda: defaultdict(list))
    for n_rows in SIZES:
        margins = {}
        for seed in range(n_tables):
            graph, data = network(n_rows, np.random.default_rng([n_rows, seed]))
            truth = {target: true_sets(graph, target) for target in graph}
            for name, kind, found in discoveries(data, seed, margins, with_rademacher=seed % 20 == 0):
                true = {target: sets[kind] for target, sets in truth.items()}
                errors[kind, name][n_rows].append(any(found[t] - true[t] for t in true))
                lost = sum(len(true[t] - found[t]) for t in true)
                missed[kind, name][n_rows].append(lost / sum(map(len, true.values())))
        print(f"Rademacher margins at {n_rows:,} rows:", {name: round(b, 3) for name, b in margins.items()})
    for title, figures in (("Family-wise error rate", errors), ("Share of true members missed", missed)):
        print(title)
        keys = sorted(figures, key=lambda key: key[0])
        show(
            [{"method": key[1], **{f"{n:,}": np.mean(figures[key][n]) for n in SIZES}} for key in keys], ".2f"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
