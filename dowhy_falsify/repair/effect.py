"""The effect of a treatment under one graph, by DoWhy's adjustment criterion and its linear regression."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.causal_estimators.linear_regression_estimator import LinearRegressionEstimator
from dowhy.causal_identifier import EstimandType, IdentifiedEstimand
from dowhy.causal_identifier.auto_identifier import identify_generalized_adjustment_set

from dowhy_falsify.arrays import standardised
from dowhy_falsify.dataset import MIN_ROWS, Dataset

NO_PATH = "no directed path leads from the treatment to the outcome"
NOT_IDENTIFIED = "no set of observed variables blocks the confounding; an instrument or a front door might"


class Effect(NamedTuple):
    adjustment_set: tuple[int, ...] | None
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    n_rows: int = 0
    note: str = ""


def effects_under(graphs: Sequence[nx.DiGraph], data: Dataset, treatment: int, outcome: int) -> list[Effect]:
    return list(map(Effects(data, treatment, outcome).under, graphs))


class Effects:
    """Estimates of one effect. Graphs that share an adjustment set share a regression."""

    def __init__(self, data: Dataset, treatment: int, outcome: int) -> None:
        self._data, self._treatment, self._outcome = data, treatment, outcome
        self._fitted: dict[tuple[int, ...], Effect] = {}

    def under(self, graph: nx.DiGraph) -> Effect:
        if not nx.has_path(graph, self._treatment, self._outcome):
            return Effect(None, 0.0, note=NO_PATH)
        # This criterion is complete and takes polynomial time, unlike DoWhy's default search for a backdoor.
        found = identify_generalized_adjustment_set(
            nx.relabel_nodes(graph, str),
            [str(self._treatment)],
            [str(self._outcome)],
            [str(column) for column in range(self._data.n_columns)],
        )
        if not found:
            return Effect(None, note=NOT_IDENTIFIED)
        adjusted = tuple(sorted(map(int, found[0].get_adjustment_variables())))
        if adjusted not in self._fitted:
            self._fitted[adjusted] = self._regress(adjusted)
        return self._fitted[adjusted]

    def _regress(self, adjusted: tuple[int, ...]) -> Effect:
        levels = self._data.levels
        if any(len(levels[end] or ()) > 2 for end in (self._treatment, self._outcome)):
            return Effect(adjusted, note="the treatment or the outcome has more than two categories")
        columns = [self._treatment, self._outcome, *adjusted]
        values = self._data.values[columns][:, self._data.complete(columns)]
        n_rows = values.shape[1]
        if n_rows < MIN_ROWS + sum(len(levels[z] or "z") for z in adjusted):
            return Effect(adjusted, n_rows=n_rows, note="too few complete rows")
        # Least squares loses a column whose units or offset dwarf the others'.
        frame = pd.DataFrame(standardised(values).T, columns=["t", "y", *map(str, adjusted)])
        frame = frame.astype({str(z): "category" for z in adjusted if levels[z]})
        covariates = list(frame.columns[2:])
        estimand = IdentifiedEstimand(
            None,
            ["t"],
            ["y"],
            EstimandType.NONPARAMETRIC_ATE,
            backdoor_variables={"backdoor": covariates},
            identifier_method="backdoor",
        )
        with warnings.catch_warnings(action="ignore"):  # DoWhy prepares diagnostics that nobody reads
            estimator = LinearRegressionEstimator(estimand).fit(frame)
            value = estimator.estimate_effect(frame).value
            low, high = np.ravel(estimator.estimate_confidence_intervals(frame, value, confidence_level=0.95))
        design = estimator.model.model.exog
        if np.linalg.matrix_rank(np.delete(design, 1, axis=1)) == np.linalg.matrix_rank(design):
            return Effect(
                adjusted, n_rows=n_rows, note="the adjustment set leaves the treatment no variation"
            )
        unit = values[1].std() / values[0].std()
        return Effect(adjusted, value * unit, low * unit, high * unit, n_rows)
