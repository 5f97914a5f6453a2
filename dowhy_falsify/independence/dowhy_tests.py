"""DoWhy's own KCI and GCM, on standardised columns and on rows in an order that their values decide."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from dowhy.gcm.independence_test import generalised_cov_based, kernel_based
from dowhy.gcm.ml import PredictionModel
from sklearn.ensemble import GradientBoostingRegressor

from dowhy_falsify.arrays import Floats, Ints, shuffled_rows, standardised
from dowhy_falsify.dataset import MIN_ROWS, Dataset
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence.batch import TRIVIAL, Batch, Outcomes, Spread
from dowhy_falsify.independence.callables import OneByOne, arrays
from dowhy_falsify.independence.partial_correlation import NO_VARIANCE

_KCI_ROWS = 2000


class _Standardised(OneByOne):
    set_budget = 2**6, 2**14

    def __init__(self, data: Dataset, seed: int) -> None:
        numeric = np.array([levels is None for levels in data.levels])
        values = np.where(numeric[:, None], standardised(data.values), data.values)
        super().__init__(data, seed)
        self._scaled = replace(data, values=values, dtypes=())

    def _attempt(self, statement: Statement, rows: Ints) -> tuple[float, str]:
        if len(rows) >= MIN_ROWS + len(statement.given) and self._fixed(statement, rows):
            return 1.0, TRIVIAL
        return super()._attempt(statement, rows)

    def _fixed(self, statement: Statement, rows: Ints) -> bool:
        """Whether x or y is an exact linear function of the conditioning set, so that only misfit is left."""
        inputs = np.vstack([np.ones(len(rows)), self._scaled.values[list(statement.given)][:, rows]]).T
        targets = self._scaled.values[list(statement[:2])][:, rows].T
        left = targets - inputs @ np.linalg.lstsq(inputs, targets)[0]
        return bool(left.var(axis=0).min() < NO_VARIANCE)

    def _shuffled(self, columns: Sequence[int], rows: Ints) -> Ints:
        return rows[
            shuffled_rows(self._scaled.values[list(columns)][:, rows], np.random.default_rng(self.seed))
        ]

    def _informative(self, statement: Statement, rows: Ints) -> Statement:
        """Without constant and repeated conditioning columns, which would change a kernel's width."""
        kept: list[int] = []
        for z in statement.given:
            values = self._scaled.values[z, rows]
            copies = (
                np.allclose(values, self._scaled.values[other, rows], rtol=0, atol=1e-9) for other in kept
            )
            if np.ptp(values) > 0 and not any(copies):
                kept.append(z)
        return statement._replace(given=tuple(kept))


class Kci(_Standardised):
    """The kernel test of Zhang et al. (2011)."""

    name = "kci"
    most_rows = _KCI_ROWS

    def __init__(self, data: Dataset, seed: int) -> None:
        super().__init__(data, seed)
        if data.n_rows > _KCI_ROWS:
            self.remarks = (f"DoWhy's KCI tests each statement on {_KCI_ROWS:,} rows drawn at random.",)

    def outcomes(self, batch: Batch) -> Outcomes:
        found = super().outcomes(batch)
        return replace(found, n_rows=np.minimum(found.n_rows, _KCI_ROWS))

    def p_value(self, statement: Statement, rows: Ints) -> float:
        x, y, given = statement = self._informative(statement, rows)
        columns = arrays(self._scaled, statement, self._shuffled([*given, x, y], rows))
        # A gamma tail computed as 1 - cdf can round to just below zero.
        return max(kernel_based(*columns, max_num_samples_run=_KCI_ROWS, bootstrap_n_jobs=1), 0.0)


_Fit = tuple[int, tuple[int, ...], tuple[int, ...]]
"""A regression: its target, its inputs, and the other columns whose gaps take rows away from it."""


class Gcm(_Standardised):
    """The generalised covariance measure of Shah and Peters (2020), with boosted trees as in Eulig et al."""

    name = "gcm"

    def __init__(self, data: Dataset, seed: int) -> None:
        data.need_numbers("DoWhy's GCM test", 'test="auto" or test="kci"', most_levels=0)
        super().__init__(data, seed)
        self._has_gaps = [bool(np.isnan(column).any()) for column in data.values]
        self._predictions: dict[_Fit, Floats] = {}

    def evaluate_all(self, batches: Sequence[Batch], spread: Spread) -> list[Outcomes]:
        """Spread the regressions, which are nearly all the work, so that each is fitted only once."""
        fits = {
            self._fit_of(target, other, batch.given)
            for batch in batches
            for x, y in zip(batch.x.tolist(), batch.y.tolist(), strict=True)
            for target, other in ((x, y), (y, x))
            if batch.given
        }
        new = sorted(fits - self._predictions.keys())
        self._predictions.update(zip(new, spread(Gcm._predict, new), strict=True))
        return [self.evaluate(batch) for batch in batches]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_predictions": {}}  # too large to send to workers

    def p_value(self, statement: Statement, rows: Ints) -> float:
        x, y, given = statement

        def model(target: int, other: int) -> PredictionModel:
            fit = self._fit_of(target, other, given)
            if fit not in self._predictions:
                self._predictions[fit] = self._predict(fit)
            return _Remembered(self._predictions[fit][rows])

        return generalised_cov_based(
            *arrays(self._scaled, statement, rows), lambda: model(x, y), lambda: model(y, x)
        )

    def _fit_of(self, target: int, other: int, given: tuple[int, ...]) -> _Fit:
        return target, given, (other,) if self._has_gaps[other] else ()

    def _predict(self, fit: _Fit) -> Floats:
        target, given, others = fit
        predictions = np.full(self.data.n_rows, np.nan)
        rows = self.data.complete([target, *given, *others])
        if len(rows) >= MIN_ROWS:
            rows = self._shuffled([*given, target], rows)
            inputs = self._scaled.values[list(given)][:, rows].T
            # DoWhy's own boosted trees have leaves of 20 rows, which misfit the tails of x and y alike: GCM
            # then rejects most true statements on linear data with little noise.
            model = GradientBoostingRegressor(random_state=self.seed % 2**32)
            model.fit(inputs, self._scaled.values[target, rows])
            predictions[rows] = model.predict(inputs)
        return predictions


class _Remembered(PredictionModel):
    """Hands DoWhy the predictions of a regression that was fitted before."""

    def __init__(self, predictions: Floats) -> None:
        self._predictions = predictions

    def fit(self, X: Floats, Y: Floats) -> None:
        """Already fitted."""

    def predict(self, X: Floats) -> Floats:
        return self._predictions[:, None]

    def clone(self) -> "_Remembered":
        return self
