"""A result as HTML: a page that stands alone, or a card for a notebook."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from dowhy_falsify.report.phrases import p_text
from dowhy_falsify.report.plots import svg
from dowhy_falsify.words import arrow, listed


class Table(NamedTuple):
    title: str
    rows: Callable[[], pd.DataFrame | None]
    """Called only if the table is shown, since some are worked out on first use."""
    explanation: str = ""


def render(layout: str, result: Any, **parts: Any) -> str:
    sections = [section for section in result._sections() if section]
    return _templates().get_template(layout).render(result=result, sections=sections, **parts)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("dowhy_falsify.report")
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(entry=_entry, records=_records, svg=svg)
    return templates


def _records(table: pd.DataFrame, most: int) -> tuple[list[str], list[dict[str, Any]]]:
    """The columns worth showing, and the first rows. A strength's interval joins it in one cell."""
    rows = table.head(most).to_dict("records")
    columns = [name for name in table if name not in ("strength_low", "strength_high")]
    return [name for name in columns if any(_entry(row[name], name) for row in rows)], rows


def _entry(value: Any, column: str) -> str:
    match value:
        case _ if (
            column in ("x", "y", "source", "target", "variable", "cause", "effect") and value is not None
        ):
            return str(value)
        case tuple() if column == "flipped":
            return listed((arrow(*edge) for edge in value), 8)
        case bool():
            return "yes" if value else "no"
        case float() if math.isnan(value):
            return ""
        case float() if "p_" in column:
            return p_text(value, "").lstrip(" =")
        case float():
            return f"{value:.2f}" if "strength" in column else f"{value:.3g}"
        case int():
            return f"{value:,}"
        case tuple():
            return listed(value, 8) or ("nothing" if column == "adjustment_set" else "")
    return "" if value is None or value is pd.NA else str(value)
