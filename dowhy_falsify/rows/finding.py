"""Finding how the rows relate, from what the user says and from what the table shows."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats, Ints, Mask, follows
from dowhy_falsify.rows import evidence
from dowhy_falsify.rows.relations import Grouping, Relations, compact, n_runs
from dowhy_falsify.rows.times import earlier_rows, is_time, time_values

_FEWEST_GROUPS = 10  # a label with fewer is more likely a cause that the graph lacks
_MOST_GROUPINGS = 4
_MOST_ROWS = 30_000  # enough to see any structure that matters
_ID = re.compile(r"(?i:(?:.*[ _.])?id)|.*[a-z]I[dD]")
_LABEL = re.compile(
    r"(?i)cluster|group|unit|subject|participant|patient|person|household|school|site|firm|store"
)


@dataclass
class Clues:
    """A table's columns, and what else is known of its rows. None means that the table must show it."""

    values: Floats
    numeric: Mask
    used: Mapping[Hashable, pd.Series]
    spare: Mapping[Hashable, pd.Series]
    """The other columns, and the levels of the index."""
    clusters: Mapping[Hashable, pd.Series] | None
    time: Mapping[Hashable, pd.Series] | None
    sources: set[Hashable] = field(default_factory=set)
    """The columns in which structure was found."""

    @cached_property
    def probes(self) -> Floats:
        return evidence.probes(self.values[:, :_MOST_ROWS])


def named_as_label(name: Hashable) -> bool:
    return bool(_ID.fullmatch(str(name)) or _LABEL.fullmatch(str(name)))


