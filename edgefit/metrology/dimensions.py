"""Sizes, positions, distances and angles of fitted shapes, each with its standard deviation."""

import cmath
import math
from typing import Any

import numpy as np

from edgefit.errors import EdgeNotFound, FitError, OptionError
from edgefit.geometry.api import Circle, Ellipse, Line
from edgefit.metrology.values import (
    Dimension,
    Figure,
    Point,
    as_points,
    dimension,
    figure,
    point,
    require,
    wedge_std,
)
from edgefit.vision.calipers import Caliper

# Beyond this, the distance between two lines depends too much on where it is taken to mean anything.
_MOST_WEDGE_DEG = 10.0
# Lines whose angle is within this many standard deviations of zero may be parallel, and so not meet.
_PARALLEL_SIGMAS = 3.0
# Segments that continue each other to within this slope (3°) meet between them, wherever noise says.
_COLLINEAR_SLOPE = 0.05
# The standard deviation of a free end, in spacings of the edge points: it is known to about one point.
_END_STD = 0.5


def radius(circle: Circle) -> Dimension:
    """The radius of a circle or an arc."""
    require("radius", circle, Circle)
    return Dimension(circle.radius, circle.std.radius, as_points(figure(circle).center, _middle(circle)))


def diameter(circle: Circle) -> Dimension:
    """The diameter of a circle or an arc."""
    require("diameter", circle, Circle)
    rim = _middle(circle)
    return Dimension(
        2 * circle.radius, 2 * circle.std.radius, as_points(2 * figure(circle).center - rim, rim)
    )


def major_diameter(ellipse: Ellipse) -> Dimension:
    """The whole length of an ellipse's major axis."""
    return _axis(ellipse, 0)


def minor_diameter(ellipse: Ellipse) -> Dimension:
    """The whole length of an ellipse's minor axis."""
    return _axis(ellipse, 1)


def length(shape: Line | Circle, *between: Line | Circle) -> Dimension:
    """The length of a line or an arc; or of a line `between` the two shapes that end it.

    The second form is as precise as the fits. A free end is only known to about one edge point.
    """
    if between:
        require("a length between two shapes", shape, Line)
        if len(between) != 2:
            raise OptionError(f"a line ends at two other shapes, got {len(between)}")
        ends = [_meeting(shape, end) for end in between]
        return dimension(
            lambda line, a, b: abs(_crossing(line, a, ends[0]) - _crossing(line, b, ends[1])),
            shape,
            *between,
            where=as_points(*ends),
        )
    require("length", shape, Line, Circle)
    ends_std = math.sqrt(2) * _END_STD * shape.length / max(len(shape.points), 1)
    if isinstance(shape, Line):
        return Dimension(shape.length, ends_std, shape.outline(2))
    fit_std = math.radians(shape.sweep_deg) * shape.std.radius
    std = fit_std if shape.sweep_deg >= 360 else math.hypot(fit_std, ends_std)
    return Dimension(shape.length, std, as_points(_middle(shape)))


def width(edges: Caliper) -> Dimension:
    """The width of a caliper's first pair of edges."""
    require("width", edges, Caliper)
    if not edges.pairs:
        raise EdgeNotFound("the caliper crosses no pair of opposite edges")
    pair = edges.pairs[0]
    return Dimension(pair.width, pair.std, np.array([pair.first.point, pair.second.point]))


def position(shape: Circle | Ellipse | Point) -> Point:
    """The centre of a circle or an ellipse, with `.x` and `.y` as dimensions."""
    require("position", shape, Circle, Ellipse, Point)
    return Point(shape.center, shape.covariance[:2, :2])


def distance(first: Any, second: Any) -> Dimension:
    """The distance between points, centres and lines. A point may be plain `(x, y)`.

    From a line it is taken squarely; between two lines, halfway along them.
    """
    a, b = figure(first), figure(second)
    if a.direction and b.direction:
        wedge = math.degrees(math.asin(min(abs((a.direction / b.direction).imag), 1.0)))
        if wedge > _MOST_WEDGE_DEG:
            raise FitError(f"lines that meet at {wedge:.1f}° have no distance")
    return dimension(_span_length, first, second, where=as_points(*_span(a, b)))


def gap(first: Any, second: Any) -> Dimension:
    """As `distance`, but from the rim of a circle: the thinnest wall or clearance. Overlap is negative."""
    if isinstance(first, Ellipse) or isinstance(second, Ellipse):
        raise OptionError("gap needs lines, circles or points, got Ellipse")
    a, b = figure(first), figure(second)
    if a.radius < b.radius:
        return gap(second, first)
    if not a.radius:
        return distance(first, second)
    start, end = _span(a, b)
    outward = cmath.rect(1, cmath.phase(end - start))
    side = -1 if not b.direction and abs(end - start) < a.radius else 1  # -1: b lies inside a
    return dimension(
        lambda a, b: side * (_span_length(a, b) - a.radius) - b.radius,
        first,
        second,
        where=as_points(start + outward * a.radius, end - side * outward * b.radius),
    )


