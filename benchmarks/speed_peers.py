"""Speed against DoWhy, pgmpy and causal-learn: ``python -m benchmarks.speed_peers [CASE ...]``.

Where DoWhy would take hours, its time is extrapolated: a random sample of the distinct statements that it
would test, run as it runs them and on every core, scaled to their number. Its other work is left out.
"""

import subprocess
import sys
import time
import warnings
from functools import partial
from importlib.util import find_spec

import dowhy.gcm.falsify
import networkx as nx
import numpy as np
from causallearn.utils.cit import CIT
from dowhy import CausalModel
from dowhy.gcm.independence_test import generalised_cov_based, kernel_based
from dowhy.gcm.ml import SklearnRegressionModel
from joblib import Parallel, delayed
from sklearn.ensemble import GradientBoostingRegressor

from benchmarks.common import folder, public, seconds, show
from dowhy_falsify import check_statements, falsify_graph
from dowhy_falsify.checks.permutations import Permutations
from dowhy_falsify.independence.engine import unordered
from dowhy_falsify.io.problem import ProblemOptions, load_problems
from dowhy_falsify.refuters import refute_graph
from dowhy_falsify.simulate import random_dag, sample_data


def trees():
    return SklearnRegressionModel(GradientBoostingRegressor())


BOOSTED_GCM = partial(generalised_cov_based, prediction_model_X=trees, prediction_model_Y=trees)
quietly = partial(falsify_graph, show_progress_bar=False)


def row(work, peer, theirs, ours):
    return {"Work": work, "Peer": peer, "Peer (s)": theirs, "Ours (s)": ours, "Ratio": theirs / ours}


def extrapolated(graph, data, test, n_permutations=100, sample=40):
    (problem,) = load_problems([graph], data, ProblemOptions())
    claims, names = problem.scope.claims(problem.dag), problem.names
    labels = Permutations.draw(problem.scope, n_permutations, 0).labels
    distinct = sorted({unordered(s) for own in (None, *labels) for s in claims.statements(own)})
    run = delayed(dowhy.gcm.falsify._compute_p_value)

    def timed(statements):
        jobs = (
            run(data, names[x], names[y], [names[z] for z in given], test, test, 0)
            for x, y, given in statements
        )
        return seconds(lambda: Parallel(n_jobs=-1)(jobs))

    timed(distinct[:4] + distinct[-4:])  # starts the workers
    total, rng = 0.0, np.random.default_rng(0)
    for kind in ([s for s in distinct if s.given], [s for s in distinct if not s.given]):
        total += timed([kind[i] for i in rng.choice(len(kind), sample)]) * len(kind) / sample
    return total


def default_call():
    graph, data = public("sachs")
    ours = seconds(lambda: quietly(graph, data), 5)
    model = CausalModel(data, "PKA", "p44/42", graph=graph)
    refuter = seconds(lambda: refute_graph(model, method_name="falsify_graph_refuter"), 5)
    theirs = seconds(lambda: dowhy.gcm.falsify.falsify_graph(graph, data, show_progress_bar=False))
    yield row("sachs, default call", "DoWhy", theirs, ours)
    yield row("sachs, as a refuter", "DoWhy", theirs, refuter)


def same_test():
    graph, data = public("sachs")
    both = {"independence_test": kernel_based, "conditional_independence_test": kernel_based}
    ours = seconds(lambda: quietly(graph, data, n_permutations=100, **both))
    yield row("sachs, kernel_based", "DoWhy, extrapolated", extrapolated(graph, data, kernel_based), ours)
    graph = random_dag(20, 2, random_state=20)
    data = sample_data(graph, 500, mechanism="mlp", random_state=20)
    for name, test in (("kci", kernel_based), ("gcm", BOOSTED_GCM)):
        ours = seconds(partial(quietly, graph, data, test=name))
        yield row(f'20 nodes, "{name}"', "DoWhy, extrapolated", extrapolated(graph, data, test), ours)


