"""The flat ground on both sides of an edge: how far it reaches, its level, and its shading."""

import math

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    inline,
    stack,
)
from edgefit.kernels.detection.band import (
    ACROSS,
    BLOCK,
    CENTRE,
    COSINE,
    CURVATURE,
    DOWN,
    EDGE,
    FLANK_COUNT,
    FLANK_LEVEL,
    FLANK_SQUARES,
    LIMIT,
    MIDDLE,
    SHADE,
    STEP,
    is_station,
    vectors,
)
from edgefit.kernels.detection.profile import step_and_slope
from edgefit.kernels.lanes import (
    as_lanes,
    bits,
    larger,
    repeated,
    smaller,
    total,
    where,
)

# A sample has left its level when it is further off than noise, in it and in the level, and a halo explain.
STRAY_NOISES, STRAY_SHARE = 4.5, 0.08
# In blurs:
MIN_REACH = 1.5  # a station keeps this much of each side, whatever lies there
WALL_MARGIN = 1.3  # nearer to a wall's far side, the error of its position would tell
FLAT_DEPTH = 2.7  # the step is done to 0.3% here
WALL_BEYOND_CORE = 2  # samples; a far side that cuts the flank this short still spills into the core
MAX_WALL_SHARE = 0.8  # of the radius
SHADE_CHANCE = 2.5  # χ² of one degree
MAX_SHADE = 0.004  # share of the light per px; anything steeper is part of the scene


@inline
def start_levels(samples: Array, shoulder: int, count: int, state: Array) -> None:
    """The step between the extremes of the samples up to the edge's shoulders."""
    for i in range(vectors(count)):
        dark, bright = samples[CENTRE - 1, i], samples[CENTRE + 1, i]
        for k in range(2, shoulder + 1):
            before, after, step = samples[CENTRE - k, i], samples[CENTRE + k, i], bright - dark
            dark = where((before - dark) * step < 0, before, dark)
            bright = where((after - bright) * step > 0, after, bright)
        state[MIDDLE, i], state[STEP, i] = 0.5 * (dark + bright), bright - dark


@inline
def keep_neighbours_out(
    samples: Array, shoulder: int, half: int, look_ahead: int, noise: float, count: int, state: Array
) -> None:
    """End each line of samples `look_ahead` before it leaves its level: another edge begins there."""
    for i in range(vectors(count)):
        tolerance = STRAY_NOISES * noise + STRAY_SHARE * abs(state[STEP, i])
        for side in range(2):
            sign, limit = 2 * side - 1, state[LIMIT + side, i]
            level = state[MIDDLE, i] + 0.5 * sign * state[STEP, i]
            for k in range(shoulder + 1, half + 1):
                strays = abs(samples[CENTRE + sign * k, i] - level) > tolerance
                limit = where(strays, smaller(limit, k - look_ahead), limit)
            state[LIMIT + side, i] = limit


