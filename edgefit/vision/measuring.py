"""From outlines to fitted shapes. Detection and the guided fits share this step."""

from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import SHAPE_ROW
from edgefit.kernels.detection import measure
from edgefit.kernels.detection.measure import FIT, PLACE, REFINE, measure_outlines
from edgefit.kernels.detection.outlines import OUTLINE, SPAN
from edgefit.kernels.detection.planes import Planes
from edgefit.vision.frames import Frame, return_to_pixels
from edgefit.vision.threads import share

STATIONS_PER_THREAD = 1_000  # less work than this does not pay for waking a thread


class Outlines(NamedTuple):
    table: np.ndarray  # of OUTLINE
    spans: np.ndarray  # of SPAN
    station_count: int


class Measured(NamedTuple):
    """In the photo's coordinates, or the rectifier's. Rows of kind `measure.FAILED` hold no shape."""

    rows: np.ndarray  # of SHAPE_ROW, one for each outline
    points: np.ndarray  # (N, 2)
    weights: np.ndarray
    residuals: np.ndarray
    inliers: np.ndarray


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
    table, spans, count = outlines
    stations, facing = np.empty((4, count)), np.empty((3, count), np.float32)
    inliers, rows = np.empty(count, bool), np.zeros(len(table), SHAPE_ROW)

    longest = table["count"].max(initial=0)

    def run(steps: int) -> None:
        arguments = (steps, planes, noise, points, table, spans, stations, facing, inliers, rows)
        share(
            lambda counter: measure_outlines(*arguments, counter, np.empty(longest)),
            min(threads, 1 + count // STATIONS_PER_THREAD),
        )

    if frame == Frame():
        run(PLACE | REFINE | FIT)
    else:
        if frame.rectifier is None:
            run(PLACE | REFINE)
        else:
            run(PLACE)
            return_to_pixels(frame, stations, facing)
            run(REFINE)
            stations[:2] = frame.rectified(stations[:2])
        _enlarge(frame, table, stations, rows)
        run(FIT)
    return Measured(rows, stations[:2].T, stations[measure.WEIGHT], stations[measure.RESIDUAL], inliers)
