"""The rules that say whether a group of pieces is one shape.

Errors are mean squared distances, px². Lengths without a unit are in spreads, and turns in radians.
"""

import math

from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import (
    Record,
    inline,
    inner,
)
from edgefit.kernels.detection.choice import EXACT_RMS, ROUND_SHARE, peak_bias
from edgefit.kernels.detection.groups import Group, covered_share, seen_share, size_of
from edgefit.kernels.moments import load_moments, mean_square_distance

# A seed grows in up to three phases: by what fits at once; by what may fit once more is seen, also
# across wide gaps; and by whatever closes a chipped or worn rim.
STRICT, EXPLORING, LUMPY = range(3)
PHASES = 3

NOISE_MARGIN = 1.5  # chance raises the error of a few dozen points this much
SURE_NOISE_MARGIN = 2.5  # and together with the error of the jitter itself, this much
PART_MARGIN = 4.0  # one piece may lie twice as far off as the whole
DECIDED_SHARE = 0.4  # of a turn; an outline that is exact this far has no form error to allow for

# A straight edge of a real thing wanders by this rms, px; more where its pieces are rough, or it is long.
LINE_RMS, MAX_LINE_RMS, LINE_ROUGHNESS_GAIN, LINE_SIZE_SHARE = 0.2, 0.35, 6.0, 0.0035
EXACT_LINE_RMS = 0.1
# Roughness within pieces grows this much over a whole round outline, and further as it closes.
ARC_ROUGHNESS_GAIN, CLOSED_ROUGHNESS_GAIN = 12.0, 30.0
# Rms over size. Things that people call round are 1.5% out of round; a large closed outline up to 4.5%.
FORM_SHARE, CLOSED_FORM_SHARE = 0.015, 0.03
MAX_FORM_RMS, FORM_PER_ROUGHNESS = 1.3, 12.0  # a few crisp arcs that miss a circle are no circle
LARGE_SIZE = 10.0  # smaller than this, a letter or a polygon passes for round too easily
EXPLORING_RMS = 0.27

MIN_EXPLORING_TURN, MIN_EXPLORING_LENGTH = 0.7, 15.0  # a flatter or shorter arc predicts nothing
LONG_ARC = 28.0  # beyond this length, less turn will do
MIN_LUMPY_TURN, MAX_LUMPY_TURN, MIN_LUMPY_LENGTH = 1.3, 5.8, 22.0
# A lumpy rim is this far out of round at most: as a share of its size, and in spreads.
LUMPY_SHARE, MAX_LUMPY_RMS = 0.065, 1.6
# It has many rough pieces and few straight ones, unlike a slot, a polygon or a shaft with a flat.
MIN_LUMPY_PIECES, MIN_LUMPY_ROUGHNESS, MIN_LUMPY_SEEN, MAX_LUMPY_STRAIGHT = 4, 0.035, 0.75, 0.25

# The more parameters, the more of the curve must be there.
MIN_COVERED, MIN_ELLIPSE_COVERED, MIN_CONIC_COVERED = 0.55, 0.68, 0.85
MIN_CONIC_TURN, MIN_LONG_CONIC_TURN, LONG_CONIC = 1.3, 0.7, 100.0
SHORT_ARC, MAX_SHORT_ARC_GAPS = 60.0, 0.2  # any few scraps of texture lie on some small circle


@inline
def _roughness(group: Group) -> float:
    """The error within the pieces that noise does not explain."""
    return max(group.piece_error - NOISE_MARGIN * group.jitter_square, 0.0)


@inline
def _crisp_error(group: Group) -> float:
    return SURE_NOISE_MARGIN * group.jitter_square + peak_bias(group.spread) ** 2


@inline
def is_crisp(group: Group) -> bool:
    """Whether it follows its shape as exactly as peaks can."""
    return group.error < _crisp_error(group)


@inline
def _is_large(group: Group) -> bool:
    return size_of(group) > LARGE_SIZE * group.spread


@inline
def recognisable_error(group: Group) -> float:
    """Beyond this a curve does not look like its shape, however rough the edge."""
    share = FORM_SHARE + CLOSED_FORM_SHARE * seen_share(group) ** 6 * _is_large(group)
    rms = share * size_of(group) + 0.5 * peak_bias(group.spread)
    return rms * rms + SURE_NOISE_MARGIN * group.jitter_square


