"""Whether the variables' own past would explain what a graph without lags gets wrong on a series."""

from collections.abc import Sequence

import numpy as np

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import Engine

_MOST_STATEMENTS = 6
_MOST_ROWS = 3000  # the answer is only a hint, and must not delay the summary


def explained_by_past(engine: Engine, worst_first: Sequence[Statement], level: float) -> bool:
    """Whether most of the worst statements hold once their columns' previous values are given too."""
    data, position, unit = engine.data, engine.data.relations.position, engine.data.relations.unit
    if position is None or not (statements := worst_first[:_MOST_STATEMENTS]):
        return False
    unit = np.zeros(data.n_rows, dtype=int) if unit is None else unit
    order, earlier = np.lexsort([position, unit]), np.full((1, data.n_rows), -1)
    earlier[0, order[1:]] = np.where(np.diff(unit[order]) == 0, order[:-1], -1)
    wider = [Statement(x, y, (*z, *sorted(data.n_columns + v for v in (x, y, *z)))) for x, y, z in statements]
    sample = engine.guide.on(
        Dataset(data.names, data.values, data.levels).lagged(earlier).sample(_MOST_ROWS, 0)
    )
    before, after = sample.find(statements), sample.find(wider)
    return bool(np.mean(before.established(level) & after.outcomes.tested & ~after.established(level)) > 0.5)
