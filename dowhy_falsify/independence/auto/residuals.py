"""One statement as the test sees it, for a picture."""

from typing import NamedTuple

import numpy as np

from dowhy_falsify.arrays import Floats, Ints, standardised
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence.auto.columns import prepare
from dowhy_falsify.independence.auto.given import Given, Pattern
from dowhy_falsify.independence.auto.regression.basis import Basis
from dowhy_falsify.independence.auto.regression.fit import numeric_fit

MOST_LEVELS = 10


class Side(NamedTuple):
    """One variable on the statement's complete rows."""

    column: int
    values: Floats
    """Standardised residuals, or the codes of a category."""
    shown: Ints
    """A category's commonest codes."""


class Residuals(NamedTuple):
    """If just one variable is a category, it is ``across``."""

    across: Side
    up: Side
    correlation: Floats | None
    """For two categories, between the residuals of their shown levels' indicators."""


def residuals(data: Dataset, statement: Statement) -> Residuals:
    x, y, given = statement
    rows = data.complete([x, y, *given])
    columns = [prepare(data.values[z, rows], data.levels[z] is not None) for z in given]
    basis = Basis(Given.split(columns, Pattern.of([], len(rows))))

    def left_of(values: Floats) -> Floats:
        scales = prepare(values, categorical=False).scales
        assert scales is not None
        fit = numeric_fit([scales], basis)
        return np.zeros(len(values)) if fit.exact[0] else standardised(fit.residual[0])

    def side(column: int) -> Side:
        values = data.values[column, rows]
        if data.levels[column] is None:
            return Side(column, left_of(values), np.zeros(0, dtype=int))
        present, counts = np.unique(values.astype(int), return_counts=True)
        return Side(column, values, np.sort(present[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]))

    across, up = sorted(map(side, (x, y)), key=lambda own: not len(own.shown))
    if not len(up.shown):
        return Residuals(across, up, None)
    a, b = (np.array([left_of(1.0 * (own.values == code)) for code in own.shown]) for own in (up, across))
    return Residuals(across, up, a @ b.T / len(rows))
