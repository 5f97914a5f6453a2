"""Graphs with lags against a known truth, and beside tigramite: ``python -m benchmarks.lags``."""

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.common import in_parallel, seconds, show
from dowhy_falsify import check_statements, falsify_graph, suggest_repairs
from dowhy_falsify.graph.lags import lagged, split


def random_links(rng):
    """For 3 to 10 variables, (cause, lag, effect) with its weight: own pasts, feedback and instant links."""
    count = int(rng.integers(3, 11))
    links = {(v, 1, v): rng.uniform(0.3, 0.6) for v in range(count) if rng.random() < 0.7}
    for _ in range(count):
        cause, effect = rng.choice(count, 2, replace=False).tolist()
        lag = int(rng.integers(0 if cause < effect else 1, 4))
        if not any((c, e) == (cause, effect) for c, _, e in links):
            links[cause, lag, effect] = rng.uniform(0.3, 0.5) * rng.choice([-1, 1])
    return count, links


def as_graph(count, links, order=None):
    names = [f"v{i}" for i in (range(count) if order is None else order)]
    graph = nx.empty_graph(names, nx.DiGraph)
    graph.add_edges_from((lagged(names[cause], lag), names[effect]) for cause, lag, effect in links)
    return graph


def simulate(count, links, curved, n_units, n_steps, rng):
    values = rng.normal(size=(count, n_steps + 60, n_units))
    ordered = sorted(links.items(), key=lambda item: item[0][2])
    for t in range(3, n_steps + 60):
        for (cause, lag, effect), weight in ordered:
            own = values[cause, t - lag]
            values[effect, t] += weight * (2 * np.tanh(own) + np.exp(-(own**2)) if curved else own)
    table = pd.DataFrame({f"v{i}": values[i, 60:].T.ravel() for i in range(count)})
    return table.assign(unit=np.arange(n_units).repeat(n_steps), step=np.tile(np.arange(n_steps), n_units))


def case(n_units, n_steps, seed):
    rng = np.random.default_rng(seed)
    while True:
        count, links = random_links(rng)
        table = simulate(count, links, seed % 2, n_units, n_steps, rng)
        if any(lag for _, lag, _ in links) and table.iloc[:, :count].std().max() < 10:
            break
    options = {"time": "step", "cluster": "unit" if n_units > 1 else None, "n_jobs": 1}
    cause, lag, effect = link = sorted(own for own in links if own[1])[
        rng.integers(sum(own[1] > 0 for own in links))
    ]
    rest = [own for own in links if own != link]
    moved = (cause, int(rng.choice([own for own in (1, 2, 3) if own != lag])), effect)
    found = {
        "True: contradicted": check_statements(as_graph(count, links), table, **options).contradicted.any(),
        "Relabelled: corroborated": falsify_graph(
            as_graph(count, links, rng.permutation(count)), table, **options
        ).verdict
        == "corroborated",
    }
    for name, wrong in (("Missing link", rest), ("Wrong lag", [*rest, moved])):
        # A graph with no lag left says nothing of time, unless it is asked to.
        more = {} if any(own[1] for own in wrong) else {"max_lag": 3}
        result = suggest_repairs(as_graph(count, wrong), table, **options, **more)
        first = result.edits[["source", "target"]].head(1).to_numpy().tolist()
        found[f"{name}: contradicted"] = result.contradicted
        found[f"{name}: first edit right"] = first == [[lagged(f"v{cause}", lag), f"v{effect}"]]
    return found


def beside_tigramite(seed):
    """On its generator's data: whether the graph is contradicted, the largest gap in p, and the
    ratio of times.
    """
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.toymodels import structural_causal_processes as toys

    links, noises = toys.generate_structural_causal_process(
        N=8,
        L=10,
        max_lag=3,
        auto_coeffs=[0.3, 0.5],
        dependency_coeffs=[-0.4, 0.4],
        contemp_fraction=0.3,
        seed=seed,
    )
    values, exploded = toys.structural_causal_process(links, T=1000, noises=noises, seed=seed)
    if exploded:
        return None
    graph = as_graph(8, [(cause, -lag, effect) for effect in links for (cause, lag), *_ in links[effect]])
    table = pd.DataFrame(values, columns=[f"v{i}" for i in range(8)])
    ours, test = check_statements(graph, table, test="partial_correlation"), ParCorr()
    test.set_dataframe(DataFrame(values))

    def node(name):
        return int(split(name)[0][1:]), -split(name)[1]

    def theirs():
        test.cached_ci_results = {}
        rows = zip(ours.x, ours.y, ours.given, strict=True)
        return [
            test.run_test([node(y)], [node(x)], list(map(node, given)), cut_off="max_lag")[1]
            for x, y, given in rows
        ]

    ratio = seconds(theirs, 2) / seconds(
        lambda: check_statements(graph, table, test="partial_correlation"), 3
    )
    gaps = np.abs(theirs() - ours.p_value)
    return check_statements(graph, table).contradicted.any(), np.mean(gaps < 1e-6), gaps.max(), ratio


def main(seeds=range(200)):
    shapes = {"One series of 1,000 steps": (1, 1000), "100 units of 10 steps": (100, 10)}
    rates = {
        name: 100 * pd.DataFrame(in_parallel(case, [(*shape, seed) for seed in seeds])).mean()
        for name, shape in shapes.items()
    }
    show(pd.DataFrame(rates).reset_index(names="Percent"), ".1f")
    found = np.array([own for own in map(beside_tigramite, range(40)) if own])
    print(
        f"tigramite's graphs: {found[:, 0].sum():.0f} of {len(found)} contradicted; "
        f"{found[:, 1].mean():.1%} of the p-values agree to 1e-6, and the rest to {found[:, 2].max():.2g}; "
        f"{np.median(found[:, 3]):.1f} times as fast."
    )


if __name__ == "__main__":
    main()
