"""Adjacency matrices and edge lists, as DataFrames or CSV."""

import csv
import re
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats, Mask
from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.cells import to_number
from dowhy_falsify.io.drawing import Drawing, format_error, syntax_error, timed, with_nodes
from dowhy_falsify.io.limits import MAX_EDGES, MAX_NODES, check_limit
from dowhy_falsify.io.text import find_separator, split_rows

_HEADINGS = "source target,from to,cause effect,parent child,node1 node2,src dst,tail head,source destination"
_HEADINGS += ",variable1 variable2"
HEADER = re.compile(
    "|".join(f'"?{pair}"?[,;\t\n]'.replace(" ", '"?[,;\t]"?') for pair in _HEADINGS.split(","))
    + '|(?:"")?[,;]',
    re.I,
)
"""Openings that only a table has."""
_SYNONYMS = {"timelag": "time_lag", "coef": "weight", "coefficient": "weight", "label": "arrow"}
_PCALG = {1: "o", 2: ">", 3: "-"}
# 4 is a tail and a head, and 5 two heads, where a directed and a bidirected edge join one pair.
_CAUSAL_LEARN = {-1: "-", 1: ">", 2: "o", 4: "-", 5: ">"}
_NEITHER = (
    "The table is neither an edge list, with the columns 'source' and 'target', nor an adjacency matrix, "
    "with numbers in its cells and the same names on its rows and columns. If it is the data, pass the "
    "graph first."
)


def parse_csv(text: str) -> Drawing:
    try:
        rows = split_rows(unicodedata.normalize("NFC", text), find_separator(text), MAX_EDGES + 2)
    except (csv.Error, UnicodeError) as error:
        raise GraphError(f"The graph is not valid CSV: {error}.") from None
    check_limit(len(rows) - 1, MAX_EDGES, "edges")
    numbered = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
    # Titles and notes have one cell, where both kinds of table have at least two.
    while numbered and sum(map(bool, numbered[0][1])) < 2:
        numbered.pop(0)
    if not numbered:
        raise format_error(f"a list or prose ({text.strip()[:40]!r})")
    header, *body = (row for _, row in numbered)
    if body and all(len(row) == len(header) + 1 and row[-1] for row in body):  # R omits the corner cell
        header = ["", *header]
    width = max(i for i, cell in enumerate(header, 1) if cell)
    for line, row in numbered[1:]:
        if any(row[width:]):
            raise syntax_error(line, f"it has {len(row)} cells, but the header has {width}")
    header, body = header[:width], [(row + [""] * width)[:width] for row in body]
    if width == 2 and not _edge_columns(header) and not _is_matrix(header, body):
        if body and not set(header) & {cell for row in body for cell in row}:
            raise syntax_error(numbered[0][0], "it could be a header or an edge. Begin with 'source,target'")
        header, body = ["source", "target"], [header, *body]
    drawing = from_frame(pd.DataFrame(body, columns=pd.Index(header, dtype=object), dtype=object))
    # A name is typed anew in each row of an edge list, so a slip splits its node. X beside x is no slip.
    spellings: dict[str, str] = {}
    for name in map(str, drawing.nodes if _edge_columns(header) else ()):
        twin = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name and len(name.partition("[")[0]) > 2:
            raise GraphError(f"{twin!a} and {name!a} look like one node. Spell them alike, or further apart.")
    return drawing


def _is_matrix(header: list[str], body: list[list[str]]) -> bool:
    return len(body) == len(header) and {cell for row in body for cell in row} <= {"0", "1", "-1"} - {*header}


def _keys(header: Sequence[Hashable]) -> list[str]:
    keys = [re.sub(r"[\s_]", "", str(name).lower()) for name in header]
    return [_SYNONYMS.get(key, key) for key in keys]


def _edge_columns(header: Sequence[Hashable]) -> tuple[int, int] | None:
    keys = _keys(header)
    for source, target in map(str.split, _HEADINGS.split(",")):
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    return None


def from_frame(frame: pd.DataFrame) -> Drawing:
    check_limit(frame.shape[1] - 1, MAX_NODES, "nodes")
    check_limit(len(frame), MAX_EDGES, "edges")
    if ends := _edge_columns(frame.columns):
        labelled = frame.shape[1] == len(frame) + 1 and _same_names(_first_column_as_index(frame))
        if not labelled and not _same_names(frame):
            return _from_edges(frame, *ends)
    if frame.shape[1] == len(frame) + 1 > 2:
        frame = _first_column_as_index(frame)
    weights = _weights(frame) if frame.shape[1] == len(frame) else None
    # Two edges between numbered nodes make a square of numbers too, but one with a filled diagonal.
    if weights is not None and (len(frame) != 2 or not np.nan_to_num(weights.diagonal()).any()):
        return _from_matrix(frame, weights)
    if (
        frame.shape[1] == 2
        and not any(dtype.kind == "f" for dtype in frame.dtypes)
        and frame.index.dtype.kind == "i"
    ):
        return _from_edges(frame, 0, 1)
    raise GraphError(_NEITHER)


def _first_column_as_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0], dtype=object))


def _same_names(frame: pd.DataFrame) -> bool:
    return sorted(map(str, frame.index)) == sorted(map(str, frame.columns))


