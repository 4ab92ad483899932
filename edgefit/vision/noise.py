"""The image's own noise, from which every threshold of detection follows."""

import math
from typing import NamedTuple

import numpy as np

from edgefit.kernels.detection.peaks import COLOUR_WEIGHT, NOISE_GAIN
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.detection.survey import sample_patches

NO_MASK = np.empty((0, 0), np.uint8)

MIN_SITES = 400  # they give the noise to 4%; larger images get sqrt(pixels)
MIN_UNCLIPPED_SHARE = 0.08  # fewer patches than this between the extremes are only the edges themselves
ROUNDING_NOISE = 1 / math.sqrt(12)  # in steps between grey levels
LEAST_NOISE_STEPS = 1.75  # compression flattens the noise, yet leaves errors this large beside edges
# The flattest tenth of the patches is free of texture, but tells the noise only to 7%.
LOW_TENTH_MARGIN, EVEN_MARGIN = 1.25, 1.15
MIN_LEVELS = 8  # with fewer steps in its range, an image is a drawing, and its steps are edges
DRAWN_STEP, FINEST_STEP = 1 / 64, 1 / 1024  # of the range
# A fine pattern leaves no flat patch. It gives itself away by the ratio of the two quantiles, or
# by smooth swings between two levels, and then passes for noise of at most this share of the range.
NOISE_RATIOS, MAX_TEXTURE_NOISE = (0.48, 1.35), 0.045
MIN_SPANNING_SHARE, MAX_WHITE_SHARE = 0.25, 0.4


class Noise(NamedTuple):
    slope: float  # standard deviation of one component of the gradient
    range: float  # from the darkest to the brightest grey level seen
    steepest: float  # the second steepest gradient seen
    evenness: float  # 1 where the noise is alike everywhere; less where texture passes for noise
    absent: bool  # nothing but rounding: a drawing
    steep_share: float = 0.0  # of the pixels, roughly

    @property
    def pixel(self) -> float:
        """The white noise that would give this gradient noise, in grey levels."""
        return self.slope / NOISE_GAIN


def _grey_step(least_difference: float, span: float) -> float:
    """The step between grey levels. The least difference between a drawing's pixels is an edge instead."""
    is_rounding = MIN_LEVELS * least_difference <= span and least_difference <= max(1.0, DRAWN_STEP * span)
    return max(least_difference if is_rounding else DRAWN_STEP * span, FINEST_STEP * span)


def _channel_noise(planes: Planes, mask: np.ndarray, channel: int) -> Noise:
    patches = np.empty((3, max(int(math.sqrt(planes.height * planes.width)), MIN_SITES)), np.float32)
    count, low, high, step, steepest, steep_share, spanning_share, white = sample_patches(
        planes, mask, channel, patches
    )
    slopes = patches[0]
    slopes.sort()
    measured, ratio = 0.0, 1.0
    if count > MIN_UNCLIPPED_SHARE * len(slopes):
        # Gradients of noise follow Rayleigh's law, whose quantile q is sqrt(-2·ln(1 - q)) deviations.
        median, low_tenth = float(slopes[count // 2]) / 1.177, float(slopes[count // 10]) / 0.459
        measured = min(median, LOW_TENTH_MARGIN * low_tenth)
        ratio = low_tenth / median if median else 1.0
    two_level = spanning_share > MIN_SPANNING_SHARE and NOISE_GAIN * white < MAX_WHITE_SHARE * measured
    if two_level or not NOISE_RATIOS[0] < ratio < NOISE_RATIOS[1]:
        measured = min(measured, MAX_TEXTURE_NOISE * NOISE_GAIN * (high - low))
    if low == high:
        values = max(planes[:3], key=len).reshape(planes.channels, -1)[channel]
        low, high = float(values.min()), float(values.max())
    step = _grey_step(step, high - low)
    floor = LEAST_NOISE_STEPS * NOISE_GAIN * step
    return Noise(
        max(measured, floor),
        high - low,
        steepest,
        min(EVEN_MARGIN * ratio, 1.0) if measured > floor else 1.0,
        measured < ROUNDING_NOISE / 2 * NOISE_GAIN * step,
        steep_share,
    )


def estimate_noise(planes: Planes, mask: np.ndarray = NO_MASK) -> Noise:
    if min(planes.height, planes.width) < 5:
        return Noise(math.inf, 0.0, 0.0, 1.0, True)
    noise = _channel_noise(planes, mask, 0)
    for channel in range(1, planes.channels):
        colour = _channel_noise(planes, mask, channel)
        larger = (max(own, COLOUR_WEIGHT * other) for own, other in zip(noise[:3], colour[:3], strict=True))
        noise = Noise._make(
            (
                *larger,
                noise.evenness,
                noise.absent and colour.absent,
                max(noise.steep_share, colour.steep_share),
            )
        )
    return noise
