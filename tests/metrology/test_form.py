"""Minimum zones against SciPy's optimisers, and form errors of rendered parts."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial import ConvexHull

import edgefit
from edgefit import Circle, Line
from samples.renderer import Camera, disc, ellipse, rectangle, render

SIZE, CENTER = (200, 200), (100.3, 99.6)
seeded = settings(max_examples=30, derandomize=True, deadline=None)


@seeded
@given(st.integers(0, 10**6), st.integers(4, 300), st.booleans())
def test_straightness_is_the_width_of_the_convex_hull(seed, count, rounded):
    rng = np.random.default_rng(seed)
    points = np.column_stack([np.linspace(0, 100, count), rng.normal(0, 0.3, count) + np.arange(count) % 2])
    points = rng.permutation(points.round() if rounded else points)
    sides = ConvexHull(points).equations
    width = np.ptp(points @ sides[:, :2].T, axis=0).min()
    assert edgefit.straightness(Line(start=(0, 0), end=(100, 0), points=points)).value == pytest.approx(
        width, rel=2e-3
    )


@seeded
@given(st.integers(0, 10**6), st.integers(8, 300), st.sampled_from([120, 360]))
def test_no_centre_gives_a_narrower_zone(seed, count, sweep_deg):
    rng = np.random.default_rng(seed)
    angles = np.radians(np.linspace(0, sweep_deg, count, endpoint=False))
    points = (50 + rng.normal(0, 0.3, (count, 1))) * np.column_stack([np.cos(angles), np.sin(angles)])
    zone = edgefit.roundness(Circle(center=(0.2, -0.1), radius=50, sweep_deg=sweep_deg, points=points)).value

    def slack(zone):
        radii = np.hypot(*(points - zone[:2]).T)
        return np.concatenate([radii - zone[2], zone[3] - radii])

    best = minimize(
        lambda zone: zone[3] - zone[2], [0, 0, 48, 52], constraints={"type": "ineq", "fun": slack}, tol=1e-10
    )
    assert zone == pytest.approx(best.fun, abs=1e-5)


@pytest.mark.parametrize("angle_deg", [0, 20, 45, 100, 225])
@pytest.mark.parametrize("nick", [False, True])
def test_a_burr_shows_in_the_roundness_and_not_in_the_diameter(angle_deg, nick):
    place = np.add(
        CENTER, 60 * np.array([math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))])
    )
    part = disc(CENTER, 60) - disc(place, 3) if nick else disc(CENTER, 60) | disc(place, 3)
    circle = edgefit.find_circle(render(part, SIZE), (101, 100), 60.5)
    roundness = edgefit.roundness(circle)
    assert edgefit.diameter(circle).value == pytest.approx(120, abs=0.02)
    assert roundness.value == pytest.approx(3, abs=0.55)
    assert math.dist(roundness.where[0], place) < 3.5


def test_a_burr_shows_in_the_straightness():
    image = render(rectangle((100, 100), (160, 80)) | disc((120, 60), 3), SIZE)
    line = edgefit.find_line(image, (25, 61), (175, 60))
    assert np.abs(line.distance([(25, 60), (175, 60)])).max() < 0.02
    assert edgefit.straightness(line).value == pytest.approx(3, abs=0.55)


@pytest.mark.parametrize("ovality", [0, 0.3, 1.5])
def test_noise_is_no_form_error(ovality):
    image = render(ellipse(CENTER, (60 + ovality, 60), 30), SIZE, Camera(noise=3))
    circle = edgefit.find_circle(image, CENTER, 60)
    assert edgefit.roundness(circle).value == pytest.approx(ovality, abs=0.06)
    assert edgefit.roundness(circle, denoised=False).value > ovality + 0.06


def test_orientation_zones():
    datum = Line(start=(0, 0), end=(100, 0))
    tilted = Line(start=(0, 20), end=(50, 21), points=np.linspace((0, 20), (50, 21), 9))
    leaning = Line(start=(0, 0), end=(0.3, 40), points=np.linspace((0, 0), (0.3, 40), 9))
    assert edgefit.parallelism(tilted, datum).value == pytest.approx(1)
    assert edgefit.perpendicularity(leaning, datum).value == pytest.approx(0.3)


def test_a_shape_without_points_has_no_form():
    with pytest.raises(edgefit.FitError, match="needs 4 points"):
        edgefit.roundness(Circle(center=(0, 0), radius=1))
