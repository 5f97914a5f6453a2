"""Tables whose rows are not independent, each drawn from a known graph of 8 nodes.

A kind is a function of a generator. It returns a function that draws one node's noise, and one that turns the
table into what a user would have.
"""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from dowhy_falsify.simulate import random_dag

ROWS = 1000


def _same(table):
    return table


def _shuffled(rng, **columns):
    return lambda table: table.assign(**columns).sample(frac=1, random_state=rng).reset_index(drop=True)


def _text(codes):
    return [f"g{code}" for code in codes]


def _series(rng, rho, shape=(ROWS,)):
    if rho == 1:
        return rng.normal(size=shape).cumsum(axis=-1) / np.sqrt(shape[-1] / 6)
    noise = rng.normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


def _grouped(rng, *groupings):
    """Each grouping is its codes and its share of the variance."""
    noise = np.sqrt(1 - sum(share for _, share in groupings)) * rng.normal(size=len(groupings[0][0]))
    return noise + sum(np.sqrt(share) * rng.normal(size=codes.max() + 1)[codes] for codes, share in groupings)


def independent(rng, n_rows=ROWS, finish=_same):
    return lambda: rng.normal(size=n_rows), finish


def series(rng, rho):
    return lambda: _series(rng, rho), _same


def dated(rng):
    return lambda: _series(rng, 0.9), _shuffled(rng, when=pd.date_range("2020-01-01", periods=ROWS))


def groups(rng, count, size, share, labelled=True):
    codes = np.arange(count).repeat(size)
    return lambda: _grouped(rng, (codes, share)), _shuffled(rng, label=_text(codes)) if labelled else _same


def unequal(rng):
    return groups(rng, 60, 1 + rng.lognormal(2.2, 1.1, 60).astype(int), 0.3)


