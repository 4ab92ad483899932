"""A look at a sparse sample of the image, from which its noise is judged."""

import math
from typing import NamedTuple

from edgefit.kernels.compiler import Array, float32, kernel
from edgefit.kernels.detection.peaks import FILTER_GAIN
from edgefit.kernels.detection.planes import Planes, pixel

# Steps of the R2 sequence, which covers a rectangle evenly and falls in step with no grid of parts.
STEP_X, STEP_Y = 0.7548776662466927, 0.5698402909980532
SMOOTH, DERIVE = (1.0, 4.0, 6.0, 4.0, 1.0), (-1.0, -2.0, 0.0, 2.0, 1.0)
CURVE = (0.0, 1.0, -2.0, 1.0, 0.0)
MIXED_GAIN = 6 * math.sqrt(2 / math.pi)  # the mean size of its response to unit white noise
EXTREME_SHARE = 0.1  # of the range
SLOPE, LOW, HIGH, ANY_SLOPE = range(4)
PATCH_ROWS = 4
STEEP_SHARE = 0.005  # of the range, per px; about the faintest edge of an 8-bit image


class Survey(NamedTuple):
    usable: int  # patches
    darkest: float
    brightest: float
    step: float  # the least difference between neighbours, which is that between grey levels
    steepest: float  # gradient, but for one
    steep_share: float  # of the patches
    spanning_share: float  # of the patches: those that run from one extreme through half the range
    white_noise: float  # from mixed second differences, which edges and blurred noise hardly have


@kernel
def sample_patches(planes: Planes, mask: Array, channel: int, patches: Array) -> Survey:
    """Fill the rows of `patches` with the gradient and the extremes of 5x5 patches.

    The gradient is infinite where a patch is of no use: masked, or reaching the darkest or the brightest
    level seen, since clipping hides noise. ANY_SLOPE keeps it for the clipped ones.
    """
    least_step = darkest = math.inf
    brightest, mixed_sum = -math.inf, 0.0
    for site in range(patches.shape[1]):
        along, down = site * STEP_X + 0.5, site * STEP_Y + 0.5
        x = int((along - math.floor(along)) * (planes.width - 4))
        y = int((down - math.floor(down)) * (planes.height - 4))
        corner = (channel * planes.height + y) * planes.width + x
        gx = gy = mixed = float32(0)
        low = high = pixel(planes, corner)
        for row in range(5):
            for column in range(5):
                value = pixel(planes, corner + row * planes.width + column)
                gx += float32(SMOOTH[row] * DERIVE[column]) * value
                gy += float32(DERIVE[row] * SMOOTH[column]) * value
                mixed += float32(CURVE[row] * CURVE[column]) * value
                low, high = low if low < value else value, high if high > value else value
        mixed_sum += abs(mixed)
        step = abs(pixel(planes, corner) - pixel(planes, corner + 1))
        least_step = min(least_step, step if step > 0 else math.inf)
        inside = not len(mask) or mask[y + 2, x + 2] != 0
        patches[SLOPE, site] = FILTER_GAIN * math.sqrt(gx * gx + gy * gy) if inside else math.inf
        patches[LOW, site], patches[HIGH, site] = low, high
        darkest, brightest = min(darkest, low), max(brightest, high)
    span = brightest - darkest
    count, steep, spanning, steepest, second = 0, 0, 0, 0.0, 0.0
    for site in range(patches.shape[1]):
        slope = patches[ANY_SLOPE, site] = patches[SLOPE, site]
        if second < slope < math.inf:
            steepest, second = max(steepest, slope), min(steepest, slope)
        steep += STEEP_SHARE * span < slope < math.inf
        to_extreme = min(patches[LOW, site] - darkest, brightest - patches[HIGH, site])
        spanning += (to_extreme < EXTREME_SHARE * span) & (
            patches[HIGH, site] - patches[LOW, site] > 0.5 * span
        )
        if patches[LOW, site] == darkest or patches[HIGH, site] == brightest:
            patches[SLOPE, site] = math.inf
        count += patches[SLOPE, site] < math.inf
    share = 1 / patches.shape[1]
    return Survey(
        count,
        darkest,
        brightest,
        least_step,
        second,
        share * steep,
        share * spanning,
        share * mixed_sum / MIXED_GAIN,
    )
