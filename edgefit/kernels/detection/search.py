"""The search for the piece that carries a group on. Lengths without a unit are in spreads."""

import math

from edgefit.geometry.columns import LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    inline,
    inner,
    unsigned,
)
from edgefit.kernels.detection.grid import Grid, cell_of
from edgefit.kernels.detection.groups import HEAD_SIDE, PIECE_INDEX, Group, end_of, size_of
from edgefit.kernels.moments import distance_and_normal

MAX_OVERLAP = 3.0  # px by which two pieces of one edge may pass each other
NEAR_REACH = 10.0  # across a speck of dirt
LINE_REACH, LINE_REACH_SHARE = 3.0, 0.07  # and a share of the line's length
FAR_REACH_SIZES = 3.0  # across an occlusion, though no further than the group is long

# How far off the curve the next end may lie, in px for a line, and per px of gap.
# Then how well it must point along the curve.
LINE_OFFSET, LINE_OFFSET_PER_GAP, LINE_COSINE = 1.0, 0.05, 0.93
ARC_OFFSET, ARC_OFFSET_PER_GAP, ARC_COSINE = 1.3, 0.15, 0.85
LUMPY_OFFSET = 3.5
KINK_GAP, KINK_COSINE = 5.0, 0.5  # the tip of a small ellipse is lost between two pieces
END_COSINE = 0.75
LINE_FACING = 0.85  # between the directions of the two ends; only a quick first test
MIRROR_SHARE, MIRROR_SLACK = 0.4, 5.0  # of the gap, and px; an arc meets its chord at equal angles
MAX_COUNTER_TURN = 0.3  # radians against the group's bend
MAX_FLIP_GAP = 5.0  # px; a line's brighter side changes only where another edge meets it
MIN_SLOPE_SHARE, MIN_LUMPY_SLOPE_SHARE = 0.15, 0.35  # a far fainter piece is noise or texture

# The longest gap: px plus a share of the piece's length. Collinear edges in streets and rooms are mostly
# different things, so lines bridge little, unless their chain runs on or noise may have broken it.
ARC_GAP, ARC_GAP_SHARE = 6.0, 2.0
BUMP_GAP, BUMP_GAP_SHARE = 3.0, 0.5
LINE_GAP_SPREADS, LINE_GAP_JITTERS, LINE_GAP_SHARE = 1.6, 14.0, 0.045


@inline
def reach_of(group: Group, far: bool) -> float:
    near = NEAR_REACH * group.spread
    if group.kind == LINE:
        return min(LINE_REACH * group.spread + LINE_REACH_SHARE * group.length, 2 * near)
    return near + far * min(group.length, FAR_REACH_SIZES * size_of(group))


@inline
def _longest_gap(group: Group, piece: Record, own_chain: int) -> float:
    if group.kind != LINE:
        return ARC_GAP + ARC_GAP_SHARE * piece["length"]
    if piece["chain"] == own_chain:
        return BUMP_GAP + BUMP_GAP_SHARE * piece["length"]
    broken = LINE_GAP_SPREADS * group.spread + LINE_GAP_JITTERS * math.sqrt(group.jitter_square)
    return broken + LINE_GAP_SHARE * min(piece["length"], group.length)


@inline
def _lies_on(group: Group, lumpy: bool, sense: float, end: Record, gap: float) -> bool:
    """Whether an end is near the group's curve, and points along it: that is sense · (ny, -nx)."""
    distance, normal_x, normal_y = distance_and_normal(group.curve, end["x"], end["y"])
    if group.kind == LINE:
        offset, least_cosine = LINE_OFFSET + LINE_OFFSET_PER_GAP * gap, LINE_COSINE
    else:
        offset = (LUMPY_OFFSET if lumpy else ARC_OFFSET) * group.spread + ARC_OFFSET_PER_GAP * gap
        least_cosine = KINK_COSINE if lumpy or gap < KINK_GAP * group.spread else ARC_COSINE
    cosine = sense * (end["in_x"] * normal_y - end["in_y"] * normal_x)
    return abs(distance) < offset + 2 * math.sqrt(group.jitter_square) and cosine > least_cosine


@inline
def leads_on(group: Group, pieces: Array, members: Array, at_head: bool) -> bool:
    """Whether the group's end points along its curve, unlike a fibre or a burr that leaves the rim."""
    x, y, out_x, out_y = end_of(pieces, members, group.head if at_head else group.tail, at_head)
    _, normal_x, normal_y = distance_and_normal(group.curve, x, y)
    return abs(out_x * normal_y - out_y * normal_x) > END_COSINE


@inner
def nearest_continuation(
    group: Group, lumpy: bool, at_head: bool, reach: float, grid: Grid, pieces: Array, members: Array,
    marks: Array, attempt: int,
) -> int:  # fmt: skip
    """The index in the grid of the nearest untried end that carries the curve on, or -1."""
    slot = group.head if at_head else group.tail
    x, y, out_x, out_y = end_of(pieces, members, slot, at_head)
    own_side = members[slot, HEAD_SIDE] if at_head else 1 - members[slot, HEAD_SIDE]
    own_chain = pieces[members[slot, PIECE_INDEX]]["chain"]
    _, normal_x, normal_y = distance_and_normal(group.curve, x, y)
    sense = math.copysign(1.0, out_x * normal_y - out_y * normal_x)
    bend, straight = math.copysign(1.0, group.turn if at_head else -group.turn), group.kind == LINE
    least_facing = LINE_FACING if straight else -2.0
    least_slope = (MIN_LUMPY_SLOPE_SHARE if lumpy else MIN_SLOPE_SHARE) * group.slope
    best, least = -1, reach * reach
    left, top = cell_of(grid, x - reach, y - reach)
    right, bottom = cell_of(grid, x + reach, y + reach)
    for row in range(top, bottom + 1):
        for index in range(
            grid.starts[row * grid.columns + left], grid.starts[row * grid.columns + right + 1]
        ):
            end = grid.ends[unsigned(index)]
            gap_x, gap_y = end["x"] - x, end["y"] - y
            gap_square = gap_x * gap_x + gap_y * gap_y
            ahead, onward = gap_x * out_x + gap_y * out_y, gap_x * end["in_x"] + gap_y * end["in_y"]
            facing = out_x * end["in_x"] + out_y * end["in_y"] > least_facing
            mirrored = (ahead - onward) ** 2 < MIRROR_SHARE**2 * gap_square + MIRROR_SLACK**2
            if (
                not (gap_square < least)
                & (ahead > -MAX_OVERLAP)
                & (onward > -MAX_OVERLAP)
                & facing
                & mirrored
            ):
                continue
            piece, gap = pieces[end["piece"]], math.sqrt(gap_square)
            if (
                marks[end["piece"]] >= attempt
                or not _lies_on(group, lumpy, sense, end, gap)
                or piece["whole"]
            ):
                continue
            bends_back = (
                not (straight or lumpy) and (1 - 2 * end["side"]) * piece["turn"] * bend < -MAX_COUNTER_TURN
            )
            flips = end["side"] == own_side and (lumpy or (straight and gap > MAX_FLIP_GAP))
            if (
                not (bends_back or flips)
                and piece["slope"] > least_slope
                and gap < _longest_gap(group, piece, own_chain)
            ):
                best, least = index, gap_square
    return best
