"""Linked peaks gathered into chains: runs of edge points in order."""

import numpy as np

from edgefit.kernels.compiler import Array, inner, kernel
from edgefit.kernels.detection.peaks import STRIP_ROWS, link_row

# The rows of the float32 array of edge points.
X, Y, NORMAL_X, NORMAL_Y, SLOPE, SPREAD = range(6)
POINT_ROWS = 6
# The columns of the array of chains.
FIRST, COUNT, CLOSED = range(3)

MIN_POINTS = 6  # the filter is five pixels wide, so fewer are one sample and show no direction
MAX_LOOP_GAP = 3.5  # px; a tight bend can lose a peak or two
TAKEN = -2


@inner
def _copy_chain(peaks: Array, start: int, points: Array, first: int) -> tuple[int, float]:
    """Follow the links from `start`. Returns the end in `points` and the sum of squared slopes."""
    index, at, energy = start, np.uint64(first), 0.0
    while index >= 0 and peaks[np.uint64(index)]["previous"] != TAKEN:
        peak = peaks[np.uint64(index)]
        points[X, at], points[Y, at] = peak["x"], peak["y"]
        points[NORMAL_X, at], points[NORMAL_Y, at] = peak["normal_x"], peak["normal_y"]
        points[SLOPE, at], points[SPREAD, at] = peak["slope"], peak["spread"]
        energy += peak["slope"] * peak["slope"]
        peak["previous"] = TAKEN
        index = np.int64(peak["next"])
        at += np.uint64(1)
    return np.int64(at), energy


@kernel
def gather_chains(
    peaks: Array,
    row_spans: Array,
    owners: Array,
    least_energy: float,
    least_salience: float,
    points: Array,
    chains: Array,
) -> tuple[int, int]:
    """Link the strips, then fill `points` and `chains`. Returns how many there are of each."""
    for y in range(STRIP_ROWS, len(row_spans), STRIP_ROWS):
        link_row(peaks, row_spans[y - 1, 0], row_spans[y - 1, 1], row_spans[y, 0], row_spans[y, 1], owners)
    first = count = 0
    for closed in range(2):  # what the open chains leave can only be loops
        for y in range(len(row_spans)):
            for index in range(row_spans[y, 0], row_spans[y, 1]):
                previous = peaks[np.uint64(index)]["previous"]
                if previous >= 0 if closed else previous == -1:
                    end, energy = _copy_chain(peaks, index, points, first)
                    if (
                        end - first >= 9.0
                        and energy >= least_energy
                        and (closed or energy * (end - first) ** 3 > least_salience)
                    ):
                        chains[count, FIRST], chains[count, COUNT] = first, end - first
                        gap = (points[X, end - 1] - points[X, first]) ** 2 + (
                            points[Y, end - 1] - points[Y, first]
                        ) ** 2
                        chains[count, CLOSED] = closed or (
                            gap < MAX_LOOP_GAP**2 and end - first > 3 * MAX_LOOP_GAP
                        )
                        first, count = end, count + 1
    return first, count
