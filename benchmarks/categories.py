"""The default test among categories, beside parametric tests: ``python -m benchmarks.categories``.

Each effect is sized so that a rightly specified F-test or likelihood-ratio test has 95% power.
"""

import zlib
from itertools import product

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import expit

from benchmarks.common import in_parallel, show
from dowhy_falsify import independence_test

# A column is numeric (0) or has so many levels. A fraction stands for that share of the rows.
GIVEN = {
    "nothing": (),
    "a number": (0,),
    "4 levels": (4,),
    "fixed effects": (1 / 7, 7),
    "four factors": (4, 5, 3, 6),
    "five mixed": (0, 3, 0, 8, 2),
}
KINDS = [("F", levels) for levels in (0, 2, 5, 12, 30, 100, 1000)]
KINDS += [("logistic", levels) for levels in (0, 2, 5, 30)] + [("trend", 5), ("changing", 0), ("changing", 2)]


def noncentrality(df, df_left):
    critical = stats.f.isf(0.05, df, df_left)
    return optimize.brentq(lambda size: stats.ncf.sf(critical, df, df_left, size) - 0.95, 1, 5000)


def table(kind, levels, given, n_rows, rng, linked=True):
    """The table, and the partial correlation of x and y if y is numeric."""
    columns, design = {}, [np.ones((n_rows, 1))]
    for k, count in enumerate(given):
        count = int(min(count * n_rows, 300)) if 0 < count < 1 else count
        z = rng.permutation(n_rows) % count if count else rng.normal(size=n_rows)
        columns[f"z{k}"] = pd.Categorical(z) if count else z
        design.append(np.eye(count)[z][:, 1:] if count else z[:, None])
    design = np.hstack(design)

    def effect_of_given():
        effect = design @ rng.normal(size=design.shape[1])
        return 0.6 * (effect - effect.mean()) / (effect.std() + 1e-9)

    x = effect_of_given() + rng.normal(size=n_rows)
    if levels:
        x = stats.rankdata(x, "ordinal") * levels // (n_rows + 1)
        signal = x * 1.0 if kind in ("trend", "changing") else rng.normal(size=levels)[x]
        shuffled = x if kind == "trend" else rng.permutation(levels)[x]
        columns["x"] = pd.Categorical(shuffled, ordered=kind == "trend")
    else:
        signal = columns["x"] = x
    df = 1 if kind == "trend" else max(levels - 1, 1)
    if kind == "changing":
        first = columns["z0"]
        df = len(first.categories) if isinstance(first, pd.Categorical) else 2
        side = first.codes % 2 - np.mean(first.codes % 2) if isinstance(first, pd.Categorical) else first
        signal = (signal - design @ np.linalg.lstsq(design, signal)[0]) * side
    mean, binary = effect_of_given(), kind in ("logistic", "changing")
    weights = expit(mean) * expit(-mean) if binary else np.ones(n_rows)
    root = np.sqrt(weights)
    left = signal - design @ np.linalg.lstsq(design * root[:, None], signal * root)[0]
    size = linked * noncentrality(df, n_rows - design.shape[1] - df)
    mean = mean + left * np.sqrt(size / (weights @ left**2))
    columns["y"] = (
        pd.Categorical(rng.random(n_rows) < expit(mean)) if binary else mean + rng.normal(size=n_rows)
    )
    return pd.DataFrame(columns), np.nan if binary else np.sqrt(size / (size + n_rows - design.shape[1]))


def cell(kind, levels, given, n_rows, runs):
    """Percentages: the power, that with noise given too, the level, and the interval's coverage."""
    rng, found = np.random.default_rng([zlib.crc32(f"{kind}{given}".encode()), levels, n_rows]), []
    for run in range(runs):
        data, truth = table(kind, levels, GIVEN[given], n_rows, rng)
        null, _ = table(kind, levels, GIVEN[given], n_rows, rng, linked=False)
        names = [name for name in data if name.startswith("z")]
        data["noise"] = rng.normal(size=n_rows) if run % 2 else pd.Categorical(rng.integers(3, size=n_rows))
        tests = [
            independence_test(own, "x", "y", z, n_jobs=1)
            for own, z in ((data, names), (data, [*names, "noise"]), (null, names))
        ]
        low, high = tests[0].strength_interval
        found.append(
            [*(test.p_value <= 0.05 for test in tests), low <= truth <= high if truth > 0 else np.nan]
        )
    return dict(zip(["Power", "With noise", "Level", "Coverage"], 100 * np.mean(found, axis=0), strict=True))


def main(runs=100):
    cells = [
        (kind, levels, given, n_rows)
        for (kind, levels), given, n_rows in product(KINDS, GIVEN, (300, 10_000))
        if 3 * levels <= n_rows and (kind != "changing" or given not in ("nothing", "fixed effects"))
    ]
    figures = in_parallel(cell, [(*own, runs) for own in cells])
    rows = pd.DataFrame(cells, columns=["Test", "Levels", "Given", "Rows"]).join(pd.DataFrame(figures))
    found = rows.assign(Loss=lambda own: own.Power - own["With noise"])
    for name, worst_first in (("Power", True), ("Loss", False), ("Level", False), ("Coverage", True)):
        print(f"{name}: median {found[name].median():.0f} over {found[name].count()} cells. The worst:\n")
        show(found.sort_values(name, ascending=worst_first).head(8), ".0f")
    return found


if __name__ == "__main__":
    main()
