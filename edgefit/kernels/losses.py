"""Robust losses, as the weights that iteratively reweighted least squares gives to residuals."""

import math

from edgefit.kernels.compiler import Array, inline, inner

TAPER, HUBER, TUKEY = range(3)

# In standard deviations. The taper keeps full weight up to its start, so that it loses under 1% of
# efficiency on Gaussian noise and settles in a round or two. The other two constants give 95%.
TAPER_START, _TAPER_END = 3.0, 5.0
_HUBER_CORNER = 1.345
_TUKEY_END = 4.685
_INLIER_LIMIT = 4.0  # Gaussian noise passes this once in 16,000 points

_MEDIAN_SQUARE = 0.4549  # of a standard Gaussian
_CLIPPED_VARIANCE = 0.9733  # of a standard Gaussian cut off at TAPER_START
_MEDIAN_PRECISION = 1.5  # the ratio of bounds at which the search for the median ends


@inline
def loss_weight(loss: int, square: float) -> float:
    """The loss's slope over z, for a residual of z standard deviations, given z²."""
    if loss == HUBER:
        return _HUBER_CORNER / math.sqrt(max(square, _HUBER_CORNER**2))
    start, end = (TAPER_START**2, _TAPER_END**2) if loss == TAPER else (0.0, _TUKEY_END**2)
    return min(max((end - square) / (end - start), 0.0), 1.0) ** 2


@inline
def _tally(residuals: Array, weight: Array, limit: float) -> tuple[int, float]:
    """The count and the sum of the weighted squares up to a limit, among points that have weight."""
    count, total = 0, 0.0
    for i in range(len(residuals)):
        square = weight[i] * residuals[i] * residuals[i]
        within = (weight[i] > 0) & (square <= limit)
        count += within
        total += square * within
    return count, total


@inner
def robust_variance(residuals: Array, weight: Array, unknowns: int, floor: float) -> float:
    """The variance at unit weight, blind to outliers while they are under half, and at least `floor` > 0.

    The median square, found by bisection, says which residuals are noise; their mean square is the answer.
    """
    count, total = _tally(residuals, weight, math.inf)
    rank = 0.5 * (count + unknowns)  # a fit can make as many residuals zero as it has unknowns
    low, high = floor * _MEDIAN_SQUARE, total / max(count - rank, 1.0)
    while high > _MEDIAN_PRECISION * low and high < math.inf:
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if _tally(residuals, weight, middle)[0] < rank else (low, middle)
    count, total = _tally(residuals, weight, TAPER_START**2 * high / _MEDIAN_SQUARE)
    return max(total / (_CLIPPED_VARIANCE * max(count - unknowns, 1.0)), floor)


@inline
def reweigh(
    loss: int, residuals: Array, weight: Array, variance: float, new_weight: Array, inliers: Array
) -> int:
    """Write the weights under a loss, and which points are inliers. Returns how many weights it lowered."""
    lowered = 0
    for i in range(len(residuals)):
        square = weight[i] * residuals[i] * residuals[i] / variance
        new_weight[i] = weight[i] * loss_weight(loss, square)
        inliers[i] = (weight[i] > 0) & (square < _INLIER_LIMIT**2)
        lowered += new_weight[i] < weight[i]
    return lowered
