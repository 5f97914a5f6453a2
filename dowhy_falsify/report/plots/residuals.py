"""One statement: what is left of ``x`` and ``y`` once the conditioning set is accounted for."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, StrMethodFormatter
from scipy.special import stdtrit

from dowhy_falsify.arrays import Floats, Ints, shuffled_rows
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import InputError
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import Findings
from dowhy_falsify.independence.auto.residuals import Side
from dowhy_falsify.independence.batch import TRIVIAL
from dowhy_falsify.report.phrases import given_clause, p_text
from dowhy_falsify.report.plots.canvas import (
    AS_TYPED,
    GREY,
    RED,
    SKY,
    Canvas,
    folded,
    legend,
    nothing,
    shortened,
    titled,
)

_MOST_POINTS = 1500


def of_row(findings: Findings, table: pd.DataFrame, canvas: Canvas, statement: int = 0) -> Axes:
    """``statement`` is a row of the table, by its index."""
    if table.empty:
        return nothing(canvas, "The graph claims no independence, so there is nothing to test.")
    if statement not in table.index:
        raise InputError(f"lmc has rows 0 to {len(table) - 1}. Name one; got statement={statement}.")
    row, data = table.loc[statement], findings.data
    index = data.names.index
    across, up, correlation = findings.residuals(
        Statement(index(row.x), index(row.y), tuple(map(index, row.given)))
    )
    if row.note == TRIVIAL or not (np.ptp(across.values) and np.ptp(up.values)):
        return nothing(canvas, "A variable is constant, or fixed by those given: nothing is left to draw.")
    ax = canvas(6.4, 4.8)
    if correlation is None:
        _scatter(ax, across.values, up.values, across.shown)
    else:
        _level_pairs(ax, correlation)
    labels = [_label(ax, axis, data, side, bool(row.given)) for axis, side in (("x", across), ("y", up))]
    x, y, *given = (
        shortened(name, 60) for name in (data.names[across.column], data.names[up.column], *row.given)
    )
    evidence = p_text(row.p_adjusted, "adjusted p") if len(table) > 1 else p_text(row.p_value)
    return titled(ax, f"{x} and {y}{given_clause(given)}\n{evidence}; {len(up.values):,} rows", *labels)


def _label(ax: Axes, axis: str, data: Dataset, side: Side, conditional: bool) -> str:
    """Name a category's levels along the axis, and return the axis's own label."""
    name, levels, shown = folded(data.names[side.column], 40), data.levels[side.column], side.shown
    if not levels:
        return f"{name} ({'residual, ' * conditional}in s.d.)"
    width = max(6, 55 // len(shown)) if axis == "x" else 20
    names = [folded(levels[code], width, 2 * width) for code in shown]
    (ax.set_xticks if axis == "x" else ax.set_yticks)(range(len(shown)), names, fontsize="small", **AS_TYPED)
    present = len(np.unique(side.values))
    return f"{name} (the {len(shown)} commonest of {present} levels)" if present > len(shown) else name


def _scatter(ax: Axes, x: Floats, y: Floats, shown: Ints) -> None:
    """If the statement holds, the means lie on the zero line."""
    rng = np.random.default_rng(0)
    order = shuffled_rows(np.array([x, y]).round(9), rng)
    x, y = x[order], y[order]
    if levels := len(shown):
        kept = np.isin(x, shown)
        x, y = np.searchsorted(shown, x[kept]).astype(float), y[kept]
    # Tied values share a group.
    cuts = np.quantile(x, np.linspace(0, 1, min(10, max(2, len(x) // 20)) + 1)[1:-1])
    group = x if levels else np.searchsorted(cuts.round(6), x.round(6))
    dots = x + rng.uniform(-0.3, 0.3, len(x)) if levels else x
    label = "rows" if len(order) <= _MOST_POINTS else f"{min(len(x), _MOST_POINTS):,} random rows"
    alpha = 0.8 if len(x) < 300 else 0.5
    ax.plot(dots[:_MOST_POINTS], y[:_MOST_POINTS], "o", ms=4, mew=0, alpha=alpha, color=SKY, label=label)
    groups = pd.DataFrame({"x": x, "y": y}).groupby(group)
    means, margin = groups.mean(), stdtrit(groups.size() - 1, 0.975) * groups.y.sem()
    ax.errorbar(
        means.x, means.y, margin, fmt="s" if levels else "s-", ms=5, color=RED, label="mean, 95% interval"
    )
    ax.axhline(0, color=GREY, linestyle="--", linewidth=1, label="if independent")
    for axis, scale, values in (
        (ax.xaxis, ax.set_xscale, [0] if levels else x),
        (ax.yaxis, ax.set_yscale, y),
    ):
        if np.abs(values).max() > 6:  # a few outliers would squash everything else
            scale("asinh")
            axis.set_major_locator(FixedLocator([-50, -20, -10, -5, -2, -1, 0, 1, 2, 5, 10, 20, 50]))
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_locator(FixedLocator([]))
    legend(ax, 50)


def _level_pairs(ax: Axes, correlation: Floats) -> None:
    """Two categories have no residuals, and their raw counts would ignore the conditioning set.

    Their levels' indicators do have residuals, so we show how those correlate.
    """
    limit = np.clip(1.4 * np.abs(correlation).max(), 0.3, 1)  # so that noise stays pale
    edges = (np.arange(count + 1) - 0.5 for count in correlation.shape[::-1])
    mesh = ax.pcolormesh(*edges, correlation, cmap="PuOr_r", vmin=-limit, vmax=limit)
    for (row, column), value in np.ndenumerate(correlation):
        ink = "white" if abs(value) > 0.6 * limit else "black"
        ax.text(column, row, f"{value:z.2f}", ha="center", va="center", color=ink, fontsize="small")
    ax.figure.colorbar(mesh, ax=ax, label="Partial correlation of two levels (0 if independent)")
