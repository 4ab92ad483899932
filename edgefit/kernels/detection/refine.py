"""Stations moved to where the grey values put the edge.

Each station has its own position, middle level and step. A block of them shares the blur and the
shading, which are solved for by eliminating the stations' own unknowns (a Schur complement).
"""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inline, inner, stack
from edgefit.kernels.detection.band import (
    ACROSS,
    BACK,
    BLOCK,
    CENTRE,
    COSINE,
    CURVATURE,
    DOWN,
    EDGE,
    FORTH,
    MIDDLE,
    PIXEL_X,
    PIXEL_Y,
    SAMPLE_ROWS,
    START,
    STATE_ROWS,
    STEP,
    aim,
    clearest_mixture,
    gather,
    keep_neighbours_out,
    model_at,
    padded,
    start_levels,
)
from edgefit.kernels.detection.peaks import FILTER_VARIANCE
from edgefit.kernels.detection.planes import Planes

f32 = np.float32

# The columns of the least-squares problem; `sums[a, b, i]`, a <= b, are station i's normal equations.
SHIFT, LEVEL, RISE, WIDTH, SHADE, RESIDUAL = range(6)
COLUMNS, OWN_COLUMNS = 6, 3

MIN_BLUR = 0.35  # px; a pixel's own area blurs by 0.29
MAX_BLUR = 3.2  # samples; wider edges are sampled at every second pixel or more
MAX_PASSES = 4
MAX_SHADE = 0.01  # share of the light lost per px; anything steeper is part of the scene


@inner
def _accumulate(samples: Array, reach: int, blur: np.float32, count: int, state: Array, sums: Array) -> None:
    for a in range(COLUMNS):
        for b in range(a, COLUMNS):
            for i in range(padded(count)):
                sums[a, b, i] = f32(1e-4 * (a == b))  # keeps a station with no usable samples solvable
    for row in range(-reach, reach + 1):
        k, values = f32(row), samples[CENTRE + row]
        for i in range(padded(count)):
            widening, rise, slope = model_at(state, i, k, blur)
            used = f32((k >= -state[BACK, i]) & (k <= state[FORTH, i]))
            grey = state[MIDDLE, i] + state[STEP, i] * rise
            terms = (slope, f32(1), rise, state[STEP, i] * widening * slope, k * grey, values[i] - grey)
            for a in range(COLUMNS):
                for b in range(COLUMNS):
                    if b >= a:
                        sums[a, b, i] += used * terms[a] * terms[b]


@inner
def _eliminate(count: int, sums: Array) -> None:
    """Gaussian elimination of each station's own unknowns."""
    for i in range(padded(count)):
        for pivot in range(OWN_COLUMNS):
            inverse = f32(1) / sums[pivot, pivot, i]
            for a in range(COLUMNS):
                for b in range(COLUMNS):
                    if b >= a > pivot:
                        sums[a, b, i] -= sums[pivot, a, i] * inverse * sums[pivot, b, i]


@inline
def _misfit(state: Array, sums: Array, i: int, reach: np.float32) -> np.float32:
    """The mean square of what the model leaves at station i."""
    used = (state[BACK, i] if state[BACK, i] < reach else reach) + (
        state[FORTH, i] if state[FORTH, i] < reach else reach
    )
    return abs(sums[RESIDUAL, RESIDUAL, i]) / (used - f32(2) if used > f32(3) else f32(1))


@inner
def _shared_step(
    reach: int, noise: np.float32, count: int, state: Array, sums: Array
) -> tuple[np.float32, np.float32, np.float32]:
    """The relative change of the blur, and the shading along x and y where noise does not explain it."""
    width = width_rhs = xx = xw = x_rhs = yy = yw = y_rhs = squares = total = f32(1e-12)
    for i in range(count):
        misfit = _misfit(state, sums, i, f32(reach))
        weight = f32(1) / (f32(4) * noise * noise + misfit)  # dirt has a large misfit
        across, down = weight * state[ACROSS, i], weight * state[DOWN, i]
        width += weight * sums[WIDTH, WIDTH, i]
        width_rhs += weight * sums[WIDTH, RESIDUAL, i]
        xx, yy = xx + abs(across) * sums[SHADE, SHADE, i], yy + abs(down) * sums[SHADE, SHADE, i]
        xw, yw = xw + across * sums[WIDTH, SHADE, i], yw + down * sums[WIDTH, SHADE, i]
        x_rhs, y_rhs = x_rhs + across * sums[SHADE, RESIDUAL, i], y_rhs + down * sums[SHADE, RESIDUAL, i]
        squares, total = squares + weight * misfit, total + f32(1)
    widening = width_rhs / width
    shade_x = _significant(x_rhs - xw * widening, xx - xw * xw / width, squares / total)
    shade_y = _significant(y_rhs - yw * widening, yy - yw * yw / width, squares / total)
    widening -= (xw * shade_x + yw * shade_y) / width
    return min(max(widening, f32(-0.4)), f32(0.6)), shade_x, shade_y


