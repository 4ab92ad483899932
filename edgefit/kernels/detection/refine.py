"""Stations moved to where the grey values put the edge."""

import math

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    float64,
    inner,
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
    is_station,
    vectors,
)
from edgefit.kernels.detection.flanks import keep_neighbours_out, start_levels, sum_flanks, undo_far_side
from edgefit.kernels.detection.peaks import FILTER_VARIANCE
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.detection.steps import (
    COLUMN_LANES,
    COLUMNS,
    accumulate,
    common_levels_step,
    own_levels_step,
    shift_variances,
    take_step,
)
from edgefit.kernels.lanes import (
    LANES,
    as_lanes,
    larger,
    repeated,
    total,
    where,
)

MIN_BLUR = 0.35  # px; a pixel's own area blurs by 0.29
MAX_BLUR = 3.2  # samples; wider edges are sampled at every second pixel or more
MAX_PASSES = 6
BLOCK_VECTORS = BLOCK // LANES
MAX_FITTED_BLUR = 1.4 * MAX_BLUR

# In blurs: where the step is nearly done; how far the model is fitted; how early a neighbour is felt.
SHOULDER, CORE, LOOK_AHEAD = 2.6, 3.2, 1.5
FLANK = 10  # samples beyond the core; they give the levels, and with fewer the shading is too uncertain
REGATHER_RATIO = 1.3
MAX_NARROWING, MAX_WIDENING = 0.4, 0.6  # of the blur in one pass

# One Gauss-Newton step is exact to second order, so a pass this small is the last: as a share of the
# blur. Small discs and thin walls need more, since their position depends on the blur.
SETTLED_BLUR, SETTLED_MOVE = 0.08, 0.25
CURVATURE_STRICTNESS, WALL_STRICTNESS, PLAIN_STRICTNESS = 10.0, 10.0, 1.5
MISFIT_NOISES, MISFIT_SHARE = 2.0, 0.02  # variances of the noise; of the step
WALL_WIDENING = 3.0  # of the variance, for what the far side of a thin wall leaves

CHANCE_MISFIT = 2.5  # a station's own misfit is up to this many times the block's by chance
LEAST_STATION_STD = 0.01  # px; keeps a few very clear stations from outweighing the rest
# The misfit, and its share of the step, that still gives an edge.
DESCRIBED_NOISES, DESCRIBED_SHARE = 3.0, 0.12
UNDESCRIBED_STD = 0.45  # blurs


@inner
def refine_block(
    planes: Planes, noise: float, blur: float, x: Array, y: Array, weight: Array,
    normal_x: Array, normal_y: Array, curvature: Array,
) -> tuple[float, float, float]:  # fmt: skip
    """Move up to BLOCK stations and multiply their weights by 1 / variance.

    Returns the blur, the mean step, and the factor by which the shared levels' error, which the
    stations' scatter does not show, widens the variance of their mean.
    """
    count = len(x)
    station_state, station_samples = (
        stack((STATE_ROWS, BLOCK), np.float32),
        stack((SAMPLE_ROWS, BLOCK), np.float32),
    )
    state, samples = as_lanes(station_state), as_lanes(station_samples)
    sums = as_lanes(stack((BLOCK_VECTORS, COLUMNS, COLUMN_LANES), np.float32))
    stride = int(blur / MAX_BLUR) + 1
    blur = max(blur / stride, MIN_BLUR)
    aim(x, y, normal_x, normal_y, curvature, stride, station_state)
    mixture = clearest_mixture(planes, int(2 * blur) + 2, stride, count, station_state)
    core, gathered_blur, crowded = 0, 0.0, False
    tightest = stride * max(abs(curvature[0]), abs(curvature[count // 2]))
    for number in range(MAX_PASSES):
        if crowded or not gathered_blur / REGATHER_RATIO < blur < REGATHER_RATIO * gathered_blur:
            gathered_blur = blur
            shoulder, look_ahead = int(SHOULDER * blur) + 1, int(LOOK_AHEAD * blur) + 1
            core = int(CORE * blur) + 1
            reach = min(core + FLANK, CENTRE - look_ahead)
            gather(planes, mixture, reach + look_ahead, stride, count, station_state, station_samples)
            if number == 0:
                start_levels(samples, shoulder, count, state)
            keep_neighbours_out(samples, shoulder, reach + look_ahead, look_ahead, noise, count, state)
            crowded = undo_far_side(samples, core, reach, blur, count, state) > count // 4
            sum_flanks(samples, core, reach, blur, noise, count, state)
        accumulate(samples, core, blur, count, state, sums)
        widening, variance = own_levels_step(noise, count, state, sums)
        middle, step, widening, share = common_levels_step(widening, variance, count, state, sums)
        widening = min(max(widening, -MAX_NARROWING), MAX_WIDENING) if abs(widening) < math.inf else 0.0
        moved = take_step(middle, step, widening, share, blur, count, state, sums)
        old_blur, blur = blur, min(max(blur * (1 + widening), MIN_BLUR), MAX_FITTED_BLUR)
        strictness = 1 + CURVATURE_STRICTNESS * tightest * blur + WALL_STRICTNESS * crowded
        settled = abs(blur / old_blur - 1) * strictness < SETTLED_BLUR and moved * strictness < SETTLED_MOVE
        misfits = variance > MISFIT_NOISES * noise * noise + (MISFIT_SHARE * step) ** 2
        if settled or (
            misfits and (strictness < PLAIN_STRICTNESS or number > 0)
        ):  # more passes would not mend a misfit
            break

    step_sum = shown = hidden = repeated(0)
    peak_pull = 0.5 * (blur * blur + FILTER_VARIANCE)
    for i in range(vectors(count)):
        own_step, misfit = state[STEP, i], state[MISFIT, i]
        known, added = shift_variances(sums[i])
        own = known + (1 - share) * added
        grey_variance = larger(misfit / CHANCE_MISFIT, variance)
        edge_variance = grey_variance * own * (blur * blur) / (own_step * own_step) + LEAST_STATION_STD**2
        fits = misfit < (DESCRIBED_NOISES * noise) ** 2 + DESCRIBED_SHARE**2 * own_step * own_step
        described = (
            fits & (abs(state[EDGE, i] - state[START, i]) < 0.5 + blur) & (edge_variance < blur * blur)
        )
        # Where the model does not describe the pixels, the peak stays, less the pull of its curvature.
        unrefined = state[START, i] + peak_pull * state[CURVATURE, i] / state[COSINE, i]
        state[EDGE, i] = stride * where(described, state[EDGE, i], unrefined)
        state[MISFIT, i] = 1 / where(described, edge_variance, (UNDESCRIBED_STD * blur) ** 2)  # the weight
        real = where(is_station(i, count), 1, 0)
        step_sum += real * abs(own_step)
        shown, hidden = shown + real / own, hidden + real / (known + added)
    for i in range(count):
        x[i] = float64(station_state[PIXEL_X, i]) + station_state[EDGE, i] * station_state[ACROSS, i]
        y[i] = float64(station_state[PIXEL_Y, i]) + station_state[EDGE, i] * station_state[DOWN, i]
        weight[i] *= station_state[MISFIT, i]
    return (
        blur * stride,
        total(step_sum) / count,
        total(shown) / total(hidden) * (WALL_WIDENING if crowded else 1.0),
    )
