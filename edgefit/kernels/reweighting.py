"""The losses, for fits that reweigh in Python."""

from edgefit.kernels import losses
from edgefit.kernels.compiler import Array, kernel


@kernel
def robust_variance(residuals: Array, weight: Array, unknowns: int, floor: float) -> float:
    return losses.robust_variance(residuals, weight, unknowns, floor)


@kernel
def reweigh(
    loss: int, residuals: Array, weight: Array, variance: float, new_weight: Array, inliers: Array
) -> None:
    losses.reweigh(loss, residuals, weight, variance, new_weight, inliers)
