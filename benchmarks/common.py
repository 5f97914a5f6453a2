"""What the benchmarks share."""

import os
import sys
import time
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from dowhy_falsify import read_graph
from dowhy_falsify.io import read_table


def folder(name):
    """Where one public data set lies."""
    root = os.environ.get("DOWHY_FALSIFY_SHARED")
    if not root:
        sys.exit("Skipped: DOWHY_FALSIFY_SHARED does not name a folder of public data.")
    return Path(root, "data", name)


def public(name):
    """The graph (None if there is none) and the table of one public data set."""
    graph = folder(name) / "graph.gml"
    return read_graph(graph) if graph.exists() else None, read_table(folder(name) / "data.csv")


def seconds(function, repeats=1):
    """The shortest wall time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def in_parallel(function, cases):
    """``function(*case)`` for each case, on every core."""
    return Parallel(-1)(delayed(function)(*case) for case in cases)


def show(rows, floatfmt=".3g"):
    """Print a list of dicts, or a DataFrame, as a Markdown table."""
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=floatfmt), end="\n\n", flush=True)