@inner
def _significant(rhs: np.float32, information: np.float32, variance: np.float32) -> np.float32:
    """The shading rhs / information, shrunk to nothing where chance or the scene explains it better."""
    shade = rhs / information
    if not abs(shade) < MAX_SHADE:
        return f32(0)
    return shade * max(f32(1) - f32(3.0) * variance / (rhs * shade + f32(1e-20)), f32(0))


@inner
def _update(
    widening: np.float32,
    shade_x: np.float32,
    shade_y: np.float32,
    blur: np.float32,
    count: int,
    state: Array,
    sums: Array,
) -> np.float32:
    """Back-substitute. Returns the mean move of the stations, in blurs."""
    moved = f32(0)
    for i in range(padded(count)):
        shade = shade_x * state[ACROSS, i] + shade_y * state[DOWN, i]
        rise = _remaining(sums, RISE, i, widening, shade) / sums[RISE, RISE, i]
        level = (_remaining(sums, LEVEL, i, widening, shade) - sums[LEVEL, RISE, i] * rise) / sums[
            LEVEL, LEVEL, i
        ]
        shift = (
            _remaining(sums, SHIFT, i, widening, shade)
            - sums[SHIFT, LEVEL, i] * level
            - sums[SHIFT, RISE, i] * rise
        )
        state[MIDDLE, i] += level
        state[STEP, i] += rise
        move = shift / (sums[SHIFT, SHIFT, i] * state[STEP, i])
        move = move if abs(move) < f32(0.7) else math.copysign(f32(0.7), move)  # the linear model ends there
        state[EDGE, i] -= move * blur / state[COSINE, i]
        moved += abs(move)
    return moved / f32(padded(count))


@inline
def _remaining(sums: Array, column: int, i: int, widening: np.float32, shade: np.float32) -> np.float32:
    return sums[column, RESIDUAL, i] - sums[column, WIDTH, i] * widening - sums[column, SHADE, i] * shade


@inner
def _share_levels(
    variance: np.float32, blur: np.float32, count: int, state: Array, sums: Array
) -> np.float32:
    """Give the stations common levels as far as their own differ only by noise. Returns how far, 0 to 1.

    A station's own middle level is uncertain, and an error in it looks like a shift of the edge.
    """
    ll = lr = rr = level_sum = rise_sum = mean_x = mean_y = f32(0)
    for i in range(count):
        own_ll, own_lr = sums[LEVEL, LEVEL, i], sums[LEVEL, RISE, i]
        own_rr = sums[RISE, RISE, i] + own_lr * own_lr / own_ll
        ll, lr, rr = ll + own_ll, lr + own_lr, rr + own_rr
        level_sum += own_ll * state[MIDDLE, i] + own_lr * state[STEP, i]
        rise_sum += own_lr * state[MIDDLE, i] + own_rr * state[STEP, i]
        mean_x, mean_y = mean_x + state[PIXEL_X, i] / f32(count), mean_y + state[PIXEL_Y, i] / f32(count)
    step = (rise_sum - lr * level_sum / ll) / (rr - lr * lr / ll)
    middle = (level_sum - lr * step) / ll
    scatter = trend_x = trend_y = size_x = size_y = f32(1e-6)
    for i in range(count):
        own_ll, rise = sums[LEVEL, LEVEL, i], state[STEP, i] - step
        pull = own_ll * (state[MIDDLE, i] - middle) + sums[LEVEL, RISE, i] * rise
        scatter += pull * pull / own_ll + sums[RISE, RISE, i] * rise * rise
        x, y = state[PIXEL_X, i] - mean_x, state[PIXEL_Y, i] - mean_y
        trend_x, trend_y, size_x, size_y = (
            trend_x + pull * x,
            trend_y + pull * y,
            size_x + own_ll * x * x,
            size_y + own_ll * y * y,
        )
    trend = max(trend_x * trend_x / size_x, trend_y * trend_y / size_y) / variance  # χ² of one degree
    share = f32(min(2 - trend / 4.0, 3.0 - scatter / (2 * count * variance), 1.0))
    if not share > 0:
        return f32(0)
    for i in range(count):
        shift = sums[SHIFT, LEVEL, i] * (state[MIDDLE, i] - middle) + sums[SHIFT, RISE, i] * (
            state[STEP, i] - step
        )
        state[EDGE, i] -= share * shift * blur / (sums[SHIFT, SHIFT, i] * step * state[COSINE, i])
        state[STEP, i] += share * (step - state[STEP, i])
    return share


