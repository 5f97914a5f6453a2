import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.ravel_errors import linear
from dowhy_falsify import DataError, InputError, ravel_mb, ravel_pc
from dowhy_falsify.discovery.rademacher import STATISTICS, ResidualProducts, deviation_bound, family
from dowhy_falsify.io.table import load_columns

BOUND = {"correction": "rademacher", "n_jobs": 1}


def test_the_bound_by_hand():
    # With alpha = 4 / e^2, L = 2, and with m = 1,000, R' = 0.018 + 0.002.
    expected = 0.04 + math.sqrt(2 * (80 + 4) * 2) / 1000 + 0.004 + 2 * math.sqrt(0.001)
    assert deviation_bound(0.018, 1000, 4 / math.e**2) == pytest.approx(expected)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_means_and_signed_means_equal_a_plain_loop(statistic):
    data = linear(nx.path_graph("abcd", nx.DiGraph), 12_000, np.random.default_rng(0))
    test = ResidualProducts(load_columns(data, data.columns, None), 0, statistic)
    batches, functions = family(4, 1, 1, boundary=True), []
    assert sum(map(len, batches)) == 3 * 4

    def residual(column, given):
        slopes = np.linalg.lstsq(test._fit[given].T, test._fit[column])[0]
        held_out, own = (rows[column] - slopes @ rows[given] for rows in (test._fit, test._sample))
        return np.clip(own / abs(held_out).max(), -1, 1) if statistic == "product" else own / held_out.std()

    for batch in batches:
        for x, y in zip(batch.x, batch.y, strict=True):
            u, v = residual(x, list(batch.given)), residual(y, list(batch.given))
            divisor = 1 if statistic == "product" else np.max([abs(u), abs(v), 0.25 + 0 * u], axis=0) ** 2
            functions.append(u * v / divisor)
    assert np.abs(functions).max() <= 1
    means = np.concatenate([found.sign * found.strength for found in map(test.evaluate, batches)])
    np.testing.assert_allclose(means, np.mean(functions, axis=1), atol=1e-6)
    signs = 2.0 * np.unpackbits(test._signs, axis=1) - 1
    np.testing.assert_allclose(
        test.largest_signed_means(batches), (functions @ signs).max(axis=0) / len(signs), atol=1e-6
    )


@pytest.mark.parametrize("statistic", STATISTICS)
def test_it_finds_a_boundary_with_intervals(statistic):
    a, b, c, d, e = np.random.default_rng(0).uniform(-1, 1, size=(5, 20_000))
    data = pd.DataFrame({"a": a, "b": b, "c": a + b + c, "d": a + b + c + d, "e": e})
    result = ravel_mb(data, "a", statistic=statistic, **BOUND)
    assert (result.neighbours, result.spouses) == ({"c"}, {"b"})
    table = result.table.set_index("variable")
    assert table.low["c"] > 0 > table.spouse_high["b"]
    assert table.low["d"] < 0 < table.high["d"]
    np.testing.assert_allclose(table.high - table["mean"], result.margin)
    assert "linear residuals" in result.guarantee


def test_the_ratio_is_centred_on_skewed_and_on_tied_columns():
    rng = np.random.default_rng(0)
    skewed = pd.DataFrame(rng.lognormal(size=(100_000, 2)), columns=["x", "y"])
    z = rng.normal(size=100_000)
    tied = pd.DataFrame({"z": z, "x": z + (rng.random(len(z)) < 0.1), "y": z + (rng.random(len(z)) < 0.1)})
    for data in (skewed, tied):
        table = ravel_pc(data, "x", statistic="small_sample", **BOUND).table.set_index("variable")
        assert abs(table["mean"]["y"]) < 0.01


def test_gaps_and_few_rows_are_explained(chain):
    data = chain[1].copy()
    data.iloc[:100, 0] = np.nan
    text = " ".join(ravel_pc(data, "c", **BOUND).notes)
    assert "400 rows without a gap" in text
    assert "needs many rows" in text


def test_what_it_refuses(chain):
    data = chain[1]
    for test in ("kci", lambda x, y, z: 1.0):
        with pytest.raises(InputError, match="linear residuals"):
            ravel_pc(data, "c", test=test, **BOUND)
    with pytest.raises(InputError, match="belongs to"):
        ravel_pc(data, "c", statistic="product")
    with pytest.raises(DataError, match="'kind' has 4 categories"):
        ravel_pc(data.assign(kind=list("wxyz") * 125), "c", **BOUND)
    with pytest.raises(DataError, match="at least 40 rows"):
        ravel_pc(data[:30], "c", **BOUND)


@pytest.mark.parametrize("seed", range(5))
def test_the_ratio_makes_no_false_discovery_on_a_binary_fork(seed):
    rng = np.random.default_rng(seed)
    z = rng.random(5000) < 0.5
    x, t = rng.random((2, 5000)) < np.where(z, 0.9, 0.1)
    data = pd.DataFrame({"z": z, "x": x, "t": t}).astype(float)
    assert ravel_pc(data, "t", statistic="small_sample", **BOUND).variables == {"z"}
