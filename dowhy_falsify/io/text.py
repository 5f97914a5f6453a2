"""From bytes to text, and from text to rows of cells."""

import csv
import io
import itertools
import re
import threading

from dowhy_falsify.errors import InputError

# A few accents in a header are too little to choose among code pages: "âge" would come out as Japanese.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SNIFFING = threading.Lock()
"""clevercsv changes a limit of its own while it works, and then puts it back."""


def decode(content: bytes, error: type[InputError]) -> tuple[str, str]:
    """The text, with plain line ends, and its encoding."""
    import chardet

    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise error("It is not text in a known encoding. Unpack it if it is an archive, or save it as UTF-8.")
    return plain_lines(content.decode(encoding, "backslashreplace")), encoding.replace("ascii", "utf-8")


def plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def find_separator(text: str) -> str:
    """The mark between cells. A single column has none, and counts as comma-separated."""
    import clevercsv

    # Quotes and comments hold no separators. clevercsv fails on some characters, and is slow on long cells.
    sample = re.sub(r'(?m)"[^"]*"|^# .*|[\0\ud800-\udfff]', "x", text[:100_000])
    lines = (sample[:3_000] + sample[3_000:20_000].partition("\n")[0]).split("\n")
    # On a line with another mark, a space is part of a cell.
    sample = "\n".join(line.replace(" ", "") if re.search(r"[,;\t|]", line) else line for line in lines)
    with _SNIFFING:
        dialect = clevercsv.Sniffer().sniff(re.sub(r"[^,;\t|\s]{50,}", "x", sample), delimiters=",;\t| ")
    return (dialect and dialect.delimiter) or ","


def split_rows(text: str, separator: str, limit: int | None = None) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in itertools.islice(reader, limit)]
