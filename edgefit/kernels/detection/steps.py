"""One Gauss-Newton step of the blurred-step model on a block of stations.

Each station has its own position, middle level and step, and all share the blur. The stations' own
unknowns are eliminated first (a Schur complement), which leaves a system for the shared ones.
"""

import math

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    float64,
    inline,
    inner,
    stack,
    unsigned,
)
from edgefit.kernels.detection.band import (
    CENTRE,
    COSINE,
    CURVATURE,
    EDGE,
    FLANK_COUNT,
    FLANK_LEVEL,
    FLANK_SQUARES,
    LIMIT,
    MIDDLE,
    MISFIT,
    PIXEL_X,
    PIXEL_Y,
    SHADE,
    STEP,
    is_station,
    vectors,
)
from edgefit.kernels.detection.profile import depth_in_blurs, step_and_slope
from edgefit.kernels.lanes import (
    LANES,
    Lanes,
    as_lanes,
    larger,
    repeated,
    smaller,
    total,
    where,
)

# The columns of the problem; `sums[i, a, b]`, a <= b, are the stations' normal equations.
# Once an unknown is eliminated, its diagonal entry holds the reciprocal.
SHIFT, LEVEL, RISE, WIDTH, RESIDUAL = range(5)
COLUMNS, OWN_COLUMNS, COMMON_COLUMNS = 5, 3, 6
COLUMN_LANES, COMMON_LANES = COLUMNS * LANES, COMMON_COLUMNS * LANES
RIDGE = 1e-4  # keeps a station with no usable samples solvable
OUTLYING_MISFIT = 4.0  # variances; such a station has no say in the common levels
# Common levels count fully up to these χ² per degree, and fade out over a further 4 and 1.
TREND_LIMIT, SCATTER_LIMIT = 4.0, 3.5
MAX_MOVE = 0.7  # blurs; the linear model ends there


@inline
def _add_sample(system: Array, weight: Lanes, terms: tuple[Lanes, ...]) -> None:
    for a in range(len(terms)):
        weighted = weight * terms[a]
        for b in range(len(terms)):
            if b >= a:
                system[a, b] += weighted * terms[b]


@inner
def accumulate(samples: Array, core: int, blur: float, count: int, state: Array, sums: Array) -> None:
    """Fill `sums`, with the own unknowns eliminated, and MISFIT with the numbers of samples."""
    system = as_lanes(stack((COLUMNS, COLUMN_LANES), np.float32))
    zero, one = repeated(0), repeated(1)
    for i in range(vectors(count)):
        middle, step, size = state[MIDDLE, i], state[STEP, i], zero
        for a in range(COLUMNS):
            for b in range(COLUMNS):
                system[a, b] = repeated(RIDGE * (a == b))
        for side in range(2):
            rise = repeated(side - 0.5)
            residual = state[FLANK_LEVEL + side, i] - middle - step * rise
            _add_sample(system, state[FLANK_COUNT + side, i], (zero, one, rise, zero, residual))
            system[RESIDUAL, RESIDUAL] += state[FLANK_SQUARES + side, i]
            size += state[FLANK_COUNT + side, i]
        for row in range(-core, core + 1):
            k = repeated(row)
            depth, pull = depth_in_blurs(k - state[EDGE, i], state[COSINE, i], state[CURVATURE, i], blur)
            rise, slope = step_and_slope(depth + pull)
            used = where((-k <= state[LIMIT, i]) & (k <= state[LIMIT + 1, i]), 1, 0)
            residual = samples[unsigned(CENTRE + row), i] * (1 - state[SHADE, i] * k) - middle - step * rise
            _add_sample(system, used, (slope, one, rise, step * slope * (pull - depth), residual))
            size += used
        state[MISFIT, i] = size
        for pivot in range(OWN_COLUMNS):
            inverse = 1 / system[pivot, pivot]
            for a in range(COLUMNS):
                for b in range(COLUMNS):
                    if b >= a > pivot:
                        system[a, b] -= system[pivot, a] * inverse * system[pivot, b]
            system[pivot, pivot] = inverse
        for a in range(COLUMNS):
            for b in range(COLUMNS):
                if b >= a:
                    sums[i, a, b] = system[a, b]


@inline
def own_levels_step(noise: float, count: int, state: Array, sums: Array) -> tuple[float, float]:
    """The relative change of the blur, and the variance of the grey values about the model.

    Turns MISFIT into each station's own mean square residual.
    """
    information = pull = precision = repeated(0)
    for i in range(vectors(count)):
        weight = where(
            is_station(i, count),
            1 / (4 * noise * noise * state[MISFIT, i] + abs(sums[i, RESIDUAL, RESIDUAL])),
            0,
        )
        information += weight * sums[i, WIDTH, WIDTH]
        pull += weight * sums[i, WIDTH, RESIDUAL]
    widening = total(pull) / total(information)
    for i in range(vectors(count)):
        own = sums[i]
        squares = own[RESIDUAL, RESIDUAL] - widening * (
            2 * own[WIDTH, RESIDUAL] - widening * own[WIDTH, WIDTH]
        )
        state[MISFIT, i] = abs(squares) / larger(state[MISFIT, i] - OWN_COLUMNS, 1)
        precision += where(is_station(i, count), 1 / (state[MISFIT, i] + noise * noise), 0)
    # A harmonic mean, so that dirt counts little.
    return widening, max(1.05 * count / total(precision) - noise * noise, 0.1 * noise * noise)


