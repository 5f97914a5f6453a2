"""The search for a set that separates two columns.

Two variables are neighbours exactly when no set separates them. So the evidence that they are is the weakest
over all sets: the largest p-value. Trying one more set, however it was chosen, can only raise that.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats
from dowhy_falsify.discovery.guesses import Guesser
from dowhy_falsify.discovery.plan import Plan
from dowhy_falsify.discovery.walk import weakest_sets
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import Engine, Findings

Pair = tuple[int, int]
"""Two columns, the lower first."""

_SAMPLE, _CLEAR = 2000, 1e-9  # rows, and a p-value that a true separator all but never reaches on them
_LARGEST_GUESS = 8
_LARGEST_POOL = 12
_MOST_SETS_AT_ONCE = 128
_FEWEST_ROWS_PER_CELL = 10


class Link(NamedTuple):
    """The evidence of a dependence between two columns, given one set."""

    statement: Statement
    p_value: float
    """1 if the link is negligible, or could not be tested: skipping it could let a non-neighbour through."""
    strength: float

    @property
    def weakness(self) -> tuple[float, float]:
        """Rounded, so that rounding errors cannot choose between sets. Strength orders p-values of 0."""
        strength = 0.0 if math.isnan(self.strength) else self.strength
        return round(math.log(max(self.p_value, 1e-320)), 7), -round(strength, 9)


class Stage(NamedTuple):
    """Some pairs' weakest links, corrected together."""

    links: list[Link]
    findings: Findings
    p_adjusted: Floats
    kept: list[int]
    """The second column of each pair that stays linked."""


def weaker(first: Link, second: Link) -> Link:
    return second if second.weakness > first.weakness else first


def pair_of(x: int, y: int) -> Pair:
    return (x, y) if x < y else (y, x)


