"""The general conic.

With H = [[A, B/2], [B/2, C]] and g = ∇Q / 2 at a point, the point's foot is at -t·m from it, where
m = (I + tH)⁻¹g is half the gradient at the foot and the Lagrange multiplier t makes Q zero there.
Q at that place falls steadily with t for as long as I + tH stays positive definite.
"""

import math

from edgefit.kernels.compiler import Array, inline, inner
from edgefit.kernels.models import FOOT_U, FOOT_V, INVERSE_SLOPE
from edgefit.kernels.moments import Implicit, value_and_gradient

_FOOT_TOLERANCE = 1e-6  # of t; the distance's error is the square of this
_MOST_FOOT_STEPS = 100  # enough to bisect down to rounding
# Added to |∇Q|², which is about 1, so that a point where a pair of lines cross has a finite weight.
_LEAST_SQUARED_SLOPE = 1e-10
_LENGTH_CHORDS = 64


@inline
def _guess_multiplier(conic: Implicit, x: float, y: float) -> float:
    """The root of Q - 2t·gᵀg + 3t²·gᵀHg, to second order."""
    value, slope_x, slope_y = value_and_gradient(conic, x, y)
    inverse = 1.0 / (slope_x * slope_x + slope_y * slope_y)
    bend = (conic.a * slope_x * slope_x + conic.b * slope_x * slope_y + conic.c * slope_y * slope_y) * inverse
    t = 2 * value * inverse
    return t + 1.5 * t * t * bend


@inline
def _try_multiplier(conic: Implicit, x: float, y: float, t: float) -> tuple[float, float, float, float]:
    """At this t: Newton's step to the root (NaN if I + tH is not definite), m, and the squared distance."""
    value, gradient_x, gradient_y = value_and_gradient(conic, x, y)
    g_x, g_y = 0.5 * gradient_x, 0.5 * gradient_y
    xx, xy, yy = 1 + t * conic.a, 0.5 * t * conic.b, 1 + t * conic.c
    determinant = xx * yy - xy * xy
    inverse = 1.0 / determinant if (determinant > 0) & (xx > 0) else math.nan
    m_x, m_y = (yy * g_x - xy * g_y) * inverse, (xx * g_y - xy * g_x) * inverse
    dual = value - t * (g_x * m_x + g_y * m_y)
    fall = 2 * inverse * (yy * m_x * m_x - 2 * xy * m_x * m_y + xx * m_y * m_y)
    step = (dual - t * (m_x * m_x + m_y * m_y)) / (fall + 1e-300)
    return step, m_x, m_y, t * dual


@inner
def foot(conic: Implicit, x: float, y: float) -> tuple[float, float, float, float]:
    """For a point anywhere: the signed distance, the foot (u, v) and 1 / |∇Q| there."""
    value = value_and_gradient(conic, x, y)[0]
    side = math.copysign(1.0, value)
    # The root lies between 0 and the pole of (I + tH)⁻¹ on the side of Q's sign, if there is one.
    bend = 0.5 * (math.sqrt((conic.a - conic.c) ** 2 + conic.b**2) - side * (conic.a + conic.c))
    near, far, t = 0.0, (1 - 1e-14) / max(bend, 1e-100), 0.0
    m_x = m_y = square = 0.0
    for _ in range(_MOST_FOOT_STEPS):
        step, m_x, m_y, square = _try_multiplier(conic, x, y, side * t)
        near, far = (t, far) if side * step > 0 else (near, t)
        if abs(step) <= _FOOT_TOLERANCE**2 * t or far - near <= 1e-14 * t:
            break
        t = t + side * step if near < t + side * step < far else 0.5 * (near + far)
    # |m| = distance / t also holds on an axis, where two feet tie and t ends at the pole.
    squared_slope = 4 * square / (t * t) if t > 0 else 4 * (m_x * m_x + m_y * m_y)
    u, v = x - conic.x - side * t * m_x, y - conic.y - side * t * m_y
    return side * math.sqrt(abs(square)), u, v, 1.0 / math.sqrt(squared_slope + _LEAST_SQUARED_SLOPE)


