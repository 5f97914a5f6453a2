"""A test that answers from a graph instead of from data."""

import numpy as np

from dowhy_falsify.dataset import Dataset
from dowhy_falsify.graph.dag import Dag, bits
from dowhy_falsify.independence.batch import Batch, IndependenceTest, Outcomes


class Oracle(IndependenceTest):
    """The p-value is 1 for a d-separation of the graph, and 0 otherwise."""

    name = "d-separation"

    def __init__(self, dag: Dag, selected: int = 0) -> None:
        super().__init__(Dataset((), np.empty((0, 0)), ()))
        self._dag, self._selected = dag, selected

    def evaluate(self, batch: Batch) -> Outcomes:
        found = Outcomes.blank(len(batch))
        reached: dict[int, int] = {}
        for i, (x, y) in enumerate(zip(batch.x.tolist(), batch.y.tolist(), strict=True)):
            if y in reached:
                x, y = y, x
            elif x not in reached:
                reached[x] = self._dag.reached(x, bits(batch.given) | self._selected)
            found.p_value[i] = not reached[x] >> y & 1
        return Outcomes.of(found.p_value, 1 - found.p_value, found.n_rows, found.df)

    outcomes = evaluate