@inner
def refine_block(
    planes: Planes, noise: np.float32, blur: np.float32, x: Array, y: Array, weight: Array,
    normal_x: Array, normal_y: Array, curvature: Array,
) -> tuple[np.float32, np.float32, np.float32]:  # fmt: skip
    """Move up to BLOCK stations and multiply their weights by 1 / variance.

    Returns the blur, the mean step, and the factor by which the shared levels' error, which the
    stations' scatter does not show, widens the variance of their mean.
    """
    count = len(x)
    state = stack((STATE_ROWS, BLOCK), f32)
    samples = stack((SAMPLE_ROWS, BLOCK), f32)
    sums = stack((COLUMNS, COLUMNS, BLOCK), f32)
    stride = int(blur / MAX_BLUR) + 1
    blur = max(blur / f32(stride), f32(MIN_BLUR))
    aim(x, y, normal_x, normal_y, curvature, stride, state)
    mixture = clearest_mixture(planes, int(2 * blur) + 2, stride, count, state)
    reach, gathered_blur = 0, f32(0)
    for _ in range(MAX_PASSES):
        if not 0.75 * gathered_blur < blur < 1.3 * gathered_blur:
            gathered_blur = blur
            shoulder, look_ahead = int(2.2 * blur + 1.0), int(2.0 * blur + 1.0)
            reach = min(int(3.0 * blur + 4.5), CENTRE - look_ahead)
            gather(planes, mixture, reach + look_ahead, stride, count, state, samples)
            start_levels(samples, shoulder, blur, count, state)
            keep_neighbours_out(samples, shoulder, reach + look_ahead, look_ahead, noise, count, state)
        _accumulate(samples, reach, blur, count, state, sums)
        _eliminate(count, sums)
        widening, shade_x, shade_y = _shared_step(reach, noise, count, state, sums)
        moved = _update(widening, shade_x, shade_y, blur, count, state, sums)
        old_blur, blur = blur, min(max(blur * (f32(1) + widening), f32(MIN_BLUR)), f32(1.4 * MAX_BLUR))
        if abs(blur / old_blur - 1) < 0.08 and moved < 0.25:
            break

    precision = f32(0)
    for i in range(count):
        precision += f32(1) / (_misfit(state, sums, i, f32(reach)) + noise * noise)
    variance = max(
        f32(1.1 * count) / precision - noise * noise, f32(0.1) * noise * noise
    )  # harmonic: dirt counts little
    share = _share_levels(variance, blur, count, state, sums)

    step_sum = shown = hidden = f32(0)
    floor, misfit_share, misfit_times = f32(0.01**2), f32(0.12**2), f32(1 / 2.5)
    peak_pull = f32(0.5) * (blur * blur + f32(FILTER_VARIANCE))
    for i in range(count):
        step, cosine, misfit = state[STEP, i], state[COSINE, i], _misfit(state, sums, i, f32(reach))
        # The variance of SHIFT per unit of grey variance: with known levels, and what own levels add.
        known = f32(1) / sums[SHIFT, SHIFT, i]
        by_level = sums[SHIFT, LEVEL, i] * known
        by_rise = (
            sums[SHIFT, RISE, i] - by_level * sums[LEVEL, RISE, i] / (known * sums[LEVEL, LEVEL, i])
        ) * known
        added = by_level * by_level / sums[LEVEL, LEVEL, i] + by_rise * by_rise / sums[RISE, RISE, i]
        own = known + (f32(1) - share) * added
        grey_variance = variance if variance > misfit_times * misfit else misfit_times * misfit
        spread = grey_variance * own * (blur / step) ** 2 + floor
        described = (misfit < f32(9) * noise * noise + misfit_share * step * step) & (
            abs(state[EDGE, i] - state[START, i]) < f32(0.5) + blur
        )
        # Where the model does not describe the pixels, the peak stays, less the pull of its curvature.
        edge = state[EDGE, i] if described else state[START, i] + peak_pull * state[CURVATURE, i] / cosine
        x[i] = np.float64(state[PIXEL_X, i]) + f32(stride) * edge * state[ACROSS, i]
        y[i] = np.float64(state[PIXEL_Y, i]) + f32(stride) * edge * state[DOWN, i]
        weight[i] /= spread if described & (spread < blur * blur) else blur * blur * f32(0.2)
        step_sum += abs(step)
        shown, hidden = shown + f32(1) / own, hidden + f32(1) / (known + added)
    return blur * f32(stride), step_sum / f32(count), shown / hidden
