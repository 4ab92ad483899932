"""The compiled robust fit of an edge."""

from dataclasses import replace

import numpy as np
import pytest

from edgefit import Circle, Ellipse, Line
from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE, SHAPE_ROW
from edgefit.geometry.rows import shape_from_row
from edgefit.kernels import moments, status
from edgefit.kernels.compiler import _jit
from edgefit.kernels.shape_fit import fit_shape
from edgefit.kernels.shape_row import set_extent

OVAL = Ellipse(center=[500, 400], semi_axes=[50, 30], angle_deg=25, start_deg=300, sweep_deg=340)
EDGES = {
    LINE: Line(start=[500, 400], end=[380, 490]),
    CIRCLE: Circle(center=[500, 400], radius=60, start_deg=300, sweep_deg=200),
    ELLIPSE: OVAL,
    CONIC: OVAL,
}
each_kind = pytest.mark.parametrize("kind", EDGES)


@_jit
def run(kind, x, y, weight, robust, residuals, inliers, scratch, rows, ends):
    sums = moments.moments_of(x, y)
    if kind == LINE:
        start = moments.algebraic_line(sums)[0]
    else:
        start = (moments.algebraic_circle(sums) if kind == CIRCLE else moments.algebraic_conic(sums))[0]
    ending = fit_shape(kind, start, x, y, weight, robust, robust, residuals, inliers, scratch, rows[0])
    if ending == status.FINE and len(ends):
        set_extent(rows[0], ends[0, 0], ends[0, 1], ends[1, 0], ends[1, 1], len(ends) > 2)
    return ending


def fit(kind, points, robust=True, weight=None, ends=None):
    (x, y), count = points.T.copy(), len(points)
    residuals, inliers, rows = np.empty(count), np.empty(count, bool), np.zeros(1, SHAPE_ROW)
    weight, ends = np.ones(count) if weight is None else weight, points[[0, -1]] if ends is None else ends
    assert run(kind, x, y, weight, robust, residuals, inliers, np.empty(count), rows, ends) == status.FINE
    return shape_from_row(rows[0], residuals=residuals, inliers=inliers), rows[0]["length"]


def edge(kind, offsets):
    outline = EDGES[kind].outline(len(offsets))
    tangents = np.gradient(outline, axis=0, edge_order=2)
    return outline + tangents[:, ::-1] * (1, -1) * (offsets / np.hypot(*tangents.T))[:, None]


@each_kind
def test_exact_points_give_the_shape_its_ends_and_its_length(kind):
    shape, length = fit(kind, edge(kind, np.zeros(50)))
    assert np.allclose([shape.start, shape.end], [EDGES[kind].start, EDGES[kind].end])
    assert length == pytest.approx(EDGES[kind].length, rel=2e-3)
    assert shape.inliers.all()


@each_kind
@pytest.mark.parametrize("first", [0, 55, 150])
@pytest.mark.parametrize("height", [1.0, -3.0])
def test_dirt_on_a_quarter_of_the_edge_is_rejected(kind, first, height):
    offsets, dirty = np.random.default_rng(1).normal(0, 0.05, 200), np.zeros(200, bool)
    dirty[first : first + 50] = True
    points = edge(kind, offsets + height * dirty)
    shape, _ = fit(kind, points)
    assert np.array_equal(shape.inliers, ~dirty)
    assert abs(shape.distance(EDGES[kind].outline())).max() < 0.1
    assert np.allclose(shape.residuals, shape.distance(points))


@each_kind
def test_smooth_form_error_is_kept(kind):
    offsets = np.sin(np.linspace(0, 6 * np.pi, 400)) + np.random.default_rng(1).normal(0, 0.03, 400)
    assert fit(kind, edge(kind, offsets))[0].inliers.all()


@each_kind
def test_gaussian_noise_costs_under_3_percent_and_std_is_honest(kind):
    random, truth, squares = np.random.default_rng(1), EDGES[kind].outline(20), []
    for _ in range(300):
        points = edge(kind, random.normal(0, 0.2, 40))
        robust, plain = fit(kind, points)[0], fit(kind, points, robust=False)[0]
        squares.append(np.square([robust.distance(truth), plain.distance(truth), robust.distance_std(truth)]))
    robust, plain, claimed = np.mean(squares, axis=(0, 2))
    assert plain / robust > 0.97
    assert claimed == pytest.approx(robust, rel=0.15)


@each_kind
def test_a_point_without_weight_gets_a_residual_but_no_say(kind):
    offsets, weight = np.zeros(60), np.ones(60)
    offsets[20], weight[20] = 2, 0
    shape, _ = fit(kind, edge(kind, offsets), robust=False, weight=weight)
    assert np.allclose(shape.residuals, offsets, atol=1e-3)
    assert np.array_equal(shape.inliers, weight > 0)


@pytest.mark.parametrize("order", [1, -1])
def test_new_ends_leave_a_lines_uncertainty_where_it_was(order):
    points = edge(LINE, np.random.default_rng(1).normal(0, 0.1, 50))
    whole, part = fit(LINE, points)[0], fit(LINE, points, ends=points[[5, 15][::order]])[0]
    assert part.direction @ whole.direction == pytest.approx(order)
    assert np.allclose(part.distance_std(points), whole.distance_std(points))


def test_a_closed_ellipse_has_its_whole_length():
    points = edge(ELLIPSE, np.zeros(50))
    for kind in (ELLIPSE, CONIC):
        length = fit(kind, points, ends=points[:3])[1]
        assert length == pytest.approx(replace(OVAL, sweep_deg=360).length, rel=2e-3)
