"""Sub-pixel peaks of the gradient."""

import math

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    float32,
    inline,
    inner,
    int64,
    unsigned,
)
from edgefit.kernels.detection.links import link_row
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.lanes import (
    LANES,
    as_lanes,
    bits,
    counted_from,
    larger,
    population,
    repeated,
    root,
    smaller,
    trailing_zeros,
    where,
    window,
)

PEAK = np.dtype(
    [
        ("x", np.float32),
        ("y", np.float32),
        ("normal_x", np.float32),  # unit vector towards the brighter side
        ("normal_y", np.float32),
        ("slope", np.float32),  # grey levels per px
        ("spread", np.float32),  # standard deviation of the gradient's profile: blur and filter together, px
        ("next", np.int32),  # along the edge with the brighter side on the right; -1 at an end
        ("previous", np.int32),
    ]
)

# The 5x5 Sobel filter: [1 4 6 4 1] / 16 along the edge and [-1 -2 0 2 1] / 8 across it.
FILTER_GAIN = 1 / 128
FILTER_VARIANCE = 5 / 6  # px² that it adds to the square of an edge's blur
NOISE_GAIN = math.sqrt(70 * 10) * FILTER_GAIN  # white pixel noise -> noise of one gradient component
COLOUR_WEIGHT = (
    0.5  # colour is noisier and softer than brightness, so it leads only where it is twice as steep
)
AXIS_OVERLAP = 1.25  # near 45 degrees either axis may find a peak, or noise would break the chain
MAX_SPREAD = 6.0  # px; the three samples of a peak say nothing about wider ones


# The rows of `scratch`, each with a vector of padding at both ends. The first three kinds hold three
# image rows in turn; from PIXELS on, each channel has five.
ALONG_X, ALONG_Y, SQUARE, FOUND, PIXELS = 0, 3, 6, 9, 16
# From FOUND on: what is noted of each peak of a row, and then what is worked out from that.
COLUMN, GRADIENT_X, GRADIENT_Y, TOP, BEFORE, AFTER, IN_ROW = range(FOUND, PIXELS)


@inline
def _convert(pixels: Array, start: int, width: int, row: Array) -> None:
    source = pixels[start:]
    for x in range(width):
        row[LANES + x] = source[x]


@inner
def _read_row(planes: Planes, y: int, scratch: Array) -> None:
    """Copy an image row as floats. The border repeats outwards."""
    height, width = planes.height, planes.width
    for channel in range(planes.channels):
        start, row = (
            (channel * height + min(max(y, 0), height - 1)) * width,
            scratch[PIXELS + 5 * channel + (y + 5) % 5],
        )
        if len(planes.uint8):
            _convert(planes.uint8, start, width, row)
        elif len(planes.uint16):
            _convert(planes.uint16, start, width, row)
        else:
            _convert(planes.float32, start, width, row)
        row[LANES - 2] = row[LANES - 1] = row[LANES]
        row[LANES + width + 1] = row[LANES + width] = row[LANES + width - 1]


@inner
def _gradient_row(channels: int, y: int, rows: Array) -> None:
    """The gradient of row y and its square, from the channel where it is steepest."""
    along_x, along_y, square = rows[ALONG_X + y % 3], rows[ALONG_Y + y % 3], rows[SQUARE + y % 3]
    for channel in range(channels):
        first, gain = PIXELS + 5 * channel, FILTER_GAIN * (COLOUR_WEIGHT if channel else 1.0)
        above2, above, here = rows[first + (y + 3) % 5], rows[first + (y + 4) % 5], rows[first + y % 5]
        below, below2 = rows[first + (y + 1) % 5], rows[first + (y + 2) % 5]
        smooth_left = smooth = slope_left = slope = repeated(0)
        for k in range(len(square)):
            smooth_right = (above2[k] + below2[k]) + 4 * (above[k] + below[k]) + 6 * here[k]
            slope_right = (below2[k] - above2[k]) + 2 * (below[k] - above[k])
            if k >= 2:
                gx = window(smooth, smooth_right, 2) - window(smooth_left, smooth, 14)
                gx = gain * (gx + 2 * (window(smooth, smooth_right, 1) - window(smooth_left, smooth, 15)))
                gy = window(slope, slope_right, 2) + window(slope_left, slope, 14) + 6 * slope
                gy = gain * (gy + 4 * (window(slope, slope_right, 1) + window(slope_left, slope, 15)))
                at = unsigned(k - 1)
                if channel:
                    steeper = gx * gx + gy * gy > square[at]
                    gx, gy = where(steeper, gx, along_x[at]), where(steeper, gy, along_y[at])
                along_x[at], along_y[at], square[at] = gx, gy, gx * gx + gy * gy
            smooth_left, smooth, slope_left, slope = smooth, smooth_right, slope, slope_right


