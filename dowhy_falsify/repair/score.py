"""How badly a graph fits: the evidence against its claims, summed over pairs of nodes.

The right edit clears every violation that its error caused, while a wrong one clears only some. That holds
for any test, whereas the sizes of two non-linear dependences cannot be compared as likelihoods can.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy.special import ndtri

from dowhy_falsify.arrays import Floats
from dowhy_falsify.graph.claims import Claims, Family, Statement
from dowhy_falsify.graph.dag import members
from dowhy_falsify.independence import Engine, Outcomes
from dowhy_falsify.repair.space import Edges, Space

# Costs are in units of a squared z-score.
_KNEE = 20.0
"""Beyond this the cost grows as a logarithm, so that one gross violation does not drown the others."""
_UNTESTED = 2.0
"""Without this, conditioning on a column full of gaps would pass for a repair."""
MARGIN = 6.0
"""A graph fits clearly worse if its cost is larger by this: one more claim failing at about p = 0.001."""


class Score:
    """The cost of any graph in a space, on one table."""

    def __init__(self, space: Space, engine: Engine) -> None:
        self.space, self._engine = space, engine
        self._claimed: dict[Family, Floats] = {}
        self._first = np.zeros((3, space.n_nodes, space.n_nodes))
        """The cost, strength and degrees of freedom of each pair's worse claim in the given graph."""
        # Few pairs give chance few openings, so a small graph pays less for an edge.
        self.edge_price = min(max(space.n_nodes / 2, 3), 7.5)
        statements = space.scope.claims(space.dag(space.start)).statements()
        found = engine.run(statements)
        costs = self._costs(statements, found)
        for i in costs.argsort(stable=True):
            x, y, _ = statements[i]
            self._first[:, x, y] = self._first[:, y, x] = costs[i], found.strength[i], found.df[i]

    def total(self, edges: Edges) -> float:
        """Infinite for a graph outside the space."""
        claims = self.space.claims(edges)
        return np.inf if claims is None else float(self.by_pair(claims).sum() / 2)

    def priced(self, graphs: Sequence[Edges]) -> Floats:
        """With the price of an edge for each pair about which a graph claims nothing, or it could
        never lose.
        """
        claims, scope, costs = [self.space.claims(edges) or [] for edges in graphs], self.space.scope, []
        self.prepare(chain.from_iterable(claims))
        n_present = scope.present.bit_count()
        n_pairs = n_present * (n_present - 1) / 2 + n_present * (scope.observed.bit_count() - n_present)
        for own in claims:
            arrays, claimed = Claims.of(own, self.space.n_nodes), np.zeros(self._first.shape[1:], dtype=bool)
            np.logical_or.at(claimed, arrays.x, arrays.ys)
            costs.append(
                self.by_pair(own).sum() / 2 + self.edge_price * (n_pairs - (claimed | claimed.T).sum() / 2)
            )
        return np.array(costs)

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
        if not new:
            return
        arrays = Claims.of(new, self.space.n_nodes)
        statements = arrays.statements()
        costs = np.zeros(arrays.ys.shape)
        costs[arrays.ys] = self._costs(statements, self._engine.run(statements))
        self._claimed.update(zip(new, costs, strict=True))

    def _costs(self, statements: Sequence[Statement], found: Outcomes) -> Floats:
        # Chance alone takes about one of a node's statements past this, so evidence below it costs nothing.
        chance = ndtri(0.5 / max(self.space.n_nodes, 20)) ** 2
        evidence = ndtri(np.maximum(found.p_value, 1e-300) / 2) ** 2
        # Where the p-value underflows, the strength still tells dependences apart.
        gaussian = -found.n_rows * np.log1p(-(np.minimum(found.strength, 1 - 1e-9) ** 2))
        evidence = np.where(found.p_value < 1e-300, np.fmax(evidence, gaussian), evidence)
        evidence[found.strength < self._engine.min_strength] = 0
        costs = np.where(found.tested, _KNEE * np.log1p(np.maximum(evidence - chance, 0) / _KNEE), _UNTESTED)
        # A set that uses up the rows only hides a violation, which then costs what it did.
        before, strength, df = self._first[:, [s.x for s in statements], [s.y for s in statements]]
        hidden = ~found.tested | (found.df < df / 2) & (found.interval()[1] > strength / 2)
        return np.where(hidden, np.maximum(costs, before), costs)
