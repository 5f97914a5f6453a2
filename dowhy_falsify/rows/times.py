"""Times as numbers, and which row lies some steps before another."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.errors import DataError

_TIME = re.compile(
    r"(?i)t|yr|year|quarter|month|week|day|date|period|wave|step|time(?:_?(?:stamp|step))?|datetime"
)
_OFF_STEP = 0.02  # of a step, as when months are written as years to three decimals


def is_time(name: Hashable, column: pd.Series) -> bool:
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    named = bool(_TIME.fullmatch(str(name)))
    if column.dtype.kind in "iufm":
        return named
    first = column.iloc[0]
    dated = hasattr(first, "toordinal") or re.match(r"\d{4}(?:-\d\d|Q\d)", str(first))
    return (
        bool(dated or (named and str(first).isdigit())) and not np.isnan(time_values(column.iloc[:50])).any()
    )


def time_values(column: pd.Series) -> Floats:
    """Numbers on which calendar months, and working days, are evenly spaced. NaN for what is no time."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return np.where(column.isna(), np.nan, column.array.asi8)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy()
    if column.dtype.kind != "M":
        numbers = pd.to_numeric(
            column.astype(object) if column.dtype.kind == "O" else column, errors="coerce"
        )
        if numbers.notna().any():
            return numbers.to_numpy(float, na_value=np.nan)
        if getattr(column.dtype, "ordered", False):
            return np.where(column.isna(), np.nan, column.cat.codes)
        text = column.astype(str).str.replace(
            r"Q([1-4])$", lambda match: f"-{3 * int(match[1]):02}", regex=True
        )
        column = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    local = pd.DatetimeIndex(column).tz_localize(None)
    if local.hasnans or (local - local.normalize()).nunique() > 1:
        return (column - column.min()).dt.total_seconds().to_numpy(float, na_value=np.nan)
    if local.day.nunique() == 1 or local.is_month_end.all():
        return (12 * local.year + local.month).to_numpy(float)
    days = local.to_numpy().astype("datetime64[D]")
    return (np.busday_count(days.min(), days) if (local.dayofweek < 5).all() else days - days.min()).astype(
        float
    )


def earlier_rows(times: Floats, unit: Ints, n_lags: int, name: Hashable) -> Ints:
    """For each lag from 1 up, the row so many steps before each row in its unit, or -1."""
    order = np.lexsort([times, unit])
    gaps = np.diff(times[order])[np.diff(unit[order]) == 0]
    if not gaps.all():
        raise DataError(
            f"Rows of one unit share a time in {name!r}, so a lag could mean either. Name the units with "
            "cluster= (--cluster on the command line), or keep one row for each time."
        )
    steps = gaps / (np.median(gaps[gaps < 1.5 * gaps.min()]) if len(gaps) else 1)
    if (
        not len(gaps)
        or np.abs(steps - steps.round()).max() > _OFF_STEP * steps.max() ** 0.5
        or np.mean(steps < 1.5) < 0.2
    ):
        raise DataError(
            f"The times in {name!r} have no common step, so a lag has no meaning. Resample to even steps, or "
            "pass time=None to take each row as one step."
        )
    jumps = np.full(len(times) - 1, n_lags + 1)
    jumps[np.diff(unit[order]) == 0] = np.minimum(steps.round(), n_lags + 1)
    ticks = np.cumsum([n_lags, *jumps])
    row_at, found = np.full(ticks[-1] + 1, -1), np.empty((n_lags, len(times)), dtype=int)
    row_at[ticks] = order
    found[:, order] = row_at[ticks - np.arange(1, n_lags + 1)[:, None]]
    return found
