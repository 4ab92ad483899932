"""Where noise breaks up even the strongest edges, they are traced in a shrunk image, which has less of it."""

import numpy as np

from edgefit.kernels.detection.measure import FAILED
from edgefit.vision.measuring import Measured
from edgefit.vision.outlining import split_into_pieces
from edgefit.vision.resolution import shrunk_level
from edgefit.vision.tracing import Level, trace_edges

# Chains fall apart where noise moves their peaks this many px, or the slope is under so many deviations.
MAX_JITTER, MIN_SLOPE_NOISES = 0.14, 7.5
# With a range of this many times the noise, an edge that is not wide stays within those limits.
CLEAR_RANGE_NOISES = 45.0
MIN_EVENNESS = 0.85  # with less, much of the "noise" is texture, which shrinking does not remove
FACTORS = (2, 3, 4)  # each costs the smallest shapes, so the first that suffices is taken
MAX_NOISE_SHARE = 0.9  # blotches that shrinking does not average out would pass for shapes
MIN_SHRUNK_SIDE = 24  # px
MIN_CONTRAST_NOISES = 1.5  # fainter steps are also what rounding and JPEG leave in a smooth area


def is_noisy(level: Level) -> bool:
    noise = level.noise
    return (
        noise.range < CLEAR_RANGE_NOISES * noise.pixel and noise.evenness > MIN_EVENNESS and not noise.absent
    )


def drowns_in_noise(level: Level, pieces: np.ndarray) -> bool:
    """Whether that holds for the pieces that have most of the squared contrast."""
    weights = pieces["length"] * (pieces["slope"] * pieces["spread"]) ** 2
    clear = (pieces["jitter_square"] < MAX_JITTER**2) & (
        pieces["slope"] > MIN_SLOPE_NOISES * level.noise.slope
    )
    return bool(2 * (weights @ clear) <= weights.sum())


def pieces_at(level: Level, sensitivity: float, threads: int) -> np.ndarray:
    trace = trace_edges(level, sensitivity, threads)
    return split_into_pieces(trace, trace.points, threads)


def quieter_level(level: Level, sensitivity: float, threads: int) -> Level | None:
    """The least shrunk one whose edges stand clear of the noise."""
    for factor in FACTORS:
        if min(level.planes.height, level.planes.width) >= factor * MIN_SHRUNK_SIDE:
            quieter = shrunk_level(level, factor)
            if quieter.noise.pixel > MAX_NOISE_SHARE * level.noise.pixel:
                return None
            if not drowns_in_noise(quieter, pieces_at(quieter, sensitivity, threads)):
                return quieter
    return None


def keep_visible(found: Measured, level: Level) -> bool:
    """Strike out the shapes that are too faint to trust at this level. Returns whether any is left."""
    found.rows["kind"][found.rows["contrast"] < MIN_CONTRAST_NOISES * level.noise.pixel] = FAILED
    return bool((found.rows["kind"] != FAILED).any())
