"""A group of pieces that may be one shape, and the rules that say whether it is."""

import math
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import Array, inline, inner
from edgefit.kernels.detection.choice import peak_bias, simplest_shape
from edgefit.kernels.moments import (
    Implicit,
    Moments,
    load_implicit,
    load_moments,
    mean_square_distance,
    merged,
)

# A seed grows in up to three phases: by what fits at once; by what may fit once more is seen, also
# across wide gaps; and by whatever closes a chipped or worn rim.
STRICT, EXPLORING, LUMPY = range(3)
PHASES = 3
# A piece's mark is TAKEN, or the number of the last attempt that looked at it.
TAKEN = np.iinfo(np.int32).max
# A member is a piece and its outer side: 1 where it runs the way its group does, 0 where it is reversed.
PIECE_INDEX, HEAD_SIDE = range(2)


class Group(NamedTuple):
    kind: int
    curve: Implicit
    moments: Moments
    error: float  # mean squared distance from `curve`, px²
    piece_error: float  # the same from each piece's own curve
    jitter_square: float
    spread: float
    slope: float
    length: float  # of the pieces
    gaps: float  # px between them
    straight: float  # px of pieces that are lines
    turn: float  # radians from tail to head, positive to the right
    tail: int  # its members are entries tail to head of the member list
    head: int


@inner
def group_of(piece: Array, slot: int) -> Group:
    error, length = np.float64(piece["error"]), np.float64(piece["length"])
    return Group(
        np.int64(piece["kind"]), load_implicit(piece["curve"]), load_moments(piece["moments"]), error, error,
        np.float64(piece["jitter_square"]), np.float64(piece["spread"]), np.float64(piece["slope"]), length, 0.0,
        length * (piece["kind"] == LINE), np.float64(piece["turn"]), slot, slot,
    )  # fmt: skip


@inline
def end_of(pieces: Array, members: Array, slot: int, at_head: bool) -> tuple[float, float, float, float]:
    """The position of a member's outer end, and the direction that leads away from the group."""
    piece = pieces[members[slot, PIECE_INDEX]]
    side = members[slot, HEAD_SIDE] if at_head else 1 - members[slot, HEAD_SIDE]
    outward = 2.0 * side - 1
    return (
        piece["x"][side],
        piece["y"][side],
        outward * piece["tangent_x"][side],
        outward * piece["tangent_y"][side],
    )


@inner
def extended(group: Group, pieces: Array, members: Array, at_head: bool) -> Group:
    """The group with the member beyond its head or tail."""
    tail, head = group.tail - (not at_head), group.head + at_head
    piece = pieces[members[head if at_head else tail, PIECE_INDEX]]
    x, y, out_x, out_y = end_of(pieces, members, group.head if at_head else group.tail, at_head)
    next_x, next_y, back_x, back_y = end_of(pieces, members, head if at_head else tail, not at_head)
    gap = math.sqrt((next_x - x) ** 2 + (next_y - y) ** 2)
    turn = (1 if at_head else -1) * math.atan2(
        out_y * back_x - out_x * back_y, -out_x * back_x - out_y * back_y
    )
    if turn * math.copysign(1.0, group.turn) < -0.7 * math.pi:  # more than half a turn is missing
        turn += math.copysign(math.tau, group.turn)
    turn += piece["turn"] if members[head if at_head else tail, HEAD_SIDE] else -piece["turn"]
    moments = merged(group.moments, load_moments(piece["moments"]))
    share = 1 - group.moments.size / moments.size
    jitter_square = group.jitter_square + share * (piece["jitter_square"] - group.jitter_square)
    kind, curve, error = simplest_shape(moments, jitter_square, abs(group.turn + turn))
    if kind >= ELLIPSE:  # the algebraic error overlooks the points where the gradient of a conic is small
        error = 0.0
        for slot in range(tail, head + 1):
            own = load_moments(pieces[members[slot, PIECE_INDEX]]["moments"])
            error += mean_square_distance(curve, own) * own.size / moments.size
    return Group(
        kind, curve, moments, error, group.piece_error + share * (piece["error"] - group.piece_error),
        jitter_square, group.spread + share * (piece["spread"] - group.spread),
        group.slope + share * (piece["slope"] - group.slope), group.length + piece["length"],
        group.gaps + gap, group.straight + piece["length"] * (piece["kind"] == LINE), group.turn + turn,
        tail, head,
    )  # fmt: skip


