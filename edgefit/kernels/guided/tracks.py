"""Where edges cross the rows of a strip, and which crossings belong to one edge."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, kernel

# Offsets are columns of the strip. A contrast is positive where the higher columns are brighter.
CROSSING = np.dtype(
    [("row", np.int64), ("offset", float), ("contrast", float), ("slope", float), ("track", np.int64)]
)
TRACK = np.dtype(
    [
        ("count", np.int64),
        ("offset", float),  # the mean
        ("contrast", float),  # the mean
        ("slope", float),  # the mean of the steepest
        ("last_row", np.int64),
        ("last_offset", float),
        ("course", float),  # the recent offset, which a speck of dirt hardly moves
        ("shared_rows", np.int64),  # with the track that is being followed
    ]
)

_VALLEY = 0.7  # two steps the same way are two edges if the slope between them falls to this share
_LINK_PX = 1.5  # an edge may run at up to 56° to the path
_COURSE_GAIN = 0.1  # the course forgets in ten rows: more than a speck is wide
_END_SHARE = 0.5  # of its contrast is left where a blurred edge ends at a corner
_STAND_IN_SHARE = 0.3  # of the contrast: a fibre may take part of the step, but noise has less
_BESIDE_ROWS, _BESIDE_SHARE = 4, 0.1  # a track that runs beside another for longer is another edge


@kernel
def find_crossings(slopes: Array, threshold: float, lowest: float, highest: float, crossings: Array) -> int:
    """One crossing for each hill of slope above the threshold, at the centroid of its upper half."""
    count, columns = 0, slopes.shape[1]
    for row in range(len(slopes)):
        profile, end = slopes[row], 0
        while end < columns:
            if not abs(profile[end]) > threshold:
                end += 1
                continue
            start, sign, summit, top, valley = end, math.copysign(1.0, profile[end]), end, 0.0, math.inf
            while end < columns and sign * profile[end] > threshold:
                slope = sign * profile[end]
                if valley < _VALLEY * top and slope > valley + threshold:
                    break
                summit, top, valley = (
                    (end, slope, slope) if slope > top else (summit, top, min(valley, slope))
                )
                end += 1
            # A hill with no far side is an edge beyond the strip, and one with no foot is shading.
            if summit in (0, columns - 1) or math.isnan(profile[summit - 1] + profile[summit + 1]):
                continue
            if end - start == columns and min(sign * profile[0], sign * profile[-1]) > top - threshold:
                continue
            mass = moment = contrast = 0.0
            for column in range(start, end):
                weight = max(sign * profile[column] - 0.5 * top, 0.0)
                mass, moment, contrast = mass + weight, moment + weight * column, contrast + profile[column]
            if lowest <= moment / mass <= highest and count < len(crossings):
                crossing = crossings[count]
                crossing.row, crossing.offset, crossing.contrast = row, moment / mass, contrast
                crossing.slope = top
                count += 1
    return count


@kernel
def link_tracks(crossings: Array, tracks: Array) -> int:
    """Join each crossing to the nearest track of its polarity, across gaps of any length."""
    count = 0
    for crossing in crossings:
        best, nearest = count, _LINK_PX
        for index in range(count):
            track = tracks[index]
            if track.last_row < crossing.row and track.contrast * crossing.contrast > 0:
                apart = abs(crossing.offset - track.course)
                if crossing.row - track.last_row <= 2:
                    apart = min(apart, abs(crossing.offset - track.last_offset))
                if apart < nearest:
                    best, nearest = index, apart
        track = tracks[best]
        if best == count:
            track.count, track.course = 0, crossing.offset
            track.offset = track.contrast = track.slope = 0.0
            count += 1
        crossing.track = best
        track.count += 1
        track.offset += (crossing.offset - track.offset) / track.count
        track.contrast += (crossing.contrast - track.contrast) / track.count
        track.slope += (crossing.slope - track.slope) / track.count
        track.course += _COURSE_GAIN * (crossing.offset - track.course)
        track.last_row, track.last_offset = crossing.row, crossing.offset
    return count


@kernel
def follow_track(crossings: Array, tracks: Array, chosen: int, offsets: Array) -> int:
    """The offset of one track in each row, or NaN. Returns how many rows have one.

    Where it has a gap, the nearest crossing of its polarity stands in: that is a burr, a nick or
    dirt, which the fit will reject and a form error must count.
    """
    course = math.nan
    for row in range(len(offsets)):
        offsets[row] = math.nan
    for crossing in crossings:
        if crossing.track == chosen:
            offsets[crossing.row] = crossing.offset
            course = crossing.offset if math.isnan(course) else course
    for track in tracks:
        track.shared_rows = 0
    for crossing in crossings:
        tracks[crossing.track].shared_rows += not math.isnan(offsets[crossing.row])
    own_row, first, last = -1, len(offsets), -1
    for crossing in crossings:
        share = crossing.contrast / tracks[chosen].contrast
        if crossing.track == chosen:
            course, own_row = crossing.offset, crossing.row
            offsets[own_row] = course
        elif (
            crossing.row != own_row
            and share > _STAND_IN_SHARE
            and tracks[crossing.track].shared_rows <= _BESIDE_ROWS + _BESIDE_SHARE * len(offsets)
            and not abs(offsets[crossing.row] - course) < abs(crossing.offset - course)
        ):
            offsets[crossing.row] = crossing.offset
        else:
            continue
        if share > _END_SHARE:
            first, last = min(first, crossing.row), crossing.row
    count = 0
    for row in range(len(offsets)):
        offsets[row] = offsets[row] if first <= row <= last else math.nan
        count += not math.isnan(offsets[row])
    return count
