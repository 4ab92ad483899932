"""Levenberg-Marquardt on perpendicular distances, for every model.

The derivatives are monomials of the feet (see `models`), so the normal equations are weighted moments of
the feet. `sums` holds those in the order of `Moments`, then the distances' first six, then the cost.
"""

import math

import numpy as np

from edgefit.geometry.columns import CIRCLE, LINE
from edgefit.kernels.compiler import Array, inline, inner, stack
from edgefit.kernels.models import FOOT_U, FOOT_V, INVERSE_SLOPE, circle, conic, line
from edgefit.kernels.moments import Implicit
from edgefit.kernels.status import FINE, NOT_CONVERGED, UNDETERMINED

BLOCK = 256  # points at a time, so that their feet stay in the first-level cache
SUM_COUNT, _FIRST_GRADIENT, COST = 22, 15, 21
STEP = 6  # `system` is 7 by 7: a row and a column for each coefficient, and these for the right-hand side

_DEGREES, _POWERS_OF_V = np.array([2, 2, 2, 1, 1, 0]), np.array([0, 1, 2, 0, 1, 0])  # of what A to F multiply


def _place(degree: Array, power_of_v: Array) -> Array:
    return degree * (degree + 1) // 2 + power_of_v


_PLACES = np.full((7, 7), COST)  # where each entry of [[JᵀWJ, JᵀWr], [rᵀWJ, rᵀWr]] is in `sums`
_PLACES[:6, :6] = _place(np.add.outer(_DEGREES, _DEGREES), np.add.outer(_POWERS_OF_V, _POWERS_OF_V))
_PLACES[:6, STEP] = _PLACES[STEP, :6] = _FIRST_GRADIENT + _place(_DEGREES, _POWERS_OF_V)

_LEAST_PIVOT = 1e-14  # of its diagonal entry; less is rounding, and the matrix is singular
_DISTANCE_ROUNDING = 1e-15  # of the points' spread
_FIRST_DAMPING = 1e-6
_LEAST_GAIN = 0.1  # the share of its promise that a step must keep, or it may hop across a valley for ever
_MOST_LEVEL_STEPS = 8  # steps too small for the cost to show, which the gradient alone must vouch for


@inline
def unknown_count(kind: int) -> int:
    return 2 if kind == LINE else 3 if kind == CIRCLE else 5


@inline
def multiplied(curve: Implicit, factor: float) -> Implicit:
    """The same curve, as the zeros of factor · Q."""
    a, b, c, d, e, f, x, y = curve
    return Implicit(a * factor, b * factor, c * factor, d * factor, e * factor, f * factor, x, y)


@inline
def project(kind: int, curve: Implicit, x: Array, y: Array, distances: Array, feet: Array) -> None:
    if kind == LINE:
        line.project(curve, x, y, distances, feet)
    elif kind == CIRCLE:
        circle.project(curve, x, y, distances, feet)
    else:
        conic.project(curve, x, y, distances, feet)


@inline
def add_sums(feet: Array, distances: Array, weight: Array, sums: Array) -> None:
    """Add the sums of one block. An empty `weight` stands for ones."""
    one = u1 = v1 = uu = uv = vv = uuu = uuv = uvv = vvv = uuuu = uuuv = uuvv = uvvv = vvvv = 0.0
    r = ru = rv = ruu = ruv = rvv = cost = 0.0
    for i in range(len(distances)):
        u, v, distance = feet[FOOT_U, i], feet[FOOT_V, i], distances[i]
        point_weight = weight[i] if len(weight) else 1.0
        pull = point_weight * feet[INVERSE_SLOPE, i]
        w, wr = pull * feet[INVERSE_SLOPE, i], pull * distance
        u2, cross, v2 = u * u, u * v, v * v
        wu2, wv2 = w * u2, w * v2
        one, u1, v1, uu, uv, vv = one + w, u1 + w * u, v1 + w * v, uu + wu2, uv + w * cross, vv + wv2
        uuu, uuv, uvv, vvv = uuu + wu2 * u, uuv + wu2 * v, uvv + wv2 * u, vvv + wv2 * v
        uuuu, uuuv, uuvv = uuuu + wu2 * u2, uuuv + wu2 * cross, uuvv + wu2 * v2
        uvvv, vvvv = uvvv + wv2 * cross, vvvv + wv2 * v2
        r, ru, rv, ruu, ruv, rvv = (
            r + wr,
            ru + wr * u,
            rv + wr * v,
            ruu + wr * u2,
            ruv + wr * cross,
            rvv + wr * v2,
        )
        cost += point_weight * distance * distance
    block = (
        one, u1, v1, uu, uv, vv, uuu, uuv, uvv, vvv, uuuu, uuuv, uuvv, uvvv, vvvv,
        r, ru, rv, ruu, ruv, rvv, cost,
    )  # fmt: skip
    for k in range(SUM_COUNT):
        sums[k] += block[k]


