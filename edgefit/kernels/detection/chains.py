"""Linked peaks gathered into chains: runs of edge points in order.

Threads trace strips of the image, which stay in their cache, into fragments. Those that cross from
strip to strip are then stitched together.
"""

import numpy as np

from edgefit.kernels.atomic import claim, publish
from edgefit.kernels.compiler import (
    Array,
    Record,
    flag,
    inline,
    inner,
    int64,
    kernel,
    unsigned,
)
from edgefit.kernels.detection.links import MIN_TURN_COSINE
from edgefit.kernels.detection.peaks import find_peaks
from edgefit.kernels.detection.planes import Planes

# The rows of the float32 array of edge points.
X, Y, NORMAL_X, NORMAL_Y, SLOPE, SPREAD = range(6)
POINT_ROWS = 6
# The columns of the array of chains.
FIRST, COUNT, CLOSED = range(3)

FRAGMENT = np.dtype(
    [
        ("first", np.int64),
        ("count", np.int64),
        ("energy", np.float64),  # the sum of squared slopes
        ("ends", np.float32, (2, 4)),  # position and normal of its first and its last point
        ("next", np.int32),
        ("previous", np.int32),
    ]
)

STRIP_ROWS = 48
MIN_POINTS = 9  # the filter is five pixels wide, so fewer show hardly a direction
MAX_POINTS = 50_000  # bounds the scratch space of splitting; a longer chain is cut
MAX_LOOP_GAP = 3.5  # px; a tight bend can lose a peak or two
TAKEN = -2


@inline
def _row_of(y: float) -> int:
    return int(y + 0.5)


@inline
def _seam_of(y: float) -> int:
    """2k + 1 in the last row of strip k, 2k in its first, and -1 between."""
    strip, row = divmod(unsigned(_row_of(y)), unsigned(STRIP_ROWS))
    return 2 * int64(strip) if row == 0 else 2 * int64(strip) + 1 if row == STRIP_ROWS - 1 else -1


@inline
def _is_worth_keeping(count: int, energy: float, closed: bool, limits: tuple[float, float]) -> bool:
    """The limits are what noise can reach, and the salience that every open shape needs."""
    return count >= MIN_POINTS and energy >= limits[0] and (closed or energy * count**3 > limits[1])


@inner
def _trace_fragment(peaks: Array, start: int, points: Array, first: int, fragment: Record) -> None:
    index, last, at, energy = start, start, unsigned(first), 0.0
    while index >= 0 and peaks[unsigned(index)]["previous"] != TAKEN:
        peak = peaks[unsigned(index)]
        points[X, at], points[Y, at] = peak["x"], peak["y"]
        points[NORMAL_X, at], points[NORMAL_Y, at] = peak["normal_x"], peak["normal_y"]
        points[SLOPE, at], points[SPREAD, at] = peak["slope"], peak["spread"]
        energy += peak["slope"] * peak["slope"]
        peak["previous"] = TAKEN
        index, last, at = int64(peak["next"]), index, at + unsigned(1)
    fragment["first"], fragment["count"], fragment["energy"] = first, int64(at) - first, energy
    fragment["next"] = fragment["previous"] = -1
    for side, peak in enumerate((peaks[start], peaks[last])):
        end = fragment["ends"][side]
        end[X], end[Y], end[NORMAL_X], end[NORMAL_Y] = (
            peak["x"],
            peak["y"],
            peak["normal_x"],
            peak["normal_y"],
        )


