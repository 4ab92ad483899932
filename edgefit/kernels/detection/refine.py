"""Stations moved to where the grey values put the edge."""

import numpy as np

from edgefit.kernels.compiler import Array, inner, stack
from edgefit.kernels.detection.band import (
    ACROSS,
    BLOCK,
    CENTRE,
    COSINE,
    CURVATURE,
    DOWN,
    EDGE,
    MISFIT,
    PIXEL_X,
    PIXEL_Y,
    SAMPLE_ROWS,
    START,
    STATE_ROWS,
    STEP,
    aim,
    clearest_mixture,
    gather,
)
from edgefit.kernels.detection.flanks import keep_neighbours_out, start_levels, sum_flanks, undo_far_side
from edgefit.kernels.detection.peaks import FILTER_VARIANCE
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.detection.steps import (
    COLUMNS,
    accumulate,
    common_levels_step,
    own_levels_step,
    shift_variances,
    take_step,
)

f32 = np.float32

MIN_BLUR = 0.35  # px; a pixel's own area blurs by 0.29
MAX_BLUR = 3.2  # samples; wider edges are sampled at every second pixel or more
MAX_PASSES = 4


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
    core, gathered_blur, crowded = 0, f32(0), False
    tightest = max(abs(state[CURVATURE, 0]), abs(state[CURVATURE, count // 2]))
    for number in range(MAX_PASSES):
        if crowded or not 0.75 * gathered_blur < blur < 1.3 * gathered_blur:
            gathered_blur = blur
            shoulder, look_ahead = int(2.6 * blur + 1.0), int(1.5 * blur + 1.0)
            core = int(3.2 * blur + 1.0)
            reach = min(core + int(1.5 * blur + 7.0), CENTRE - look_ahead)
            gather(planes, mixture, reach + look_ahead, stride, count, state, samples)
            if number == 0:
                start_levels(samples, shoulder, count, state)
            keep_neighbours_out(
                samples, shoulder - int(0.0), reach + look_ahead, look_ahead, noise, count, state
            )
            crowded = undo_far_side(samples, core, reach, blur, count, state) > count // 4
            sum_flanks(samples, core, reach, blur, noise, count, state)
        accumulate(samples, core, blur, count, state, sums)
        widening, variance = own_levels_step(noise, count, state, sums)
        middle, step, widening, share = common_levels_step(widening, variance, count, state, sums)
        widening = min(max(widening, f32(-0.4)), f32(0.6))
        moved = take_step(middle, step, widening, share, blur, count, state, sums)
        old_blur, blur = blur, min(max(blur * (f32(1) + widening), f32(MIN_BLUR)), f32(1.4 * MAX_BLUR))
        strictness = 1 + 10.0 * tightest * blur + 3.0 * crowded
        if abs(blur / old_blur - 1) * strictness < 0.08 and moved * strictness < 0.25:
            break

    step_sum = shown = hidden = f32(0)
    floor, misfit_share, misfit_times = f32(0.01**2), f32(0.12**2), f32(1 / 2.5)
    peak_pull = f32(0.5) * (blur * blur + f32(FILTER_VARIANCE))
    for i in range(count):
        step, cosine, misfit = state[STEP, i], state[COSINE, i], state[MISFIT, i]
        known, added = shift_variances(sums, i)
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
