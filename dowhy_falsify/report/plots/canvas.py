"""What the plots share: colours, and labels that show a user's text as typed."""

import math
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

Canvas: TypeAlias = Callable[[float, float], Axes]
"""Gives the axes to draw on. A plot asks for its best width and height, in inches, and may not get them."""

# From Okabe and Ito's palette for colour-blind readers. Every colour also has its own dash, marker or hatch.
RED, AMBER, BLUE, SKY, PURPLE, GREY = "#D55E00", "#E69F00", "#0072B2", "#56B4E9", "#CC79A7", "#8A8A8A"
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def shortened(name: object, most: int) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def folded(name: object, width: int, most: int = 100) -> str:
    """A name on several lines, broken after punctuation or before a capital where it has any."""
    lines = [""]
    for word in re.split(r"(?<=[\W_])(?=[^\W_])|(?<=[a-z]{3})(?=[A-Z][a-z]{2})", shortened(name, most)):
        for piece in re.findall(rf".{{1,{width + 6}}}", word, re.DOTALL):
            if lines[-1] and len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return "\n".join(lines)


def titled(ax: Axes, title: str, x: str = "", y: str = "") -> Axes:
    """Long titles fold to the width of the axes."""
    letters = max(30, int(ax.bbox.width / ax.figure.dpi * 12))
    lines = [textwrap.fill(line, letters, break_on_hyphens=False) for line in title.split("\n")]
    ax.set_title("\n".join(lines), loc="left", fontsize="medium", pad=10, **AS_TYPED)
    ax.set_xlabel(x, **AS_TYPED)
    ax.set_ylabel(y, **AS_TYPED)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, drop: float, handles: list[Any] | None = None) -> None:
    """``drop`` points below the axes, where it hides nothing, and on one line if that fits."""
    handles = handles or ax.get_legend_handles_labels()[0]
    inches = sum(0.6 + 0.06 * len(str(handle.get_label())) for handle in handles)
    lines = math.ceil(inches * ax.figure.dpi / ax.bbox.width)
    below = ax.transAxes + ScaledTranslation(0, -drop / 72, ax.figure.dpi_scale_trans)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
    look: dict[str, Any] = {"frameon": False, "fontsize": "small", "columnspacing": 1.2, "handlelength": 2.4}
    ax.legend(handles=handles, ncols=math.ceil(len(handles) / lines), borderaxespad=0, **place, **look)


def nothing(canvas: Canvas, why: str) -> Axes:
    ax = canvas(6, 1)
    ax.text(0.5, 0.5, why, ha="center", va="center", transform=ax.transAxes, **AS_TYPED)
    ax.set_axis_off()
    return ax