@kernel
def trace_strips(
    planes: Planes, mask: Array, least_slope: float, limits: tuple[float, float], points: Array,
    fragments: Array, strips: Array, starts: Array, used: Array, counter: Array,
    scratch: Array, lists: Array, peaks: Array,
) -> None:  # fmt: skip
    """Fill `points` and `fragments`, and note each strip's first and end fragment in `strips`.

    `starts` gets, by seam row and column, the fragment that starts there. `used` counts the points and
    the fragments that were claimed; with more points than half of `points`, the result is incomplete.
    """
    while True:
        strip = claim(counter, 1)
        if strip >= len(strips):
            return
        top, bottom = max(strip * STRIP_ROWS, 1), min((strip + 1) * STRIP_ROWS, planes.height - 1)
        count = find_peaks(planes, mask, least_slope, top, bottom, scratch, lists, peaks)
        first = claim(used, count)
        if 2 * (first + count) > points.shape[1]:
            return
        slot = strips[strip, 0] = claim(used[1:], count // MIN_POINTS + min(count, 2 * planes.width) + 1)
        for closed in range(2):  # what the open chains leave can only be loops
            for index in range(count):
                if peaks[index]["previous"] >= 0 if closed else peaks[index]["previous"] == -1:
                    fragment = fragments[slot]
                    _trace_fragment(peaks, index, points, first, fragment)
                    seam = -1 if closed else _seam_of(fragment["ends"][0, Y])
                    if seam >= 0:
                        starts[seam, int(fragment["ends"][0, X] + 0.5)] = slot
                    elif closed or _seam_of(fragment["ends"][1, Y]) < 0:
                        if not _is_worth_keeping(fragment["count"], fragment["energy"], closed > 0, limits):
                            continue
                        fragment["next"] = fragment["previous"] = slot if closed else -1
                    first, slot = first + fragment["count"], slot + 1
        strips[strip, 1] = slot


@inline
def _stitch(fragments: Array, index: int, starts: Array) -> None:
    """Link a fragment that ends on a seam to the nearest that starts across it and faces the same way."""
    tail = fragments[index]["ends"][1]
    seam, best, least = _seam_of(tail[Y]), -1, np.inf
    across = seam + 1 if seam % 2 else seam - 1
    if seam < 0 or not 0 <= across < len(starts) or fragments[index]["next"] >= 0:
        return
    for column in range(int(tail[X] + 0.5) - 1, int(tail[X] + 0.5) + 2):
        other = starts[across, column]
        if other >= 0 and fragments[other]["previous"] < 0:
            head = fragments[other]["ends"][0]
            x, y = head[X] - tail[X], head[Y] - tail[Y]
            facing = head[NORMAL_X] * tail[NORMAL_X] + head[NORMAL_Y] * tail[NORMAL_Y] >= MIN_TURN_COSINE
            onward = x * (head[NORMAL_Y] + tail[NORMAL_Y]) > y * (head[NORMAL_X] + tail[NORMAL_X])
            if facing and onward and x * x + y * y < least:
                best, least = other, x * x + y * y
    if best >= 0:
        fragments[index]["next"], fragments[best]["previous"] = best, index


@inner
def _copy_together(fragments: Array, index: int, count: int, points: Array, first: int) -> None:
    end = first + count
    while first < end:
        fragment = fragments[index]
        for row in range(POINT_ROWS):
            source, target = points[row, fragment["first"] :], points[row, first:]
            for k in range(fragment["count"]):
                target[k] = source[k]
        index, first = int64(fragment["next"]), first + fragment["count"]


@kernel
def stitch_chains(
    fragments: Array, strips: Array, starts: Array, limits: tuple[float, float], points: Array, free: int,
    chains: Array, progress: Array,
) -> int:  # fmt: skip
    """Fill `chains`, copying those of several fragments to `points` from `free` on. Returns their size.

    `progress` counts the finished chains, so that other threads can split them meanwhile.
    """
    for strip in range(len(strips)):
        for index in range(strips[strip, 0], strips[strip, 1]):
            _stitch(fragments, index, starts)
    count = published = total = int64(0)
    for closed in range(2):
        for strip in range(len(strips)):
            for index in range(strips[strip, 0], strips[strip, 1]):
                lead = fragments[index]
                if not (lead["previous"] >= 0 if closed else lead["previous"] == -1):
                    continue
                size, energy, other, last = 0, 0.0, index, index
                while other >= 0 and fragments[other]["previous"] != TAKEN:
                    size, energy = size + fragments[other]["count"], energy + fragments[other]["energy"]
                    fragments[other]["previous"] = TAKEN
                    other, last = int64(fragments[other]["next"]), other
                if not _is_worth_keeping(size, energy, closed > 0, limits):
                    continue
                head, tail, first = lead["ends"][0], fragments[last]["ends"][1], lead["first"]
                gap = (head[X] - tail[X]) ** 2 + (head[Y] - tail[Y]) ** 2
                is_loop = closed or (gap < MAX_LOOP_GAP**2 and size > 3 * MAX_LOOP_GAP)
                if last != index:
                    _copy_together(fragments, index, size, points, free)
                    first, free = free, free + size
                parts = (size + MAX_POINTS - 1) // MAX_POINTS
                for part in range(parts):
                    chains[count, FIRST], chains[count, COUNT] = first + part * (size // parts), size // parts
                    chains[count, CLOSED] = is_loop and parts == 1
                    count += 1
                total += size
                published = publish(progress, count, published, flag(False))
    publish(progress, count, published, flag(True))
    return total
