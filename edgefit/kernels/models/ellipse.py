"""The ellipse: a conic with 4AC > B², which it shares its distances with."""

import math

from edgefit.kernels.compiler import Array, inline
from edgefit.kernels.models.circle import arc_degrees
from edgefit.kernels.models.conic import foot
from edgefit.kernels.moments import Implicit

# (minor / major)². Below this it is a parabola or a pair of lines that rounding has closed.
_LEAST_SQUARED_ASPECT = 1e-10
_LENGTH_NODES = 32


@inline
def describe(conic: Implicit, geometry: Array, jacobian: Array) -> bool:
    """Write the whole ellipse, and the derivatives of its five parameters. False if it is none."""
    a, b, c = conic.a, conic.b, conic.c
    gap = math.sqrt((a - c) ** 2 + b * b)  # between the eigenvalues of [[A, B/2], [B/2, C]]
    least, most = 0.5 * (a + c - gap), 0.5 * (a + c + gap)
    if not least > _LEAST_SQUARED_ASPECT * abs(most):
        return False
    inverse = 0.25 / (least * most)
    u, v = (b * conic.e - 2 * c * conic.d) * inverse, (b * conic.d - 2 * a * conic.e) * inverse
    depth = -(conic.f + 0.5 * (conic.d * u + conic.e * v))  # -Q at the centre
    major, minor = math.sqrt(depth / least), math.sqrt(depth / most)
    angle = 90 + 0.5 * math.degrees(math.atan2(b, a - c))
    geometry[0], geometry[1], geometry[2], geometry[3] = conic.x + u, conic.y + v, major, minor
    geometry[4], geometry[5], geometry[6] = angle if angle < 180 else 0.0, 0.0, 360.0

    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    # What each coefficient adds to Q and to ∇Q at the centre, to each eigenvalue, and between the two axes.
    values = (u * u, u * v, v * v, u, v, 1.0)
    slopes_x, slopes_y = (2 * u, v, 0.0, 1.0, 0.0, 0.0), (0.0, u, 2 * v, 0.0, 1.0, 0.0)
    to_least = (cos * cos, cos * sin, sin * sin, 0.0, 0.0, 0.0)
    to_most = (sin * sin, -cos * sin, cos * cos, 0.0, 0.0, 0.0)
    between = (-cos * sin, 0.5 * (cos * cos - sin * sin), cos * sin, 0.0, 0.0, 0.0)
    for k in range(6):
        slope_x, slope_y, shallower = slopes_x[k], slopes_y[k], values[k] / depth
        jacobian[0, k] = (b * slope_y - 2 * c * slope_x) * inverse
        jacobian[1, k] = (b * slope_x - 2 * a * slope_y) * inverse
        jacobian[2, k] = -0.5 * major * (shallower + to_least[k] / least)
        jacobian[3, k] = -0.5 * minor * (shallower + to_most[k] / most)
        jacobian[4, k] = -math.degrees(between[k]) / (gap + 1e-16 * most)
    return depth > 0


@inline
def set_ends(geometry: Array, x1: float, y1: float, x2: float, y2: float, closed: bool) -> float:
    """Make it the arc between the feet of two points. Returns the length."""
    x, y, major, minor = geometry[0], geometry[1], geometry[2], geometry[3]
    if not closed:
        cos, sin = math.cos(math.radians(geometry[4])), math.sin(math.radians(geometry[4]))
        upright = Implicit(major**-2, 0.0, minor**-2, 0.0, 0.0, -1.0, 0.0, 0.0)
        _, x1, y1, _ = foot(upright, cos * (x1 - x) + sin * (y1 - y), cos * (y1 - y) - sin * (x1 - x))
        _, x2, y2, _ = foot(upright, cos * (x2 - x) + sin * (y2 - y), cos * (y2 - y) - sin * (x2 - x))
    geometry[5], geometry[6] = arc_degrees(x1 / major, y1 / minor, x2 / major, y2 / minor, closed)
    start, step = math.radians(geometry[5]), math.radians(geometry[6]) / _LENGTH_NODES
    length = 0.0
    for k in range(_LENGTH_NODES):  # the midpoint rule
        length += math.sqrt(minor**2 + (major**2 - minor**2) * math.sin(start + (k + 0.5) * step) ** 2)
    return length * step