def table_3():
    for n_nodes in (10, 50, 100, 200):
        graph = random_dag(n_nodes, 1, random_state=n_nodes)
        data = sample_data(graph, 1000, mechanism="mlp", random_state=n_nodes)
        theirs = extrapolated(graph, data, BOOSTED_GCM)
        ours = seconds(partial(quietly, graph, data, n_permutations=100), 2)
        yield row(f"{n_nodes} nodes, default test", "DoWhy's GCM, extrapolated", theirs, ours)
        if n_nodes <= 50:
            ours = seconds(partial(quietly, graph, data, test="gcm"))
            yield row(f'{n_nodes} nodes, "gcm"', "DoWhy's GCM, extrapolated", theirs, ours)


def own_statements():
    from pgmpy.estimators.CITests import chi_square, pearsonr

    for name in ("sachs", "causal_assembly", "alarm"):
        graph, data = public(name)
        test, method, function = (
            ("auto", "chisq", chi_square) if name == "alarm" else ("partial_correlation", "fisherz", pearsonr)
        )
        table = check_statements(graph, data, test=test)
        statements = list(zip(table.x, table.y, table.given, strict=True))
        index = data.columns.get_loc
        indexed = [(index(x), index(y), [index(z) for z in given]) for x, y, given in statements]

        def causal_learn(data=data, method=method, indexed=indexed):
            codes = data.apply(lambda column: column.factorize()[0]) if method == "chisq" else data
            tester = CIT(codes.to_numpy(), method)
            return [tester(*statement) for statement in indexed]

        warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns on every call
        sample, start = statements[:: max(1, len(statements) // 50)], time.perf_counter()
        for x, y, given in sample:
            function(x, y, list(given), data, boolean=False)
        peers = {"pgmpy, extrapolated": (time.perf_counter() - start) * len(statements) / len(sample)}
        peers["causal-learn"] = seconds(causal_learn, 3)
        ours = seconds(partial(check_statements, graph, data, test=test), 10)
        for peer, theirs in peers.items():
            yield row(f"{name}, its {len(statements):,} statements", peer, theirs, ours)


def against_pathmc():
    """pathmc needs Python 3.12 or later. Both sides get partial correlation and 1,000 permutations."""
    if not find_spec("pathmc"):
        return
    import narwhals
    from pathmc.falsify import falsify_graph as peer
    from pathmc.graph import build_graph
    from pathmc.parse import parse_spec

    graph = random_dag(20, 2, random_state=20)
    for name, (own, table) in {"sachs": public("sachs"), "20 nodes": (graph, sample_data(graph))}.items():
        names = {node: f"v{i}" for i, node in enumerate(node for node in own if own.degree(node))}
        drawn, data = nx.relabel_nodes(own.subgraph(names), names), table.rename(columns=names)
        formulas = "\n".join(f"{node} ~ {' + '.join(drawn.pred[node])}" for node in drawn if drawn.pred[node])
        theirs = seconds(
            partial(peer, build_graph(parse_spec(formulas)), narwhals.from_native(data), n_permutations=1000)
        )
        ours = seconds(partial(quietly, drawn, data, test="partial_correlation", n_permutations=1000), 5)
        yield row(f"{name}, partial correlation", "pathmc", theirs, ours)


def command_line():
    def process(*arguments):
        return seconds(
            lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=False), 5
        )

    cli = "-c", "from dowhy_falsify.cli import main; main()"
    floor = process("-c", "import dowhy.gcm") + seconds(partial(quietly, *public("sachs")), 5)
    files = folder("sachs") / "graph.gml", folder("sachs") / "data.csv"
    yield row(
        "check on sachs, whole process",
        "import dowhy.gcm, and the call",
        floor,
        process(*cli, "check", *files),
    )
    yield row("--help", "import dowhy.gcm, and the call", floor, process(*cli, "--help"))


CASES = {
    case.__name__: case
    for case in (default_call, same_test, table_3, own_statements, against_pathmc, command_line)
}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        show(list(CASES[case]()), ",.4g")
