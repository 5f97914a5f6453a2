"""The tail of a weighted sum of chi-squares, taken as one chi-square with the same first three cumulants."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from dowhy_falsify.arrays import Floats, kernel


class Moments(NamedTuple):
    """For each test, a Gaussian vector's squared length, and the traces of its covariance's first powers."""

    statistic: Floats
    first: Floats
    second: Floats
    third: Floats

    def p_value(self) -> Floats:
        with np.errstate(all="ignore"):
            df = self.second**3 / self.third**2
            p_value = chdtrc(df, np.maximum((self.statistic - self.first) * self.second / self.third + df, 0))
        return np.where((self.first > 0) & (p_value >= 0), p_value, 1.0)


@kernel
def no_moments(size: int) -> Moments:
    return Moments(np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size))


@kernel
def power_traces(matrix: Floats) -> tuple[float, float]:
    """The traces of a symmetric matrix's square and cube."""
    second = third = 0.0
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            entry = 0.0
            for k in range(len(matrix)):
                entry += matrix[i, k] * matrix[j, k]
            second += matrix[i, j] * matrix[i, j]
            third += entry * matrix[i, j]
    return second, third
