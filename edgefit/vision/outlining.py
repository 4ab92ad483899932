"""From chains of edge points to outlines: which points form which kind of shape."""

import math
from functools import partial

import numpy as np

from edgefit.kernels.detection.breaks import RUN
from edgefit.kernels.detection.chains import MAX_POINTS
from edgefit.kernels.detection.grid import END, Grid
from edgefit.kernels.detection.join import join_pieces
from edgefit.kernels.detection.outlines import OUTLINE, SPAN, SPANS_PER_PIECE
from edgefit.kernels.detection.pieces import MIN_PIECE_POINTS, PIECE
from edgefit.kernels.detection.planes import plane
from edgefit.kernels.detection.significance import Limits
from edgefit.kernels.detection.split import split_chains
from edgefit.vision.measuring import Outlines
from edgefit.vision.threads import Supply, new_counter, share
from edgefit.vision.tracing import Trace

POINTS_PER_THREAD = 8_000  # less work than this does not pay for waking a thread
MIN_CELL = 16.0  # px; about the gap that a line is joined across
STATIONS_PER_POINT = 1.5  # the points of a bump may serve the shapes on both sides
STAIR_JITTER = 0.2  # px; an edge without anti-aliasing is rounded to whole pixels
MAX_DRAWN_LEVELS = 6
# Across a piece, the grey value rises by 3 slopes at a sharp edge and by 10 on an endless ramp.
# With more, the piece is a ripple that sharpening or JPEG left beside a far larger step.
WIDE_RISES, SHARP_RISE, RIPPLE_RISE = (7.0, 12.0), 8.5, 20.0
MIN_WIDE_LENGTH, MIN_WIDE_SHARE = 150.0, 0.15  # px, and of all pieces; soft shadows have less


def has_wide_edges(pieces: np.ndarray) -> bool:
    """Whether much of what was traced lies on edges that are too blurred for this resolution."""
    rises, lengths = pieces["rise"] / pieces["slope"], pieces["length"]
    wide = lengths @ ((rises > WIDE_RISES[0]) & (rises < WIDE_RISES[1]))
    return wide > MIN_WIDE_LENGTH and wide > MIN_WIDE_SHARE * lengths.sum()


def _is_aliased(trace: Trace) -> bool:
    """Whether the edges of a noise-free image have no grey levels between their two sides."""
    x, y = np.rint(trace.compacted().points[:2, ::3]).astype(np.intp)
    return len(np.unique(plane(trace.level.planes, 0)[y, x])) <= MAX_DRAWN_LEVELS


def split_into_pieces(trace: Trace, points: np.ndarray, threads: int) -> np.ndarray:
    """Pieces, those of one chain together and in order. `points` are the trace's own, or rectified."""
    planes, noise, room = trace.level.planes, trace.level.noise, trace.supply.size
    pieces, count = np.empty(room // MIN_PIECE_POINTS, PIECE), new_counter()
    least_jitter = STAIR_JITTER if noise.absent and _is_aliased(trace) else 0.0
    arguments = (planes, trace.points, points, trace.chains, trace.supply.progress, noise.slope, least_jitter)

    def work(counter: np.ndarray) -> None:
        split_chains(
            *arguments,
            pieces,
            count,
            counter,
            np.empty(min(room, MAX_POINTS) // 2 + 2, RUN),
            np.empty(1, PIECE),
        )

    share(work, min(threads, 1 + room // POINTS_PER_THREAD), trace.supply)
    return pieces[: count[0]]


def join_into_outlines(trace: Trace, points: np.ndarray, pieces: np.ndarray, sharp_only: bool) -> Outlines:
    noise = trace.level.noise
    order = pieces["rank"].argsort()
    height, width = trace.level.planes.height, trace.level.planes.width
    cell = max(MIN_CELL, math.sqrt(height * width / (len(pieces) + 1)))
    across, down = int(width / cell) + 1, int(height / cell) + 1
    grid = Grid(np.zeros(across * down + 2, np.int32), np.empty(2 * len(pieces), END), across, down, 1 / cell)
    marks, members = np.zeros(len(pieces), np.int32), np.empty((2 * len(pieces) + 3, 2), np.int64)
    table, spans = np.empty(len(pieces), OUTLINE), np.empty(SPANS_PER_PIECE * len(pieces) + 1, SPAN)
    room = int(STATIONS_PER_POINT * trace.supply.size)
    limits = Limits(
        trace.least_evidence, noise.range, noise.evenness**4, SHARP_RISE if sharp_only else RIPPLE_RISE
    )
    write = partial(
        join_pieces,
        points,
        pieces,
        order,
        trace.chains,
        grid,
        limits,
        (width, height),
        marks,
        members,
        table,
        spans,
        room,
    )
    return Outlines(table, spans, Supply(write, size=room))
