"""Edges that the data give no support for (Peters, Janzing and Schölkopf 2017, proposition 6.36)."""

import numpy as np

from dowhy_falsify.graph.claims import Scope, Statement
from dowhy_falsify.graph.dag import Dag, members
from dowhy_falsify.independence import Engine, Findings


def check_minimality(dag: Dag, scope: Scope, engine: Engine, level: float) -> Findings:
    """Each edge ``x -> y`` between observed nodes, given the other parents of ``y`` that are kept.

    Of two nearly identical parents, each looks needless beside the other. So a node loses one parent at a
    time, the least supported, and the others are tested again without it.
    """
    parents = {y: list(members(dag.parents[y] & scope.observed)) for y in members(scope.present)}
    statements: list[Statement] = []
    while parents := {y: xs for y, xs in parents.items() if xs}:
        trial = [Statement(x, y, tuple(z for z in xs if z != x)) for y, xs in parents.items() for x in xs]
        p_value = np.nan_to_num(engine.run(trial).p_value)
        settled: list[int] = []
        start = 0
        for xs in parents.values():
            count = len(xs)
            weakest = int(p_value[start : start + count].argmax())
            if p_value[start + weakest] > level:
                settled.append(start + weakest)
                del xs[weakest]
            else:
                settled += range(start, start + count)
                xs.clear()
            start += count
        statements += [trial[i] for i in settled]
    return engine.find(statements)
