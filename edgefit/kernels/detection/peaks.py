"""Sub-pixel peaks of the gradient, each linked to its neighbours along the edge.

The image is worked in strips, and each strip row by row, so that nothing leaves the cache.
"""

import math

import numpy as np

from edgefit.kernels.atomic import claim
from edgefit.kernels.compiler import Array, inline, inner, kernel
from edgefit.kernels.detection.planes import Planes, pixel

f32 = np.float32

PEAK = np.dtype(
    [
        ("x", f32),
        ("y", f32),
        ("normal_x", f32),  # unit vector towards the brighter side
        ("normal_y", f32),
        ("slope", f32),  # grey levels per px
        ("spread", f32),  # standard deviation of the gradient's profile: blur and filter together, px
        ("rise", f32),  # of the brightness over a wider span, towards the brighter side
        ("next", np.int32),  # along the edge with the brighter side on the right; -1 at an end
        ("previous", np.int32),
    ]
)

STRIP_ROWS = 48
# The 5x5 Sobel filter: [1 4 6 4 1] / 16 along the edge and [-1 -2 0 2 1] / 8 across it.
FILTER_GAIN = 1 / 128
FILTER_VARIANCE = 5 / 6  # px² that it adds to the square of an edge's blur
NOISE_GAIN = math.sqrt(70 * 10) * FILTER_GAIN  # white pixel noise -> noise of one gradient component
COLOUR_WEIGHT = (
    0.5  # colour is noisier and softer than brightness, so it leads only where it is twice as steep
)
MAX_SPREAD = 6.0  # px; the three samples of a peak say nothing about wider ones
MIN_TURN_COSINE = 0.3  # neighbours on one edge face within about 70 degrees of each other
ROW_PADDING = 32
SCRATCH_ROWS = 11


@inner
def _filter_columns(
    pixels: Array, origin: int, y: int, height: int, width: int, smooth: Array, slope: Array
) -> None:
    a = pixels[origin + max(y - 2, 0) * width :]
    b = pixels[origin + max(y - 1, 0) * width :]
    c = pixels[origin + y * width :]
    d = pixels[origin + min(y + 1, height - 1) * width :]
    e = pixels[origin + min(y + 2, height - 1) * width :]
    for x in range(width):
        above2, above, below, below2 = f32(a[x]), f32(b[x]), f32(d[x]), f32(e[x])
        smooth[x + 2] = (above2 + below2) + f32(4) * (above + below) + f32(6) * f32(c[x])
        slope[x + 2] = (below2 - above2) + f32(2) * (below - above)


@inner
def _gradient_row(planes: Planes, y: int, scratch: Array, slot: int) -> None:
    """The gradient of row y and its square, from the channel where it is steepest."""
    height, width = planes.height, planes.width
    smooth, slope = scratch[9], scratch[10]
    along_x, along_y, square = scratch[slot], scratch[3 + slot], scratch[6 + slot]
    for channel in range(planes.channels):
        origin = channel * height * width
        if len(planes.uint8):
            _filter_columns(planes.uint8, origin, y, height, width, smooth, slope)
        elif len(planes.uint16):
            _filter_columns(planes.uint16, origin, y, height, width, smooth, slope)
        else:
            _filter_columns(planes.float32, origin, y, height, width, smooth, slope)
        for row in (smooth, slope):
            row[0] = row[1] = row[2]
            row[width + 3] = row[width + 2] = row[width + 1]
        gain = f32(FILTER_GAIN * (COLOUR_WEIGHT if channel else 1.0))
        for x in range(width):
            gx = gain * ((smooth[x + 4] - smooth[x]) + f32(2) * (smooth[x + 3] - smooth[x + 1]))
            gy = gain * (
                (slope[x] + slope[x + 4]) + f32(4) * (slope[x + 1] + slope[x + 3]) + f32(6) * slope[x + 2]
            )
            if channel == 0 or gx * gx + gy * gy > square[x]:
                along_x[x], along_y[x], square[x] = gx, gy, gx * gx + gy * gy


