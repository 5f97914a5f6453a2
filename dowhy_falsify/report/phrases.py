"""Small pieces of plain English that the summaries share."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

import networkx as nx

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.words import arrow, listed

Section: TypeAlias = list[str | list[str]]
"""Paragraphs and lists of items, from which both the text and the HTML are made."""

STRENGTHS = {"faint": (0.0, 0.1), "weak": (0.1, 0.3), "moderate": (0.3, 0.5), "strong": (0.5, 1.0)}
"""Cohen's rule of thumb for a correlation."""


def given_clause(given: Sequence[Hashable]) -> str:
    return f" given {listed(given)}" if given else ""


def p_text(p_value: float, name: str = "p") -> str:
    return f"{name} < 1e-15" if p_value < 1e-15 else f"{name} = {p_value:.2g}"


def evidence(row: Any, adjusted: bool = True) -> str:
    """``moderate: strength 0.35, 0.27 to 0.42; adjusted p = 0.01``, from a row of a table of statements."""
    p_value = p_text(row.p_adjusted, "adjusted p") if adjusted else p_text(row.p_value)
    if math.isnan(row.strength):
        return p_value
    sign = {1: ", positive", -1: ", negative"}.get(getattr(row, "sign", 0) * (row.strength_low > 0), "")
    return (
        f"{size_word(row.strength)}{sign}: strength {row.strength:.2f}, {row.strength_low:.2f} to "
        f"{row.strength_high:.2f}; {p_value}"
    )


def size_word(strength: float) -> str:
    return next((word for word, (_, top) in STRENGTHS.items() if strength < top), "strong")


def input_notes(
    data: Dataset, left_out: Mapping[Hashable, str], graph: nx.DiGraph | None = None
) -> list[str]:
    """How the table and any graph were read, with one sentence for each reason to leave something out."""
    lines = [_types_text(data.types), *data.notes, *rows_notes(data)]
    for reason in dict.fromkeys(left_out.values()):
        names = listed([name for name in left_out if left_out[name] == reason], 20)
        lines.append(f"{'Left out' if graph is None else 'Unobserved'} ({reason}): {names}.")
    if graph is not None and (oriented := graph.graph.get("undirected_edges")):
        edges = listed(arrow(*edge) for edge in oriented)
        lines.append(
            f"Undirected edges were directed as in one fixed member of the equivalence class: {edges}."
        )
    return lines


def rows_notes(data: Dataset) -> list[str]:
    """What was found or told of how the rows relate."""
    relations, lines = data.relations, []
    worth = (
        f"For a plain correlation, the {data.n_rows:,} are worth about {float(f'{data.worth:.2g}'):,.0f} "
        "independent ones."
    )
    if relations.found:
        allowed = (
            " The tests allow for that. "
            + worth
            + " To take them as independent, pass cluster=None and time=None."
        )
        lines.append(f"The rows {listed(relations.found)}.{allowed * relations.related}")
    if relations.weights is not None:
        lines.append(f"The rows are weighted. {worth * (not relations.related)}".strip())
    if relations.witnesses is not None:
        lines.append("The gaps follow other columns, so the complete rows are weighted to stand for all.")
    return lines


def _types_text(types: Mapping[Hashable, str]) -> str:
    by_kind = {kind: [name for name in types if types[name] == kind] for kind in sorted(set(types.values()))}
    if len(by_kind) == 1:
        return f"All {len(types)} columns are {next(iter(by_kind))}."
    *rarer, commonest = sorted(by_kind, key=lambda kind: len(by_kind[kind]))
    others = (
        listed(by_kind[commonest]) if len(by_kind[commonest]) <= 7 else f"the other {len(by_kind[commonest])}"
    )
    named = "".join(f"{kind.capitalize()} columns: {listed(by_kind[kind], 40)}. " for kind in rarer)
    return f"{named}{commonest.capitalize()}: {others}."


def itemised(title: str, items: Iterable[str], count: int, table: str, most: int = 10) -> Section:
    """A titled list of the first of ``count`` items, or nothing if there are none."""
    more = [f"and {count - most:,} more, in the {table} table"] * (count > most)
    return [title, [*islice(items, most), *more]] if count else []
