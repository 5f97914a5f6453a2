"""The variance of an estimate on related rows, from each row's share in its error."""

from typing import Any

import numpy as np
from scipy import fft

from dowhy_falsify.arrays import Floats, follows
from dowhy_falsify.rows.relations import Grouping, Relations, compact


def variance_of_sum(scores: Floats, relations: Relations, df: float) -> tuple[float, float]:
    """The variance and its degrees of freedom. ``df`` is what the fit has left of the rows.

    Groups are summed, as in the cluster-robust sandwich. Crossed ones add what each shows beyond single rows
    (Cameron, Gelbach and Miller 2011).
    """
    parts = list(relations.groups)
    if relations.position is not None:
        parts.append(
            Grouping(relations.position, ordered=True) if relations.unit is None else Grouping(relations.unit)
        )
    parts = [
        own
        for i, own in enumerate(parts)
        if own.ordered or not any(follows(other.codes, own.codes) for other in parts[:i])
    ]
    alone = float(scores @ scores)
    found = [_between(np.bincount(compact(own.codes), scores), own.ordered) for own in parts] or [(alone, df)]
    variances = [variance for variance, _ in found]
    total = max(*variances, sum(variances) - alone * (len(found) - 1))
    return total * (len(scores) - 1) / df, min(
        count for variance, count in found if variance >= 0.2 * max(variances)
    )


def _between(sums: Any, ordered: bool) -> tuple[float, float]:
    """For a series, the mean power of its slowest cosines (Lazarus et al. 2018): fewer, the more
    it persists.
    """
    count = len(sums)
    if not ordered or count < 10:
        return sums @ sums * count / max(count - 1, 1), max(count - 1, 1)
    persistence = max(sums[1:] @ sums[:-1] / (sums @ sums + 1e-300), 0)
    n_cosines = int(max(3, min(0.4 * count ** (2 / 3), count * (1 - persistence) / (1 + persistence) / 6)))
    return count * float(np.mean(fft.dct(sums, norm="ortho")[1 : n_cosines + 1] ** 2)), n_cosines
