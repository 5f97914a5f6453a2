"""dagitty and DOT, which share one grammar.

Graphviz's own parser is of no use here: it reads ``a <-> b`` as three unconnected nodes, ignores what follows
the closing brace, and tells only the terminal where an error is.
"""

import itertools
import re
from collections import ChainMap
from collections.abc import Iterator
from typing import NamedTuple

from dowhy_falsify.errors import GraphError
from dowhy_falsify.io.drawing import LAG, MARKS, Drawing, syntax_error, timed, undirected_error, with_nodes
from dowhy_falsify.io.limits import MAX_EDGES, MAX_NESTING, MAX_NODES, check_limit

COMMENTS = r"(?:\s++|//[^\n]*+|#[^\n]*+|/\*(?s:.*?)\*/)*+"
# An apostrophe or a prime within a name opens no quote.
QUOTED = r"""(?:"(?:[^"\\]|\\(?s:.))*+"|(?<![^-\s,;<>={(])'[^'\n]*+'(?!\w))"""
_TOKEN = re.compile(
    rf"{COMMENTS}(?:(?P<arrow><->|[<@]-@|@->|@--|--@|->|<-|--)|(?P<quoted>{QUOTED})|(?P<lag>{LAG})"
    r"|(?P<name>-?(?:[\w.]|[^\x00-\x7f\s\u2010-\u2027\u2190-\u21ff])++)|(?P<mark>[][{}=,;:+<])|(?P<end>\Z)|(?P<stray>.))"
)
_DAGITTY = ("dag", "pdag", "mag", "pag")
_SETTINGS = re.compile(r"graph\s*+\[\s*+\w++\s*+=")
_ABBREVIATIONS = {"e": "exposure", "o": "outcome", "l": "latent", "u": "latent", "s": "selected"}
_ABBREVIATIONS |= {"source": "exposure", "target": "outcome", "a": "adjusted"}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def unquote(quoted: str) -> str:
    return re.sub(r'\\(["\\])|\\\n', lambda match: match[1] or "", quoted[1:-1])


def parse_braces(text: str, *, header: bool = True) -> Drawing:
    return _Parser(text).parse(header)


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    while match := _TOKEN.match(text, position):
        kind = str(match.lastgroup)
        start, position, word = match.start(kind), match.end(), match[kind]
        if word == "<":  # an HTML label, which runs to the matching ">"
            depth, kind = 1, "stray"
            for bracket in re.compile("[<>]").finditer(text, position):
                if not (depth := depth + (1 if bracket[0] == "<" else -1)):
                    kind, word, position = "html", text[position : bracket.start()], bracket.end()
                    break
        yield _Token(word if kind == "mark" else kind, unquote(word) if kind == "quoted" else word, start)


