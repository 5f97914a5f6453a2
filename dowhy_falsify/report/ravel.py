"""The result of `ravel_pc` and `ravel_mb`."""

import math
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.discovery.plan import Plan
from dowhy_falsify.discovery.ravel import Discovery
from dowhy_falsify.discovery.search import Search, Stage
from dowhy_falsify.independence.batch import TRIVIAL
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import Section, input_notes, p_text
from dowhy_falsify.report.plots import Picture, graphs
from dowhy_falsify.report.plots.canvas import BLUE, GREY
from dowhy_falsify.report.tables import link_table
from dowhy_falsify.words import counted, listed

_CORRECTIONS = {
    "holm": "Holm's correction",
    "bonferroni": "Bonferroni's correction",
    "rademacher": "the Rademacher bound",
}


class RavelResult(Report):
    """The variables that the data show to be next to a target. Print it for a summary in words.

    Attributes
    ----------
    target : column name
    kind : {"neighbours", "boundary"}
    variables : set
        Everything that was kept: ``neighbours``, and for a boundary ``spouses`` too.
    neighbours, spouses : set
    guarantee : str
        The bound on false discoveries, and what it assumes.
    table : pandas.DataFrame
        One row per candidate ``variable``, the kept ones first: ``kept``, ``role`` ("neighbour", "spouse" or
        ""), and the set ``given`` with the largest ``p_value``, with its ``p_adjusted``, ``strength``,
        ``n_rows`` and ``note``. The search leaves a candidate at the first set with a p-value above
        ``alpha``: ``given`` is then the set that separated it. Under the Rademacher bound, ``mean``, ``low``
        and ``high`` replace the p-values and the strength. A boundary repeats these figures, prefixed
        ``spouse_``, for the test given all other columns, and ``via`` holds a spouse's shared neighbours.
    alpha : float
    correction, test : str
    statistic : str or None
    margin : float or None
        Half the width of the Rademacher intervals.
    max_parents : int
        Every set of up to this many columns was tried.
    exhaustive : bool
        Whether that is every set.
    n_rows : int
    column_types : dict
    left_out : dict
        The columns that were not used, each with the reason.
    notes : list of str
    """

    json_keys = (
        *("target", "kind", "variables", "neighbours", "spouses", "guarantee", "alpha", "correction"),
        *("test", "statistic", "margin", "max_parents", "exhaustive", "n_rows", "column_types", "left_out"),
        *("notes", "table"),
    )
    _title = "Local discovery with RAveL"

    def __init__(
        self, search: Search, found: Discovery, correction: str, statistic: str | None, margin: Any
    ) -> None:
        data, test, names = search.data, search.engine.test, search.data.names
        self.target = names[found.target]
        self.kind = "neighbours" if found.second is None else "boundary"
        self.neighbours = {names[x] for x in found.first.kept}
        self.spouses = {names[x] for x in found.spouses}
        self.variables = self.neighbours | self.spouses
        self.alpha, self.correction, self.test = search.level, correction, test.name
        self.statistic, self.margin = statistic, margin
        self.max_parents, self.exhaustive = search.plan.size, search.plan.exhaustive
        self.n_rows, self.left_out, self.column_types = data.n_rows, data.left_out, data.types
        self.table = self._candidates(found, names)
        wrong = "not a neighbour" if self.kind == "neighbours" else "outside the Markov boundary"
        self.guarantee = (
            f"The chance that any variable reported is {wrong} of {self.target} is at most "
            f"{100 * self.alpha:g}% (the family-wise error rate, by {_CORRECTIONS[correction]}). "
            f"This assumes {test.assumes}. {search_text(search.plan)} "
            f"A variable that is absent is not shown to be unrelated to {self.target}."
        )
        self.notes = [*input_notes(data, self.left_out), *self._caveats(found), *test.remarks]
        self._what = "Neighbours" if self.kind == "neighbours" else "Markov boundary"
        self._colour = BLUE if self.variables else GREY

    def _candidates(self, found: Discovery, names: Sequence[Hashable]) -> pd.DataFrame:
        table, roles = self._figures(found.first), dict.fromkeys(found.first.kept, "neighbour")
        roles |= dict.fromkeys(found.spouses, "spouse")
        table.insert(0, "variable", np.fromiter((names[x] for x in table.index), dtype=object))
        table.insert(1, "kept", [x in roles for x in table.index])
        table.insert(2, "role", [roles.get(x, "") for x in table.index])
        if found.second is not None:
            table = table.join(
                self._figures(found.second).drop(columns=["given", "n_rows"]).add_prefix("spouse_")
            )
            table["spouse_note"] = table.spouse_note.fillna("")
            via = (tuple(names[child] for child in found.spouses.get(x, ())) for x in table.index)
            table["via"] = np.fromiter(via, dtype=object)
        rank = zip(
            ~table.kept, table.role, (link.weakness for link in found.first.links), table.index, strict=True
        )
        return table.loc[[x for *_, x in sorted(rank)]].reset_index(drop=True)

    def _figures(self, stage: Stage) -> pd.DataFrame:
        """Indexed by the candidate's column."""
        table, found = link_table(stage), stage.findings.outcomes
        shown = ["strength", "p_value", "p_adjusted"]
        if self.margin is not None:
            mean, shown = found.sign * found.strength, ["mean", "low", "high"]
            table = table.assign(mean=mean, low=mean - self.margin, high=mean + self.margin)
        return table[["given", *shown, "n_rows", "note"]].set_axis([s.y for s in stage.findings.statements])

    def _caveats(self, found: Discovery) -> list[str]:
        lines = []
        if lost := untestable_text(found.first, "{y}"):
            lines.append(
                ("" if self.variables else "The result may be empty only for want of a test. ")
                + f"Dropped because a set could not be tested, which counts as p = 1: {lost}. Pass a smaller "
                "max_parents, leave out columns with many gaps or levels, or bring more rows."
            )
        if self.spouses:
            lines.append(
                "A spouse is in the boundary, but may be a neighbour whose link could not be established."
            )
        dropped = self.table[~self.table.kept].sort_values("variable", key=lambda names: names.map(str))
        if found.second is not None and len(
            blind := dropped.variable[dropped.spouse_note.str.match("untestable|holds")]
        ):
            lines.append(
                "The spouse test conditions on all other columns, which left nothing to test for "
                f"{listed(blind)}. Spouses may be missing: bring fewer columns or more rows."
            )
        if len(faint := dropped.variable[dropped.note == "negligible"]):
            lines.append(
                f"Dropped because some set leaves only a negligible link: {listed(faint)}. See min_strength."
            )
        if len(fixed := dropped.variable[dropped.note == TRIVIAL]):
            lines.append(
                f"Dropped because other columns fix them or {self.target} exactly, so the data cannot tell "
                f"which is the neighbour: {listed(fixed)}. Leave out columns that are computed from others."
            )
        if self.margin is not None and not self.variables:
            lines.append(
                f"The intervals reach {self.margin:.2g} to either side of means that lie between -1 and 1. "
                "The "
                'Rademacher bound needs many rows; correction="holm" finds more.'
            )
        return lines

    def _sections(self) -> list[Section]:
        kept = self.table[self.table.kept]
        found: Section = [
            f"{self._what} of {self.target}: {listed(kept.variable, 20) or 'none established'}."
        ]
        if len(kept):
            found.append([f"{row.variable}: {self._evidence(row)}" for row in kept.itertuples()])
        figures = (
            f"{counted(len(self.table), 'candidate')}; test: {self.test}; {counted(self.n_rows, 'row')}."
        )
        return [found, [self.guarantee], [figures, *self.notes]]

    def _evidence(self, row: Any) -> str:
        role, prefix = (
            (f"spouse, next to {listed(row.via)}", "spouse_") if row.role == "spouse" else (row.role, "")
        )
        if self.margin is None:
            return (
                f"{role} ({link_text(*(getattr(row, prefix + key) for key in ('strength', 'p_adjusted')))})"
            )
        return f"{role} (interval {getattr(row, prefix + 'low'):.3f} to {getattr(row, prefix + 'high'):.3f})"

    def _pictures(self) -> dict[str, Picture]:
        draw = partial(graphs.neighbourhood, self.target, self.table, self._what, self.alpha)
        caption = "A line has no direction: a neighbour may be a cause or an effect."
        return {"graph": Picture(draw, "The neighbourhood", caption)}

    def _tables(self) -> list[Table]:
        explanation = (
            "Under given is the set that separated a candidate from the target or, if none did, the one "
            "that came closest."
        )
        return [Table("Candidates", lambda: self.table, explanation)]


def search_text(plan: Plan) -> str:
    """What "neighbour" rests on, given the sets that were tried."""
    if plan.exhaustive:
        return (
            'The search was exhaustive. Where common causes are hidden, "neighbour" means only that no set '
            "of columns separates the two."
        )
    return (
        f"The search tried every set of up to {counted(plan.size, 'column')}, so calling a variable a "
        "neighbour also assumes that no common cause is hidden and that no variable has more than "
        f"{counted(plan.size, 'parent')}."
        + " It also tried likely larger sets, which guards against more parents but proves nothing."
        * bool(plan.n_likely)
    )


def untestable_text(stage: Stage, form: str) -> str:
    """``a and b (the reason)``, or nothing if every link was tested. ``form`` names a pair's x and y."""
    found, names = stage.findings.outcomes, stage.findings.data.names
    lost = [
        form.format(x=names[x], y=names[y]) for x, y, _ in compress(stage.findings.statements, ~found.tested)
    ]
    return f"{listed(dict.fromkeys(lost))} ({found.note[~found.tested][0]})" if lost else ""


def link_text(strength: float, p_adjusted: float) -> str:
    return ("" if math.isnan(strength) else f"strength {strength:.2f}; ") + p_text(p_adjusted, "adjusted p")
