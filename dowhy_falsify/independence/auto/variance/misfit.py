"""Where two variables follow one awkward function, their regressions err alike, which looks like a link.

Each remedy costs some power, so it is used only on a pair whose two fits show the signs of its fault.
"""

import numpy as np
from scipy.signal import oaconvolve
from scipy.spatial import KDTree

from dowhy_falsify.arrays import Floats, Ints
from dowhy_falsify.independence.auto.columns import Column, prepare
from dowhy_falsify.independence.auto.features import Features, features_of
from dowhy_falsify.independence.auto.given import Given

_JUMP = 22.0  # the sum of both variables' squared z-scores; chance reaches it at one place in 60,000
_MOST_ROWS = 20_000  # among which neighbours are sought
_BEYOND = 3.0  # neighbours share only part of a misfit; this brings the hard families nearest to their level


def with_jumps(pair: list[Column], features: list[Features], given: Given) -> list[Features] | None:
    """The features again, given also which side of each shared threshold a row is on.

    None if there is none.
    """
    if not (
        given.numeric and all(own.curved for own in features) and any(own.stepped for own in features)
    ) or _rounded(pair, features):
        return None
    rows, (left_x, left_y) = _shared([own.rough[None] for own in features], features)
    half = int(0.75 * np.sqrt(len(rows)))
    contrast = np.concatenate(
        [-np.arange(1, half + 1), np.arange(half, 0, -1)]
    )  # what a smooth fit leaves of a jump
    sides = []
    for z in given.numeric:
        order = z.raw[rows].argsort(stable=True)
        sawtooth = [oaconvolve(own[0, order] / own.std(), contrast[::-1], "same") for own in (left_x, left_y)]
        score = np.square(sawtooth).sum(axis=0) / (contrast @ contrast)
        if score.max() > _JUMP:
            sides.append(prepare(1.0 * (z.raw >= z.raw[rows][order[score.argmax()]]), categorical=True))
    found = (
        dict(features_of(pair, [0, 1], Given.split([*given.columns, *sides], given.pattern))) if sides else {}
    )
    return [found[0], found[1]] if len(found) == 2 else None


def share_of_misfit(pair: list[Column], features: list[Features], given: Given) -> float:
    """How much of the products' totals shows between neighbouring rows too, where no true link
    could put it.
    """
    rounded = _rounded(pair, features) or all(own.stepped and own.curved for own in features)
    tangled = all(own.tangled for own in features) and len(given.numeric) > 2
    if not (given.numeric and (rounded or tangled)):
        return 0.0
    rows, (a, b, *fits) = _shared(
        [*(own.values for own in features), *(own.fitted[None] for own in features)], features * 2
    )
    totals, some = a @ b.T / len(rows), slice(None, None, 1 + len(rows) // _MOST_ROWS)
    a, b = (totals.T @ a)[:, some] / (np.vdot(totals, totals) + 1e-100), b[:, some]

    def with_neighbours(points: Floats, count: int) -> Floats:
        near = KDTree(points[:, some].T).query(points[:, some].T, count + 1)[1]
        others = near != np.arange(len(near))[:, None]  # among ties, a row need not come first
        mean_a, mean_b = ((own[:, near] * others).sum(axis=2) / others.sum(axis=1) for own in (a, b))
        return (a * mean_b + mean_a * b).sum(axis=0) / (2 * len(near))

    points = np.array([z.score[rows] for z in given.numeric])
    if rounded:
        index = fits[0] + fits[1] * np.sign(np.cov(fits[0], fits[1])[0, 1])
        share = _BEYOND * with_neighbours(index if len(given.columns) > 1 else points, 2).sum()
    else:
        products = with_neighbours(points, 4)
        share = _BEYOND * (products.sum() - np.sqrt(products @ products / 2))
    return float(np.clip(share, 0, 0.999))


def _rounded(pair: list[Column], features: list[Features]) -> bool:
    """Whether both are numbers on a grid, with less than half a step left after their fits."""
    grids = [own.scales.raw for own in pair if own.scales and own.levels and not own.discrete]
    return len(grids) == 2 and all(
        own.rough.std() < np.median(np.diff(np.unique(grid))) / 2
        for own, grid in zip(features, grids, strict=True)
    )


def _shared(arrays: list[Floats], features: list[Features]) -> tuple[Ints, list[Floats]]:
    """The rows that both variables have, and each array on just those."""
    everything = np.arange(features[0].given.columns[0].n_rows)
    own = [everything[one.given.pattern.rows] for one in features]
    rows = np.intersect1d(own[0], own[1], assume_unique=True)
    return rows, [values[:, mine.searchsorted(rows)] for values, mine in zip(arrays, own, strict=True)]
