"""One concept in other columns than its own: under another name, or spread over dummies."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dowhy_falsify.arrays import Mask
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.io.cells import gaps_among_levels, is_gap
from dowhy_falsify.io.matching import find_column, loosely, pair, suggestion
from dowhy_falsify.io.table_layout import NOTES
from dowhy_falsify.words import several

_DROPPED = "(other)"
"""The level that has no dummy. It sorts first, as the one that ``get_dummies`` drops does."""
_BEYOND_CHANCE = 1e-6
"""Divided by the number of columns, it bounds the chance that an unrelated column avoids a group's rows."""


def gather_columns(
    frame: pd.DataFrame, nodes: Iterable[Hashable], columns: Mapping[Hashable, Any] | None = None
) -> pd.DataFrame:
    """The table with one column for each node that ``columns`` names, or that has only dummies."""
    nodes, offered = list(nodes), list(frame.columns)
    if columns is None and set(nodes) <= set(offered):
        return frame
    sources = {} if columns is None else _checked_sources(columns, nodes, offered)
    claimed = {column for names in sources.values() for column in names}
    own = pair([node for node in nodes if node not in sources], offered, "column")
    if clash := [node for node in own if own[node] in claimed]:
        raise DataError(f"columns= uses the column of the node {clash[0]!r}. Give each node its own.")
    by_name, taken = {loosely(node): node for node in nodes}, claimed | set(own.values())
    families = defaultdict(list)
    for column in (column for column in offered if column not in taken):
        # With the nodes site and site_type, site_type_a belongs to the second.
        owners = [by_name[key] for prefix in _prefixes(column) if (key := loosely(prefix)) in by_name]
        if owners and owners[-1] not in own and _is_dummy(frame[column]):
            families[owners[-1]].append(column)
    gathered, used, notes = {}, [], [*frame.attrs.get(NOTES, ())]
    for node, names in (families | sources).items():
        renamed = node in sources and len(names) == 1
        if (found := frame[names[0]].array if renamed else _from_dummies(frame, node, names)) is not None:
            gathered[node] = found
            used += names
            more = f" and {len(names) - 3} more" * (len(names) > 3)
            rest = "; rows with none of them are one more level" * (not renamed and _DROPPED in found)
            notes.append(f"Read {node!r} from {', '.join(map(repr, names[:3]))}{more}{rest}.")
        elif node in sources:
            raise DataError(
                f"The columns given for {node!r} are not dummies, which hold 0 or 1 with at most one 1 in a "
                "row. Name one column, or make each a node of its own."
            )
    if not gathered:
        return frame
    kept = frame.drop(columns=[*used, *gathered], errors="ignore")
    result = pd.concat([kept, pd.DataFrame(gathered, frame.index)], axis=1)
    result.attrs = frame.attrs | {NOTES: tuple(notes)}
    return result


def _checked_sources(
    columns: Any, nodes: list[Hashable], offered: list[Hashable]
) -> dict[Hashable, list[Any]]:
    if not isinstance(columns, Mapping):
        raise DataError("columns= must map nodes to columns, as in {'rain': 'rain_mm', 'site': ['a', 'b']}.")
    meant, sources, seen = pair(columns, nodes, "node"), {}, set()
    for name, given in columns.items():
        if name not in meant:
            raise DataError(f"columns= names {name!r}, which is no node. {suggestion(name, nodes, 'nodes')}")
        sources[meant[name]] = [find_column(column, offered) for column in several(given, offered)]
        if not sources[meant[name]]:
            raise DataError(f"columns= gives {name!r} no column. Name one, or declare the node latent.")
        for column in sources[meant[name]]:
            if column in seen:
                raise DataError(f"columns= uses {column!r} twice. Give each column to one node.")
            seen.add(column)
    return sources


def _prefixes(name: Hashable) -> list[str]:
    """What stands before each separator in the name, shortest first."""
    return [str(name)[: mark.start()] for mark in re.finditer(r"(?<=.)[_.=:](?=.)", str(name))]


