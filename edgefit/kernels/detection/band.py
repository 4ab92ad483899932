"""The pixels around a block of stations: for each, the row or column that crosses the edge there.

Arrays run along the stations, which are worked on a vector of lanes at a time.
"""

import math

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    float32,
    inline,
    inner,
    unsigned,
)
from edgefit.kernels.detection.peaks import COLOUR_WEIGHT
from edgefit.kernels.detection.planes import Planes, light
from edgefit.kernels.lanes import (
    LANES,
    Lanes,
    as_lanes,
    counted_from,
    repeated,
)

Mixture = tuple[float, float, float]
LUMA = (float32(0.114), float32(0.587), float32(0.299))

BLOCK = 128  # stations; their band stays in the first-level cache
CENTRE = 26  # the row of `samples` that holds each station's own pixel; brighter pixels come after it
SAMPLE_ROWS = 2 * CENTRE + 1

# The rows of `state`. Lengths are in samples.
EDGE = 0  # where the edge crosses, from the station's pixel
START = 1  # the same before refinement
COSINE = 2  # between the normal and the line of samples
CURVATURE = 3  # positive where the brighter side is outside
ACROSS, DOWN = 4, 5  # the direction of the line of samples: one is 0, the other +-1
PIXEL_X, PIXEL_Y = 6, 7
AIMED_ROWS = 8
MIDDLE = 8  # the grey level halfway up the step
STEP = 9
SHADE = 10  # share of the light gained per sample
MISFIT = 11
# Two rows each, for the darker and the brighter side:
LIMIT = 12  # how many samples are usable
FLANK_COUNT, FLANK_LEVEL, FLANK_SQUARES = 14, 16, 18
STATE_ROWS = 20


@inline
def vectors(count: int) -> int:
    return (count + LANES - 1) // LANES


@inline
def is_station(vector: int, count: int) -> Lanes:
    """False in the padding."""
    return counted_from(LANES * vector) < count


@inner
def aim(
    x: Array, y: Array, normal_x: Array, normal_y: Array, curvature: Array, stride: int, state: Array
) -> None:
    """Choose each station's pixel and axis. Padding repeats the last station."""
    for i in range(len(x)):
        column, row = np.rint(x[i]), np.rint(y[i])
        dx, dy, nx, ny = float32(x[i] - column), float32(y[i] - row), normal_x[i], normal_y[i]
        level = abs(nx) >= abs(ny)
        towards = nx if level else ny
        sign = math.copysign(float32(1), towards)
        state[COSINE, i], state[CURVATURE, i] = abs(towards), curvature[i] * float32(stride)
        state[EDGE, i] = state[START, i] = (dx * nx + dy * ny) / (abs(towards) * float32(stride))
        state[ACROSS, i], state[DOWN, i] = sign if level else float32(0), float32(0) if level else sign
        state[PIXEL_X, i], state[PIXEL_Y, i] = column, row
    for quantity in range(AIMED_ROWS):
        for i in range(len(x), LANES * vectors(len(x))):
            state[quantity, i] = state[quantity, len(x) - 1]


@inline
def _line_of(planes: Planes, half: int, stride: int, state: Array, i: int) -> tuple[int, int, int, int]:
    """A station's pixel index, the jump between its samples, and how many fit in the image on each side."""
    width, height = planes.width, planes.height
    column = min(max(int(state[PIXEL_X, i]), 0), width - 1)
    row = min(max(int(state[PIXEL_Y, i]), 0), height - 1)
    across, down = int(state[ACROSS, i]), int(state[DOWN, i])
    back, forth = (column, width - 1 - column) if across else (row, height - 1 - row)
    if across + down < 0:
        back, forth = forth, back
    if min(back, forth) < half * stride:
        back, forth = back // stride, forth // stride
    return row * width + column, stride * (across + down * width), min(back, half), min(forth, half)


@inner
def gather(
    planes: Planes, mixture: Mixture, half: int, stride: int, count: int, state: Array, samples: Array
) -> None:
    """Copy `half` samples on each side of each station; past the image's border the last one repeats."""
    plain = planes.channels == 1 and len(planes.uint8) and not len(planes.decoding)
    for row in range(CENTRE - half, CENTRE + half + 1):
        as_lanes(samples)[row, vectors(count) - 1] = repeated(0)  # for the padding
    for i in range(count):
        centre, jump, back, forth = _line_of(planes, half, stride, state, i)
        state[LIMIT, i], state[LIMIT + 1, i] = back, forth
        column = samples[CENTRE - half :]
        if plain and back + forth == 2 * half:
            for k in range(2 * half + 1):
                column[k, unsigned(i)] = planes.uint8[unsigned(centre + jump * (k - half))]
            continue
        for k in range(2 * half + 1):
            index = planes.channels * (centre + jump * min(max(k - half, -back), forth))
            value = mixture[0] * light(planes, index)
            for channel in range(1, planes.channels):
                value += mixture[channel] * light(planes, index + channel)
            column[k, i] = value
    for i in range(count, LANES * vectors(count)):
        state[LIMIT, i] = state[LIMIT + 1, i] = 0


@inner
def clearest_mixture(planes: Planes, half: int, stride: int, count: int, state: Array) -> Mixture:
    """The weights of blue, green and red: brightness, unless the edge shows far better in colour."""
    if planes.channels == 1:
        return float32(1), float32(0), float32(0)
    blue = green = red = float32(0)
    for i in range(count):
        centre, jump, back, forth = _line_of(planes, half, stride, state, i)
        dark, bright = 3 * (centre - jump * back), 3 * (centre + jump * forth)
        blue += light(planes, bright) - light(planes, dark)
        green += light(planes, bright + 1) - light(planes, dark + 1)
        red += light(planes, bright + 2) - light(planes, dark + 2)
    total = abs(blue) + abs(green) + abs(red)
    if abs(LUMA[0] * blue + LUMA[1] * green + LUMA[2] * red) >= COLOUR_WEIGHT * total / 3:
        return LUMA
    return blue / total, green / total, red / total
