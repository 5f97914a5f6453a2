"""Formats with one statement on a line: plain arrows, Tetrad and Mermaid."""

import itertools
import re

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.drawing import ARROW, CIRCLE, LAG, Drawing, syntax_error, timed
from dowhy_falsify.io.formats.braces import QUOTED, unquote

ANY_ARROW = rf"(?<=\s)(?:{CIRCLE})(?=\s)|(?<!\[t)(?:{ARROW})"
_PLAIN_TOKEN = re.compile(rf"({QUOTED}|(?<!\S)(?:#|//).*|{ANY_ARROW}|,|;)")
_MERMAID_ID = r"\w++(?:[.-]\w++)*+"
_MERMAID_SHAPE = re.compile(
    rf"(?!{LAG})\[[^][]*+\]|\([^()]*+\)|@?\{{[^{{}}]*+\}}|(?<=\w)>[^]>]*+\]|\|[^|]*+\||:::[\w]++"
)
_MERMAID_LINK = re.compile(r"(<?(?:--++|==++|-\.++-)>|(?<!<)(?:---++|===++|-\.++-)(?![ox]\s)|~~~)")
# Two dashes that make no whole link open its text, which runs up to the link's end.
_MERMAID_LINK_TEXT = re.compile(
    r"(?<![-=.])(?:(--|==)(?![-=>]|[ox]\s)(?:(?!\1).){1,300}+(?=\1[-=>])|(-\.)(?![-.]).{1,300}?\.(?=-))"
)
_MERMAID_SKIPPED = re.compile(r"(?:end|direction|style|classDef|class|linkStyle|click|acc\w+:)(?:\s|$)")


def parse_arrows(text: str) -> Drawing:
    drawing, inner = Drawing(), dict[str, int]()
    for number, line in enumerate(text.split("\n"), 1):
        if re.sub(QUOTED + '|(").*', r"\1", line.split(" #")[0]).count('"') and line.lstrip()[0] != "#":
            raise syntax_error(number, "a double quote is not closed")
        unlisted = re.sub(r"^\s*+(?:\d++\.|[-*•])\s++(?![-<→←↔])", "", line)
        tokens = [token.strip() for token in _PLAIN_TOKEN.split(unlisted)]
        tokens = [timed(token) for token in tokens if token and not token.startswith(("#", "//"))]
        for statement in _split(tokens, ";"):
            pieces = _split(statement, ",")
            # A comma parts whole edges, as in "a -> b, c -> d", or the names at one end, as in "a -> b, c".
            whole = all(any(map(_is_arrow, piece)) for piece in pieces)
            if not whole and sum(map(_is_arrow, statement)) > 1:
                raise syntax_error(
                    number, "the commas could part edges or names. Give each edge its own line"
                )
            for chain in pieces if whole else [statement]:
                _add_chain(drawing, chain, number)
                inner |= dict.fromkeys(() if "," in chain else chain[2:-2:2], number)
    # Within a chain, 'b c' is one name here and two in dagitty. Only its words can tell which is meant.
    for name, number in inner.items():
        words = set(name.split())
        if " " in name and name in drawing.nodes and (len(words) == 1 or words <= drawing.nodes.keys()):
            raise syntax_error(number, f"{name!r} could be two names. Put ';' between them, or quotes around")
    return drawing


def _split(tokens: list[str], mark: str) -> list[list[str]]:
    return [list(run) for is_mark, run in itertools.groupby(tokens, mark.__eq__) if not is_mark]


def _is_arrow(token: str) -> bool:
    return bool(re.fullmatch(f"{ARROW}|{CIRCLE}", token))