@inline
def _own_levels(own: Array, widening: float) -> tuple[Lanes, Lanes]:
    rise = (own[RISE, RESIDUAL] - own[RISE, WIDTH] * widening) * own[RISE, RISE]
    return (own[LEVEL, RESIDUAL] - own[LEVEL, WIDTH] * widening - own[LEVEL, RISE] * rise) * own[
        LEVEL, LEVEL
    ], rise


@inner
def common_levels_step(
    widening: float, variance: float, count: int, state: Array, sums: Array
) -> tuple[float, float, float, float]:
    """One middle level, step and change of blur for all, and how far that fits the pixels, from 0 to 1.

    An error in a station's own middle level looks like a shift of the edge, and a common one has less.
    """
    # The eliminated rows LEVEL and RISE act as two samples a station. The unknowns are the level, the
    # rise and the blur; two more columns, the position in the block, test the level for a trend.
    lanes = as_lanes(stack((COMMON_COLUMNS, COMMON_LANES), np.float32))
    zero = repeated(0)
    for a in range(COMMON_COLUMNS):
        for b in range(COMMON_COLUMNS):
            lanes[a, b] = zero
    first = where(is_station(0, count), 1 / min(count, LANES), 0)
    middle, step = float64(total(first * state[MIDDLE, 0])), float64(total(first * state[STEP, 0]))
    left, top = total(state[PIXEL_X, 0]) / LANES, total(state[PIXEL_Y, 0]) / LANES
    for i in range(vectors(count)):
        own = sums[i]
        weight = where(is_station(i, count) & (state[MISFIT, i] < OUTLYING_MISFIT * variance), 1, 0)
        level, rise = _own_levels(own, widening)
        level, rise = level + state[MIDDLE, i] - middle, rise + state[STEP, i] - step
        by_rise, by_width = own[LEVEL, RISE] * own[LEVEL, LEVEL], own[LEVEL, WIDTH] * own[LEVEL, LEVEL]
        x, y = state[PIXEL_X, i] - left, state[PIXEL_Y, i] - top
        _add_sample(
            lanes, weight / own[LEVEL, LEVEL], (repeated(1), by_rise, by_width, level + by_rise * rise, x, y)
        )
        _add_sample(
            lanes,
            weight / own[RISE, RISE],
            (zero, repeated(1), own[RISE, WIDTH] * own[RISE, RISE], rise, zero, zero),
        )
        lanes[2, 2] += weight * own[WIDTH, WIDTH]
    system = stack((COMMON_COLUMNS, COMMON_COLUMNS), np.float64)
    for a in range(COMMON_COLUMNS):
        for b in range(COMMON_COLUMNS):
            if b >= a:
                system[a, b] = total(lanes[a, b])
    least_spread = system[0, 0]  # one px²: a block that runs along an axis has no trend across it
    for pivot in range(3):
        for a in range(pivot + 1, COMMON_COLUMNS):
            for b in range(a, COMMON_COLUMNS):
                system[a, b] -= system[pivot, a] * system[pivot, b] / system[pivot, pivot]
    further = system[2, 3] / system[2, 2]
    common_rise = (system[1, 3] - system[1, 2] * further) / system[1, 1]
    common_level = (system[0, 3] - system[0, 1] * common_rise - system[0, 2] * further) / system[0, 0]
    # Two χ² tests: of the levels' scatter, with two degrees a station, and of their trend, with one.
    scatter = abs(system[3, 3]) / (2 * count * variance)
    trend = (
        max(
            system[3, 4] ** 2 / (system[4, 4] + least_spread),
            system[3, 5] ** 2 / (system[5, 5] + least_spread),
        )
        / variance
    )
    share = min(2 - trend / TREND_LIMIT, 1 + SCATTER_LIMIT - scatter, 1.0)
    if not (share > 0 and scatter < math.inf):
        return middle, step, widening, 0.0
    return middle + common_level, step + common_rise, widening + share * further, share


@inline
def take_step(
    middle: float,
    step: float,
    widening: float,
    share: float,
    blur: float,
    count: int,
    state: Array,
    sums: Array,
) -> float:
    """Back-substitute, with levels `share` of the way from own to common. Returns the mean move, in blurs."""
    moved = repeated(0)
    for i in range(vectors(count)):
        own = sums[i]
        level, rise = _own_levels(own, widening)
        level += share * (middle - state[MIDDLE, i] - level)
        rise += share * (step - state[STEP, i] - rise)
        shift = (
            own[SHIFT, RESIDUAL]
            - own[SHIFT, WIDTH] * widening
            - own[SHIFT, LEVEL] * level
            - own[SHIFT, RISE] * rise
        )
        state[MIDDLE, i] += level
        state[STEP, i] += rise
        move = smaller(larger(shift * own[SHIFT, SHIFT] / state[STEP, i], -MAX_MOVE), MAX_MOVE)
        state[EDGE, i] -= move * blur / state[COSINE, i]
        moved += where(is_station(i, count), abs(move), 0)
    return total(moved) / count


@inline
def shift_variances(own: Array) -> tuple[Lanes, Lanes]:
    """The variance of SHIFT per unit of grey variance with known levels, and what own levels add to it."""
    known = own[SHIFT, SHIFT]
    by_level = own[SHIFT, LEVEL] * known
    by_rise = own[SHIFT, RISE] * known - by_level * own[LEVEL, RISE] * own[LEVEL, LEVEL]
    return known, by_level * by_level * own[LEVEL, LEVEL] + by_rise * by_rise * own[RISE, RISE]
