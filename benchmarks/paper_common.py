"""What the reproductions of Eulig et al. (2025) share."""

import os
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

import networkx as nx
from dowhy.gcm.independence_test import generalised_cov_based
from dowhy.gcm.independence_test.kernel_operation import apply_rbf_kernel
from sklearn.ensemble import GradientBoostingRegressor

from benchmarks.common import public
from dowhy_falsify.api.options import GraphOptions
from dowhy_falsify.api.study import Study
from dowhy_falsify.checks.falsification import Falsification
from dowhy_falsify.graph.dag import Dag

LEVEL = 0.05
PAPER_TESTS = {"sachs": "gcm", "auto_mpg": "kci", "apm": "gcm"}
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def prepared(name):
    """The graph and the table as the paper uses them: without any column that has a gap."""
    graph, data = public(name)
    return graph, data.dropna(axis=1)


def authors_gcm(regressor=GradientBoostingRegressor, **settings):
    """GCM as in the authors' code: like ``test="gcm"``, but on raw columns and with any regressor."""
    fitted = {}

    def residuals(target, given):
        key = target.tobytes(), given.tobytes()
        if key not in fitted:
            model = regressor(random_state=0, **settings).fit(given, target)
            fitted[key] = target - model.predict(given)
        return fitted[key]

    def gcm(x, y, z=None):
        # DoWhy centres its inputs, which leaves these residuals as they are: their mean is zero.
        return generalised_cov_based(*((x, y) if z is None else (residuals(x, z), residuals(y, z))))

    return gcm


def authors_kci():
    """The authors' KCI is that of DoWhy 0.8, which DoWhy has since replaced by causal-learn's."""
    folder = os.environ.get("OLD_DOWHY")
    if not folder:
        sys.exit("Run `pip install --no-deps --target FOLDER dowhy==0.8`, and set OLD_DOWHY to that folder.")
    # The old module imports a function, since removed, that it needs only beyond 2,000 rows.
    with patch("dowhy.gcm.stats.quantile_based_fwer", create=True):
        old = runpy.run_path(str(Path(folder, "dowhy/gcm/independence_test/kernel.py")))

    def kci(x, y, z=None):
        options = {"kernel": apply_rbf_kernel, "scale_data": True}
        return max(old["_hsic"](x, y, **options) if z is None else old["_kci"](x, y, z, **options), 0.0)

    return kci


def authors_test(name):
    return authors_kci() if PAPER_TESTS[name] == "kci" else authors_gcm()


class PaperTest:
    """The paper's p-value for many graphs on one table, with each statement tested only once."""

    def __init__(self, graph, data, test):
        study = Study.of_graphs([graph], data, GraphOptions(test=test, n_jobs=1))
        self._problem, self._engine = study.problem, study.engine

    def p_lmc(self, graph, n_permutations, seed):
        """The plain share of hits, as in the paper. Its mean is unbiased however few the permutations."""
        indexed = nx.relabel_nodes(graph, {name: i for i, name in enumerate(self._problem.names)})
        self._engine.seed = seed
        found = Falsification(
            Dag.of(indexed), self._problem.scope, self._engine, "paper", LEVEL, n_permutations, LEVEL
        ).p_lmc
        return found.hits / found.total
