"""Dimensions against plane geometry, and their std against Monte Carlo."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgefit
from edgefit import Circle, Ellipse, FitError, Line, OptionError

BASE, WALL = Line(start=(1, 0), end=(9, 0)), Line(start=(0, 1), end=(0, 7))
HOLE, RIM = Circle(center=(3, 4), radius=1), Circle(center=(3, 5), radius=6)


def ray(corner, angle_deg, reverse=False):
    step = np.array([math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))])
    start, end = (corner + 2 * step, corner + 40 * step)[:: -1 if reverse else 1]
    return Line(start=start, end=end)


@pytest.mark.parametrize(
    ("measure", "items", "expected"),
    [
        (edgefit.radius, [RIM], 6),
        (edgefit.diameter, [RIM], 12),
        (edgefit.major_diameter, [Ellipse(center=(0, 0), semi_axes=(5, 2))], 10),
        (edgefit.minor_diameter, [Ellipse(center=(0, 0), semi_axes=(5, 2))], 4),
        (edgefit.length, [BASE], 8),
        (edgefit.length, [HOLE], math.tau),
        (edgefit.length, [BASE, WALL, Line(start=(11, 1), end=(12, 2))], 10),
        (edgefit.distance, [HOLE, (0, 0)], 5),
        (edgefit.distance, [HOLE, BASE], 4),
        (edgefit.distance, [WALL, HOLE], 3),
        (edgefit.distance, [BASE, Line(start=(20, 3), end=(5, 3))], 3),
        (edgefit.gap, [HOLE, BASE], 3),
        (edgefit.gap, [BASE, RIM], -1),
        (edgefit.gap, [HOLE, RIM], 4),
        (edgefit.gap, [HOLE, Circle(center=(3, 14), radius=2)], 7),
        (edgefit.concentricity, [HOLE, RIM], 2),
        (edgefit.true_position, [HOLE, (0, 0)], 10),
        (edgefit.angle, [Line(start=(5, -5), end=(0, 0))], -45),
        (edgefit.angle, [BASE, Line(start=(9, 3), end=(1, 3))], 0),
    ],
)
def test_values(measure, items, expected):
    assert measure(*items).value == pytest.approx(expected, abs=1e-9)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(0, 360), st.floats(0.5, 180), st.booleans(), st.booleans())
def test_a_corner_is_the_angle_that_its_sides_enclose(heading, opening, reverse_first, reverse_second):
    corner = np.array([30.0, -12.0])
    sides = ray(corner, heading, reverse_first), ray(corner, heading + opening, reverse_second)
    assert edgefit.angle(*sides).value == pytest.approx(opening, abs=1e-5)
    if opening < 179:
        assert edgefit.intersection(*sides).center == pytest.approx(corner)


def test_of_two_crossings_the_nearer_is_taken():
    arc = Circle(center=(0, 3), radius=5, start_deg=330, sweep_deg=60)
    assert edgefit.intersection(BASE, arc).center == pytest.approx([4, 0])
    other = Circle(center=(0, -3), radius=5, start_deg=0, sweep_deg=30)
    assert edgefit.intersection(arc, other).center == pytest.approx([4, 0])


def noisy(shape, rng):
    """A draw from the shape's covariance."""
    change = rng.multivariate_normal(np.zeros(len(shape.covariance)), shape.covariance)
    if isinstance(shape, Circle):
        return Circle(center=shape.center + change[:2], radius=shape.radius + change[2])
    middle = shape.midpoint + change[0] * shape.normal
    half = (shape.end - shape.midpoint) + math.radians(change[1]) * shape.length / 2 * -shape.normal
    return Line(start=middle - half, end=middle + half)


LINES = [
    Line(start=start, end=end, covariance=[[4e-4, 1.5e-3], [1.5e-3, 1e-2]])
    for start, end in [((0, 0), (50, 5)), ((70, 20), (60, 70)), ((-10, 10), (-5, 60)), ((40, 34), (0, 30))]
]
CIRCLES = [
    Circle(center=center, radius=12, covariance=[[4e-4, 1e-4, 2e-4], [1e-4, 9e-4, 0], [2e-4, 0, 3e-4]])
    for center in [(90, 15), (120, 50)]
]


@pytest.mark.parametrize(
    ("measure", "shapes"),
    [
        (edgefit.distance, [LINES[0], CIRCLES[0]]),
        (edgefit.distance, [LINES[0], LINES[3]]),
        (edgefit.distance, CIRCLES),
        (edgefit.gap, CIRCLES),
        (edgefit.angle, LINES[:2]),
        (edgefit.length, LINES[:3]),
        (lambda a, b: edgefit.intersection(a, b).y, LINES[:2]),
        (lambda a, b: edgefit.intersection(a, b).x, [LINES[0], CIRCLES[0]]),
        (lambda a, b, c: edgefit.distance(edgefit.intersection(a, b), c), [*LINES[:2], CIRCLES[1]]),
        (lambda circle: edgefit.position(circle).y, CIRCLES[:1]),
    ],
)
def test_std_matches_monte_carlo(measure, shapes):
    rng = np.random.default_rng(1)
    values = [measure(*(noisy(shape, rng) for shape in shapes)).value for _ in range(1000)]
    assert measure(*shapes).std == pytest.approx(np.std(values), rel=0.08)


@pytest.mark.parametrize(
    ("measure", "items", "error", "cause"),
    [
        (edgefit.diameter, [BASE], OptionError, "needs a Circle"),
        (edgefit.distance, [BASE, "hole"], OptionError, "point"),
        (edgefit.distance, [BASE, WALL], FitError, "90.0°"),
        (edgefit.intersection, [LINES[0], LINES[3]], FitError, "parallel"),
        (edgefit.intersection, [BASE, HOLE], FitError, "do not cross"),
    ],
)
def test_what_has_no_value_is_refused(measure, items, error, cause):
    with pytest.raises(error, match=cause):
        measure(*items)
