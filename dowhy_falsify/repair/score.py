"""How badly a graph fits: the evidence against its claims, summed over pairs of nodes.

The right edit clears every violation that its error caused, while a wrong one clears only some. That holds
for any test, whereas the sizes of two non-linear dependences cannot be compared as likelihoods can.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtri

from dowhy_falsify.arrays import Floats
from dowhy_falsify.graph.claims import Family, Statement
from dowhy_falsify.graph.dag import members
from dowhy_falsify.independence import Engine, Outcomes
from dowhy_falsify.repair.space import Edge, Edges, Space

# Costs are in units of a squared z-score.
_KNEE = 20.0
"""Beyond this the cost grows as a logarithm, so that one gross violation does not drown the others."""
_UNTESTED = 2.0
"""Without this, conditioning on a column full of gaps would pass for a repair."""


class Score:
    """The cost of any graph in a space, on one table. A node is tested once per conditioning set."""

    def __init__(self, space: Space, engine: Engine) -> None:
        self.space, self._engine = space, engine
        self._tested: dict[tuple[int, int], Floats] = {}
        self._claimed: dict[Family, Floats] = {}

    def total(self, edges: Edges, confounded: Edge | None = None) -> float:
        """Infinite for a graph outside the space."""
        claims = self.space.claims(edges, confounded)
        return np.inf if claims is None else float(self.by_pair(claims).sum() / 2)

    def by_pair(self, claims: list[Family]) -> Floats:
        """A symmetric matrix with the cost of each pair's worse claim."""
        self.prepare(claims)
        costs = np.zeros((self.space.n_nodes, self.space.n_nodes))
        for family in claims:
            costs[family.node] += self._claimed[family]
        return np.maximum(costs, costs.T)

    def by_statement(self, claims: list[Family]) -> dict[Statement, float]:
        self.prepare(claims)
        return {
            Statement(family.node, other, tuple(members(family.given))): self._claimed[family][other]
            for family in claims
            for other in members(family.others)
        }

    def prepare(self, claims: Iterable[Family]) -> None:
        """Test what is new among the claims, in one run of the engine."""
        new = [family for family in dict.fromkeys(claims) if family not in self._claimed]
        n_nodes = self.space.n_nodes
        untested = {
            (node, given): [other for other in range(n_nodes) if other != node and not given >> other & 1]
            for node, given, _ in new
            if (node, given) not in self._tested
        }
        statements: list[Statement] = []
        for (node, given), others in untested.items():
            conditions = tuple(members(given))
            statements += [Statement(node, other, conditions) for other in others]
        costs = _cost(self._engine.run(statements), n_nodes) if statements else np.zeros(0)
        for key, others in untested.items():
            self._tested[key] = np.zeros(n_nodes)
            self._tested[key][others], costs = costs[: len(others)], costs[len(others) :]
        for family in new:
            others = list(members(family.others))
            self._claimed[family] = np.zeros(n_nodes)
            self._claimed[family][others] = self._tested[family.node, family.given][others]


def _cost(found: Outcomes, n_nodes: int) -> Floats:
    # Chance alone takes about one of a node's statements past this, so evidence below it costs nothing.
    chance = ndtri(0.5 / max(n_nodes, 20)) ** 2
    evidence = ndtri(np.maximum(found.p_value, 1e-300) / 2) ** 2
    # Where the p-value underflows, the strength still tells dependences apart.
    gaussian = -found.n_rows * np.log1p(-(np.minimum(found.strength, 1 - 1e-9) ** 2))
    evidence = np.where(found.p_value < 1e-300, np.fmax(evidence, gaussian), evidence)
    return np.where(found.tested, _KNEE * np.log1p(np.maximum(evidence - chance, 0) / _KNEE), _UNTESTED)