def _is_dummy(column: pd.Series) -> bool:
    plain = column.ndim == 1 and infer_dtype(column) in ("boolean", "integer", "floating", "categorical")
    return plain and set(column.dropna().unique()) in ({0}, {1}, {0, 1})


def _from_dummies(frame: pd.DataFrame, node: Hashable, names: list[Any]) -> pd.Categorical | None:
    """The categorical column that the dummies stand for, or None if they are not dummies of one."""
    if not all(_is_dummy(frame[name]) for name in names):
        return None
    on = frame[names].to_numpy(np.float32, na_value=np.nan)
    counts = np.nansum(on, axis=1)
    prefix = next((prefix for prefix in _prefixes(names[0]) if loosely(prefix) == loosely(node)), None)
    shared = prefix and all(str(name).startswith(str(names[0])[: len(prefix) + 1]) for name in names)
    labels = [str(name)[len(prefix) + 1 if prefix and shared else 0 :] for name in names]
    if (counts > 1).any() or all(map(is_gap, labels)):  # rain_missing says nothing of the rain
        return None
    gaps = gaps_among_levels(labels)
    table = [*(None if label in gaps else label for label in labels), _DROPPED, None]
    codes = np.where(counts, (on == 1).argmax(axis=1), len(names) + np.isnan(on).any(axis=1))
    return pd.Categorical(table).take(codes).remove_unused_categories()


def exclusive_sets(dataset: Dataset) -> list[list[Hashable]]:
    """Groups of two-valued columns that are the dummies of one concept: never two are on in a row.

    Rare events seldom meet either, so a group must share a prefix or be far beyond chance.
    """
    by_gaps: dict[bytes, dict[Hashable, Mask]] = defaultdict(dict)  # dummies have their gaps in common
    for name, values in zip(dataset.names, dataset.values, strict=True):
        if len({value for value in values[:16].tolist() if value == value}) <= 2:
            on, off, filled = values == np.nanmax(values), values == np.nanmin(values), ~np.isnan(values)
            if ((on ^ off) == filled).all():
                by_gaps[np.packbits(filled).tobytes()][name] = on[filled]
    found = [group for columns in by_gaps.values() if len(columns) > 1 for group in _exclusive(columns)]
    return sorted((sorted(group, key=dataset.names.index) for group in found), key=str)


def _exclusive(columns: dict[Hashable, Mask]) -> Iterable[list[Hashable]]:
    from scipy.stats import hypergeom

    n_rows, level = len(next(iter(columns.values()))), _BEYOND_CHANCE / len(columns)
    rows = {name: int.from_bytes(np.packbits(on).tobytes()) for name, on in columns.items()}
    counts = {name: bits.bit_count() for name, bits in rows.items()}
    families = defaultdict(list)
    for name in rows:
        for prefix in _prefixes(name):
            families[prefix].append(name)
    for prefix in sorted(families.keys() - {"is", "has", "had", "any"}, key=lambda p: (len(p), p)):
        family = [name for name in families[prefix] if name in rows]
        if len(family) > 1 and len(_disjoint(family, rows)) == len(family):
            yield family
            rows = {name: bits for name, bits in rows.items() if name not in family}
    left = sorted(rows, key=lambda name: -counts[name])
    while len(left) > 1:
        group = _disjoint(left, rows)
        while len(group) > 1:
            sizes = np.array([counts[name] for name in group])
            chance = np.exp(hypergeom.logpmf(0, n_rows, sizes.sum() - sizes, sizes))
            if chance.max() < level:
                yield group
                break
            group = [name for name, p in zip(group, chance, strict=True) if p < level]
        left = [name for name in left[1:] if len(group) < 2 or name not in group]


def _disjoint(names: list[Hashable], rows: dict[Hashable, int]) -> list[Hashable]:
    """Each column that is never on with those taken before it."""
    taken, union = [], 0
    for name in names:
        if not union & rows[name]:
            taken.append(name)
            union |= rows[name]
    return taken
