"""Where a chain passes from one line or circular arc to the next.

The chain is cut into short straight runs, and neighbours are merged again, the best match first.
"""

import math

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    Record,
    float32,
    inline,
    inner,
    int32,
    int64,
    stack,
)
from edgefit.kernels.detection.choice import simplest_shape
from edgefit.kernels.detection.pieces import MIN_PIECE_POINTS
from edgefit.kernels.moments import (
    MOMENT_COUNT,
    Moments,
    algebraic_circle,
    algebraic_line,
    distance_and_normal,
    load_moments,
    merged,
    moments_of,
    store,
)

RUN = np.dtype(
    [
        ("moments", np.float64, (MOMENT_COUNT,)),
        ("squares", np.float64),  # sum of squared distances from its best line or circle
        ("merged_squares", np.float64),  # the same, were it merged with the next run
        ("cost", np.float64),  # of that merge; infinite where it is refused
        ("first", np.int32),
        ("end", np.int32),
        ("previous", np.int32),
        ("next", np.int32),
    ]
)

MAX_RUN = 256  # points; bounds the time of cutting, which is quadratic on a spiral
MIN_CUT_SAG = 0.42  # px
CUT_JITTERS = 3.5  # noise rarely moves a point further
MAX_SLIDE = 24  # points
AREA_STEPS = 32  # per px²
MIN_CIRCLE_POINTS = 6  # a circle fits any fewer
# A merge may leave this rms, px, plus a multiple of the error that its halves already had ...
MERGE_RMS, MERGE_GROWTH = 0.1, 5.0
MAX_MERGE_RMS = 0.35  # ... up to this,
MAX_MERGE_SHIFT = 0.35  # and move the smaller half no further than this, however large the other is.
SHARP_SPREAD = 1.25  # px; those two bounds grow with a wider edge, as its lumps do


@inner
def _cut(x: Array, y: Array, sag: float, runs: Array) -> int:
    """Douglas-Peucker: runs in order, each within `sag` of its chord. Returns their number."""
    pending = stack(MAX_RUN, np.int64)
    first = count = 0
    while first < len(x) - 1:
        pending[0], depth = min(first + MAX_RUN, len(x) - 1), 1
        while depth:
            last = pending[depth - 1]
            run_x, run_y = x[first:last], y[first:last]
            start_x, start_y = run_x[0], run_y[0]
            chord_x, chord_y = x[last] - start_x, y[last] - start_y
            # The distance times the chord's length and the index share one integer, so that max() finds both.
            farthest = int32(0)
            for i in range(len(run_x)):
                area = abs((run_x[i] - start_x) * chord_y - (run_y[i] - start_y) * chord_x)
                farthest = max(farthest, int32(int32(area * float32(AREA_STEPS)) * MAX_RUN + i))
            chord = math.sqrt(chord_x * chord_x + chord_y * chord_y)
            if last - first > 3 and farthest // MAX_RUN > AREA_STEPS * sag * chord:
                pending[depth] = first + min(max(farthest % MAX_RUN, 2), last - first - 2)
                depth += 1
            else:
                runs[count]["first"], runs[count]["end"] = first, last + (last == len(x) - 1)
                first, count, depth = last, count + 1, depth - 1
    return count


@inner
def _squares(moments: Moments, good_enough: float) -> float:
    error = algebraic_line(moments)[1]
    if error > good_enough and moments.size >= MIN_CIRCLE_POINTS:
        error = min(error, algebraic_circle(moments)[1] * moments.size / (moments.size - 1))
    return error * moments.size


@inline
def _price_merge(runs: Array, index: int, jitter_square: float, scale: float) -> None:
    run = runs[index]
    run["cost"] = math.inf
    if run["next"] >= 0:
        following = runs[run["next"]]
        one, other = load_moments(run["moments"]), load_moments(following["moments"])
        before, size = run["squares"] + following["squares"], one.size + other.size
        after = run["merged_squares"] = _squares(merged(one, other), jitter_square)
        limit = (
            min(MERGE_RMS**2 + MERGE_GROWTH * before / size, (scale * MAX_MERGE_RMS) ** 2) + 2 * jitter_square
        )
        shift_limit = ((scale * MAX_MERGE_SHIFT) ** 2 + 4 * jitter_square) * min(one.size, other.size)
        if after < limit * size and after - before < shift_limit:
            run["cost"] = after - before


@inner
def find_runs(x: Array, y: Array, jitter_square: float, spread: float, runs: Array) -> None:
    """Fill `runs` with a linked list, headed by the first, of the chain's lines and arcs."""
    scale = max(spread / SHARP_SPREAD, 1.0)
    count = _cut(x, y, max(MIN_CUT_SAG, CUT_JITTERS * math.sqrt(jitter_square)), runs)
    for index in range(count - 1, -1, -1):
        run = runs[index]
        moments = moments_of(x[run["first"] : run["end"]], y[run["first"] : run["end"]])
        store(run["moments"], moments)
        run["squares"] = _squares(moments, jitter_square)
        run["previous"], run["next"] = index - 1, index + 1 if index + 1 < count else -1
        _price_merge(runs, index, jitter_square, scale)
    # Walk downhill in cost and merge at each minimum: as good as a heap, in linear time.
    index = 0
    while runs[index]["next"] >= 0:
        run = runs[index]
        following, previous = runs[run["next"]], run["previous"]
        if previous >= 0 and runs[previous]["cost"] < run["cost"]:
            index = previous
        elif following["cost"] < run["cost"] or run["cost"] == math.inf:
            index = run["next"]
        else:
            store(run["moments"], merged(load_moments(run["moments"]), load_moments(following["moments"])))
            run["squares"], run["end"], run["next"] = (
                run["merged_squares"],
                following["end"],
                following["next"],
            )
            if run["next"] >= 0:
                runs[run["next"]]["previous"] = index
            for changed in range(1 + (previous >= 0)):
                index = previous if changed else index
                _price_merge(runs, index, jitter_square, scale)


@inline
def _slide_break(x: Array, y: Array, before: Record, after: Record, jitter_square: float) -> None:
    """Move the break between two runs to where their points lie nearest to their own curves."""
    one = simplest_shape(load_moments(before["moments"]), jitter_square, 0.0).curve
    other = simplest_shape(load_moments(after["moments"]), jitter_square, 0.0).curve
    low = before["end"] - min((before["end"] - before["first"]) // 2, MAX_SLIDE)
    high = after["first"] + min((after["end"] - after["first"]) // 2, MAX_SLIDE)
    best, total, least = low, 0.0, 0.0
    for i in range(low, high):
        total += abs(distance_and_normal(one, x[i], y[i])[0]) - abs(distance_and_normal(other, x[i], y[i])[0])
        if total < least:
            best, least = i + 1, total
    before["end"] = after["first"] = best


@inner
def settle_runs(x: Array, y: Array, jitter_square: float, runs: Array) -> int:
    """Move the breaks to their best places, and runs long enough to the front. Returns how many."""
    index = kept = 0
    while index >= 0:
        run = runs[index]
        index = int64(run["next"])
        if (
            index >= 0
            and min(load_moments(run["moments"]).size, load_moments(runs[index]["moments"]).size)
            >= MIN_PIECE_POINTS
        ):
            _slide_break(x, y, run, runs[index], jitter_square)
        if run["end"] - run["first"] >= MIN_PIECE_POINTS:
            runs[kept]["first"], runs[kept]["end"] = run["first"], run["end"]
            kept += 1
    return kept
