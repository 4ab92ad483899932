"""Point sets that trip up careless fits."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares

import edgefit
from edgefit import FitError
from tests.fitting.point_models import placed

CASES = json.loads((Path(__file__).parent / "point_cases.json").read_text())
T = np.linspace(-1, 1, 41)


def noisy(points, noise, seed=0):
    return points + np.random.default_rng(seed).normal(0, noise, points.shape)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    exact, expected = np.array(case["points"], float).reshape(-1, 2), case["expect"]
    points = exact.astype(case.get("dtype", float)).reshape((-1, 1, 2) if "shape" in case else (-1, 2))
    fit = getattr(edgefit, f"fit_{case['model']}")
    options = {name: case[name] for name in ("degree", "robust") if name in case}
    if expected == "error":
        with pytest.raises(FitError):
            fit(points, **options)
        return
    result = fit(points, **options)
    if case["model"] == "polynomial":
        x, y = exact.T
        errors = result(x) - (y if "compare" in case else np.polyval(expected["coefficients"][::-1], x))
    elif case["model"] == "line":
        along = (exact - expected["point"]) @ expected["direction"]
        errors = result.distance(expected["point"] + np.outer(along, expected["direction"]))
    else:
        errors = result.distance(type(result)(**expected).outline())
    assert abs(errors).max() <= case["tol"]


def test_a_noisy_short_arc_agrees_with_a_general_optimiser():
    points = noisy(placed(100 * np.cos(T / 5), 100 * np.sin(T / 5)), 0.3)
    reference = least_squares(
        lambda p: np.hypot(*(points - p[:2]).T) - p[2], [40, 25, 100], jac="3-point", xtol=1e-15, ftol=1e-15
    )
    covariance = np.linalg.inv(reference.jac.T @ reference.jac) * 2 * reference.cost / 38
    circle = edgefit.fit_circle(points)
    assert np.allclose([*circle.center, circle.radius], reference.x, atol=1e-4)
    assert np.allclose(circle.covariance, covariance, rtol=1e-4)


@pytest.mark.parametrize(("start", "sweep"), [(10, 30), (300, 120), (170, 300)])
def test_a_fit_spans_the_arc_that_shuffled_points_cover(start, sweep):
    extent = {"center": [3, 4], "start_deg": start, "sweep_deg": sweep}
    for fit, arc in [
        (edgefit.fit_circle, edgefit.Circle(radius=9, **extent)),
        (edgefit.fit_ellipse, edgefit.Ellipse(semi_axes=[9, 2], angle_deg=40, **extent)),
        (edgefit.fit_conic, edgefit.Ellipse(semi_axes=[9, 2], angle_deg=40, **extent)),
    ]:
        result = fit(np.random.default_rng(0).permutation(arc.outline(80)))
        assert np.allclose([result.start, result.end], [arc.start, arc.end], atol=1e-5)
        assert result.length == pytest.approx(arc.length, rel=1e-4)


def test_points_all_round_give_a_closed_shape():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 200)
    assert edgefit.fit_ellipse(placed(50 * np.cos(angles), 3 * np.sin(angles))).closed
    assert edgefit.fit_circle([(1, 0), (0, 1), (-1, 0), (0, -1)]).closed


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("shift", [0, 1e7])
@pytest.mark.parametrize(
    ("kind", "u", "v"),
    [
        ("ellipse", 30 * np.cos(2 * T), 20 * np.sin(2 * T)),
        ("parabola", 30 * T * T, 20 * T),
        ("hyperbola", 9 * np.cosh(2 * T), 5 * np.sinh(2 * T)),
        ("hyperbola", np.r_[np.cosh(T), -np.cosh(T)] * 9, np.r_[np.sinh(T), np.sinh(T)] * 5),
        ("degenerate", np.r_[T, T] * 30, np.r_[2 * T, -T] * 10),
        ("degenerate", np.r_[T, T] * 30, np.repeat([0, 5], 41)),
    ],
)
def test_conics_are_told_apart(kind, u, v, shift, noise):
    conic = edgefit.fit_conic(noisy(placed(u, v), noise) + shift)
    assert conic.kind == edgefit.shape_from_dict(conic.to_dict()).kind == kind
    assert abs(conic.distance(placed(u, v) + shift)).max() < 1e-4 + 10 * noise


def test_a_noisy_arc_is_no_pair_of_lines():
    assert edgefit.fit_conic(noisy(placed(30 * np.cos(T), 20 * np.sin(T)), 0.2)).kind != "degenerate"


@pytest.mark.parametrize("fit", [edgefit.fit_circle, edgefit.fit_ellipse])
def test_no_curve_is_invented_for_a_rounded_or_jittered_line(fit):
    for points in (placed(30 * T, 0 * T).astype(np.float32), placed(30 * T, 0.1 * (-1) ** np.arange(41))):
        with pytest.raises(FitError, match=r"collinear|no ellipse"):
            fit(points)


@pytest.mark.parametrize(
    ("fit", "points", "message"),
    [
        (edgefit.fit_line, np.ones((2, 9)), "transposing"),
        (edgefit.fit_line, [(1, 2), (3,)], "rows of one length"),
        (edgefit.fit_line, [("a", "b")] * 3, "real numbers"),
        (edgefit.fit_line, np.ma.masked_equal([(1, 2), (3, 9), (4, 5)], 9), r"points\[1\]"),
        (edgefit.fit_polynomial, [(1, y) for y in range(5)], "different values of x"),
        (edgefit.fit_conic, [(0, 0), (1, 0), (2, 0), (3, 0), (1, 5)], "equally well"),
        (edgefit.fit_plane, np.outer(T, [1, 2, 3]), "collinear"),
        (edgefit.fit_plane, np.vstack([np.eye(3), -np.eye(3)]), "equally well"),
        (edgefit.fit_line3d, [(1, 2, 3)] * 4, "one place"),
        (edgefit.fit_circle3d, np.outer(T, [1, 2, 3]) + 1e6, "collinear"),
    ],
)
def test_the_cause_is_named(fit, points, message):
    with pytest.raises(FitError, match=message):
        fit(points)


def test_just_enough_points_give_no_std():
    circle = edgefit.fit_circle([(1, 0), (0, 1), (-1, 0)])
    assert circle.radius == pytest.approx(1)
    assert circle.to_dict()["std"] == {"center": [None, None], "radius": None}


def test_an_upright_plane_has_a_normal_but_no_z():
    plane = edgefit.fit_plane([(2, 0, 0), (2, 1, 0), (2, 0, 3), (2, 4, 5)])
    assert np.allclose(plane.normal, [1, 0, 0])
    assert plane.coefficients is None


def test_a_polynomial_in_a_turned_frame():
    y = np.arange(-5.0, 6)
    curve = edgefit.fit_polynomial(np.column_stack([y * y, y]), 2, angle_deg=90)
    assert np.allclose(curve.outline(11), np.column_stack([y * y, y]))


def test_a_wild_x_does_not_spoil_a_robust_polynomial():
    points = np.vstack([np.column_stack([T, T**5 - T]), [1e6, 0]])
    assert np.allclose(edgefit.fit_polynomial(points, 5, robust=True).coefficients, [0, -1, 0, 0, 0, 1])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("fit", [edgefit.fit_line, edgefit.fit_circle])
def test_memory_stays_within_four_times_the_input(fit, dtype):
    angles = np.linspace(0, 1, 500_000)
    points = placed(np.cos(angles), np.sin(angles)).astype(dtype)
    fit(points[::1000])
    tracemalloc.start()
    fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * points.nbytes