@inner
def _peak_columns(
    scratch: Array, y: int, width: int, least_square: np.float32, flags: Array, columns: Array
) -> int:
    """The columns of row y where the gradient peaks along the axis that is nearer to its direction."""
    along_x, along_y = scratch[y % 3], scratch[3 + y % 3]
    above, square, below = scratch[6 + (y - 1) % 3], scratch[6 + y % 3], scratch[6 + (y + 1) % 3]
    overlap = f32(1.25)
    for x in range(width - 2):
        here, left, right, up, down = square[x + 1], square[x], square[x + 2], above[x + 1], below[x + 1]
        gx, gy = abs(along_x[x + 1]), abs(along_y[x + 1])
        in_row = (overlap * gx >= gy) & (here > left) & (here >= right)
        in_column = (overlap * gy > gx) & (here > up) & (here >= down)
        flags[x + 1] = (here > least_square) & (in_row | in_column)
    count = 0
    for block in range(0, width, 32):
        block_flags = flags[block:]
        any_flag = np.uint8(0)
        for x in range(32):
            any_flag |= block_flags[x]
        if any_flag:
            for x in range(32):  # without a branch, which would be mispredicted at every peak
                columns[np.uint64(count)] = block + x
                count += block_flags[x]
    return count


@inline
def _place_peak(scratch: Array, x: np.uint64, y: int, peak: Array) -> None:
    gx, gy, square = scratch[y % 3, x], scratch[3 + y % 3, x], scratch[6 + y % 3, x]
    in_row = (square > scratch[6 + y % 3, x - np.uint64(1)]) & (
        square >= scratch[6 + y % 3, x + np.uint64(1)]
    )
    in_column = (square > scratch[6 + (y - 1) % 3, x]) & (square >= scratch[6 + (y + 1) % 3, x])
    level = in_row & ((abs(gx) >= abs(gy)) | (not in_column))
    sideways, upwards = np.uint64(level), np.int64(not level)
    # The square root of a Gaussian is nearer to a parabola than the Gaussian itself.
    slope = math.sqrt(square)
    top = math.sqrt(slope)
    before = math.sqrt(math.sqrt(scratch[np.uint64(6 + (y - upwards) % 3), x - sideways]))
    after = math.sqrt(math.sqrt(scratch[np.uint64(6 + (y + upwards) % 3), x + sideways]))
    flatness = f32(1) / max(top + top - before - after, top * f32(0.5 / MAX_SPREAD**2))
    offset = min(max(f32(0.5) * (after - before) * flatness, f32(-0.495)), f32(0.495))
    peak["x"], peak["y"] = f32(x) + offset * f32(level), f32(y) + offset * f32(not level)
    peak["normal_x"], peak["normal_y"], peak["slope"] = gx / slope, gy / slope, slope
    peak["spread"] = abs(gx if level else gy) / slope * math.sqrt(f32(0.5) * top * flatness)
    peak["next"] = peak["previous"] = -1


@inline
def _stands_out(planes: Planes, x: int, y: int, peak: Array) -> bool:
    """Note the wider rise. False for a ripple beside a far larger step, as sharpening and JPEG leave them."""
    reach, level = int(5.0), abs(peak["normal_x"]) >= abs(peak["normal_y"])
    across, down = reach * level, reach * (not level)
    before = pixel(planes, max(y - down, 0) * planes.width + max(x - across, 0))
    after = pixel(planes, min(y + down, planes.height - 1) * planes.width + min(x + across, planes.width - 1))
    peak["rise"] = math.copysign(f32(1), peak["normal_x"] if level else peak["normal_y"]) * (after - before)
    return abs(after - before) < 20.0 * peak["slope"]


@inline
def _square_gap(one: Array, other: Array) -> np.float32:
    across, down = one["x"] - other["x"], one["y"] - other["y"]
    return across * across + down * down


