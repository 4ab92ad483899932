"""The geometric fit of a shape to the points of an edge, which come in order along it and in px."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inline, inner, stack
from edgefit.kernels.losses import TAPER, reweigh, robust_variance
from edgefit.kernels.moments import Implicit, value_and_gradient
from edgefit.kernels.shape_row import fill_row
from edgefit.kernels.solver import (
    COST,
    SUM_COUNT,
    linearise,
    minimise,
    multiplied,
    solve_step,
    stepped,
    unknown_count,
)
from edgefit.kernels.status import FINE, TOO_FEW

_TOLERANCE = 0.05  # standard deviations: stopping this far short adds 0.25% to the variance
_MOST_STEPS = 30
_MOST_ROUNDS = 8  # of reweighting
_LEAST_NOISE = 0.01  # px. Edge points have systematic errors of this size, which are not outliers.
_FORM_ERROR = 1.2e-4  # px per edge point. A real rim of 4,000 points wanders by 0.5 px, and that is no dirt.

# Dirt on a quarter of an edge drags the fit until none of it stands out. It does lie within three
# neighbouring eighths, though, and the fit is far better without those.
_SECTIONS, _DIRTY_SECTIONS = 8, 3
_LEAST_DIRT_RMS = 0.12  # px: less than a bump of 1 px leaves, once it is wide enough to hide
_DIRT_VARIANCE_SHARE = 0.5  # the rest must have less than this share of the variance, and ...
_CHANCE_VARIANCE_DROP = 4.0  # ... less by exp(-this / degrees of freedom), which noise alone can reach


@inline
def _with_unit_slope(curve: Implicit, x: Array, y: Array) -> Implicit:
    """The same curve with |∇Q| = 1 near the middle point, as the solver's thresholds assume."""
    _, slope_x, slope_y = value_and_gradient(curve, x[len(x) // 2], y[len(x) // 2])
    return multiplied(curve, 1.0 / math.sqrt(slope_x * slope_x + slope_y * slope_y))


@inline
def _without_dirt(
    kind: int, curve: Implicit, x: Array, y: Array, weight: Array, cost: float, residuals: Array
) -> Implicit:
    """The fit without the stretch whose loss helps most, if it helps enough. Updates the residuals."""
    sections = stack((_SECTIONS, SUM_COUNT), np.float64)
    for section in range(_SECTIONS):
        part = slice(section * len(x) // _SECTIONS, (section + 1) * len(x) // _SECTIONS)
        linearise(kind, curve, x[part], y[part], weight[part], residuals[part], sections[section])
    kept = _SECTIONS - _DIRTY_SECTIONS
    dof = len(x) * kept / _SECTIONS - unknown_count(kind)
    variance = cost / (len(x) - unknown_count(kind))
    least = dof * variance * _DIRT_VARIANCE_SHARE * math.exp(-_CHANCE_VARIANCE_DROP / dof)
    sums, system, best = stack(SUM_COUNT, np.float64), stack((7, 7), np.float64), curve
    for first in range(_SECTIONS):  # around the ends too, for closed edges
        for k in range(SUM_COUNT):
            sums[k] = 0.0
        for section in range(first, first + kept):
            for k in range(SUM_COUNT):
                sums[k] += sections[section % _SECTIONS, k]
        remaining = sums[COST] - solve_step(kind, curve, sums, 0.0, system)
        if remaining < least:
            least, best = remaining, stepped(kind, curve, system)
    if best != curve:
        linearise(kind, best, x, y, weight, residuals, sums)
    return best


@inner
def fit_shape(
    kind: int,
    start: Implicit,
    x: Array,
    y: Array,
    weight: Array,
    robust: bool,
    wide_dirt: bool,
    residuals: Array,
    inliers: Array,
    scratch: Array,
    row: np.void,
) -> int:
    """Fit from a nearby start whose origin is among the points. Returns a `status`.

    Writes residuals, inliers, and the row's kind, geometry, covariance and rms; `set_extent` does the rest.
    Weights are relative inverse variances, and 0 leaves a point out. `scratch` is at least as long as x.
    `wide_dirt` also looks for dirt that is wide enough to drag the fit, where nothing has cut it out before.
    """
    count, total_weight = 0, 0.0
    for i in range(len(x)):
        inliers[i] = weight[i] > 0
        count += weight[i] > 0
        total_weight += weight[i]
    unknowns = unknown_count(kind)
    if count < unknowns:
        return TOO_FEW
    system, costs = stack((7, 7), np.float64), stack(_MOST_STEPS, np.float64)
    curve, fitted_weight, cost = _with_unit_slope(start, x, y), weight, 0.0
    form_error = max(_LEAST_NOISE, _FORM_ERROR * count)
    for round_ in range(_MOST_ROUNDS):
        status, curve, steps = minimise(
            kind, curve, x, y, fitted_weight, _TOLERANCE, residuals, system, costs
        )
        if status != FINE:
            return status
        cost = costs[steps]
        if not robust or count <= 2 * unknowns or (round_ > 0 and steps == 0) or round_ == _MOST_ROUNDS - 1:
            break
        fitted = curve
        if wide_dirt and round_ == 0 and cost > max(_LEAST_DIRT_RMS, 4 * form_error) ** 2 * total_weight:
            curve = _without_dirt(kind, curve, x, y, weight, cost, residuals)
        variance = robust_variance(residuals, weight, unknowns, form_error**2 * total_weight / count)
        fitted_weight = scratch[: len(x)]
        lowered = reweigh(TAPER, residuals, weight, variance, fitted_weight, inliers)
        if round_ == 0 and lowered == 0 and curve == fitted:
            break
    return fill_row(kind, curve, system, cost, x, y, residuals, inliers, row)
