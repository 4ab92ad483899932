"""Whether a group is a shape at all, or noise, texture or an artefact.

Lengths without a unit are in spreads.
"""

import math
from typing import NamedTuple

from edgefit.geometry.columns import CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    inline,
    inner,
)
from edgefit.kernels.detection.chains import CLOSED
from edgefit.kernels.detection.groups import PIECE_INDEX, Group, size_of
from edgefit.kernels.detection.tolerances import recognisable_error
from edgefit.kernels.moments import algebraic_line

# Shorter shapes cannot be told from the blur of a corner; a fillet is vouched for by its two tangents.
MIN_LINE, MIN_FILLET, MIN_ARC, MIN_CONIC = 6.0, 6.0, 13.0, 30.0
# Without them it needs this radius, as a blurred corner has 2.5 and a speck less; and this turn, radians.
MIN_FILLET_RADIUS, MIN_FILLET_TURN = 4.5, 1.1
# Px. The peaks round a speck of no size lie at a radius of 1.5, and beside a dash at 1.2.
MIN_ROUND_SIZE, MIN_ROUND_WIDTH = 2.4, 1.25
CURVE_EVIDENCE = 3.75  # noise finds a curve more easily than a line
# A line in clutter needs length · sqrt(slope / range) of this many px, and more by this per px of its rms.
MIN_SALIENCE, SALIENCE_PER_RMS = 1.8, 5.5
MIN_SEED_SALIENCE = 2.2  # the longest piece of a salient line has this much
CRISP_JITTERS, CRISP_RMS = 3.0, 0.05  # the outline of a part, as opposed to that of a blob of texture
SPECK_LENGTH, SPECK_RMS = 8.5, 0.025  # the flank of a speck on a part is this short, and less straight
SPECK_NEIGHBOUR = 2.5  # it lies beside a piece this many times as long, as the side of a tooth does not
# A rim's halo or shadow line rises against the larger step beside it. So does the hole of a small ring.
MIN_CURVE_RISE, SMALL_HOLE = -0.4, 6.0  # slopes; px


class Limits(NamedTuple):
    evidence: float  # the sum of squared slopes that noise does not reach
    grey_range: float
    true_noise_share: float  # of the estimated variance; the rest is texture
    rise: float  # in slopes; with more, an edge is a ripple beside a larger step, or on a wide one


@inline
def can_seed(piece: Record, chains: Array, limits: Limits) -> bool:
    salient = piece["length"] ** 2 * piece["slope"] >= MIN_SEED_SALIENCE**2 * limits.grey_range
    return salient or chains[piece["chain"], CLOSED] != 0


@inline
def _longest_neighbour(pieces: Array, index: int) -> float:
    longest = 0.0
    for other in range(max(index - 3, 0), min(index + 4, len(pieces))):
        longest = max(longest, pieces[other]["length"] * (pieces[other]["chain"] == pieces[index]["chain"]))
    return longest


@inline
def _is_clear_line(group: Group, length: float, on_long_side: bool, crisp: bool, limits: Limits) -> bool:
    needed = MIN_SALIENCE * (1 + SALIENCE_PER_RMS * math.sqrt(group.error))
    salient = length * math.sqrt(group.slope / limits.grey_range) > needed
    if (
        on_long_side
        and length < SPECK_LENGTH * group.spread
        and group.error > group.jitter_square + SPECK_RMS**2
    ):
        return False
    return length >= MIN_LINE * group.spread and (crisp or salient)


@inline
def _is_clear_curve(group: Group, length: float, lead: Record, crisp: bool, rise: float) -> bool:
    alone = group.head == group.tail
    if abs(group.turn) > 0.75 * math.tau or (alone and group.kind == ELLIPSE):
        large_enough = (
            size_of(group) > MIN_ROUND_SIZE and algebraic_line(group.moments)[1] > MIN_ROUND_WIDTH**2
        )
    else:
        tangent = lead["smooth"][0] and lead["smooth"][1]
        wide = MIN_FILLET_TURN < abs(group.turn) < length / (MIN_FILLET_RADIUS * group.spread)
        fillet = tangent or (crisp and wide)
        large_enough = (
            length >= (MIN_CONIC if group.kind == CONIC else MIN_FILLET if fillet else MIN_ARC) * group.spread
        )
    small_hole = alone and abs(group.turn) > math.pi and size_of(group) < SMALL_HOLE
    fits = lead["whole"] or not alone or group.error < recognisable_error(group)
    return large_enough and fits and (rise > MIN_CURVE_RISE or small_hole)


@inner
def is_reportable(
    group: Group, beyond: int, pieces: Array, members: Array, chains: Array, limits: Limits
) -> bool:
    """`beyond` is how many more points lie on the shape past its pieces."""
    evidence = slope = rise = 0.0
    for slot in range(len(members)):
        piece = pieces[members[slot, PIECE_INDEX]]
        evidence += piece["count"] * piece["slope"] ** 2
        slope, rise = slope + piece["count"] * piece["slope"], rise + piece["count"] * piece["rise"]
    length, lead = group.length + group.gaps + beyond, pieces[members[0, PIECE_INDEX]]
    if abs(rise) > limits.rise * slope:
        return False
    in_loop = chains[lead["chain"], CLOSED] != 0
    crisp = in_loop and group.error < CRISP_JITTERS * group.jitter_square + CRISP_RMS**2
    if group.kind == LINE:
        on_long_side = (
            in_loop and _longest_neighbour(pieces, members[0, PIECE_INDEX]) > SPECK_NEIGHBOUR * length
        )
        return evidence > limits.evidence and _is_clear_line(group, length, on_long_side, crisp, limits)
    return evidence > CURVE_EVIDENCE * limits.evidence and _is_clear_curve(
        group, length, lead, crisp, rise / slope
    )
