import json
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ellipe

from edgefit import Circle, Conic, Ellipse, FileError, Line, Polynomial, shape_from_dict
from edgefit.geometry.rows import row_from_shape, shape_from_row

PARABOLA = Conic(coefficients=[1, 0, 0, -6, -8, 25], start=[-5, 10], end=[7, 4])  # (x - 3)² = 8(y - 2)
HYPERBOLA = Conic(coefficients=[-1 / 9, 0, 1 / 16, 0, 0, 1], start=[5, 16 / 3], end=[5, -16 / 3])
SHAPES = [
    Line(start=[10, 20], end=[110, 45], covariance=np.diag([1e-4, 4e-4])),
    Line(start=[3, 9], end=[3, 1], covariance=np.full((2, 2), np.nan)),
    Circle(center=[3, 4], radius=5.0, start_deg=30.0, sweep_deg=100.0, covariance=np.eye(3)),
    Ellipse(center=[3, 4], semi_axes=[6, 2], angle_deg=30.0, covariance=np.eye(5)),
    PARABOLA,
    HYPERBOLA,
    Polynomial(series=[1, 2, 0.5], domain=[10, 20], angle_deg=70.0, covariance=np.eye(3)),
]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.type)


@each_shape
def test_round_trips_lose_nothing(shape):
    side = "right" if shape.type in ("line", "polynomial") else "inside"
    shape = replace(shape, id=7, rms=0.25, contrast=80.0, blur=1.5, polarity=f"dark_{side}")
    record = json.loads(json.dumps(shape.to_dict(), allow_nan=False))
    assert shape_from_dict(record).to_dict() == record
    assert pickle.loads(pickle.dumps(shape)).to_dict() == record
    assert shape_from_row(row_from_shape(shape), id=7).to_dict() == record
    assert repr(shape).lower().startswith(shape.type)


@each_shape
def test_the_outline_runs_along_the_shape_with_positive_distances_on_its_left(shape):
    outline = shape.outline(2001)
    assert np.allclose(outline[[0, -1]], [shape.start, shape.end])
    steps = np.diff(outline, axis=0)
    assert np.hypot(*steps.T).sum() == pytest.approx(shape.length, rel=1e-5)
    left = steps[:, ::-1] * (1, -1) / np.hypot(*steps.T)[:, None]
    for offset in (0, 0.3, -0.3):
        assert np.allclose(shape.distance(outline[:-1] + offset * left), offset, atol=1e-4)


@each_shape
def test_scaling_scales_every_length(shape):
    larger, outline = shape.scaled(2.5), shape.outline()
    assert np.allclose(larger.outline(), 2.5 * outline)
    assert np.allclose(larger.distance_std(2.5 * outline), 2.5 * shape.distance_std(outline), equal_nan=True)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(-12, 12), st.integers(-12, 12), st.floats(0.5, 8))
def test_ellipse_distance_is_the_least_to_any_point_of_it(x, y, minor):
    ellipse = Ellipse(center=[0, 0], semi_axes=[8, minor])
    nearest = np.hypot(*(ellipse.outline(40_001) - (x, y)).T).min()
    assert abs(ellipse.distance((x, y))[0]) == pytest.approx(nearest, abs=1e-3)


def test_ellipse_length_is_the_elliptic_integral():
    assert SHAPES[3].length == pytest.approx(4 * 6 * ellipe(1 - 1 / 9), rel=1e-9)


def test_slope_and_intercept():
    assert (SHAPES[0].k, SHAPES[0].b) == (0.25, 17.5)
    assert (SHAPES[1].k, SHAPES[1].b, SHAPES[1].angle_deg) == (None, None, 90)


def test_conics_are_classified_with_their_natural_parameters():
    assert PARABOLA.kind == "parabola"
    assert np.allclose([*PARABOLA.vertex, PARABOLA.focal_length, PARABOLA.angle_deg], [3, 2, 2, 90])
    assert HYPERBOLA.kind == "hyperbola"
    assert np.allclose([*HYPERBOLA.center, *HYPERBOLA.semi_axes, HYPERBOLA.eccentricity], [0, 0, 3, 4, 5 / 3])
    assert Conic(coefficients=[1, 0, -1, 0, 0, 0], start=[1, 1], end=[2, 2]).kind == "degenerate"
    assert not hasattr(PARABOLA, "center")


def test_other_libraries_read_the_same_ellipse():
    ellipse = Ellipse(center=[60, 50], semi_axes=[40, 15], angle_deg=30.0)
    drawn = cv2.ellipse(np.zeros((100, 120), np.uint8), ellipse.to_opencv(), 255)
    assert abs(ellipse.distance(cv2.findNonZero(drawn))).max() < 1.5
    assert np.allclose(ellipse.distance(ellipse.to_skimage().predict_xy(np.arange(6.0))), 0)
    for shape in (SHAPES[0], SHAPES[2]):
        assert np.allclose(shape.to_skimage().residuals(shape.outline()), 0)


@pytest.mark.parametrize("record", [{"type": "square"}, {"type": "circle", "center": [1, 2]}])
def test_a_wrong_record_is_named(record):
    with pytest.raises(FileError, match=record["type"]):
        shape_from_dict(record)
