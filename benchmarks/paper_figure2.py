"""Figure 2 of Eulig et al. (2025): type I errors. Run as ``python -m benchmarks.paper_figure2``."""

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor

from benchmarks.common import show
from benchmarks.paper_common import LEVEL, authors_gcm
from dowhy_falsify import independence_test

ROWS = (100, 500)
SIZES = (1, 3, 5)
RUNS = {"fisher": 1000, "kci": 100, "gcm": 100, "auto": 1000}


def sample(n_rows, size, run):
    """Appendix A.1: x and y depend on the first conditioning column alone."""
    rng = np.random.default_rng([n_rows, size, run])
    z = rng.normal(size=(n_rows, size))
    x, y = rng.uniform(-1, 1, size=(2, 1)) * z[:, 0] + rng.normal(scale=0.1, size=(2, n_rows))
    return pd.DataFrame(z).add_prefix("z").assign(x=x, y=y)


def rejection_rate(test, n_rows, size, runs):
    tables = (sample(n_rows, size, run) for run in range(runs))
    return np.mean(
        [independence_test(t, "x", "y", t.columns[:-2], test=test).p_value <= LEVEL for t in tables]
    )


def by_test():
    for test, runs in RUNS.items():
        rates = {f"N={n}, D={size}": rejection_rate(test, n, size, runs) for n in ROWS for size in SIZES}
        yield {"test": test, "runs": runs} | rates


def by_leaf_size():
    """Each regressor with its own smallest leaf, and with the other's."""
    for regressor in (GradientBoostingRegressor, HistGradientBoostingRegressor):
        for leaf in (1, 20):
            test = authors_gcm(regressor, min_samples_leaf=leaf)
            rates = {f"N={n}, D=1": rejection_rate(test, n, 1, RUNS["gcm"]) for n in ROWS}
            yield {"regressor": regressor.__name__, "min_samples_leaf": leaf} | rates


if __name__ == "__main__":
    show(by_test(), ".3f")
    show(by_leaf_size(), ".2f")
