"""Which of several graphs the data prefer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import networkx as nx
import numpy as np

from dowhy_falsify.arrays import Floats, Mask
from dowhy_falsify.graph.claims import Scope, Statement
from dowhy_falsify.graph.dag import Dag
from dowhy_falsify.independence import Engine, Findings
from dowhy_falsify.independence.engine import unordered
from dowhy_falsify.independence.oracle import Oracle
from dowhy_falsify.repair.score import MARGIN, Score
from dowhy_falsify.repair.space import Constraints, Space


@dataclass(frozen=True, eq=False)
class Ranking:
    """One entry for each graph."""

    findings: list[Findings]
    costs: Floats
    equivalent: Mask
    """For each two graphs, whether they claim the same."""
    best: Mask
    differences: Findings
    """The statements that some of the graphs imply and others do not."""
    implied: Mask
    """For each graph and each of those statements."""


def rank(graphs: Sequence[nx.DiGraph], scopes: Sequence[Scope], engine: Engine, level: float) -> Ranking:
    """On the variables that all the graphs observe, so that none gains by leaving one out."""
    unseen = reduce(or_, (scope.unseen for scope in scopes))
    spaces = [
        Space(graph, replace(scope, unseen=unseen), Constraints())
        for graph, scope in zip(graphs, scopes, strict=True)
    ]
    dags = [Dag.of(graph) for graph in graphs]
    own = [space.scope.claims(dag).statements() for space, dag in zip(spaces, dags, strict=True)]
    findings = [engine.find(statements).checked() for statements in own]
    place: dict[Statement, int] = {
        s: i for i, s in enumerate(sorted({unordered(s) for some in own for s in some}))
    }
    implied = np.array(
        [
            Engine(Oracle(dag, scope.selected)).run(list(place)).p_value == 1
            for dag, scope in zip(dags, scopes, strict=True)
        ]
    )
    implies = np.array([implied[:, [place[unordered(s)] for s in some]].all(axis=1) for some in own])
    equivalent = implies & implies.T
    # Equivalent graphs word their claims differently, and must not be told apart by that.
    costs = (
        equivalent
        @ np.array([Score(space, engine).priced([space.start])[0] for space in spaces])
        / equivalent.sum(axis=1)
    )
    contradicted = equivalent @ np.array([some.established(level).any() for some in findings])
    top = costs.argmin()
    best = (costs < costs[top] + MARGIN) & (contradicted[top] | ~contradicted)
    differing = ~np.logical_and.reduce(implied)
    differences = engine.find([statement for statement, i in place.items() if differing[i]])
    return Ranking(findings, costs, equivalent, best, differences, implied[:, differing])
