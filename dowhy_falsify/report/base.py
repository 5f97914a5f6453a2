"""What every result can do: print and plot itself, and turn into JSON or HTML."""

import json
import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dowhy_falsify.report.html import Table, render
from dowhy_falsify.report.phrases import Section
from dowhy_falsify.report.plots import Picture, plot
from dowhy_falsify.report.plots.canvas import GREY


class Report(ABC):
    """A result whose JSON keys are the attributes named in ``json_keys``."""

    json_keys: ClassVar[tuple[str, ...]]
    _title: ClassVar[str]
    _colour = GREY
    notes: list[str]

    @abstractmethod
    def _sections(self) -> list[Section]:
        """The summary in plain words. The first paragraph is the headline, and the last section the notes."""

    @abstractmethod
    def _pictures(self) -> dict[str, Picture]:
        """By kind, the default first."""

    def _tables(self) -> list[Table]:
        """Those for the page. The first also goes on the card."""
        return []

    def __str__(self) -> str:
        return as_text(self._sections())

    def __repr__(self) -> str:
        return str(self)

    def to_json(self) -> str:
        """The result as JSON text. Keys are attribute names, a table is a list of rows, and NaN is null."""
        return json.dumps(_plain(self), allow_nan=False)

    def to_html(self) -> str:
        """One self-contained page, with the summary, pictures and tables, to send to a colleague.

        It has no script and loads nothing. Long tables are cut, and say so. Write it as UTF-8.

        Examples
        --------
        >>> from dowhy_falsify import falsify_graph
        >>> from dowhy_falsify.simulate import garden_example
        >>> right, wrong, data = garden_example()
        >>> "FALSIFIED" in falsify_graph(wrong, data).to_html()
        True
        """
        figures = sorted(self._pictures().items(), key=lambda item: item[0] != "graph")
        return render("page.html", self, figures=dict(figures), tables=self._tables())

    def _repr_html_(self) -> str:
        return render("card.html", self, tables=self._tables()[:1])

    def plot(self, kind: str | None = None, *, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the result. Nothing is shown or saved until you ask matplotlib to.

        Parameters
        ----------
        kind : str, optional
            The result of `falsify_graph` offers "histogram" (the default), "graph", "statements" and
            "residuals". Every other result has one picture.
        ax : matplotlib.axes.Axes, optional
            By default, a new figure of a size that suits the picture.
        **options
            ``most``, the number of statements or marked pairs to draw; ``most_nodes``, the number of nodes;
            ``statement``, the row of ``lmc`` whose residuals to draw.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from dowhy_falsify import falsify_graph
        >>> from dowhy_falsify.simulate import garden_example
        >>> right, wrong, data = garden_example()
        >>> ax = falsify_graph(wrong, data).plot("statements", most=3, ax=Figure().subplots())
        >>> len(ax.get_yticklabels())
        3
        """
        return plot(self._pictures(), kind, ax, options)


def as_text(sections: Sequence[Section]) -> str:
    """Folded for a terminal."""
    wrapper = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)

    def folded(text: str, first: str = "") -> str:
        wrapper.initial_indent, wrapper.subsequent_indent = first, " " * len(first)
        # NUL holds "p = 0.01" together on one line.
        return wrapper.fill(re.sub(" ([=<]) ", "\0\\1\0", text)).replace("\0", " ")

    def lines(part: str | list[str]) -> str:
        return folded(part) if isinstance(part, str) else "\n".join(folded(item, "  - ") for item in part)

    return "\n\n".join("\n".join(map(lines, section)) for section in sections if section)


def _plain(value: Any) -> Any:
    match value:
        case None | str() | bool() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Report():
            return {key: _plain(getattr(value, key)) for key in value.json_keys}
        case np.generic():
            return _plain(value.item())
        case list() | tuple():
            return [_plain(item) for item in value]
        case set() | frozenset():
            return _plain(sorted(value, key=str))
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case pd.DataFrame():
            columns = [_plain(value[name].tolist()) for name in value.columns]
            keys = [str(name) for name in value.columns]
            return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
        case nx.DiGraph():
            return {"nodes": _plain(set(value.nodes)), "edges": _plain(set(value.edges))}
    return None if value is pd.NA else str(value)
