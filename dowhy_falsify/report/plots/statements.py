"""The worst statements, each with the interval of its strength."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dowhy_falsify.report.phrases import STRENGTHS, given_clause
from dowhy_falsify.report.plots.canvas import (
    AS_TYPED,
    BLUE,
    GREY,
    RED,
    Canvas,
    legend,
    nothing,
    shortened,
    titled,
)
from dowhy_falsify.report.tables import pair_table
from dowhy_falsify.words import counted

_LINE = 60


def worst_statements(lmc: pd.DataFrame, level: float, canvas: Canvas, most: int = 10) -> Axes:
    """A test that yields no strengths gets its p-values drawn instead."""
    if lmc.empty:
        return nothing(canvas, "The graph claims no independence, so there is nothing to test.")
    rows = (pairs := pair_table(lmc)).head(most)
    labels = [_label(row) for row in rows.itertuples()]
    lines = [label.split("\n") for label in labels]
    longest = max(len(line) for label in lines for line in label)
    ax = canvas(5.4 + 0.065 * longest, 1.5 + len(rows) * (0.12 + 0.14 * max(map(len, lines))))
    sized = bool(rows.strength.notna().all())
    value = (rows.strength if sized else rows.p_value.clip(lower=1e-15)).to_numpy()
    place = np.arange(len(rows))
    for chosen, colour, marker, label in (
        (rows.contradicted, RED, "o", "contradicted"),
        (rows.violated & ~rows.contradicted, BLUE, "D", "fails only before correction"),
        (~rows.violated, GREY, "x", "not rejected"),
    ):
        if (at := chosen.to_numpy()).any():
            ax.plot(value[at], place[at], marker, color=colour, label=label, clip_on=False, zorder=3)
            if sized:
                ax.hlines(place[at], rows.strength_low[at], rows.strength_high[at], color=colour)
    if sized:
        ax.set_xlim(0, 1)
        ax.set_xticks([0, 0.1, 0.3, 0.5, 1])
        for word, span in STRENGTHS.items():
            ax.text(sum(span) / 2, -0.75, word, ha="center", va="center", color=GREY, fontsize="x-small")
    else:
        ax.set(xscale="log", xlim=(1, min(value.min(), level) / 3))
    ax.set_ylim(len(rows) - 0.5, -1)
    ax.set_yticks(place, labels, fontsize="small", **AS_TYPED)
    ax.grid(axis="x" if sized else "y", color=GREY, alpha=0.3)
    legend(ax, 38)
    axis = (
        "Strength of the link, with its 95% interval"
        if sized
        else "p-value, before correction (cut off at 1e-15)"
    )
    return titled(ax, f"Claimed independent: the worst of {counted(len(pairs), 'pair')}", axis)


def _label(row: Any) -> str:
    x, y, given = shortened(row.x, _LINE), shortened(row.y, _LINE), given_clause(row.given)
    if len(given) > _LINE:
        alone = len(row.given) == 1
        given = (
            f" given {shortened(row.given[0], _LINE - 6) if alone else counted(len(row.given), 'variable')}"
        )
    pair = f"{x} and {y}" if len(x + y) < _LINE - 10 else f"{x}\nand {y}"
    return pair + given if len(pair + given) < 45 or not given else f"{pair}\n{given[1:]}"