def concentricity(first: Circle | Ellipse, second: Circle | Ellipse) -> Dimension:
    """Twice the distance between two centres: the diameter of the zone, as on a drawing."""
    for shape in (first, second):
        require("concentricity", shape, Circle, Ellipse)
    return true_position(first, second)


def true_position(shape: Circle | Ellipse | Point, target: Any) -> Dimension:
    """Twice the distance of a centre from its target: the diameter of the zone, as on a drawing."""
    require("true position", shape, Circle, Ellipse, Point)
    offset = distance(shape, target)
    return Dimension(2 * offset.value, 2 * offset.std, offset.where)


def intersection(first: Line | Circle, second: Line | Circle) -> Point:
    """Where two lines or circles cross, once extended. Of two crossings, the one nearer to both shapes."""
    near = _meeting(first, second)
    return point(lambda a, b: _crossing(a, b, near), first, second)


def angle(first: Line, second: Line | None = None) -> Dimension:
    """The corner between two lines, from 0° to 180°; or one line's direction, from -90° to 90°.

    The corner is the one that the two segments enclose, whichever way each of them runs.
    """
    require("angle", first, Line)
    a = figure(first)
    if second is None:
        direction = (math.degrees(cmath.phase(a.direction)) + 90) % 180 - 90
        return Dimension(direction, first.std.angle_deg, as_points(a.center))
    require("angle", second, Line)
    b = figure(second)
    corner = (a.center + b.center) / 2
    turn, apart = b.direction / a.direction, b.center - a.center
    if abs(turn.imag) < _COLLINEAR_SLOPE:
        continues = abs(a.across(b.center)) < _COLLINEAR_SLOPE * abs(apart)
        sign = math.copysign(1, turn.real) * (-1 if continues else 1)
    else:
        corner = _crossing(a, b, corner)
        sign = math.copysign(1, ((a.center - corner) / a.direction * (b.center - corner) / b.direction).real)
    return dimension(
        lambda a, b: abs(math.degrees(cmath.phase(sign * b.direction / a.direction))),
        first,
        second,
        where=as_points(corner),
    )


def _axis(ellipse: Ellipse, index: int) -> Dimension:
    require("an axis", ellipse, Ellipse)
    center = figure(ellipse).center
    half = cmath.rect(ellipse.semi_axes[index], math.radians(ellipse.angle_deg + 90 * index))
    return Dimension(
        2 * abs(half), 2 * float(ellipse.std.semi_axes[index]), as_points(center - half, center + half)
    )


def _middle(circle: Circle) -> complex:
    return figure(circle).center + cmath.rect(
        circle.radius, math.radians(circle.start_deg + circle.sweep_deg / 2)
    )


def _span(a: Figure, b: Figure) -> tuple[complex, complex]:
    """The two points, on `a` and on `b`, that a distance is taken between."""
    if a.direction and b.direction:
        middle = (a.center + b.center) / 2
        return a.foot(middle), b.foot(middle)
    return a.foot(b.center) if a.direction else a.center, b.foot(a.center) if b.direction else b.center


def _span_length(a: Figure, b: Figure) -> float:
    start, end = _span(a, b)
    return abs(end - start)


def _meeting(first: Line | Circle, second: Line | Circle) -> complex:
    """The crossing that is meant: of two, the one nearer to the stretches that were seen."""
    for shape in (first, second):
        require("intersection", shape, Line, Circle)
    a, b = figure(first), figure(second)
    if isinstance(first, Line) and isinstance(second, Line):
        least_sine = max(1e-12, _PARALLEL_SIGMAS * wedge_std(first, second))
        if abs((a.direction / b.direction).imag) <= least_sine:
            raise FitError("the lines are parallel, as far as their fits can tell")
    seen = [
        _middle(shape) if isinstance(shape, Circle) else own.center
        for shape, own in ((first, a), (second, b))
    ]
    return _crossing(a, b, sum(seen) / 2)


def _crossing(a: Figure, b: Figure, near: complex) -> complex:
    if a.direction and b.direction:
        return a.center - a.direction * b.across(a.center) / (a.direction / b.direction).imag
    line, circle = (b, a) if b.direction else (a, b)
    if not line.direction:  # two circles cross on their radical axis
        apart = abs(b.center - a.center)
        if not apart:
            raise FitError("the circles are concentric")
        towards = (b.center - a.center) / apart
        line = Figure(a.center + towards * (apart**2 + a.radius**2 - b.radius**2) / (2 * apart), 1j * towards)
    half_chord_squared = circle.radius**2 - line.across(circle.center) ** 2
    if half_chord_squared <= 0:
        raise FitError("the shapes do not cross")
    foot, half_chord = line.foot(circle.center), line.direction * math.sqrt(half_chord_squared)
    return min(foot - half_chord, foot + half_chord, key=lambda crossing: abs(crossing - near))
