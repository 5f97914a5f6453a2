"""The smallest partial correlation of a pair over all conditioning sets, by rank-one updates.

Sets form a tree in which a child adds one column, so a child's partial covariances are one step of Gaussian
elimination from its parent's. Only the columns that may still be added are updated. Most sets are at or
near a leaf, which makes the mean cost of a set a few multiplications, whatever the width of the table.
"""

import numpy as np
from scipy.special import stdtrit

from dowhy_falsify.arrays import Floats, Ints, kernel
from dowhy_falsify.independence.partial_correlation import NO_VARIANCE

_STEPS_BETWEEN_INTERRUPTS = 2**23


def weakest_sets(
    correlation: Floats, pair: tuple[int, int], size: int, n_rows: int, level: float
) -> list[tuple[int, ...]]:
    """For each size up to ``size``, the set with the largest p-value. Stops at one above the level."""
    order = np.array([*pair, *(z for z in reversed(range(len(correlation))) if z not in pair)])
    left = np.zeros((size, len(order), len(order)))
    left[0] = correlation[np.ix_(order, order)]
    df = n_rows - 3.0 - np.arange(size)
    t_squared = stdtrit(np.maximum(df, 1), min(1.001 * level, 1) / 2) ** 2
    critical = t_squared / (t_squared + np.maximum(df, 1))
    chosen, smallest, best = (
        np.ones(size + 1, np.int64),
        np.full(size, np.inf),
        np.zeros((size, size), np.int64),
    )
    chosen[0] = len(order)
    depth = 0
    while depth >= 0:
        depth = _walk(left, chosen, depth, critical, smallest, best)
    return [tuple(sorted(order[best[d, : d + 1]].tolist())) for d in range(size) if smallest[d] < np.inf]


@kernel
def _walk(left: Floats, chosen: Ints, depth: int, critical: Floats, smallest: Floats, best: Ints) -> int:
    """Go on from the set ``chosen[1 : depth + 1]``, and return the depth to resume at, or -1 when done.

    ``left[d]`` is the lower triangle of the covariances given the first ``d`` chosen columns. Columns 0 and
    1 are the pair, and each chosen column comes before the one chosen last.
    """
    size = len(smallest)
    for _ in range(_STEPS_BETWEEN_INTERRUPTS):
        z = chosen[depth + 1] + 1
        if z >= chosen[depth]:
            depth -= 1
            if depth < 0:
                break
            continue
        chosen[depth + 1] = z
        if left[depth, z, z] <= NO_VARIANCE:
            continue  # the column adds nothing, so these sets are met again without it
        inverse = 1 / left[depth, z, z]
        on_x, on_y = left[depth, z, 0], left[depth, z, 1]
        var_x = left[depth, 0, 0] - on_x * on_x * inverse
        var_y = left[depth, 1, 1] - on_y * on_y * inverse
        covariance = left[depth, 1, 0] - on_x * on_y * inverse
        squared = covariance * covariance / (var_x * var_y) if min(var_x, var_y) > NO_VARIANCE else 0.0
        if squared < smallest[depth]:
            smallest[depth] = squared
            for d in range(depth + 1):
                best[depth, d] = chosen[d + 1]
            if squared < critical[depth]:
                return -1
        if z > 2 and depth + 1 < size:
            for i in range(z):
                slope = left[depth, z, i] * inverse
                # A leaf reads only the diagonal and the pair's two columns.
                for j in range(i if depth + 2 < size else min(i, 2)):
                    left[depth + 1, i, j] = left[depth, i, j] - slope * left[depth, z, j]
                left[depth + 1, i, i] = left[depth, i, i] - slope * left[depth, z, i]
            depth += 1
            chosen[depth + 1] = 1
    return depth
