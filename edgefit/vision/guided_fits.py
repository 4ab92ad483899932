"""From the rough edges beside guides to shapes, by the refinement and the fits that `detect` uses."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edgefit.errors import EdgeNotFound, FitError
from edgefit.geometry.columns import CIRCLE, TYPE_NAMES
from edgefit.geometry.rows import shape_from_row
from edgefit.geometry.scaling import scaled_rows
from edgefit.geometry.shape import Shape
from edgefit.kernels.guided.ends import finish_rows
from edgefit.kernels.guided.points import TRUSTED
from edgefit.vision.frames import rectified_points
from edgefit.vision.guides import Guide
from edgefit.vision.measuring import Measured, Outlines, measure_shapes, outlines_through
from edgefit.vision.scene import planes_for_refinement
from edgefit.vision.search import RoughEdge, chosen_edges, too_little
from edgefit.vision.view import View

# A corner bends a soft edge both farther and more than a sharp one. Leaving out this many points for each
# px of spread beyond the filter's own 1 px gives the least error on rendered polygons.
_CORNER_POINTS = 3.7
_MOST_TRIMMED = 0.15  # of an edge's points, at each end
# A point this near to the fit is on it. The share admits real form error, but not a hexagon as a circle.
_ON_SHAPE_PX, _ON_SHAPE_SHARE = 1.0, 0.005  # of the shape's length


def shapes_along(view: View, guides: Sequence[Guide]) -> list[list[Any]]:
    """For each guide, the edges that its rule asks for: each a shape in the view's unit, or `EdgeNotFound`.

    All are refined and fitted in one pass.
    """
    results: list[list[Any]] = [[] for _ in guides]
    owners, edges = [], []
    for index, guide in enumerate(guides):
        try:
            chosen = chosen_edges(view, guide)
        except EdgeNotFound as failure:
            results[index].append(failure)
        else:
            owners += [index] * len(chosen)
            edges += chosen
    if edges:
        for index, shape in zip(owners, _fit(view, [guides[index] for index in owners], edges), strict=True):
            results[index].append(shape)
    return results


def _fit(view: View, guides: list[Guide], edges: list[RoughEdge]) -> Iterator[Shape | EdgeNotFound]:
    kept, closed = list(map(_trimmed, guides, edges)), [guide.closed for guide in guides]
    counts, spreads = [points.shape[1] for points in kept], np.array([edge.spread for edge in edges])
    outlines = outlines_through([guide.kind for guide in guides], counts, closed, spreads)
    rows, points, _, residuals, inliers = _measure(view, np.concatenate(kept, axis=1), outlines, edges)
    ends = view.into_frame(np.array([edge.ends for edge in edges]))
    shares = np.empty(len(edges))
    finish_rows(rows, ends, np.array(closed), residuals, np.array([*map(_near, guides, edges)]), shares)
    points = np.multiply(points, view.units.scale, order="C")
    if view.units.scale != 1:
        rows, residuals = scaled_rows(rows, view.units.scale), residuals * view.units.scale
    end = 0
    for row, guide, edge, count, share in zip(rows, guides, edges, counts, shares.tolist(), strict=True):
        own, end = slice(end, end + count), end + count
        yield _misfit(guide, edge, share) or shape_from_row(
            row, points=points[own], residuals=residuals[own], inliers=inliers[own]
        )


def find_polynomial_along(view: View, guide: Guide) -> Shape:
    from edgefit.vision.polynomials import as_arcs, polynomial_through  # the point fits are slow to import

    (edge,) = chosen_edges(view, guide)
    points = _trimmed(guide, edge).copy()
    measured = _measure(view, points, as_arcs(points.shape[1], edge.spread), [edge])
    try:
        curve = polynomial_through(measured, guide.degree, guide.angle_deg, light_right=edge.rising)
    except FitError as error:
        raise EdgeNotFound(f"the edge near the guess determines no polynomial: {error}") from error
    if failure := _misfit(guide, edge, np.mean(np.abs(curve.distance(curve.points)) < _near(guide, edge))):
        raise failure
    return curve.scaled(view.units.scale)


def _trimmed(guide: Guide, edge: RoughEdge) -> np.ndarray:
    """Without the points that a corner at an end of the guess would disturb."""
    if guide.closed or guide.across:
        return edge.points
    count = edge.points.shape[1]
    trim = min(max(round(_CORNER_POINTS * (edge.spread - 1)), 1), int(_MOST_TRIMMED * count))
    return edge.points[:, trim : count - trim]


def _measure(view: View, points: np.ndarray, outlines: Outlines, edges: list[RoughEdge]) -> Measured:
    mean_noise = sum(edge.noise for edge in edges) / len(edges)
    planes, noise = planes_for_refinement(view.scene, view.planes, mean_noise)
    if not points[TRUSTED].all():
        outlines = _with_bumps(outlines, points[TRUSTED])
    return measure_shapes(planes, noise, rectified_points(view.frame, points[:TRUSTED]), outlines, view.frame)


def _with_bumps(outlines: Outlines, trusted: np.ndarray) -> Outlines:
    """Cut the outlines into spans wherever the trust in their points changes."""
    table = outlines.table
    firsts = np.union1d(table["first"], np.flatnonzero(np.diff(trusted)) + 1)
    counts = np.diff(firsts, append=len(trusted)).tolist()
    spans = outlines_through([CIRCLE] * len(counts), counts, [False] * len(counts), 1.0).spans
    spans["trusted"] = trusted[firsts]
    table["first_span"] = np.searchsorted(firsts, table["first"])
    table["span_count"] = np.diff(table["first_span"], append=len(spans))
    return outlines._replace(spans=spans)


def _near(guide: Guide, edge: RoughEdge) -> float:
    return max(_ON_SHAPE_PX, _ON_SHAPE_SHARE * len(guide.path), edge.spread / 2)


def _misfit(guide: Guide, edge: RoughEdge, share_near: float) -> EdgeNotFound | None:
    coverage = edge.coverage * share_near
    if coverage >= guide.rule.min_coverage:
        return None
    return EdgeNotFound(
        f"the edge is no {TYPE_NAMES[guide.kind]}: the best follows it along {too_little(coverage, guide)}"
    )
