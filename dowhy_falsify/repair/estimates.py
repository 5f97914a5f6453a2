"""An estimand's value by least squares, with an interval that allows for how the rows relate.

On plain rows these are the values of DoWhy's linear, instrumental and two-stage estimators. Those take
neither weights, groups and series, nor a conditioning set for an instrument, so the fit is made here.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import stdtrit

from dowhy_falsify.arrays import Floats, standardised
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.repair.estimands import FRONT_DOOR, INSTRUMENT, NO_PATH, Estimand
from dowhy_falsify.rows.gaps import weights_on
from dowhy_falsify.rows.sandwich import variance_of_sum


class Estimate(NamedTuple):
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    n_rows: int = 0
    note: str = ""
    first_stage_f: float = np.nan


class Estimates:
    """Of one effect. Each estimand is fitted once."""

    def __init__(self, data: Dataset, treatment: int, outcome: int) -> None:
        self._data, self.treatment, self.outcome = data, treatment, outcome
        self._known: dict[Estimand | None, Estimate] = {
            None: Estimate(note="no adjustment set, instrument or front door blocks the confounding"),
            Estimand(NO_PATH): Estimate(0.0, note="no directed path leads from the treatment to the outcome"),
        }

    def of(self, estimand: Estimand | None) -> Estimate:
        if estimand is not None and estimand not in self._known:
            self._known[estimand] = self._fit(estimand)
        return self._known[estimand]

    def _fit(self, estimand: Estimand) -> Estimate:
        data, ends = self._data, [self.treatment, self.outcome]
        if any(len(data.levels[end] or ()) > 2 for end in ends):
            return Estimate(note="the treatment or the outcome has more than two categories")
        rows = data.complete([*ends, *estimand.adjusted, *estimand.through])
        filled = np.bincount(rows, minlength=data.n_rows) > 0
        weights = weights_on(data.relations, None if filled.all() else filled)
        data, n_rows = data.take(rows), len(rows)
        controls = sparse.vstack(
            [sparse.csr_array(np.ones((1, n_rows))), *(_terms(data, z) for z in estimand.adjusted if n_rows)]
        )
        if n_rows < MIN_ROWS + controls.shape[0]:
            return Estimate(n_rows=n_rows, note="too few complete rows")
        root = np.ones(n_rows) if weights is None else np.sqrt(weights / weights.mean())
        # Least squares loses a column whose units or offset dwarf the others'.
        scaled = standardised(data.values[ends])
        whole = np.vstack([scaled, *(_terms(data, z).toarray() for z in estimand.through)])
        t, y, *rest = _left_of(whole * root, sparse.csr_array(controls * root))
        through, df = np.array(rest), n_rows - controls.shape[0] - 1.0
        lever = _fitted(t, through) if estimand.method == INSTRUMENT else t
        if lever @ lever < 1e-10 * n_rows or not scaled[1].any():
            return Estimate(n_rows=n_rows, note="the adjustment set leaves the treatment no variation")

        def variance(*parts: tuple[Floats, Floats]) -> tuple[float, float]:
            """Of a sum of terms, each a lever times a residual."""
            if weights is None and not data.relations.related:
                return sum((a @ a) * (b @ b) for a, b in parts) / df, df
            return variance_of_sum(np.sum([a * b for a, b in parts], axis=0), data.relations, df)

        if estimand.method == FRONT_DOOR:
            first = through @ t / (t @ t)
            left = through - first[:, None] * t
            inverse = np.linalg.pinv(left @ left.T)
            second = inverse @ left @ y
            value = first @ second
            spread, freedom = variance(
                (t / (t @ t), second @ left),
                (first @ inverse @ left, y - second @ left - t * (t @ y) / (t @ t)),
            )
        else:
            value = lever @ y / (lever @ t)
            spread, freedom = variance((lever / (lever @ t), y - value * t))
        strength = np.nan
        if estimand.method == INSTRUMENT:
            strength = (lever @ lever) ** 2 / (variance((lever, t - lever))[0] + 1e-100) / len(through)
        spans = np.ptp(data.values[ends], axis=1) / np.ptp(scaled, axis=1)
        margin = stdtrit(freedom, 0.975) * np.sqrt(spread)
        value, low, high = ((value + np.array([0, -margin, margin])) * (spans[1] / spans[0])).tolist()
        return Estimate(value, low, high, n_rows, "", float(strength))


def _terms(data: Dataset, column: int) -> sparse.csr_array:
    """A number as it is, and a category, ordered or not, as an indicator for each level but the first."""
    values = data.values[column]
    if data.levels[column] is None and data.types.get(data.names[column % data.n_variables]) != "ordinal":
        return sparse.csr_array(standardised(values)[None])
    codes = np.unique(values, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))[1:]


def _left_of(values: Floats, controls: sparse.csr_array) -> Floats:
    """Residuals. A tiny ridge lets controls repeat each other, and a second pass takes out its bias."""
    gram = controls @ controls.T
    solve = splu(sparse.csc_array(gram + sparse.diags_array(1e-9 * gram.diagonal() + 1e-30))).solve
    for _ in range(2):
        values = values - solve(controls @ values.T).T @ controls
    return values


def _fitted(target: Floats, inputs: Floats) -> Floats:
    return np.linalg.lstsq(inputs.T, target)[0] @ inputs