@inline
def project(conic: Implicit, x: Array, y: Array, distances: Array, feet: Array) -> None:
    """One Newton step in a loop that vectorises; the few points that need more are then done singly."""
    unsettled = 0
    for i in range(len(x)):
        t = _guess_multiplier(conic, x[i], y[i])
        t += _try_multiplier(conic, x[i], y[i], t)[0]
        step, m_x, m_y, square = _try_multiplier(conic, x[i], y[i], t)
        settled = abs(step) <= _FOOT_TOLERANCE * abs(t)
        unsettled += not settled
        distances[i] = math.copysign(math.sqrt(abs(square)), t) if settled else math.nan
        feet[FOOT_U, i], feet[FOOT_V, i] = x[i] - conic.x - t * m_x, y[i] - conic.y - t * m_y
        feet[INVERSE_SLOPE, i] = 1.0 / math.sqrt(4 * (m_x * m_x + m_y * m_y) + _LEAST_SQUARED_SLOPE)
    for i in range(len(x) if unsettled else 0):
        if math.isnan(distances[i]):
            distances[i], feet[FOOT_U, i], feet[FOOT_V, i], feet[INVERSE_SLOPE, i] = foot(conic, x[i], y[i])


@inline
def outward_sign(conic: Implicit) -> float:
    """Positive if Q is positive on the side away from the focus: minus the determinant of Q's matrix."""
    a, b, c, d, e, f = conic.a, conic.b, conic.c, conic.d, conic.e, conic.f
    return a * e * e + c * d * d - b * d * e - f * (4 * a * c - b * b)


@inline
def describe(conic: Implicit, geometry: Array, jacobian: Array) -> None:
    """Write coefficients of unit norm about (0, 0), and their derivatives by the fitted coefficients."""
    u, v = -conic.x, -conic.y
    geometry[0], geometry[1], geometry[2] = conic.a, conic.b, conic.c
    geometry[5], geometry[3], geometry[4] = value_and_gradient(conic, 0.0, 0.0)
    jacobian[3, 0], jacobian[3, 1], jacobian[4, 1], jacobian[4, 2] = 2 * u, v, u, 2 * v
    jacobian[5, 0], jacobian[5, 1], jacobian[5, 2], jacobian[5, 3], jacobian[5, 4] = u * u, u * v, v * v, u, v
    square = 0.0
    for k in range(6):
        jacobian[k, k] = 1.0
        square += geometry[k] * geometry[k]
    norm = 1.0 / math.sqrt(square)
    for k in range(6):
        geometry[k] *= norm
    for column in range(6):  # a change along the coefficients themselves is lost in the norm
        along = 0.0
        for k in range(6):
            along += geometry[k] * jacobian[k, column]
        for k in range(6):
            jacobian[k, column] = (jacobian[k, column] - along * geometry[k]) * norm


@inline
def set_ends(geometry: Array, x1: float, y1: float, x2: float, y2: float, closed: bool) -> float:
    """Make it the arc between the feet of two points. Returns the length."""
    a, b, c = geometry[0], geometry[1], geometry[2]
    conic = Implicit(a, b, c, geometry[3], geometry[4], geometry[5], 0.0, 0.0)
    _, x1, y1, _ = foot(conic, x1, y1)
    _, x2, y2, _ = foot(conic, x2, y2)
    bounded = 4 * a * c > b * b
    closed = closed and bounded
    geometry[6], geometry[7] = x1, y1
    geometry[8], geometry[9] = (x1, y1) if closed else (x2, y2)
    # A ray from the start turns from the tangent to the chord, and meets the conic once more on its way.
    _, normal_x, normal_y = value_and_gradient(conic, x1, y1)
    inward, ahead = normal_x * (x1 - x2) + normal_y * (y1 - y2), normal_x * (y2 - y1) - normal_y * (x2 - x1)
    turn = math.pi if closed else math.atan2(abs(inward), ahead)
    _, last_x, last_y = value_and_gradient(conic, x2, y2)
    if not bounded and normal_x * last_y < normal_y * last_x:
        turn -= math.pi  # an open curve has only one way between two points, here backwards
    cos, sin = math.cos(turn / _LENGTH_CHORDS), math.sin(turn / _LENGTH_CHORDS)
    ray_x, ray_y, u, v, length = -normal_y, normal_x, 0.0, 0.0, 0.0
    for _ in range(_LENGTH_CHORDS):
        ray_x, ray_y = cos * ray_x - sin * ray_y, sin * ray_x + cos * ray_y
        reach = -(normal_x * ray_x + normal_y * ray_y) / (a * ray_x**2 + b * ray_x * ray_y + c * ray_y**2)
        length += math.sqrt((reach * ray_x - u) ** 2 + (reach * ray_y - v) ** 2)
        u, v = reach * ray_x, reach * ray_y
    return length
