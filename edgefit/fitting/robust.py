"""Robust fits of any model: a start by consensus, then iteratively reweighted least squares."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError
from edgefit.fitting.consensus import SampleResiduals, consensus_residuals
from edgefit.fitting.inputs import check_choice, check_whole
from edgefit.geometry.estimate import Estimate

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


def fit_robustly(
    fit: Callable[[np.ndarray | None], Fitted],
    samples: SampleResiduals,
    size: int,
    count: int,
    given_weights: np.ndarray | None,
    rounding: float,
    options: Options,
) -> Fitted:
    """Run `fit`, which takes weights, under a robust loss.

    `size` of the `count` points fix the model, and `rounding` is the rounding error of a residual.
    """
    from edgefit.kernels.reweighting import reweigh, robust_variance

    name = options.loss or (options.robust if isinstance(options.robust, str) else "taper")
    check_choice("loss", name, LOSSES)
    check_whole("seed", options.seed)
    weights = np.ones(count) if given_weights is None else given_weights
    loss, count = LOSSES.index(name), np.count_nonzero(weights)
    if count <= size + 1:  # any one of them might be the outlier
        return fit(given_weights)

    def weigh(loss: int, residuals: np.ndarray, variance: float) -> tuple[np.ndarray, np.ndarray]:
        new_weights, inliers = np.empty(len(weights)), np.empty(len(weights), bool)
        reweigh(loss, residuals, weights, variance, new_weights, inliers)
        return new_weights, inliers

    floor = max((_NOISE_FLOOR * rounding) ** 2 * weights.sum() / count, 1e-300)
    residuals = consensus_residuals(samples, size, weights, options.seed)
    variance = robust_variance(residuals, weights, size, floor) * (1 + _SMALL_SAMPLE / (count - size)) ** 2
    fitted_weights = weigh(LOSSES.index("taper"), residuals, variance)[0]
    for round_ in range(_MOST_ROUNDS):
        result = fit(fitted_weights)
        moved, residuals = fitted_weights @ (abs(result.residuals) - abs(residuals)) ** 2, result.residuals
        if round_ < _SCALE_ROUNDS:
            variance = robust_variance(residuals, weights, size, floor)
        new_weights, inliers = weigh(loss, residuals, variance)
        if np.array_equal(new_weights, fitted_weights) or (round_ and moved < _SETTLED**2 * variance):
            break
        fitted_weights = new_weights
    else:
        raise FitError(f"the robust fit did not settle in {_MOST_ROUNDS} rounds")

    # The weighted fit takes its weights as given, though they follow the residuals. With ψ = weight · r,
    # the covariance is mean(ψ²) / mean(ψ')² · (JᵀJ)⁻¹ (Huber). ψ' comes from stretching r a little.
    usable, stretch = fitted_weights > 0, 1 + 1e-6
    shares, squares = (new_weights / np.where(usable, weights, 1))[usable], (weights * residuals**2)[usable]
    stretched = weigh(loss, residuals, variance / stretch**2)[0][usable] / weights[usable]
    slope = np.sum(stretch * stretched - shares) / (stretch - 1)
    widening = shares**2 @ squares / (shares @ squares or 1) * shares.sum() * len(shares) / slope**2
    changes = {
        "inliers": inliers,
        "rms": float(np.sqrt(np.mean(residuals[inliers] ** 2))),
        "covariance": result.covariance * widening,
    }
    return result.unchecked(vars(result) | changes)
