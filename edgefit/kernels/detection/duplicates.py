"""Other pieces that are the same edge as a finished shape, and must not be reported again.

A line thinner than the filter has two gradient peaks, neither of them on an edge. And where a rim
touches another part, its peaks bend away a little and break off as scraps.
"""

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
from edgefit.kernels.detection.groups import PIECE_INDEX, TAKEN, Group, seen_share
from edgefit.kernels.moments import distance_and_normal, load_moments, mean_square_distance

# The peaks beside a line of no width lie about 2.3 px apart, and those of a 2 px stroke 2.8 px.
MAX_SEPARATION = 2.65
MIN_SEPARATION = 1.0
MAX_RISE = 1.5  # slopes; across a hairline the grey value comes back to half the step or less
MAX_SLOPE_RATIO = 1.6  # beyond it, one side is a true edge and the other its halo
MAX_LENGTH_RATIO, MIN_TWINNED_SHARE = 2.0, 0.6
MIN_RIM_SEEN = 0.6  # of a turn
MAX_SCRAP_RMS, MAX_SCRAP_SHARE = 0.8, 0.15  # px from the rim; of its length
OPPOSED_COSINE = -0.9
MAX_TAPER, TAPER_JITTERS = 1.0, 4  # px by which the separation may change along a piece


@inline
def _separation(group: Group, sense: float, piece: Record) -> float:
    """The signed distance of a piece that is the other side of the group's hairline; else 0."""
    start, normal_x, normal_y = distance_and_normal(group.curve, piece["x"][0], piece["y"][0])
    finish = distance_and_normal(group.curve, piece["x"][1], piece["y"][1])[0]
    if not (
        MIN_SEPARATION < abs(start) < 2 * MAX_SEPARATION
        and sense * (piece["tangent_x"][0] * normal_y - piece["tangent_y"][0] * normal_x) < OPPOSED_COSINE
        and abs(start - finish) < MAX_TAPER + TAPER_JITTERS * math.sqrt(group.jitter_square)
        and max(piece["slope"] / group.slope, group.slope / piece["slope"]) < MAX_SLOPE_RATIO
        and piece["length"] < MAX_LENGTH_RATIO * group.length
    ):
        return 0.0
    separation = math.sqrt(mean_square_distance(group.curve, load_moments(piece["moments"])))
    return math.copysign(separation, start) if separation < MAX_SEPARATION else 0.0


@inline
def _is_scrap(group: Group, piece: Record) -> bool:
    near = mean_square_distance(group.curve, load_moments(piece["moments"])) < MAX_SCRAP_RMS**2
    return near and piece["length"] < MAX_SCRAP_SHARE * group.length


@inner
def take_duplicates(
    group: Group, grid: Grid, pieces: Array, members: Array, marks: Array, mark: int
) -> float:
    """Take the other side of a hairline, and the scraps along a rim.

    Returns the signed distance from the group's curve to the middle of the line; 0 if it is a true edge.
    """
    lead, moments = pieces[members[0, PIECE_INDEX]], group.moments
    is_thin = abs(lead["rise"]) <= MAX_RISE * lead["slope"]
    is_rim = group.kind != LINE and not lead["whole"] and seen_share(group) > MIN_RIM_SEEN
    if not (is_thin or is_rim):
        return 0.0
    _, normal_x, normal_y = distance_and_normal(group.curve, lead["x"][0], lead["y"][0])
    sense = lead["tangent_x"][0] * normal_y - lead["tangent_y"][0] * normal_x
    # Two standard deviations about the centroid hold a line or an arc.
    half_x, half_y = (
        2 * (math.sqrt(moments.xx) + MAX_SEPARATION),
        2 * (math.sqrt(moments.yy) + MAX_SEPARATION),
    )
    left, top = cell_of(grid, moments.x - half_x, moments.y - half_y)
    right, bottom = cell_of(grid, moments.x + half_x, moments.y + half_y)
    length = moment = 0.0
    for row in range(top, bottom + 1):
        for index in range(
            grid.starts[row * grid.columns + left], grid.starts[row * grid.columns + right + 1]
        ):
            end = grid.ends[unsigned(index)]
            inside = (abs(end["x"] - moments.x) < half_x) & (abs(end["y"] - moments.y) < half_y)
            if inside & (end["side"] == 0) and marks[end["piece"]] < TAKEN:
                piece = pieces[end["piece"]]
                if is_rim and _is_scrap(group, piece):
                    marks[end["piece"]] = mark
                separation = _separation(group, sense, piece) if is_thin else 0.0
                if separation:
                    marks[end["piece"]] = mark
                    length, moment = length + piece["length"], moment + piece["length"] * separation / 2
    return moment / length if length > MIN_TWINNED_SHARE * group.length else 0.0
