"""From the rough edges beside guides to shapes, by the refinement and the fits that `detect` uses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgefit.errors import EdgeNotFound, FitError
from edgefit.geometry.columns import CIRCLE, TYPE_NAMES
from edgefit.geometry.rows import shape_from_row
from edgefit.geometry.shape import Shape
from edgefit.kernels.detection.measure import FAILED
from edgefit.kernels.guided.ends import extend_row
from edgefit.vision.frames import rectified_points
from edgefit.vision.guides import Guide
from edgefit.vision.measuring import Measured, measure_shapes, outlines_through
from edgefit.vision.search import RoughEdge, View, chosen_edge, too_little

_CORNER_SPREADS = 1.5  # a corner bends the blurred edge for about this far
_MOST_TRIMMED = 0.1  # of an edge's points, at each end
# A point this near to the fit is on it. The share admits real form error, but not a hexagon as a circle.
_ON_SHAPE_PX, _ON_SHAPE_SHARE = 1.0, 0.005  # of the shape's length
_ARC_POINTS = 40  # a polynomial is refined as arcs of this many points


def find_along(view: View, guides: Sequence[Guide]) -> list[Shape | EdgeNotFound]:
    """For each guide its shape, in the view's unit, or the reason why there is none."""
    results: list[Any] = []
    for guide in guides:
        try:
            results.append(chosen_edge(view, guide))
        except EdgeNotFound as failure:
            results.append(failure)
    pairs = [
        (guide, edge) for guide, edge in zip(guides, results, strict=True) if isinstance(edge, RoughEdge)
    ]
    shapes = iter(fit_edges(view, pairs))
    return [next(shapes) if isinstance(result, RoughEdge) else result for result in results]


def fit_edges(
    view: View, pairs: Sequence[tuple[Guide, RoughEdge]], trim: bool = True
) -> list[Shape | EdgeNotFound]:
    """Lines, circles and ellipses, all in one pass."""
    if not pairs:
        return []
    kept = [_trimmed(edge) if trim and not guide.closed else edge.points for guide, edge in pairs]
    guides, edges = zip(*pairs, strict=True)
    outlines = outlines_through(
        [guide.kind for guide in guides],
        [points.shape[1] for points in kept],
        [guide.closed for guide in guides],
        np.array([edge.spread for edge in edges]),
    )
    measured = _measure(view, np.concatenate(kept, axis=1), outlines, edges)
    return [_shape(view, measured, index, guide, edge) for index, (guide, edge) in enumerate(pairs)]


def find_polynomial_along(view: View, guide: Guide) -> Shape:
    from edgefit.fitting.api import fit_polynomial  # the point fits are slow to import

    edge = chosen_edge(view, guide)
    points = _trimmed(edge).copy()
    counts = [len(arc) for arc in np.array_split(points[0], max(points.shape[1] // _ARC_POINTS, 1))]
    outlines = outlines_through([CIRCLE] * len(counts), counts, [False] * len(counts), edge.spread)
    measured = _measure(view, points, outlines, [edge])
    frame_deg = float(np.angle(guide.frame, deg=True))
    try:
        curve = fit_polynomial(
            measured.points, guide.degree, weights=measured.weights, robust=True, angle_deg=frame_deg
        )
    except FitError as error:
        raise EdgeNotFound(f"the edge near the guess determines no polynomial: {error}") from error
    if failure := _misfit(guide, edge, curve.distance(curve.points)):
        raise failure
    contrast, blur = (float(np.median(measured.rows[name])) for name in ("contrast", "blur"))
    polarity = "light_right" if edge.rising else "dark_right"
    return _in_unit(
        view, replace(curve, contrast=contrast * view.scene.grey_unit, blur=blur, polarity=polarity)
    )


def _trimmed(edge: RoughEdge) -> np.ndarray:
    count = edge.points.shape[1]
    trim = min(round(_CORNER_SPREADS * edge.spread), int(_MOST_TRIMMED * count))
    return edge.points[:, trim : count - trim]


def _measure(view: View, points: np.ndarray, outlines: Any, edges: Sequence[RoughEdge]) -> Measured:
    planes, noise = view.light(sum(edge.noise for edge in edges) / len(edges))
    return measure_shapes(planes, noise, rectified_points(view.frame, points), outlines, view.frame)


def _shape(view: View, measured: Measured, index: int, guide: Guide, edge: RoughEdge) -> Shape | EdgeNotFound:
    row = measured.rows[index]
    if row["kind"] == FAILED:
        return EdgeNotFound(f"the edge near the guess is no {TYPE_NAMES[guide.kind]}")
    first = int(row["first"])
    own = slice(first, first + int(row["count"]))
    residuals = measured.residuals[own]
    if failure := _misfit(guide, edge, residuals):
        return failure
    if not guide.closed:
        start, end = (view.into_frame(complex(*edge.points[:2, at].tolist())) for at in (0, -1))
        extend_row(measured.rows, index, start, end, False)
    if view.scene.grey_unit != 1:
        row["contrast"] *= view.scene.grey_unit
    points = np.ascontiguousarray(measured.points[own])
    return _in_unit(
        view, shape_from_row(row, points=points, residuals=residuals, inliers=measured.inliers[own])
    )


def _misfit(guide: Guide, edge: RoughEdge, residuals: np.ndarray) -> EdgeNotFound | None:
    near = max(_ON_SHAPE_PX, _ON_SHAPE_SHARE * len(guide.path), edge.spread / 2)
    coverage = edge.coverage * np.count_nonzero(np.abs(residuals) < near) / len(residuals)
    if coverage >= guide.rule.min_coverage:
        return None
    return EdgeNotFound(
        f"the edge is no {TYPE_NAMES[guide.kind]}: the best follows it along {too_little(coverage, guide)}"
    )


def _in_unit(view: View, shape: Shape) -> Shape:
    return shape if view.units.scale == 1 else shape.scaled(view.units.scale)
