"""The relabellings of a graph that claim only its own d-separations (Eulig et al. 2025, equation 6)."""

import numpy as np

from dowhy_falsify.arrays import Ints, Mask
from dowhy_falsify.checks.baseline import Baseline, Tally
from dowhy_falsify.graph.claims import Claims, Scope
from dowhy_falsify.graph.dag import Dag, members
from dowhy_falsify.independence import Engine
from dowhy_falsify.independence.oracle import Oracle

_EDGES_AT_ONCE = 32


def equivalent(dag: Dag, scope: Scope, claims: Claims, labels: Ints) -> Mask:
    """Without latent nodes, these are the relabellings that are Markov equivalent to the graph."""
    n_nodes = claims.n_nodes
    claimed = np.zeros((n_nodes, n_nodes), dtype=bool)
    np.logical_or.at(claimed, claims.x, claims.ys)
    claimed = claimed | claimed.T
    # Nothing separates the two ends of an edge, which rules out nearly every relabelling at little cost.
    edges = np.array(
        [(x, y) for y in range(n_nodes) for x in members(dag.parents[y] & scope.observed)], dtype=int
    )
    origin = labels.argsort(axis=1)
    left = np.arange(len(labels))
    for start in range(0, len(edges), _EDGES_AT_ONCE):
        sources, targets = edges[start : start + _EDGES_AT_ONCE].T
        left = left[~claimed[origin[left][:, sources], origin[left][:, targets]].any(axis=1)]
    hits = np.zeros(len(labels), dtype=bool)
    hits[left] = false_separations(dag, scope, claims, labels[left]).violated == 0
    return hits


def false_separations(dag: Dag, scope: Scope, claims: Claims, labels: Ints) -> Tally:
    """How many of each relabelling's statements are not d-separations in the graph."""
    return Baseline(Engine(Oracle(dag, scope.selected)), claims, labels, level=0.5).finish(len(labels))
