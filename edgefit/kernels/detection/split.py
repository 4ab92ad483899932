"""Chains split into pieces, each one line or arc, with the corners between them."""

import math

import numpy as np

from edgefit.geometry.columns import CONIC, LINE
from edgefit.kernels.atomic import claim
from edgefit.kernels.compiler import Array, inline, inner, kernel
from edgefit.kernels.detection.breaks import find_runs
from edgefit.kernels.detection.chains import (
    CLOSED,
    COUNT,
    FIRST,
    NORMAL_X,
    NORMAL_Y,
    POINT_ROWS,
    SLOPE,
    SPREAD,
    X,
    Y,
)
from edgefit.kernels.detection.choice import peak_bias, simplest_shape
from edgefit.kernels.moments import (
    CONIC_COUNT,
    MOMENT_COUNT,
    distance_and_normal,
    load_moments,
    moments_of,
    store,
)

f32 = np.float32

# Pairs hold the value at the piece's start, then at its end.
PIECE = np.dtype(
    [
        ("moments", np.float64, (MOMENT_COUNT,)),  # without the points that a corner rounds
        ("curve", np.float64, (CONIC_COUNT,)),
        ("x", f32, (2,)),
        ("y", f32, (2,)),
        ("tangent_x", f32, (2,)),  # the direction of travel, with the brighter side on the right
        ("tangent_y", f32, (2,)),
        ("turn", f32),  # radians, positive to the right
        ("length", f32),
        ("error", f32),  # mean squared distance from `curve`
        ("jitter_square", f32),  # the part of that which noise explains
        ("spread", f32),
        ("slope", f32),
        ("first", np.int32),
        ("count", np.int32),
        ("chain", np.int32),
        ("kind", np.int8),
        ("whole", np.bool_),  # a closed curve by itself
        ("smooth", np.int8, (2,)),  # it runs into its neighbour with no corner
    ]
)

MIN_PIECE_POINTS = 5
CHAINS_PER_CLAIM = 4
# Noise moves a peak by this times (gradient noise / slope) · spread²: the filter's gain for curvature.
JITTER_GAIN = 0.62
# The next three are in spreads.
CORNER_TRIM = 1.5  # a corner visibly rounds the edge this far
CORNER_LENGTH = 5.5  # an arc no longer than this is a blurred corner
CORNER_REACH = 6.0  # the true corner lies at most this far beyond the last straight point
SMOOTH_COSINE = math.cos(math.radians(20))
MAX_SLIDE = 24  # points


@inner
def _describe(points: Array, first: int, end: int, noise: float, least_jitter: float, piece: Array) -> None:
    """Fill in what a stretch of points tells without a fit."""
    normal_x, normal_y = points[NORMAL_X, first:end], points[NORMAL_Y, first:end]
    slopes, spreads = points[SLOPE, first:end], points[SPREAD, first:end]
    length = slope = sharpness = f32(0)
    for i in range(end - first):
        length += f32(1) / max(abs(normal_x[i]), abs(normal_y[i]))  # there is one point a row or column
        slope += slopes[i]
        sharpness += slopes[i] / (spreads[i] * spreads[i])
    spread_square = slope / sharpness
    piece["first"], piece["count"], piece["length"] = first, end - first, length
    piece["slope"], piece["spread"] = slope / (end - first), math.sqrt(spread_square)
    piece["jitter_square"] = (JITTER_GAIN * noise * spread_square / piece["slope"]) ** 2 + least_jitter**2


