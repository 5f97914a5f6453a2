"""Two categories with many levels each, whose table is mostly empty.

The statistic is Pearson's without each row's product with itself: it counts the pairs of rows that match in
both variables, and takes time in proportion to the rows.
"""

import numpy as np

from dowhy_falsify.independence.auto.columns import Column
from dowhy_falsify.independence.auto.given import Cells, Given, Pattern
from dowhy_falsify.independence.auto.moments import Moments
from dowhy_falsify.independence.batch import Outcomes


def compare_matches(x: Column, y: Column, given: Given) -> Outcomes:
    assert x.levels is not None
    assert y.levels is not None
    _, rows, n_rows = Pattern.of([given.pattern.filled, x.filled, y.filled], x.n_rows)
    if not n_rows:
        return Outcomes.blank(1).mark(np.zeros(1, dtype=bool), 0)
    cells = Cells.of([z.codes[rows] for z in given.factors], n_rows)
    of_x, of_y = (Cells.of([cells.of_row, own.codes[rows]], n_rows) for own in (x.levels, y.levels))
    both = of_x.crossed(of_y)
    n, a, b, matches = (own.sizes[own.of_row] * 1.0 for own in (cells, of_x, of_y, both))

    def summed(power: int) -> np.ndarray:
        """For each cell, the sums over the levels of x and of y of ``(count - 1) / count**power``."""
        return np.array([np.bincount(cells.of_row, (own - 1) / own ** (power + 1)) for own in (a, b)])

    statistic, sizes = float(np.sum((matches - 1) * n / (a * b))), cells.sizes
    mean = np.sum(summed(0).prod(axis=0) / np.maximum(sizes - 1, 1))
    df = float(np.sum((summed(1) - summed(0) / sizes).prod(axis=0) * sizes / np.maximum(sizes - 3, 1)))
    # Where matches are rare, their count has a Poisson's longer tail.
    third = df + np.sum(sizes * summed(2).prod(axis=0)) / 2
    p_value = Moments(*np.array([[statistic, mean, df, third]]).T).p_value()
    excess = np.array([max(statistic - mean, 0) / n_rows])
    found = Outcomes.of(
        p_value, contingency(excess), np.array([n_rows]), np.array([n_rows - len(sizes) * 1.0]), 0, df
    )
    return found.mark(np.array([df < 1e-9]), fewest_df=3)


def contingency(excess: np.ndarray) -> np.ndarray:
    """Pearson's coefficient, from chi-square per row.

    Cramér's V would call any link among many levels faint.
    """
    return np.sqrt(excess / (1 + excess))
