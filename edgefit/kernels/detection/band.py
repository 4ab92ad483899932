"""The pixels around a block of stations: for each, the row or column that crosses the edge there.

Arrays run along the stations, so that every loop over them vectorises.
"""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inline, inner
from edgefit.kernels.detection.peaks import COLOUR_WEIGHT
from edgefit.kernels.detection.planes import Planes, light
from edgefit.kernels.detection.profile import depth_in_blurs, step_and_slope

f32 = np.float32

Mixture = tuple[np.float32, np.float32, np.float32]
LUMA = (f32(0.114), f32(0.587), f32(0.299))

BLOCK = 128  # stations; their band stays in the first-level cache
LANES = 16  # blocks are padded to whole vectors
CENTRE = 22  # the row of `samples` that holds each station's own pixel; brighter pixels come after it
SAMPLE_ROWS = 2 * CENTRE + 1

# The rows of `state`. Lengths are in samples.
(
    EDGE,  # where the edge crosses, from the station's pixel
    START,  # the same before refinement
    COSINE,  # between the normal and the line of samples
    CURVATURE,  # positive where the brighter side is outside
    MIDDLE,  # the grey level halfway up the step
    STEP,
    BACK,  # how many samples are usable before the station's pixel ...
    FORTH,  # ... and after it
    ACROSS,  # +-1 where the samples run along x, else 0
    DOWN,  # +-1 where they run along y, else 0
    PIXEL_X,
    PIXEL_Y,
) = range(12)
STATE_ROWS = 12


@inline
def padded(count: int) -> int:
    return min((count + LANES - 1) // LANES * LANES, BLOCK)


@inner
def aim(
    x: Array, y: Array, normal_x: Array, normal_y: Array, curvature: Array, stride: int, state: Array
) -> None:
    """Choose each station's pixel and axis. Padding repeats the last station."""
    for i in range(len(x)):
        column, row = np.rint(x[i]), np.rint(y[i])
        dx, dy, nx, ny = f32(x[i] - column), f32(y[i] - row), normal_x[i], normal_y[i]
        # Near 45 degrees, keep the axis that the peak was found on, so that no row is used twice.
        level = abs(nx) + f32(0.25) * f32(abs(dy) < f32(1e-3)) >= abs(ny) + f32(0.25) * f32(
            abs(dx) < f32(1e-3)
        )
        towards = nx if level else ny
        sign = math.copysign(f32(1), towards)
        state[COSINE, i], state[CURVATURE, i] = abs(towards), curvature[i] * f32(stride)
        state[EDGE, i] = state[START, i] = (dx * nx + dy * ny) / (abs(towards) * f32(stride))
        state[ACROSS, i], state[DOWN, i] = sign if level else f32(0), f32(0) if level else sign
        state[PIXEL_X, i], state[PIXEL_Y, i] = column, row
    for quantity in range(STATE_ROWS):
        for i in range(len(x), padded(len(x))):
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
    for i in range(count):
        centre, jump, back, forth = _line_of(planes, half, stride, state, i)
        state[BACK, i], state[FORTH, i] = back, forth
        column = samples[CENTRE - half :]
        if plain and back + forth == 2 * half:
            for k in range(2 * half + 1):
                column[k, i] = planes.uint8[np.uint64(centre + jump * (k - half))]
            continue
        for k in range(2 * half + 1):
            index = planes.channels * (centre + jump * min(max(k - half, -back), forth))
            value = mixture[0] * light(planes, index)
            for channel in range(1, planes.channels):
                value += mixture[channel] * light(planes, index + channel)
            column[k, i] = value
    for i in range(count, padded(count)):
        state[BACK, i] = state[FORTH, i] = 0
        for row in range(CENTRE - half, CENTRE + half + 1):
            samples[row, i] = samples[row, count - 1]


@inner
def clearest_mixture(planes: Planes, half: int, stride: int, count: int, state: Array) -> Mixture:
    """The weights of blue, green and red: brightness, unless the edge shows far better in colour."""
    if planes.channels == 1:
        return f32(1), f32(0), f32(0)
    blue = green = red = f32(0)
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


@inline
def model_at(
    state: Array, i: int, k: np.float32, blur: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """dz / d(log blur), Φ(z) - 1/2 and φ(z) at sample k of station i."""
    depth, pull = depth_in_blurs(k - state[EDGE, i], state[COSINE, i], state[CURVATURE, i], blur)
    rise, slope = step_and_slope(depth + pull)
    return pull - depth, rise, slope


@inner
def start_levels(samples: Array, shoulder: int, blur: np.float32, count: int, state: Array) -> None:
    """The step through the two samples at the edge's shoulders."""
    dark, bright = samples[CENTRE - shoulder], samples[CENTRE + shoulder]
    for i in range(padded(count)):
        low, high = model_at(state, i, f32(-shoulder), blur)[1], model_at(state, i, f32(shoulder), blur)[1]
        step = (bright[i] - dark[i]) / (high - low if high - low > f32(0.3) else f32(0.3))
        state[STEP, i], state[MIDDLE, i] = step, dark[i] - step * low


@inner
def keep_neighbours_out(
    samples: Array, shoulder: int, half: int, look_ahead: int, noise: np.float32, count: int, state: Array
) -> None:
    """End each line of samples `look_ahead` before it leaves its level: another edge begins there."""
    noises, share = f32(4.5) * noise, f32(0.06)
    for side, limits in ((-1, state[BACK]), (1, state[FORTH])):
        for k in range(shoulder + 1, half + 1):
            values, shorter = samples[CENTRE + side * k], f32(max(k - look_ahead, shoulder - int(0.0)))
            for i in range(padded(count)):
                level = state[MIDDLE, i] + f32(0.5 * side) * state[STEP, i]
                strays = abs(values[i] - level) > noises + share * abs(state[STEP, i])
                limits[i] = shorter if strays & (shorter < limits[i]) else limits[i]