@inline
def seen_share(group: Group) -> float:
    """How much of a full turn the pieces cover."""
    return min(abs(group.turn) / math.tau, 1.0) * group.length / (group.length + group.gaps)


@inline
def _is_large(group: Group) -> bool:
    return group.moments.xx + group.moments.yy > (10.0 * group.spread) ** 2


@inline
def recognisable_error(group: Group) -> float:
    """Beyond this a curve does not look like its shape, however rough the edge."""
    share = 0.015 + 0.03 * seen_share(group) ** 6 * _is_large(group)
    size = math.sqrt(group.moments.xx + group.moments.yy)
    return (share * size + 0.5 * peak_bias(group.spread)) ** 2 + 2.5 * group.jitter_square


@inner
def allowed_error(group: Group) -> float:
    """How far the pieces may lie from one shape and still be that shape, px².

    Noise is allowed as it is. An edge that is rough within its pieces is rougher still as a whole,
    and the more of a round outline is seen, the less likely it is round by chance.
    """
    size_square = group.moments.xx + group.moments.yy
    roughness = max(group.piece_error - 1.5 * group.jitter_square, 0.0)
    allowed = 1.5 * max(group.piece_error, group.jitter_square) + peak_bias(group.spread) ** 2
    seen, curved = seen_share(group), 1 - group.straight / group.length
    if group.kind >= ELLIPSE:
        # A conic mimics a line that runs into an arc, so the more is straight, the better it must fit.
        allowed = group.piece_error + (allowed - group.piece_error) * max(curved, seen) ** 2
        roughness *= max(curved, seen) ** 2
    if group.kind == LINE:
        return allowed + min(0.2**2 + 6.0 * roughness, 0.35**2) + 12 * 0.001**2 * size_square
    if group.kind == CONIC:
        return allowed
    form = 0.002 * (group.kind == CIRCLE) + 0.015 * seen * seen * curved * curved
    allowed += roughness * (1.0 + 12.0 * seen * seen + 30.0 * seen**6 * curved) + form * form * size_square
    return min(allowed, recognisable_error(group))


@inline
def _is_rough(group: Group) -> bool:
    return group.piece_error > 1.5 * group.jitter_square + 0.05**2


@inline
def is_worth_exploring(group: Group, phase: int) -> bool:
    turn = abs(group.turn) * (group.kind != LINE)
    if phase == EXPLORING:
        return turn > 0.7 and group.length > 15.0 * group.spread
    return 1.8 < turn < 5.8 and group.length > 30.0 * group.spread


@inline
def exploring_error(group: Group, phase: int) -> float:
    """The error up to which a round outline is followed, in the hope that more of it will justify it."""
    size = math.sqrt(group.moments.xx + group.moments.yy)
    if phase == LUMPY:
        return min(0.065 * size, 1.6) ** 2
    return (0.3 + 0.015 * size) ** 2 + 2 * group.jitter_square


@inline
def is_lumpy_rim(group: Group) -> bool:
    """Whether rough pieces, few of them straight, go nearly all the way round."""
    lumpy = group.head - group.tail >= int(3.0) and _is_rough(group)
    return (
        LINE < group.kind < CONIC
        and _is_large(group)
        and lumpy
        and seen_share(group) > 0.75
        and group.straight < 0.4 * group.length
    )


@inner
def holds_together(group: Group, before: Group, piece: Array, limit: float) -> bool:
    """Whether the whole is within `limit`, and neither the new piece nor the rest hides behind the other."""
    if not group.error < limit:
        return False
    part_limit = 4.0 * limit
    return (
        mean_square_distance(group.curve, load_moments(piece["moments"])) < part_limit + piece["error"]
        and mean_square_distance(group.curve, before.moments) < part_limit + before.error
    )


@inner
def is_convincing(group: Group) -> bool:
    """Whether enough of the shape is seen for the freedom that its kind has."""
    covered, turn = group.length / (group.length + group.gaps), abs(group.turn)
    if group.kind != LINE and group.gaps > 0.2 * group.length and group.length < 60.0 * group.spread:
        return False
    if (
        group.kind >= ELLIPSE
        and group.straight > 0
        and group.head - group.tail < 2.0
        and turn < 1.5 * math.pi
    ):
        return False  # a line and an arc are as simple as one conic
    if group.kind == ELLIPSE:
        return turn > 1.3 and covered > 0.68
    if group.kind == CONIC:
        return turn > (1.3 if group.length < 100.0 * group.spread else 0.7) and covered > 0.85
    return covered > 0.55
