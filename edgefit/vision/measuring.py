"""From outlines to fitted shapes. Detection and the guided fits share this step."""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import SHAPE_ROW
from edgefit.kernels.detection.measure import ALL_STEPS, FIT, PLACE, REFINE, measure_outlines
from edgefit.kernels.detection.outlines import OUTLINE, SPAN
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.detection.stations import FACING_ROWS, RESIDUAL, STATION_ROWS, WEIGHT
from edgefit.vision.frames import Frame, return_to_pixels
from edgefit.vision.threads import Supply, share

STATIONS_PER_THREAD = 6_000  # less work than this does not pay for waking a thread


class Outlines(NamedTuple):
    table: np.ndarray  # of OUTLINE
    spans: np.ndarray  # of SPAN
    supply: Supply  # its size is the number of stations; until it is complete, a bound on that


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
    return Outlines(table, spans, Supply(count=len(kinds), size=sum(counts)))


def measure_shapes(
    planes: Planes, noise: float, points: np.ndarray, outlines: Outlines, frame: Frame, threads: int = 1
) -> Measured:
    """Refine and fit each outline. `points` are edge points in working units, rectified if need be."""
    table, spans, supply = outlines
    stations, facing = np.empty((STATION_ROWS, supply.size)), np.empty((FACING_ROWS, supply.size), np.float32)
    inliers, rows = np.empty(supply.size, bool), np.empty(len(table), SHAPE_ROW)
    arguments = (
        planes,
        noise,
        frame.placement,
        points,
        table,
        spans,
        supply.progress,
        stations,
        facing,
        inliers,
        rows,
    )
    threads = min(threads, 1 + supply.size // STATIONS_PER_THREAD)

    def run(steps: int) -> np.ndarray:
        share(partial(measure_outlines, steps, *arguments), threads, supply)
        return stations[:, : supply.size]

    if frame.rectifier is None:
        used = run(ALL_STEPS)
    else:
        used = run(PLACE)
        return_to_pixels(frame, used, facing[:, : supply.size])
        run(REFINE)
        used[:2] = frame.rectified(used[:2])
        run(FIT)
    return Measured(rows[: supply.count], used[:2].T, used[WEIGHT], used[RESIDUAL], inliers[: supply.size])
