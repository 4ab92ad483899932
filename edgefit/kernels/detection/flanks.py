"""The flat ground on both sides of an edge: how far it reaches, its level, and its shading."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inline, inner, stack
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
    padded,
)
from edgefit.kernels.detection.profile import step_and_slope

f32 = np.float32


@inner
def start_levels(samples: Array, shoulder: int, count: int, state: Array) -> None:
    """The step between the extremes of the samples up to the edge's shoulders."""
    for i in range(padded(count)):
        state[MIDDLE, i], state[STEP, i] = (
            samples[CENTRE - 1, i],
            samples[CENTRE + 1, i],
        )  # dark, bright for now
    for k in range(2, shoulder + 1):
        before, after = samples[CENTRE - k], samples[CENTRE + k]
        for i in range(padded(count)):
            dark, bright = state[MIDDLE, i], state[STEP, i]
            state[MIDDLE, i] = before[i] if (before[i] - dark) * (bright - dark) < 0 else dark
            state[STEP, i] = after[i] if (after[i] - bright) * (bright - dark) > 0 else bright
    for i in range(padded(count)):
        dark, bright = state[MIDDLE, i], state[STEP, i]
        state[MIDDLE, i], state[STEP, i] = f32(0.5) * (dark + bright), bright - dark


@inner
def keep_neighbours_out(
    samples: Array, shoulder: int, half: int, look_ahead: int, noise: np.float32, count: int, state: Array
) -> None:
    """End each line of samples `look_ahead` before it leaves its level: another edge begins there."""
    noises, share = f32(4.5) * noise, f32(0.08)
    for side in range(2):
        sign, limits = 2 * side - 1, state[LIMIT + side]
        for k in range(shoulder + 1, half + 1):
            values, shorter = samples[CENTRE + sign * k], f32(k - look_ahead)
            for i in range(padded(count)):
                level = state[MIDDLE, i] + f32(0.5 * sign) * state[STEP, i]
                strays = abs(values[i] - level) > noises + share * abs(state[STEP, i])
                limits[i] = shorter if strays & (shorter < limits[i]) else limits[i]


@inner
def undo_far_side(samples: Array, core: int, half: int, blur: np.float32, count: int, state: Array) -> int:
    """Where a thin wall ends within the core, take the blur of its far side out of the samples.

    Returns how many stations that was done for.
    """
    mended = 0
    for side in range(2):
        sign = 2 * side - 1
        for i in range(count):
            if state[LIMIT + side, i] >= core:
                continue
            step, width = f32(sign) * state[STEP, i], blur / state[COSINE, i]
            state[LIMIT + side, i] = max(state[LIMIT + side, i], f32(int(1.5 * blur + 0.5)))
            if f32(sign) * state[CURVATURE, i] * f32(half) < -f32(0.5):
                continue  # the far side is that of a small disc, which the model knows
            height = f32(0)
            for k in range(2, half + 1):
                nearer, height = height, (samples[CENTRE + sign * k, i] - state[MIDDLE, i]) / step
                if height < 0 < nearer:
                    nearest, height = (k, height) if -height < nearer else (k - 1, nearer)
                    z = f32(math.sqrt(math.tau)) * height  # the start of the series of Φ⁻¹(1/2 + height)
                    far_side = f32(nearest) + width * z * (f32(1) + z * z / f32(5))
                    state[LIMIT + side, i] = last = min(max(int(far_side - f32(1.2) * width), 1), core)
                    for j in range(last + 1):
                        spilt = f32(0.5) + step_and_slope((f32(j) - far_side) / width)[0]
                        samples[CENTRE + sign * j, i] += step * spilt
                    mended += 1
                    break
    return mended


@inline
def _shading(product: np.float32, square: np.float32, noise: np.float32) -> np.float32:
    """product / square, shrunk to nothing where chance or the scene explains it better."""
    shade = product / square
    trust = f32(1) - f32(3.0) * noise * noise / (product * shade + f32(1e-20))
    return shade * trust if trust > 0 and abs(shade) < f32(0.004) else f32(0)


@inner
def sum_flanks(
    samples: Array, core: int, reach: int, blur: np.float32, noise: np.float32, count: int, state: Array
) -> None:
    """Reduce the samples beyond the core to a count, a level and a scatter for each side of each station.

    Light that fades across an edge would shift it, so its slope is taken from here, and removed.
    """
    sums = stack((2, 4, BLOCK), f32)  # of k, k², value and k·value
    x_product = y_product = x_square = y_square = f32(1e-20)
    for side in range(2):
        sign, own = f32(2 * side - 1), sums[side]
        limits, counts, squares = state[LIMIT + side], state[FLANK_COUNT + side], state[FLANK_SQUARES + side]
        flat = sign * f32(2.7) * blur
        for i in range(padded(count)):
            counts[i] = squares[i] = own[0, i] = own[1, i] = own[2, i] = own[3, i] = 0
        for row in range(core + 1, reach + 1):
            k, values = sign * f32(row), samples[CENTRE + (2 * side - 1) * row]
            for i in range(padded(count)):
                along, curvature = k - state[EDGE, i], state[CURVATURE, i]
                # As in `depth_in_blurs`: further from the osculating circle than `flat`.
                deep = (
                    sign
                    * (
                        along * (f32(2) * state[COSINE, i] + curvature * along)
                        - flat * (f32(2) + curvature * flat)
                    )
                    > 0
                )
                used = f32(deep & (f32(row) <= limits[i]) & (curvature * flat > f32(-1)))
                value = used * (values[i] - state[MIDDLE, i] - f32(0.5) * sign * state[STEP, i])
                counts[i] += used
                squares[i] += value * value
                own[0, i] += used * k
                own[1, i] += used * k * k
                own[2, i] += value
                own[3, i] += k * value
        for i in range(padded(count)):
            share, level = (
                f32(1) / (counts[i] + f32(1e-6)),
                state[MIDDLE, i] + f32(0.5) * sign * state[STEP, i],
            )
            mean_k, mean = own[0, i] * share, own[2, i] * share
            squares[i] -= mean * own[2, i]
            product, square = (
                level * (own[3, i] - mean_k * own[2, i]),
                level * level * (own[1, i] - mean_k * own[0, i]),
            )
            x_product, x_square = (
                x_product + state[ACROSS, i] * product,
                x_square + abs(state[ACROSS, i]) * square,
            )
            y_product, y_square = (
                y_product + state[DOWN, i] * product,
                y_square + abs(state[DOWN, i]) * square,
            )
            own[0, i], own[2, i] = mean_k, level + mean
    shade_x, shade_y = _shading(x_product, x_square, noise), _shading(y_product, y_square, noise)
    for i in range(padded(count)):
        shade = state[SHADE, i] = shade_x * state[ACROSS, i] + shade_y * state[DOWN, i]
        for side in range(2):
            state[FLANK_LEVEL + side, i] = sums[side, 2, i] / (f32(1) + shade * sums[side, 0, i])
