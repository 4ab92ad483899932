"""Wide edges drown in noise at full size, so they are traced in a shrunk image."""

import math
from dataclasses import replace

import cv2
import numpy as np

from edgefit.kernels.detection import chains as columns
from edgefit.kernels.detection.measure import FAILED
from edgefit.kernels.detection.peaks import FILTER_VARIANCE
from edgefit.vision.frames import Frame, Rectifier
from edgefit.vision.measuring import Measured
from edgefit.vision.scene import Scene, shrunk
from edgefit.vision.tracing import Level, level_of, trace_edges

MAX_DIRECT_BLUR = 2.8  # px; wider edges are traced in a shrunk image ...
SHRUNK_BLUR = 1.4  # ... where they are about this wide
MIN_SHRUNK_BLUR = 2.5  # px; sharper shapes of the shrunk image are left to the full size
PROBE_FACTOR = 4
PROBE_VARIANCE = 1.0  # what filter and shrinking add to the square of the blur, in the probe's px²
MIN_PROBE_SIDE = 24
NOISE_SLOPES = 6  # noise is never this steep
VETO_BLURS = 3  # a wide edge leaves peaks this far on each side
MIN_VETO = 4.0  # px; and a sharp one that was traced in a shrunk image


def looks_sharp(level: Level) -> bool:
    """A step through the whole range has the slope range / (sqrt(2π)·spread), and any smaller step less."""
    noise, spread = level.noise, math.sqrt(MAX_DIRECT_BLUR**2 + FILTER_VARIANCE)
    return noise.steepest > max(noise.range / (math.sqrt(math.tau) * spread), NOISE_SLOPES * noise.slope)


def coarser_level(level: Level, threads: int, least_share: float) -> Level | None:
    """The level that suits the wide edges, if they have at least that share of the contrast of all edges."""
    scene = level.scene
    height, width = (size // PROBE_FACTOR for size in scene.pixels.shape[:2])
    if min(height, width) < MIN_PROBE_SIDE:
        return None
    whole = np.s_[: height * PROBE_FACTOR, : width * PROBE_FACTOR]
    mask = scene.mask[whole][::PROBE_FACTOR, ::PROBE_FACTOR].copy()
    probe = Scene(cv2.resize(scene.pixels[whole], (width, height), interpolation=cv2.INTER_AREA), mask)
    points = trace_edges(level_of(probe, Frame()), 1.0, threads).compacted().points.astype(float)
    blurs = PROBE_FACTOR * np.sqrt(np.maximum(points[columns.SPREAD] ** 2 - PROBE_VARIANCE, 0))
    weights, wide = (points[columns.SLOPE] * points[columns.SPREAD]) ** 2, blurs > MAX_DIRECT_BLUR
    if weights[wide].sum() <= least_share * weights.sum():
        return None
    factor = round(
        float(np.quantile(blurs[wide], 0.5, weights=weights[wide], method="inverted_cdf")) / SHRUNK_BLUR
    )
    return shrunk_level(level, factor)


def shrunk_level(level: Level, factor: int) -> Level:
    small = level_of(shrunk(level.scene, factor), level.frame._replace(factor=factor * level.frame.factor))
    lasting = level.noise.lasting
    return small._replace(noise=small.noise._replace(slope=max(small.noise.slope, lasting), lasting=lasting))


def keep_wide(found: Measured) -> bool:
    """Strike out the shapes that full resolution measures better. Returns whether any is left."""
    found.rows["kind"][found.rows["blur"] < MIN_SHRUNK_BLUR] = FAILED
    return bool((found.rows["kind"] != FAILED).any())


def away_from(level: Level, wide: Measured, rectifier: Rectifier | None) -> Level:
    """The level with the surroundings of the wide shapes masked."""
    scene = level.scene
    mask = scene.mask.copy() if scene.mask.size else np.ones(scene.pixels.shape[:2], np.uint8)
    for row in wide.rows[wide.rows["kind"] != FAILED]:
        points = wide.points[row["first"] : row["first"] + row["count"]]
        points = (points if rectifier is None else rectifier.backward(points)) - level.frame.origin
        cv2.polylines(
            mask, [points.astype(np.int32)], False, 0, round(2 * max(VETO_BLURS * row["blur"], MIN_VETO))
        )
    return level._replace(scene=replace(scene, mask=mask))
