"""Which column belongs to which node."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx

from dowhy_falsify.errors import DataError, GraphError
from dowhy_falsify.graph.equivalence import name_order
from dowhy_falsify.words import several

_LONGEST_TYPO = 200
"""Longer names are not searched for typos, which takes time quadratic in the length."""


@dataclass(frozen=True)
class Matching:
    columns: dict[Hashable, Hashable]
    """Each observed node's column."""
    unobserved: dict[Hashable, str]
    """Why each other node has none. The hidden causes that stand for ``<->`` are not listed."""


def match_columns(
    graph: nx.DiGraph,
    columns: Iterable[Hashable],
    *,
    latent: Hashable | Iterable[Hashable] = (),
    allow_data_subset: bool = True,
) -> Matching:
    """Pair nodes with columns, and refuse what looks like a typo rather than lose a node to it."""
    columns = list(columns)
    unobserved = {
        node: "marked as latent in the graph"
        for node, marks in graph.nodes(data=True)
        if marks.get("observed") == "no" and not marks.get("no_column")
    }
    unobserved |= {node: "the rows were selected on it" for node, on in graph.nodes(data="selected") if on}
    unobserved |= dict.fromkeys(named_nodes(graph, latent), "declared latent")
    nodes = sorted((node for node in graph if node not in unobserved), key=name_order)
    if not nodes:
        raise GraphError("Every node is latent, so there is nothing to check. Leave some nodes observed.")
    found = pair(nodes, columns, "column")
    if not found:
        raise DataError(
            f"No node of the graph matches a column. The nodes are {_some(nodes)}; the columns are "
            f"{_some(columns)}. Give them the same names, and check that the table has a header row."
        )
    if absent := [node for node in nodes if node not in found]:
        _refuse_typos(absent, [column for column in columns if column not in unobserved], set(found.values()))
        if not allow_data_subset:
            raise DataError(
                f"The table has no column for {_some(absent)}, and allow_data_subset is False. Add the "
                "columns, or declare the nodes unobserved with latent= (--latent on the command line)."
            )
        taken = {*found.values(), *unobserved}
        unused = {column: _phrase(column) for column in columns if column not in taken}
        unobserved |= {node: _why_absent(node, unused) for node in absent}
    listed = sorted((node for node in unobserved if not graph.nodes[node].get("implicit")), key=name_order)
    return Matching({n: found[n] for n in nodes if n in found}, {n: unobserved[n] for n in listed})


def find_column(name: Hashable, columns: Iterable[Hashable]) -> Hashable:
    """The column that ``name`` means, under the rules that hold for nodes."""
    columns = list(columns)
    if not isinstance(name, Hashable):
        raise DataError(f"Expected the name of one column, but got {name!r:.80}.")
    if found := pair([name], columns, "column"):
        return found[name]
    raise DataError(f"The table has no column {name!r}. {suggestion(name, columns, 'columns')}")


def _why_absent(node: Hashable, unused: dict[Hashable, str]) -> str:
    phrase = _phrase(node)
    if near := [column for column, words in unused.items() if phrase in words]:
        return f"no column has its name; if {near[0]!r} measures it, pass columns={{{node!r}: {near[0]!r}}}"
    return "no column has its name"