@inline
def _offer_link(peaks: Array, one: int, other: int) -> None:
    """Link two peaks that face the same way, unless either has a nearer neighbour on that side."""
    p, q = peaks[np.uint64(one)], peaks[np.uint64(other)]
    if p["normal_x"] * q["normal_x"] + p["normal_y"] * q["normal_y"] < f32(0.3):
        return
    across, down = q["x"] - p["x"], q["y"] - p["y"]
    forward = across * (p["normal_y"] + q["normal_y"]) > down * (p["normal_x"] + q["normal_x"])
    source, target = (one, other) if forward else (other, one)
    tail, head = peaks[np.uint64(source)], peaks[np.uint64(target)]
    gap, old_head, old_tail = across * across + down * down, tail["next"], head["previous"]
    if (old_head >= 0) | (old_tail >= 0):
        if old_head >= 0 and _square_gap(tail, peaks[old_head]) <= gap:
            return
        if old_tail >= 0 and _square_gap(head, peaks[old_tail]) <= gap:
            return
        if old_head >= 0:
            peaks[old_head]["previous"] = -1
        if old_tail >= 0:
            peaks[old_tail]["next"] = -1
    tail["next"], head["previous"] = target, source


@inner
def link_row(peaks: Array, upper: int, upper_end: int, first: int, end: int, owners: Array) -> None:
    """Link the peaks of one row to those on their left and in the row above.

    `owners` maps columns to the peaks above; stale entries are told by lying outside that row.
    """
    for index in range(upper, upper_end):
        owners[np.uint64(peaks[np.uint64(index)]["x"] + f32(0.5))] = index
    last_column = -2
    for index in range(first, end):
        column = np.int64(peaks[np.uint64(index)]["x"] + f32(0.5))
        # At most one of a diagonal neighbour and the one beside it lies on this edge, mostly.
        found = 0
        for step in range(3):
            owner = owners[np.uint64(column + step - 1)]
            found |= ((upper <= owner) & (owner < upper_end)) << step
        found |= (column == last_column + 1) << 3
        last_column = column
        while found:
            lowest = found & -found
            found ^= lowest
            other = index - 1 if lowest == 8 else owners[np.uint64(column - 1 + (lowest >> 1 & 3))]
            _offer_link(peaks, index, other)


@kernel
def find_peaks(
    planes: Planes, mask: Array, least_slope: float, peaks: Array, row_spans: Array, counter: Array,
    scratch: Array, flags: Array, columns: Array,
) -> None:  # fmt: skip
    """Fill `peaks`, strip by strip, and note each row's first and end index in `row_spans`.

    Each strip has an equal share of `peaks`. One that runs out of room ends its rows at -1.
    `mask` is empty, or nonzero where peaks may lie.
    """
    height, width = planes.height, planes.width
    strips = (height + STRIP_ROWS - 1) // STRIP_ROWS
    room = len(peaks) // strips
    while True:
        strip = claim(counter, 1)
        if strip >= strips:
            return
        top, bottom = max(strip * STRIP_ROWS, 1), min((strip + 1) * STRIP_ROWS, height - 1)
        upper = first = strip * room
        for x in range(width):
            columns[1, x] = -1
        for y in range(top - 2, bottom):
            _gradient_row(planes, y + 1, scratch, (y + 1) % 3)
            if y < top:
                continue
            count = _peak_columns(scratch, y, width, f32(least_slope * least_slope), flags, columns[0])
            if first + count > (strip + 1) * room:
                row_spans[y, 1] = -1
                break
            end = first
            for k in range(count):
                column = np.uint64(columns[0, k])
                if not len(mask) or mask[y, column]:
                    _place_peak(scratch, column, y, peaks[np.uint64(end)])
                    end += _stands_out(planes, np.int64(column), y, peaks[np.uint64(end)])
            link_row(peaks, upper, first, first, end, columns[1])
            row_spans[y, 0], row_spans[y, 1] = first, end
            upper, first = first, end
