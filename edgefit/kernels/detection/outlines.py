"""What a finished group hands on: its rough curve, its ends, and which edge points belong to it."""

import math

import numpy as np

from edgefit.geometry.columns import CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import Array, inline, inner, stack
from edgefit.kernels.detection.chains import CLOSED, COUNT, FIRST
from edgefit.kernels.detection.dirt import Stretch, longest_bump, on_curve_tolerance, points_between, swallow
from edgefit.kernels.detection.groups import (
    HEAD_SIDE,
    PIECE_INDEX,
    Group,
    end_of,
    is_lumpy_rim,
    recognisable_error,
)
from edgefit.kernels.moments import CONIC_COUNT, algebraic_line, store, value_and_gradient

OUTLINE = np.dtype(
    [
        ("curve", np.float64, (CONIC_COUNT,)),
        ("x", np.float64, (2,)),  # start and end; arcs run from +x towards +y
        ("y", np.float64, (2,)),
        ("spread", np.float64),
        ("length", np.float64),  # of its pieces and the gaps between them
        ("scatter", np.float64),  # rms distance of its peaks from the curve, px
        ("tolerance", np.float64),  # doubtful points are fitted if they lie this near the curve
        ("shift", np.float64),  # from its points to the middle of a hairline, along the curve's gradient
        ("widening", np.float64),  # of the variance, for errors that all its stations share
        ("kind", np.int64),
        ("rough", np.int64),  # refinement would not narrow its error bars
        ("closed", np.int64),
        ("unfitted", np.int64),  # the curve and the ends are still to be taken from its one span
        ("first_span", np.int64),
        ("span_count", np.int64),
        ("first", np.int64),  # of its stations
        ("count", np.int64),
    ]
)
# Edge points first, first + step, ..., wrapping round within their chain.
SPAN = np.dtype(
    [(name, np.int32) for name in ("first", "count", "step", "trusted", "chain_first", "chain_count")]
)
SPANS_PER_PIECE = 3
BORDER_REACH = 4.0  # px


@inner
def is_reportable(
    group: Group,
    beyond: int,
    pieces: Array,
    members: Array,
    chains: Array,
    least_evidence: float,
    grey_range: float,
    most_rise: float,
) -> bool:
    """Whether the group is long enough to have a shape, and too strong to be noise."""
    evidence = slope = rise = 0.0
    for slot in range(len(members)):
        piece = pieces[members[slot, PIECE_INDEX]]
        evidence += piece["count"] * piece["slope"] ** 2
        slope, rise = slope + piece["count"] * piece["slope"], rise + piece["count"] * piece["rise"]
    length, seed = group.length + group.gaps + beyond, pieces[members[0, PIECE_INDEX]]
    if abs(rise) > most_rise * slope:  # a ripple beside a far larger step, left by sharpening or JPEG
        return False
    if group.kind == LINE:
        salient = (
            chains[seed["chain"], CLOSED] and group.error < 3.0 * group.jitter_square + 0.05**2
        ) or length * (group.slope / grey_range) ** 0.5 > 1.8 * (1 + 5.5 * math.sqrt(max(group.error, 0.0)))
        return length >= 6.0 * group.spread and evidence > least_evidence and salient
    size = math.sqrt(group.moments.xx + group.moments.yy)
    if seed["whole"] or abs(group.turn) > 1.5 * math.pi or (len(members) == 1 and group.kind == ELLIPSE):
        long_enough = size > 2.4 and algebraic_line(group.moments)[1] > 1.25**2
    else:
        long_enough = length >= (13.0 if group.kind < CONIC else 30.0) * group.spread or (
            seed["smooth"][0] and seed["smooth"][1] and length > 6.0 * group.spread
        )
    return (
        long_enough
        and evidence > 3.75 * least_evidence
        and (rise > -0.4 * slope or (len(members) == 1 and abs(group.turn) > 3 and size < 6.0))
        and (seed["whole"] or len(members) > 1 or group.error < recognisable_error(group))
    )


@inner
def _add_span(
    spans: Array, outline: Array, piece: Array, start: int, count: int, forward: bool, trusted: bool
) -> None:
    """`start` counts from the piece's first point, and may lie before it or beyond its last."""
    span = spans[outline["span_count"]]
    span["first"], span["step"] = (
        piece["first"] + (start if forward else start + count - 1),
        1 if forward else -1,
    )
    span["count"], span["trusted"] = count, trusted
    outline["span_count"] += count > 0
    outline["count"] += count


