"""RAveL-PC and RAveL-MB (Simionato and Vandin 2023, section 4.1)."""

from dataclasses import dataclass, field, replace

import numpy as np

from dowhy_falsify.arrays import Floats
from dowhy_falsify.discovery.search import Link, Search, Stage, pair_of, weaker
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import holm

CORRECTIONS = ("holm", "bonferroni", "rademacher")


@dataclass(frozen=True, eq=False)
class Discovery:
    target: int
    first: Stage
    """It keeps the neighbours."""
    second: Stage | None = None
    """For a boundary: the columns near a neighbour, given all other columns."""
    spouses: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """Each spouse, with the neighbours of the target that it cannot be separated from."""


def find_neighbours(search: Search, target: int, correction: str, share: float = 1) -> Discovery:
    """Holm's correction spends only ``share`` of the level here."""
    candidates = search.others(target)
    links = search.settle([pair_of(target, x) for x in candidates])
    search.require_a_test()
    return Discovery(
        target, _stage(search, target, dict(zip(candidates, links, strict=True)), correction, share)
    )


def find_boundary(search: Search, target: int, correction: str) -> Discovery:
    """The neighbours, and their neighbours that stay dependent on the target given all other columns.

    That last test alone shows a column to be in the boundary. It is costly, so it is run only on columns that
    could be neighbours of a neighbour. The others count as p = 1, which can only make Holm stricter.
    """
    found = find_neighbours(search, target, correction, share=0.5)
    near = search.near(found.first.kept)
    tried = sorted({*found.first.kept}.union(*near.values()) - {target})
    statements = [Statement(target, x, search.others(target, x)) for x in tried]
    by_column = dict(zip(tried, search.links(statements), strict=True))
    if not search.engine.test.linear:
        # A curve fitted on dozens of columns is too coarse to trust alone. A true member also depends on the
        # target given just the other members, and taking the weaker of the two links is always safe.
        likely = {x for x in tried if by_column[x].p_value <= search.level}
        given = likely.union(search.near([target])[target])
        narrow = [Statement(target, x, tuple(sorted(given - {x}))) for x in sorted(likely)]
        for (_, x, _), link in zip(narrow, search.links(narrow), strict=True):
            by_column[x] = weaker(by_column[x], link)
    second = _stage(search, target, by_column, correction, share=0.5)
    steps = [(x, child) for x in second.kept if x not in near for child in near if x in near[child]]
    p_values = np.array([link.p_value for link in search.settle([pair_of(*step) for step in steps])])
    # This step only removes columns, so Holm's bound needs no correction for it.
    passed = _adjusted(p_values, search.data.n_columns, "bonferroni" if correction == "bonferroni" else "")
    spouses: dict[int, tuple[int, ...]] = {}
    for (x, child), p_value in zip(steps, passed, strict=True):
        if p_value <= search.level:
            spouses[x] = (*spouses.get(x, ()), child)
    return replace(found, second=second, spouses=spouses)


def _stage(search: Search, target: int, by_column: dict[int, Link], correction: str, share: float) -> Stage:
    links, n_columns = list(by_column.values()), search.data.n_columns
    p_values = np.ones(n_columns - 1)
    p_values[: len(links)] = [link.p_value for link in links]
    adjusted = _adjusted(p_values, n_columns, correction, share)[: len(links)]
    return search.stage([(target, x) for x in by_column], links, adjusted)


def _adjusted(p_values: Floats, n_columns: int, correction: str, share: float = 1) -> Floats:
    if correction in ("holm", "rademacher"):
        return np.minimum(holm(p_values) / share, 1)
    if correction == "bonferroni":
        # There are p (p - 1) 2^(p - 3) statements. A p-value that has underflowed is not taken for 0.
        scaled = np.maximum(p_values, np.finfo(float).tiny) * n_columns * (n_columns - 1)
        with np.errstate(over="ignore"):
            return np.minimum(np.ldexp(scaled, n_columns - 3), 1)
    return p_values
