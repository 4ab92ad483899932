"""A piece: a stretch of a chain that is one line or arc."""

import math

import numpy as np

from edgefit.geometry.columns import LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    float32,
    float64,
    inline,
    inner,
    int64,
    unsigned,
)
from edgefit.kernels.detection.chains import NORMAL_X, NORMAL_Y, SLOPE, SPREAD, X, Y
from edgefit.kernels.detection.choice import simplest_shape
from edgefit.kernels.detection.peaks import COLOUR_WEIGHT
from edgefit.kernels.detection.planes import Planes, pixel
from edgefit.kernels.moments import CONIC_COUNT, MOMENT_COUNT, distance_and_normal, moments_of, store

# Pairs hold the value at the piece's start (side 0), then at its end (side 1).
PIECE = np.dtype(
    [
        ("moments", np.float64, (MOMENT_COUNT,)),  # without the points that a corner rounds
        ("curve", np.float64, (CONIC_COUNT,)),
        ("rank", np.int64),  # the order in which pieces seed shapes
        ("x", np.float32, (2,)),
        ("y", np.float32, (2,)),
        ("tangent_x", np.float32, (2,)),  # the direction of travel, with the brighter side on the right
        ("tangent_y", np.float32, (2,)),
        ("turn", np.float32),  # radians, positive to the right
        ("length", np.float32),
        ("error", np.float32),  # mean squared distance from `curve`
        ("jitter_square", np.float32),  # the part of that which noise explains
        ("spread", np.float32),
        ("slope", np.float32),
        ("rise", np.float32),  # of the grey value over a wider span, towards the brighter side
        ("first", np.int32),
        ("count", np.int32),
        ("chain", np.int32),
        ("kind", np.int8),
        ("whole", np.bool_),  # a closed curve by itself
        ("smooth", np.int8, (2,)),  # it runs into its neighbour with no corner
    ],
    align=True,
)

MIN_PIECE_POINTS = 5
MIN_SPREAD = 0.9  # px, the filter's own; only the two sides of a hairline peak more sharply
# Noise moves a peak by this times (gradient noise / slope) · spread²: the filter's gain for curvature.
JITTER_GAIN = 0.62
RISE_REACH = 5  # px; past the flanks of a sharp edge and its halo
MIN_RISE_PROBES, POINTS_PER_RISE_PROBE = 4, 16
SMOOTH_COSINE = math.cos(math.radians(20))  # the ends of short pieces point no better than this
# In spreads:
CORNER_TRIM = 1.5  # a corner visibly rounds the edge this far
CORNER_LENGTH = 5.5  # an arc no longer than this is a blurred corner
SMOOTH_GAP = 2.0
# The true corner lies at most this far beyond the last point; a tangent stands in for an arc less far.
LINE_CORNER_REACH, ARC_CORNER_REACH = 6.0, 3.0


@inner
def describe(points: Array, first: int, end: int, noise: float, least_jitter: float, piece: Record) -> None:
    """Fill in what a stretch of points tells without a fit."""
    slopes, spreads = points[SLOPE, first:end], points[SPREAD, first:end]
    length = slope = sharpness = float32(0)
    for i in range(end - first):
        slope += slopes[i]
        sharpness += slopes[i] / (spreads[i] * spreads[i])
    x, y = points[X, first:end], points[Y, first:end]
    normal_x, normal_y = points[NORMAL_X, first:end], points[NORMAL_Y, first:end]
    for i in range(end - first - 1):  # each step counts along the edge only, or jitter would lengthen it
        length += (x[i + 1] - x[i]) * normal_y[i] - (y[i + 1] - y[i]) * normal_x[i]
    spread_square = max(slope / sharpness, MIN_SPREAD**2)
    piece["first"], piece["count"], piece["length"] = first, end - first, max(length, 0) + 1
    piece["slope"], piece["spread"] = slope / (end - first), math.sqrt(spread_square)
    piece["jitter_square"] = (JITTER_GAIN * noise * spread_square / piece["slope"]) ** 2 + least_jitter**2


