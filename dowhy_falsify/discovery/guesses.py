"""Sets that are likely to separate a pair, guessed from linear correlations.

A guess is only a set for the real test to try. A bad one costs time, and cannot cause a false discovery.
"""

import numpy as np

from dowhy_falsify.arrays import standardised
from dowhy_falsify.dataset import Dataset

_NO_VARIANCE = 1e-8
_CLEARLY_DEPENDENT = 10


class Guesser:
    def __init__(self, data: Dataset) -> None:
        values = np.nan_to_num(standardised(data.values), copy=False)
        # Rounded, so that neither units nor the order of the rows can break a tie.
        self._correlation = (values @ values.T / data.n_rows).round(10)
        self._n_rows = data.n_rows

    def separators(self, pair: tuple[int, int], size: int) -> list[tuple[int, ...]]:
        """Growing sets, each with the column that most shrinks the pair's partial correlation."""
        x, y = pair
        with_x, with_y = self._correlation[x], self._correlation[y]
        variance = self._correlation.diagonal()
        explained = np.zeros((size, len(variance)))
        chosen: list[int] = []
        chi_squared = 0.0
        for step in range(size):
            inverse = 1 / np.maximum(variance, _NO_VARIANCE)
            var_x, var_y = variance[x] - with_x**2 * inverse, variance[y] - with_y**2 * inverse
            squared = (with_x[y] - with_x * with_y * inverse) ** 2 / np.maximum(var_x * var_y, _NO_VARIANCE)
            squared[variance <= _NO_VARIANCE] = squared[[x, y]] = np.inf
            z = int(squared.argmin())
            if squared[z] == np.inf:
                break
            chosen.append(z)
            chi_squared = squared[z] * self._n_rows
            if chi_squared < 1 or step + 1 == size:
                break
            explained[step] = row = (self._correlation[z] - explained[:, z] @ explained) * inverse[z] ** 0.5
            with_x, with_y, variance = with_x - row[x] * row, with_y - row[y] * row, variance - row**2
        if chi_squared > _CLEARLY_DEPENDENT:
            del chosen[3:]  # no separator is in sight, and a large set would only weaken a true link
        return [tuple(sorted(chosen[: step + 1])) for step in range(len(chosen))]
