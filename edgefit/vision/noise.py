"""The image's own noise, from which every threshold of detection follows."""

import math
from typing import NamedTuple

import numpy as np

from edgefit.kernels.detection.peaks import COLOUR_WEIGHT, NOISE_GAIN
from edgefit.kernels.detection.planes import Planes, plane
from edgefit.kernels.detection.survey import ANY_SLOPE, HIGH, LOW, PATCH_ROWS, SLOPE, sample_patches
from edgefit.vision.blocks import block_step

NO_MASK = np.empty((0, 0), np.uint8)

MIN_SITES = 400  # they give the noise to 4%; larger images get sqrt(pixels)
MIN_UNCLIPPED_SHARE = 0.08  # fewer patches than this between the extremes are only the edges themselves
ROUNDING_NOISE = 1 / math.sqrt(12)  # in steps between grey levels
LEAST_NOISE_STEPS = 1.75  # compression flattens the noise, yet leaves errors this large beside edges
# The flattest tenth of the patches is free of texture, but tells the noise only to 7%.
LOW_TENTH_MARGIN, EVEN_MARGIN = 1.25, 1.15
MIN_LEVELS = 8  # with fewer steps in its range, an image is a drawing, and its steps are edges
# Shares of the patches that are not flat. Noise of a third of a level exceeds the first; noise that is
# clipped at black or white exceeds the second, while a clipped part or backlight is flat.
FLICKER_SHARE, CLIPPED_NOISE_SHARE = 0.25, 0.75
NOISE_SWING = 0.75  # of the range; 25 pixels of noise reach about 2.3 of the 3.7 deviations that all do
TAIL_SHARE = 1 / 3  # the outermost levels of noise are at most this common, beside its middle one
HISTOGRAM_STRIDE = 13  # a prime, so in step with few patterns
# In grey levels: with less noise and range than this, a coder's blocks can be the most salient edges.
FLAT_NOISE, MAX_FLAT_RANGE = 1.0, 64
BLOCK_STEP_SHARE = 0.5  # as a step between levels, this much of the step between blocks hides them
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
    lasting: float = 0.0  # the part of `slope` that shrinking does not average out: a coder's blocks

    @property
    def pixel(self) -> float:
        """The white noise that would give this gradient noise, in grey levels."""
        return self.slope / NOISE_GAIN


def _busy_share(patches: np.ndarray) -> float:
    """Of the patches: those that hold more than one grey level."""
    return float(np.mean(patches[LOW] < patches[HIGH]))


def _is_clipped_noise(patches: np.ndarray, low: float, high: float) -> bool:
    """Noise about black or white is everywhere, and rarely nears the other extreme, as a pattern does."""
    if _busy_share(patches) < CLIPPED_NOISE_SHARE:
        return False
    return bool(np.quantile(patches[HIGH] - patches[LOW], 0.75) < NOISE_SWING * (high - low))


def _flickers(grey: np.ndarray, patches: np.ndarray, white: float) -> bool:
    """Whether pixels all over the image stray singly, or about a middle level, as a drawing's do not."""
    if _busy_share(patches) < FLICKER_SHARE:
        return False
    slopes = patches[ANY_SLOPE][np.isfinite(patches[ANY_SLOPE])]
    is_white = NOISE_GAIN * white * len(slopes) > MAX_WHITE_SHARE * slopes.sum()
    counts = np.unique(grey.ravel()[::HISTOGRAM_STRIDE], return_counts=True)[1]
    return bool(is_white or max(counts[0], counts[-1]) < TAIL_SHARE * counts.max())


def _grey_step(least_difference: float, span: float) -> float:
    """The step between grey levels. The least difference between a drawing's pixels is an edge instead."""
    is_rounding = MIN_LEVELS * least_difference <= span and least_difference <= max(1.0, DRAWN_STEP * span)
    return max(least_difference if is_rounding else DRAWN_STEP * span, FINEST_STEP * span)


def _channel_noise(planes: Planes, mask: np.ndarray, channel: int) -> Noise:
    patches = np.empty((PATCH_ROWS, max(int(math.sqrt(planes.height * planes.width)), MIN_SITES)), np.float32)
    count, low, high, step, steepest, steep_share, spanning_share, white = sample_patches(
        planes, mask, channel, patches
    )
    slopes = patches[SLOPE]
    clipped = count <= MIN_UNCLIPPED_SHARE * len(slopes) and _is_clipped_noise(patches, low, high)
    if clipped:
        slopes = patches[ANY_SLOPE]
        count = int(np.count_nonzero(np.isfinite(slopes)))
    slopes.sort()
    measured, ratio = 0.0, 1.0
    if count > MIN_UNCLIPPED_SHARE * len(slopes):
        # Gradients of noise follow Rayleigh's law, whose quantile q is sqrt(-2·ln(1 - q)) deviations.
        median, low_tenth = float(slopes[count // 2]) / 1.177, float(slopes[count // 10]) / 0.459
        measured = min(median, LOW_TENTH_MARGIN * low_tenth)
        ratio = low_tenth / median if median else 1.0
    two_level = spanning_share > MIN_SPANNING_SHARE and NOISE_GAIN * white < MAX_WHITE_SHARE * measured
    if not clipped and (two_level or not NOISE_RATIOS[0] < ratio < NOISE_RATIOS[1]):
        measured = min(measured, MAX_TEXTURE_NOISE * NOISE_GAIN * (high - low))
    if low == high:
        grey = plane(planes, channel)
        low, high = float(grey.min()), float(grey.max())
    is_mask = high <= 1
    is_flat = measured < FLAT_NOISE * NOISE_GAIN and high - low < MAX_FLAT_RANGE
    between_blocks = (
        block_step(plane(planes, channel)) if is_flat and not is_mask and len(planes.uint8) else 0
    )
    # An empty frame from a quiet sensor has as few levels as a drawing.
    few_levels = step == 1 and not is_mask and high - low < MIN_LEVELS
    if between_blocks:
        step = max(1.0, BLOCK_STEP_SHARE * between_blocks)
    elif not (few_levels and _flickers(plane(planes, channel), patches, white)):
        step = _grey_step(step, high - low)
    floor = LEAST_NOISE_STEPS * NOISE_GAIN * step
    return Noise(
        max(measured, floor),
        high - low,
        steepest,
        min(EVEN_MARGIN * ratio, 1.0) if measured > floor else 1.0,
        measured < ROUNDING_NOISE / 2 * NOISE_GAIN * step,
        steep_share,
        floor if between_blocks else 0.0,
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
                noise.lasting,
            )
        )
    return noise
