"""Robust fits of any model: a start by consensus, then iteratively reweighted least squares."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError
from edgefit.fitting.consensus import Sampler, consensus_residuals
from edgefit.fitting.inputs import check_choice, check_whole, usable_count
from edgefit.fitting.sums import sum_of_squares
from edgefit.geometry.estimate import Estimate
from edgefit.kernels.reweighting import reweigh, robust_variance
from edgefit.text import counted

Fitted = TypeVar("Fitted", bound=Estimate)

LOSSES = ("taper", "huber", "tukey")  # in the order of their codes in `kernels.losses`

_SCALE_ROUNDS = 8  # the noise is estimated anew this often; held fixed after that, the rounds must settle
_MOST_ROUNDS = 500
_SETTLED = 1e-3  # the last round moved the fit by this many standard deviations
_NOISE_FLOOR = 10  # rounding errors: smaller residuals are never outliers, so that exact data works
_SMALL_SAMPLE = 5.0  # the best of many trials looks too good by about 1 + this / degrees of freedom


class FitOptions(TypedDict, total=False):
    """What every fit takes."""

    weights: ArrayLike | None  # one a point, in proportion to 1 / variance; 0 leaves the point out
    robust: bool  # find and ignore outliers
    loss: str | None  # one of LOSSES; implies `robust`
    solver: str | None
    seed: int  # of `sgd` and of the samples that a robust fit tries


class Options(NamedTuple):
    """`FitOptions` with their defaults."""

    weights: Any = None
    robust: bool = False
    loss: str | None = None
    solver: str | None = None
    seed: int = 0

    @property
    def wants_robust(self) -> bool:
        return bool(self.robust) or self.loss is not None


class _Reweighting(NamedTuple):
    """The user's weights under a loss, at one level of noise."""

    loss: str
    weights: np.ndarray
    variance: float

    def apply(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The new weights, and which points are inliers."""
        new_weights, inliers = np.empty(len(residuals)), np.empty(len(residuals), bool)
        reweigh(LOSSES.index(self.loss), residuals, self.weights, self.variance, new_weights, inliers)
        return new_weights, inliers

    def widening(self, residuals: np.ndarray, new_weights: np.ndarray) -> float:
        """The factor on the covariance of a fit that took as given the weights that follow its residuals.

        With the pull ψ = share · r, the true covariance is mean(ψ²) / mean(ψ')² · (JᵀJ)⁻¹ (Huber).
        """
        stretch = 1 + 1e-6  # of r, to find ψ'
        weights = np.where(self.weights > 0, self.weights, 1)
        shares, stretched = new_weights / weights, self.apply(stretch * residuals)[0] / weights
        slope = (stretch * stretched.sum() - shares.sum()) / (stretch - 1)
        pull, cost = sum_of_squares(shares * residuals, weights), sum_of_squares(residuals, new_weights)
        return float(pull / (cost or 1) * shares.sum() * usable_count(len(shares), shares) / slope**2)


def fit_robustly(
    fit: Callable[[np.ndarray | None], Fitted],
    sampler: Sampler,
    given_weights: np.ndarray | None,
    rounding: float,
    options: Options,
) -> Fitted:
    """Run `fit`, which takes weights, under a robust loss. `rounding` is a residual's rounding error."""
    loss = options.loss or (options.robust if isinstance(options.robust, str) else "taper")
    check_choice("loss", loss, LOSSES)
    check_whole("seed", options.seed)
    weights = np.ones(len(sampler.coordinates[0])) if given_weights is None else given_weights
    size, count = sampler.size, usable_count(len(weights), weights)
    if count <= size + 1:  # any one of them might be the outlier
        return fit(given_weights)

    floor = max((_NOISE_FLOOR * rounding) ** 2 * float(weights.sum()) / count, 1e-300)
    residuals = consensus_residuals(sampler, weights, options.seed)
    variance = robust_variance(residuals, weights, size, floor) * (1 + _SMALL_SAMPLE / (count - size)) ** 2
    fitted_weights, _ = _Reweighting("taper", weights, variance).apply(residuals)
    for round_ in range(_MOST_ROUNDS):
        try:
            result = fit(fitted_weights)
        except FitError as error:
            left_out = count - usable_count(len(weights), fitted_weights)
            raise FitError(f"{error} (with {counted(left_out, 'outlier')} left out)") from error
        moved = sum_of_squares(abs(result.residuals) - abs(residuals), fitted_weights)
        residuals = result.residuals
        if round_ < _SCALE_ROUNDS:
            reweighting = _Reweighting(loss, weights, robust_variance(residuals, weights, size, floor))
        new_weights, inliers = reweighting.apply(residuals)
        settled = round_ > 0 and moved < _SETTLED**2 * reweighting.variance
        if settled or np.array_equal(new_weights, fitted_weights):
            rms = math.sqrt(sum_of_squares(residuals, inliers) / np.count_nonzero(inliers))
            covariance = result.covariance * reweighting.widening(residuals, new_weights)
            return replace(result, inliers=inliers, rms=rms, covariance=covariance)
        fitted_weights = new_weights
    raise FitError(f"the robust fit did not settle in {_MOST_ROUNDS} rounds")