def codes_of(label: pd.Series) -> Ints:
    """In the order of the labels. A row without one is a group of its own."""
    codes = pd.factorize(
        label.astype(str).where(label.notna()) if label.dtype == object else label, sort=True
    )[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def labels_in(columns: Mapping[Hashable, pd.Series], fewest: int = _FEWEST_GROUPS) -> dict[Hashable, Ints]:
    """The columns that could label groups, the coarsest first."""
    found = {}
    for name, column in columns.items():
        whole = column.dtype.kind != "f" or not (column.iloc[:200] % 1 > 0).any()
        if not whole or column.dtype.kind == "b":
            continue
        n_gaps = column.isna().sum()
        if n_gaps < 0.02 * len(column) and not is_time(name, column):
            codes = codes_of(column)
            if fewest <= codes.max() + 1 - n_gaps and codes.max() < 0.9 * len(codes):
                found[name] = codes
    return dict(sorted(found.items(), key=lambda item: (item[1].max(), str(item[0]))))


def find_relations(clues: Clues) -> Relations:
    n_rows = clues.values.shape[1]
    if clues.clusters == {} == clues.time:
        return Relations()
    head = slice(_MOST_ROWS)
    groups = _groups(clues) if clues.clusters is None else {n: codes_of(c) for n, c in clues.clusters.items()}
    found = [f"share {name} ({codes.max() + 1:,} groups)" for name, codes in groups.items()]
    clues.sources |= groups.keys()
    if (
        clues.clusters is None
        and (same := evidence.repeats(clues.values[:, head], clues.numeric)) is not None
    ):
        codes = evidence.row_codes(clues.values[same])
        if not any(follows(own, codes) and own.max() == codes.max() for own in groups.values()):
            groups[None] = codes
            what = "whole" if len(same) == len(clues.values) else "in part, as after a join"
            found.append(f"repeat {what} ({codes.max() + 1:,} distinct)")
    labels = sorted(groups.values(), key=np.max)
    groupings, position, unit = [Grouping(codes) for codes in labels], None, None
    for name, column in (_times(clues) if clues.time is None else clues.time).items():
        periods, position, unit = _in_time(clues, name, compact(time_values(column)), labels)
        if periods or position is not None:
            groupings += periods
            found.append(f"follow each other in {name}")
            clues.sources.add(name)
            break
    else:
        stretches = [codes for codes in labels if n_runs(codes) == codes.max() + 1]
        if clues.time is None and n_rows >= 30 and _in_row_order(clues, labels, stretches):
            position, unit = np.arange(n_rows), stretches[-1] if stretches else None
            found.append("resemble their neighbours in the table, as in a series or in unlabelled groups")
    groupings = [_ordered(own, position, clues.probes) if clues.time != {} else own for own in groupings]
    cycles = None
    if position is not None and unit is None:
        cycles = evidence.cycles(clues.values[:, position.argsort()])
        cycles = None if cycles is None else cycles[:, position]
    return Relations(
        tuple(sorted(groupings, key=lambda own: own.codes.max())), position, unit, cycles, found=tuple(found)
    )


def _groups(clues: Clues) -> dict[Hashable, Ints]:
    """Each label must explain something that the coarser ones leave."""
    groups: dict[Hashable, Ints] = {}
    columns: Floats = np.zeros(0)
    labels = labels_in(clues.spare)
    categories = [compact(own) for own in clues.values[~clues.numeric & bool(labels)]]
    for name, codes in labels.items():
        own, columns = compact(codes[:_MOST_ROWS]), columns if groups else clues.probes
        coarser = [other.max() + 1 for other in groups.values() if follows(other, codes)]
        rough = clues.spare[name].dtype.kind in "iuf" and not _ID.fullmatch(str(name))
        if any(follows(codes, node) for node in categories):
            continue  # the graph has these groups, or finer ones, as a node
        if rough and codes.max() < 2 * _FEWEST_GROUPS and evidence.graded(clues.values[:, : len(own)], own):
            continue
        if max(coarser, default=0) <= codes.max() and evidence.share_groups(
            columns, own, max(coarser, default=0), rough
        ):
            groups[name], columns = codes, evidence.centred(columns, own)[0]
    return dict(list(groups.items())[-_MOST_GROUPINGS:])


def _times(clues: Clues) -> dict[Hashable, pd.Series]:
    """Dates before numbers, the finest first, and those outside the graph before its own."""
    found = {
        name: own
        for name, own in {**clues.spare, **clues.used}.items()
        if is_time(name, own) and own.notna().all()
    }
    return dict(sorted(found.items(), key=lambda item: (item[0] in clues.used, -item[1].nunique())))


def unit_of(times: Ints, labels: list[Ints]) -> Ints | None:
    """The coarsest label within which no time repeats."""
    return next(
        (own for own in labels if len(np.unique(own * (times.max() + 1) + times)) == len(times)), None
    )


def _in_time(
    clues: Clues, name: Hashable, times: Ints, labels: list[Ints]
) -> tuple[list[Grouping], Ints | None, Ints | None]:
    """The periods if rows share them, then each row's position and unit if the rows form series."""
    told = clues.time is not None
    if times.max() + 1 > 0.9 * len(times):
        order = np.lexsort([*clues.values[:3], times])
        serial = told or evidence.drift(evidence.probes(clues.values[:, order[:_MOST_ROWS]]))
        return [], order.argsort() if serial else None, None
    periods = []
    unit = unit_of(times, labels)
    if told or (
        name not in clues.used
        and (unit is not None or times.max() + 1 >= _FEWEST_GROUPS)
        and evidence.share_groups(clues.probes, compact(times[:_MOST_ROWS]))
    ):
        periods = [Grouping(times, ordered=True)]
    if unit is None and clues.clusters is None:
        unit = unit_of(times, list(labels_in({**clues.spare, **clues.used}, fewest=2).values()))
        if unit is not None and not told:
            order = np.lexsort([times, unit])[:_MOST_ROWS]
            columns = evidence.centred(evidence.probes(clues.values[:, order]), compact(times[order]))[0]
            unit = unit if evidence.persist(columns, unit[order], 1) else None
    return periods, None if unit is None else times, unit


def _in_row_order(clues: Clues, labels: list[Ints], stretches: list[Ints]) -> bool:
    if not evidence.any_order(clues.values[:, :_MOST_ROWS]):
        return False
    columns, n_rows = clues.probes, clues.probes.shape[1]
    for codes in labels:
        columns = evidence.centred(columns, compact(codes[:n_rows]))[0]
    spare = [own.iloc[:n_rows] for name, own in clues.spare.items() if not is_time(name, own)]
    numbers = [own.to_numpy(float, na_value=np.nan) for own in spare if own.dtype.kind in "iufb"]
    words = [pd.factorize(own.astype(str))[0] for own in spare if own.dtype.kind == "O"]
    keys = np.vstack([clues.values[:, :n_rows], *numbers, *words])
    unordered = np.concatenate([~clues.numeric, np.arange(len(numbers) + len(words)) >= len(numbers)])
    # Row numbers and ticks of a clock sort a series too.
    steps = np.diff(keys)
    keys[(np.isclose(steps, steps[:, :1]).mean(axis=1) > 0.8) & (steps[:, 0] != 0)] = 0
    keys[unordered & (np.nan_to_num(keys).max(axis=1) > n_rows / 2)] = 0
    blocks = (
        np.cumsum([0, *(np.diff(stretches[-1][:n_rows]) != 0)]) if stretches else np.zeros(n_rows, dtype=int)
    )
    return evidence.in_sequence(columns, keys, unordered, blocks)


def _ordered(grouping: Grouping, position: Ints | None, columns: Floats) -> Grouping:
    """Groups that are stretches of one series, such as months, are a series themselves."""
    order = np.arange(len(grouping.codes)) if position is None else position.argsort(stable=True)
    changes = np.diff(grouping.codes[order]) != 0
    if grouping.ordered or changes.sum() > grouping.codes.max():
        return grouping
    codes = np.empty_like(grouping.codes)
    codes[order] = np.cumsum([0, *changes])
    means = evidence.centred(columns, compact(codes[: columns.shape[1]]))[1]
    means -= means.mean(axis=1, keepdims=True)
    alike = (
        np.vecdot(means[:, 1:], means[:, :-1]) / (np.vecdot(means, means) + 1e-12) * np.sqrt(means.shape[1])
        > 2.5
    )
    return Grouping(codes, ordered=True) if alike.sum() > 2 else grouping


def find_steps(clues: Clues, n_lags: int) -> tuple[Ints, tuple[str, ...]]:
    """For lags: see `earlier_rows`; and in words what a step is. Each unit is a series of its own."""
    n_rows, offered = (
        clues.values.shape[1],
        _times(replace(clues, used={})) if clues.time is None else clues.time,
    )
    name = next(iter(offered), "the table's order")
    times = time_values(offered[name]) if offered else np.arange(n_rows, dtype=float)
    if clues.clusters is not None:
        units = {name: codes_of(column) for name, column in clues.clusters.items()}
    elif offered:
        units = labels_in(clues.spare, fewest=2) if len(np.unique(times)) < n_rows else {}
        units = {key: own for key, own in units.items() if unit_of(compact(times), [own]) is not None}
        units = dict(list(units.items())[:1])
    else:
        units = {key: own for key, own in labels_in(clues.spare, 2).items() if n_runs(own) == own.max() + 1}
        units = {
            key: own
            for key, own in units.items()
            if named_as_label(key) or clues.spare[key].dtype.kind == "O"
        }
    unit = evidence.row_codes(np.array(list(units.values())).reshape(-1, n_rows))
    if not offered:
        times[np.argsort(unit, stable=True)] = np.arange(n_rows)
    clues.sources |= {name, *units}
    within = f", within each {' and '.join(map(str, units))}" * bool(units)
    return earlier_rows(times, unit, n_lags, name), (f"are steps in {name}{within}",)
