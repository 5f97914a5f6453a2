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
    """The mark between cells, or a space if there is none."""
    import clevercsv

    # What is in quotes separates nothing. clevercsv fails on some characters, and is slow on long cells.
    sample = re.sub(r"[^,;\t|\n]{50,}", "x", re.sub(r'"[^"]*"|[\0\ud800-\udfff]', "x", text[:100_000]))
    whole_lines = sample[:3_000] + sample[3_000:20_000].partition("\n")[0]
    with _SNIFFING:
        dialect = clevercsv.Sniffer().sniff(whole_lines, delimiters=",;\t|")
    return (dialect and dialect.delimiter) or " "


def split_rows(text: str, separator: str, limit: int | None = None) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in itertools.islice(reader, limit)]
