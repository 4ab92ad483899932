"""From a scene to its chains of edge points."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from edgefit.io.images import ImageLike, Photo
from edgefit.kernels.detection.chains import (
    COUNT,
    FIRST,
    FRAGMENT,
    MIN_POINTS,
    POINT_ROWS,
    STRIP_ROWS,
    stitch_chains,
    trace_strips,
)
from edgefit.kernels.detection.peaks import PEAK, PIXELS
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.lanes import LANES, aligned_zeros
from edgefit.vision import options
from edgefit.vision.frames import Frame
from edgefit.vision.noise import Noise
from edgefit.vision.scene import Gamma, Scene, planes_for_peaks, scene_of
from edgefit.vision.threads import Supply, new_counter, share

PEAK_NOISES = 3.3  # one pixel of noise in 230 is steeper, and those rarely link up
MIN_EVENNESS = 0.5  # texture passes for noise, so where there is some the threshold falls, to half at most
# Noise reaches a sum of squared slopes of 2·ln(pixels) variances in one sample somewhere, and a blurred
# sample lasts for up to twelve points.
EVIDENCE_PER_TEST = 24.0
# A chain may be only a part of its shape, so it needs less evidence, and less salience:
# length · sqrt(slope / range), px.
CHAIN_EVIDENCE_SHARE, CHAIN_SALIENCE = 0.8, 2.4
LEAST_PEAK_SHARE, MOST_PEAK_SHARE = 0.02, 0.33  # of the pixels; only the finest patterns have more
PEAKS_PER_STEEP_PIXEL = 0.45
PIXELS_PER_THREAD = 700_000  # less work than this does not pay for waking a thread
PIXELS_PER_PEAK = 10  # in work


class Level(NamedTuple):
    """A scene at one resolution."""

    scene: Scene
    planes: Planes
    noise: Noise
    frame: Frame  # where `scene` lies in the photo

    @property
    def photo_noise(self) -> float | None:
        """In the photo's grey levels, as if it were white."""
        noise = self.noise.pixel * self.frame.factor
        return noise if math.isfinite(noise) else None


def level_of(scene: Scene, frame: Frame) -> Level:
    return Level(scene, *planes_for_peaks(scene), frame)


def finest_level(
    photo: Photo, gamma: Gamma, region: Sequence[float] | None, mask: "ImageLike | None"
) -> Level:
    rows, across = options.window_of(region, photo)
    return level_of(
        scene_of(photo, gamma, (rows, across), options.mask_of(mask, photo)), Frame(across.start, rows.start)
    )


class Trace(NamedTuple):
    """The tables fill as `supply` is completed, and have unused parts. Its size bounds the chains' points."""

    level: Level
    least_evidence: float  # the sum of squared slopes that noise does not reach
    points: np.ndarray  # see kernels.detection.chains
    chains: np.ndarray
    supply: Supply

    def compacted(self) -> "Trace":
        """Complete, with nothing unused."""
        self.supply.complete()
        chains = self.chains[: self.supply.count].copy()
        firsts, counts = chains[:, FIRST].copy(), chains[:, COUNT]
        chains[:, FIRST] = np.cumsum(counts) - counts
        own = np.arange(counts.sum()) + np.repeat(firsts - chains[:, FIRST], counts)
        return self._replace(points=self.points.take(own, axis=1), chains=chains)


def trace_edges(level: Level, sensitivity: float, threads: int) -> Trace:
    scene, planes, noise, _ = level
    height, width = planes.height, planes.width
    slope = noise.slope / sensitivity
    least_slope = PEAK_NOISES * slope * max(noise.evenness, MIN_EVENNESS)
    least_evidence = EVIDENCE_PER_TEST * math.log(height * width + 1) * slope * slope
    limits = (CHAIN_EVIDENCE_SHARE * least_evidence, CHAIN_SALIENCE**4 * noise.range**2)
    strips, vectors = np.zeros((-(-height // STRIP_ROWS), 2), np.int64), width // LANES + 3

    def work(counter: np.ndarray) -> None:
        scratch = aligned_zeros(PIXELS + 5 * planes.channels, vectors)
        lists = np.empty((2, (LANES + 1) * vectors), np.int32)
        peaks = np.empty(min(STRIP_ROWS, height) * width, PEAK)
        trace_strips(
            planes, scene.mask, least_slope, limits, points, fragments, strips, starts, used, counter,
            scratch, lists, peaks,
        )  # fmt: skip

    # Spare room costs little, except for the memory pages that the system clears for it.
    likely_share = min(LEAST_PEAK_SHARE + PEAKS_PER_STEEP_PIXEL * noise.steep_share, MOST_PEAK_SHARE)
    for share_of_pixels in (likely_share, MOST_PEAK_SHARE, 1.0):
        room, used = int(share_of_pixels * height * width), new_counter()
        points = np.empty((POINT_ROWS, 2 * room), np.float32)
        starts = np.full((2 * len(strips), width), -1, np.int32)
        fragments = np.empty(room // MIN_POINTS + starts.size + len(strips), FRAGMENT)
        share(work, min(threads, 1 + (height * width + PIXELS_PER_PEAK * room) // PIXELS_PER_THREAD))
        if (count := used.item(0)) <= room:
            break
    chains = np.empty((count // MIN_POINTS, 3), np.int64)
    write = partial(stitch_chains, fragments, strips, starts, limits, points, count, chains)
    return Trace(level, least_evidence, points, chains, Supply(write, size=count))
