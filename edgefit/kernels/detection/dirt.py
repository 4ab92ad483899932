"""Following a shape's chain past dirt, to where it lies on the shape again."""

import math
from typing import NamedTuple

from edgefit.kernels.compiler import (
    Array,
    Record,
    float64,
    inline,
    inner,
)
from edgefit.kernels.detection.chains import CLOSED, COUNT, FIRST, NORMAL_X, NORMAL_Y, X, Y
from edgefit.kernels.detection.groups import TAKEN, Group
from edgefit.kernels.moments import distance_and_normal

MAX_BUMP_HEIGHT = 5.0  # px
MAX_BUMP_LENGTH = 20.0  # spreads; two specks side by side
ON_CURVE = 0.35  # px; what the rough curve may be off beyond its own points
MIN_RETURN_POINTS = 4  # fewer lie on the curve wherever an edge crosses it
RETURN_COSINE = math.cos(math.radians(15))


class Stretch(NamedTuple):
    """Points of a chain beyond the end of a piece."""

    steps: int
    on_curve: int  # how many of them lie on the shape
    x: float  # the last one
    y: float


@inline
def on_curve_tolerance(group: Group) -> float:
    return ON_CURVE + 2 * math.sqrt(group.error)


@inline
def longest_bump(group: Group) -> int:
    return int(MAX_BUMP_LENGTH * group.spread)


@inline
def points_between(piece: Record, other: Record, side: int, chains: Array) -> int:
    """How many points lie from one side of a piece to another piece; negative if its chain misses that."""
    earlier, later = (piece, other) if side else (other, piece)
    count = later["first"] - earlier["first"] - earlier["count"]
    if count < 0 and chains[piece["chain"], CLOSED]:
        count += chains[piece["chain"], COUNT]
    return count if piece["chain"] == other["chain"] else -1


@inner
def next_piece(pieces: Array, index: int, side: int, chains: Array) -> int:
    """The neighbour on that side in the chain, or -1."""
    chain, step = pieces[index]["chain"], 2 * side - 1
    if 0 <= index + step < len(pieces) and pieces[index + step]["chain"] == chain:
        return index + step
    if not chains[chain, CLOSED]:
        return -1
    while 0 <= index - step < len(pieces) and pieces[index - step]["chain"] == chain:
        index -= step
    return index


@inner
def swallow(
    pieces: Array, index: int, side: int, count: int, chains: Array, marks: Array, outlines: Array
) -> None:
    """Take the pieces that lie mostly within `count` points of this one for the last of `outlines`."""
    other = next_piece(pieces, index, side, chains)
    while other >= 0 and other != index:
        if points_between(pieces[index], pieces[other], side, chains) + pieces[other]["count"] // 2 > count:
            return
        if marks[other] < TAKEN:
            marks[other] = TAKEN + len(outlines) - 1
        elif marks[other] - TAKEN < len(outlines) - 1 and outlines[marks[other] - TAKEN]["count"] <= count:
            outlines[marks[other] - TAKEN]["absorbed"] = True
        other = next_piece(pieces, other, side, chains)


@inner
def follow(
    group: Group, points: Array, pieces: Array, index: int, side: int, chains: Array, marks: Array
) -> Stretch:
    """The points beyond a piece's end, up to the last that is back on the curve after a bump."""
    piece = pieces[index]
    stretch = Stretch(0, 0, float64(piece["x"][side]), float64(piece["y"][side]))
    chain_first, chain_count = chains[piece["chain"], FIRST], chains[piece["chain"], COUNT]
    if piece["whole"] or not (chains[piece["chain"], CLOSED] or group.error < 2 * group.jitter_square):
        return stretch  # in clutter, a chain that comes back to the curve does so by chance
    position = piece["first"] - chain_first + side * (piece["count"] - 1)
    room = (
        chain_count - piece["count"]
        if chains[piece["chain"], CLOSED]
        else chain_count - 1 - position
        if side
        else position
    )
    tolerance, other, run, off, on_curve, strayed = on_curve_tolerance(group), index, 0, 0, 0, False
    reached = 0  # the steps after which the next piece begins
    for steps in range(1, room + 1):
        while other >= 0 and steps > reached:
            if other != index and marks[other] >= TAKEN:
                return stretch
            other = next_piece(pieces, other, side, chains)
            reached = points_between(piece, pieces[other], side, chains)
        at = chain_first + (position + steps * (2 * side - 1)) % chain_count
        distance, normal_x, normal_y = distance_and_normal(group.curve, points[X, at], points[Y, at])
        cosine = abs(normal_x * points[NORMAL_X, at] + normal_y * points[NORMAL_Y, at])
        run = run + 1 if abs(distance) < tolerance and cosine > RETURN_COSINE else 0
        strayed |= abs(distance) > tolerance
        off, on_curve = off + 1, on_curve + (run > 0)
        if run >= MIN_RETURN_POINTS and strayed:
            stretch, off = Stretch(steps, on_curve, float64(points[X, at]), float64(points[Y, at])), 0
        elif abs(distance) > MAX_BUMP_HEIGHT or off > longest_bump(group):
            break
    return stretch
