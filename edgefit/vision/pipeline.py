"""The stages of detection, in order."""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import POLYNOMIAL, closed_rows
from edgefit.kernels.detection.measure import FAILED
from edgefit.vision import faintness, resolution
from edgefit.vision.frames import Rectifier, rectified_points
from edgefit.vision.measuring import Measured, combined, measure_shapes
from edgefit.vision.outlining import has_wide_edges, join_into_outlines, split_into_pieces
from edgefit.vision.scene import planes_for_refinement
from edgefit.vision.tracing import Level, Trace, trace_edges

# Wide edges get their own pass if they have this share of the contrast of all edges: where the
# picture merely lacks a strong sharp one, and where some were seen.
SOFT_SHARE, WIDE_SHARE = 0.3, 0.1
MIN_SHARP_CONTRAST = 0.25  # of the range. Where the picture is soft, fainter sharp edges are its texture.


class Pieces(NamedTuple):
    trace: Trace
    points: np.ndarray  # the trace's own, or rectified
    table: np.ndarray  # of pieces.PIECE


class Pipeline(NamedTuple):
    kinds: tuple[int, ...]
    degree: int
    sensitivity: float
    rectifier: Rectifier | None
    threads: int

    def pieces_of(self, level: Level) -> Pieces:
        level = (
            level._replace(frame=level.frame._replace(rectifier=self.rectifier)) if self.rectifier else level
        )
        trace = trace_edges(level, self.sensitivity, self.threads)
        trace = trace.compacted() if self.rectifier or POLYNOMIAL in self.kinds else trace
        points = rectified_points(level.frame, trace.points)
        return Pieces(trace, points, split_into_pieces(trace, points, self.threads))

    def shapes_of(self, pieces: Pieces, sharp_only: bool = False) -> Measured:
        trace, points, table = pieces
        outlines = join_into_outlines(trace, points, table, sharp_only)
        planes, noise = planes_for_refinement(trace.level.scene, trace.level.planes, trace.level.noise.pixel)
        measure = partial(measure_shapes, planes, noise, frame=trace.level.frame, threads=self.threads)
        found = measure(points, outlines)
        found.rows["kind"][outlines.table["absorbed"][: len(found.rows)] != 0] = FAILED
        if POLYNOMIAL not in self.kinds:
            return found
        from edgefit.vision.polynomials import with_polynomials  # the point fits are slow to import

        return with_polynomials(found, outlines, self.kinds, self.degree, trace.chains, points, measure)

    def above_noise(self, pieces: Pieces, sharp_only: bool = False) -> Measured:
        """The shapes of these pieces; or, if noise broke them up, those of a shrunk image."""
        level = pieces.trace.level
        if faintness.is_noisy(level) and faintness.drowns_in_noise(level, pieces.table):
            quieter = faintness.quieter_level(level, self.sensitivity, self.threads)
            if quieter and faintness.keep_visible(large := self.shapes_of(self.pieces_of(quieter)), level):
                if level.frame.factor > 1:
                    return large
                rest = self.pieces_of(resolution.away_from(level, large, self.rectifier))
                small = self.shapes_of(rest, sharp_only)
                small.rows["kind"][~closed_rows(small.rows)] = FAILED  # the others are scraps
                return combined(large, small)
        return self.shapes_of(pieces, sharp_only)

    def at_every_blur(self, level: Level) -> Measured:
        """Wide edges from a shrunk image, if there are any, and the others at full size."""
        pieces = self.pieces_of(level) if resolution.looks_sharp(level) else None
        if pieces is None or has_wide_edges(pieces.table):
            coarse = resolution.coarser_level(
                level, self.threads, SOFT_SHARE if pieces is None else WIDE_SHARE
            )
            if coarse is not None and resolution.keep_wide(wide := self.above_noise(self.pieces_of(coarse))):
                sharp = self.above_noise(
                    self.pieces_of(resolution.away_from(level, wide, self.rectifier)), True
                )
                if pieces is None:
                    sharp.rows["kind"][sharp.rows["contrast"] < MIN_SHARP_CONTRAST * coarse.noise.range] = (
                        FAILED
                    )
                return combined(wide, sharp)
        return self.above_noise(pieces or self.pieces_of(level))
