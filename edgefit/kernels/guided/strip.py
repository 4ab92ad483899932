"""The image beside a path, straightened: one row for each point of the path, one column per px across it."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, float32, inline, inner, kernel, stack
from edgefit.kernels.detection.planes import Planes, pixel

f32 = np.float32
FILTER_REACH = 2  # columns that the derivative uses up on each side
NOISE_GAIN = 0.2  # of the slopes over that of white pixel noise: 0.23 for the filter, less for interpolation

_SLACK = 1 + 1e-6  # interpolation reads the next pixel too, and rounding must not carry it further
_NOISE_SAMPLES = 256
_INDEPENDENT_ROWS = 5  # rows this far apart share no pixel
_LOWER_QUARTILE = 0.3186  # of |x|, for standard normal x


@kernel
def sample_strip(
    planes: Planes, mask: Array, channel: int, path: Array, steps: Array, first_step: int, grey: Array
) -> None:
    """Interpolate the grey values step by step across the path; NaN outside the image or the mask."""
    width, height, columns = planes.width, planes.height, grey.shape[1]
    for row in range(len(path)):
        start, step, values = path[row] + first_step * steps[row], steps[row], grey[row]
        whole = _inside(start, width, height) and _inside(start + columns * step, width, height)
        if whole and not len(mask):
            for column in range(columns):
                values[column] = _between_pixels(planes, channel, start, step, column)
            continue
        for column in range(columns):
            place = start + column * step
            seen = _inside(place, width, height) and (
                not len(mask) or mask[int(place.imag), int(place.real)] != 0
            )
            values[column] = _between_pixels(planes, channel, start, step, column) if seen else math.nan


@inline
def _inside(place: complex, width: int, height: int) -> bool:
    return 0 <= place.real < width - _SLACK and 0 <= place.imag < height - _SLACK


@inline
def _between_pixels(planes: Planes, channel: int, start: complex, step: complex, count: int) -> float:
    x, y = start.real + count * step.real, start.imag + count * step.imag
    left, top = int(x), int(y)
    right_share, at = float32(x - left), (channel * planes.height + top) * planes.width + left
    upper, lower = pixel(planes, at), pixel(planes, at + planes.width)
    upper += right_share * (pixel(planes, at + 1) - upper)
    lower += right_share * (pixel(planes, at + planes.width + 1) - lower)
    return upper + float32(y - top) * (lower - upper)


@kernel
def differentiate(grey: Array, slopes: Array) -> tuple[np.float32, np.float32]:
    """Grey levels per column, averaged over three rows. Returns their noise, and the steepest of a sample."""
    rows, columns = slopes.shape
    for row in range(rows):
        above, here, below = grey[max(row - 1, 0)], grey[row], grey[min(row + 1, rows - 1)]
        for j in range(columns):
            near = above[j + 3] + here[j + 3] + below[j + 3] - above[j + 1] - here[j + 1] - below[j + 1]
            far = above[j + 4] + here[j + 4] + below[j + 4] - above[j] - here[j] - below[j]
            slopes[row, j] = (f32(2) * near + far) * f32(1 / 24)
    # An edge raises the slopes, and a bent edge their changes along the strip; noise raises both.
    sizes, changes = stack(_NOISE_SAMPLES, np.float32), stack(_NOISE_SAMPLES, np.float32)
    count, steepest, lag = 0, f32(0), min(_INDEPENDENT_ROWS, rows - 1)
    for site in range(_NOISE_SAMPLES):
        row, column = site * (rows - lag) // _NOISE_SAMPLES, int(site * 0.618034 % 1 * columns)
        size, change = abs(slopes[row, column]), abs(slopes[row + lag, column] - slopes[row, column])
        if change >= 0:
            sizes[count], changes[count] = size, change * f32(math.sqrt(0.5))
            steepest = max(steepest, size)
            count += 1
    quartile = min(_lower_quartile(sizes, count, steepest), _lower_quartile(changes, count, steepest))
    return quartile / f32(_LOWER_QUARTILE), steepest


@inner
def _lower_quartile(values: Array, count: int, high: np.float32) -> np.float32:
    """By bisection, which is quicker than sorting and needs no more than a thousandth of `high`."""
    low = f32(0)
    for _ in range(10):
        middle, below = (low + high) * f32(0.5), 0
        for i in range(count):
            below += values[i] <= middle
        low, high = (middle, high) if 4 * below < count else (low, middle)
    return high
