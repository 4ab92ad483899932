"""The line Du + Ev + F = 0."""

import math

from edgefit.kernels.compiler import Array, inline
from edgefit.kernels.models import FOOT_U, FOOT_V, INVERSE_SLOPE
from edgefit.kernels.moments import Implicit


@inline
def project(line: Implicit, x: Array, y: Array, distances: Array, feet: Array) -> None:
    inverse_slope = 1.0 / math.sqrt(line.d * line.d + line.e * line.e)
    normal_x, normal_y, offset = line.d * inverse_slope, line.e * inverse_slope, line.f * inverse_slope
    for i in range(len(x)):
        u, v = x[i] - line.x, y[i] - line.y
        distance = normal_x * u + normal_y * v + offset
        distances[i] = distance
        feet[FOOT_U, i], feet[FOOT_V, i] = u - distance * normal_x, v - distance * normal_y
        feet[INVERSE_SLOPE, i] = inverse_slope


@inline
def describe(line: Implicit, x: Array, y: Array, inliers: Array, geometry: Array, jacobian: Array) -> None:
    """Write ends that span the inliers, and the derivatives of (offset, angle_deg) by the coefficients."""
    inverse_slope = 1.0 / math.sqrt(line.d * line.d + line.e * line.e)
    along_x, along_y, offset = -line.e * inverse_slope, line.d * inverse_slope, line.f * inverse_slope
    low, high = math.inf, -math.inf
    for i in range(len(x)):
        if inliers[i]:
            along = along_x * (x[i] - line.x) + along_y * (y[i] - line.y)
            low, high = along if along < low else low, along if along > high else high
    u, v = -offset * along_y, offset * along_x
    geometry[0], geometry[1] = line.x + (u + low * along_x), line.y + (v + low * along_y)
    geometry[2], geometry[3] = line.x + (u + high * along_x), line.y + (v + high * along_y)
    middle = 0.5 * (low + high)
    jacobian[0, 3] = -(u + middle * along_x) * inverse_slope
    jacobian[0, 4] = -(v + middle * along_y) * inverse_slope
    jacobian[0, 5] = -inverse_slope
    jacobian[1, 3] = math.degrees(along_x * inverse_slope)
    jacobian[1, 4] = math.degrees(along_y * inverse_slope)


@inline
def set_ends(geometry: Array, covariance: Array, x1: float, y1: float, x2: float, y2: float) -> float:
    """Move the ends to the feet of two points, and the offset to their middle. Returns the length."""
    middle_x, middle_y = 0.5 * (geometry[0] + geometry[2]), 0.5 * (geometry[1] + geometry[3])
    along_x, along_y = geometry[2] - geometry[0], geometry[3] - geometry[1]
    norm = 1.0 / math.sqrt(along_x * along_x + along_y * along_y)
    along_x, along_y = along_x * norm, along_y * norm
    first = along_x * (x1 - middle_x) + along_y * (y1 - middle_y)
    last = along_x * (x2 - middle_x) + along_y * (y2 - middle_y)
    geometry[0], geometry[1] = middle_x + first * along_x, middle_y + first * along_y
    geometry[2], geometry[3] = middle_x + last * along_x, middle_y + last * along_y
    lever = -math.radians(0.5 * (first + last))  # the new middle's offset per degree
    shared = covariance[0, 1] + lever * covariance[1, 1]
    covariance[0, 0] += lever * (covariance[0, 1] + shared)
    covariance[0, 1] = covariance[1, 0] = shared if last >= first else -shared
    return abs(last - first)
