"""Pieces joined into shapes, along their chains and across gaps.

Each seed, the most telling first, grows at both ends by the nearest piece that continues it.
"""

import math

import numpy as np

from edgefit.geometry.columns import CIRCLE, LINE
from edgefit.kernels.compiler import Array, inline, inner, kernel
from edgefit.kernels.detection.grid import Grid, cell_of, fill_grid
from edgefit.kernels.detection.groups import (
    HEAD_SIDE,
    PIECE_INDEX,
    TAKEN,
    Group,
    allowed_error,
    exploring_error,
    extended,
    group_of,
    holds_together,
    is_convincing,
)
from edgefit.kernels.detection.outlines import is_reportable, write_outline
from edgefit.kernels.detection.split import is_corner
from edgefit.kernels.moments import distance_and_normal

MAX_OVERLAP = 3.0  # px by which two pieces of one edge may pass each other
MAX_TURN = math.tau + 0.6


@inline
def _end_of(pieces: Array, members: Array, slot: int, at_head: bool) -> tuple[float, float, float, float]:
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
def _nearest_continuation(
    group: Group,
    at_head: bool,
    reach: float,
    grid: Grid,
    pieces: Array,
    members: Array,
    marks: Array,
    attempt: int,
) -> tuple[int, float]:
    """The index in the grid of the nearest untried end that carries the curve on, or -1; and its gap."""
    slot = group.head if at_head else group.tail
    x, y, out_x, out_y = _end_of(pieces, members, slot, at_head)
    own_side = members[slot, HEAD_SIDE] if at_head else 1 - members[slot, HEAD_SIDE]
    _, normal_x, normal_y = distance_and_normal(group.curve, x, y)
    sense = math.copysign(1.0, out_x * normal_y - out_y * normal_x)  # the way on is sense · (ny, -nx)
    bend = group.turn if at_head else -group.turn
    straight = group.kind == LINE
    best, least = -1, reach * reach
    left, top = cell_of(grid, x - reach, y - reach)
    right, bottom = cell_of(grid, x + reach, y + reach)
    for row in range(top, bottom + 1):
        for index in range(
            grid.starts[row * grid.columns + left], grid.starts[row * grid.columns + right + 1]
        ):
            end = grid.ends[np.uint64(index)]
            gap_x, gap_y = end["x"] - x, end["y"] - y
            gap_square = gap_x * gap_x + gap_y * gap_y
            ahead = gap_x * out_x + gap_y * out_y > -MAX_OVERLAP
            if not ((gap_square < least) & ahead & (marks[np.uint64(end["piece"])] < attempt)):
                continue
            gap = math.sqrt(gap_square)
            distance, normal_x, normal_y = distance_and_normal(group.curve, end["x"], end["y"])
            if abs(distance) > 1.5 + (0.05 if straight else 0.15) * gap:
                continue
            piece, side = pieces[end["piece"]], end["side"]
            inward = 1.0 - 2 * side
            cosine = (
                sense * inward * (piece["tangent_x"][side] * normal_y - piece["tangent_y"][side] * normal_x)
            )
            if cosine < (0.93 if straight else 0.85):
                continue
            if not straight and inward * piece["turn"] * math.copysign(1.0, bend) < -0.3:
                continue
            if side == own_side and straight and gap > 5.0:  # the brighter side has changed
                continue
            best, least = index, gap_square
    return best, math.sqrt(least)


@inner
def _grow(
    group: Group, exploring: bool, grid: Grid, pieces: Array, members: Array, marks: Array, attempt: int
) -> Group:
    """The largest convincing group on the way from this one."""
    best = group
    for slot in range(group.tail, group.head + 1):
        marks[members[slot, PIECE_INDEX]] = attempt
    far, at_head, misses = False, True, 0
    while True:
        reach = 10.0 * group.spread
        if group.kind == LINE:
            reach = min(reach + 0.05 * group.length, 2.0 * reach)
        elif far:
            reach += min(group.length, 3 * math.sqrt(group.moments.xx + group.moments.yy)) * 1.0
        index, gap = _nearest_continuation(group, at_head, reach, grid, pieces, members, marks, attempt)
        if index < 0:
            at_head, misses = not at_head, misses + 1
            if misses == 2:
                if far or group.kind == LINE or abs(group.turn) < 0.7:
                    return best
                far, misses = True, 0
            continue
        end = grid.ends[index]
        piece, side = pieces[end["piece"]], end["side"]
        marks[end["piece"]] = attempt
        if group.kind == LINE and gap > 6.0 + 1.0 * piece["length"]:
            continue
        _, _, out_x, out_y = _end_of(pieces, members, group.head if at_head else group.tail, at_head)
        inward, onward = 1.0 - 2 * side, 1.0 if at_head else -1.0
        in_x, in_y = inward * piece["tangent_x"][side], inward * piece["tangent_y"][side]
        kink = onward * math.atan2(out_x * in_y - out_y * in_x, out_x * in_x + out_y * in_y)
        if far and kink * math.copysign(1.0, group.turn) < -math.pi / 2:
            kink += math.copysign(math.tau, group.turn)
        larger = extended(group, piece, gap, kink + onward * inward * piece["turn"], at_head)
        allowed = allowed_error(larger)
        limit = max(allowed, exploring_error(larger)) if exploring else allowed
        if abs(larger.turn) < MAX_TURN and holds_together(larger, group, piece, limit):
            group, slot = larger, larger.head if at_head else larger.tail
            members[slot, PIECE_INDEX], members[slot, HEAD_SIDE] = end["piece"], 1 - side if at_head else side
            if group.error < allowed and is_convincing(group):
                best = group
            far, at_head, misses = False, not at_head, 0


@kernel
def join_pieces(
    pieces: Array, order: Array, chains: Array, grid: Grid, least_evidence: float,
    marks: Array, members: Array, outlines: Array, spans: Array,
) -> tuple[int, int]:  # fmt: skip
    """Fill `outlines` and their `spans` of edge points. Returns the number of outlines and of stations.

    `marks` must be zero; `members` has room for all pieces on either side of its middle.
    """
    fill_grid(grid, pieces, order)
    attempt = count = span_count = station_count = 0
    for seed in order:
        piece = pieces[seed]
        if marks[seed] == TAKEN or is_corner(piece):
            continue
        middle = len(members) // 2
        members[middle, PIECE_INDEX], members[middle, HEAD_SIDE] = seed, 1
        group = group_of(piece, middle)
        for phase in range(0 if piece["whole"] else 2):
            if phase == 0 or (group.kind >= CIRCLE and abs(group.turn) > 0.7):
                attempt += 1
                group = _grow(group, phase == 1, grid, pieces, members, marks, attempt)
        joined = members[group.tail : group.head + 1]
        if is_reportable(group, pieces, joined, least_evidence):
            for slot in range(len(joined)):
                marks[joined[slot, PIECE_INDEX]] = TAKEN
            outline = outlines[count]
            outline["first_span"], outline["first"] = span_count, station_count
            write_outline(group, pieces, joined, chains, marks, outline, spans[span_count:])
            span_count += outline["span_count"]
            station_count += outline["count"]
            count += 1
    return count, station_count
