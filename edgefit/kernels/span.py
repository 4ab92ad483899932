"""The two ends of the arc that points in no order cover."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inline, stack
from edgefit.kernels.moments import Implicit, value_and_gradient

_BINS = 64  # around the turn; a gap within one of them is no opening
_OPENING_RATIO = 3.0  # of the widest gap to the third widest; the second may be where outliers were
_ALWAYS_OPEN = 2.5  # quarter turns


@inline
def _quarter_turns(x: float, y: float) -> float:
    """A number in [0, 4] that grows with the angle of (x, y), without trigonometry."""
    share = x / (abs(x) + abs(y) + 1e-300)
    return 1 - share if y >= 0 else 3 + share


@inline
def _fuller_branch(curve: Implicit, x: Array, y: Array, inliers: Array) -> tuple[float, float]:
    """Of a hyperbola, the direction in which ∇Q leans on the branch with more points."""
    angle = 0.5 * math.atan2(curve.b, curve.a - curve.c)
    axis_x, axis_y, lead = -math.sin(angle), math.cos(angle), 0.0
    for i in range(len(x)):
        _, slope_x, slope_y = value_and_gradient(curve, x[i], y[i])
        lead += math.copysign(1.0, slope_x * axis_x + slope_y * axis_y) * inliers[i]
    return (axis_x, axis_y) if lead >= 0 else (-axis_x, -axis_y)


@inline
def arc_ends(curve: Implicit, x: Array, y: Array, inliers: Array) -> tuple[int, int, bool]:
    """The first and the last point, turning from +x towards +y, and whether the points go all round.

    Q is positive outside. The normal turns steadily along a conic, so it puts the points in order. On an
    ellipse it is sheared to a circle's normal, so that gaps at the tips do not look wider than they are.
    """
    determinant = curve.a * curve.c - 0.25 * curve.b * curve.b
    bounded = determinant > 0
    shear, stretch = (0.5 * curve.b / curve.a, curve.a / math.sqrt(determinant)) if bounded else (0.0, 1.0)
    branch_x, branch_y = (0.0, 0.0) if bounded else _fuller_branch(curve, x, y, inliers)
    low, high = stack(_BINS, np.float64), stack(_BINS, np.float64)
    lowest, highest = stack(_BINS, np.int64), stack(_BINS, np.int64)
    for k in range(_BINS):
        low[k], high[k] = math.inf, -math.inf
    for i in range(len(x)):
        _, slope_x, slope_y = value_and_gradient(curve, x[i], y[i])
        if inliers[i] and slope_x * branch_x + slope_y * branch_y >= 0:
            turn = _quarter_turns(slope_x, stretch * (slope_y - shear * slope_x))
            k = int(turn * (_BINS / 4)) & (_BINS - 1)
            turn = turn if turn < 4 else 0.0
            if turn < low[k]:
                low[k], lowest[k] = turn, i
            if turn > high[k]:
                high[k], highest[k] = turn, i
    previous = first = last = 0
    for k in range(_BINS):
        previous = k if low[k] <= high[k] else previous
    widest = second = third = 0.0
    for k in range(_BINS):
        if low[k] <= high[k]:
            gap = low[k] - high[previous] + (4 if k <= previous else 0)
            second, third = max(second, min(gap, widest)), max(third, min(gap, second))
            if gap > widest:
                widest, first, last = gap, lowest[k], highest[previous]
            previous = k
    return first, last, bounded and widest <= min(_ALWAYS_OPEN, _OPENING_RATIO * max(third, 4 / _BINS))