class Search:
    """The weakest link found so far for each pair. A pair is dropped at its first p-value above the level."""

    def __init__(self, engine: Engine, plan: Plan, level: float) -> None:
        self.engine, self.data, self.plan, self.level = engine, engine.data, plan, level
        self.weakest: dict[Pair, Link] = {}
        self._guesser = Guesser(self.data)
        self._sample = engine.sample(_SAMPLE) if engine.test.corrects else engine
        self._sampled: dict[Pair, float] = {}
        self._screened: set[Pair] = set()
        self._settled: set[Pair] = set()
        self._any_tested = False

    def others(self, *columns: int) -> tuple[int, ...]:
        return tuple(z for z in range(self.data.n_columns) if z not in columns)

    def links(self, statements: Sequence[Statement]) -> list[Link]:
        """Test statements without recording them."""
        found = self.engine.run(statements)
        p_values = np.where(found.tested & ~(found.strength < self.engine.min_strength), found.p_value, 1)
        self._any_tested |= bool(found.tested.any())
        return list(map(Link, statements, p_values.tolist(), found.strength.tolist()))

    def stage(self, pairs: Sequence[Pair], links: list[Link], p_adjusted: Floats) -> Stage:
        """The links in full, each with its pair in the order given."""
        statements = [Statement(*pair, link.statement.given) for pair, link in zip(pairs, links, strict=True)]
        kept = [y for (_, y), p_value in zip(pairs, p_adjusted, strict=True) if p_value <= self.level]
        return Stage(links, self.engine.find(statements), p_adjusted, kept)

    def attempt(self, statements: Iterable[Statement]) -> None:
        """Try to separate each statement's pair by its set."""
        statements = [s for s in statements if self._is_open(pair_of(s.x, s.y))]
        for link in self.links(self._unclear(statements)):
            known = self.weakest.get(pair := pair_of(*link.statement[:2]))
            if known is None or (
                known.p_value <= self.level and (link.p_value > self.level or link.weakness > known.weakness)
            ):
                self.weakest[pair] = link

    def _unclear(self, statements: list[Statement]) -> list[Statement]:
        """A set cannot separate a pair that a sample of a long table shows to be clearly linked given it.

        Of such sets, just the weakest yet is tested on all rows, so that the figures reported are of all
        rows.
        """
        if self._sample is self.engine:
            return statements
        found, unclear, weakest = self._sample.run(statements), [], {}
        clear = (found.p_value < _CLEAR) & ~(found.interval(0.999)[0] < self.engine.min_strength)
        for statement, is_clear, strength in zip(statements, clear, found.strength.round(9), strict=True):
            if not is_clear:
                unclear.append(statement)
            elif strength < self._sampled.get(pair := pair_of(*statement[:2]), np.inf):
                self._sampled[pair], weakest[pair] = strength, statement
        return [*unclear, *weakest.values()]

    def settle(self, pairs: Sequence[Pair], plan: Plan | None = None) -> list[Link]:
        """Each pair's weakest link over all the sets of the plan, the likely separators first."""
        if new := [pair for pair in pairs if pair not in self._settled]:
            self._settled.update(new)
            self._search(new, plan or self.plan)
        return [self.weakest[pair] for pair in pairs]

    def _search(self, pairs: Sequence[Pair], plan: Plan) -> None:
        self._screen(pairs)
        size = _LARGEST_GUESS if plan.n_likely else min(plan.size, _LARGEST_GUESS)
        guesses = ((pair, self._guesser.separators(pair, size)[1:]) for pair in self._open(pairs))
        self.attempt(Statement(*pair, z) for pair, sets in guesses for z in sets if self._is_fair(z))
        if plan.walked:
            self._walk(self._open(pairs) if plan.size else [])
        else:
            for size in range(1, plan.size + 1):
                self._try_subsets(pairs, self.others(), size)
        if plan.n_likely:
            self._try_near_sets(pairs, plan.n_likely)

    def near(self, nodes: Iterable[int]) -> dict[int, list[int]]:
        """For each node, the columns that no set tried so far separates from it, the closest first."""
        pairs = {node: {pair_of(node, x): x for x in self.others(node)} for node in nodes}
        self._screen([pair for own in pairs.values() for pair in own])
        return {
            node: [
                own[pair] for pair in sorted(self._open(own), key=lambda pair: self.weakest[pair].weakness)
            ]
            for node, own in pairs.items()
        }

    def require_a_test(self) -> None:
        """It is an error if statements were tried and none could be tested."""
        if not self._any_tested:
            self.engine.find([link.statement for link in self.weakest.values()]).checked()

    def _is_open(self, pair: Pair) -> bool:
        return pair not in self.weakest or self.weakest[pair].p_value <= self.level

    def _is_fair(self, given: tuple[int, ...]) -> bool:
        """A set beyond the plan is not worth trying if its categories leave too few rows to see any link."""
        if len(given) <= self.plan.size:
            return True
        n_cells = math.prod(len(levels) for z in given if (levels := self.data.levels[z]))
        return n_cells * _FEWEST_ROWS_PER_CELL <= self.data.n_rows

    def _open(self, pairs: Iterable[Pair]) -> list[Pair]:
        return list(filter(self._is_open, pairs))

    def _screen(self, pairs: Sequence[Pair]) -> None:
        """Try the empty set and the likeliest single column, which between them separate most pairs."""
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._screened]
        self._screened.update(new)
        self.attempt(Statement(*pair) for pair in new)
        guess, size = self._guesser.separators, min(self.plan.size, 1)
        self.attempt(Statement(*pair, given) for pair in self._open(new) for given in guess(pair, size))

    def _try_near_sets(self, pairs: Sequence[Pair], n_likely: int) -> None:
        """One of two non-neighbours is separated from the other by its parents, which are likely near it."""
        spent: Counter[int] = Counter()
        for size in range(1, _LARGEST_POOL):
            # A wide table leaves many pairs open by chance, which no correction would keep.
            still_open = self._open(pairs)
            bound = self.level / (len(pairs) - len(still_open) + 1)
            ends = {node for pair in still_open if self.weakest[pair].p_value <= bound for node in pair}
            for node, pool in self.near(sorted(ends)).items():
                if len(pool) > size and (most := n_likely - spent[node]) > 0:
                    own, pool = [pair_of(node, x) for x in pool], pool[:_LARGEST_POOL]
                    self._try_subsets(own, pool, size, most)
                    spent[node] += math.comb(len(pool), size)

    def _try_subsets(
        self, pairs: Sequence[Pair], pool: Sequence[int], size: int, most: int | None = None
    ) -> None:
        sets = (tuple(sorted(z)) for z in islice(combinations(pool, size), most) if self._is_fair(z))
        at_once = 4  # few at first, since most pairs soon drop out; never set by the number of workers
        while (pairs := self._open(pairs)) and (chunk := list(islice(sets, at_once))):
            self.attempt(Statement(x, y, z) for z in chunk for x, y in pairs if x not in z and y not in z)
            at_once = min(2 * at_once, _MOST_SETS_AT_ONCE)

    def _walk(self, pairs: Sequence[Pair]) -> None:
        walk = partial(_weakest_sets, size=self.plan.size, level=self.level)
        found = zip(pairs, self.engine.map(walk, pairs), strict=True)
        self.attempt(Statement(*pair, given) for pair, sets in found for given in sets)


def _weakest_sets(test: Any, pair: Pair, size: int, level: float) -> list[tuple[int, ...]]:
    return weakest_sets(test.correlation, pair, size, test.data.n_rows, level)