def _phrase(name: Hashable) -> str:
    """The name's words and numbers, each between spaces, without case, accents or punctuation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", str(name)) if not unicodedata.combining(c))
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())
    return f" {' '.join(words)} "


def named_nodes(graph: nx.DiGraph, latent: Any) -> list[Hashable]:
    names = several(latent, graph)
    if not all(isinstance(name, Hashable) for name in names):
        raise GraphError(f"latent= takes one node's name or a list of names, not {latent!r:.80}.")
    found = pair(names, list(graph), "node")
    for name in names:
        if name not in found:
            advice = suggestion(name, list(graph), "nodes")
            raise GraphError(f"{name!r} is declared latent, but the graph has no such node. {advice}")
    return list(found.values())


def _words(name: Hashable) -> list[str]:
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return re.findall(r"[^\s_.]+", unicodedata.normalize("NFKC", text).casefold())


def loosely(name: Hashable) -> Hashable:
    """The name without case and word separators. Its numbers stay apart: x_1_12 is not x_11_2."""
    words = _words(name)
    return "".join(words), *re.findall(r"\d+", " ".join(words))


def pair(names: Collection[Hashable], offered: list[Hashable], kind: str) -> dict[Hashable, Hashable]:
    """Match exactly, then as text, then loosely. Each round sees only what the earlier ones left."""
    found: dict[Hashable, Hashable] = {}
    keys: tuple[Callable[[Hashable], Hashable], ...] = (lambda name: name, str, loosely)
    for key in keys:
        wanted = {name: key(name) for name in names if name not in found}
        if not wanted:
            break
        taken, rivals, fits = set(found.values()), Counter(wanted.values()), defaultdict(list)
        for candidate in offered:
            if candidate not in taken:
                fits[key(candidate)].append(candidate)
                if key is loosely and isinstance(candidate, tuple) and any(candidate[:-1]):
                    fits[key(candidate[-1])].append(candidate)  # the name under a heading, as in a file
        for name, spelling in wanted.items():
            if len(fit := fits[spelling]) > 1:
                problem = f"are named {fit[0]!r}" if len(set(fit)) == 1 else f"fit {name!r}: {_some(fit)}"
                raise DataError(f"{len(fit)} {kind}s {problem}. Rename or remove all but one.")
            if fit and rivals[spelling] > 1:
                both = [other for other in wanted if wanted[other] == spelling]
                raise DataError(f"The names {_some(both)} all fit the {kind} {fit[0]!r}. Spell one exactly.")
            if fit:
                found[name] = fit[0]
    return found


def _typo_keys(name: Hashable) -> set[Hashable]:
    """Keys that two names share if one slip of the finger, an accent or punctuation turns one into the other.

    Numbers and a lone last letter tell the members of a series apart (X12 and X13, site_a and site_b), so
    they must agree.
    """
    words = _phrase(name).split()
    series = tuple(word.lstrip("0") for word in words if word.isdigit())
    letters = "".join(word for word in words if not word.isdigit())
    if not letters or len(letters) > _LONGEST_TYPO:
        return set()
    slips = range(len(letters) - (len(words[-1]) == 1)) if len(letters) > 3 else ()
    return {(series, letters), *((series, letters[:i] + letters[i + 1 :]) for i in slips)}


def _refuse_typos(absent: list[Hashable], columns: list[Hashable], used: set[Hashable]) -> None:
    near = defaultdict(list)
    for column in columns:
        for key in _typo_keys(column):
            near[key].append(column)
    for node in absent:
        if len(words := str(node).split()) > 1 and set(words) <= set(columns):
            raise GraphError(
                f"The node {node!r} has no column, but each of its words has. Put a semicolon or a new line "
                f"between two edges or, if the node is unobserved, pass latent=[{node!r}]."
            )
        hits = {column for key in _typo_keys(node) for column in near[key]}
        if hits := {column for column in hits if column not in used or _is_respelling(node, column)}:
            raise DataError(
                f"The node {node!r} has no column, but the column {min(hits, key=name_order)!r} is spelled "
                f"almost the same. Correct one of the names or, if the node is unobserved, pass "
                f"latent=[{node!r}] (--latent {str(node)!r} on the command line)."
            )


def _is_respelling(node: Hashable, column: Hashable) -> bool:
    """Whether a typo has split one node in two. U_age, age* and x beside X are ways to name a latent twin."""
    ours, theirs = _words(node), _words(column)
    same_shape = len(ours) == len(theirs) and ours[0][0] == theirs[0][0]
    return same_shape and len(str(node)) > 2 and all(map(str.isalnum, ours))


def suggestion(name: Hashable, offered: list[Hashable], kind: str) -> str:
    spelled = {str(other).casefold(): other for other in offered}
    close = difflib.get_close_matches(str(name).casefold(), spelled, n=1)
    return f"Did you mean {spelled[close[0]]!r}?" if close else f"The {kind} are {_some(offered)}."


def _some(names: list[Hashable]) -> str:
    return ", ".join(f"{name!r:.80}" for name in names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)
