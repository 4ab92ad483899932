"""From a fitted curve to the natural parameters, covariance and extent in a `columns.SHAPE_ROW`."""

import math

import numpy as np

from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import Array, inline, inner, stack
from edgefit.kernels.models import circle, conic, ellipse, line
from edgefit.kernels.moments import Implicit
from edgefit.kernels.solver import multiplied, unknown_count
from edgefit.kernels.status import FINE, NOT_ELLIPSE, STRAIGHT


@inline
def outward_sign(kind: int, curve: Implicit, x: Array, y: Array) -> float:
    """The sign of Q outside, or on the left of a line that runs from the first point to the last."""
    if kind == LINE:
        return math.copysign(1.0, curve.d * (y[-1] - y[0]) - curve.e * (x[-1] - x[0]))
    return math.copysign(1.0, curve.a if kind == CIRCLE else conic.outward_sign(curve))


@inline
def fill_row(
    kind: int,
    curve: Implicit,
    system: Array,
    cost: float,
    x: Array,
    y: Array,
    residuals: Array,
    inliers: Array,
    row: np.void,
) -> int:
    """Write kind, geometry, covariance and rms from what `minimise` left, and give residuals their sign."""
    sign = outward_sign(kind, curve, x, y)
    curve = multiplied(curve, sign)
    count, squares = 0, 0.0
    for i in range(len(x)):
        residuals[i] *= sign
        count += inliers[i]
        squares += residuals[i] * residuals[i] * inliers[i]
    row["kind"], row["rms"] = kind, math.sqrt(squares / count)

    geometry, covariance, jacobian = row["geometry"], row["covariance"], stack((6, 6), np.float64)
    for j in range(6):
        for k in range(6):
            jacobian[j, k] = covariance[j, k] = 0.0
    if kind == LINE:
        line.describe(curve, x, y, inliers, geometry, jacobian)
    elif kind == CIRCLE:
        if curve.a == 0:
            return STRAIGHT
        circle.describe(curve, geometry, jacobian)
    elif kind == CONIC:
        conic.describe(curve, geometry, jacobian)
    elif not ellipse.describe(curve, geometry, jacobian):
        return NOT_ELLIPSE

    unknowns = unknown_count(kind)
    variance = cost / (count - unknowns) if count > unknowns else math.nan
    size = 6 if kind == CONIC else unknowns
    for j in range(size):  # variance · jacobian · (JᵀWJ)⁻¹ · jacobianᵀ
        for column in range(6):
            product = 0.0
            for k in range(6):
                product += jacobian[j, k] * system[k, column]
            for k in range(size):
                covariance[j, k] += variance * product * jacobian[k, column]
    return FINE


@inner
def set_extent(row: np.void, x1: float, y1: float, x2: float, y2: float, closed: bool) -> None:
    """End the shape at the feet of two points, and set its length.

    An arc runs from the first to the second, turning from +x towards +y. So does a line: if that reverses
    it, residuals that were measured before have the wrong sign.
    """
    kind, geometry = row["kind"], row["geometry"]
    if kind == LINE:
        row["length"] = line.set_ends(geometry, row["covariance"], x1, y1, x2, y2)
    elif kind == CIRCLE:
        row["length"] = circle.set_ends(geometry, x1, y1, x2, y2, closed)
    elif kind == ELLIPSE:
        row["length"] = ellipse.set_ends(geometry, x1, y1, x2, y2, closed)
    else:
        row["length"] = conic.set_ends(geometry, x1, y1, x2, y2, closed)
