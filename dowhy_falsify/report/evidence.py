"""What the data say of a graph's own statements, in words that several results share."""

from collections import Counter
from collections.abc import Hashable
from itertools import compress

import pandas as pd

from dowhy_falsify.independence import Findings, IndependenceTest
from dowhy_falsify.independence.batch import TRIVIAL
from dowhy_falsify.independence.findings import holm
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.report.phrases import Section, evidence, given_clause, input_notes, itemised, size_word
from dowhy_falsify.words import counted, listed


def lead(findings: Findings, pairs: pd.DataFrame, level: float) -> str:
    """What is contradicted and how strongly; and first of all, if little could be tested."""
    if pairs.empty:
        return "The graph claims no independence among its observed variables, so there is nothing to test."
    bad, several = pairs[pairs.contradicted], len(pairs) > 1
    claimed = f"the {f'{len(pairs):,} pairs' if several else 'one pair'} that the graph calls unlinked"
    thin = (
        f"Too little could be checked: {findings.blind(level).sum():,} of "
        f"{counted(len(findings.statements), 'statement')} went untested, or had too few independent rows "
        "to show even a moderate link."
    ) * findings.thin(level)
    if bad.empty:
        allowing = ", allowing for how the rows relate" * findings.data.relations.related
        return (
            f"{thin} None of the rest is contradicted."
            if thin
            else f"The data show no link in {claimed}{allowing}."
        )
    worst = bad.strength.max()
    size = (
        f"; {'the worst' if len(bad) > 1 else 'it'} is {size_word(worst)} ({worst:.2f})" if worst > 0 else ""
    )
    count = f"they show a link in {f'{len(bad):,} of ' * several}{claimed}"
    return f"The data contradict the graph: {count}{size}. {thin}".strip()


def contradictions(problem: Problem, pairs: pd.DataFrame, most_rows: float) -> Section:
    bad, n_rows = pairs[pairs.contradicted], problem.data.n_rows
    lines = (
        f"{row.x} and {row.y}{given_clause(row.given)} ({evidence(row)}"
        + f"; on {row.n_rows:,} of {n_rows:,} rows" * (row.n_rows < 0.95 * min(n_rows, most_rows))
        + ")"
        for row in bad.itertuples()
    )
    section = itemised(
        "The graph says that these are independent, but the data show a link:", lines, len(bad), "pairs", 5
    )

    def is_root(name: Hashable) -> bool:
        return not problem.dag.parents[problem.names.index(name)] & problem.scope.observed

    if section and not problem.scope.n_lags and all(map(is_root, {*bad.x, *bad.y})):
        section.append(
            "All of these lie among variables that have no cause in the graph. If you never meant to call "
            "those "
            'independent, pass correlated="roots".'
        )
    return section


def caveats(problem: Problem, findings: Findings, level: float, test: IndependenceTest) -> list[str]:
    """How the input was read, and what was found but not held against the graph."""
    found, names = findings.outcomes, findings.data.names

    def pairs_at(where: object) -> list[str]:
        pairs = (sorted(statement[:2]) for statement in compress(findings.statements, where))  # type: ignore[arg-type]
        return list(dict.fromkeys(f"{names[x]} with {names[y]}" for x, y in pairs))

    lines, significant = (
        input_notes(problem.data, problem.unobserved, problem.graph),
        findings.p_adjusted <= level,
    )
    lines += [
        f"The graph is taken to claim nothing among {listed(group, 12)}." for group in problem.correlated
    ]
    linked = set(pairs_at(findings.established(level)))
    would = (holm(found.plain_p) <= level) & ~(found.plain_strength < findings.min_strength) & ~significant
    if spared := [pair for pair in pairs_at(would) if pair not in linked]:
        because = (
            "Were the rows taken as they stand"
            if not problem.data.relations.plain
            else "Without a second look at the fit"
        )
        lines.append(
            f"{because}, {counted(len(spared), 'more pair')} would be contradicted: {listed(spared, 4)}."
            + " If what the rows share is a cause, the graph may lack it." * problem.data.relations.related
        )
    if faint := [pair for pair in pairs_at(significant & findings.negligible) if pair not in linked]:
        lines.append(
            f"Linked, but negligibly (strength below {findings.min_strength:g}): {listed(faint, 4)}."
        )
    if (
        findings.established(level) & (found.n_rows < 0.95 * min(problem.data.n_rows, test.most_rows))
    ).any() and not problem.scope.n_lags:
        lines.append(
            "Some links were found on fewer rows. Gaps that follow something which was not recorded can "
            "create a link."
        )
    for why, count in Counter(found.note[~found.tested]).most_common(5):
        lines.append(f"{counted(count, 'statement')} left untested, counting neither way: {why}.")
    if n_trivial := int((found.note == TRIVIAL).sum()):
        lines.append(f"For {counted(n_trivial, 'statement')}, independence {TRIVIAL}.")
    return [*lines, *test.remarks]