@inline
def _out_to_border(
    x: float, y: float, end: tuple[float, float, float, float], size: tuple[int, int]
) -> tuple[float, float]:
    """Peaks stop short of the image's border; an edge that runs into it is carried on to there."""
    _, _, out_x, out_y = end
    to_side = ((size[0] - 0.5 if out_x > 0 else -0.5) - x) / out_x if out_x else math.inf
    to_top = ((size[1] - 0.5 if out_y > 0 else -0.5) - y) / out_y if out_y else math.inf
    onward = min(to_side, to_top)
    return (x + onward * out_x, y + onward * out_y) if 0 < onward < BORDER_REACH else (x, y)


@inner
def write_outline(
    group: Group, ends: tuple[Stretch, Stretch], size: tuple[int, int], pieces: Array, members: Array, chains: Array, marks: Array,
    outline: Array, spans: Array,
) -> None:  # fmt: skip
    count = len(members)
    lead = pieces[members[0, PIECE_INDEX]]
    _, out_x, out_y = value_and_gradient(group.curve, lead["x"][0], lead["y"][0])
    clockwise = lead["tangent_x"][0] * out_y < lead["tangent_y"][0] * out_x
    backwards = group.kind != LINE and clockwise != members[0, HEAD_SIDE]
    for end in range(2):
        outline["x"][end ^ backwards], outline["y"][end ^ backwards] = _out_to_border(
            ends[end].x, ends[end].y, end_of(pieces, members, end * (count - 1), end == 1), size
        )
    length = group.length + group.gaps + 1.1 * (ends[0].count + ends[1].count)
    opening = math.sqrt((ends[0].x - ends[1].x) ** 2 + (ends[0].y - ends[1].y) ** 2)
    closed = length > 3 * opening and opening < max(
        9.0 * group.spread, (0.2 if is_lumpy_rim(group) else 0.08) * length
    )
    closed &= LINE < group.kind < CONIC and abs(group.turn) * length > 1.4 * math.pi * (
        group.length + group.gaps
    )
    store(outline["curve"], group.curve)
    outline["kind"], outline["closed"], outline["spread"] = group.kind, closed, group.spread
    outline["length"], outline["tolerance"] = length, on_curve_tolerance(group)
    isolated = abs(lead["rise"] / (math.sqrt(math.tau) * lead["spread"] * lead["slope"]) - 1) < 0.25
    outline["rough"] = (
        group.kind == LINE
        and not chains[lead["chain"], CLOSED]
        and group.error > 0.07**2 + (4.0 if isolated else 1.0) * group.jitter_square
    )
    outline["scatter"] = math.sqrt(max(group.error, 0.0))
    outline["span_count"] = outline["count"] = outline["unfitted"] = 0
    for position in range(count):
        slot = count - 1 - position if backwards else position
        index = members[slot, PIECE_INDEX]
        piece, forward = pieces[index], members[slot, HEAD_SIDE] != backwards
        # At its start, then its end: the points to leave out, and the doubtful ones to add beyond.
        trims, extras = stack(2, np.int64), stack(2, np.int64)
        for side in range(2):
            towards_head = side == members[slot, HEAD_SIDE]
            neighbour_slot = slot + (1 if towards_head else -1)
            inside = 0 <= neighbour_slot < count
            between = points_between(
                piece, pieces[members[neighbour_slot % count, PIECE_INDEX]], side, chains
            )
            if between < 0 or between > longest_bump(group) + 0.1 * length * closed or not (inside or closed):
                between = -1
            margin = 0.0 if between == 0 else 0.5 if piece["smooth"][side] else 1.6
            trims[side] = min(int(margin * piece["spread"] + 0.5), (piece["count"] - 3) // 3)
            extras[side] = (
                between * (side == forward)
                if between >= 0
                else 0
                if inside
                else ends[np.int64(towards_head)].count
            )
            if extras[side]:
                swallow(pieces, index, side, extras[side], chains, marks)
        for part in range(3):
            part = part if forward else 2 - part
            start = (-extras[0], trims[0], np.int64(piece["count"]))[part]
            many = (extras[0], piece["count"] - trims[0] - trims[1], extras[1])[part]
            spans[outline["span_count"]]["chain_first"] = chains[piece["chain"], FIRST]
            spans[outline["span_count"]]["chain_count"] = chains[piece["chain"], COUNT]
            _add_span(spans, outline, piece, start, many, forward, part == 1)
