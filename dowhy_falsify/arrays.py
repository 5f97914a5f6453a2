"""Array types, and a few things done to arrays everywhere."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a loop on first use, and keep the result on disk if there is anywhere to write.

    Inlining leaves a caller one copy of another kernel. With two, which round differently, a fresh
    compilation would use one and a cached one the other.
    """
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    options: Any = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "forceinline": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install with no writable home
        return numba.njit(**options)(function)


def follows(codes: Ints | Floats, finer: Ints) -> bool:
    """Whether rows with the same ``finer`` code always have the same one of ``codes``."""
    last = np.zeros(finer.max() + 1, dtype=codes.dtype)
    last[finer] = codes
    return np.array_equal(last[finer], codes)


def ranks_of(values: Floats) -> Floats:
    """For each row of ``values``, mid-ranks between 0 and 1."""
    ranks = np.empty(values.shape)
    for row, out in zip(values, ranks, strict=True):
        _, codes, counts = np.unique(row, return_inverse=True, return_counts=True)
        out[:] = ((counts.cumsum() - counts / 2) / len(row))[codes]
    return ranks


def sorted_rows(values: Floats) -> Ints:
    """An order of the rows that depends on their values alone, not on their position or units."""
    order, used = np.argsort(values[0]), 1
    while used < len(values):
        steps = np.diff(values[:used, order])
        if (np.abs(steps) > 0).any(axis=0).all():  # no ties, so further columns would change nothing
            break
        used *= 4
        order = np.lexsort(values[:used][::-1])
    return order


def shuffled_rows(values: Floats, rng: np.random.Generator) -> Ints:
    """A random order of the rows that is the same however the table was sorted."""
    return rng.permutation(sorted_rows(values))


def standardised(values: Floats) -> Floats:
    """Each variable with mean 0 and variance 1, or all 0 if it is constant. Gaps stay gaps."""
    filled = ~np.isnan(values)
    where = True if filled.all() else filled
    low = values.min(axis=-1, keepdims=True, where=where, initial=np.inf)
    span = values.max(axis=-1, keepdims=True, where=where, initial=-np.inf) - low
    # Dividing by the span first keeps squares from overflowing. A span of a few last digits is rounding.
    scaled = values - low
    scaled /= np.where(span > 4 * np.spacing(np.abs(low)), span, np.inf)
    scaled -= scaled.mean(axis=-1, keepdims=True, where=where)
    spread = np.sqrt(np.square(scaled).mean(axis=-1, keepdims=True, where=where))
    scaled /= np.where(spread > 0, spread, 1)
    return scaled
