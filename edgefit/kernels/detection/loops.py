"""Chains that close, or nearly: tried as one circle or ellipse before they are split."""

import math

from edgefit.geometry.columns import CONIC, LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    float32,
    inline,
    inner,
    int64,
    unsigned,
)
from edgefit.kernels.detection.chains import NORMAL_X, NORMAL_Y, POINT_ROWS
from edgefit.kernels.detection.choice import peak_bias
from edgefit.kernels.moments import algebraic_line, load_moments

SMALL_LOOP = 30.0  # spreads round; too short for its arcs to be told from corners and joined
MIN_HOOK_TURN, MAX_HOOK_TURN = 3.4, 6.0  # radians: more than half a turn, and less than a whole one
UNRESOLVED_SEMI_AXIS = 2.4  # spreads; nearer than this, the opposite side bends the peaks
RESOLVED_BIASES, UNRESOLVED_BIASES = 1.3, 2.8  # the rms that is allowed, in units of `peak_bias`
CORNER_STEPS, CORNER_COSINE = 3, math.cos(math.radians(45))


@inline
def hook_turn(points: Array, first: int, count: int, spread: float) -> float:
    """How far a short open chain turns, if that is more than half a turn; else 0."""
    if count > SMALL_LOOP * spread:
        return 0.0
    normal_x, normal_y = points[NORMAL_X, first : first + count], points[NORMAL_Y, first : first + count]
    turn = float32(0)
    for i in range(count - 1):
        turn += normal_x[i] * normal_y[i + 1] - normal_y[i] * normal_x[i + 1]
    return min(abs(turn), MAX_HOOK_TURN) if abs(turn) > MIN_HOOK_TURN else 0.0


@inline
def is_one_round(loop: Record) -> bool:
    minor_square = 2 * algebraic_line(load_moments(loop["moments"]))[1]
    unresolved = minor_square < (UNRESOLVED_SEMI_AXIS * loop["spread"]) ** 2
    if unresolved and loop["length"] > SMALL_LOOP * loop["spread"]:  # the two sides of a thin stroke
        return False
    bias = peak_bias(loop["spread"]) * (
        UNRESOLVED_BIASES if unresolved and loop["whole"] else RESOLVED_BIASES
    )
    return LINE < loop["kind"] < CONIC and loop["error"] < 2 * loop["jitter_square"] + bias * bias


@inner
def _extreme_turn(points: Array, first: int, count: int, span: int, sign: float) -> tuple[int, float]:
    """The middle of the `span` steps of a loop over which the normals' cosine times `sign` is least."""
    normal_x, normal_y = points[NORMAL_X, first : first + count], points[NORMAL_Y, first : first + count]
    middle, least = 0, 2.0
    for i in range(count):
        later = unsigned(i + span if i + span < count else i + span - count)
        cosine = sign * (normal_x[i] * normal_x[later] + normal_y[i] * normal_y[later])
        if cosine < least:
            middle, least = i + (span + 1) // 2, cosine
    return middle % count, least


@inner
def move_seam(points: Array, first: int, count: int) -> None:
    """Rotate a loop's points to start at a corner; failing that, amid its straightest tenth."""
    start, cosine = _extreme_turn(points, first, count, int64(CORNER_STEPS), 1.0)
    if cosine > CORNER_COSINE:
        start = _extreme_turn(points, first, count, count // 10, -1.0)[0]
    for row in range(POINT_ROWS):
        for low, high in ((0, start), (start, count), (0, count)):  # three reversals make a rotation
            values = points[row, first + low : first + high]
            for i in range(len(values) // 2):
                values[i], values[len(values) - 1 - i] = values[len(values) - 1 - i], values[i]