@inner
def linearise(
    kind: int, curve: Implicit, x: Array, y: Array, weight: Array, distances: Array, sums: Array
) -> None:
    """Write each point's distance from the curve, and the sums."""
    feet = stack((3, BLOCK), np.float64)
    for k in range(SUM_COUNT):
        sums[k] = 0.0
    for first in range(0, len(x), BLOCK):
        block = slice(first, first + BLOCK)
        project(kind, curve, x[block], y[block], distances[block], feet)
        add_sums(feet, distances[block], weight[block], sums)


@inline
def _spread(sums: Array) -> float:
    """The feet's mean squared distance from the origin."""
    return (sums[3] + sums[5]) / sums[0]


@inner
def solve_step(kind: int, curve: Implicit, sums: Array, damping: float, system: Array) -> float:
    """Solve the normal equations. Returns the fall in cost that the step promises, or NaN if singular.

    Gauss-Jordan elimination leaves the inverse of JᵀWJ in `system`, with minus the step in column STEP.
    Multiples of Q are the same curve, so the coefficient that adds most to ∇Q is held, as are those that
    the kind lacks. Their rows are left zero.
    """
    for j in range(7):
        for k in range(7):
            system[j, k] = sums[_PLACES[j, k]]
    system[STEP, STEP] = 0.0
    if kind == CIRCLE:  # A stands for C too
        for k in range(7):
            system[0, k] += system[2, k]
        for k in range(7):
            system[k, 0] += system[k, 2]
    held, largest, reach = 0, 0.0, math.sqrt(_spread(sums))
    diagonal = stack(6, np.float64)
    for k in range(6):
        share = abs(curve[k]) * (reach if k < 3 else 1.0 if k < 5 else 0.0)
        if share > largest and (kind != CIRCLE or k != 2):
            held, largest = k, share
        diagonal[k] = system[k, k]
    for k in range(6):
        if k == held or (kind == LINE and k < 3) or (kind == CIRCLE and 0 < k < 3):
            for j in range(7):
                system[j, k] = system[k, j] = 0.0
            continue
        pivot = system[k, k] + damping * diagonal[k]
        if not pivot > _LEAST_PIVOT * diagonal[k]:
            return math.nan
        system[k, k] = 1.0
        for column in range(7):
            system[k, column] /= pivot
        for j in range(7):
            factor = system[j, k]
            if j != k and factor != 0:
                system[j, k] = 0.0
                for column in range(7):
                    system[j, column] -= factor * system[k, column]
    return -system[STEP, STEP]


@inline
def stepped(kind: int, curve: Implicit, system: Array) -> Implicit:
    a, b = curve.a - system[0, STEP], curve.b - system[1, STEP]
    c = a if kind == CIRCLE else curve.c - system[2, STEP]
    d, e, f = curve.d - system[3, STEP], curve.e - system[4, STEP], curve.f - system[5, STEP]
    return Implicit(a, b, c, d, e, f, curve.x, curve.y)


@inner
def minimise(
    kind: int,
    curve: Implicit,
    x: Array,
    y: Array,
    weight: Array,
    tolerance: float,
    distances: Array,
    system: Array,
    costs: Array,
) -> tuple[int, Implicit, int]:
    """Minimise Σ weight · distance² from `curve`, until a step is under `tolerance` standard deviations.

    `costs` gets the cost at the start and after each step, and its length limits the steps. `distances` and
    `system` end up those of the answer. Returns the status, the answer and the number of steps.
    """
    sums, trial_sums = stack(SUM_COUNT, np.float64), stack(SUM_COUNT, np.float64)
    linearise(kind, curve, x, y, weight, distances, sums)
    costs[0] = sums[COST]
    status, steps, level_steps, damping, rejected = FINE, 0, 0, 0.0, False
    while True:
        fall, cost = solve_step(kind, curve, sums, damping, system), sums[COST]
        floor = _DISTANCE_ROUNDING**2 * _spread(sums) * sums[0]  # the cost of rounding alone, as |∇Q| ≈ 1
        if fall <= tolerance * tolerance * cost / len(x) + floor or level_steps > _MOST_LEVEL_STEPS:
            break
        if steps + 1 == len(costs) or damping > 1e20:
            status = NOT_CONVERGED
            break
        if math.isnan(fall):
            damping = max(10 * damping, _FIRST_DAMPING)
            continue
        trial = stepped(kind, curve, system)
        linearise(kind, trial, x, y, weight, distances, trial_sums)
        rounding = 2 * math.sqrt(cost * floor) + 1e-14 * cost
        rejected = not trial_sums[COST] <= cost - _LEAST_GAIN * fall + rounding
        if rejected:
            damping = max(10 * damping, _FIRST_DAMPING)
            continue
        curve, sums, trial_sums = trial, trial_sums, sums
        damping *= 0.1
        steps += 1
        level_steps += fall < rounding
        costs[steps] = sums[COST]
    if rejected:
        linearise(kind, curve, x, y, weight, distances, sums)
    if damping > 0:
        fall = solve_step(kind, curve, sums, 0.0, system)
    return UNDETERMINED if math.isnan(fall) else status, curve, steps
