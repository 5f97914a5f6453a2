"""Estimates as a table, and in words."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.repair.estimands import FRONT_DOOR, INSTRUMENT, NO_PATH, Estimand
from dowhy_falsify.repair.estimates import Estimate
from dowhy_falsify.words import listed

_WEAK = 10  # a first-stage F below this marks weak instruments (Staiger and Stock 1997)


def estimate_table(
    effects: Sequence[tuple[Estimand | None, Estimate]], names: Sequence[Hashable], **first: Any
) -> pd.DataFrame:
    """``first`` holds the leading columns."""
    rows = []
    for estimand, estimate in effects:
        method, *sets = estimand or ("", (), ())
        adjusted, through = (tuple(names[z] for z in own) for own in sets)
        rows.append((None if method in ("", NO_PATH) else adjusted, *estimate, method, through))
    table = pd.DataFrame(rows, columns=["adjustment_set", *Estimate._fields, "method", "through"])
    return pd.concat(
        [pd.DataFrame({key: pd.Series(own, dtype=object) for key, own in first.items()}), table], axis=1
    )


def effect_title(data: Dataset, treatment: int, outcome: int) -> str:
    cause, effect = data.levels[treatment], data.levels[outcome]
    change, target = data.names[treatment], data.names[outcome]
    if cause is None:
        change = f"one more unit of {change}"
    elif len(cause) == 2:
        change = f"{change} = {cause[1]} against {cause[0]}"
    return (
        f"Effect of {change} on "
        f"{f'the chance of {target} = {effect[1]}' if effect and len(effect) == 2 else target}:"
    )


def method_text(row: Any) -> str:
    adjusting = f"adjusting for {listed(row.adjustment_set, 20) or 'nothing'}"
    if row.method == INSTRUMENT:
        weak = ", which is weak" * bool(row.first_stage_f < _WEAK)
        strength = f" (first-stage F = {row.first_stage_f:.3g}{weak})" * (not math.isnan(row.first_stage_f))
        return (
            f"with {listed(row.through)} as instrument{'s' * (len(row.through) > 1)}{strength}, {adjusting}"
        )
    return (
        f"through the front door {listed(row.through)}, {adjusting}"
        if row.method == FRONT_DOOR
        else adjusting
    )


def estimate_text(row: Any) -> str:
    if row.adjustment_set is None:
        return f"{'not estimated' if math.isnan(row.estimate) else '0'}, as {row.note}"
    if row.note:
        return f"identified {'by ' * (not row.through)}{method_text(row)}, but not estimated ({row.note})"
    return f"{row.estimate:.3g} ({row.low:.3g} to {row.high:.3g}), {method_text(row)}"


def estimates_caveat(table: pd.DataFrame) -> list[str]:
    line = (
        "These are linear regressions. Each 95% interval takes its graph as right and the effects as linear."
    )
    return [line] * bool(table.low.notna().any())