@inner
def _fit(points: Array, whole: bool, piece: Array) -> None:
    """Choose the shape of a described piece, and find its ends and their directions."""
    first, count = np.int64(piece["first"]), np.int64(piece["count"])
    trim = 0 if whole else min(int(CORNER_TRIM * piece["spread"] + 0.5), (count - 4) // 4)
    moments = moments_of(
        points[X, first + trim : first + count - trim], points[Y, first + trim : first + count - trim]
    )
    kind, curve, error = simplest_shape(moments, np.float64(piece["jitter_square"]), math.tau * whole)
    store(piece["moments"], moments)
    store(piece["curve"], curve)
    piece["kind"], piece["error"], piece["whole"] = kind, error, whole
    middle = first + count // 2
    _, normal_x, normal_y = distance_and_normal(curve, points[X, middle], points[Y, middle])
    side = math.copysign(1.0, normal_x * points[NORMAL_X, middle] + normal_y * points[NORMAL_Y, middle])
    for end in range(2):
        x, y = points[X, first + end * (count - 1)], points[Y, first + end * (count - 1)]
        distance, normal_x, normal_y = distance_and_normal(curve, x, y)
        piece["x"][end], piece["y"][end] = x - distance * normal_x, y - distance * normal_y
        piece["tangent_x"][end], piece["tangent_y"][end] = side * normal_y, -side * normal_x
        piece["smooth"][end] = False
    piece["turn"] = -side * (math.tau if whole else 2 * curve.a * piece["length"])  # a circle's a is 1 / 2r


@inner
def _start_at_sharpest_turn(points: Array, first: int, count: int) -> None:
    """Rotate a loop's points, so that its seam falls on a corner if it has one."""
    start, least = 0, 2.0
    for i in range(count):
        before, after = first + (i - 2 if i >= 2 else i - 2 + count), first + (i + 1 if i + 1 < count else 0)
        cosine = (
            points[NORMAL_X, before] * points[NORMAL_X, after]
            + points[NORMAL_Y, before] * points[NORMAL_Y, after]
        )
        if cosine < least:
            start, least = i, cosine
    for row in range(POINT_ROWS):
        for low, high in ((0, start), (start, count), (0, count)):  # three reversals make a rotation
            values = points[row, first + low : first + high]
            for i in range(len(values) // 2):
                values[i], values[len(values) - 1 - i] = values[len(values) - 1 - i], values[i]


@inner
def _slide_break(x: Array, y: Array, before: Array, after: Array, jitter_square: float) -> None:
    """Move the break between two runs to where their points lie nearest to their own curves."""
    one = simplest_shape(load_moments(before["moments"]), jitter_square, 0.0).curve
    other = simplest_shape(load_moments(after["moments"]), jitter_square, 0.0).curve
    low = before["end"] - min((before["end"] - before["first"]) // 2, MAX_SLIDE)
    high = after["first"] + min((after["end"] - after["first"]) // 2, MAX_SLIDE)
    best, total, least = low, 0.0, 0.0
    for i in range(low, high):
        total += abs(distance_and_normal(one, x[i], y[i])[0]) - abs(distance_and_normal(other, x[i], y[i])[0])
        if total < least:
            best, least = i + 1, total
    before["end"] = after["first"] = best


@inline
def is_corner(piece: Array) -> bool:
    return not piece["whole"] and piece["length"] < CORNER_LENGTH * piece["spread"]


@inner
def _meet(before: Array, after: Array) -> None:
    """Mark a smooth junction, or carry both pieces on to their corner, which blur has rounded off."""
    ux, uy, vx, vy = (
        before["tangent_x"][1],
        before["tangent_y"][1],
        after["tangent_x"][0],
        after["tangent_y"][0],
    )
    gap_x, gap_y = after["x"][0] - before["x"][1], after["y"][0] - before["y"][1]
    spread = max(before["spread"], after["spread"])
    if ux * vx + uy * vy > SMOOTH_COSINE:
        before["smooth"][1] = after["smooth"][0] = gap_x * gap_x + gap_y * gap_y < 4 * spread * spread
        return
    sine = ux * vy - uy * vx
    onward, backward = (gap_x * vy - gap_y * vx) / sine, (ux * gap_y - uy * gap_x) / sine
    if min(onward, backward) > -spread and max(onward, backward) < CORNER_REACH * spread:
        before["x"][1] = after["x"][0] = before["x"][1] + onward * ux
        before["y"][1] = after["y"][0] = before["y"][1] + onward * uy


@kernel
def split_chains(
    points: Array, chains: Array, noise: float, least_jitter: float, pieces: Array, piece_count: Array,
    counter: Array, runs: Array, whole: Array,
) -> None:  # fmt: skip
    """Append the pieces of each chain to `pieces`. `runs` and the one piece `whole` are scratch."""
    while True:
        batch = claim(counter, CHAINS_PER_CLAIM)
        if batch >= len(chains):
            return
        for chain in range(batch, min(batch + CHAINS_PER_CLAIM, len(chains))):
            first, count, closed = chains[chain, FIRST], chains[chain, COUNT], chains[chain, CLOSED] != 0
            loop = whole[0]
            _describe(points, first, first + count, noise, least_jitter, loop)
            jitter_square = np.float64(loop["jitter_square"])
            if closed:
                _fit(points, closed, loop)
                if (
                    LINE < loop["kind"] < CONIC
                    and loop["error"] < 2 * jitter_square + peak_bias(loop["spread"]) ** 2
                ):
                    loop["chain"] = chain
                    pieces[claim(piece_count, 1)] = loop
                    continue
                _start_at_sharpest_turn(points, first, count)
            x, y = points[X, first : first + count], points[Y, first : first + count]
            find_runs(x, y, jitter_square, runs)

            index = kept = 0
            while index >= 0:
                run = runs[index]
                index = np.int64(run["next"])
                if index >= 0 and min(run["moments"][0], runs[index]["moments"][0]) >= MIN_PIECE_POINTS:
                    _slide_break(x, y, run, runs[index], jitter_square)
                if run["end"] - run["first"] >= MIN_PIECE_POINTS:
                    runs[kept]["first"], runs[kept]["end"] = run["first"], run["end"]
                    kept += 1

            start = claim(piece_count, kept)
            earliest = latest = -1
            for index in range(start, start + kept):
                run, piece = runs[index - start], pieces[index]
                _describe(points, first + run["first"], first + run["end"], noise, least_jitter, piece)
                _fit(points, np.bool_(False), piece)
                piece["chain"] = chain
                if not is_corner(piece):
                    if latest >= 0:
                        _meet(pieces[latest], piece)
                    earliest, latest = index if earliest < 0 else earliest, index
            if closed and earliest != latest:
                _meet(pieces[latest], pieces[earliest])
