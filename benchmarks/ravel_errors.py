"""False discoveries and power of local discovery on simulated data. Name parts to run only those."""

import sys
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.ravel_baselines import Baselines, bonferroni_level, true_sets
from dowhy_falsify import ravel_mb, ravel_pc
from dowhy_falsify.simulate import random_dag, sample_data

RUNS = 200


def linear(graph, n_rows, rng, weights=(0.5, 1.0)):
    return sample_data(graph, n_rows, noise=1.0, weights=weights, roots="normal", random_state=rng)


def skewed(graph, n_rows, rng):
    """Linear, with log-normal noise."""
    columns = {}
    for node in nx.topological_sort(graph):
        terms = [rng.uniform(0.5, 1) * rng.choice([-1, 1]) * columns[z] for z in graph.pred[node]]
        columns[node] = sum(terms, rng.lognormal(size=n_rows))
    return pd.DataFrame(columns)


def curved(graph, n_rows, rng):
    """A sum of one curve per parent, scaled to variance 1, plus noise of 0.5."""
    curves, columns = [np.tanh, np.square, np.abs, lambda z: np.sin(2 * z)], {}
    for node in nx.topological_sort(graph):
        terms = [curves[rng.integers(4)](columns[z]) for z in graph.pred[node]]
        column = sum((term / term.std() for term in terms), rng.normal(scale=0.5, size=n_rows))
        columns[node] = (column - column.mean()) / column.std()
    return pd.DataFrame(columns)


def categorical(graph, n_rows, rng):
    """Two or three levels, with chances drawn afresh for each combination of the parents' levels."""
    codes = {}
    for node in nx.topological_sort(graph):
        cell = sum((3**i * codes[z] for i, z in enumerate(graph.pred[node])), np.zeros(n_rows, int))
        chances = rng.dirichlet(np.ones(rng.integers(2, 4)), size=cell.max() + 1)
        codes[node] = (rng.random((n_rows, 1)) > chances.cumsum(axis=1)[cell, :-1]).sum(axis=1)
    return pd.DataFrame(codes).astype("category")


def on_random_graph(sample, n_nodes, n_rows, degree=2):
    def draw(rng):
        graph = random_dag(n_nodes, degree, random_state=rng)
        return graph, sample(graph, n_rows, rng), "X0"

    return draw


def weak_links(n_rows):
    """Four causes, each too weak to be sure of, make a non-neighbour the target's closest correlate."""

    def draw(rng):
        causes = [f"cause {i}" for i in range(4)]
        data = pd.DataFrame(rng.normal(size=(n_rows, 7)), columns=[*causes, "target", "twin", "child"])
        for name in ("target", "twin"):
            data[name] += data[causes].sum(axis=1) * 0.5
        data["child"] += data["target"]
        edges = [(cause, name) for cause in causes for name in ("target", "twin")]
        return nx.DiGraph([*edges, ("target", "child")]), data, "target"

    return draw


def ravel(**options):
    options |= {"n_jobs": 1, "show_progress_bar": False}
    return lambda data, target: [find(data, target, **options).variables for find in (ravel_pc, ravel_mb)]


def pcmb(corrected):
    def find(data, target):
        methods = Baselines(data, bonferroni_level(0.05, data.shape[1]) if corrected else 0.05)
        return methods.get_pc(target), methods.pcmb(target)

    return find


def rates(draw, method, runs=RUNS):
    """The share of runs with a false discovery, and the share of true members that were found."""
    counts = np.zeros((2, 3))
    for seed in range(runs):
        graph, data, target = draw(np.random.default_rng(seed))
        for row, found, true in zip(counts, method(data, target), true_sets(graph, target), strict=True):
            row += bool(found - true), len(found & true), len(true)
    figures = {"runs": runs}
    for name, (errors, hits, members) in zip(["neighbours", "boundary"], counts, strict=True):
        figures |= {f"{name}: FWER": errors / runs, f"{name}: found": hits / members if members else np.nan}
    return figures


def corrections():
    methods = {
        "holm": ravel(test="partial_correlation"),
        "bonferroni": ravel(test="partial_correlation", correction="bonferroni"),
    }
    others = {"GetPC, PCMB": pcmb(False), "GetPC, PCMB with Bonferroni": pcmb(True)}
    for name, draw, chosen in [
        ("Gaussian, 10 x 1,000", on_random_graph(linear, 10, 1000), methods),
        ("skewed, 10 x 1,000", on_random_graph(skewed, 10, 1000), methods),
        ("pure noise, 10 x 1,000", on_random_graph(linear, 10, 1000, degree=0), methods),
        ("weak links, 7 x 100", weak_links(100), methods | others),
    ]:
        for label, method in chosen.items():
            yield {"data": name, "method": label, **rates(draw, method)}


def few_rows():
    """Holm's gain over Bonferroni at 100 rows, which depends on how strong the links are."""
    for weights in [(0.2, 0.5), (0.3, 0.8), (0.5, 1.0), (0.5, 2.0)]:
        draw = on_random_graph(partial(linear, weights=weights), 10, 100)
        holm, bonferroni = (
            rates(draw, ravel(test="partial_correlation", correction=name))["neighbours: found"]
            for name in ("holm", "bonferroni")
        )
        yield {"weights": weights, "holm": holm, "bonferroni": bonferroni, "ratio": holm / bonferroni}


def rademacher():
    for name, draw in [
        ("Gaussian, 5 x 5,000", on_random_graph(linear, 5, 5000)),
        ("skewed, 5 x 5,000", on_random_graph(skewed, 5, 5000)),
        ("skewed pure noise, 5 x 5,000", on_random_graph(skewed, 5, 5000, degree=0)),
        ("weak links, 7 x 1,000", weak_links(1000)),
    ]:
        for statistic in ("product", "small_sample"):
            method = ravel(correction="rademacher", statistic=statistic)
            yield {"data": name, "statistic": statistic, **rates(draw, method)}


def many_rows():
    """The Rademacher bound on the product, with enough rows for it to find something."""
    method = ravel(correction="rademacher")
    yield {"data": "Gaussian, 4 x 30,000", **rates(on_random_graph(linear, 4, 30_000), method)}


def default():
    for name, draw in [
        ("Gaussian, 6 x 500", on_random_graph(linear, 6, 500)),
        ("skewed, 6 x 500", on_random_graph(skewed, 6, 500)),
        ("non-linear, 6 x 500", on_random_graph(curved, 6, 500)),
        ("categorical, 6 x 1,000", on_random_graph(categorical, 6, 1000)),
        ("pure noise, 6 x 500", on_random_graph(linear, 6, 500, degree=0)),
        ("weak links, 7 x 100", weak_links(100)),
    ]:
        yield {"data": name, **rates(draw, ravel())}


def wide():
    """The default where it tries only single columns and likely sets, though nodes have several parents."""
    for name, draw in [
        ("Gaussian, 50 x 1,000", on_random_graph(linear, 50, 1000, degree=3)),
        ("non-linear, 50 x 1,000", on_random_graph(curved, 50, 1000, degree=3)),
        ("categorical, 50 x 1,000", on_random_graph(categorical, 50, 1000, degree=3)),
    ]:
        yield {"data": name, **rates(draw, ravel(), runs=50)}


if __name__ == "__main__":
    for part in (corrections, few_rows, rademacher, many_rows, default, wide):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            show(part(), floatfmt=".3f")
