"""How often a verdict is wrong on simulated graphs: ``python -m benchmarks.verdicts``."""

import numpy as np
import pandas as pd

from benchmarks.common import in_parallel, show
from benchmarks.paper_figure3 import authors_data
from benchmarks.speed_features import study
from dowhy_falsify import check_statements, falsify_graph
from dowhy_falsify.simulate import edge_expert, random_dag, relabelled, sample_data

GRAPHS = 200  # of each kind
MECHANISMS = ("linear", "mlp", "mlp, stretched")
RULES = ("paper", "auto")


def one_graph(mechanism, n_latent, seed):
    rng = np.random.default_rng([seed, n_latent, MECHANISMS.index(mechanism)])
    truth = random_dag(int(rng.integers(6, 21)) + n_latent, int(rng.integers(1, 4)), random_state=rng)
    if mechanism == "mlp, stretched":
        data = authors_data(truth, seed)
    else:
        data = sample_data(truth, 1000, mechanism=mechanism, random_state=rng)
    options = {"latent": list(truth)[:n_latent], "n_jobs": 1}
    right = falsify_graph(truth, data, **options)
    shuffled = falsify_graph(relabelled(truth, random_state=rng), data, **options)
    return {
        "True: contradicted": right.contradicted,
        "True: falsified": right.falsified,
        "True: corroborated": right.verdict == "corroborated",
        "Relabelled: corroborated": shuffled.verdict == "corroborated",
        "Relabelled: falsified": shuffled.falsified,
    }


def both_rules(n_rows, weights, common_cause):
    """How true 6-node linear graphs fare. Those that no data could falsify are left out."""
    verdicts = []
    for seed in range(GRAPHS):
        rng = np.random.default_rng(seed)
        graph = random_dag(6, 2, random_state=rng)
        data = sample_data(graph, n_rows, noise=1, weights=weights, roots="normal", random_state=rng)
        data += common_cause * rng.normal(size=(n_rows, 1))
        results = {rule: falsify_graph(graph, data, rule=rule, show_progress_bar=False) for rule in RULES}
        if results["auto"].falsifiable:
            verdicts.append({rule: result.verdict for rule, result in results.items()})
    table = pd.DataFrame(verdicts)
    return {
        f"{rule}: {verdict}": 100 * np.mean(table[rule] == verdict)
        for rule in RULES
        for verdict in ("corroborated", "falsified")
    }


def beside_the_full_count(seed):
    """A true, a slightly wrong or a relabelled graph, on a table with gaps and mixed columns."""
    rng = np.random.default_rng([seed, 1])
    truth, _, data = study(int(rng.integers(6, 11)), int(rng.choice([500, 5000, 10_000])), seed)
    kinds = {
        "true": truth,
        "slightly wrong": edge_expert(truth, 2, random_state=rng),
        "relabelled": relabelled(truth, random_state=rng),
    }
    kind = list(kinds)[seed % 3]
    default, full = (
        falsify_graph(kinds[kind], data, n_permutations=count, n_jobs=1).verdict for count in (None, 1000)
    )
    return {
        "Graph": kind,
        "Same verdict": default == full,
        "Corroborated": default == "corroborated",
        "Corroborated in full": full == "corroborated",
    }


def under_selection(seed):
    """Whether a true graph is contradicted on the rows that one of its nodes selects: marked, and not."""
    graph = random_dag(8, 2.5, random_state=seed)
    data = sample_data(graph, 2000, noise=1, weights=(0.5, 1), random_state=seed)
    node = max(graph, key=graph.in_degree)
    data = data[data.pop(node) > 0]
    marked = graph.copy()
    marked.add_node("kept", selected=True)  # not the node itself, which still varies among those rows
    marked.add_edge(node, "kept")
    return [
        check_statements(own, data, latent=[node], n_jobs=1).contradicted.any() for own in (marked, graph)
    ]


def main():
    runs = pd.DataFrame(in_parallel(beside_the_full_count, [(seed,) for seed in range(GRAPHS)]))
    show((100 * runs.groupby("Graph").mean()).reset_index(), ".1f")
    print(f"The default call gives the full count's verdict on {runs['Same verdict'].mean():.1%}.")
    rates = np.mean(in_parallel(under_selection, [(seed,) for seed in range(GRAPHS)]), axis=0)
    print(
        "Under selection a true graph is contradicted in {:.1%}, and without the mark in {:.1%}.\n".format(
            *rates
        )
    )
    print(f"Percent of {GRAPHS} graphs with 6 to 20 observed nodes; 1,000 rows:\n")
    rows = []
    for n_latent in (0, 3):
        for mechanism in MECHANISMS[: 2 if n_latent else 3]:
            runs = pd.DataFrame(
                in_parallel(one_graph, [(mechanism, n_latent, seed) for seed in range(GRAPHS)])
            )
            rows.append({"Mechanisms": mechanism, "Latent nodes": n_latent} | (100 * runs.mean()).to_dict())
    show(rows, ".1f")
    print("Percent of true 6-node linear graphs, under each rule:\n")
    settings = {
        "Weak effects, 100 rows": (100, (0.1, 0.3), 0.0),
        "Medium effects, 200 rows": (200, (0.3, 0.8), 0.0),
        "A faint common cause of all, 10,000 rows": (10_000, (0.3, 0.8), 0.3),
    }
    show([{"Data": name} | both_rules(*setting) for name, setting in settings.items()], ".0f")


if __name__ == "__main__":
    main()
