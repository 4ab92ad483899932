"""Moments of a point set, and the algebraic fits that need nothing else.

Moments of two sets merge in constant time, so a candidate join costs the same whatever its size.
Each fit minimises mean(F²) / mean(|∇F|²) (Taubin), which approximates the mean squared distance.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from edgefit.kernels.compiler import Array, inline, inner, stack

MOMENT_COUNT = 15
CONIC_COUNT = 8


class Moments(NamedTuple):
    """The size, the centroid, and the means of products of coordinates about the centroid."""

    size: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float
    xxx: float
    xxy: float
    xyy: float
    yyy: float
    xxxx: float
    xxxy: float
    xxyy: float
    xyyy: float
    yyyy: float


class Implicit(NamedTuple):
    """The curve F = a·u² + b·uv + c·v² + d·u + e·v + f = 0, where (u, v) is measured from (x, y)."""

    a: float
    b: float
    c: float
    d: float
    e: float
    f: float
    x: float
    y: float


@inline
def load_moments(values: Array) -> Moments:
    return Moments(*to_fixed_tuple(values, MOMENT_COUNT))


@inline
def load_implicit(values: Array) -> Implicit:
    return Implicit(*to_fixed_tuple(values, CONIC_COUNT))


@inline
def store(values: Array, fields: Moments | Implicit) -> None:
    for k in range(len(fields)):
        values[k] = fields[k]


@inner
def moments_of(x: Array, y: Array) -> Moments:
    mean_x = mean_y = 0.0
    for i in range(len(x)):
        mean_x += x[i]
        mean_y += y[i]
    share = 1.0 / len(x)
    mean_x *= share
    mean_y *= share
    xx = xy = yy = xxx = xxy = xyy = yyy = xxxx = xxxy = xxyy = xyyy = yyyy = 0.0
    for i in range(len(x)):
        u, v = x[i] - mean_x, y[i] - mean_y
        uu, uv, vv = u * u, u * v, v * v
        xx, xy, yy = xx + uu, xy + uv, yy + vv
        xxx, xxy, xyy, yyy = xxx + uu * u, xxy + uu * v, xyy + u * vv, yyy + vv * v
        xxxx, xxxy, xxyy = xxxx + uu * uu, xxxy + uu * uv, xxyy + uv * uv
        xyyy, yyyy = xyyy + uv * vv, yyyy + vv * vv
    return Moments(
        float(len(x)), mean_x, mean_y, xx * share, xy * share, yy * share,
        xxx * share, xxy * share, xyy * share, yyy * share,
        xxxx * share, xxxy * share, xxyy * share, xyyy * share, yyyy * share,
    )  # fmt: skip


@inner
def merged(one: Moments, other: Moments) -> Moments:
    """The moments of both sets together: each is moved to the common centroid by the binomial theorem."""
    size = one.size + other.size
    x = (one.size * one.x + other.size * other.x) / size
    y = (one.size * one.y + other.size * other.y) / size
    xx = xy = yy = xxx = xxy = xyy = yyy = xxxx = xxxy = xxyy = xyyy = yyyy = 0.0
    for m in (one, other):
        share, u, v = m.size / size, m.x - x, m.y - y
        uu, uv, vv = u * u, u * v, v * v
        xx += share * (m.xx + uu)
        xy += share * (m.xy + uv)
        yy += share * (m.yy + vv)
        xxx += share * (m.xxx + u * (3 * m.xx + uu))
        xxy += share * (m.xxy + v * (m.xx + uu) + 2 * u * m.xy)
        xyy += share * (m.xyy + u * (m.yy + vv) + 2 * v * m.xy)
        yyy += share * (m.yyy + v * (3 * m.yy + vv))
        xxxx += share * (m.xxxx + 4 * u * m.xxx + uu * (6 * m.xx + uu))
        xxxy += share * (m.xxxy + v * m.xxx + 3 * (u * m.xxy + uv * m.xx + uu * m.xy) + uu * uv)
        xxyy += share * (m.xxyy + 2 * (v * m.xxy + u * m.xyy) + vv * m.xx + uu * m.yy + uv * (4 * m.xy + uv))
        xyyy += share * (m.xyyy + u * m.yyy + 3 * (v * m.xyy + uv * m.yy + vv * m.xy) + uv * vv)
        yyyy += share * (m.yyyy + 4 * v * m.yyy + vv * (6 * m.yy + vv))
    return Moments(size, x, y, xx, xy, yy, xxx, xxy, xyy, yyy, xxxx, xxxy, xxyy, xyyy, yyyy)


@inner
def algebraic_line(m: Moments) -> tuple[Implicit, float]:
    """The total least-squares line, with a unit normal, and its mean squared distance."""
    half_gap = 0.5 * (m.xx - m.yy)
    root = math.sqrt(half_gap * half_gap + m.xy * m.xy)
    d, e = (-m.xy, half_gap + root) if half_gap > 0 else (root - half_gap, -m.xy)
    norm = 1.0 / math.sqrt(d * d + e * e + 1e-300)
    return Implicit(0.0, 0.0, 0.0, d * norm, e * norm, 0.0, m.x, m.y), 0.5 * (m.xx + m.yy) - root


@inner
def algebraic_circle(m: Moments) -> tuple[Implicit, float]:
    """The circle, with a >= 0 and a = 0 for straight points, and its mean squared distance."""
    # With w = (u² + v² - spread) / (2·sqrt(spread)), this is the plane fit to the points (w, u, v).
    spread = m.xx + m.yy
    scale = 0.5 / math.sqrt(spread)
    ww = (m.xxxx + 2 * m.xxyy + m.yyyy - spread * spread) * scale * scale
    wx, wy = (m.xxx + m.xyy) * scale, (m.xxy + m.yyy) * scale
    minor = m.xx * m.yy - m.xy * m.xy
    trace, minors = ww + spread, minor + ww * spread - wx * wx - wy * wy
    determinant = ww * minor - wx * wx * m.yy - wy * wy * m.xx + 2 * wx * wy * m.xy
    least = 0.0
    for _ in range(2):  # Newton's method climbs from 0 to the least eigenvalue without overshooting
        value = determinant - least * (minors - least * (trace - least))
        least += value / (minors - least * (2 * trace - 3 * least))
    ww, xx, yy = ww - least, m.xx - least, m.yy - least
    # Any column of the adjugate is the eigenvector; the one with the largest diagonal is the most exact.
    a, d, e = xx * yy - m.xy * m.xy, wy * m.xy - wx * yy, wx * m.xy - wy * xx
    along_x, along_y, mixed = ww * yy - wy * wy, ww * xx - wx * wx, wx * wy - ww * m.xy
    if along_x > a and along_x >= along_y:
        a, d, e = d, along_x, mixed
    elif along_y > a:
        a, d, e = e, mixed, along_y
    norm = math.copysign(1.0, a) / math.sqrt(a * a + d * d + e * e)
    a *= norm * scale
    return Implicit(a, 0.0, a, d * norm, e * norm, -a * spread, m.x, m.y), least


@inner
def algebraic_conic(m: Moments) -> tuple[Implicit, float]:
    """The conic of any type, and its mean squared distance."""
    # The covariance of (u², uv, v², u, v), factored in place as L·D·Lᵀ.
    s = stack((5, 5), np.float64)
    s[0, 0], s[1, 0], s[1, 1] = m.xxxx - m.xx * m.xx, m.xxxy - m.xx * m.xy, m.xxyy - m.xy * m.xy
    s[2, 0], s[2, 1], s[2, 2] = m.xxyy - m.xx * m.yy, m.xyyy - m.xy * m.yy, m.yyyy - m.yy * m.yy
    s[3, 0], s[3, 1], s[3, 2], s[3, 3] = m.xxx, m.xxy, m.xyy, m.xx
    s[4, 0], s[4, 1], s[4, 2], s[4, 3], s[4, 4] = m.xxy, m.xyy, m.yyy, m.xy, m.yy
    spread = m.xx + m.yy
    for j in range(5):
        s[j, j] = max(s[j, j], 1e-16 * spread * (spread if j < 3 else 1.0))  # exact points make it singular
        for i in range(j + 1, 5):
            s[j, i] = s[i, j] / s[j, j]
            for k in range(j + 1, i + 1):
                s[i, k] -= s[i, j] * s[j, k]
    t = stack(5, np.float64)
    a, b, c, d, e = 1.0 / spread, 0.3 / spread, 0.8 / spread, 0.2 / math.sqrt(spread), 0.1 / math.sqrt(spread)
    for _ in range(4):  # inverse iteration, from a start that no symmetry makes orthogonal to the answer
        t[0], t[2] = 4 * m.xx * a + 2 * m.xy * b, 4 * m.yy * c + 2 * m.xy * b
        t[1], t[3], t[4] = 2 * m.xy * (a + c) + spread * b, d, e
        for i in range(5):
            for j in range(i):
                t[i] -= s[j, i] * t[j]
        for i in range(4, -1, -1):
            t[i] /= s[i, i]
            for j in range(i + 1, 5):
                t[i] -= s[i, j] * t[j]
        norm = math.copysign(1.0, t[0] + t[2]) / math.sqrt(
            _mean_square_slope(t[0], t[1], t[2], t[3], t[4], m)
        )
        a, b, c, d, e = t[0] * norm, t[1] * norm, t[2] * norm, t[3] * norm, t[4] * norm
    conic = Implicit(a, b, c, d, e, -(a * m.xx + b * m.xy + c * m.yy), m.x, m.y)
    return conic, mean_square_distance(conic, m)


@inline
def _mean_square_slope(a: float, b: float, c: float, d: float, e: float, m: Moments) -> float:
    return (4 * a * a + b * b) * m.xx + 4 * b * (a + c) * m.xy + (4 * c * c + b * b) * m.yy + d * d + e * e


@inline
def value_and_gradient(curve: Implicit, x: float, y: float) -> tuple[float, float, float]:
    u, v = x - curve.x, y - curve.y
    along_x, along_y = 2 * curve.a * u + curve.b * v + curve.d, curve.b * u + 2 * curve.c * v + curve.e
    return 0.5 * ((along_x + curve.d) * u + (along_y + curve.e) * v) + curve.f, along_x, along_y


@inline
def distance_and_normal(curve: Implicit, x: float, y: float) -> tuple[float, float, float]:
    """The first-order signed distance F / |∇F|, and the unit normal along ∇F."""
    value, along_x, along_y = value_and_gradient(curve, x, y)
    norm = 1.0 / math.sqrt(along_x * along_x + along_y * along_y + 1e-300)
    return value * norm, along_x * norm, along_y * norm


@inner
def mean_square_distance(curve: Implicit, m: Moments) -> float:
    a, b, c = curve.a, curve.b, curve.c
    f, d, e = value_and_gradient(curve, m.x, m.y)
    quartic = (
        a * (a * m.xxxx + 2 * b * m.xxxy) + (b * b + 2 * a * c) * m.xxyy + c * (2 * b * m.xyyy + c * m.yyyy)
    )
    cubic = a * d * m.xxx + (a * e + b * d) * m.xxy + (b * e + c * d) * m.xyy + c * e * m.yyy
    quadratic = (d * d + 2 * a * f) * m.xx + 2 * (d * e + b * f) * m.xy + (e * e + 2 * c * f) * m.yy
    return (quartic + 2 * cubic + quadratic + f * f) / _mean_square_slope(a, b, c, d, e, m)
