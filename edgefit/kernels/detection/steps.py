"""One Gauss-Newton step of the blurred-step model on a block of stations.

Each station has its own position, middle level and step, and all share the blur. The stations' own
unknowns are eliminated first (a Schur complement), which leaves a system for the shared ones.
"""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inline, inner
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
    padded,
)
from edgefit.kernels.detection.profile import depth_in_blurs, step_and_slope

f32 = np.float32

# The columns of the problem; `sums[a, b, i]`, a <= b, are station i's normal equations.
SHIFT, LEVEL, RISE, WIDTH, RESIDUAL = range(5)
COLUMNS, OWN_COLUMNS = 5, 3
RIDGE = 1e-4  # keeps a station with no usable samples solvable
MAX_MOVE = 0.7  # blurs; the linear model ends there


@inner
def accumulate(samples: Array, core: int, blur: np.float32, count: int, state: Array, sums: Array) -> None:
    for i in range(padded(count)):
        dark_count, bright_count = state[FLANK_COUNT, i], state[FLANK_COUNT + 1, i]
        dark = state[FLANK_LEVEL, i] - state[MIDDLE, i] + f32(0.5) * state[STEP, i]
        bright = state[FLANK_LEVEL + 1, i] - state[MIDDLE, i] - f32(0.5) * state[STEP, i]
        dark_terms, bright_terms = (
            (f32(0), f32(1), f32(-0.5), f32(0), dark),
            (f32(0), f32(1), f32(0.5), f32(0), bright),
        )
        for a in range(COLUMNS):
            for b in range(COLUMNS):
                if b >= a:
                    sums[a, b, i] = (
                        dark_count * dark_terms[a] * dark_terms[b]
                        + bright_count * bright_terms[a] * bright_terms[b]
                        + f32(RIDGE * (a == b))
                    )
        sums[RESIDUAL, RESIDUAL, i] += state[FLANK_SQUARES, i] + state[FLANK_SQUARES + 1, i]
        state[MISFIT, i] = dark_count + bright_count  # counts the samples, for now
    for row in range(-core, core + 1):
        k, values = f32(row), samples[CENTRE + row]
        for i in range(padded(count)):
            depth, pull = depth_in_blurs(k - state[EDGE, i], state[COSINE, i], state[CURVATURE, i], blur)
            rise, slope = step_and_slope(depth + pull)
            used = f32((-k <= state[LIMIT, i]) & (k <= state[LIMIT + 1, i]))
            residual = values[i] * (f32(1) - state[SHADE, i] * k) - state[MIDDLE, i] - state[STEP, i] * rise
            terms = (slope, f32(1), rise, state[STEP, i] * slope * (pull - depth), residual)
            state[MISFIT, i] += used
            for a in range(COLUMNS):
                for b in range(COLUMNS):
                    if b >= a:
                        sums[a, b, i] += used * terms[a] * terms[b]
    for i in range(padded(count)):
        for pivot in range(OWN_COLUMNS):
            inverse = f32(1) / sums[pivot, pivot, i]
            for a in range(COLUMNS):
                for b in range(COLUMNS):
                    if b >= a > pivot:
                        sums[a, b, i] -= sums[pivot, a, i] * inverse * sums[pivot, b, i]


@inner
def own_levels_step(
    noise: np.float32, count: int, state: Array, sums: Array
) -> tuple[np.float32, np.float32]:
    """The relative change of the blur, and the variance of the grey values about the model.

    Turns MISFIT into each station's own mean square residual.
    """
    information = pull = f32(1e-12)
    for i in range(padded(count)):
        weight = f32(1) / (
            f32(4) * noise * noise * state[MISFIT, i] + abs(sums[RESIDUAL, RESIDUAL, i]) + f32(1e-20)
        )
        information += weight * sums[WIDTH, WIDTH, i]
        pull += weight * sums[WIDTH, RESIDUAL, i]
    widening, precision = pull / information, f32(0)
    for i in range(padded(count)):
        squares = sums[RESIDUAL, RESIDUAL, i] - widening * (
            f32(2) * sums[WIDTH, RESIDUAL, i] - widening * sums[WIDTH, WIDTH, i]
        )
        freedom = state[MISFIT, i] - f32(OWN_COLUMNS)
        state[MISFIT, i] = abs(squares) / (freedom if freedom > f32(1) else f32(1))
        precision += f32(i < count) / (state[MISFIT, i] + noise * noise)
    # A harmonic mean, so that dirt counts little.
    return widening, max(f32(1.05 * count) / precision - noise * noise, f32(0.1) * noise * noise)


@inline
def _own_levels(sums: Array, i: int, widening: np.float32) -> tuple[np.float32, np.float32]:
    rise = (sums[RISE, RESIDUAL, i] - sums[RISE, WIDTH, i] * widening) / sums[RISE, RISE, i]
    level = sums[LEVEL, RESIDUAL, i] - sums[LEVEL, WIDTH, i] * widening - sums[LEVEL, RISE, i] * rise
    return level / sums[LEVEL, LEVEL, i], rise


