"""Names as users give them, and as messages list them."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any


def several(names: Any, known: Collection[Hashable] = ()) -> list[Any]:
    """One name or several, as a list. A tuple is one name only if it is among the ``known`` ones."""
    if names is None:
        return []
    one = isinstance(names, str | bytes) or not isinstance(names, Iterable)
    return [names] if one or (isinstance(names, tuple) and names in list(known)) else list(names)


def listed(names: Iterable[Hashable], most: int = 6) -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def arrow(source: Hashable, target: Hashable) -> str:
    return f"{source} -> {target}"
