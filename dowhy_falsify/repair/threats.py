"""Does what the data contradict matter for an estimate?

An explanation is a few edits after which the graph implies none of the contradicted statements: edges,
reversals and hidden common causes. The estimand is at risk if an explanation that fits does not support it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.graph.dag import bits
from dowhy_falsify.independence import Engine, Findings
from dowhy_falsify.repair.estimands import ADJUSTMENT, Estimand, Question, safe_set
from dowhy_falsify.repair.estimates import Estimate, Estimates
from dowhy_falsify.repair.score import MARGIN, Score
from dowhy_falsify.repair.search import undone
from dowhy_falsify.repair.space import Edge, Edges, Space, confounding, ends, flipped

_ROWS = 6000  # of a long table, on which explanations are compared
_STEPS = 5  # edits that are chosen one by one; what is still unexplained after them is joined all at once
_FOCUS = 2  # of the worst statements, around which each is sought
_MOST_THREATS = 8


class Threat(NamedTuple):
    edits: tuple[Edge, ...]
    """Those of an explanation that the estimand does not survive."""
    statement: int | None
    """The worst contradicted statement that they explain, by its place in the findings."""
    estimand: Estimand | None
    estimate: Estimate


@dataclass(frozen=True, eq=False)
class EffectCheck:
    treatment: int
    outcome: int
    estimand: Estimand | None
    estimate: Estimate
    threats: list[Threat]
    safe: tuple[tuple[int, ...], Estimate] | None
    """A set that is valid under the graph and under every explanation."""

    @property
    def status(self) -> str:
        return "not_identified" if self.estimand is None else "at_risk" if self.threats else "unaffected"


def check_estimand(
    space: Space,
    engine: Engine,
    findings: Findings,
    level: float,
    estimates: Estimates,
    estimand: Estimand | None,
) -> EffectCheck:
    """Without an ``estimand``, the graph's own is reviewed."""
    t, y = estimates.treatment, estimates.outcome
    question = cache(lambda edges: Question(space.graph(edges), space.scope, t, y))
    if (estimand := estimand or question(space.start).estimand()) is None:
        return EffectCheck(t, y, None, estimates.of(None), [], None)
    places = findings.worst_first(level)
    explainer = _Explainer(space, engine, [findings.statements[i] for i in places])
    fitting, threats = [space.start], dict[tuple[Edge, ...], Edges]()
    if not question(space.start).supports(estimand):
        threats[()] = space.start
    elif places:
        best = explainer.best()
        # Only a rival that would matter is worth the tests that say whether it fits.
        rivals = [own for own in explainer.rivals(best) if not question(own).supports(estimand)]
        fitting += [best, *explainer.about_as_good(rivals, best)]
        for edges in (own for own in fitting if not question(own).supports(estimand)):
            new = sorted(edges - space.start)
            alone = [
                e
                for e in new
                if space.allows(one := _with(space.start, e)) and not question(one).supports(estimand)
            ]
            needed = [
                e
                for e in new
                if space.allows(rest := undone(edges, e, space.start)) and question(rest).supports(estimand)
            ]
            threats.setdefault(tuple(needed or alone or new), edges)
    found = []
    for edits, edges in list(threats.items())[:_MOST_THREATS]:
        without = edges.difference(edits).union(edit[::-1] for edit in edits if edit[::-1] in space.start)
        lifted = explainer.unexplained(without if space.allows(without) else space.start)
        place = findings.statements.index(lifted[0]) if lifted and edits else None
        found.append(Threat(edits, place, own := question(edges).estimand(), estimates.of(own)))
    safe = safe_set([question(own) for own in fitting], [own.estimand for own in found]) if found else None
    both = None if safe is None else (safe, estimates.of(Estimand(ADJUSTMENT, safe)))
    return EffectCheck(t, y, estimand, estimates.of(estimand), found, both)


def _with(edges: Edges, edit: Edge) -> Edges:
    return edges - {edit[::-1]} | {edit}


class _Explainer:
    def __init__(self, space: Space, engine: Engine, contradicted: list[Statement]) -> None:
        self._space, self._contradicted, self._engine = space, contradicted, engine
        self.unexplained = cache(self._unexplained)

    def best(self) -> Edges:
        """Greedily, by `Score.priced`.

        Links among parentless nodes may go in one step, as correlated ones.
        """
        space, edges = self._space, self._space.start
        self._score = Score(space, self._engine.guide.sample(_ROWS))
        parents = space.dag(edges).parents
        roots = {
            confounding(x, y)
            for x, y, _ in self._contradicted
            if not (parents[x] | parents[y]) & space.scope.observed
        }
        for step in range(_STEPS):
            if not (left := self.unexplained(edges)):
                break
            near = [own for s in left[:_FOCUS] for own in self._around(edges, s.x, s.y)] + [edges | roots] * (
                step == 0
            )
            if not (
                near := [own for own in near if space.allows(own) and len(self.unexplained(own)) < len(left)]
            ):
                break
            edges = self._cheapest(near)
        while left := self.unexplained(edges):
            x, y, _ = left[0]
            edges = next(
                filter(space.allows, [edges | {(y, x)}, edges | {(x, y)}, edges | {confounding(x, y)}])
            )
        for edit in sorted(edges - space.start)[: 2 * _STEPS]:
            if space.allows(without := undone(edges, edit, space.start)) and not self.unexplained(without):
                edges = self._cheapest([without, edges])
        return edges

    def rivals(self, best: Edges) -> list[Edges]:
        """Explanations that differ from the best in one edit."""
        space, found = self._space, set[Edges]()
        for edit in best - space.start:
            if space.allows(without := undone(best, edit, space.start)):
                for x, y in {
                    ends(edit),
                    *(statement[:2] for statement in self.unexplained(without)[:_FOCUS]),
                }:
                    found.update(self._around(without, x, y))
        return sorted(
            (own for own in found - {best} if space.allows(own) and not self.unexplained(own)), key=sorted
        )

    def about_as_good(self, rivals: list[Edges], best: Edges) -> Iterator[Edges]:
        """The user's directions are knowledge, so overturning one must fit better, not merely as well."""
        start, limit = self._space.start, self._score.priced([best])[0]
        margins = [MARGIN if start & best <= own else -0.5 for own in rivals]
        return compress(rivals, self._score.priced(rivals) < limit + np.array(margins))

    def _cheapest(self, graphs: list[Edges]) -> Edges:
        costs = self._score.priced(graphs) + [len(self._space.start - own) for own in graphs]
        return graphs[int(costs.round(4).argmin())]

    def _around(self, edges: Edges, x: int, y: int) -> Iterator[Edges]:
        """Join the pair, or reverse or confound one of the user's edges at either node."""
        own = sorted(edge for edge in edges & self._space.start if x in edge or y in edge)
        joined = (
            edges | {edit}
            for edit in [(y, x), (x, y), confounding(x, y), *(confounding(*edge) for edge in own)]
        )
        return chain(joined, (flipped(edges, edge) for edge in own))

    def _unexplained(self, edges: Edges) -> list[Statement]:
        dag, selected = self._space.dag(edges), self._space.scope.selected
        reached = cache(lambda x, given: dag.reached(x, bits(given) | selected))
        return [s for s in self._contradicted if not reached(s.x, s.given) >> s.y & 1]
