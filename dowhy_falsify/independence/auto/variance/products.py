"""Whether two variables' features are correlated.

Under independence each product of a feature of ``x`` and a feature of ``y`` has mean zero, also when
weighted by a function of the conditioning set. The statistic is the sum of their squared totals. Its null
distribution is a weighted sum of chi-squares, taken as one chi-square with the same first three cumulants.
"""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.special import chdtrc, chdtri, ndtri

from dowhy_falsify.arrays import Floats, Ints, Mask

_ROWS_AT_ONCE = 512
_CHANCE = 4.0
"""A squared correlation other than the leading one must exceed this many times 1 / n to count as strength."""


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Variable ``v`` has the features ``values[starts[v] : starts[v + 1]]``, which are 0 at its gaps."""

    values: Floats
    starts: Ints
    discrete: Mask
    variances: Floats
    sizes: Floats
    """See `Features.sizes`."""


def compare_products(
    table: FeatureTable,
    weights: Floats,
    x: Ints,
    y: Ints,
    n_rows: Floats,
    shrinkage: Floats,
    level: float | None,
) -> tuple[Floats, Floats]:
    """The p-values and strengths. The rows of ``weights`` are functions of the conditioning set."""
    # At the usual levels, a standardised chi-square's quantile lies between the normal's and that for one
    # degree of freedom. Outside those bounds the costly covariance of the products is not needed.
    clear = (-np.inf, np.inf)
    if level is not None and level <= 0.05:
        clear = (-ndtri(level), 1.02 * chdtri(1, level))
    most = int((table.starts[1:] - table.starts[:-1]).max()) ** 2 + len(weights)
    found = np.empty((len(x), 5))
    _summarise(
        *(table.values, table.starts, table.discrete, table.variances, table.sizes, weights),
        *(x, y, n_rows, shrinkage, *clear),
        *(np.empty((most, _ROWS_AT_ONCE)), np.empty((most, most)), np.empty((3, 3)), found),
    )
    return three_cumulants(*found.T[:4]), np.sqrt(np.minimum(found[:, 4], 1))


def three_cumulants(statistic: Floats, first: Floats, second: Floats, third: Floats) -> Floats:
    """The upper tail of a Gaussian vector's squared length, from the traces of its covariance's powers."""
    with np.errstate(all="ignore"):
        df = second**3 / third**2
        p_value = chdtrc(df, np.maximum((statistic - first) * second / third + df, 0))
    return np.where((first > 0) & (p_value >= 0), p_value, 1.0)


@numba.njit("UniTuple(f8, 2)(f8[:, ::1], i8)", cache=True, nogil=True, fastmath=True)
def power_traces(matrix: Floats, size: int) -> tuple[float, float]:
    """The traces of the square and the cube of a symmetric matrix's leading block."""
    second = third = 0.0
    for i in range(size):
        for j in range(size):
            entry = 0.0
            for k in range(size):
                entry += matrix[i, k] * matrix[j, k]
            second += matrix[i, j] * matrix[i, j]
            third += entry * matrix[i, j]
    return second, third


@numba.njit(
    "void(f4[:, ::1], f4[:, ::1], f4[:, ::1], f8[:, ::1], f8[:, ::1])", cache=True, nogil=True, fastmath=True
)
def _covariance(a: Floats, b: Floats, weights: Floats, products: Floats, out: Floats) -> None:
    n_plain = len(a) * len(b)
    size = n_plain + len(weights)
    for i in range(size):
        for j in range(i + 1):
            out[i, j] = 0.0
    for start in range(0, a.shape[1], products.shape[1]):
        stop = start + products.shape[1]
        count = len(a[0, start:stop])
        for i in range(n_plain):
            first, second = a[i // len(b), start:stop], b[i % len(b), start:stop]
            for row in range(count):
                products[i, row] = np.float64(first[row]) * second[row]
        for i in range(len(weights)):
            weight = weights[i, start:stop]
            for row in range(count):
                products[n_plain + i, row] = products[0, row] * weight[row]
        for i in range(size):
            for j in range(i + 1):
                total = 0.0
                for row in range(count):
                    total += products[i, row] * products[j, row]
                out[i, j] += total
                out[j, i] = out[i, j]


@numba.njit(
    "void(f4[:, ::1], i8[::1], b1[::1], f8[::1], f8[::1], f4[:, ::1], i8[::1], i8[::1], f8[::1], f8[::1], "
    "f8, f8, f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[:, ::1])",
    cache=True,
    nogil=True,
    fastmath={"reassoc", "contract"},
    error_model="numpy",
)
def _summarise(
    values: Floats,
    starts: Ints,
    discrete: Mask,
    variances: Floats,
    sizes: Floats,
    weights: Floats,
    x: Ints,
    y: Ints,
    n_rows: Floats,
    shrinkage: Floats,
    clearly_holds: float,
    clearly_fails: float,
    products: Floats,
    covariance: Floats,
    fits: Floats,
    out: Floats,
) -> None:
    """For each pair: the statistic, the three traces and the squared strength."""
    for pair in range(len(x)):
        from_x, from_y, n = starts[x[pair]], starts[y[pair]], n_rows[pair]
        a, b = values[from_x : starts[x[pair] + 1]], values[from_y : starts[y[pair] + 1]]
        statistic = observed = expected = diagonal = 0.0
        for i in range(9):
            fits[i // 3, i % 3] = -_CHANCE / n if i else 0.0
        for j in range(len(a)):
            for k in range(len(b)):
                total = squares = 0.0
                for row in range(values.shape[1]):
                    product = np.float64(a[j, row]) * b[k, row]
                    total += product
                    squares += product * product
                statistic += total * total
                observed += squares
                diagonal += squares * squares
                expected += n * variances[from_x + j] * variances[from_y + k]
                # A discrete variable's indicators count together, as in Escoufier's RV coefficient.
                fit = total * total / (n * n * sizes[from_x + j] * sizes[from_y + k])
                fits[0 if discrete[x[pair]] else j, 0 if discrete[y[pair]] else k] += fit
        # With rare values, a product can be small on every row seen yet large on rows that might have been.
        scale = shrinkage[pair] * (observed / expected if observed < expected else 1.0)
        strength = 0.0
        for i in range(9):
            strength = fits[i // 3, i % 3] if fits[i // 3, i % 3] > strength else strength
        for i in range(len(weights)):
            total = squares = 0.0
            for row in range(values.shape[1]):
                product = np.float64(a[0, row]) * b[0, row] * weights[i, row]
                total += product
                squares += product * product
            statistic += total * total
            observed += squares
            diagonal += squares * squares
            fit = (total * total / squares - 2 * _CHANCE) / n
            strength = fit if fit > strength else strength
        statistic *= scale
        second, third = observed * observed, observed * observed * observed
        if statistic < observed + clearly_holds * np.sqrt(2 * diagonal):
            statistic = 0.0
        elif statistic < clearly_fails * observed:
            _covariance(a, b, weights, products, covariance)
            second, third = power_traces(covariance, len(a) * len(b) + len(weights))
        out[pair, 0], out[pair, 1], out[pair, 2], out[pair, 3] = statistic, observed, second, third
        out[pair, 4] = strength
