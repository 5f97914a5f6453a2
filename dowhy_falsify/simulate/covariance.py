"""Rows for a study that published only its covariance or correlation matrix."""

import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from dowhy_falsify.arrays import Floats
from dowhy_falsify.errors import DataError, InputError
from dowhy_falsify.simulate.graphs import Seed


def from_covariance(matrix: Any, n_rows: int, *, random_state: Seed = 0) -> pd.DataFrame:
    """Draw a normal table with means of 0 and exactly the given sample covariance.

    With ``test="partial_correlation"`` it gives the p-values of the original table, whatever the seed. A
    matrix says nothing of curves or categories, so the other tests add only noise.

    Parameters
    ----------
    matrix : DataFrame, array or list of rows
        A covariance or correlation matrix, whole or as one triangle with its diagonal. The other triangle
        may be empty or 0. Without labels, the columns are named ``X0``, ``X1`` and so on.
    n_rows : int
        The size of the sample that the matrix came from.
    random_state : int or numpy.random.Generator

    Examples
    --------
    >>> data = from_covariance([[4], [1, 9]], n_rows=50)
    >>> data.cov().round(9)
         X0   X1
    X0  4.0  1.0
    X1  1.0  9.0
    """
    names, covariance = _square(matrix)
    if not isinstance(n_rows, numbers.Integral) or n_rows <= len(names):
        raise InputError(
            f"n_rows must be the sample size, a whole number above {len(names)}, but is {n_rows!r}."
        )
    spreads, correlation = _correlation(names, covariance)
    roots, axes = np.linalg.eigh(correlation)
    if roots[0] < -1e-9:
        raise DataError(
            f"No table has this matrix: it has the negative eigenvalue {roots[0]:.2g}. Look for a typo, give "
            "more digits, or compute every entry from the same complete rows."
        )
    noise = np.random.default_rng(random_state).normal(size=(n_rows, len(names)))
    white = np.linalg.qr(noise - noise.mean(axis=0)).Q * np.sqrt(n_rows - 1)
    return pd.DataFrame(white @ (axes * np.sqrt(roots.clip(0))) @ axes.T * spreads, columns=names)


def _square(matrix: Any) -> tuple[list[Hashable], Floats]:
    """The names, and the entries with the rows in the order of the columns."""
    try:
        if isinstance(matrix, list | tuple):  # the rows of a lower triangle are short
            matrix = [[*row, *[np.nan] * (len(matrix) - len(row))] for row in matrix]
        frame = matrix.to_pandas() if hasattr(type(matrix), "to_pandas") else pd.DataFrame(matrix)
        if frame.shape[1] == len(frame) + 1 and isinstance(frame.iloc[0, 0], str):
            frame = frame.set_index(frame.columns[0])
        values = frame.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError, IndexError) as error:
        raise DataError(
            f"The matrix must be a DataFrame, an array or a list of rows, with only numbers ({error}). "
            "Load a file with pandas.read_csv first."
        ) from None
    if not len(frame) or len(frame) != frame.shape[1]:
        raise DataError(
            f"The matrix must be square, but has {len(frame)} rows and {frame.shape[1]} columns. Keep the "
            "diagonal, and remove rows of means or counts."
        )
    rows, names = list(map(str, frame.index)), list(frame.columns)
    positions = list(map(str, range(len(frame))))
    if isinstance(frame.columns, pd.RangeIndex) and not isinstance(matrix, pd.DataFrame):
        return [f"X{i}" for i in positions], values
    if len(set(names)) < len(names) or (rows != positions and set(rows) != set(map(str, names))):
        raise DataError("The matrix's rows and columns must have the same names, each once. Rename them.")
    return names, values if rows == positions else values[[rows.index(str(name)) for name in names]]


def _correlation(names: list[Hashable], covariance: Floats) -> tuple[Floats, Floats]:
    """The standard deviations and the whole correlation matrix."""
    for name, variance in zip(names, covariance.diagonal(), strict=True):
        if not 0 < variance < np.inf:
            raise DataError(f"The diagonal holds {variance} for {name!r}. Put its variance there, or 1.")
    spreads = np.sqrt(covariance.diagonal())
    scaled = covariance / spreads / spreads[:, None]
    for side in (scaled, scaled.T):
        if not np.nan_to_num(np.triu(side, 1)).any() and not np.isnan(np.tril(side)).any():
            scaled = np.tril(side) + np.tril(side, -1).T
            break
    for i, j in np.argwhere(~(np.isclose(scaled, scaled.T, rtol=0, atol=1e-6) & np.isfinite(scaled))):
        raise DataError(
            f"The matrix holds {covariance[i, j]} and {covariance[j, i]} for {names[i]!r} and {names[j]!r}. "
            "Give the same number in both places, or fill one triangle only."
        )
    return spreads, (scaled + scaled.T) / 2
