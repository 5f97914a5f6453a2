"""Whether a table's columns share some groups, or a drift along the rows.

One such column does no harm: a false link takes two. So each test here asks for two, and strictly, since a
table of independent rows should be left as it is.
"""

import numpy as np
from scipy import fft, ndimage, sparse
from scipy.special import chdtrc, fdtrc, ndtri

from dowhy_falsify.arrays import Floats, Ints, Mask, ranks_of, standardised
from dowhy_falsify.rows.bands import Bands
from dowhy_falsify.rows.relations import Relations, compact, n_runs

_LEVEL = 0.01  # shared among the columns
_MATTERS = 0.04  # the least rise in a test's variance that is worth correcting
_PEAK = 20.0  # times the median power nearby, which chance reaches once in a million
_ROWS_PER_BLOCK = 20  # centring smaller blocks would itself shape the spectrum


def probes(values: Floats, ranked: bool = True) -> Floats:
    """Each column's ranks, then what the other columns leave of it: groups may show in the noise alone."""
    plain = left = np.nan_to_num(standardised(values), copy=False)
    n_columns, n_rows = plain.shape
    if 2 * n_columns < n_rows:
        inverse = np.linalg.inv(plain @ plain.T / n_rows + 1e-6 * np.eye(n_columns))
        left = inverse / np.sqrt(np.diagonal(inverse))[:, None] @ plain
    both = np.vstack([ranks_of(plain) if ranked else plain, left]).clip(-2.5, 2.5)
    both -= both.mean(axis=1, keepdims=True)
    return both / np.sqrt(np.vecdot(both, both) / n_rows + 1e-9)[:, None]


