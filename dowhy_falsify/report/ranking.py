"""The result of `compare_graphs`."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from dowhy_falsify.io.problem import Problem
from dowhy_falsify.repair.estimands import Estimand
from dowhy_falsify.repair.estimates import Estimate
from dowhy_falsify.repair.rivals import Ranking
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.estimates import effect_title, estimate_table, estimate_text, estimates_caveat
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import Section, evidence, given_clause, input_notes, itemised
from dowhy_falsify.report.plots import Picture, statements
from dowhy_falsify.report.tables import independence_table, pair_table
from dowhy_falsify.words import counted, listed


class RankingResult(Report):
    """Rival graphs, ranked on one table.

    Attributes
    ----------
    best : list
        The names of the graphs that the data cannot tell from the top one.
    table : pandas.DataFrame
        One row per ``graph``, the best first: its ``rank``, whether it is among the ``best``, its ``cost``,
        the ``n_pairs`` that it calls unlinked, the ``n_contradicted`` among those, its ``misfit``, and the
        graphs that it is ``equivalent`` to. With a treatment and an outcome, the columns of an estimate
        follow.
    differences : pandas.DataFrame
        The statements that tell the graphs apart, the worst first, with the graphs that they are
        ``claimed_by``.
    too_little_tested : bool
        Whether a large share of some graph's statements went untested or had no power.
    treatment, outcome, alpha, n_rows, notes
    """

    json_keys = (
        "best",
        "table",
        "differences",
        "too_little_tested",
        "treatment",
        "outcome",
        "alpha",
        "n_rows",
        "notes",
    )
    _title = "Rival causal graphs compared on data"

    def __init__(
        self,
        names: list[Hashable],
        problems: Sequence[Problem],
        found: Ranking,
        alpha: float,
        ends: tuple[int, int] | None,
        effects: Sequence[tuple[Estimand | None, Estimate]],
        notes: list[str],
    ) -> None:
        data, pairs = problems[0].data, [pair_table(independence_table(own, alpha)) for own in found.findings]
        self.alpha, self.n_rows, self._effect_title = (
            alpha,
            data.n_rows,
            effect_title(data, *ends) if ends else "",
        )
        self.treatment, self.outcome = (data.names[ends[0]], data.names[ends[1]]) if ends else (None, None)
        self.too_little_tested = any(own.thin(alpha) for own in found.findings)
        table = pd.DataFrame(
            {
                "graph": pd.Series(names, dtype=object),
                "rank": pd.Series(found.costs.round(6)).rank(method="min").astype(int),
                "best": found.best,
                "cost": found.costs,
                "n_pairs": [len(own) for own in pairs],
                "n_contradicted": [int(own.contradicted.sum()) for own in pairs],
                "misfit": [own.misfit for own in found.findings],
                "equivalent": [
                    tuple(compress(names, row)) for row in found.equivalent & ~np.eye(len(names), dtype=bool)
                ],
            }
        )
        table = table.join(estimate_table(effects, data.names)) if effects else table
        self.table = table.sort_values("rank", kind="stable").reset_index(drop=True)
        self.best = self.table.graph[self.table.best].tolist()
        claimed = np.fromiter((tuple(compress(names, own)) for own in found.implied.T), dtype=object)
        self.differences = independence_table(found.differences, alpha, claimed_by=claimed)
        unobserved = {name: why for own in problems for name, why in own.unobserved.items()}
        self.notes = [*input_notes(data, unobserved), *notes]
        if partly := [
            name
            for name in data.names[: data.n_variables]
            if not all(name in own.columns for own in problems)
        ]:
            self.notes.append(f"Not in every graph, and so left out of the ranking: {listed(partly, 12)}.")

    def _sections(self) -> list[Section]:
        top, n_best = self.table.iloc[0], len(self.best)
        head = f"Best: {self.best[0]}." if n_best == 1 else f"The data cannot tell {listed(self.best)} apart."
        head += f" {'They are' if n_best > 1 else 'It is'} clearly ahead of the rest." * (
            n_best < len(self.table)
        )
        if top.n_contradicted:
            head += f" Yet the data contradict even {top.graph}."
        elif not top.n_pairs:
            head += f" But {top.graph} claims nothing, and so would fit any table."
        head += " Too little could be checked to rely on this." * self.too_little_tested
        ranks = [
            f"{row.rank}. {row.graph}: {row.n_contradicted:,} of {counted(row.n_pairs, 'unlinked pair')} "
            f"contradicted (cost {row.cost:.1f})"
            + f"; claims the same as {listed(row.equivalent)}, so no data can choose"
            * bool(row.equivalent)
            for row in self.table.itertuples()
        ]
        telling = pair_table(self.differences)
        lines = (
            f"{row.x} and {row.y}{given_clause(row.given)} are "
            f"{'linked' if row.contradicted else 'not shown to be linked'} ({evidence(row)}), which counts "
            f"{'against' if row.contradicted else 'for'} {listed(row.claimed_by)}"
            for row in telling.itertuples()
        )
        estimates: Section = []
        if self._effect_title:
            items = [f"{row.graph}: {estimate_text(row)}." for row in self.table.itertuples()]
            estimates = [self._effect_title, items, *estimates_caveat(self.table)]
        cost = (
            "The cost is the evidence against a graph's claims, plus a price for each pair about which it "
            "claims nothing."
        )
        return [
            [head, ranks],
            itemised("What tells them apart:", lines, len(telling), "differences", 6),
            estimates,
            [f"{cost} {counted(self.n_rows, 'row')}.", *self.notes],
        ]

    def _pictures(self) -> dict[str, Picture]:
        tested = self.differences[self.differences.p_value.notna()]
        draw = partial(statements.worst_statements, tested, self.alpha)
        return {
            "statements": Picture(
                draw, "What tells them apart", "Some of the graphs claim each of these, and others do not."
            )
        }

    def _tables(self) -> list[Table]:
        return [Table("Ranking", lambda: self.table), Table("Differences", lambda: self.differences)]
