"""Ways to identify the effect of a treatment, and whether a graph supports one."""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx
from dowhy.causal_identifier.auto_identifier import identify_generalized_adjustment_set
from dowhy.graph import get_instruments

from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag, bits, members, union
from dowhy_falsify.graph.lags import unrolled

ADJUSTMENT, INSTRUMENT, FRONT_DOOR, NO_PATH = "adjustment", "instrument", "front door", "no path"


class Estimand(NamedTuple):
    method: str
    adjusted: tuple[int, ...] = ()
    through: tuple[int, ...] = ()
    """The instruments, or the front door's mediators."""


class Question:
    """The effect of one node on another in one graph."""

    def __init__(self, graph: nx.DiGraph, scope: Scope, treatment: int, outcome: int) -> None:
        self._graph = unrolled(graph, scope.earlier, scope.past) if scope.n_lags else graph
        self._scope, self._t, self._y, self._dag = scope, treatment, outcome, Dag.of(self._graph)
        self._on_paths = self._dag.descendants[treatment] & self._dag.ancestors[outcome] & ~(1 << treatment)
        self._backdoors = self._without(1 << treatment, self._on_paths)
        # What may be conditioned on: nothing that the treatment affects on its way to the outcome.
        self._allowed = ~union(self._dag.descendants, self._on_paths) & ~(1 << treatment | 1 << outcome)

    def supports(self, estimand: Estimand) -> bool:
        """By the criteria of Shpitser et al. (2010), Brito and Pearl (2002) and Pearl (1995)."""
        t, y, through = self._t, self._y, bits(estimand.through)
        given = bits(estimand.adjusted) | self._scope.selected
        if estimand.method == NO_PATH:
            return not self._on_paths
        if given & ~self._allowed:
            return False
        if estimand.method == ADJUSTMENT:
            return not self._backdoors.reached(t, given) >> y & 1
        if estimand.method == INSTRUMENT:
            relevant = self._dag.reached(t, given) & through
            return bool(relevant) and not through & (~self._allowed | self._backdoors.reached(y, given))
        blocked = self._without(through, -1)
        return not (
            blocked.descendants[t] >> y & 1
            or through & ~self._on_paths
            or self._backdoors.reached(t, given) & through
            or blocked.reached(y, given | 1 << t) & through
        )

    def estimand(self) -> Estimand | None:
        """DoWhy's adjustment set, else its instruments, else ones that need conditioning, else a
        front door.
        """
        if not self._on_paths:
            return Estimand(NO_PATH)
        t, y, observed, named = self._t, self._y, self._scope.observed, nx.relabel_nodes(self._graph, str)
        # This criterion is complete and takes polynomial time, unlike DoWhy's default search for a backdoor.
        sets = identify_generalized_adjustment_set(
            named, [str(t)], [str(y)], list(map(str, members(observed)))
        )
        options = [
            Estimand(ADJUSTMENT, tuple(sorted(map(int, own.get_adjustment_variables())))) for own in sets
        ]
        options.append(Estimand(ADJUSTMENT, self.covariates()))
        if found := next(filter(self.supports, options), None):
            return found
        needs = dict.fromkeys(
            members(bits(map(int, get_instruments(named, [str(t)], [str(y)]))) & observed), 0
        )
        for z in members(self._dag.parents[t] & observed) if not needs else ():
            if (
                given := self._backdoors.separator(z, y, observed & self._allowed, self._scope.selected)
            ) is not None:
                needs[z] = given
        groups = [list(needs), *([z] for z in needs)]
        options = [
            Estimand(INSTRUMENT, tuple(members(_any(needs, own) & ~bits(own))), tuple(own)) for own in groups
        ]
        for door in (self._dag.children[t], self._dag.parents[y]):
            mediators = tuple(members(door & self._on_paths & observed & ~(1 << y)))
            options += [Estimand(FRONT_DOOR, given, mediators) for given in ((), self.covariates())]
        return next(filter(self.supports, options), None)

    def covariates(self) -> tuple[int, ...]:
        """The observed causes of either end that may be adjusted for. If any set will do, these do."""
        causes = (
            self._dag.ancestors[self._t]
            | self._dag.ancestors[self._y]
            | union(self._dag.ancestors, self._scope.selected)
        )
        return tuple(members(causes & self._allowed & self._scope.observed))

    def _without(self, sources: int, targets: int) -> Dag:
        return Dag(
            len(self._graph), [(a, b) for a, b in self._graph.edges if not (sources >> a & targets >> b & 1)]
        )


def safe_set(questions: Sequence[Question], tried: Sequence[Estimand | None]) -> tuple[int, ...] | None:
    """An adjustment set that every one of the graphs supports, if a likely one does."""
    sets = [{*own.adjusted} for own in tried if own and own.method == ADJUSTMENT]
    widest = [{*question.covariates()} for question in questions]
    for chosen in [*sets, set().union(*sets), *widest, set().union(*widest), set.intersection(*widest)]:
        if all(question.supports(Estimand(ADJUSTMENT, tuple(chosen))) for question in questions):
            return tuple(sorted(chosen))
    return None


def _any(needs: dict[int, int], nodes: list[int]) -> int:
    return bits({node for own in nodes for node in members(needs[own])})
