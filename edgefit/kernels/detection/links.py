"""Peaks linked to their neighbours along the edge."""

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    Record,
    float32,
    inline,
    inner,
    int64,
    stack,
    unsigned,
)

MIN_TURN_COSINE = 0.5  # neighbours on one edge face within 60 degrees of each other
PAIR_BATCH = 64  # peaks
PAIR_ROOM = 4 * PAIR_BATCH + 1


@inline
def _square_gap(one: Record, other: Record) -> float:
    across, down = one["x"] - other["x"], one["y"] - other["y"]
    return across * across + down * down


@inline
def _offer_link(peaks: Array, one: int, other: int) -> None:
    """Link two peaks that face the same way, unless either has a nearer neighbour on that side."""
    p, q = peaks[unsigned(one)], peaks[unsigned(other)]
    if p["normal_x"] * q["normal_x"] + p["normal_y"] * q["normal_y"] < float32(MIN_TURN_COSINE):
        return
    across, down = q["x"] - p["x"], q["y"] - p["y"]
    forward = across * (p["normal_y"] + q["normal_y"]) > down * (p["normal_x"] + q["normal_x"])
    source = other + forward * (one - other)
    target = one + other - source
    tail, head = peaks[unsigned(source)], peaks[unsigned(target)]
    gap, old_head, old_tail = across * across + down * down, tail["next"], head["previous"]
    if (old_head >= 0) | (old_tail >= 0):
        if old_head >= 0 and _square_gap(tail, peaks[old_head]) <= gap:
            return
        if old_tail >= 0 and _square_gap(head, peaks[old_tail]) <= gap:
            return
        if old_head >= 0:
            peaks[old_head]["previous"] = -1
        if old_tail >= 0:
            peaks[old_tail]["next"] = -1
    tail["next"], head["previous"] = target, source


@inner
def link_row(peaks: Array, upper: int, first: int, end: int, owners: Array) -> None:
    """Link the peaks of one row to those on their left and in the row above.

    `owners` maps columns to the peaks above; stale entries are told by lying outside that row.
    """
    for index in range(upper, first):
        owners[unsigned(peaks[unsigned(index)]["x"] + float32(0.5))] = index
    pairs = stack((2, PAIR_ROOM), np.int64)
    last_column = -2
    for batch in range(first, end, PAIR_BATCH):
        count = unsigned(0)
        for index in range(batch, min(batch + PAIR_BATCH, end)):  # list the pairs without a branch
            column = int64(peaks[unsigned(index)]["x"] + float32(0.5))
            for step in range(4):
                other = owners[unsigned(column + step - 1)] if step < 3 else index - 1
                pairs[0, count], pairs[1, count] = index, other
                count += unsigned(
                    (upper <= other) & (other < first) if step < 3 else column == last_column + 1
                )
            last_column = column
        for pair in range(int64(count)):
            _offer_link(peaks, pairs[0, pair], pairs[1, pair])