def _from_edges(frame: pd.DataFrame, source: int, target: int) -> Drawing:
    drawing, keys, rows = Drawing(), _keys(frame.columns), frame.to_numpy(object, na_value="").tolist()
    for row in rows:
        if not isinstance(row[source], Hashable) or not isinstance(row[target], Hashable):
            raise GraphError(f"An edge list holds one name in each cell, but this one holds {row!r:.80}.")
        a, b = (timed(end) if isinstance(end, str) else end for end in (row[source], row[target]))
        notes = {
            key: cell
            for i, (key, cell) in enumerate(zip(keys, row, strict=True))
            if i not in (source, target)
        }
        # A row that holds only a source is a node without edges.
        if (a == "") != (b == "") and any(cell != "" for cell in (b, *notes.values())):
            empty = frame.columns[source if a == "" else target]
            raise GraphError(f"The row {row!r:.80} has an empty {empty!r}. Fill it in, or remove the row.")
        for end in (a, b):
            if end != "":
                drawing.add_node(end)
        # Bayesys writes an undirected edge as '-', which in any other column could be a sign.
        if b != "" and _weight(str(notes.get("weight", 1))) != 0:
            drawing.add_edge(a, "--" if notes.get("dependency") == "-" else "->", b, notes)
    if drawing.nodes and all(row[target] == "" for row in rows):
        raise GraphError(f"The edge list's column {frame.columns[target]!r} is empty. Name the effects.")
    return drawing


def _weight(cell: Any) -> float | None:
    if not isinstance(cell, str):
        return float(cell)
    word = {"": "nan", "na": "nan", "false": "0", "true": "1"}.get(cell.lower(), cell)
    return np.nan if word.lower() == "nan" else to_number(word, "," if "," in word else ".")


def _weights(frame: pd.DataFrame) -> Floats | None:
    try:
        if all(dtype.kind in "biuf" for dtype in frame.dtypes):
            return frame.to_numpy(np.float64, na_value=np.nan)
        codes, cells = pd.factorize(frame.to_numpy(object, na_value="").ravel())
        weights = [_weight(cell) for cell in cells]
    except TypeError:
        return None
    return None if None in weights else np.array(weights, dtype=np.float64)[codes].reshape(frame.shape)


def _confounded(weights: Floats) -> Mask:
    """LiNGAM puts NaN in both cells of a confounded pair. People leave a triangle blank, or every 0."""
    apart = ~np.eye(len(weights), dtype=bool)
    gaps, zeros = np.isnan(weights) & apart, weights == 0
    if (gaps == gaps.T).all() and zeros.any():
        return gaps
    if zeros[apart].any() and (gaps == gaps.T)[apart].any():
        raise GraphError(
            "The adjacency matrix has both zeros and empty cells. Write 0 for no edge, and NaN in both "
            "cells of a pair with a hidden common cause."
        )
    return np.zeros_like(gaps)


def _from_matrix(frame: pd.DataFrame, weights: Floats) -> Drawing:
    names = frame.columns.tolist()
    drawing = with_nodes(names)
    if _same_names(frame):
        row_of = {str(name): i for i, name in enumerate(frame.index)}
        weights = weights[[row_of[str(name)] for name in names]]
    elif list(map(str, frame.index)) not in ([str(i + first) for i in range(len(names))] for first in (0, 1)):
        odd = min({*map(str, frame.index)} ^ {*map(str, names)}, default="a repeated name")
        raise GraphError(
            f"The adjacency matrix's rows and columns differ in {odd!r}. Give them the same names."
        )
    for i, j in np.argwhere(_confounded(weights)):
        drawing.add_edge(names[i], "<->", names[j])
    weights = np.nan_to_num(weights)
    linked = weights != 0
    check_limit(int(linked.sum()) // 2, MAX_EDGES, "edges")
    if linked.any() and (linked == linked.T).all() and not linked.diagonal().any():
        codes, mirrored = set(np.unique(weights[linked])), (weights == weights.T)[linked]
        if -1 in codes and codes <= _CAUSAL_LEARN.keys():
            return add_endpoints(drawing, weights)
        if mirrored.all():
            raise GraphError(
                "The adjacency matrix is symmetric, so it does not say what causes what. Keep each edge in "
                "its cause's row only or, for a CPDAG without arrows, write lines such as 'a -- b'."
            )
        if codes == {1, 2} and mirrored.any():
            raise GraphError(
                "The matrix is a PAG, but pcalg and causal-learn swap the meaning of its 1 and 2. Pass "
                "causal-learn's graph itself, or write lines such as 'a o-> b'."
            )
        if codes <= _PCALG.keys():
            drawing.ancestral = True
            return add_endpoints(drawing, weights.T, _PCALG)
    for i, j in np.argwhere(linked):
        drawing.add_edge(names[i], "--" if weights[i, j] == weights[j, i] == 1 else "->", names[j])
    return drawing


def add_endpoints(drawing: Drawing, marks: Floats, coding: dict[int, str] = _CAUSAL_LEARN) -> Drawing:
    """Add the edges of a matrix in which ``marks[i, j]`` codes the edge's end at ``i``."""
    names = list(drawing.nodes)
    for i, j in np.argwhere(np.triu((marks != 0) | (marks.T != 0))):
        if unknown := {marks[i, j], marks[j, i]} - coding.keys():
            raise GraphError(
                f"The edge of {names[i]!r} and {names[j]!r} has the unknown end {min(unknown)}. Redraw it."
            )
        drawing.add_edge(names[i], coding[marks[i, j]] + coding[marks[j, i]], names[j])
        if marks[i, j] > 3:
            drawing.add_edge(names[i], "<->", names[j])
    return drawing