@inner
def wider_rise(planes: Planes, points: Array, first: int, count: int) -> float:
    """The mean rise from RISE_REACH before a stretch to as far behind it, in the channel where it is most."""
    most, probes = 0.0, MIN_RISE_PROBES + count // POINTS_PER_RISE_PROBE
    for channel in range(planes.channels):
        rise = 0.0
        for probe in range(probes):
            at = unsigned(first + int((probe + 0.5) * (count / probes)))
            reach = RISE_REACH / max(abs(points[NORMAL_X, at]), abs(points[NORMAL_Y, at]))
            for side in (-1.0, 1.0):
                x = min(
                    max(int(points[X, at] + side * reach * points[NORMAL_X, at] + 0.5), 0), planes.width - 1
                )
                y = min(
                    max(int(points[Y, at] + side * reach * points[NORMAL_Y, at] + 0.5), 0), planes.height - 1
                )
                rise += side * pixel(planes, (channel * planes.height + y) * planes.width + x)
        rise *= (COLOUR_WEIGHT if channel else 1.0) / probes
        most = rise if abs(rise) > abs(most) else most
    return most


@inner
def fit_piece(points: Array, turn: float, piece: Record) -> None:
    """Choose the shape of a described piece, and find its ends and their directions.

    `turn` is given for a whole chain, which may be an ellipse; else it is 0.
    """
    first, count = int64(piece["first"]), int64(piece["count"])
    trim = 0 if turn else min(int(CORNER_TRIM * piece["spread"] + 0.5), (count - 4) // 4)
    core = slice(first + trim, first + count - trim)
    moments = moments_of(points[X, core], points[Y, core])
    kind, curve, error = simplest_shape(moments, float64(piece["jitter_square"]), turn)
    store(piece["moments"], moments)
    store(piece["curve"], curve)
    piece["kind"], piece["error"], piece["whole"] = kind, max(error, 0.0), turn == math.tau
    middle = first + count // 2
    _, normal_x, normal_y = distance_and_normal(curve, points[X, middle], points[Y, middle])
    sense = math.copysign(1.0, normal_x * points[NORMAL_X, middle] + normal_y * points[NORMAL_Y, middle])
    for side in range(2):
        x, y = points[X, first + side * (count - 1)], points[Y, first + side * (count - 1)]
        distance, normal_x, normal_y = distance_and_normal(curve, x, y)
        piece["x"][side], piece["y"][side] = x - distance * normal_x, y - distance * normal_y
        piece["tangent_x"][side], piece["tangent_y"][side] = sense * normal_y, -sense * normal_x
        piece["smooth"][side] = False
    piece["turn"] = -sense * (turn if turn else 2 * curve.a * piece["length"])  # a circle's a is 1 / 2r


@inline
def is_corner(piece: Record) -> bool:
    return not piece["whole"] and piece["length"] < CORNER_LENGTH * piece["spread"]


@inner
def meet(before: Record, after: Record) -> None:
    """Mark a smooth junction, or carry both pieces on to their corner, which blur has rounded off."""
    out_x, out_y = before["tangent_x"][1], before["tangent_y"][1]
    in_x, in_y = after["tangent_x"][0], after["tangent_y"][0]
    gap_x, gap_y = after["x"][0] - before["x"][1], after["y"][0] - before["y"][1]
    spread = max(before["spread"], after["spread"])
    if out_x * in_x + out_y * in_y > SMOOTH_COSINE:
        before["smooth"][1] = after["smooth"][0] = gap_x * gap_x + gap_y * gap_y < (SMOOTH_GAP * spread) ** 2
        return
    sine = out_x * in_y - out_y * in_x
    onward, backward = (gap_x * in_y - gap_y * in_x) / sine, (out_x * gap_y - out_y * gap_x) / sine
    reach = LINE_CORNER_REACH if before["kind"] == LINE or after["kind"] == LINE else ARC_CORNER_REACH
    if min(onward, backward) > -spread and max(onward, backward) < reach * spread:
        before["x"][1] = after["x"][0] = before["x"][1] + onward * out_x
        before["y"][1] = after["y"][0] = before["y"][1] + onward * out_y
