"""A start that outliers cannot drag: the best of many exact fits to a few points each."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from edgefit.fitting.descent import ALL_ROWS, Rows

# Given (trials, size) indices of points and some rows: the rows' residuals from each trial's exact fit.
SampleResiduals = Callable[[np.ndarray, Rows], np.ndarray]

_JUDGES = 400  # the most points that trials are drawn from and scored on
# A trial is scored by its residual at this quantile. At the median, a tight clump of outliers and a few
# inliers could outvote the rest; so that counts only where it is far smaller, as with over 35% of outliers.
_INLIER_SHARE = 0.65
_MEDIAN_HANDICAP = 10.0
_MISS_CHANCE = 1e-7  # that no trial is free of outliers
_TRIAL_RANGE = (50, 3_000)


@lru_cache(maxsize=64)
def _draw(count: int, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The judges among `count` points, and the trials' samples among those."""
    random = np.random.default_rng(seed)
    judges = random.choice(count, min(count, max(_JUDGES, 4 * size)), replace=False)
    trials = int(np.clip(math.log(_MISS_CHANCE) / math.log1p(-(_INLIER_SHARE**size) - 1e-300), *_TRIAL_RANGE))
    per_shuffle = len(judges) // size
    shuffles = random.permuted(np.tile(judges, (-(-trials // per_shuffle), 1)), axis=1)
    return judges, shuffles[:, : per_shuffle * size].reshape(-1, size)[:trials]


def consensus_residuals(
    residuals_of: SampleResiduals, size: int, weights: np.ndarray, seed: int
) -> np.ndarray:
    """Every point's residual from the best trial of `size` points."""
    usable = np.flatnonzero(weights)
    judges, samples = (usable[indices] for indices in _draw(len(usable), size, seed))
    median, quantile = (
        size - 1 + max(int(share * (len(judges) - size)), 1) for share in (0.5, _INLIER_SHARE)
    )
    with np.errstate(all="ignore"):
        squares = np.sort(residuals_of(samples, judges) ** 2 * weights[judges])  # NaN comes last
        scores = np.fmin(squares[:, quantile], _MEDIAN_HANDICAP**2 * squares[:, median])
        best = np.fmin(scores, np.inf).argmin()
        return np.fmin(abs(residuals_of(samples[best : best + 1], ALL_ROWS)[0]), 1e150)


def null_vectors(matrices: np.ndarray) -> np.ndarray:
    """Of each (k - 1, k) matrix, a unit vector at right angles to its rows."""
    return np.linalg.qr(matrices.swapaxes(1, 2), mode="complete")[0][:, :, -1]


def regression_samples(design: np.ndarray, target: np.ndarray) -> SampleResiduals:
    def residuals_of(samples: np.ndarray, rows: Rows) -> np.ndarray:
        vectors = null_vectors(np.dstack([design[samples], target[samples]]))
        return (vectors[:, :-1] / vectors[:, -1:]) @ design[rows].T + target[rows]

    return residuals_of
