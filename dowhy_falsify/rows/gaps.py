"""Weights that make the complete rows stand for all, where gaps follow other columns.

Keeping only complete rows conditions on whatever the gaps follow, which links its causes. Weighting each
complete row by one over its chance of being complete undoes that (Horvitz and Thompson 1952).
"""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, ndtri

from dowhy_falsify.arrays import Floats, Ints, Mask, ranks_of
from dowhy_falsify.rows.finding import codes_of
from dowhy_falsify.rows.relations import Relations

_BINS = 8
_LEVEL = 0.001  # shared among the columns
_MOST_CAUSES = 6
_MOST_ROWS = 6000  # to fit the chances on
_HEAVIEST = 25.0  # times the lightest weight, so that no single row decides a test


def find_witnesses(values: Floats, spare: Mapping[Hashable, pd.Series]) -> Floats | None:
    """The complete columns, used or not, that some column's gaps follow, as ranks from 0 to 1."""
    gaps = np.isnan(values)
    if not (gappy := gaps.any(axis=1)).any():
        return None
    others = [own for own in spare.values() if own.notna().all()]
    numbers = [
        own.to_numpy(float) for own in others if own.dtype.kind in "iufb" and not own.is_monotonic_increasing
    ]
    words = [codes for own in others if own.dtype.kind == "O" and (codes := codes_of(own)).max() < _BINS]
    witnesses = (ranks_of(np.vstack([values[~gappy], *numbers, *words]))).astype(np.float32)
    causes = {cause for own in gaps[gappy] for cause in followed(witnesses, ~own).tolist()}
    return witnesses[sorted(causes)] if causes else None


def followed(witnesses: Floats, filled: Mask) -> Ints:
    """The witnesses that the gaps clearly follow, the clearest first."""
    excess, p_values = filled - filled.mean(), []
    for bins in (witnesses * _BINS).astype(np.uint8):
        sizes = np.bincount(bins)
        statistic = (np.bincount(bins, excess) ** 2 / np.maximum(sizes, 1)).sum() / (excess.var() + 1e-12)
        p_values.append(chdtrc(max(np.count_nonzero(sizes) - 1, 1), statistic))
    order = np.argsort(p_values, stable=True)[:_MOST_CAUSES]
    return order[np.array(p_values)[order] * len(p_values) <= _LEVEL]


def _gap_weights(witnesses: Floats, filled: Mask) -> Floats | None:
    """For the ``filled`` rows, from a logistic regression. None where the gaps follow nothing."""
    step = 1 + len(filled) // _MOST_ROWS
    if not len(causes := followed(witnesses, filled)):
        return None

    def design(rows: Mask | slice) -> Floats:
        ranks = witnesses[causes][:, rows]
        steps = ranks[:, None] > (np.arange(1, _BINS, dtype=np.float32) / _BINS)[:, None]
        return np.vstack([np.ones_like(ranks[:1]), ndtri(ranks), steps.reshape(-1, ranks.shape[1])])

    terms, weights = design(slice(None, None, step)).astype(float), np.zeros(1 + _BINS * len(causes))
    for _ in range(8):  # Newton's method, with a standard normal prior
        chance = expit(weights @ terms)
        curvature = (terms * chance * (1 - chance)) @ terms.T + np.eye(len(terms))
        weights += np.linalg.solve(curvature, terms @ (filled[::step] - chance) - weights)
    odds = 1 + np.exp(np.minimum(-weights.astype(np.float32) @ design(filled), 30), dtype=float)
    return np.minimum(odds, _HEAVIEST * odds.min())


def weights_on(relations: Relations, filled: Mask | None) -> Floats | None:
    """Of the ``filled`` rows, or of all: the sampling weights times those for gaps.

    None if there are neither.
    """
    own = None if relations.weights is None else relations.weights[slice(None) if filled is None else filled]
    gaps = (
        None if filled is None or relations.witnesses is None else _gap_weights(relations.witnesses, filled)
    )
    return gaps if own is None else own if gaps is None else own * gaps