@inline
def undo_far_side(samples: Array, core: int, half: int, blur: float, count: int, state: Array) -> int:
    """Where a thin wall ends within the core, take the blur of its far side out of the samples.

    Returns how many stations that was done for.
    """
    mended, reaches = 0.0, stack(2, np.int64)
    for side in range(2):  # at a corner only a few flanks are short, and there is no wall
        short = repeated(0)
        for i in range(vectors(count)):
            short += where((state[LIMIT + side, i] < core + WALL_BEYOND_CORE) & is_station(i, count), 1, 0)
        reaches[side] = core + WALL_BEYOND_CORE * (2 * total(short) > count)
    for i in range(vectors(count)):
        for side in range(2):
            sign, limit = 2 * side - 1, state[LIMIT + side, i]
            crowded = (limit < reaches[side]) & is_station(i, count)
            if not bits(crowded):
                continue
            step, width = sign * state[STEP, i], blur / state[COSINE, i]
            # The sample nearest to where the grey value falls back through the middle, and its height.
            nearest, height, per_step = repeated(0), repeated(0), 1 / step
            for k in range(min(half, 2 * core + 2), 1, -1):
                nearer = (samples[CENTRE + sign * (k - 1), i] - state[MIDDLE, i]) * per_step
                further = (samples[CENTRE + sign * k, i] - state[MIDDLE, i]) * per_step
                crosses, is_further = (nearer > 0) & (further <= 0), -further < nearer
                nearest = where(crosses, where(is_further, k, k - 1), nearest)
                height = where(crosses, where(is_further, further, nearer), height)
            # The far side of a small disc, at 2·cosine / curvature, is known to the model already.
            nearer_than_disc = sign * nearest * state[CURVATURE, i] > -MAX_WALL_SHARE * state[COSINE, i]
            wall = crowded & (nearest > 0) & nearer_than_disc
            z = math.sqrt(math.tau) * height
            far_side = nearest + width * z * (1 + z * z / 5)  # the start of the series of Φ⁻¹(1/2 + height)
            limit = where(crowded, larger(limit, int(MIN_REACH * blur + 0.5)), limit)
            state[LIMIT + side, i] = where(
                wall, smaller(larger(far_side - WALL_MARGIN * width, 1), core), limit
            )
            for k in range(core + 1 if bits(wall) else 0):
                spilt = 0.5 + step_and_slope((k - far_side) / width)[0]
                samples[CENTRE + sign * k, i] += where(wall, step * spilt, 0)
            mended += total(where(wall, 1, 0))
    return int(mended)


@inline
def _shading(product: float, square: float, noise: float) -> float:
    """product / square, shrunk to nothing where chance or the scene explains it better."""
    shade = product / square
    trust = 1 - SHADE_CHANCE * noise * noise / (product * shade)
    return shade * trust if trust > 0 and abs(shade) < MAX_SHADE else 0.0


@inline
def sum_flanks(
    samples: Array, core: int, reach: int, blur: float, noise: float, count: int, state: Array
) -> None:
    """Reduce the samples beyond the core to a count, a level and a scatter for each side of each station.

    Light that fades across an edge would shift it, so its slope is taken from here, and removed.
    """
    centres = as_lanes(stack((2, BLOCK), np.float32))
    x_product = y_product = x_square = y_square = repeated(0)
    for i in range(vectors(count)):
        curvature, across, down = state[CURVATURE, i], state[ACROSS, i], state[DOWN, i]
        for side in range(2):
            sign = 2 * side - 1
            level, flat = state[MIDDLE, i] + 0.5 * sign * state[STEP, i], sign * FLAT_DEPTH * blur
            limit = where(curvature * flat > -1, state[LIMIT + side, i], 0)
            flat_power = flat * (2 + curvature * flat)  # as in `depth_in_blurs`
            size = k_sum = k_squares = value_sum = products = squares = repeated(0)
            for row in range(core + 1, reach + 1):
                k = repeated(sign * row)
                along = k - state[EDGE, i]
                power = along * (2 * state[COSINE, i] + curvature * along)
                used = where((sign * (power - flat_power) > 0) & (limit >= row), 1, 0)
                value = used * (samples[CENTRE + sign * row, i] - level)
                size, k_sum, k_squares = size + used, k_sum + used * k, k_squares + used * k * k
                value_sum, products, squares = (
                    value_sum + value,
                    products + k * value,
                    squares + value * value,
                )
            share = 1 / larger(size, 1)
            centres[side, i], mean = k_sum * share, value_sum * share
            state[FLANK_COUNT + side, i], state[FLANK_LEVEL + side, i] = size, level + mean
            state[FLANK_SQUARES + side, i] = squares - mean * value_sum
            product, square = (
                level * (products - k_sum * mean),
                level * level * (k_squares - k_sum * k_sum * share),
            )
            x_product, x_square = x_product + across * product, x_square + abs(across) * square
            y_product, y_square = y_product + down * product, y_square + abs(down) * square
    shade_x = _shading(total(x_product), total(x_square), noise)
    shade_y = _shading(total(y_product), total(y_square), noise)
    for i in range(vectors(count)):
        shade = state[SHADE, i] = shade_x * state[ACROSS, i] + shade_y * state[DOWN, i]
        for side in range(2):
            state[FLANK_LEVEL + side, i] *= 1 - shade * centres[side, i]
