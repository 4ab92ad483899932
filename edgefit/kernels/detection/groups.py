"""A group of pieces that may be one shape."""

import math
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import ELLIPSE, LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    flag,
    float64,
    inline,
    inner,
    int64,
)
from edgefit.kernels.detection.choice import simplest_shape
from edgefit.kernels.moments import (
    Implicit,
    Moments,
    load_implicit,
    load_moments,
    mean_square_distance,
    merged,
    value_and_gradient,
)

# A piece's mark is the number of the last attempt that looked at it, or TAKEN plus the index of its outline.
TAKEN = 1 << 30
# A member is a piece and its outer side: 1 where it runs the way its group does, 0 where it is reversed.
PIECE_INDEX, HEAD_SIDE = range(2)
MIN_SIDE = 13.0  # spreads
MAX_KINK = 0.7 * math.pi  # against the bend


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
    sides: float  # px of those that are too long to be straight by chance
    turn: float  # radians from tail to head, positive to the right
    tail: int  # its members are entries tail to head of the member list
    head: int


@inline
def _side_length(piece: Record) -> float:
    return float64(piece["length"]) * (piece["kind"] == LINE and piece["length"] > MIN_SIDE * piece["spread"])


@inner
def group_of(piece: Record, slot: int) -> Group:
    error, length = float64(piece["error"]), float64(piece["length"])
    return Group(
        kind=int64(piece["kind"]),
        curve=load_implicit(piece["curve"]),
        moments=load_moments(piece["moments"]),
        error=error,
        piece_error=error,
        jitter_square=float64(piece["jitter_square"]),
        spread=float64(piece["spread"]),
        slope=float64(piece["slope"]),
        length=length,
        gaps=0.0,
        straight=length * (piece["kind"] == LINE),
        sides=_side_length(piece),
        turn=float64(piece["turn"]),
        tail=slot,
        head=slot,
    )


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


@inline
def _angle(from_x: float, from_y: float, to_x: float, to_y: float) -> float:
    return math.atan2(from_x * to_y - from_y * to_x, from_x * to_x + from_y * to_y)


@inline
def _turn_along(
    curve: Implicit, pieces: Array, members: Array, tail: int, head: int, roughly: float
) -> float:
    """The curve tells the turn better than short pieces do, except for the number of whole turns."""
    tail_x, tail_y, _, _ = end_of(pieces, members, tail, flag(False))
    head_x, head_y, _, _ = end_of(pieces, members, head, flag(True))
    _, from_x, from_y = value_and_gradient(curve, tail_x, tail_y)
    _, to_x, to_y = value_and_gradient(curve, head_x, head_y)
    turn = _angle(from_x, from_y, to_x, to_y)
    return turn + math.tau * np.rint((roughly - turn) / math.tau)


@inner
def extended(group: Group, pieces: Array, members: Array, at_head: bool) -> Group:
    """The group with the member beyond its head or tail."""
    tail, head = group.tail - (not at_head), group.head + at_head
    new = head if at_head else tail
    piece = pieces[members[new, PIECE_INDEX]]
    x, y, out_x, out_y = end_of(pieces, members, group.head if at_head else group.tail, at_head)
    next_x, next_y, back_x, back_y = end_of(pieces, members, new, not at_head)
    kink = (1 if at_head else -1) * _angle(out_x, out_y, -back_x, -back_y)
    if kink * math.copysign(1.0, group.turn) < -MAX_KINK:  # more than half a turn is missing
        kink += math.copysign(math.tau, group.turn)
    turn = group.turn + kink + (piece["turn"] if members[new, HEAD_SIDE] else -piece["turn"])
    moments = merged(group.moments, load_moments(piece["moments"]))
    share = 1 - group.moments.size / moments.size
    jitter_square = group.jitter_square + share * (piece["jitter_square"] - group.jitter_square)
    kind, curve, error = simplest_shape(moments, jitter_square, abs(turn))
    if kind >= ELLIPSE:  # the algebraic error overlooks the points where the gradient of a conic is small
        error = 0.0
        for slot in range(tail, head + 1):
            own = load_moments(pieces[members[slot, PIECE_INDEX]]["moments"])
            error += mean_square_distance(curve, own) * own.size / moments.size
    return Group(
        kind=kind,
        curve=curve,
        moments=moments,
        error=max(error, 0.0),
        piece_error=group.piece_error + share * (piece["error"] - group.piece_error),
        jitter_square=jitter_square,
        spread=group.spread + share * (piece["spread"] - group.spread),
        slope=group.slope + share * (piece["slope"] - group.slope),
        length=group.length + piece["length"],
        gaps=group.gaps + math.sqrt((next_x - x) ** 2 + (next_y - y) ** 2),
        straight=group.straight + piece["length"] * (piece["kind"] == LINE),
        sides=group.sides + _side_length(piece),
        turn=turn if kind == LINE else _turn_along(curve, pieces, members, tail, head, turn),
        tail=tail,
        head=head,
    )


@inline
def size_of(group: Group) -> float:
    """The rms distance of its points from their centroid: the radius, for a whole circle."""
    return math.sqrt(group.moments.xx + group.moments.yy)


@inline
def covered_share(group: Group) -> float:
    return group.length / (group.length + group.gaps)


@inline
def seen_share(group: Group) -> float:
    """How much of a full turn the pieces cover."""
    return min(abs(group.turn) / math.tau, 1.0) * covered_share(group)
