"""From outlines to fitted shapes. Detection and the guided fits share this step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import SHAPE_ROW
from edgefit.kernels.detection import measure
from edgefit.kernels.detection.measure import FIT, PLACE, REFINE, measure_outlines
from edgefit.kernels.detection.outlines import OUTLINE, SPAN
from edgefit.kernels.detection.planes import Planes
from edgefit.vision.frames import Frame, return_to_pixels
from edgefit.vision.threads import shared

STATIONS_PER_THREAD = 1_000  # less work than this does not pay for waking a thread


class Outlines(NamedTuple):
    table: np.ndarray  # of OUTLINE
    spans: np.ndarray  # of SPAN
    station_count: int
    # Where the outlines are still to be written, the sizes above are bounds. This writes them, counts
    # them in its argument as it goes, and returns the true number of stations.
    write: Callable[[np.ndarray], int] | None = None


class Measured(NamedTuple):
    """In the photo's coordinates, or the rectifier's. Rows of kind `measure.FAILED` hold no shape."""

    rows: np.ndarray  # of SHAPE_ROW, one for each outline
    points: np.ndarray  # (N, 2)
    weights: np.ndarray
    residuals: np.ndarray
    inliers: np.ndarray


def combined(one: Measured, other: Measured) -> Measured:
    both = Measured(*map(np.concatenate, zip(one, other, strict=True)))
    both.rows["first"][len(one.rows) :] += len(one.points)
    return both


def outlines_through(
    kinds: list[int], counts: list[int], closed: list[bool], spread: float | np.ndarray
) -> Outlines:
    """Outlines for consecutive runs of edge points, each running from its first point to its last.

    Their rough curves are fitted when they are measured. Arcs must run from +x towards +y.
    """
    table, spans = np.zeros(len(kinds), OUTLINE), np.ones(len(kinds), SPAN)
    table["kind"], table["closed"], table["spread"], table["unfitted"] = kinds, closed, spread, 1
    table["count"] = spans["count"] = spans["chain_count"] = counts
    table["first"] = spans["first"] = spans["chain_first"] = np.cumsum(counts) - counts
    table["first_span"], table["span_count"] = np.arange(len(kinds)), 1
    return Outlines(table, spans, sum(counts))


def _enlarge(frame: Frame, table: np.ndarray, stations: np.ndarray, rows: np.ndarray) -> None:
    stations[:2] = frame.enlarged(stations[:2])
    table["x"], table["y"] = (
        table["x"] * frame.factor + frame.origin[0],
        table["y"] * frame.factor + frame.origin[1],
    )
    table["curve"] *= np.float_power(frame.factor, [-1, -1, -1, 0, 0, 1, 1, 1])  # see moments.Implicit
    table["curve"][:, 6:] += frame.origin
    table["length"] *= frame.factor
    table["spread"] *= frame.factor
    rows["blur"] *= frame.factor


def measure_shapes(
    planes: Planes, noise: float, points: np.ndarray, outlines: Outlines, frame: Frame, threads: int = 1
) -> Measured:
    """Refine and fit each outline. `points` is a table of edge points in working units, rectified if need be."""
    table, spans, count, write = outlines
    stations, facing = np.empty((5, count)), np.empty((3, count), np.float32)
    inliers, rows = np.empty(count, bool), np.empty(len(table), SHAPE_ROW)
    written, finished = np.array([0 if write else len(table)]), np.array([0 if write else 1])
    arguments = (planes, noise, points, table, spans, written, finished, stations, facing, inliers, rows)
    threads = min(threads, 1 + count // STATIONS_PER_THREAD)

    def run(steps: int) -> None:
        nonlocal count
        with shared(lambda counter: measure_outlines(steps, *arguments, counter), threads):
            try:
                count = write(written) if write and not finished[0] else count
            finally:
                finished[0] = 1

    if frame == Frame():
        run(PLACE | REFINE | FIT)
    else:
        if frame.rectifier is None:
            run(PLACE | REFINE)
        else:
            run(PLACE)
            return_to_pixels(frame, stations[:, :count], facing[:, :count])
            run(REFINE)
            stations[:2, :count] = frame.rectified(stations[:2, :count])
        _enlarge(frame, table[: written[0]], stations[:, :count], rows[: written[0]])
        run(FIT)
    weights, residuals = stations[measure.WEIGHT, :count], stations[measure.RESIDUAL, :count]
    return Measured(rows[: written[0]], stations[:2, :count].T, weights, residuals, inliers[:count])
