"""Pieces joined into shapes, along their chains and across gaps.

Each seed, the most telling first, grows at both ends by the nearest piece that continues it.
"""

import math

from edgefit.kernels.atomic import publish
from edgefit.kernels.compiler import (
    Array,
    flag,
    inline,
    inner,
    int64,
    kernel,
)
from edgefit.kernels.detection.dirt import follow
from edgefit.kernels.detection.duplicates import take_duplicates
from edgefit.kernels.detection.grid import Grid, fill_grid
from edgefit.kernels.detection.groups import HEAD_SIDE, PIECE_INDEX, TAKEN, Group, extended, group_of
from edgefit.kernels.detection.outlines import write_outline, write_spans
from edgefit.kernels.detection.pieces import is_corner
from edgefit.kernels.detection.search import leads_on, nearest_continuation, reach_of
from edgefit.kernels.detection.significance import Limits, can_seed, is_reportable
from edgefit.kernels.detection.tolerances import (
    EXPLORING,
    LUMPY,
    PHASES,
    allowed_error,
    holds_together,
    hopeful_error,
    is_convincing,
    is_lumpy_rim,
    is_worth_growing,
)

MAX_TURN = math.tau + 0.6  # once round, and what the ends' directions may be off
MIN_FAR_LENGTH = 30.0  # spreads; a shorter arc does not predict the curve across an occlusion
# In clutter there is always another candidate. Give up after this many, or with this share of gaps.
MAX_FAR_REFUSALS, MAX_GAP_SHARE = 2, 0.8
LARGE_OUTLINE = 256  # stations; worth telling the other threads of at once


@inline
def _mark(members: Array, marks: Array, mark: int) -> None:
    for slot in range(len(members)):
        marks[members[slot, PIECE_INDEX]] = mark


@inner
def _grow(
    group: Group, phase: int, grid: Grid, pieces: Array, members: Array, marks: Array, attempt: int
) -> Group:
    """The largest convincing group on the way from this one."""
    best = group
    _mark(members[group.tail : group.head + 1], marks, attempt)
    far, at_head, misses, refusals = flag(False), flag(True), 0, 0
    while refusals <= MAX_FAR_REFUSALS:
        reach = reach_of(group, far)
        index = nearest_continuation(
            group, phase == LUMPY, at_head, reach, grid, pieces, members, marks, attempt
        )
        if index < 0:
            at_head, misses = not at_head, misses + 1
            if misses == 2:
                if far or phase != EXPLORING or group.length < MIN_FAR_LENGTH * group.spread:
                    break
                far, misses = True, 0
            continue
        end, slot = grid.ends[index], group.head + 1 if at_head else group.tail - 1
        marks[end["piece"]] = attempt
        members[slot, PIECE_INDEX], members[slot, HEAD_SIDE] = end["piece"], end["side"] != at_head
        larger = extended(group, pieces, members, at_head)
        allowed = allowed_error(larger)
        limit = max(allowed, hopeful_error(larger, phase))
        fits = abs(larger.turn) < MAX_TURN and holds_together(larger, group, pieces[end["piece"]], limit)
        if not (fits and leads_on(larger, pieces, members, at_head)):
            refusals += far
            continue
        group = larger
        if is_lumpy_rim(group) if phase == LUMPY else group.error < allowed and is_convincing(group):
            best = group
        elif group.gaps > MAX_GAP_SHARE * group.length:
            break
        far, at_head, misses = False, not at_head, 0
    return best


@kernel
def join_pieces(
    points: Array, pieces: Array, order: Array, chains: Array, grid: Grid, limits: Limits,
    size: tuple[int, int], marks: Array, members: Array, outlines: Array, spans: Array,
    room: int, progress: Array,
) -> int:  # fmt: skip
    """Fill `outlines` and their `spans` of edge points. Returns the number of stations, at most `room`.

    `progress` counts the finished outlines, so that other threads can measure them meanwhile.
    `marks` must be zero; `members` has room for all pieces on either side of its middle.
    """
    fill_grid(grid, pieces, order)
    attempt = count = published = span_count = station_count = int64(0)
    middle = len(members) // 2
    for seed in order:
        piece = pieces[seed]
        if marks[seed] >= TAKEN or is_corner(piece) or not can_seed(piece, chains, limits):
            continue
        members[middle, PIECE_INDEX], members[middle, HEAD_SIDE] = seed, 1
        group = group_of(piece, middle)
        for phase in range(0 if piece["whole"] else PHASES):
            if is_worth_growing(group, phase):
                attempt += 1
                group = _grow(group, phase, grid, pieces, members, marks, attempt)
        joined = members[group.tail : group.head + 1]
        _mark(joined, marks, TAKEN + count)
        ends = (
            follow(group, points, pieces, joined[0, PIECE_INDEX], 1 - joined[0, HEAD_SIDE], chains, marks),
            follow(group, points, pieces, joined[-1, PIECE_INDEX], joined[-1, HEAD_SIDE], chains, marks),
        )
        if not is_reportable(group, ends[0].on_curve + ends[1].on_curve, pieces, joined, chains, limits):
            _mark(joined, marks, attempt)
            continue
        outline = outlines[count]
        outline["first_span"], outline["first"] = span_count, station_count
        backwards = write_outline(group, ends, size, pieces, joined, chains, limits.true_noise_share, outline)
        write_spans(
            group, ends, backwards, pieces, joined, chains, marks, outlines[: count + 1], spans[span_count:]
        )
        outline["shift"] = take_duplicates(group, grid, pieces, joined, marks, TAKEN + count)
        if station_count + outline["count"] <= room:
            span_count, station_count = span_count + outline["span_count"], station_count + outline["count"]
            count += 1
            published = publish(progress, count, published, outline["count"] > LARGE_OUTLINE)
    publish(progress, count, published, flag(True))
    return station_count
