"""The scales on which a column is used, worked out once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from dowhy_falsify.arrays import Floats, Ints, Mask, standardised

_MOST_CODES = 32
_NEARLY_NORMAL = 0.2  # the mean squared distance from the normal scores
_NORMAL = 4.0  # that distance times the rows, which is about 2 for a normal sample


@dataclass(frozen=True, eq=False)
class Levels:
    """A column with few values.

    Beyond two, codes count from the commonest level; a gap has the code ``count``.
    """

    codes: Ints
    count: int


@dataclass(frozen=True, eq=False)
class Scales:
    """A numeric column on several scales, each 0 at gaps."""

    raw: Floats
    score: Floats
    """A shifted logarithm where that makes the column nearly normal, and otherwise its normal scores."""
    rank: Floats
    """From -0.5 to 0.5."""
    place: Floats
    """From 0 to 1, and unlike the rank a smooth function of the raw value."""
    origin: Floats | None
    """For a logarithm, another with the least plausible shift, with which a regression can correct it."""
    spread: float
    """How many raw units one unit of the score typically spans."""
    normal: bool
    """Whether the score differs from the raw value by little more than sampling noise."""
    bulk: float
    """The median distance from the median among the raw values that differ from it."""


@dataclass(frozen=True, eq=False)
class Column:
    filled: Mask | None
    """None if there are no gaps."""
    levels: Levels | None
    scales: Scales | None
    n_rows: int

    @property
    def discrete(self) -> bool:
        """Whether the order of its values tells nothing: it is categorical, or has at most two."""
        return self.scales is None or (self.levels is not None and self.levels.count <= 2)


def prepare(values: Floats, categorical: bool) -> Column:
    gaps = np.isnan(values)
    filled = ~gaps if gaps.any() else None
    present = values if filled is None else values[filled]

    def padded(part: np.ndarray, gap: float = 0) -> np.ndarray:
        if filled is None:
            return part
        whole = np.full(len(values), gap, dtype=part.dtype)
        whole[filled] = part
        return whole

    def by_frequency(codes: Ints, counts: Ints) -> Levels:
        position = np.argsort(np.argsort(-counts if len(counts) > 2 else counts == 0, kind="stable")).astype(
            np.int32
        )
        n_levels = int(np.count_nonzero(counts))
        return Levels(padded(position[codes], n_levels), n_levels)

    if categorical or not len(present):
        codes = present.astype(np.intp)
        return Column(filled, by_frequency(codes, np.bincount(codes)), None, len(values))
    raw = standardised(present)
    _, codes, counts = np.unique(present if raw.any() else raw, return_inverse=True, return_counts=True)
    rank = (2 * counts.cumsum() - counts - len(present)) / (2 * len(present))
    centred = raw - np.median(raw)
    score, origin, spread = _normalised(centred, standardised(ndtri(rank + 0.5)[codes]))
    distances = np.abs(centred[centred != 0])
    bulk, reach = np.quantile(distances, [0.5, 0.9]).tolist() if len(distances) else (1.0, 1.0)
    # Squashed twice, so that a few far values cannot take up the whole range.
    place = 1.5 * np.arcsinh(1.1 * centred / reach) if origin is None else score.copy()
    place /= np.sqrt(1 + (place / 4) ** 2)
    scales = Scales(
        padded(raw),
        padded(score),
        padded(rank.astype(np.float32)[codes]),
        padded(((place - place.min()) / max(np.ptp(place), 1e-100)).astype(np.float32)),
        None if origin is None else padded(origin),
        spread,
        bool(np.sum((raw - score) ** 2) < _NORMAL),
        bulk,
    )
    return Column(
        filled, by_frequency(codes, counts) if len(counts) <= _MOST_CODES else None, scales, len(values)
    )


def _normalised(centred: Floats, normal_scores: Floats) -> tuple[Floats, Floats | None, float]:
    """Normal scores are noisy in the tails, and products of skewed columns are exactly linear in logs."""
    below, above = -centred.min(), centred.max()
    short, long = sorted([below, above])
    if 1e-100 < 3 * short < long:
        sign = 1 if above > below else -1
        distance = np.maximum(sign * centred + short, 0)
        # The likeliest shift near Stedinger's (1980), which puts the extremes equally far from the median.
        shifts = short**2 / (long - short) * 2.0 ** np.arange(-4, 3.5, 0.5)
        spreads = [_spread(np.log(distance + shift)) for shift in shifts]
        logarithm = standardised(sign * np.log(distance + shifts[np.argmin(spreads)]))
        if np.mean((logarithm - normal_scores) ** 2) < _NEARLY_NORMAL:
            origin = standardised(np.log(distance + distance[distance > 0].min()))
            return logarithm, origin.astype(np.float32), min(spreads)
    return (
        normal_scores,
        None,
        float(np.abs(centred - centred.mean()).mean() / max(np.abs(normal_scores).mean(), 1e-100)),
    )


def _spread(logarithm: Floats) -> float:
    """The standard deviation in the units of the geometric mean, which falls as the likelihood rises."""
    mean = logarithm.sum() / len(logarithm)
    return float(np.sqrt(abs(logarithm @ logarithm / len(logarithm) - mean**2)) * np.exp(mean))
