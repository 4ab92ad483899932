"""From a scene to its chains of edge points."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgefit.io.images import ImageLike, Photo
from edgefit.kernels.detection import chains as columns
from edgefit.kernels.detection.peaks import PEAK, PIXELS, STRIP_ROWS, find_peaks
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.lanes import LANES, aligned_zeros
from edgefit.vision import options
from edgefit.vision.frames import Frame
from edgefit.vision.noise import Noise
from edgefit.vision.scene import Gamma, Scene, planes_for_peaks, scene_of
from edgefit.vision.threads import share

PIXELS_PER_THREAD = 100_000  # less work than this does not pay for waking a thread


class Level(NamedTuple):
    """A scene at one resolution."""

    scene: Scene
    planes: Planes
    noise: Noise
    frame: Frame  # where `scene` lies in the photo

    @property
    def photo_noise(self) -> float | None:
        """In the photo's grey levels, as if it were white."""
        noise = self.noise.pixel * self.scene.grey_unit * self.frame.factor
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
    scene: Scene
    planes: Planes
    noise: Noise
    frame: Frame  # where `scene` lies in the photo
    least_evidence: float  # the sum of squared slopes that noise does not reach
    points: np.ndarray  # see kernels.detection.chains
    chains: np.ndarray
    point_count: int  # the columns of `points` beyond are unused

    @property
    def used_points(self) -> np.ndarray:
        return self.points[:, : self.point_count]


def _peaks(
    planes: Planes, mask: np.ndarray, least_slope: float, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    height, width = planes.height, planes.width
    strips = -(-height // STRIP_ROWS)
    vectors = width // LANES + 3
    for share_of_pixels in (0.1, 0.4, 1.0):  # most images need the first; none can fill the last
        peaks = np.empty(strips * int(share_of_pixels * STRIP_ROWS * width + 1), PEAK)
        row_spans = np.zeros((height, 2), np.int64)

        def work(counter: np.ndarray, peaks: np.ndarray = peaks, row_spans: np.ndarray = row_spans) -> None:
            scratch = aligned_zeros(PIXELS + 5 * planes.channels, vectors)
            find_peaks(
                planes,
                mask,
                least_slope,
                peaks,
                row_spans,
                counter,
                scratch,
                np.empty((2, (LANES + 1) * vectors), np.int32),
            )

        share(work, min(threads, 1 + height * width // PIXELS_PER_THREAD))
        if row_spans.min() >= 0:
            break
    return peaks, row_spans


def trace_edges(level: Level, sensitivity: float, threads: int) -> Trace:
    scene, planes, noise, frame = level
    slope = noise.slope / sensitivity
    least_slope = 3.3 * slope * max(noise.evenness, 0.5)
    least_evidence = 24.0 * math.log(planes.height * planes.width + 1) * slope * slope
    peaks, row_spans = _peaks(planes, scene.mask, least_slope, threads)
    total = int((row_spans[:, 1] - row_spans[:, 0]).sum())
    points = np.empty((columns.POINT_ROWS, total), np.float32)
    chains = np.empty((total // columns.MIN_POINTS, 3), np.int64)
    owners = np.full(planes.width, -1, np.int32)
    used, count = columns.gather_chains(
        peaks, row_spans, owners, least_evidence * 0.8, 2.4**4 * noise.range**2, points, chains
    )
    return Trace(scene, planes, noise, frame, least_evidence, points, chains[:count], used)
