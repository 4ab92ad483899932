"""The entries that point fits call from Python. Points come in any order and any unit."""

import math

import numpy as np

from edgefit.geometry.columns import CIRCLE, LINE, SHAPE_ROW
from edgefit.kernels import solver, status
from edgefit.kernels.compiler import Array, inline, kernel, stack
from edgefit.kernels.models import FOOT_U, FOOT_V, INVERSE_SLOPE
from edgefit.kernels.moments import (
    Moments,
    algebraic_circle,
    algebraic_conic,
    algebraic_line,
    load_implicit,
    store,
)
from edgefit.kernels.shape_row import fill_row, outward_sign, set_extent
from edgefit.kernels.solver import BLOCK, SUM_COUNT
from edgefit.kernels.span import arc_ends

GIVEN_START = -1
LARGEST_SIZE = 1e30  # the eighth power of a size, or of its inverse, must fit a float

_TOLERANCE = 1e-9  # standard deviations: certified answers are checked to this many digits
_MOMENT_ROUNDING = 1e-14  # of the spread


@inline
def _weighted_moments(x: Array, y: Array, weight: Array) -> Moments:
    total = mean_x = mean_y = 0.0
    for i in range(len(x)):
        point_weight = weight[i] if len(weight) else 1.0
        total += point_weight
        mean_x += point_weight * x[i]
        mean_y += point_weight * y[i]
    mean_x, mean_y = mean_x / total, mean_y / total
    points, s = stack((3, BLOCK), np.float64), stack(SUM_COUNT, np.float64)
    for k in range(SUM_COUNT):
        s[k] = 0.0
    for first in range(0, len(x), BLOCK):  # the solver's sums are the moments, if each point is its own foot
        block = slice(first, first + BLOCK)
        block_x, block_y = x[block], y[block]
        for i in range(len(block_x)):
            points[FOOT_U, i], points[FOOT_V, i] = block_x[i] - mean_x, block_y[i] - mean_y
            points[INVERSE_SLOPE, i] = 1.0
        solver.add_sums(points, block_x, weight[block], s)
    for k in range(SUM_COUNT):
        s[k] /= total
    xx, xy, yy = s[3] - s[1] * s[1], s[4] - s[1] * s[2], s[5] - s[2] * s[2]  # less the mean's rounding
    return Moments(
        total, mean_x, mean_y, xx, xy, yy, s[6], s[7], s[8], s[9], s[10], s[11], s[12], s[13], s[14]
    )


@inline
def _check_layout(kind: int, moments: Moments, thickness: float, resolution: float) -> int:
    """Whether points of this spread can fix a shape. `thickness` is their mean square off their line."""
    if not math.isfinite(moments.x + moments.y):
        return status.NOT_FINITE
    spread = moments.xx + moments.yy
    rounding = resolution**2 * (moments.x**2 + moments.y**2 + spread)
    if not spread < LARGEST_SIZE**2:
        return status.OUT_OF_RANGE
    if spread <= rounding:
        return status.COINCIDENT
    if spread < LARGEST_SIZE**-2:
        return status.OUT_OF_RANGE
    if kind == LINE:  # equally spread in every direction
        tie = _MOMENT_ROUNDING * spread + math.sqrt(rounding * spread)
        return status.UNDETERMINED if spread - 2 * thickness <= tie else status.FINE
    return status.STRAIGHT if thickness <= _MOMENT_ROUNDING * spread + rounding else status.FINE


@kernel
def fit_points(
    kind: int,
    start_kind: int,
    table: Array,
    weight: Array,
    resolution: float,
    curve: Array,
    inliers: Array,
    geometry: Array,
    covariance: Array,
    costs: Array,
) -> tuple[int, int, float]:
    """Fit a shape to the first two rows of `table`, and write the residuals to the third.

    The start is the algebraic fit of `start_kind`, or `curve`, which also gets the answer as an `Implicit`.
    An empty `weight` stands for ones, and `resolution` is the coordinates' relative rounding error.
    Returns the status, the number of steps and the rms. A fit that has not converged is still described.
    """
    x, y, residuals = table[0], table[1], table[2]
    moments = _weighted_moments(x, y, weight)
    start, thickness = algebraic_line(moments)
    layout = _check_layout(kind, moments, thickness, resolution)
    if layout != status.FINE:
        return layout, 0, math.nan
    if start_kind == GIVEN_START:
        start = load_implicit(curve)
    elif start_kind != LINE:
        start = (algebraic_circle(moments) if start_kind == CIRCLE else algebraic_conic(moments))[0]

    system, row = stack((7, 7), np.float64), stack(1, SHAPE_ROW)[0]
    ending, answer, steps = solver.minimise(kind, start, x, y, weight, _TOLERANCE, residuals, system, costs)
    store(curve, answer)
    for i in range(len(x)):
        inliers[i] = weight[i] > 0 if len(weight) else True
    described = fill_row(kind, answer, system, costs[steps], x, y, residuals, inliers, row)
    if kind != LINE and described == status.FINE:
        outward = solver.multiplied(answer, outward_sign(kind, answer, x, y))
        first, last, closed = arc_ends(outward, x, y, inliers)
        set_extent(row, x[first], y[first], x[last], y[last], closed)
    for k in range(len(geometry)):
        geometry[k] = row["geometry"][k]
    for j in range(6):
        for k in range(6):
            covariance[j, k] = row["covariance"][j, k]
    return (
        ending if ending == status.UNDETERMINED or described == status.FINE else described,
        steps,
        row["rms"],
    )


@kernel
def project_points(kind: int, curve: Array, x: Array, y: Array, distances: Array, feet: Array) -> None:
    """A model's distances and feet, for the solvers that run in Python."""
    solver.project(kind, load_implicit(curve), x, y, distances, feet)
