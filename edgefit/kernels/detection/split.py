"""Chains split into pieces, each one line or arc, with the corners between them."""

import math

import numpy as np

from edgefit.geometry.columns import CONIC, LINE
from edgefit.kernels.atomic import claim, wait_for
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
from edgefit.kernels.detection.planes import Planes, pixel
from edgefit.kernels.moments import (
    CONIC_COUNT,
    MOMENT_COUNT,
    algebraic_line,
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
        ("rise", f32),  # of the grey value over a wider span, towards the brighter side
        ("rank", np.int64),  # the order of seeds
        ("first", np.int32),
        ("count", np.int32),
        ("chain", np.int32),
        ("kind", np.int8),
        ("whole", np.bool_),  # a closed curve by itself
        ("smooth", np.int8, (2,)),  # it runs into its neighbour with no corner
    ]
)

MIN_PIECE_POINTS = 5
CHAINS_PER_CLAIM = 8
# Noise moves a peak by this times (gradient noise / slope) · spread²: the filter's gain for curvature.
JITTER_GAIN = 0.62
# The next three are in spreads.
CORNER_TRIM = 1.5  # a corner visibly rounds the edge this far
CORNER_LENGTH = 5.5  # an arc no longer than this is a blurred corner
CORNER_REACH = 6.0  # the true corner lies at most this far beyond the last straight point
SMOOTH_COSINE = math.cos(math.radians(20))
SEAM_COSINE = math.cos(math.radians(45))
RISE_REACH, RISE_PROBES = 5, 4  # px, past the flanks of a sharp edge and its halo
MAX_SLIDE = 24  # points


@inner
def _describe(points: Array, first: int, end: int, noise: float, least_jitter: float, piece: Array) -> None:
    """Fill in what a stretch of points tells without a fit."""
    normal_x, normal_y = points[NORMAL_X, first:end], points[NORMAL_Y, first:end]
    slopes, spreads = points[SLOPE, first:end], points[SPREAD, first:end]
    length = slope = sharpness = f32(0)
    for i in range(end - first):
        slope += slopes[i]
        sharpness += slopes[i] / (spreads[i] * spreads[i])
    x, y = points[X, first:end], points[Y, first:end]
    for i in range(end - first - 1):  # each step counts along the edge only, or jitter would lengthen it
        length += (x[i + 1] - x[i]) * normal_y[i] - (y[i + 1] - y[i]) * normal_x[i]
    spread_square = max(slope / sharpness, 0.9**2)
    piece["first"], piece["count"], piece["length"] = first, end - first, length + 1
    piece["slope"], piece["spread"] = slope / (end - first), math.sqrt(spread_square)
    piece["jitter_square"] = (JITTER_GAIN * noise * spread_square / piece["slope"]) ** 2 + least_jitter**2


