"""Jacobians, and a user's own model."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

import edgefit
from edgefit import FitError
from edgefit.fitting.implicit import distances_and_jacobian
from edgefit.fitting.spatial import circle_offsets
from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE

X = np.linspace(0, 10, 40)


def differences(function, at, directions):
    return np.column_stack([(function(at + 1e-6 * d) - function(at - 1e-6 * d)) / 2e-6 for d in directions])


@pytest.mark.parametrize(
    ("kind", "coefficients", "directions"),
    [
        (LINE, [0, 0, 0, 0.9, -0.5, 0.3], np.eye(6)[3:]),
        (CIRCLE, [0.2, 0, 0.2, 0.1, -0.3, -1], np.vstack([[1, 0, 1, 0, 0, 0], np.eye(6)[3:]])),
        (ELLIPSE, [0.1, 0.1, 0.4, 0.1, -0.3, -1], np.eye(6)),
        (CONIC, [-0.2, 0.1, 0.4, 0.1, -0.3, 0.5], np.eye(6)),
    ],
)
def test_compiled_jacobians_match_finite_differences_near_and_far(kind, coefficients, directions):
    points, curve = np.random.default_rng(0).normal(0, 3, (300, 2)), np.array([*coefficients, 0.5, -0.5])
    numeric = differences(
        lambda moved: distances_and_jacobian(kind, moved, points)[0],
        curve,
        np.pad(directions, [(0, 0), (0, 2)]),
    )
    assert np.allclose(
        distances_and_jacobian(kind, curve, points)[1] @ directions.T, numeric, rtol=1e-4, atol=1e-5
    )


def test_points_on_an_ellipses_axes_have_their_true_distance():
    ellipse, points = (
        np.array([1 / 25, 0, 1 / 9, 0, 0, -1, 0, 0]),
        np.array([(0.0, 0), (1, 0), (9, 0), (0, 2)]),
    )
    expected = [-3, -3 * np.sqrt(1 - 1 / 16), 4, -1]
    assert np.allclose(distances_and_jacobian(ELLIPSE, ellipse, points)[0], expected)


def test_the_jacobian_of_a_circle_in_space_matches_finite_differences():
    points, at = np.random.default_rng(0).normal(0, 3, (30, 3)), np.array([0.3, -0.2, 0.1, 0.2, -0.4, 3])
    numeric = differences(lambda moved: circle_offsets(points, moved)[0], at, np.eye(6))
    assert np.allclose(circle_offsets(points, at)[1], numeric, atol=1e-7)


def peak(x, base, height, place, width):
    return base + height * np.exp(-0.5 * ((x - place) / width) ** 2)


@pytest.mark.parametrize("shift", [0, -5, 1e6, 2e9])
def test_a_curve_agrees_with_scipy_wherever_its_parameters_lie(shift):
    y = peak(X, 0, 3, 5, 1) + np.random.default_rng(0).normal(0, 0.05, 40)
    expected, covariance = curve_fit(peak, X, y, [0.1, 2, 4.5, 2], xtol=1e-14, ftol=1e-14)
    curve = edgefit.fit_curve(peak, X + shift, y, [0, 2, 4.5 + shift, 2])
    assert np.allclose(curve.parameters - [0, 0, shift, 0], expected, atol=1e-4)
    assert np.allclose(curve.std, np.sqrt(covariance.diagonal()), rtol=1e-3)
    assert np.allclose(curve(X + shift), curve.fitted)


def test_a_curve_may_have_several_predictors():
    x = np.array([X + 1, X % 3 + 1])
    curve = edgefit.fit_curve(lambda x, a, b: x[0] ** a * x[1] ** b, x, x[0] ** 0.5 / x[1], [1, 1])
    assert np.allclose(curve.parameters, [0.5, -1])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda x, a, b: a * b * x, "do not determine the parameters at places 1, 2"),
        (lambda x, a, b: a * x, "do not determine the parameters at places 2"),
        (lambda x, a, b: np.log(a - x) + b, r"f\(x, \*start\).*NaN"),
        (lambda x, a, b: (a * x + b)[:5], "40 values"),
    ],
)
def test_a_faulty_model_is_named(model, message):
    with pytest.raises(FitError, match=message):
        edgefit.fit_curve(model, X, 2 * X + np.sin(X), [1, 1])
