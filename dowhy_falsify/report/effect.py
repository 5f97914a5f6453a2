"""The result of `check_effect`."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

import pandas as pd

from dowhy_falsify.independence import Findings, IndependenceTest
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.repair.estimands import ADJUSTMENT, FRONT_DOOR, INSTRUMENT, Estimand
from dowhy_falsify.repair.space import Edge, ends
from dowhy_falsify.repair.threats import EffectCheck
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.estimates import effect_title, estimate_table, estimate_text, estimates_caveat
from dowhy_falsify.report.evidence import caveats, contradictions, lead
from dowhy_falsify.report.html import Table
from dowhy_falsify.report.phrases import Section
from dowhy_falsify.report.plots import Picture, graphs
from dowhy_falsify.report.plots.canvas import BLUE, GREY, RED
from dowhy_falsify.report.tables import independence_table, pair_table
from dowhy_falsify.words import arrow, counted, listed

_THREAT_COLUMNS = ["explanation", "action", "source", "target", "x", "y", "given", "strength", "p_adjusted"]


class EffectResult(Report):
    """Whether what the data contradict matters for one estimate.

    Attributes
    ----------
    status : {"unaffected", "at_risk", "not_identified"}
    treatment, outcome : node names
    method : {"adjustment", "instrument", "front door", "no path", ""}
    adjustment_set : tuple or None
        The one under review; for an instrument or a front door, what it is conditioned on.
    instruments, mediators : tuple
    first_stage_f : float
        The instruments' strength. Below about 10 they are weak.
    estimates : pandas.DataFrame
        ``graph`` is "given", "safe", or the explanation under which the effect is estimated. The other
        columns are ``adjustment_set``, ``estimate``, ``low``, ``high``, ``n_rows``, ``note``,
        ``first_stage_f``, ``method`` and ``through``, which holds instruments or mediators.
    threats : pandas.DataFrame
        One row per edit of each ``explanation`` that makes the estimand invalid. ``action`` is "add",
        "reverse" or "confound", from ``source`` to ``target``. It explains the link of ``x`` and ``y`` given
        ``given``.
    safe_set : tuple or None
        If there are threats, an adjustment set that is valid under the graph and under every explanation.
    assumptions : list of str
        What the estimand needs and no data can check.
    pairs, contradicted, too_little_tested, graph, alpha, test, n_rows, notes
        As in `FalsificationResult`.
    """

    json_keys = (
        *(
            "status",
            "treatment",
            "outcome",
            "method",
            "adjustment_set",
            "instruments",
            "mediators",
            "first_stage_f",
        ),
        *("estimates", "threats", "safe_set", "assumptions", "contradicted", "too_little_tested", "pairs"),
        *("alpha", "test", "n_rows", "notes"),
    )
    _title = "An estimate checked against data"

    def __init__(
        self, problem: Problem, findings: Findings, found: EffectCheck, alpha: float, test: IndependenceTest
    ) -> None:
        self._problem, self._findings, self._found, self._most_rows = problem, findings, found, test.most_rows
        names = problem.names
        self.status, self.treatment, self.outcome = found.status, names[found.treatment], names[found.outcome]
        self.graph, self.alpha, self.test, self.n_rows = problem.graph, alpha, test.name, problem.data.n_rows
        self.pairs = pair_table(independence_table(findings, alpha))
        self.contradicted, self.too_little_tested = bool(self.pairs.contradicted.any()), findings.thin(alpha)
        labels, effects, rows = ["given"], [(found.estimand, found.estimate)], []
        for threat in found.threats:
            edits = [self._edit(edit) for edit in threat.edits]
            labels.append(listed(map(_edit_text, edits), 3) or "the graph as it stands")
            effects.append((threat.estimand, threat.estimate))
            link: tuple[object, ...] = (None, None, (), float("nan"), float("nan"))
            if (i := threat.statement) is not None:
                x, y, given = findings.statements[i]
                link = (
                    names[x],
                    names[y],
                    tuple(names[z] for z in given),
                    findings.outcomes.strength[i],
                    findings.p_adjusted[i],
                )
            rows += [(labels[-1], *edit, *link) for edit in edits or [("", None, None)]]
        if found.safe is not None:
            labels.append("safe")
            effects.append((Estimand(ADJUSTMENT, found.safe[0]), found.safe[1]))
        self.threats = pd.DataFrame(rows, columns=_THREAT_COLUMNS)
        self.estimates = estimate_table(effects, names, graph=labels)
        own = self.estimates.iloc[0]
        self.method, self.adjustment_set, self.first_stage_f = (
            own.method,
            own.adjustment_set,
            float(own.first_stage_f),
        )
        self.instruments, self.mediators = (
            own.through * (own.method == kind) for kind in (INSTRUMENT, FRONT_DOOR)
        )
        self.safe_set = None if found.safe is None else self.estimates.adjustment_set.iloc[-1]
        self.assumptions, self.notes = self._assumptions(), caveats(problem, findings, alpha, test)
        self._colour = (
            RED if found.threats else BLUE if found.estimand and not self.too_little_tested else GREY
        )

    def _edit(self, edit: Edge) -> tuple[str, Hashable, Hashable]:
        source, target = (self._problem.names[end] for end in ends(edit))
        if self._problem.indexed.has_edge(*edit[::-1]):
            return "reverse", target, source
        return "confound" if edit[0] < 0 else "add", source, target

    def _assumptions(self) -> list[str]:
        t, y, through = self.treatment, self.outcome, listed(self.instruments + self.mediators)
        if self._found.estimand is None:
            return []
        beyond = f", other than through {listed(self.adjustment_set, 3)}" if self.adjustment_set else ""
        lines = {
            ADJUSTMENT: [f"No hidden cause affects both {t} and {y}{beyond}.", f"{y} does not cause {t}."],
            INSTRUMENT: [
                f"{through} affects {y} only through {t}, and shares no hidden cause with it{beyond}.",
                f"The effect is the same for all, or else it is that for those whose {t} the instrument "
                "moves.",
            ],
            FRONT_DOOR: [
                f"{t} affects {y} only through {through}.",
                f"No hidden cause links {through} to {t} or to {y}.",
            ],
        }.get(self.method, [f"No effect of {t} on {y} is too faint for these rows to show."])
        if self.adjustment_set:
            lines.append(f"What is adjusted for is measured without error, and is no effect of {t}.")
        return lines + ["The effect among the selected rows is the one that you want."] * bool(
            self._problem.scope.selected
        )

    def chief_threats(self) -> pd.DataFrame:
        """Of the explanations that call for one estimand, just the first."""
        first = self.estimates.iloc[1:].drop_duplicates(["adjustment_set", "method", "through"])
        return self.threats[self.threats.explanation.isin(first.graph)]

    def conclusion(self) -> str:
        """The answer in a sentence or two."""
        what, given = f"The estimated effect of {self.treatment} on {self.outcome}", self.estimates.iloc[0]
        if self.status == "not_identified":
            return (
                f"The effect of {self.treatment} on {self.outcome} is NOT IDENTIFIED in this graph: "
                f"{given.note}."
            )
        if self.status == "at_risk":
            others = self.estimates.iloc[1:].estimate
            span = listed(dict.fromkeys(f"{own:.3g}" for own in (others.min(), others.max()))).replace(
                " and ", " to "
            )
            moves = [
                f"moves from {given.estimate:.3g} to {'anywhere from ' * (' to ' in span)}{span}"
            ] * bool(others.notna().any() and pd.notna(given.estimate))
            lost = ["cannot be identified at all"] * bool((self.estimates.method == "").any())
            why = (
                "under explanations that fit"
                if self.threats.action.all()
                else "the graph itself does not support its estimand, and"
            )
            return f"{what} is AT RISK: {why}, it {' or '.join(moves + lost) or 'needs another estimand'}."
        if self.too_little_tested:
            return f"{what} is unaffected by the little that could be checked, which is no reassurance."
        by = (
            "by that: it stays valid under every explanation that fits"
            if self.contradicted
            else "by anything that the data show"
        )
        return f"{what} is UNAFFECTED {by}. That does not make it unbiased."

    def details(self) -> list[Section]:
        """The estimates, and what they assume."""
        items, own = [], {"given": "given graph", "safe": "safe under every explanation"}
        alike = defaultdict(list)
        for row in self.estimates.itertuples():
            alike[own.get(row.graph), estimate_text(row)].append(row.graph)
        for (label, text), (first, *rest) in alike.items():
            more = rest[0] if len(rest) == 1 else f"{len(rest)} other explanations"
            explained = f"with {first}, or {more}" if rest else f"with {first}"
            items.append(f"{label or explained}: {text}.")
        title = effect_title(self._problem.data, self._found.treatment, self._found.outcome)
        none = ["No adjustment set was found that is safe under every explanation."] * (
            self.status == "at_risk" and self.safe_set is None
        )
        assumed: Section = ["No data can check that:", self.assumptions]
        return [[title, items, *none, *estimates_caveat(self.estimates)], assumed if self.assumptions else []]

    def _sections(self) -> list[Section]:
        figures = f"Test: {self.test}; level {self.alpha:g}; {counted(self.n_rows, 'row')}."
        return [
            [
                self.conclusion().replace(" by that:", " by what the data contradict:"),
                lead(self._findings, self.pairs, self.alpha),
            ],
            contradictions(self._problem, self.pairs, self._most_rows),
            *self.details(),
            [figures, *self.notes],
        ]

    def _pictures(self) -> dict[str, Picture]:
        draw = partial(
            graphs.contradictions,
            self.graph,
            self.pairs,
            (self.treatment, self.outcome),
            self.chief_threats(),
        )
        return {"graph": Picture(draw, "The graph", graphs.CAPTION)}

    def _tables(self) -> list[Table]:
        return [
            Table("Estimates", lambda: self.estimates, "Each has a 95% interval from low to high."),
            Table(
                "Threats",
                lambda: self.threats,
                "Each explains the link between x and y given the variables listed.",
            ),
            Table(
                "Pairs",
                lambda: self.pairs,
                "The graph claims that x is independent of y given the variables listed.",
            ),
        ]


def _edit_text(edit: tuple[str, Hashable, Hashable]) -> str:
    action, source, target = edit
    if action == "confound":
        return f"a hidden cause of {source} and {target}"
    return f"{arrow(source, target)} reversed" if action == "reverse" else f"an edge {arrow(source, target)}"