@inner
def _wider_rise(planes: Planes, points: Array, first: int, count: int) -> float:
    """The mean rise of the brightness across a stretch of points, from a few px before to as far behind."""
    rise, probes = 0.0, RISE_PROBES + count // 16
    for probe in range(probes):
        at = np.uint64(first + (2 * probe + 1) * count // (2 * probes))
        scale = RISE_REACH / max(abs(points[NORMAL_X, at]), abs(points[NORMAL_Y, at]))
        for side in (-1.0, 1.0):
            x = min(max(int(points[X, at] + side * scale * points[NORMAL_X, at] + 0.5), 0), planes.width - 1)
            y = min(max(int(points[Y, at] + side * scale * points[NORMAL_Y, at] + 0.5), 0), planes.height - 1)
            rise += side * pixel(planes, y * planes.width + x)
    return rise / probes


@inner
def _fit(points: Array, turn: float, piece: Array) -> None:
    """Choose the shape of a described piece, and find its ends and their directions.

    `turn` is given for a whole chain, which may be an ellipse; else it is 0.
    """
    whole = turn == math.tau
    first, count = np.int64(piece["first"]), np.int64(piece["count"])
    trim = 0 if turn else min(int(1.5 * piece["spread"] + 0.5), (count - 4) // 4)
    moments = moments_of(
        points[X, first + trim : first + count - trim], points[Y, first + trim : first + count - trim]
    )
    kind, curve, error = simplest_shape(moments, np.float64(piece["jitter_square"]), turn)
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
    piece["turn"] = -side * (turn if turn else 2 * curve.a * piece["length"])  # a circle's a is 1 / 2r


@inner
def _extreme_turn(points: Array, first: int, count: int, span: int, sign: float) -> tuple[int, float]:
    """The middle of the `span` steps of a loop over which the normals' cosine times `sign` is least."""
    normal_x, normal_y = points[NORMAL_X, first : first + count], points[NORMAL_Y, first : first + count]
    middle, least = 0, 2.0
    for i in range(count):
        later = np.uint64(i + span if i + span < count else i + span - count)
        cosine = sign * (normal_x[i] * normal_x[later] + normal_y[i] * normal_y[later])
        if cosine < least:
            middle, least = i + (span + 1) // 2, cosine
    return middle % count, least


@inner
def _move_seam(points: Array, first: int, count: int) -> None:
    """Rotate a loop's points to start at a corner; failing that, where a cut does least harm."""
    start, cosine = _extreme_turn(points, first, count, np.int64(3), 1.0)
    if cosine > SEAM_COSINE:
        start = _extreme_turn(points, first, count, count // 10, -1.0)[0]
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
    return not piece["whole"] and piece["length"] < 5.5 * piece["spread"]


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
    if (
        min(onward, backward) > -spread
        and max(onward, backward)
        < (CORNER_REACH if LINE in (before["kind"], after["kind"]) else 3.0) * spread
    ):
        before["x"][1] = after["x"][0] = before["x"][1] + onward * ux
        before["y"][1] = after["y"][0] = before["y"][1] + onward * uy


@inline
def _hook_turn(points: Array, first: int, count: int, spread: float) -> float:
    """How far a short open chain turns, if that is about half a turn or more; else 0."""
    if not 2 * MIN_PIECE_POINTS <= count < 30.0 * spread:
        return 0.0
    normal_x, normal_y, turn = (
        points[NORMAL_X, first : first + count],
        points[NORMAL_Y, first : first + count],
        f32(0),
    )
    for i in range(count - 1):
        turn += normal_x[i] * normal_y[i + 1] - normal_y[i] * normal_x[i + 1]
    return min(abs(turn), 6.0) if abs(turn) > 3.4 else 0.0


@inline
def _is_one_round(loop: Array) -> bool:
    """A small loop is allowed more error: blur bends its outline, and would hide any corners."""
    _, narrow_square = algebraic_line(load_moments(loop["moments"]))  # half the square of the minor semi-axis
    unresolved = 2 * narrow_square < (2.4 * loop["spread"]) ** 2
    if unresolved and loop["length"] > 30.0 * loop["spread"]:  # the two sides of a thin stroke
        return False
    bias = peak_bias(loop["spread"]) * (2.8 if unresolved and loop["whole"] else 1.3)
    return LINE < loop["kind"] < CONIC and loop["error"] < 2 * loop["jitter_square"] + bias * bias


@inline
def _file(piece: Array, chain: int, chain_first: int, planes: Planes, unrectified: Array) -> None:
    first, count = np.int64(piece["first"]), np.int64(piece["count"])
    piece["chain"], piece["rise"] = chain, _wider_rise(planes, unrectified, first, count)
    # Arcs go first, since lines would take their flat parts; then longer before shorter. The place in the
    # image breaks ties, because the order in memory depends on the threads.
    curved = abs(piece["turn"]) > 0.4 and count >= 16.0
    piece["rank"] = (chain << 16) + first - chain_first - (((curved << 16) + count) << 45)


@kernel
def split_chains(
    planes: Planes, unrectified: Array, points: Array, chains: Array, progress: Array, noise: float, least_jitter: float, pieces: Array, piece_count: Array,
    counter: Array, runs: Array, whole: Array,
) -> None:  # fmt: skip
    """Append the pieces of each chain to `pieces`. `runs` and the one piece `whole` are scratch."""
    arrived = chain = batch_end = 0
    while True:
        chain += 1
        if chain >= batch_end:
            chain = claim(counter, CHAINS_PER_CLAIM)
            batch_end = chain + CHAINS_PER_CLAIM
        arrived = wait_for(chain, arrived, progress)
        if chain >= arrived:
            return
        first, count, closed = chains[chain, FIRST], chains[chain, COUNT], chains[chain, CLOSED] != 0
        loop = whole[0]
        _describe(points, first, first + count, noise, least_jitter, loop)
        jitter_square = np.float64(loop["jitter_square"])
        turn = math.tau if closed else _hook_turn(points, first, count, loop["spread"])
        if turn:
            _fit(points, turn, loop)
            if _is_one_round(loop):
                _file(loop, chain, first, planes, unrectified)
                pieces[claim(piece_count, 1)] = loop
                continue
        if closed:
            _move_seam(points, first, count)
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
            _fit(points, 0.0, piece)
            _file(piece, chain, first, planes, unrectified)
            if not is_corner(piece):
                if latest >= 0:
                    _meet(pieces[latest], piece)
                earliest, latest = index if earliest < 0 else earliest, index
        if closed and earliest != latest:
            _meet(pieces[latest], pieces[earliest])
