"""Chains split into pieces, each one line or arc."""

import math

from edgefit.kernels.atomic import claim, wait_for
from edgefit.kernels.compiler import (
    Array,
    Record,
    float64,
    inline,
    int64,
    kernel,
)
from edgefit.kernels.detection.breaks import find_runs, settle_runs
from edgefit.kernels.detection.chains import CLOSED, COUNT, FIRST, X, Y
from edgefit.kernels.detection.loops import hook_turn, is_one_round, move_seam
from edgefit.kernels.detection.pieces import describe, fit_piece, is_corner, meet, wider_rise
from edgefit.kernels.detection.planes import Planes

CHAINS_PER_CLAIM = 8
CLEAR_ARC_TURN, CLEAR_ARC_POINTS = 0.4, 16  # radians; more than a bump of dirt has


@inline
def _file(piece: Record, chain: int, chain_first: int, planes: Planes, unrectified: Array) -> None:
    first, count = int64(piece["first"]), int64(piece["count"])
    piece["chain"], piece["rise"] = chain, wider_rise(planes, unrectified, first, count)
    # Arcs go first, since lines would take their flat parts; then longer before shorter. The place in the
    # image breaks ties, because the order in memory depends on the threads. Counts fit in 16 bits.
    clear_arc = abs(piece["turn"]) > CLEAR_ARC_TURN and count >= CLEAR_ARC_POINTS
    piece["rank"] = (chain << 16) + first - chain_first - (((clear_arc << 16) + count) << 45)


@kernel
def split_chains(
    planes: Planes, unrectified: Array, points: Array, chains: Array, progress: Array, noise: float,
    least_jitter: float, pieces: Array, piece_count: Array, counter: Array, runs: Array, spare: Array,
) -> None:  # fmt: skip
    """Append the pieces of each chain to `pieces`, as the chains arrive. `runs` and `spare` are scratch."""
    arrived = chain = batch_end = 0
    while True:
        chain += 1
        if chain >= batch_end:
            chain = claim(counter, CHAINS_PER_CLAIM)
            batch_end = chain + CHAINS_PER_CLAIM
        arrived = wait_for(chain, arrived, progress)
        if chain >= arrived:
            return
        first, count, closed = chains[chain, FIRST], chains[chain, COUNT], chains[chain, CLOSED] != 0
        entire = spare[0]
        describe(points, first, first + count, noise, least_jitter, entire)
        turn = math.tau if closed else hook_turn(points, first, count, entire["spread"])
        if turn:
            fit_piece(points, turn, entire)
            if is_one_round(entire):
                _file(entire, chain, first, planes, unrectified)
                pieces[claim(piece_count, 1)] = entire
                continue
        if closed:
            move_seam(points, first, count)
        x, y = points[X, first : first + count], points[Y, first : first + count]
        jitter_square = float64(entire["jitter_square"])
        find_runs(x, y, jitter_square, float64(entire["spread"]), runs)
        run_count = settle_runs(x, y, jitter_square, runs)

        start = claim(piece_count, run_count)
        earliest = latest = -1
        for index in range(start, start + run_count):
            run, piece = runs[index - start], pieces[index]
            describe(points, first + run["first"], first + run["end"], noise, least_jitter, piece)
            fit_piece(points, 0.0, piece)
            _file(piece, chain, first, planes, unrectified)
            if not is_corner(piece):
                if latest >= 0:
                    meet(pieces[latest], piece)
                earliest, latest = index if earliest < 0 else earliest, index
        if closed and earliest != latest:
            meet(pieces[latest], pieces[earliest])