@inner
def allowed_error(group: Group) -> float:
    """How far the pieces may lie from one shape and still be that shape.

    Noise is allowed as it is. An edge that is rough within its pieces is rougher still as a whole,
    and the more of a round outline is seen, the less likely it is round by chance.
    """
    roughness, size = _roughness(group), size_of(group)
    allowed = NOISE_MARGIN * max(group.piece_error, group.jitter_square) + peak_bias(group.spread) ** 2
    if group.kind == LINE:
        if group.piece_error < EXACT_RMS**2:  # a step or a kink between exact lines is meant
            return allowed + EXACT_LINE_RMS**2
        wander = min(LINE_RMS**2 + LINE_ROUGHNESS_GAIN * roughness, MAX_LINE_RMS**2)
        return allowed + wander + (LINE_SIZE_SHARE * size) ** 2
    seen, curved = seen_share(group), 1 - group.straight / group.length
    if group.kind != CIRCLE:
        # A conic mimics a line that runs into an arc, so the more is straight, the better it must fit.
        trust = max(curved, seen) ** 2
        allowed, roughness = group.piece_error + trust * (allowed - group.piece_error), trust * roughness
    if group.kind == CONIC:
        return allowed
    out_of_round = min(FORM_SHARE * size, MAX_FORM_RMS * group.spread)
    if group.head - group.tail + 1 < MIN_LUMPY_PIECES:
        out_of_round = min(out_of_round, FORM_PER_ROUGHNESS * math.sqrt(roughness))
    form = ROUND_SHARE * size * (group.kind == CIRCLE) + out_of_round * (seen * curved) ** 2
    gain = 1 + ARC_ROUGHNESS_GAIN * seen**2 + CLOSED_ROUGHNESS_GAIN * seen**6 * curved
    return min(allowed + gain * roughness + form * form, recognisable_error(group))


@inline
def is_worth_growing(group: Group, phase: int) -> bool:
    turn, length = abs(group.turn) * (group.kind != LINE), group.length / group.spread
    if phase == EXPLORING:
        return length > MIN_EXPLORING_LENGTH and turn > MIN_EXPLORING_TURN * min(LONG_ARC / length, 1.0)
    return phase == STRICT or (MIN_LUMPY_TURN < turn < MAX_LUMPY_TURN and length > MIN_LUMPY_LENGTH)


@inline
def hopeful_error(group: Group, phase: int) -> float:
    """The error up to which a round outline is followed, in the hope that more of it will justify it."""
    if phase == LUMPY:
        return min(LUMPY_SHARE * size_of(group), MAX_LUMPY_RMS * group.spread) ** 2
    if phase == EXPLORING:
        return (EXPLORING_RMS * group.spread + FORM_SHARE * size_of(group)) ** 2 + 2 * group.jitter_square
    return 0.0


@inline
def is_lumpy_rim(group: Group) -> bool:
    return (
        LINE < group.kind < CONIC
        and _is_large(group)
        and group.head - group.tail + 1 >= MIN_LUMPY_PIECES
        and group.piece_error > SURE_NOISE_MARGIN * group.jitter_square + MIN_LUMPY_ROUGHNESS**2
        and seen_share(group) > MIN_LUMPY_SEEN
        and group.sides < MAX_LUMPY_STRAIGHT * group.length
    )


@inline
def holds_together(group: Group, before: Group, piece: Record, limit: float) -> bool:
    """Whether the whole is within `limit`, and neither the new piece nor the rest hides behind the other."""
    part_limit = PART_MARGIN * limit
    if seen_share(before) > DECIDED_SHARE and is_crisp(before):
        part_limit = PART_MARGIN * _crisp_error(before)
    return (
        group.error < limit
        and mean_square_distance(group.curve, load_moments(piece["moments"])) < part_limit + piece["error"]
        and mean_square_distance(group.curve, before.moments) < part_limit + before.error
    )


@inline
def is_convincing(group: Group) -> bool:
    """Whether enough of the shape is seen for the freedom that its kind has."""
    covered, turn, length = covered_share(group), abs(group.turn), group.length / group.spread
    if group.kind != LINE and length < SHORT_ARC and group.gaps > MAX_SHORT_ARC_GAPS * group.length:
        return False
    if group.kind < ELLIPSE:
        return covered > MIN_COVERED
    if group.straight > 0 and group.head - group.tail == 1 and turn < 0.75 * math.tau:
        return False  # a line and an arc are as simple as one conic
    if group.kind == ELLIPSE:
        return turn > MIN_CONIC_TURN and covered > MIN_ELLIPSE_COVERED
    return (
        turn > (MIN_CONIC_TURN if length < LONG_CONIC else MIN_LONG_CONIC_TURN)
        and covered > MIN_CONIC_COVERED
    )
