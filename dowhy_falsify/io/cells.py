"""What the text in a cell means: a gap, a number in some country's spelling, or neither."""

import math
import re
import string
import unicodedata
from collections.abc import Collection

FEW_NUMBERS = 10
"""Up to this many distinct numbers may share a column with words, as in 0, 1, 2, "3 or more"."""
ALMOST_NUMBER = re.compile(r"[<>≤≥~].+|[-+]?[\d.,]*\d\D*")
"""A bound, or a number with something after it."""
ISO_DATE = re.compile(r"\d{4}([-/])\d\d\1\d\d")
_GAPS = {"", "na", "n/a", "n.a.", "nan", "<na>", "nat", "null", "?", "\\n"}
_GAPS |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
_GAPS |= {"*", *(f".{letter}" for letter in string.ascii_lowercase)}  # Tetrad's and Stata's
_GAPS_AMONG_NUMBERS = _GAPS | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "missing"}
_UNIT = r"[$€£¥%]"
_SPELLINGS = {
    mark: re.compile(
        rf"(?P<sign>[-+]?)(?:{_UNIT} ?)?(?P<digits>[-+]?(?=[.,]?\d)"
        rf"(?:[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d*)"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?)(?: ?{_UNIT})?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\uff0e", "-  .")


def plain_text(text: str) -> str:
    """One spelling for text that looks the same."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def is_gap(text: str) -> bool:
    """Whether stripped text stands for a missing value in a column of numbers."""
    return text.lower() in _GAPS_AMONG_NUMBERS


def gaps_among_levels(levels: Collection[str]) -> set[str]:
    """The levels of a text column that stand for missing values. ``None`` is never one."""
    gaps = {level for level in levels if level.lower() in _GAPS} - {"Na", "Nan", "Nat"}
    others = set(levels) - gaps
    # One star is a level beside two stars, and .c beside .py.
    gaps -= {gap for gap in gaps if gap[:1] in ("*", ".") and any(o.startswith(gap[0]) for o in others)}
    if "NA" in gaps:
        codes = {level for level in others if re.fullmatch("[A-Z]{2}|EMEA|APAC|LATAM", level)}
        if codes - {"NO", "OK"} and 2 * len(codes) >= len(others):
            gaps.remove("NA")  # Namibia, or North America
    return gaps


def to_number(text: str, decimal: str = ".") -> float | None:
    """The number that stripped text spells, with or without digit groups, a currency or a percent sign."""
    if decimal == "." and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return math.inf
    if text.startswith("(") and text.endswith(")"):  # an accountant's negative number
        text = "-" + text[1:-1]
    elif text.endswith("-") and decimal in text:  # a ledger's; but 65- is an age band
        text = "-" + text[:-1]
    match = _SPELLINGS[decimal].fullmatch(text.translate(_PLAIN_SIGNS))
    if not match or (match["sign"] and match["digits"][0] in "+-"):
        return None
    return float(match["sign"] + re.sub(rf"[^-+\deE{decimal}]", "", match["digits"]).replace(",", "."))
