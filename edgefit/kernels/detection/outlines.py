"""What a finished group hands on: its rough curve, its ends, and which edge points belong to it."""

import math

import numpy as np

from edgefit.geometry.columns import CONIC, LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    inline,
    inner,
    int64,
    stack,
)
from edgefit.kernels.detection.chains import CLOSED, COUNT, FIRST
from edgefit.kernels.detection.dirt import Stretch, longest_bump, on_curve_tolerance, points_between, swallow
from edgefit.kernels.detection.groups import HEAD_SIDE, PIECE_INDEX, Group, end_of
from edgefit.kernels.detection.tolerances import is_crisp, is_lumpy_rim
from edgefit.kernels.moments import CONIC_COUNT, store, value_and_gradient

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
        ("absorbed", np.int64),  # a later outline took it for a bump of its own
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
PX_PER_POINT = 1.1  # averaged over all directions
# An outline is whole if it turns this far and its opening is small: in spreads, or as a share of its length.
MIN_CLOSED_TURN, CLOSING_SPREADS, CLOSING_SHARE, LUMPY_CLOSING_SHARE = 0.7 * math.tau, 9.0, 0.08, 0.2
CORNER_MARGIN, TANGENT_MARGIN = 1.9, 0.9  # spreads of points at an end that the next edge disturbs
# A line is rough beyond this rms, px, and so many jitters²: more for a lone step, which refinement suits.
ROUGH_RMS, ROUGH_JITTERS, LONE_ROUGH_JITTERS = 0.06, 1.0, 4.0
LONE_STEP_SHARE = 0.25  # by which the wider rise of a lone step may differ from its contrast


@inline
def _out_to_border(
    end: Stretch, outward: tuple[float, float, float, float], size: tuple[int, int]
) -> tuple[float, float]:
    """Peaks stop short of the image's border; an edge that runs into it is carried on to there."""
    _, _, out_x, out_y = outward
    to_side = ((size[0] - 0.5 if out_x > 0 else -0.5) - end.x) / out_x if out_x else math.inf
    to_top = ((size[1] - 0.5 if out_y > 0 else -0.5) - end.y) / out_y if out_y else math.inf
    onward = min(to_side, to_top)
    onward = onward if 0 < onward < BORDER_REACH else 0.0
    return end.x + onward * out_x, end.y + onward * out_y


@inline
def _closable(group: Group, length: float) -> float:
    """The opening that may be damage. On an exact outline, more than dirt is a flat or a keyway."""
    opening = (LUMPY_CLOSING_SHARE if is_lumpy_rim(group) else CLOSING_SHARE) * length
    return min(opening, longest_bump(group)) if is_crisp(group) else opening


@inline
def _is_closed(group: Group, ends: tuple[Stretch, Stretch], length: float) -> bool:
    opening = math.sqrt((ends[0].x - ends[1].x) ** 2 + (ends[0].y - ends[1].y) ** 2)
    small = opening < min(max(CLOSING_SPREADS * group.spread, _closable(group, length)), length / 3)
    turn = abs(group.turn) * length / (group.length + group.gaps)
    return LINE < group.kind < CONIC and small and turn > MIN_CLOSED_TURN


@inline
def _is_rough_line(group: Group, lead: Record, chains: Array, true_noise_share: float) -> bool:
    contrast = math.sqrt(math.tau) * lead["spread"] * lead["slope"]
    jitters = LONE_ROUGH_JITTERS if abs(lead["rise"] / contrast - 1) < LONE_STEP_SHARE else ROUGH_JITTERS
    rough = group.error > ROUGH_RMS**2 + jitters * true_noise_share * group.jitter_square
    return rough and group.kind == LINE and not chains[lead["chain"], CLOSED]


@inner
def write_outline(
    group: Group, ends: tuple[Stretch, Stretch], size: tuple[int, int], pieces: Array, members: Array,
    chains: Array, true_noise_share: float, outline: Record,
) -> bool:  # fmt: skip
    """Returns whether the outline runs from the group's head to its tail."""
    lead = pieces[members[0, PIECE_INDEX]]
    _, out_x, out_y = value_and_gradient(group.curve, lead["x"][0], lead["y"][0])
    clockwise = lead["tangent_x"][0] * out_y < lead["tangent_y"][0] * out_x
    backwards = group.kind != LINE and clockwise != members[0, HEAD_SIDE]
    for end in range(2):
        outward = end_of(pieces, members, end * (len(members) - 1), end == 1)
        outline["x"][end ^ backwards], outline["y"][end ^ backwards] = _out_to_border(
            ends[end], outward, size
        )
    length = group.length + group.gaps + PX_PER_POINT * (ends[0].steps + ends[1].steps)
    store(outline["curve"], group.curve)
    outline["kind"], outline["spread"], outline["length"] = group.kind, group.spread, length
    outline["closed"], outline["rough"] = (
        _is_closed(group, ends, length),
        _is_rough_line(group, lead, chains, true_noise_share),
    )
    outline["scatter"], outline["tolerance"] = math.sqrt(group.error), on_curve_tolerance(group)
    outline["span_count"] = outline["count"] = outline["unfitted"] = outline["absorbed"] = 0
    return backwards


@inner
def write_spans(
    group: Group, ends: tuple[Stretch, Stretch], backwards: bool, pieces: Array, members: Array,
    chains: Array, marks: Array, outlines: Array, spans: Array,
) -> None:  # fmt: skip
    """List the last outline's points in order: those of its pieces and, as doubtful, those of bumps."""
    outline = outlines[-1]
    count, closed = len(members), outline["closed"] != 0
    longest = longest_bump(group) + _closable(group, outline["length"]) * closed
    trims, extras = stack(2, np.int64), stack(2, np.int64)  # points left out at each side, and added beyond
    for position in range(count):
        slot = count - 1 - position if backwards else position
        index = members[slot, PIECE_INDEX]
        piece, forward = pieces[index], members[slot, HEAD_SIDE] != backwards
        for side in range(2):
            towards_head = int64(side == members[slot, HEAD_SIDE])
            neighbour = slot + 2 * towards_head - 1
            is_outer = not 0 <= neighbour < count
            between = points_between(piece, pieces[members[neighbour % count, PIECE_INDEX]], side, chains)
            if 0 <= between <= longest and (closed or not is_outer):
                extras[side] = between * (side == forward)  # the piece before a bump lists it
            else:
                between, extras[side] = -1, ends[towards_head].steps * is_outer
            margin = 0.0 if between == 0 else TANGENT_MARGIN if piece["smooth"][side] else CORNER_MARGIN
            trims[side] = min(int(margin * piece["spread"] + 0.5), (piece["count"] - 3) // 3)
            if extras[side]:
                swallow(pieces, index, side, extras[side], chains, marks, outlines)
        starts = (-extras[0], trims[0], int64(piece["count"]))
        sizes = (extras[0], piece["count"] - trims[0] - trims[1], extras[1])
        for step in range(SPANS_PER_PIECE):
            part, span = step if forward else 2 - step, spans[outline["span_count"]]
            span["first"] = piece["first"] + starts[part] + (0 if forward else sizes[part] - 1)
            span["count"], span["step"], span["trusted"] = sizes[part], 1 if forward else -1, part == 1
            span["chain_first"], span["chain_count"] = (
                chains[piece["chain"], FIRST],
                chains[piece["chain"], COUNT],
            )
            outline["span_count"] += sizes[part] > 0
            outline["count"] += sizes[part]
