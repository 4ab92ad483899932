"""From the offsets of a track to the edge points that refinement starts from."""

import math

from edgefit.kernels.compiler import Array, inner, kernel
from edgefit.kernels.detection.chains import NORMAL_X, NORMAL_Y, POINT_ROWS, SLOPE, SPREAD, X, Y

TRUSTED = POINT_ROWS  # a further row: 0 for points on a bump, which are reported but not fitted

_BEND_ROWS = 2
# Over two rows each way, a speck of 1.5 px radius bends the track by twice this, and form error or a
# poor guess by far less.
_LEAST_BEND = 0.6
_BEND_SIGMAS = 5 * math.sqrt(6)  # a second difference has six times the variance of one offset
_BUMP_ROWS = 3  # a bump's flanks reach this far beyond its sharp bends
_SMOOTH_SHARE, _SMOOTH_ROWS = 0.15, 10  # an edge with less that is smooth is just rough, and is fitted whole


@inner
def _mark_bumps(offsets: Array, offset_noise: float, trusted: Array) -> None:
    """Two specks on a short edge are too many for a robust fit to find, but their sharp bends show them."""
    rows, limit, bumpy = len(offsets), max(_LEAST_BEND, _BEND_SIGMAS * offset_noise), 0
    for row in range(rows):
        trusted[row] = True
    for row in range(_BEND_ROWS, rows - _BEND_ROWS):
        if abs(offsets[row - _BEND_ROWS] - 2 * offsets[row] + offsets[row + _BEND_ROWS]) > limit:
            for near in range(max(row - _BUMP_ROWS, 0), min(row + _BUMP_ROWS + 1, rows)):
                bumpy += trusted[near]
                trusted[near] = False
    if rows - bumpy < max(_SMOOTH_SHARE * rows, _SMOOTH_ROWS):
        for row in range(rows):
            trusted[row] = True


@kernel
def list_points(
    path: Array, steps: Array, offsets: Array, origin: int, slope: float, spread: float, noise: float,
    trusted: Array, points: Array,
) -> int:  # fmt: skip
    """Edge points as in `detection.chains`: one on each row or column of pixels that is crossed.

    The path lies at the offset `origin`. `slope` is positive where the steps lead to the brighter side.
    """
    _mark_bumps(offsets, spread * noise / abs(slope), trusted)
    count = 0
    for row in range(1, len(offsets)):
        before = path[row - 1] + (offsets[row - 1] - origin) * steps[row - 1]
        after = path[row] + (offsets[row] - origin) * steps[row]
        if math.isnan(before.real + after.real):
            continue
        normal = steps[row] * math.copysign(1 / math.sqrt(steps[row].real ** 2 + steps[row].imag ** 2), slope)
        upright = abs(normal.real) > abs(normal.imag)
        low, high = (before.imag, after.imag) if upright else (before.real, after.real)
        way = 1 if high > low else -1
        for line in range(math.floor(way * low) + 1, math.floor(way * high) + 1):
            if count < points.shape[1]:
                place = before + (after - before) * ((way * line - low) / (high - low))
                points[X, count], points[Y, count] = place.real, place.imag
                points[NORMAL_X, count], points[NORMAL_Y, count] = normal.real, normal.imag
                points[SLOPE, count], points[SPREAD, count] = abs(slope), spread
                points[TRUSTED, count] = trusted[row]
                count += 1
    return count