def _are_lags(labels: list[str]) -> bool:
    """DoWhy labels every edge with its lags, as "(2)" or "(1, 3)". Bare numbers could be coefficients."""
    numbering = len(labels) > 2 and set(labels) == {f"({i + 1})" for i in range(len(labels))}
    return not numbering and all(re.fullmatch(r"\((?: *+\d++ *+,?)++\)", label) for label in labels)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, _tokens(text)
        self.token = next(self.tokens)
        self.kind = "dag"
        self.nodes: dict[str, dict[str, str]] = {}
        self.edges: list[tuple[str, str, str, dict[str, str]]] = []
        self.subgraphs: dict[str, dict[str, None]] = {}

    def parse(self, header: bool) -> Drawing:
        if header:
            self.keyword("strict")
            self.kind = self.name().lower()
            if self.token.kind != "{":
                self.name()
            self.expect("{")
        self.block("}" if header else "end", ChainMap(), ChainMap(), depth=0)
        self.accept(";")
        self.expect("end")
        # Programs that number their nodes put the names in the labels.
        numbered = all(
            node.isdigit() and marks.get("label", r"\N") != r"\N" for node, marks in self.nodes.items()
        )
        names = {node: marks["label"] if numbered else node for node, marks in self.nodes.items()}
        drawing = with_nodes(names.values())
        drawing.ancestral = self.kind in ("mag", "pag")
        for node, marks in self.nodes.items():
            drawing.add_node(names[node], marks)
        lagged = _are_lags([marks.get("label", "") for *_, marks in self.edges])
        for a, arrow, b, marks in self.edges:
            drawing.add_edge(names[a], arrow, names[b], {"lag": marks["label"], **marks} if lagged else marks)
        if self.kind == "graph" and {ends for _, ends, _ in drawing.edges} == {"--"}:
            raise undirected_error("Begin it with 'digraph' and write 'a -> b', or with 'pdag' for a CPDAG")
        return drawing

    def block(
        self, closing: str, node: ChainMap[str, str], edge: ChainMap[str, str], depth: int
    ) -> list[str]:
        """Read statements up to ``closing``, under the default attributes, and return the nodes they name."""
        check_limit(depth, MAX_NESTING, "levels of nesting")
        members: dict[str, None] = {}
        while not self.accept(closing):
            if self.accept(";") or self.accept(","):
                continue
            settings = self.kind not in _DAGITTY or _SETTINGS.match(self.text, self.token.position)
            if settings and (word := self.keyword("node", "edge", "graph")):
                {"node": node, "edge": edge, "graph": {}}[word].update(self.attributes())
                continue
            terms, arrows = [self.term(node, edge, depth)], []
            while self.token.kind == "arrow":
                arrows.append(self.advance().text)
                terms.append(self.term(node, edge, depth))
            # With no header to say that this is dagitty, "blood pressure" may be one name or two.
            if closing == "end" and self.token.kind == "name" and not self.starts_line():
                raise self.error("a new line, or double quotes around a name that has a space,")
            attributes = self.attributes()
            for name in itertools.chain(*terms):
                members[name] = None
                if not arrows:
                    self.nodes[name].update(attributes)
            for arrow, (left, right) in zip(arrows, itertools.pairwise(terms), strict=True):
                check_limit(len(self.edges) + len(left) * len(right), MAX_EDGES, "edges")
                self.edges.extend((a, arrow, b, {**edge, **attributes}) for a in left for b in right)
        return list(members)

    def term(self, node: ChainMap[str, str], edge: ChainMap[str, str], depth: int) -> list[str]:
        dot, title = self.kind not in _DAGITTY, None
        if dot and self.keyword("subgraph") and self.token.kind != "{":
            title = self.name()
        if title is not None or self.token.kind == "{":
            self.expect("{")
            members = self.block("}", node.new_child(), edge.new_child(), depth + 1)
            known = {} if title is None else self.subgraphs.setdefault(title, {})
            known.update(dict.fromkeys(members))
            return list(known)
        names = [self.name()]
        if self.accept("="):  # a setting of the whole graph
            self.name()
            return []
        while dot and self.token.kind in (":", ","):
            if self.advance().kind == ",":
                names.append(self.name())
            else:  # a port
                self.name()
        for name in names:
            if name not in self.nodes:
                self.nodes[name] = dict(node)
        check_limit(len(self.nodes), MAX_NODES, "nodes")
        return names

    def attributes(self) -> dict[str, str]:
        found = {}
        while self.accept("["):
            while not self.accept("]"):
                if not (self.accept(",") or self.accept(";")):
                    key = self.name()
                    if self.accept("="):
                        found[key] = self.name()
                    elif (mark := _ABBREVIATIONS.get(key.lower(), key.lower())) in (*MARKS, "adjusted"):
                        found[mark] = "true"
                    else:
                        raise self.error(f"'=' after {key!r:.40}, which is no mark such as 'latent',")
        return found

    def name(self) -> str:
        if self.token.kind not in ("name", "quoted", "html"):
            raise self.error("a name")
        parts = [self.advance().text]
        while self.accept("+"):
            parts.append(self.token.text)
            self.expect("quoted")
        if (
            self.token.kind == "name"
            and self.token.text[0] == "-"
            and self.text[self.token.position - 1].strip()
        ):
            raise self.error("double quotes around a name that has a hyphen")
        return timed("".join(parts) + self.advance().text) if self.token.kind == "lag" else "".join(parts)

    def starts_line(self) -> bool:
        position = self.token.position
        return not self.text[self.text.rfind("\n", 0, position) + 1 : position].strip()

    def keyword(self, *words: str) -> str | None:
        found = self.token.kind == "name" and self.token.text.lower() in words
        return self.advance().text.lower() if found else None

    def advance(self) -> _Token:
        token, self.token = self.token, next(self.tokens)
        return token

    def accept(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self.advance())

    def expect(self, kind: str) -> None:
        if not self.accept(kind):
            raise self.error({"end": "nothing more", "quoted": "quoted text"}.get(kind, repr(kind)))

    def error(self, wanted: str) -> GraphError:
        found = "the end of the text" if self.token.kind == "end" else f"{self.token.text!r:.40}"
        advice = ". Check the arrows and quotes; a name with punctuation needs double quotes"
        line = self.text.count("\n", 0, self.token.position) + 1
        return syntax_error(
            line, f"expected {wanted} but found {found}{advice * (self.token.kind == 'stray')}"
        )
