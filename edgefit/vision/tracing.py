"""From a scene to its chains of edge points, at the resolution that suits its blur."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edgefit.io.images import ImageLike, Photo
from edgefit.kernels.detection import chains as columns
from edgefit.kernels.detection.peaks import FILTER_VARIANCE, PEAK, PIXELS, STRIP_ROWS, find_peaks
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.lanes import LANES, aligned_zeros
from edgefit.vision import options
from edgefit.vision.frames import Frame
from edgefit.vision.noise import Noise
from edgefit.vision.scene import Gamma, Scene, planes_for_peaks, scene_of, shrunk
from edgefit.vision.threads import share

PIXELS_PER_THREAD = 100_000  # less work than this does not pay for waking a thread
MAX_DIRECT_BLUR = 2.8  # px; wider edges are traced in a shrunk image ...
SHRUNK_BLUR = 1.4  # ... where they are about this wide
SENSITIVITY_RANGE = (0.01, 10.0)
PROBE_FACTOR = 4
MIN_PROBE_SIDE = 24


class Trace(NamedTuple):
    scene: Scene
    planes: Planes
    noise: Noise
    frame: Frame  # where `scene` lies in the photo
    least_evidence: float  # the sum of squared slopes that noise does not reach
    points: np.ndarray  # see kernels.detection.chains
    chains: np.ndarray

    @property
    def photo_noise(self) -> float | None:
        """In the photo's grey levels, as if it were white."""
        noise = self.noise.pixel * self.scene.grey_unit * self.frame.factor
        return noise if math.isfinite(noise) else None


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


def _trace(
    scene: Scene, planes: Planes, noise: Noise, frame: Frame, sensitivity: float, threads: int
) -> Trace:
    slope = noise.slope / sensitivity
    least_slope = 3.6 * slope * max(noise.evenness, 0.6)
    least_evidence = 30.0 * math.log(planes.height * planes.width + 1) * slope * slope
    peaks, row_spans = _peaks(planes, scene.mask, least_slope, threads)
    total = int((row_spans[:, 1] - row_spans[:, 0]).sum())
    points = np.empty((columns.POINT_ROWS, total), np.float32)
    chains = np.empty((total // columns.MIN_POINTS, 3), np.int64)
    owners = np.full(planes.width, -1, np.int32)
    used, count = columns.gather_chains(peaks, row_spans, owners, least_evidence * 0.5, points, chains)
    return Trace(scene, planes, noise, frame, least_evidence, points[:, :used].copy(), chains[:count])


def _shrink_factor(scene: Scene, noise: Noise, threads: int) -> int:
    """1 where the strong edges are sharp; else the factor that makes them so."""
    height, width = (size // PROBE_FACTOR for size in scene.pixels.shape[:2])
    # A step through the whole range has the slope range / (sqrt(2π)·blur), and any smaller step less.
    sharp_slope = noise.range / (math.sqrt(math.tau) * math.sqrt(MAX_DIRECT_BLUR**2 + FILTER_VARIANCE))
    if noise.steepest > max(sharp_slope, 6 * noise.slope) or min(height, width) < MIN_PROBE_SIDE:
        return 1
    whole = scene.pixels[: height * PROBE_FACTOR, : width * PROBE_FACTOR]
    mask = scene.mask[: height * PROBE_FACTOR : PROBE_FACTOR, : width * PROBE_FACTOR : PROBE_FACTOR].copy()
    probe = Scene(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), mask)
    points = _trace(probe, *planes_for_peaks(probe), Frame(), 1.0, threads).points
    if not points.size:
        return 1
    spreads = np.sort(points[columns.SPREAD])
    weights = np.cumsum(points[columns.SLOPE, np.argsort(points[columns.SPREAD])].astype(float) ** 2)
    spread = spreads[np.searchsorted(weights, 0.5 * weights[-1])]
    blur = PROBE_FACTOR * math.sqrt(max(spread * spread - 1.0, 0.0))
    return round(blur / SHRUNK_BLUR) if blur > MAX_DIRECT_BLUR else 1


def trace_photo(
    photo: Photo,
    gamma: Gamma,
    region: Sequence[float] | None,
    mask: "ImageLike | None",
    sensitivity: float,
    threads: int,
) -> Trace:
    options.check_number("sensitivity", sensitivity, *SENSITIVITY_RANGE)
    rows, across = options.window_of(region, photo)
    scene = scene_of(photo, gamma, (rows, across), options.mask_of(mask, photo))
    planes, noise = planes_for_peaks(scene)
    factor = _shrink_factor(scene, noise, threads)
    if factor > 1:
        scene = shrunk(scene, factor)
        planes, noise = planes_for_peaks(scene)
    return _trace(scene, planes, noise, Frame(across.start, rows.start, factor), float(sensitivity), threads)