def nested(rng):
    inner = np.arange(ROWS) // 10
    finish = _shuffled(rng, district=_text(inner // 5), room=inner)
    return lambda: _grouped(rng, (inner // 5, 0.2), (inner, 0.3)), finish


def crossed(rng):
    a, b = rng.integers([[40], [25]], size=(2, ROWS))
    return lambda: _grouped(rng, (a, 0.25), (b, 0.25)), _shuffled(rng, rater=_text(a), item=_text(b))


def panel(rng):
    unit, year = np.divmod(np.arange(ROWS), 20)

    def noise():
        return (
            0.6 * _series(rng, 0.7, (50, 20)).ravel()
            + 0.6 * rng.normal(size=50)[unit]
            + 0.5 * _series(rng, 0.8, (20,))[year]
        )

    return noise, _shuffled(rng, country=_text(unit), year=2000 + year)


def cycles(rng):
    turns = 2 * np.pi * np.arange(ROWS) / 24
    return lambda: np.sin(turns + rng.uniform(0, 7)) + 0.7 * rng.normal(size=ROWS), _same


def rolling(rng):
    return independent(rng, ROWS + 11, lambda table: table.rolling(12).mean().dropna())


def twice(rng):
    return independent(rng, ROWS // 2, lambda table: _shuffled(rng)(pd.concat([table, table])))


def joined(rng):
    """The first four nodes in causal order come from a table of 150 rows."""
    codes, drawn = rng.integers(150, size=ROWS), iter(range(8))
    return lambda: rng.normal(size=150)[codes] if next(drawn) < 4 else rng.normal(size=ROWS), _same


def _last(table):
    """The column with the most causes, which comes last."""
    return (table.iloc[:, -1] - table.iloc[:, -1].mean()) / table.iloc[:, -1].std()


def gaps(rng):
    def finish(table):
        for name in rng.choice(table.columns[:-1], 2, replace=False):
            table[name] = table[name].mask(rng.random(len(table)) < 0.8 * expit(2.5 * _last(table)))
        return table

    return independent(rng, 3 * ROWS, finish)


def stratified(rng):
    def finish(table):
        chance = np.where(_last(table) > 0.5, 0.9, 0.15)
        return table.assign(weight=1 / chance)[rng.random(len(table)) < chance]

    return independent(rng, 8 * ROWS, finish)


def _sorted(rng, key):
    return independent(rng, finish=lambda table: table.iloc[np.lexsort(key(table))].reset_index(drop=True))


# name: (the kind, how each node follows from its parents)
TUNED = {
    "independent": (independent, "linear"),
    "sorted by a node": (partial(_sorted, key=lambda table: [table.iloc[:, 5]]), "linear"),
    "sorted by a lost total": (partial(_sorted, key=lambda table: [table.sum(axis=1)]), "linear"),
    "autocorrelated at 0.5": (partial(series, rho=0.5), "linear"),
    "autocorrelated at 0.9": (partial(series, rho=0.9), "linear"),
    "random walks": (partial(series, rho=1), "linear"),
    "50 groups of 20": (partial(groups, count=50, size=20, share=0.3), "linear"),
    "10 groups of 100": (partial(groups, count=10, size=100, share=0.3), "linear"),
    "50 groups in order, no labels": (
        partial(groups, count=50, size=20, share=0.3, labelled=False),
        "linear",
    ),
    "every row twice": (twice, "linear"),
    "gaps that follow a column": (gaps, "linear"),
    "crossed groups": (crossed, "linear"),
    "curved series": (partial(series, rho=0.9), "curved"),
    "categories in groups": (partial(groups, count=50, size=20, share=0.3), "categorical"),
}
HELD_OUT = {
    "sorted by two columns": (partial(_sorted, key=lambda t: [t.iloc[:, 6], t.iloc[:, 2].round()]), "curved"),
    "autocorrelated at 0.97": (partial(series, rho=0.97), "linear"),
    "300 groups of 4": (partial(groups, count=300, size=4, share=0.7), "linear"),
    "stratified, with weights": (stratified, "linear"),
    "unequal groups": (unequal, "linear"),
    "nested groups": (nested, "linear"),
    "panel": (panel, "linear"),
    "cycles": (cycles, "linear"),
    "rolling means": (rolling, "linear"),
    "shuffled, with dates": (dated, "linear"),
    "multiplied by a join": (joined, "linear"),
    "curved, in groups": (partial(groups, count=20, size=50, share=0.4), "curved"),
    "categorical series": (partial(series, rho=0.9), "categorical"),
}
KINDS = TUNED | HELD_OUT


def draw(kind, seed):
    """A true graph, the same without one edge, a table, and the options that a user would pass."""
    rng, (make, mechanism) = np.random.default_rng([seed, len(kind)]), KINDS[kind]
    graph = random_dag(8, 2.5, random_state=rng)
    while len(graph.edges) < 5:
        graph = random_dag(8, 2.5, random_state=rng)
    noise, finish = make(rng)
    columns, order = {}, sorted(graph, key=lambda node: (len(nx.ancestors(graph, node)), node))
    for node in order:
        inputs = [columns[parent] / columns[parent].std() for parent in graph.pred[node]]
        inputs = [1.5 * np.tanh(own) + own**2 / 4 if mechanism == "curved" else own for own in inputs]
        weights = rng.uniform(0.5, 1, len(inputs)) * rng.choice([-1, 1], len(inputs))
        nx.set_edge_attributes(
            graph,
            {(p, node): w / columns[p].std() for p, w in zip(graph.pred[node], weights, strict=True)},
            "slope",
        )
        columns[node] = sum(map(np.multiply, weights, inputs)) + noise()
        if mechanism == "categorical":
            columns[node] = np.digitize(columns[node], np.quantile(columns[node], [0.35, 0.7])) - 1.0
    table = pd.DataFrame(columns)
    table = finish(table.astype(int).astype("category") if mechanism == "categorical" else table)
    lacking = graph.copy()
    lacking.remove_edge(*sorted(graph.edges)[rng.integers(len(graph.edges))])
    return graph, lacking, table, {"weights": "weight"} if "weight" in table else {}