@inner
def _note_peaks(scratch: Array, y: int, width: int, least_square: float, steep: Array) -> int:
    """Note the pixels of row y where the gradient peaks along the axis nearer to its direction."""
    rows, slot, upper, lower = as_lanes(scratch), y % 3, SQUARE + (y - 1) % 3, SQUARE + (y + 1) % 3
    square, steep_count, count = rows[SQUARE + slot], unsigned(0), unsigned(0)
    for k in range(1, len(square) - 1):  # without a branch, which would often be mispredicted
        steep[steep_count] = k
        steep_count += unsigned(bits(square[k] > least_square) != 0)
    marks = steep[len(square) :]
    for index in range(int64(steep_count)):
        k = unsigned(steep[index])
        here, gx, gy = square[k], abs(rows[ALONG_X + slot, k]), abs(rows[ALONG_Y + slot, k])
        in_row = (here > window(square[k - unsigned(1)], here, 15)) & (
            here >= window(here, square[k + unsigned(1)], 1)
        )
        in_column = (here > rows[upper, k]) & (here >= rows[lower, k])
        column = counted_from(LANES * (int64(k) - 1))
        peaks = (in_row & (AXIS_OVERLAP * gx >= gy)) | (in_column & (AXIS_OVERLAP * gy > gx))
        found = bits(peaks & (here > least_square) & (column > 0) & (column < width - 1))
        level = bits(in_row & ((gx >= gy) | ~in_column))
        size = population(found)
        for batch in range(0, size, 4):  # four at a time, since the loop's end is hard to predict
            for place in range(4):
                lane = trailing_zeros(found | 1 << LANES)
                marks[count + unsigned(batch + place)] = 2 * (LANES * int64(k) + lane) + (level >> lane & 1)
                found &= found - 1
        count += unsigned(size)
    for index in range(int64(count)):
        x, sideways = unsigned(marks[index] >> 1), unsigned(marks[index] & 1)
        scratch[COLUMN, index], scratch[IN_ROW, index] = int64(x) - LANES, int64(sideways)
        scratch[GRADIENT_X, index], scratch[GRADIENT_Y, index] = (
            scratch[ALONG_X + slot, x],
            scratch[ALONG_Y + slot, x],
        )
        scratch[TOP, index] = scratch[SQUARE + slot, x]
        scratch[BEFORE, index] = scratch[unsigned(SQUARE + slot if sideways else upper), x - sideways]
        scratch[AFTER, index] = scratch[unsigned(SQUARE + slot if sideways else lower), x + sideways]
    return int64(count)


@inner
def _place_peaks(mask: Array, scratch: Array, y: int, count: int, peaks: Array) -> int:
    """Write the noted peaks at their sub-pixel positions. Returns how many are kept."""
    rows = as_lanes(scratch)
    for k in range((count + LANES - 1) // LANES):
        # The square root of a Gaussian is nearer to a parabola than the Gaussian itself.
        slope, before, after = root(rows[TOP, k]), root(root(rows[BEFORE, k])), root(root(rows[AFTER, k]))
        top, per_slope = root(slope), 1 / slope
        flatness = 1 / larger(2 * top - before - after, top * (0.5 / MAX_SPREAD**2))
        normal_x, normal_y = rows[GRADIENT_X, k] * per_slope, rows[GRADIENT_Y, k] * per_slope
        rows[GRADIENT_X, k], rows[GRADIENT_Y, k], rows[TOP, k] = normal_x, normal_y, slope
        rows[BEFORE, k] = smaller(larger(0.5 * (after - before) * flatness, -0.495), 0.495)
        rows[AFTER, k] = abs(where(rows[IN_ROW, k] > 0, normal_x, normal_y)) * root(0.5 * top * flatness)
    kept = unsigned(0)
    for index in range(count):
        peak, x, offset = peaks[kept], int64(scratch[COLUMN, index]), scratch[BEFORE, index]
        sideways = offset * scratch[IN_ROW, index]
        peak["x"], peak["y"] = scratch[COLUMN, index] + sideways, float32(y) + (offset - sideways)
        peak["normal_x"], peak["normal_y"] = scratch[GRADIENT_X, index], scratch[GRADIENT_Y, index]
        peak["slope"], peak["spread"] = scratch[TOP, index], scratch[AFTER, index]
        peak["next"] = peak["previous"] = -1
        kept += unsigned(not len(mask) or mask[y, x] != 0)
    return int64(kept)


@inline
def find_peaks(
    planes: Planes,
    mask: Array,
    least_slope: float,
    top: int,
    bottom: int,
    scratch: Array,
    lists: Array,
    peaks: Array,
) -> int:
    """Fill `peaks` with the linked peaks of rows top to bottom, and return their number.

    `mask` is empty, or nonzero where peaks may lie. `lists` is two rows of integer scratch.
    """
    upper = first = int64(0)
    for x in range(planes.width):
        lists[1, x] = -1
    for y in range(top - 6, bottom):  # the filter's rows come first
        _read_row(planes, y + 3, scratch)
        if y >= top - 2:
            _gradient_row(planes.channels, y + 1, as_lanes(scratch))
        if y >= top:
            count = _note_peaks(scratch, y, planes.width, least_slope * least_slope, lists[0])
            end = first + _place_peaks(mask, scratch, y, count, peaks[first:])
            link_row(peaks, upper, first, end, lists[1])
            upper, first = first, end
    return first
