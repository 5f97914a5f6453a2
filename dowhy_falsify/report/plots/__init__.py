"""Pictures, on a user's axes or as SVG for a page. Each draws only what it is handed."""

import inspect
import io
import threading
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dowhy_falsify.errors import InputError

_SETTINGS = threading.Lock()  # matplotlib's are global, so pages take turns with them


class Picture(NamedTuple):
    draw: Callable[..., Axes]
    """It takes a `Canvas`, then its options."""
    heading: str
    """Empty for a picture that the page leaves out."""
    caption: str


def plot(offered: dict[str, Picture], kind: str | None, ax: Axes | None, options: dict[str, Any]) -> Axes:
    if kind not in (None, *offered):
        raise InputError(f"kind must be one of {', '.join(map(repr, offered))}; got {kind!r}.")
    draw = offered[kind or next(iter(offered))].draw
    known = list(inspect.signature(draw).parameters)[1:]
    for name, value in options.items():
        if name not in known:
            raise InputError(f"This picture has no option {name}=. It takes {', '.join(['ax', *known])}.")
        least = 0 if name == "statement" else 1
        if not isinstance(value, Integral) or int(value) < least:
            raise InputError(f"{name} must be an integer of at least {least}; got {value!r}.")
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    return draw(_new_axes if ax is None else lambda *size: ax, **options)


def svg(picture: Picture, kind: str) -> tuple[str, float]:
    """An ``<svg>`` element and its width in inches. The user's matplotlib settings play no part."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": f"plot {kind}"}  # real text, repeatable ids
    with _SETTINGS, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, text = Figure(layout="constrained"), io.StringIO()

        def canvas(width: float, height: float) -> Axes:
            figure.set_size_inches(width, height)
            return figure.subplots()

        picture.draw(canvas)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "<svg" + text.getvalue().partition("<svg")[2], figure.get_figwidth()


def _new_axes(width: float, height: float) -> Axes:
    import matplotlib.pyplot as plt  # starts a backend, which a page does without

    return plt.subplots(figsize=(width, height), layout="constrained")[1]