def _add_chain(drawing: Drawing, tokens: list[str], line: int) -> None:
    terms: list[list[str]] = [[]]
    arrows = []
    for previous, token in itertools.pairwise([",", *tokens]):
        if _is_arrow(token):
            arrows.append(token)
            terms.append([])
        elif token != ",":
            quoted = re.fullmatch(QUOTED, token)
            odd = re.search(r"[<>=~{}]|^[-\u2013\u2014]|[-\u2013\u2014]$|\s-\s", token)
            unjoined = not (previous == "," or _is_arrow(previous)) or (
                len(tokens) == 1 and " " in token and not quoted
            )
            if unjoined or (odd and not quoted):
                raise syntax_error(
                    line,
                    f"expected 'a -> b' but found {token!r:.60}. If it is a name, put it in double quotes",
                )
            terms[-1].append(unquote(token) if quoted else token)
    if not all(terms):
        raise syntax_error(line, "an arrow needs a name on each side")
    _link(drawing, terms, arrows)


def _link(drawing: Drawing, terms: list[list[str]], arrows: list[str]) -> None:
    for name in itertools.chain(*terms):
        drawing.add_node(name)
    for arrow, ends in zip(arrows, itertools.pairwise(terms), strict=True):
        for a, b in itertools.product(*map(dict.fromkeys, ends)) if arrow else ():
            drawing.add_edge(a, arrow, b)


def parse_tetrad(text: str) -> Drawing:
    drawing, section = Drawing(), ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.endswith(":") and not re.search(";|-[>o-] ", line):
            section = line
        elif line and section == "Graph Nodes:":
            for name in filter(None, map(str.strip, line.split(";" if ";" in line else ","))):
                mark = {"()": "latent", "[]": "selected"}.get(name[0] + name[-1], "")
                drawing.add_node(name[1:-1] if mark else name, {mark: True})
        elif edge := re.fullmatch(r"(?:\d+\. +)?(.+?) ([<o-]-[>o-]) (.+)", line):
            if section != "Graph Edges:":
                raise syntax_error(number, "expected the heading 'Graph Edges:' above the edges")
            a, b = edge[1].strip(), edge[3].strip()
            b = b if b in drawing.nodes else b.split()[0]  # properties and bootstrap shares may follow
            if unknown := [name for name in (a, b) if name not in drawing.nodes]:
                raise syntax_error(number, f"{unknown[0]!r:.60} is not listed under 'Graph Nodes:'")
            drawing.add_edge(a, edge[2], b)
        elif line and section == "Graph Edges:":
            raise syntax_error(number, f"expected an edge such as '1. a --> b' but found {line!r:.60}")
    return drawing


def parse_mermaid(text: str, start: int) -> Drawing:
    """Read the flowchart whose header ends at ``start``."""
    drawing, boxes = Drawing(), set()
    # An id cannot hold a lag, so a chart with lags has its names in the quoted labels.
    labels = dict(re.findall(rf'(?<!\w[.-])\b({_MERMAID_ID})[\[({{]++"([^"]*+)"', text))
    labels = labels if any(re.search(rf"{LAG}\Z", label) for label in labels.values()) else {}
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1):
        line = re.sub(r'"[^"]*+"', "_", line).split("%%")[0]
        for _ in range(3):  # shapes nest, as in (((double circle)))
            line = _MERMAID_SHAPE.sub(" ", line)
        for statement in filter(None, map(str.strip, line.split(";"))):
            if statement.startswith("subgraph "):
                boxes.add(statement.split()[1])
            elif not _MERMAID_SKIPPED.match(statement) or _MERMAID_LINK.search(statement):
                parts = _MERMAID_LINK.split(_MERMAID_LINK_TEXT.sub(r"\2", statement))
                ids = [[name.strip() for name in part.split("&")] for part in parts[::2]]
                if not all(re.fullmatch(rf"{_MERMAID_ID}(?:{LAG})?", name) for name in itertools.chain(*ids)):
                    raise syntax_error(number, f"expected 'a --> b' but found {statement!r:.60}")
                terms = [[timed(labels.get(name, name)) for name in term] for term in ids]
                _link(drawing, terms, [link.strip("~") for link in parts[1::2]])
    if linked := boxes & {end for a, _, b in drawing.edges for end in (a, b)}:
        raise GraphError(f"An edge ends at the subgraph {min(linked)!r}. Draw it to the nodes inside.")
    return drawing
