"""Smooth edges that are no single shape, fitted as polynomials."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from edgefit.errors import FitError
from edgefit.fitting.polynomial import fit_polynomial
from edgefit.geometry.columns import CIRCLE, SHAPE_ROW
from edgefit.geometry.polynomial import Polynomial
from edgefit.geometry.rows import row_from_shape
from edgefit.geometry.shape import axes
from edgefit.kernels.detection import chains as columns
from edgefit.kernels.detection.measure import FAILED
from edgefit.vision.measuring import Measured, Outlines, combined, outlines_through

Measure = Callable[[np.ndarray, Outlines], Measured]

ARC_POINTS = 40  # a polynomial is refined as arcs of about this many points
MIN_SPREADS = 16  # a shorter run shows no more than its blur
# A turn this large within this reach on each side is a corner.
CORNER_SPREADS, CORNER_TURN = 2, math.radians(35)
MAX_SLOPE_TURN = math.radians(80)  # from the frame's x axis; steeper, y is hardly a function of x
MAX_RMS = 0.3  # px, beyond the peaks' own scatter; a run that fits worse is halved
EXPLAINED_SHARE = 0.85


def as_arcs(count: int, spread: float) -> Outlines:
    counts = [len(arc) for arc in np.array_split(np.arange(count), max(count // ARC_POINTS, 1))]
    return outlines_through([CIRCLE] * len(counts), counts, [False] * len(counts), spread)


def _headings(points: np.ndarray) -> np.ndarray:
    return np.unwrap(np.arctan2(-points[columns.NORMAL_X], points[columns.NORMAL_Y]))


def _smooth_runs(points: np.ndarray, chains: np.ndarray) -> Iterator[np.ndarray]:
    """The indices of each stretch of points between corners."""
    for first, count, _ in chains[chains[:, columns.COUNT] >= MIN_SPREADS].tolist():
        own = points[:, first : first + count]
        reach, headings = round(CORNER_SPREADS * float(np.median(own[columns.SPREAD]))), _headings(own)
        smooth = np.flatnonzero(np.abs(headings[2 * reach :] - headings[: -2 * reach]) < CORNER_TURN)
        yield from np.split(first + reach + smooth, np.flatnonzero(np.diff(smooth) > 1) + 1)


def _frames(points: np.ndarray, run: np.ndarray, degree: int) -> Iterator[tuple[np.ndarray, float]]:
    """The parts of a run that one polynomial each follows, with the angle of their frames in degrees."""
    own = points[:, run].astype(float)
    if len(run) < MIN_SPREADS or len(run) < MIN_SPREADS * np.median(own[columns.SPREAD]):
        return
    headings = _headings(own)
    scatter = np.mean(np.diff(own[: columns.Y + 1], 2) ** 2)
    for angle in (0.0, math.pi / 2, float(headings.max() + headings.min()) / 2 % math.pi):
        if (np.cos(headings - angle) * np.cos(headings[0] - angle) > 0).all() and (
            np.abs(np.cos(headings - angle)).min() > math.cos(MAX_SLOPE_TURN)
        ):
            x, y = axes(math.degrees(angle)) @ own[: columns.Y + 1]
            across = (np.polynomial.Chebyshev.fit(x, y, degree)(x) - y) * np.cos(headings - angle)
            if np.mean(across**2) < MAX_RMS**2 + scatter:
                yield run, math.degrees(angle)
                return
    for half in np.array_split(run, 2):
        yield from _frames(points, half, degree)


def _owners(outlines: Outlines, rows: np.ndarray, kinds: tuple[int, ...], point_count: int) -> np.ndarray:
    """For each edge point, the row of the wanted shape that it belongs to, or -1."""
    owners = np.full(point_count, -1)
    for index in np.flatnonzero(np.isin(rows["kind"], kinds)):
        outline = outlines.table[index]
        for span in outlines.spans[outline["first_span"] :][: outline["span_count"]]:
            along = span["first"] - span["chain_first"] + span["step"] * np.arange(span["count"])
            owners[span["chain_first"] + along % span["chain_count"]] = index
    return owners


def _fit(own: np.ndarray, degree: int, angle_deg: float, measure: Measure) -> Polynomial:
    arcs = measure(own, as_arcs(own.shape[1], float(np.median(own[columns.SPREAD]))))
    run, _ = axes(angle_deg) @ (arcs.points[-1] - arcs.points[0])
    return polynomial_through(arcs, degree, angle_deg, light_right=run > 0)  # as it is along a chain


def polynomial_through(arcs: Measured, degree: int, angle_deg: float, *, light_right: bool) -> Polynomial:
    curve = fit_polynomial(arcs.points, degree, weights=arcs.weights, robust=True, angle_deg=angle_deg)
    contrast, blur = (float(np.median(arcs.rows[name])) for name in ("contrast", "blur"))
    polarity = "light_right" if light_right else "dark_right"
    return replace(curve, contrast=contrast, blur=blur, polarity=polarity)


def with_polynomials(
    found: Measured,
    outlines: Outlines,
    kinds: tuple[int, ...],
    degree: int,
    chains: np.ndarray,
    points: np.ndarray,
    measure: Measure,
) -> Measured:
    """Add a polynomial for each smooth edge that no one wanted shape explains, in place of its pieces."""
    owners, curves = _owners(outlines, found.rows, kinds, points.shape[1]), []
    covered = np.zeros(len(found.rows) + 1)
    for run in _smooth_runs(points, chains):
        if not len(run) or np.bincount(owners[run] + 1)[1:].max(initial=0) > EXPLAINED_SHARE * len(run):
            continue
        for part, angle_deg in _frames(points, run, degree):
            try:
                curves.append(_fit(np.ascontiguousarray(points[:, part]), degree, angle_deg, measure))
            except FitError:
                continue
            np.add.at(covered, owners[part], 1)
    found.rows["kind"][covered[:-1] > found.rows["count"] / 2] = FAILED
    if not curves:
        return found
    rows = np.array([row_from_shape(curve) for curve in curves], SHAPE_ROW)
    rows["count"] = [len(curve.points) for curve in curves]
    rows["first"] = np.cumsum(rows["count"]) - rows["count"]
    residuals = [curve.distance(curve.points) for curve in curves]
    rows["rms"] = [
        np.sqrt(np.mean(own[curve.inliers] ** 2)) for own, curve in zip(residuals, curves, strict=True)
    ]
    places, inliers = (
        np.concatenate([getattr(curve, name) for curve in curves]) for name in ("points", "inliers")
    )
    return combined(found, Measured(rows, places, np.ones(len(places)), np.concatenate(residuals), inliers))
