"""`check_effect` and `compare_graphs` against a known truth: ``python -m benchmarks.effects``."""

import time

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.graph import get_descendants, get_proper_backdoor_graph, get_proper_causal_path_nodes

from benchmarks.common import in_parallel, show
from dowhy_falsify import check_effect, compare_graphs, falsify_graph
from dowhy_falsify.graph.equivalence import compelled_edges
from dowhy_falsify.simulate import random_dag

ROWS = 1500


def simulate(graph, curved, seed, shift=None):
    """With ``shift``, that node is raised by 1 on the same noise."""
    rng, columns = np.random.default_rng(seed), {}
    for node in nx.lexicographical_topological_sort(graph):
        parents = sorted(graph.pred[node])
        weights = rng.uniform(0.5, 1, len(parents)) * rng.choice([-1, 1], len(parents))
        inputs = [
            columns[p] / 2 + np.tanh(columns[p]) * 0.8 if curved else columns[p] * 0.85 for p in parents
        ]
        columns[node] = sum(map(np.multiply, weights, inputs)) + rng.normal(size=ROWS) + (node == shift)
    return pd.DataFrame(columns)


def flawed(seed):
    """A true graph, and one drawn with one to three errors: a missing edge, a reversal or a hidden cause."""
    rng = np.random.default_rng(seed)
    truth = random_dag(9, 3, random_state=rng)
    drawn = truth.copy()
    for k in range(1 + seed % 3):
        kind, edges = rng.integers(3), sorted(drawn.edges & truth.edges)
        a, b = edges[rng.integers(len(edges))]
        if kind == 2:
            truth.add_edges_from((f"U{k}", str(node)) for node in rng.choice(sorted(drawn), 2, replace=False))
            continue
        drawn.remove_edge(a, b)
        if kind == 1 and not nx.has_path(drawn, a, b):
            drawn.add_edge(b, a)
    return truth, drawn, rng


def valid(graph, t, y, adjusted):
    """DoWhy's pieces of the adjustment criterion."""
    on_paths = get_proper_causal_path_nodes(graph, [t], [y])
    barred = on_paths | get_descendants(graph, on_paths)
    return not barred & {*adjusted} and nx.is_d_separator(
        get_proper_backdoor_graph(graph, [t], [y]), t, y, {*adjusted}
    )


def detectable(truth, drawn, t, y, adjusted):
    """Whether some error that the set does not survive makes the drawn graph claim something false."""
    errors = [[edge] for edge in truth.edges - drawn.edges if edge[0] in drawn]
    errors += [list(truth.out_edges(node)) for node in truth.nodes - drawn.nodes]
    for edges in errors:
        mended = drawn.copy()
        mended.remove_edges_from(edge[::-1] for edge in edges)
        mended.add_edges_from(edges)
        if nx.is_directed_acyclic_graph(mended) and not valid(mended, t, y, adjusted):
            others = {x: drawn.nodes - nx.descendants(drawn, x) - {x, *drawn.pred[x]} for x in drawn}
            if not all(nx.is_d_separator(mended, x, others[x], {*drawn.pred[x]}) for x in drawn if others[x]):
                return True
    return False


def effect_case(seed):
    truth, drawn, rng = flawed(seed)
    curved, pairs = seed % 2 == 1, sorted((t, y) for t in drawn for y in nx.descendants(drawn, t))
    t, y = pairs[rng.integers(len(pairs))]
    data = simulate(truth, curved, seed)
    effect = (simulate(truth, curved, seed, shift=t)[y] - data[y]).mean()
    start = time.perf_counter()
    result = check_effect(drawn, data[list(drawn)], t, y, n_jobs=1)
    middle = time.perf_counter()
    falsify_graph(drawn, data[list(drawn)], n_jobs=1)
    table = result.estimates
    return {
        "curved": curved,
        "valid": valid(truth, t, y, result.adjustment_set),
        "detectable": detectable(truth, drawn, t, y, result.adjustment_set),
        "at risk": result.status == "at_risk",
        "covered": table.low.fillna(table.estimate).min()
        <= effect
        <= table.high.fillna(table.estimate).max(),
        "time": (middle - start) / (time.perf_counter() - middle),
    }


def ranking_case(seed):
    """Whether each graph is among the best."""
    rng = np.random.default_rng(seed)
    while not (compelled := sorted(compelled_edges(truth := random_dag(8, 2.5, random_state=rng)))):
        pass
    order, edges = list(nx.topological_sort(truth)), sorted(truth.edges)
    graphs = {
        name: truth.copy() for name in ("true", "an edge less", "a reversal", "five more edges", "complete")
    }
    graphs["an edge less"].remove_edge(*edges[rng.integers(len(edges))])
    a, b = next(edge for edge in compelled if not nx.has_path(nx.restricted_view(truth, [], [edge]), *edge))
    graphs["a reversal"].remove_edge(a, b)
    graphs["a reversal"].add_edge(b, a)
    absent = [(a, b) for i, a in enumerate(order) for b in order[i + 1 :] if not truth.has_edge(a, b)]
    graphs["five more edges"].add_edges_from(absent[i] for i in rng.permutation(len(absent))[:5])
    graphs["complete"].add_edges_from(absent)
    best = compare_graphs(graphs, simulate(truth, seed % 2, seed), n_jobs=1).best
    return {name: name in best for name in graphs}


def main(seeds=range(1000, 1400)):
    found = pd.DataFrame(in_parallel(effect_case, [(seed,) for seed in seeds]))
    kinds = {
        "valid": found.valid,
        "invalid by a detectable error": ~found.valid & found.detectable,
        "invalid otherwise": ~found.valid & ~found.detectable,
    }
    shares = (
        {"The set is": name, "Cases": own.sum()} | dict(100 * found[own][["at risk", "covered"]].mean())
        for name, own in kinds.items()
    )
    show(list(shares), ".0f")
    print(
        f"check_effect takes {found.time.median():.1f} times falsify_graph's time; 90% are below "
        f"{found.time.quantile(0.9):.1f}.\n"
    )
    show(
        [dict(100 * pd.DataFrame(in_parallel(ranking_case, [(seed,) for seed in seeds[:200]])).mean())], ".1f"
    )
    return found


if __name__ == "__main__":
    main()