def any_order(values: Floats) -> bool:
    """A quick and lenient first look, which spares most shuffled tables the tests below."""
    columns, n_rows = probes(values, ranked=False), values.shape[1]
    z_scores = [np.abs(np.vecdot(columns[:, lag:], columns[:, :-lag])) / np.sqrt(n_rows) for lag in (1, 2)]
    sums = columns[:, : n_rows // 24 * 24].reshape(len(columns), 24, -1).sum(axis=2)
    z_scores.append((np.vecdot(sums, sums) * 24 / n_rows - 23) / 8)
    return bool(np.max(z_scores) > np.sqrt(2 * np.log(20 * len(columns))))


def _shared(p_values: Floats, matters: Mask, needed: int = 2) -> bool:
    flagged = (p_values * len(p_values) <= _LEVEL) & matters
    return bool(flagged.reshape(2, -1).any(axis=0).sum() >= needed)


def centred(columns: Floats, codes: Ints) -> tuple[Floats, Floats]:
    """What is left within the groups, and their means."""
    sizes = np.bincount(codes)
    means = columns @ sparse.csr_array((1 / sizes[codes], (np.arange(len(codes)), codes)))
    return columns - means[:, codes], means


def share_groups(columns: Floats, codes: Ints, spent: int = 0, rough: bool = False) -> bool:
    """An F-test for each probe.

    If ``rough``, neighbouring codes must differ as others do, unlike a measurement's.
    """
    sizes, (within, means) = np.bincount(codes), centred(columns, codes)
    df, df_within = max(len(sizes) - 1 - spent, 1), max(len(codes) - len(sizes), 1)
    between, noise = means**2 @ sizes / df, np.vecdot(within, within) / df_within + 1e-12
    matters = (between - noise) ** 2 * df > _MATTERS * len(codes) * (
        np.vecdot(columns, columns) / len(codes)
    ) ** 2
    p_values = fdtrc(df, df_within, between / noise)
    if rough:
        steps = np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
        matters &= steps.mean(axis=1) > 0.3 * between + 0.7 * noise
    return _shared(p_values, matters)


def graded(values: Floats, codes: Ints) -> bool:
    """Whether some column only ever rises, or falls, with these whole numbers: they then measure
    something.
    """
    steps = np.diff(values[:, codes.argsort()])
    rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    return bool(
        ((np.minimum(rises, falls) == 0) & (rises + falls > 1) & (rises + falls <= codes.max())).any()
    )


def drift(columns: Floats) -> bool:
    """Whether the spectra rise anywhere, beyond the smooth trend that sorting by a lost column leaves."""
    n_rows = columns.shape[1]
    place = (np.arange(n_rows) + 0.5) / n_rows
    trends = np.linalg.qr(np.hstack([np.vander(place, 3), np.vander(ndtri(place), 4)[:, :-1]]))[0]
    bands = Bands(Relations(position=np.arange(n_rows)), n_rows)
    energies = bands.energies(bands.forward(columns - columns @ trends @ trends.T))
    spectra = np.maximum(energies / bands.df / (energies.sum(axis=1, keepdims=True) / n_rows + 1e-12), 1)
    # Only bands above the mean count, which is about half of them by chance.
    p_values = chdtrc(0.6 * len(bands.df), (spectra - 1 - np.log(spectra)) @ bands.df)
    # A column that is all trend is as slow as any, so that one more is enough.
    trend = (energies[: len(columns) // 2].sum(axis=1) < 0.01 * n_rows).any()
    return _shared(p_values, (spectra - 1) ** 2 @ bands.df > _MATTERS * n_rows, needed=2 - trend)


def persist(columns: Floats, blocks: Ints, order: int) -> bool:
    """Whether next rows are closer than farther ones within blocks.

    Differences of order 2 ignore any smooth curve.
    """
    far = 4 - order
    inside = blocks[order * far :] == blocks[: -order * far]
    near, wide = np.diff(columns, order)[:, order - 1 :], columns
    for _ in range(order):
        wide = wide[:, far:] - wide[:, :-far]
    signs = np.sign(np.abs(wide) - np.abs(near[:, : wide.shape[1]]))[:, inside]
    total, count = signs.sum(axis=1), np.abs(signs).sum(axis=1) + 1
    return _shared(chdtrc(1, total**2 / count), total > 0.07 * order * count)


def in_sequence(columns: Floats, keys: Floats, unordered: Mask, blocks: Ints) -> bool:
    """Whether the rows' order within ``blocks`` tells more than that they were sorted by some of
    the ``keys``.
    """
    n_rows, sorted_by = len(blocks), []
    while (inside := blocks[1:] == blocks[:-1]).sum() >= _ROWS_PER_BLOCK:
        steps = np.diff(keys)[:, inside]
        ups, downs = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
        fits = ((ups == 0) != (downs == 0)) | (
            20 * np.minimum(ups, downs) < np.maximum(ups, downs) - inside.sum() / 2
        )
        for i in np.flatnonzero(unordered & (ups > 0) & (ups + downs < inside.sum() / 2)):
            both = blocks * (np.nanmax(keys[i]) + 2) + np.nan_to_num(keys[i], nan=-1)
            fits[i] = n_runs(both) == len(np.unique(both))
        if not fits.any():
            break
        sorted_by.append(np.flatnonzero(fits)[(ups + downs)[fits].argmin()])
        coarser, blocks = (
            blocks,
            np.cumsum([0, *(~inside | (np.nan_to_num(np.diff(keys[sorted_by[-1]])) != 0))]),
        )
    n_blocks = blocks[-1] + 1
    if n_blocks * _ROWS_PER_BLOCK <= n_rows:
        return drift(centred(columns, blocks)[0] if n_blocks > 1 else columns)
    if not sorted_by:
        return persist(columns, blocks, 1)
    columns = columns * np.tile(~np.isin(np.arange(len(columns) // 2), sorted_by), 2)[:, None]
    return persist(columns, coarser, 2)


def repeats(values: Floats, numeric: Mask) -> Ints | None:
    """The columns on which rows repeat by copying or by a join, rather than by chance."""
    n_rows = values.shape[1]
    steps = np.diff(np.sort(values), axis=1)
    n_values, n_ties = 1 + (steps > 0).sum(axis=1), (steps == 0).sum(axis=1)
    fine = numeric & (n_values >= 20)
    for u in sorted(
        np.flatnonzero(fine & (n_ties >= max(10, _MATTERS * n_rows))), key=lambda u: -n_values[u]
    ):
        order = values[u].argsort()
        tied = (tied := np.flatnonzero(steps[u] == 0))[:: 1 + len(tied) // 300]
        same = (values[:, order[tied]] == values[:, order[tied + 1]]).sum(axis=1) > 0.97 * len(tied)
        if same.sum() > 1 and n_runs(values[u, order[tied]]) >= 10:
            # Another column follows this one, yet is no smooth function of it.
            turns = np.diff(np.sign(np.diff(values[same][:, order[np.flatnonzero(steps[u] > 0)]])))
            if ((np.abs(turns) > 0).mean(axis=1) > 0.4).any():
                return np.flatnonzero(same)
    if n_ties.min() < 10:
        return None
    times = np.bincount(np.bincount(row_codes(values)), minlength=3)
    chance = n_rows**2 / 2 / np.prod(np.sort(n_values[fine])[-3:], dtype=float)
    all_copied = times[2:].max() >= max(20, 5 * times[1], times.sum() / 3)
    return np.arange(len(values)) if all_copied or times[2:].sum() > 10 + 30 * chance else None


def row_codes(values: Floats) -> Ints:
    """Equal rows get equal codes, by a hash of their bits."""
    hashes = np.zeros(values.shape[1], dtype=np.uint64)
    for column in values:
        hashes = (hashes ^ hashes >> 29) * 0x9E3779B97F4A7C15 + (column + 0.0).view(np.uint64)
    return compact(hashes)


def cycles(values: Floats) -> Floats | None:
    """A sine and a cosine for each sharp peak in the columns' spectra."""
    n_rows, padding = values.shape[1], 16 if values.shape[1] < 50_000 else 4
    power = np.abs(fft.rfft(np.nan_to_num(standardised(values[:12])), n_rows * padding)) ** 2
    nearby = ndimage.median_filter(power[:, ::padding], (1, 41), mode="nearest").repeat(padding, axis=1)
    loud = np.sort(power / (nearby[:, : power.shape[1]] + 1e-100), axis=0)[-2:]
    total = loud.sum(axis=0)
    tops = np.flatnonzero((loud[0] > _PEAK) & (total == ndimage.maximum_filter1d(total, 20 * padding)))
    tops = tops[tops > 20 * padding]  # slower ones are a drift
    turns = np.outer(tops[np.argsort(-total[tops])[:6]], np.arange(n_rows)) * (2 * np.pi / (n_rows * padding))
    return np.vstack([np.sin(turns), np.cos(turns)]) if len(tops) else None
