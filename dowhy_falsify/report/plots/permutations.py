"""The given graph among its relabellings."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from dowhy_falsify.checks.falsification import Falsification
from dowhy_falsify.report.phrases import p_text
from dowhy_falsify.report.plots.canvas import BLUE, RED, SKY, Canvas, legend, nothing, titled

_BINS = 40


def histogram(found: Falsification, verdict: str, falsifiable: bool, canvas: Canvas) -> Axes:
    """The statistic that the verdict used."""
    given, n_statements = found.given, found.given.tested[0]
    if not n_statements:
        return nothing(canvas, "The graph claims no independence, so there is nothing to compare.")
    tally = found.scores
    hits = tally.no_worse_than(given, "misfit" if found.by_misfit else "share")
    if not found.by_misfit:
        values, own = tally.share, given.share[0]
        # Bins hold equally many possible counts, or the bars would show a pattern that is not there.
        step = -(-n_statements * max(np.ptp(np.append(values, own)), 1e-9) // _BINS)
        width, edge = step / n_statements, own + 0.5 / n_statements
        axis = "Share of statements violated"
    else:
        values, own, axis = tally.misfit, given.misfit[0], "Mean squared strength of the statements"
        width = max(np.ptp(np.append(values, own)), own / 2, 1e-6) / _BINS
        edge = values[hits].max(initial=own) + width / 1000  # ties fall on the given graph's side
    first, last = (np.array([min(values.min(), own), max(values.max(), own)]) - edge) // width
    bins = edge + width * np.arange(first, last + 2)

    ax = canvas(7.5, 3.6)
    labels = [
        f"fit as well: {hits.sum():,}",
        f"fit worse{', at least this much' * found.bounded}: {(~hits).sum():,}",
    ]
    bars = ax.hist(
        [values[hits], values[~hits]], bins.tolist(), stacked=True, color=[BLUE, SKY], label=labels
    )
    for bar in ax.containers[-2]:
        bar.set(hatch="////", edgecolor=SKY, linewidth=0)
    ax.axvline(own, color=RED, linewidth=2.5, label="the given graph")
    ax.set_xlim(max(bins[0] - 3 * width, min(bins[0], -width / 2)), min(bins[-1] + 3 * width, 1 + width / 2))
    ax.set_ylim(0, np.max(bars[0]) * 1.05)
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    legend(ax, 38)
    why = p_text(found.p_fit.value) + "; too many relabellings make the same claims" * (not falsifiable)
    return titled(ax, f"{verdict.capitalize()} ({why})", f"{axis} (lower is better)", "Relabellings")
