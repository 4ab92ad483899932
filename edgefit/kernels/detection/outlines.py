"""What a finished group hands on: its rough curve, its ends, and which edge points belong to it."""

import math

import numpy as np

from edgefit.geometry.columns import LINE
from edgefit.kernels.compiler import Array, inline, inner
from edgefit.kernels.detection.chains import CLOSED, COUNT, FIRST
from edgefit.kernels.detection.groups import HEAD_SIDE, PIECE_INDEX, TAKEN, Group
from edgefit.kernels.moments import CONIC_COUNT, store

OUTLINE = np.dtype(
    [
        ("curve", np.float64, (CONIC_COUNT,)),
        ("x", np.float64, (2,)),  # start and end; arcs run from +x towards +y
        ("y", np.float64, (2,)),
        ("spread", np.float64),
        ("excess", np.float64),  # rms distance of the points that noise does not explain, px
        ("widening", np.float64),  # of the variance, for errors that all its stations share
        ("kind", np.int64),
        ("closed", np.int64),
        ("unfitted", np.int64),  # the curve and the ends are still to be taken from its one span
        ("first_span", np.int64),
        ("span_count", np.int64),
        ("first", np.int64),  # of its stations
        ("count", np.int64),
    ]
)
# Edge points first, first + step, ...; those that are not trusted are reported but not fitted.
SPAN = np.dtype([("first", np.int32), ("count", np.int32), ("step", np.int32), ("trusted", np.int32)])
SPANS_PER_PIECE = 3


@inner
def is_reportable(group: Group, pieces: Array, members: Array, least_evidence: float) -> bool:
    """Whether the group is long enough to have a shape, and too strong to be noise."""
    evidence = 0.0
    for slot in range(len(members)):
        piece = pieces[members[slot, PIECE_INDEX]]
        evidence += piece["count"] * piece["slope"] ** 2
    seed = pieces[members[0, PIECE_INDEX]]
    if group.kind == LINE:
        shortest = 9.0
    elif seed["whole"] or abs(group.turn) > 1.5 * math.pi or (seed["smooth"][0] and seed["smooth"][1]):
        shortest = 0.0
    else:
        shortest = 13.0
    long_enough = group.length + group.gaps >= shortest * group.spread
    return long_enough and evidence > least_evidence


@inline
def _points_between(before: Array, after: Array, side: int, chains: Array) -> tuple[int, int]:
    """The first index and the number of points that a chain has between two of its pieces, or -1."""
    if before["chain"] != after["chain"]:
        return 0, -1
    earlier, later = (before, after) if side else (after, before)
    first = np.int64(earlier["first"] + earlier["count"])
    count = later["first"] - first
    if count < 0 and chains[before["chain"], CLOSED]:
        count += chains[before["chain"], COUNT]
    return first, count


@inner
def _swallow(pieces: Array, index: int, first: int, count: int, chains: Array, marks: Array) -> None:
    """Take the pieces of a bump, which lie near piece `index` in the list, so that they are no shapes."""
    chain = pieces[index]["chain"]
    for step in (-1, 1):
        other = index + step
        while 0 <= other < len(pieces) and pieces[other]["chain"] == chain:
            if (pieces[other]["first"] - first) % chains[chain, COUNT] >= count:
                break
            marks[other] = TAKEN
            other += step


@inline
def _add_span(spans: Array, outline: Array, first: int, count: int, forward: bool, trusted: bool) -> None:
    if count > 0:
        span = spans[outline["span_count"]]
        span["first"], span["step"] = (first, 1) if forward else (first + count - 1, -1)
        span["count"], span["trusted"] = count, trusted
        outline["span_count"] += 1
        outline["count"] += count


@inner
def write_outline(
    group: Group, pieces: Array, members: Array, chains: Array, marks: Array, outline: Array, spans: Array
) -> None:
    count = len(members)
    backwards = group.kind != LINE and group.turn < 0
    for end in range(2):
        member = members[count - 1 if end else 0]
        piece, side = pieces[member[PIECE_INDEX]], member[HEAD_SIDE] if end else 1 - member[HEAD_SIDE]
        outline["x"][end ^ backwards], outline["y"][end ^ backwards] = piece["x"][side], piece["y"][side]
    opening = math.hypot(outline["x"][1] - outline["x"][0], outline["y"][1] - outline["y"][0])
    closed = abs(group.turn) > 1.4 * math.pi and opening < max(9.0 * group.spread, 0.08 * group.length)
    store(outline["curve"], group.curve)
    outline["kind"], outline["closed"], outline["spread"] = group.kind, closed, group.spread
    outline["excess"] = math.sqrt(max(group.error - 2 * group.jitter_square, 0.0))
    outline["span_count"] = outline["count"] = outline["unfitted"] = 0
    longest_bump = 20.0 * group.spread
    for position in range(count):
        slot = count - 1 - position if backwards else position
        index = members[slot, PIECE_INDEX]
        piece, forward = pieces[index], members[slot, HEAD_SIDE] != backwards
        # Leave out the points that a corner or a neighbour disturbs: the start, then the end of the piece.
        trim_start = trim_end = bump_first = bump_count = 0
        for side in range(0 if piece["whole"] else 2):
            neighbour_slot = slot + (1 if side == members[slot, HEAD_SIDE] else -1)
            first, between = 0, -1
            if closed or 0 <= neighbour_slot < count:
                neighbour = members[neighbour_slot % count, PIECE_INDEX]
                first, between = _points_between(piece, pieces[neighbour], side, chains)
            if 0 < between < longest_bump:
                _swallow(pieces, index, first, between, chains, marks)
                if side == forward:
                    bump_first, bump_count = first, between
            margin = 0.0 if between == 0 else 0.5 if piece["smooth"][side] else 2.0
            trim = min(int(margin * piece["spread"] + 0.5), (piece["count"] - 3) // 3)
            trim_start, trim_end = (trim_start, trim) if side else (trim, trim_end)
        _add_span(
            spans, outline, piece["first"] + trim_start, piece["count"] - trim_start - trim_end, forward, True
        )
        chain_first, chain_count = chains[piece["chain"], FIRST], chains[piece["chain"], COUNT]
        before_seam = min(bump_count, chain_first + chain_count - bump_first)
        for part in range(2):
            if part == forward:
                _add_span(spans, outline, chain_first, bump_count - before_seam, forward, False)
            else:
                _add_span(spans, outline, bump_first, before_seam, forward, False)
