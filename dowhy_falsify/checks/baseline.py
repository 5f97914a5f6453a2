"""How the relabellings of a graph fare against the data, found in batches and only as far as needed.

A p-value asks only whether each relabelling is worse than the given graph. One that is worse even if all
its remaining statements hold needs no more tests, so small conditioning sets, which are few and cheap, go
first. The p-values are those of the full count.
"""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, Mask
from dowhy_falsify.graph.claims import Claims
from dowhy_falsify.independence import Batch, Engine, IndependenceTest, Outcomes

# Mean squared strengths this close are a tie: the same statements, summed in another order.
_TIE = 1e-6
_FEW_SETS = 30
_STATEMENTS_AT_ONCE = 100_000
# The share of the sets still wanted that each round tests, the most wanted first. It spares many of the rest.
_ROUNDS = (1 / 5, 1 / 4, 1 / 3, 1 / 2, 1)


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over a graph's statements, with one entry per graph. Untested statements count neither way."""

    violated: Floats
    tested: Floats
    squared_strength: Floats

    @classmethod
    def of(cls, found: Outcomes, level: float) -> "Tally":
        return cls(*_terms(found, level).sum(axis=1, keepdims=True))

    @property
    def share(self) -> Floats:
        """The share of statements violated; 0 if none could be tested."""
        return self.violated / np.maximum(self.tested, 1)

    @property
    def misfit(self) -> Floats:
        """The mean squared strength; 0 if no statement could be tested."""
        return self.squared_strength / np.maximum(self.tested, 1)

    def no_worse_than(self, given: "Tally", score: str) -> Mask:
        """By the "share" violated, or by the "misfit"."""
        return self.share <= given.share if score == "share" else self.misfit <= given.misfit * (1 + _TIE)


class Baseline:
    """The statements of every relabelling, for a batched test."""

    def __init__(self, engine: Engine, claims: Claims, labels: Ints, level: float) -> None:
        self._engine, self._claims, self._labels, self._level = engine, claims, labels, level
        self._origins = labels.argsort(axis=1)
        self._size = np.array([len(given) for given in claims.given], dtype=int)
        self._widths = claims.ys.sum(axis=1)
        self._pending = np.ones((len(labels), len(claims.x)), dtype=bool)
        self._sums = np.zeros((3, len(labels)))

    def hits(self, given: Tally, score: str, upto: int) -> Mask:
        """Which of the first relabellings are no worse than the given graph: see `Tally.no_worse_than`."""
        for size in np.unique(self._size):
            # Where a few relabellings use most sets of this size, the others come with them at little cost.
            n_sets = math.comb(self._claims.n_nodes, size)
            count = len(self._labels) if upto * np.sum(self._size == size) >= n_sets <= _FEW_SETS else upto
            for share in _ROUNDS if size > 1 else (1,):
                undecided = self.at_best(count).no_worse_than(given, score)
                groups = self._groups(self._pending[:count] & undecided[:, None], size)
                groups.sort(key=lambda group: -len(group.x))
                self._count(groups[: math.ceil(share * len(groups))])
        return self.at_best(upto).no_worse_than(given, score)

    def finish(self, upto: int) -> Tally:
        """The full counts."""
        self._count(
            [group for size in np.unique(self._size) for group in self._groups(self._pending[:upto], size)]
        )
        return self.at_best(upto)

    def at_best(self, upto: int) -> Tally:
        """The counts, should every statement that is still untested hold."""
        violated, tested, squares = self._sums[:, :upto].copy()
        return Tally(violated, tested + self._pending[:upto] @ self._widths, squares)

    def _count(self, groups: list["_Group"]) -> None:
        if groups:
            sums = self._engine.map(partial(_count_group, level=self._level), groups)
            relabelling = np.concatenate([group.relabelling for group in groups])
            np.add.at(self._sums.T, relabelling, np.concatenate(sums))
            self._pending[relabelling, np.concatenate([group.family for group in groups])] = False

    def _groups(self, wanted: Mask, size: int) -> list["_Group"]:
        """Relabel the wanted families whose conditioning sets have this size, and sort them by that set."""
        claims = self._claims
        relabelling, family = np.nonzero(wanted & (self._size == size))
        if not len(family):
            return []
        members = np.array([g if len(g) == size else (0,) * size for g in claims.given], dtype=int)
        given = np.sort(self._labels[relabelling[:, None], members[family]], axis=1)
        x = self._labels[relabelling, claims.x[family]]
        order = np.lexsort([x, *given.T[::-1]])
        relabelling, family, given, x = relabelling[order], family[order], given[order], x[order]
        ys = np.empty((len(x), claims.n_nodes), dtype=bool)
        for some in _spans(ys):
            ys[some] = claims.ys[family[some, None], self._origins[relabelling[some]]]
        starts = np.flatnonzero((np.diff(given, axis=0) != 0).any(axis=1)) + 1
        return [
            _Group(tuple(given[i].tolist()), relabelling[i:j], family[i:j], x[i:j], ys[i:j])
            for i, j in pairwise([0, *starts.tolist(), len(x)])
        ]


@dataclass(frozen=True, eq=False)
class _Group:
    """The families, from any relabellings, that share a conditioning set, in the order of ``x``."""

    given: tuple[int, ...]
    relabelling: Ints
    family: Ints
    x: Ints
    ys: Mask


def _count_group(test: IndependenceTest, group: _Group, level: float) -> Floats:
    """Test each distinct pair once, and sum over each family."""
    is_first = np.concatenate([[True], group.x[1:] != group.x[:-1]])
    xs, row = group.x[is_first], is_first.cumsum() - 1
    wanted = np.logical_or.reduceat(group.ys, is_first.nonzero()[0])
    i, y = np.nonzero(wanted)
    n_nodes = wanted.shape[1]
    pairs, place = np.unique(np.minimum(xs[i], y) * n_nodes + np.maximum(xs[i], y), return_inverse=True)
    terms = np.zeros((*wanted.shape, 3))
    terms[wanted] = _terms(test.evaluate(Batch(group.given, *np.divmod(pairs, n_nodes), level)), level).T[
        place
    ]
    return np.concatenate([(group.ys[some, None] @ terms[row[some]])[:, 0] for some in _spans(group.ys)])


def _spans(ys: Mask) -> list[slice]:
    """A few families at a time: a number for each statement of every relabelling would fill the memory."""
    step = max(1, _STATEMENTS_AT_ONCE // ys.shape[1])
    return [slice(start, start + step) for start in range(0, len(ys), step)]


def _terms(found: Outcomes, level: float) -> Floats:
    return np.array([found.plain_p <= level, found.tested, np.fmax(found.plain_strength, 0) ** 2])
