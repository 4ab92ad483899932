"""A start that outliers cannot drag: the best of many exact fits to a few points each."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgefit.fitting.descent import ALL_ROWS, Rows

_JUDGES = 400  # the most points that trials are drawn from and scored on
# A trial is scored by its residual at this quantile. At the median, a few outliers and a part of the inliers
# could outvote the rest; so that counts only where it is far smaller, as with over 35% of outliers.
_INLIER_SHARE = 0.65
_MEDIAN_HANDICAP = 10.0
_MISS_CHANCE = 1e-7  # that no trial is free of outliers
_TRIAL_RANGE = (50, 3_000)
_CELL = 0.4  # of the median deviation from the median: about ten cells across evenly spread points
_CELL_QUOTA = 1.5  # times as many points as share the cell of a typical point


class Sampler(NamedTuple):
    """How a model is fitted exactly to a few points."""

    size: int  # how many fix it
    # Given (trials, size) indices of points, and some rows: those rows' residuals from each trial's fit.
    residuals_of: Callable[[np.ndarray, Rows], np.ndarray]
    coordinates: tuple[np.ndarray, ...]  # arrays with a row for each point, which together place it


@lru_cache(maxsize=16)
def _some(count: int, most: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).choice(count, min(count, most), replace=False)


@lru_cache(maxsize=256)
def _samples(count: int, size: int, seed: int) -> np.ndarray:
    """(trials, size) indices below `count`, distinct within each trial."""
    trials = int(np.clip(math.log(_MISS_CHANCE) / math.log1p(-(_INLIER_SHARE**size) - 1e-300), *_TRIAL_RANGE))
    per_shuffle = count // size
    in_order = np.tile(np.arange(count), (-(-trials // per_shuffle), 1))
    shuffles = np.random.default_rng(seed).permuted(in_order, axis=1)
    return shuffles[:, : per_shuffle * size].reshape(-1, size)[:trials]


def _thinned(places: np.ndarray) -> np.ndarray:
    """The rows that remain once tight clumps are thinned out.

    A curve can bend through a clump at little cost, and would win all of its votes.
    """
    middle = len(places) // 2
    offsets = places - np.sort(places, axis=0)[middle]
    widths = _CELL * np.sort(abs(offsets), axis=0)[middle]
    cells = np.round(offsets / np.where(widths > 0, widths, np.inf))
    keys = cells @ np.sqrt(np.pi + np.arange(places.shape[1]))  # one number for each cell
    order = keys.argsort(kind="stable")
    first, after = (keys[order].searchsorted(keys[order], side) for side in ("left", "right"))
    quota = _CELL_QUOTA * np.sort(after - first)[middle]
    return np.sort(order[np.arange(len(order)) - first < quota])


def consensus_residuals(sampler: Sampler, weights: np.ndarray, seed: int) -> np.ndarray:
    """The size of every point's residual from the best trial."""
    size, residuals_of, coordinates = sampler
    usable = np.flatnonzero(weights > 0)
    judges = usable[_some(len(usable), max(_JUDGES, 4 * size), seed)]
    thinned = judges[_thinned(np.column_stack([part[judges] for part in coordinates]).astype(float))]
    judges = thinned if len(thinned) > 2 * size else judges
    samples, spare = judges[_samples(len(judges), size, seed)], len(judges) - size
    median, quantile = (size - 1 + max(int(share * spare), 1) for share in (0.5, _INLIER_SHARE))
    with np.errstate(all="ignore"):
        squares = np.sort(residuals_of(samples, judges) ** 2 * weights[judges])  # NaN comes last
        scores = np.fmin(squares[:, quantile], _MEDIAN_HANDICAP**2 * squares[:, median])
        best = np.fmin(scores, np.inf).argmin()
        return np.fmin(abs(residuals_of(samples[best : best + 1], ALL_ROWS)[0]), 1e150)


def null_vectors(matrices: np.ndarray) -> np.ndarray:
    """Of each (k - 1, k) matrix, a unit vector at right angles to its rows."""
    return np.linalg.qr(matrices.swapaxes(1, 2), mode="complete")[0][:, :, -1]


def regression_sampler(design: np.ndarray, target: np.ndarray, *predictors: np.ndarray) -> Sampler:
    def residuals_of(samples: np.ndarray, rows: Rows) -> np.ndarray:
        vectors = null_vectors(np.dstack([design[samples], target[samples]]))
        return (vectors[:, :-1] / vectors[:, -1:]) @ design[rows].T + target[rows]

    return Sampler(design.shape[1], residuals_of, (*(predictors or [design]), target))
