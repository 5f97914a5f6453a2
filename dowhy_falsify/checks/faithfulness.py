"""Ancestors that look independent of their descendants (Eulig et al. 2025, appendix G)."""

from itertools import combinations

import numpy as np

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.checks.permutations import Permutations, PValue
from dowhy_falsify.graph.claims import Scope, Statement
from dowhy_falsify.graph.dag import Dag, members
from dowhy_falsify.independence import Engine, Findings


def ancestor_pairs(dag: Dag, scope: Scope) -> list[Statement]:
    """Each observed ancestor ``x`` against each of its observed descendants ``y``."""
    observed = scope.observed
    return [
        Statement(x, y)
        for y in members(scope.present)
        for x in members(dag.ancestors[y] & observed)
        if x != y
    ]


def faithfulness_p_value(
    findings: Findings, engine: Engine, permutations: Permutations, level: float
) -> PValue:
    """The share of relabellings in which no greater share of ancestor pairs look independent."""
    pairs = np.array([(x, y) for x, y, _ in findings.statements], dtype=int).reshape(-1, 2)
    errors = looks_independent(engine, permutations.labels.shape[1], level)
    return compare_pairs(errors, pairs, permutations)


def looks_independent(engine: Engine, n_nodes: int, level: float) -> Floats:
    """For every pair: 1 if no dependence is found, 0 if one is, and NaN if the pair cannot be tested."""
    p_value = engine.run([Statement(x, y) for x, y in combinations(range(n_nodes), 2)]).p_value
    matrix = np.zeros((n_nodes, n_nodes))
    matrix[np.triu_indices(n_nodes, 1)] = np.where(np.isnan(p_value), np.nan, p_value > level)
    return matrix + matrix.T


def compare_pairs(errors: Floats, pairs: Ints, permutations: Permutations) -> PValue:
    """The permutation p-value of the share of ordered ``pairs`` that ``errors`` marks with a 1."""

    def share(labels: Ints) -> float:
        marks = errors[labels[pairs[:, 0]], labels[pairs[:, 1]]]
        return float(np.nansum(marks)) / max(1, int(np.count_nonzero(~np.isnan(marks))))

    given = share(np.arange(len(errors)))
    return permutations.p_value(np.array([share(labels) <= given for labels in permutations.labels]))
