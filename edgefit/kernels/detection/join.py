"""Pieces joined into shapes, along their chains and across gaps.

Each seed, the most telling first, grows at both ends by the nearest piece that continues it.
"""

import math

import numpy as np

from edgefit.geometry.columns import LINE
from edgefit.kernels.atomic import publish
from edgefit.kernels.compiler import Array, inline, inner, kernel
from edgefit.kernels.detection.chains import CLOSED
from edgefit.kernels.detection.dirt import follow
from edgefit.kernels.detection.grid import Grid, cell_of, fill_grid
from edgefit.kernels.detection.groups import (
    EXPLORING,
    HEAD_SIDE,
    LUMPY,
    PHASES,
    PIECE_INDEX,
    STRICT,
    TAKEN,
    Group,
    allowed_error,
    end_of,
    exploring_error,
    extended,
    group_of,
    holds_together,
    is_convincing,
    is_lumpy_rim,
    is_worth_exploring,
)
from edgefit.kernels.detection.hairlines import take_twin
from edgefit.kernels.detection.outlines import is_reportable, write_outline
from edgefit.kernels.detection.split import is_corner
from edgefit.kernels.moments import distance_and_normal

MAX_OVERLAP = 3.0  # px by which two pieces of one edge may pass each other
MAX_TURN = math.tau + 0.6


@inner
def _mark(members: Array, marks: Array, mark: int) -> None:
    for slot in range(len(members)):
        marks[members[slot, PIECE_INDEX]] = mark


@inline
def _longest_gap(group: Group, piece: Array, own_chain: int) -> float:
    if group.kind != LINE:
        return 6 + 2.0 * piece["length"]
    if piece["chain"] == own_chain:
        return 3.0 + 0.5 * piece["length"]
    return (
        1.6 * group.spread
        + 14.0 * math.sqrt(group.jitter_square)
        + 0.045 * min(piece["length"], group.length)
    )


@inner
def _nearest_continuation(
    group: Group,
    lumpy: bool,
    at_head: bool,
    reach: float,
    grid: Grid,
    pieces: Array,
    members: Array,
    marks: Array,
    attempt: int,
) -> int:
    """The index in the grid of the nearest untried end that carries the curve on, or -1."""
    slot = group.head if at_head else group.tail
    x, y, out_x, out_y = end_of(pieces, members, slot, at_head)
    own_side = members[slot, HEAD_SIDE] if at_head else 1 - members[slot, HEAD_SIDE]
    _, normal_x, normal_y = distance_and_normal(group.curve, x, y)
    sense = math.copysign(1.0, out_x * normal_y - out_y * normal_x)  # the way on is sense · (ny, -nx)
    own_chain = pieces[members[slot, PIECE_INDEX]]["chain"]
    bend = group.turn if at_head else -group.turn
    straight = group.kind == LINE
    if straight:
        offset, offset_per_gap, least_cosine = 1.0, 0.05, 0.93
    elif lumpy:
        offset, offset_per_gap, least_cosine = 4.0, 0.15, 0.5
    else:
        offset, offset_per_gap, least_cosine = 1.5, 0.15, 0.85
    least_facing = 0.85 if straight else -2.0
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
            ahead, onward = gap_x * out_x + gap_y * out_y, gap_x * end["in_x"] + gap_y * end["in_y"]
            facing = out_x * end["in_x"] + out_y * end["in_y"] > least_facing
            mirrored = (
                ahead - onward
            ) ** 2 < 0.15 * gap_square + 25  # an arc meets its chord at equal angles
            if (
                not (gap_square < least)
                & (ahead > -MAX_OVERLAP)
                & (onward > -MAX_OVERLAP)
                & facing
                & mirrored
            ):
                continue
            if marks[end["piece"]] >= attempt:
                continue
            gap = math.sqrt(gap_square)
            distance, normal_x, normal_y = distance_and_normal(group.curve, end["x"], end["y"])
            if abs(distance) > offset + 2 * math.sqrt(group.jitter_square) + offset_per_gap * gap:
                continue
            piece, side = pieces[end["piece"]], end["side"]
            inward = 1.0 - 2 * side
            cosine = (
                sense * inward * (piece["tangent_x"][side] * normal_y - piece["tangent_y"][side] * normal_x)
            )
            if piece["whole"] or cosine < (least_cosine if straight or gap > 5.0 * group.spread else 0.5):
                continue
            if not (straight or lumpy) and inward * piece["turn"] * math.copysign(1.0, bend) < -0.3:
                continue
            if side == own_side and (lumpy or (straight and gap > 5.0)):  # the brighter side has changed
                continue
            if (
                gap < _longest_gap(group, piece, own_chain)
                and piece["slope"] > (0.35 if lumpy else 0.15) * group.slope
            ):
                best, least = index, gap_square
    return best


