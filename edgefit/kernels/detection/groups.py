"""A group of pieces that may be one shape."""

import math
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import ELLIPSE, LINE
from edgefit.kernels.compiler import Array, inline, inner
from edgefit.kernels.detection.choice import simplest_shape
from edgefit.kernels.moments import (
    Implicit,
    Moments,
    load_implicit,
    load_moments,
    mean_square_distance,
    merged,
)

# A piece's mark is TAKEN, or the number of the last attempt that looked at it.
TAKEN = np.iinfo(np.int32).max
# A member is a piece and its outer side: 1 where it runs the way its group does, 0 where it is reversed.
PIECE_INDEX, HEAD_SIDE = range(2)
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
    if turn * math.copysign(1.0, group.turn) < -MAX_KINK:  # more than half a turn is missing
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
        kind, curve, moments, max(error, 0.0), group.piece_error + share * (piece["error"] - group.piece_error),
        jitter_square, group.spread + share * (piece["spread"] - group.spread),
        group.slope + share * (piece["slope"] - group.slope), group.length + piece["length"],
        group.gaps + gap, group.straight + piece["length"] * (piece["kind"] == LINE), group.turn + turn,
        tail, head,
    )  # fmt: skip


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