@inner
def common_levels_step(
    widening: np.float32, variance: np.float32, count: int, state: Array, sums: Array
) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """One middle level, step and change of blur for all, and how far that fits the pixels, from 0 to 1.

    An error in a station's own middle level looks like a shift of the edge, and a common one has less.
    """
    ll = lr = lw = rr = rw = ww = l_rhs = r_rhs = w_rhs = total = f32(0)
    lx = ly = lxx = lyy = rx = ry = rhs_x = rhs_y = f32(0)
    middle, step = state[MIDDLE, count // 2], state[STEP, count // 2]  # a reference, against rounding
    for i in range(padded(count)):
        # Undo the elimination of LEVEL and RISE: their rows, scaled, are a square root of the system.
        weight = f32((i < count) & (state[MISFIT, i] < f32(4) * variance))
        level, rise = _own_levels(sums, i, widening)
        level, rise = level + state[MIDDLE, i] - middle, rise + state[STEP, i] - step
        own_ll, own_rr = weight * sums[LEVEL, LEVEL, i], weight * sums[RISE, RISE, i]
        level_r, level_w = (
            sums[LEVEL, RISE, i] / sums[LEVEL, LEVEL, i],
            sums[LEVEL, WIDTH, i] / sums[LEVEL, LEVEL, i],
        )
        rise_w = sums[RISE, WIDTH, i] / sums[RISE, RISE, i]
        first = level + level_r * rise
        ll, lr, lw = ll + own_ll, lr + own_ll * level_r, lw + own_ll * level_w
        rr, rw = rr + own_ll * level_r * level_r + own_rr, rw + own_ll * level_r * level_w + own_rr * rise_w
        ww += own_ll * level_w * level_w + own_rr * rise_w * rise_w + weight * sums[WIDTH, WIDTH, i]
        l_rhs, r_rhs = l_rhs + own_ll * first, r_rhs + own_ll * first * level_r + own_rr * rise
        w_rhs += own_ll * first * level_w + own_rr * rise * rise_w
        total += own_ll * first * first + own_rr * rise * rise
        x, y = state[PIXEL_X, i] - state[PIXEL_X, 0], state[PIXEL_Y, i] - state[PIXEL_Y, 0]
        lx, ly, lxx, lyy = lx + own_ll * x, ly + own_ll * y, lxx + own_ll * x * x, lyy + own_ll * y * y
        rx, ry = rx + own_ll * level_r * x, ry + own_ll * level_r * y
        rhs_x, rhs_y = rhs_x + own_ll * first * x, rhs_y + own_ll * first * y
    rr, rw, ww = rr - lr * lr / ll, rw - lr * lw / ll, ww - lw * lw / ll
    r_left, w_left = r_rhs - lr * l_rhs / ll, w_rhs - lw * l_rhs / ll
    further = (w_left - rw * r_left / rr) / (ww - rw * rw / rr)
    rise = (r_left - rw * further) / rr
    level = (l_rhs - lr * rise - lw * further) / ll
    # Two χ² tests: of the levels' scatter, with two degrees a station, and of their trend, with one.
    scatter = (total - level * l_rhs - rise * r_rhs - further * w_rhs) / (f32(2 * count) * variance)
    mean = (l_rhs - lr * rise) / ll
    trend_x = (rhs_x - mean * lx - rise * rx) ** 2 / (lxx - lx * lx / ll + ll)
    trend_y = (rhs_y - mean * ly - rise * ry) ** 2 / (lyy - ly * ly / ll + ll)
    share = f32(min(2 - max(trend_x, trend_y) / (variance * 4.0), 4.5 - scatter, 1.0))
    if not (share > 0 and scatter > -1):
        return middle, step, widening, f32(0)
    return middle + level, step + rise, widening + share * further, share


@inner
def take_step(
    middle: np.float32, step: np.float32, widening: np.float32, share: np.float32,
    blur: np.float32, count: int, state: Array, sums: Array,
) -> np.float32:  # fmt: skip
    """Back-substitute, with levels `share` of the way from own to common. Returns the mean move, in blurs."""
    moved = f32(0)
    for i in range(padded(count)):
        level, rise = _own_levels(sums, i, widening)
        level += share * (middle - state[MIDDLE, i] - level)
        rise += share * (step - state[STEP, i] - rise)
        shift = (
            sums[SHIFT, RESIDUAL, i]
            - sums[SHIFT, WIDTH, i] * widening
            - sums[SHIFT, LEVEL, i] * level
            - sums[SHIFT, RISE, i] * rise
        )
        state[MIDDLE, i] += level
        state[STEP, i] += rise
        move = shift / (sums[SHIFT, SHIFT, i] * state[STEP, i])
        move = move if abs(move) < f32(MAX_MOVE) else math.copysign(f32(MAX_MOVE), move)
        state[EDGE, i] -= move * blur / state[COSINE, i]
        moved += f32(i < count) * abs(move)
    return moved / f32(count)


@inline
def shift_variances(sums: Array, i: int) -> tuple[np.float32, np.float32]:
    """The variance of SHIFT per unit of grey variance with known levels, and what own levels add to it."""
    known = f32(1) / sums[SHIFT, SHIFT, i]
    by_level = sums[SHIFT, LEVEL, i] * known
    by_rise = sums[SHIFT, RISE, i] * known - by_level * sums[LEVEL, RISE, i] / sums[LEVEL, LEVEL, i]
    return known, by_level * by_level / sums[LEVEL, LEVEL, i] + by_rise * by_rise / sums[RISE, RISE, i]
