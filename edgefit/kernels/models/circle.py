"""The circle A(u² + v²) + Du + Ev + F = 0."""

import math

from edgefit.kernels.compiler import Array, inline
from edgefit.kernels.models import FOOT_U, FOOT_V, INVERSE_SLOPE
from edgefit.kernels.moments import Implicit, value_and_gradient


@inline
def _slope(circle: Implicit) -> float:
    """|∇Q|, which is the same all round."""
    return math.sqrt(circle.d * circle.d + circle.e * circle.e - 4 * circle.a * circle.f)


@inline
def project(circle: Implicit, x: Array, y: Array, distances: Array, feet: Array) -> None:
    slope = _slope(circle)
    for i in range(len(x)):
        value, gradient_x, gradient_y = value_and_gradient(circle, x[i], y[i])
        slope_here = math.sqrt(gradient_x * gradient_x + gradient_y * gradient_y + 1e-300)
        distance = 2 * value / (slope + slope_here)  # exact, since the slope grows linearly along a radius
        distances[i] = distance
        feet[FOOT_U, i] = x[i] - circle.x - distance / slope_here * gradient_x
        feet[FOOT_V, i] = y[i] - circle.y - distance / slope_here * gradient_y
        feet[INVERSE_SLOPE, i] = 1.0 / slope


@inline
def describe(circle: Implicit, geometry: Array, jacobian: Array) -> None:
    """Write the whole circle, and the derivatives of its centre and radius by the coefficients. A > 0."""
    half = 0.5 / circle.a
    u, v, radius = -circle.d * half, -circle.e * half, _slope(circle) * half
    geometry[0], geometry[1], geometry[2] = circle.x + u, circle.y + v, radius
    geometry[3], geometry[4] = 0.0, 360.0
    jacobian[0, 0], jacobian[0, 3] = -2 * u * half, -half
    jacobian[1, 0], jacobian[1, 4] = -2 * v * half, -half
    per_radius = -half / radius
    jacobian[2, 0] = (u * u + v * v + radius * radius) * per_radius
    jacobian[2, 3], jacobian[2, 4], jacobian[2, 5] = u * per_radius, v * per_radius, per_radius


@inline
def arc_degrees(u1: float, v1: float, u2: float, v2: float, closed: bool) -> tuple[float, float]:
    """The start and the sweep of the arc from one direction to another."""
    if closed:
        return 0.0, 360.0
    start = math.degrees(math.atan2(v1, u1))
    sweep = math.degrees(math.atan2(u1 * v2 - v1 * u2, u1 * u2 + v1 * v2))
    return start + 360 if start < 0 else start, sweep + 360 if sweep < 0 else sweep


@inline
def set_ends(geometry: Array, x1: float, y1: float, x2: float, y2: float, closed: bool) -> float:
    """Make it the arc between two points. Returns the length."""
    x, y = geometry[0], geometry[1]
    geometry[3], geometry[4] = arc_degrees(x1 - x, y1 - y, x2 - x, y2 - y, closed)
    return geometry[2] * math.radians(geometry[4])
