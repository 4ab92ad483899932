"""A line thinner than the filter has two gradient peaks, neither of them on an edge. It is reported once."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, inner
from edgefit.kernels.detection.grid import Grid, cell_of
from edgefit.kernels.detection.groups import PIECE_INDEX, TAKEN, Group
from edgefit.kernels.moments import distance_and_normal, load_moments, mean_square_distance

# The peaks beside a line of no width lie about 2.3 px apart, and those of a 2 px stroke 2.8 px.
MAX_SEPARATION = 2.65
MAX_SLOPE_RATIO = 2.0


@inner
def take_twin(group: Group, grid: Grid, pieces: Array, members: Array, marks: Array) -> float:
    """Take the pieces that form the other side of a hairline.

    Returns the signed distance from the group's curve to the middle of the line; 0 if it is a true edge.
    """
    seed, moments = pieces[members[0, PIECE_INDEX]], group.moments
    if abs(seed["rise"]) > 1.5 * seed["slope"]:  # the grey level does not return
        return 0.0
    _, normal_x, normal_y = distance_and_normal(group.curve, seed["x"][0], seed["y"][0])
    sense = seed["tangent_x"][0] * normal_y - seed["tangent_y"][0] * normal_x
    half_x, half_y = (
        2 * math.sqrt(moments.xx) + 2 * MAX_SEPARATION,
        2 * math.sqrt(moments.yy) + 2 * MAX_SEPARATION,
    )
    left, top = cell_of(grid, moments.x - half_x, moments.y - half_y)
    right, bottom = cell_of(grid, moments.x + half_x, moments.y + half_y)
    length = moment = 0.0
    for row in range(top, bottom + 1):
        for index in range(
            grid.starts[row * grid.columns + left], grid.starts[row * grid.columns + right + 1]
        ):
            end = grid.ends[np.uint64(index)]
            if (
                end["side"]
                or marks[end["piece"]] == TAKEN
                or abs(end["x"] - moments.x) > half_x
                or abs(end["y"] - moments.y) > half_y
            ):
                continue
            piece = pieces[end["piece"]]
            start, normal_x, normal_y = distance_and_normal(group.curve, end["x"], end["y"])
            finish = distance_and_normal(group.curve, piece["x"][1], piece["y"][1])[0]
            opposed = sense * (piece["tangent_x"][0] * normal_y - piece["tangent_y"][0] * normal_x) < -0.9
            alike = max(piece["slope"] / group.slope, group.slope / piece["slope"]) < 1.6
            if (
                opposed
                and piece["length"] < 2.0 * group.length
                and alike
                and abs(start - finish) < 1.0 + 4 * math.sqrt(group.jitter_square)
                and 1 < abs(start) < 2 * MAX_SEPARATION
            ):
                separation = math.sqrt(mean_square_distance(group.curve, load_moments(piece["moments"])))
                if separation < 2.65:
                    marks[end["piece"]] = TAKEN
                    length += piece["length"]
                    moment += piece["length"] * math.copysign(separation, start) / 2
    return moment / length if length > 0.6 * group.length else 0.0
