"""Findings as tidy tables: the one place where indices become names again."""

from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Ints
from dowhy_falsify.checks.cause_effect import CauseEffect
from dowhy_falsify.discovery.search import Stage
from dowhy_falsify.independence import Findings


def independence_table(findings: Findings, level: float, **more: Any) -> pd.DataFrame:
    """Claims of independence: contradicted ones first, then violated ones, the strongest leading each."""
    found = findings.outcomes
    violated, contradicted = found.plain_p <= level, findings.established(level)
    # Rounded, so that rounding errors cannot reorder statements of equal strength.
    order = np.lexsort([found.p_value, -found.strength.round(9), ~violated, ~contradicted, ~found.tested])
    return statement_table(
        findings,
        order,
        violated=violated,
        contradicted=contradicted,
        negligible=(findings.p_adjusted <= level) & ~contradicted,
        sign=found.sign.astype(int),
        **more,
    )


def dependence_table(findings: Findings, level: float) -> pd.DataFrame:
    """Claims of dependence, violated where the data show none: the least supported first."""
    found = findings.outcomes
    order = np.lexsort([found.strength.round(9), -found.p_value.round(9)])
    return statement_table(findings, order, violated=found.p_value > level)


def cause_effect_table(found: CauseEffect, level: float) -> pd.DataFrame:
    """The graph's unconfounded cause-effect pairs, violated where they look confounded or independent."""
    link, screening = found.dependence, found.screening
    violated = (link.outcomes.p_value > level) | (screening.outcomes.p_value <= level)
    table = statement_table(
        link,
        np.lexsort([screening.outcomes.p_value, ~violated]),
        confounding_strength=screening.outcomes.strength,
        confounding_p_value=screening.outcomes.p_value,
        confounding_p_adjusted=screening.p_adjusted,
        violated=violated,
    )
    return table.drop(columns="given").rename(columns={"x": "cause", "y": "effect"})


def link_table(stage: Stage) -> pd.DataFrame:
    """The weakest links of a search, in which a set that could not be tested counts as p = 1."""
    found = stage.findings.outcomes
    note = np.where(found.tested, found.note, "untestable: " + found.note)
    note[stage.findings.negligible & (found.p_value <= 0.05)] = "negligible"
    p_value = np.nan_to_num(found.p_value, nan=1)
    return statement_table(stage.findings, p_value=p_value, p_adjusted=stage.p_adjusted, note=note)


def statement_table(findings: Findings, order: Ints | slice = slice(None), **more: Any) -> pd.DataFrame:
    """The columns that every table of statements has. ``more`` adds to them, or replaces some."""
    found, names = findings.outcomes, findings.data.names
    x, y, given = zip(*findings.statements, strict=True) if findings.statements else ((), (), ())
    named = np.fromiter(names, dtype=object)
    named_sets = {members: tuple(names[z] for z in members) for members in set(given)}
    low, high = found.interval()
    columns = {
        "x": named[np.array(x, dtype=int)],
        "y": named[np.array(y, dtype=int)],
        "given": np.fromiter(map(named_sets.get, given), dtype=object),
        "strength": found.strength,
        "strength_low": low,
        "strength_high": high,
        "p_value": found.p_value,
        "p_adjusted": findings.p_adjusted,
        "n_rows": found.n_rows,
    } | more
    columns["note"] = columns.pop("note", found.note)
    return pd.DataFrame({name: column[order] for name, column in columns.items()}, copy=False)


def pair_table(statements: pd.DataFrame) -> pd.DataFrame:
    """The first row for each pair. A graph may claim both that x is independent of y and that y is of x."""
    pairs = pd.Series(
        list(map(frozenset, zip(statements.x.tolist(), statements.y.tolist(), strict=True))), dtype=object
    )
    return statements[~pairs.duplicated().to_numpy()].reset_index(drop=True)
