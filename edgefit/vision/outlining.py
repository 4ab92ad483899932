"""From chains of edge points to outlines: which points form which kind of shape."""

import math

import numpy as np

from edgefit.geometry.columns import LINE
from edgefit.kernels.detection import chains as columns
from edgefit.kernels.detection.breaks import RUN
from edgefit.kernels.detection.grid import END, Grid
from edgefit.kernels.detection.join import join_pieces
from edgefit.kernels.detection.outlines import OUTLINE, SPAN, SPANS_PER_PIECE
from edgefit.kernels.detection.split import MIN_PIECE_POINTS, PIECE, split_chains
from edgefit.vision.measuring import Outlines
from edgefit.vision.threads import share
from edgefit.vision.tracing import Trace

POINTS_PER_THREAD = 2_000  # less work than this does not pay for waking a thread
MIN_CELL = 16.0  # px; about the gap that a line is joined across
STAIR_JITTER = 0.2  # px; an edge without anti-aliasing is rounded to whole pixels
MAX_DRAWN_LEVELS = 6


def _is_aliased(trace: Trace) -> bool:
    """Whether the edges of a noise-free image have no grey levels between their two sides."""
    x, y = np.rint(trace.points[:2, ::3]).astype(np.intp)
    pixels = max(trace.planes[:3], key=len)
    return len(np.unique(pixels[y * trace.planes.width + x])) <= MAX_DRAWN_LEVELS


def split_into_pieces(trace: Trace, points: np.ndarray, threads: int) -> np.ndarray:
    """Pieces, those of one chain together and in order. `points` are the trace's own, or rectified."""
    chains = trace.chains
    pieces, count = np.empty(points.shape[1] // MIN_PIECE_POINTS, PIECE), np.zeros(1, np.int64)
    least_jitter = STAIR_JITTER if trace.noise.absent and _is_aliased(trace) else 0.0
    most_runs = int(chains[:, columns.COUNT].max(initial=0)) // 2 + 2

    def work(counter: np.ndarray) -> None:
        runs, whole = np.empty(most_runs, RUN), np.empty(1, PIECE)
        split_chains(points, chains, trace.noise.slope, least_jitter, pieces, count, counter, runs, whole)

    share(work, min(threads, 1 + points.shape[1] // POINTS_PER_THREAD))
    return pieces[: count[0]]


def join_into_outlines(trace: Trace, points: np.ndarray, pieces: np.ndarray) -> Outlines:
    # Arcs go first, since lines would take their flat parts. The index of the first point breaks ties,
    # because the order of `pieces` depends on the threads.
    curved = (pieces["kind"] != LINE) & (np.abs(pieces["turn"]) > 0.4)
    order = np.argsort(pieces["first"] - (pieces["count"] * np.where(curved, int(3.0), 1) << 32))
    height, width = trace.planes.height, trace.planes.width
    cell = max(MIN_CELL, math.sqrt(height * width / (len(pieces) + 1)))
    across, down = int(width / cell) + 1, int(height / cell) + 1
    grid = Grid(np.zeros(across * down + 2, np.int32), np.empty(2 * len(pieces), END), across, down, 1 / cell)
    marks, members = np.zeros(len(pieces), np.int32), np.empty((2 * len(pieces) + 1, 2), np.int64)
    table, spans = np.empty(len(pieces), OUTLINE), np.empty(SPANS_PER_PIECE * len(pieces) + 1, SPAN)
    count, station_count = join_pieces(
        points,
        pieces,
        order,
        trace.chains,
        grid,
        trace.least_evidence,
        trace.noise.range,
        marks,
        np.zeros(len(trace.chains), bool),
        members,
        table,
        spans,
    )
    return Outlines(table[:count], spans, station_count)
