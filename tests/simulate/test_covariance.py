import numpy as np
import pandas as pd
import pytest

from dowhy_falsify import independence_test
from dowhy_falsify.errors import InputError
from dowhy_falsify.simulate import from_covariance

MATRIX = pd.DataFrame([[4, 1, -1], [1, 9, 2], [-1, 2, 1.5]], list("abc"), list("abc"))
LOWER = np.tri(3, dtype=bool)


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        MATRIX.iloc[::-1],
        MATRIX.reset_index(),
        MATRIX.reset_index(drop=True),
        MATRIX.where(LOWER),
        MATRIX.where(LOWER.T),
        MATRIX.to_numpy(),
        np.tril(MATRIX),
        [[4], [1, 9], [-1, 2, 1.5]],
    ],
)
@pytest.mark.parametrize("n_rows", [4, 200])
def test_the_sample_covariance_is_exact(matrix, n_rows):
    data = from_covariance(matrix, n_rows)
    assert list(data) == (list("abc") if isinstance(matrix, pd.DataFrame) else ["X0", "X1", "X2"])
    assert len(data) == n_rows
    np.testing.assert_allclose(data.cov(), MATRIX, atol=1e-12)


def test_any_units_and_a_singular_matrix():
    matrix = np.outer([1e-9, 1e9], [1e-9, 1e9])
    np.testing.assert_allclose(from_covariance(matrix, 20).cov(), matrix)


def test_partial_correlations_are_those_of_the_original_table(chain):
    data = chain[1]
    tables = [data, from_covariance(data.cov(), 500), from_covariance(data.corr(), 500, random_state=1)]
    p_values = [independence_test(t, "a", "c", "b", test="partial_correlation").p_value for t in tables]
    np.testing.assert_allclose(p_values, p_values[0])
    assert tables[1].equals(from_covariance(data.cov(), 500))


@pytest.mark.parametrize(
    ("matrix", "n_rows", "cause"),
    [
        (MATRIX, 3, "above 3"),
        (MATRIX, 50.5, "whole number"),
        ("matrix.csv", 50, "pandas.read_csv"),
        ([["1", "x"], ["x", "1"]], 50, "only numbers"),
        (MATRIX.iloc[:, :2], 50, "square"),
        ([], 50, "square"),
        (MATRIX.set_axis(list("abd")), 50, "same names"),
        ([[1, 0.2], [0.3, 1]], 50, "0.2 and 0.3"),
        ([[1], [np.nan, 1]], 50, "nan and nan"),
        ([[0, 0], [0, 1]], 50, "diagonal"),
        ([[1], [0.9, 1], [0.9, -0.9, 1]], 50, "negative eigenvalue"),
    ],
)
def test_bad_input_names_the_cause(matrix, n_rows, cause):
    with pytest.raises(InputError, match=cause):
        from_covariance(matrix, n_rows)
