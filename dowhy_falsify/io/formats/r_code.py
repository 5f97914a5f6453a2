"""R's notations: lavaan models, ggdag's ``dagify``, and the model code of dagitty before version 2."""

import itertools
import re
from urllib.parse import unquote

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.drawing import LAG, Drawing, syntax_error, timed
from dowhy_falsify.io.formats.braces import COMMENTS, QUOTED

ASSIGNMENT = rf"(?:library\(\w++\);?{COMMENTS})*+(?P<assigned>[\w.]++\s*+(?:<-|=)\s*+)?(?:\w++::)?"
DAGIFY = re.compile(rf"{ASSIGNMENT}dagify\s*+\(")
LAVAAN = re.compile(rf"(?:!.*+\s*+)*+(?:level:.*+\s*+|group:.*+\s*+)?(?:[\w. +`]|{LAG})++[=<]?~")
_OLD_NODE = r"(\S++) ++([1EOAU]++)(?: ++@\S++)? *+"
OLD_DAGITTY = re.compile(rf".* @-?[\d.]++,-?[\d.]++ *+\n|(?: *+{_OLD_NODE}\n)++ *+\n\s*+\S")
_OLD_MARKS = {"E": "exposure", "O": "outcome", "U": "latent"}
_OPERATORS = {"~": "<-", "~~": "<->", "=~": "->", "<~": "<-"}
_TERM = re.compile(rf"(?:([^*]++)\*)?\s*+(?:`([^`]++)`|([\w.:]++(?:{LAG})?))\s*+")


def parse_lavaan(text: str) -> Drawing:
    drawing, unrelated, pending = Drawing(), set(), ""
    lines = [re.split("[#!]", line)[0].strip() for line in text.split("\n")]
    for number, (line, following) in enumerate(itertools.pairwise([*lines, ""]), 1):
        pending += f" {line}"
        if following.startswith("+") or (pending.rstrip().endswith(("+", "~")) and number < len(lines)):
            continue
        for formula in filter(str.strip, pending.split(";")):
            # Defined parameters, constraints, thresholds and scales leave the graph as it is.
            if not re.match(r"[^~]*?(?::=|==|(?<![-=])[<>](?![-~])|\| *t\d|~\*~)", formula):
                unrelated |= _add_formula(drawing, formula, number)
        pending = ""
    if clash := set(re.findall(r"(?<![\w.])([\w.]++) *+\*", " ".join(lines))) & drawing.nodes.keys():
        raise GraphError(f"In lavaan, '{min(clash)}*' is a label, yet a variable has that name. Write '+'.")
    causes, effects = ({edge[end] for edge in drawing.edges if edge[1] == "->"} for end in (0, 2))
    pairs = map(frozenset, itertools.combinations(causes - effects, 2))
    for group in [pair for pair in pairs if pair not in unrelated] if unrelated else [causes - effects]:
        drawing.confound(group)
    return drawing


def parse_dagify(text: str, start: int) -> Drawing:
    """Read the call whose arguments begin at ``start``."""
    drawing, depth, argument, number = Drawing(), 1, "", text.count("\n", 0, start) + 1
    for piece in re.findall(rf'{QUOTED}|#.*|"(?s:.*)|(?s:.)', text[start:]):
        if not depth and piece.strip()[:1] not in "#;":
            raise syntax_error(number, "only the call of dagify is read. Remove any other R code")
        depth, number = depth + (piece == "(") - (piece == ")"), number + piece.count("\n")
        if (piece, depth) not in ((",", 1), (")", 0)):
            argument += piece * (piece[0] != "#")
            continue
        key, named, value = map(str.strip, argument.partition("="))
        if named and key in ("exposure", "outcome", "latent") and re.search(f"{QUOTED}|NULL", value):
            for name in re.findall(QUOTED, value):
                drawing.add_node(name[1:-1], {key: True})
        elif key not in ("labels", "coords", ""):
            # Outside lavaan, 'a * b' is an interaction.
            _add_formula(drawing, re.sub(r"~\s++~", "~~", argument).replace("*", "+"), number)
        argument = ""
    if depth:
        raise syntax_error(number, "a bracket or a quote in the call of dagify is not closed")
    return drawing


def _add_formula(drawing: Drawing, formula: str, line: int) -> set[frozenset[str]]:
    """Add the edges of one formula, and return the pairs whose covariance it fixes at 0."""
    left, operator, right, *rest = [*re.split("(=~|<~|~~|~)", formula), "", ""]
    sides = [
        [_TERM.fullmatch(term.strip()) for term in re.split(r"\+(?![^[]{0,9}\])", side)]
        for side in (left, right)
    ]
    if any(rest) or not all(itertools.chain(*sides)):
        raise syntax_error(line, f"expected a formula such as 'y ~ a + b' but found {formula.strip()!r:.60}")
    unrelated = set()
    for first, term in itertools.product(*(filter(None, side) for side in sides)):
        drawing.add_node(a := timed(first[2] or first[3]), {"latent": operator in ("=~", "<~")})
        for b in [term[2]] if term[2] else map(timed, term[3].split(":")):
            if b in ("0", "1") or (a == b and operator == "~~"):  # an intercept or a variance
                continue
            drawing.add_node(b)
            if not re.fullmatch(r"0+\.?0* *", term[1] or ""):
                drawing.add_edge(a, _OPERATORS[operator], b)
            elif operator == "~~":
                unrelated.add(frozenset((a, b)))
    return unrelated


def parse_old_dagitty(text: str) -> Drawing:
    """A line for each node, an empty line, and then each node followed by its children."""
    drawing, listing, edges = Drawing(), True, set()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        names = [unquote(word) for word in line.split() if word[0] != "@"]
        listing = listing and bool(line or not drawing.nodes)
        if listing and (node := re.fullmatch(_OLD_NODE, line)):
            drawing.add_node(names[0], {_OLD_MARKS.get(letter, ""): True for letter in node[2]})
        elif not set(names) <= drawing.nodes.keys():
            raise syntax_error(number, f"expected 'a E @0,0', or listed nodes, but found {line!r:.60}")
        else:
            edges |= {(names[0], child) for child in names[1:]}
    for a, b in edges:
        drawing.add_edge(a, "<->" if (b, a) in edges else "->", b)
    return drawing
