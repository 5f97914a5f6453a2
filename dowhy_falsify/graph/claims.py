"""The independences that a causal graph claims.

A distribution is Markov to a DAG exactly when each node is independent of its non-descendants given its
parents (Eulig et al. 2025, theorem 1). Like their definition 1, we take one non-descendant at a time.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Ints, Mask
from dowhy_falsify.graph.dag import Dag, members, union


class Statement(NamedTuple):
    """``x`` is independent of ``y`` given the variables in ``given``, which are sorted."""

    x: int
    y: int
    given: tuple[int, ...] = ()


class Family(NamedTuple):
    """``node`` is independent of each of ``others`` given ``given``. The sets are bits."""

    node: int
    given: int
    others: int


@dataclass(frozen=True, eq=False)
class Scope:
    """What a table shows of a graph, whose first nodes are the table's columns and the rest latent."""

    n_observed: int
    selected: int = 0
    """The latent nodes on which the rows were selected, as bits."""
    unseen: int = 0
    """The columns that other graphs on the table use, and this one takes as latent."""
    n_lags: int = 0
    """The columns are the variables, then all of them a step earlier, and so on."""
    earlier: tuple[int, ...] = ()
    """For each node, the same variable a step before, or -1. The node after them is the `past`, their
    cause."""
    _pedigrees: dict[tuple[int, ...], int] = field(default_factory=dict, init=False)
    _separators: dict[tuple[int, ...], int | None] = field(default_factory=dict, init=False)
    """By the ancestry of a pair and of the selection, which most edits to a graph leave as it was."""

    @property
    def n_variables(self) -> int:
        return self.n_observed // (self.n_lags + 1)

    @property
    def observed(self) -> int:
        return (1 << self.n_observed) - 1 & ~self.unseen

    @property
    def present(self) -> int:
        """The nodes that make claims. Earlier ones may be related in any way."""
        return (1 << self.n_variables) - 1 & ~self.unseen

    @property
    def past(self) -> int:
        return len(self.earlier)

    def relabellings(self, orders: Ints) -> Ints:
        """Orders of the variables as orders of the nodes: a shuffle across time would flatter any graph."""
        return np.hstack([orders + lag * self.n_variables for lag in range(self.n_lags + 1)])

    def families(self, dag: Dag) -> list[Family]:
        """Each present node against each observed non-descendant that is not its parent.

        The conditioning set is the node's parents. Where one of them is latent, or the node affects the
        selection, it is a minimal observed separator, and a pair that has none makes no claim.
        """
        observed, selecting = self.observed, union(dag.ancestors, self.selected)
        families, pedigree = [], list[int]()
        for x in members(self.present):
            parents = dag.parents[x]
            others = observed & ~dag.descendants[x] & ~parents
            if not parents & ~observed and not selecting >> x & 1:
                families.append(Family(x, parents, others))
                continue
            by_separator: dict[int, int] = defaultdict(int)
            pedigree = pedigree or dag.pedigrees(self._pedigrees)
            selection = [pedigree[node] for node in members(self.selected)]
            for y in members(others):
                if (key := (pedigree[x], pedigree[y], *selection)) not in self._separators:
                    self._separators[key] = dag.separator(x, y, observed, self.selected)
                if (given := self._separators[key]) is not None:
                    by_separator[given] |= 1 << y
            families += [Family(x, given, own) for given, own in by_separator.items()]
        return [family for family in families if family.others]

    def claims(self, dag: Dag) -> "Claims":
        return Claims.of(self.families(dag), self.n_observed)


@dataclass(frozen=True, eq=False)
class Claims:
    """Families as arrays: ``x[f]`` is independent of each node marked in ``ys[f]`` given ``given[f]``."""

    x: Ints
    ys: Mask
    given: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, families: Sequence[Family], n_nodes: int) -> "Claims":
        width = n_nodes // 8 + 1
        packed = np.frombuffer(b"".join(own.others.to_bytes(width, "little") for own in families), np.uint8)
        ys = np.unpackbits(packed.reshape(-1, width), axis=1, count=n_nodes, bitorder="little").view(bool)
        x = np.array([family.node for family in families], dtype=int)
        return cls(x, ys, tuple(tuple(members(family.given)) for family in families))

    @property
    def n_nodes(self) -> int:
        return self.ys.shape[1]

    def __len__(self) -> int:
        return int(self.ys.sum())

    def statements(self, labels: Ints | None = None) -> list[Statement]:
        """Every statement, with node ``i`` renamed to ``labels[i]`` if labels are given."""
        labels = np.arange(self.n_nodes) if labels is None else labels
        found = []
        for x, ys, given in zip(labels[self.x].tolist(), self.ys, self.given, strict=True):
            renamed = tuple(sorted(labels[list(given)].tolist()))
            found += [Statement(x, y, renamed) for y in labels[ys].tolist()]
        return found