@inner
def _grow(
    group: Group, phase: int, grid: Grid, pieces: Array, members: Array, marks: Array, attempt: int
) -> Group:
    """The largest convincing group on the way from this one."""
    best = group
    _mark(members[group.tail : group.head + 1], marks, attempt)
    far, at_head, misses, refusals = False, True, 0, 0
    while True:
        reach = 10.0 * group.spread
        if group.kind == LINE:
            reach = min(3.0 * group.spread + 0.07 * group.length, 2 * reach)
        elif far:
            reach += min(group.length, 3 * math.sqrt(group.moments.xx + group.moments.yy)) * 1.0
        index = _nearest_continuation(
            group, phase == LUMPY, at_head, reach, grid, pieces, members, marks, attempt
        )
        if index < 0:
            at_head, misses = not at_head, misses + 1
            if misses == 2:
                if far or phase != EXPLORING or group.length < 30.0 * group.spread:
                    return best
                far, misses = True, 0
            continue
        end = grid.ends[index]
        piece, side = pieces[end["piece"]], end["side"]
        marks[end["piece"]] = attempt
        slot = group.head + 1 if at_head else group.tail - 1
        members[slot, PIECE_INDEX], members[slot, HEAD_SIDE] = end["piece"], 1 - side if at_head else side
        larger = extended(group, pieces, members, at_head)
        allowed = allowed_error(larger)
        limit = allowed if phase == STRICT else max(allowed, exploring_error(larger, phase))
        if abs(larger.turn) < MAX_TURN and holds_together(larger, group, piece, limit):
            group = larger
            if is_lumpy_rim(group) if phase == LUMPY else group.error < allowed and is_convincing(group):
                best = group
            elif group.gaps > 0.8 * group.length:
                return best
            far, at_head, misses = False, not at_head, 0
        elif far:
            refusals += 1
            if refusals > 2.0:
                return best


@kernel
def join_pieces(
    points: Array, pieces: Array, order: Array, chains: Array, grid: Grid, least_evidence: float, grey_range: float, most_rise: float, size: tuple[int, int],
    marks: Array, members: Array, outlines: Array, spans: Array, room: int, progress: Array,
) -> int:  # fmt: skip
    """Fill `outlines` and their `spans` of edge points. Returns the number of stations, at most `room`.

    `progress` counts the finished outlines, so that other threads can measure them meanwhile.

    `marks` must be zero; `members` has room for all pieces on either side of its middle.
    """
    fill_grid(grid, pieces, order)
    attempt = count = published = span_count = station_count = 0
    for seed in order:
        piece = pieces[seed]
        if marks[seed] == TAKEN or is_corner(piece):
            continue
        if piece["length"] ** 2 * piece["slope"] < 2.2**2 * grey_range and not chains[piece["chain"], CLOSED]:
            continue
        middle = len(members) // 2
        members[middle, PIECE_INDEX], members[middle, HEAD_SIDE] = seed, 1
        group = group_of(piece, middle)
        for phase in range(0 if piece["whole"] else PHASES):
            if phase == STRICT or is_worth_exploring(group, phase):
                attempt += 1
                group = _grow(group, phase, grid, pieces, members, marks, attempt)
        joined = members[group.tail : group.head + 1]
        _mark(joined, marks, np.int64(TAKEN))
        ends = (
            follow(group, points, pieces, joined[0, PIECE_INDEX], 1 - joined[0, HEAD_SIDE], chains, marks),
            follow(group, points, pieces, joined[-1, PIECE_INDEX], joined[-1, HEAD_SIDE], chains, marks),
        )
        if is_reportable(
            group,
            ends[0].on_curve + ends[1].on_curve,
            pieces,
            joined,
            chains,
            least_evidence,
            grey_range,
            most_rise,
        ):
            outline = outlines[count]
            outline["first_span"], outline["first"] = span_count, station_count
            write_outline(group, ends, size, pieces, joined, chains, marks, outline, spans[span_count:])
            outline["shift"] = take_twin(group, grid, pieces, joined, marks)
            if station_count + outline["count"] <= room:
                span_count, station_count = (
                    span_count + outline["span_count"],
                    station_count + outline["count"],
                )
                count += 1
                published = publish(progress, count, published, outline["count"] > 256)
        else:
            _mark(joined, marks, attempt)
    publish(progress, count, published, True)
    return station_count
