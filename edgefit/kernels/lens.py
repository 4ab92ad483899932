"""Points through a lens and a homography, both ways.

`lens` is (fx, fy, cx, cy, k1, k2, p1, p2, k3), in OpenCV's model. A homography acts on ideal
points: those of a camera with no distortion and a focal length of 1.
"""

import math

from edgefit.kernels.compiler import Array, inline, kernel

_MOST_STEPS = 30
_SETTLED = 1e-24  # a squared miss, in focal lengths: far below 1e-6 px


@inline
def _distort(lens: Array, x: float, y: float) -> tuple[float, float, float, float, float]:
    """The distorted point, and the entries xx, xy and yy of its symmetric Jacobian."""
    k1, k2, p1, p2, k3 = lens[4], lens[5], lens[6], lens[7], lens[8]
    square = x * x + y * y
    gain = 1 + square * (k1 + square * (k2 + square * k3))
    slope = 2 * (k1 + square * (2 * k2 + square * 3 * k3))
    return (
        x * gain + 2 * p1 * x * y + p2 * (square + 2 * x * x),
        y * gain + 2 * p2 * x * y + p1 * (square + 2 * y * y),
        gain + slope * x * x + 2 * p1 * y + 6 * p2 * x,
        slope * x * y + 2 * p1 * x + 2 * p2 * y,
        gain + slope * y * y + 2 * p2 * x + 6 * p1 * y,
    )


@inline
def _project(homography: Array, x: float, y: float) -> tuple[float, float]:
    """NaN beyond the horizon of the plane."""
    depth = homography[2, 0] * x + homography[2, 1] * y + homography[2, 2]
    scale = 1 / depth if depth > 0 else math.nan
    return (
        (homography[0, 0] * x + homography[0, 1] * y + homography[0, 2]) * scale,
        (homography[1, 0] * x + homography[1, 1] * y + homography[1, 2]) * scale,
    )


@kernel
def plane_to_pixels(lens: Array, homography: Array, points: Array) -> None:
    """Map points in place."""
    for i in range(len(points)):
        x, y = _project(homography, points[i, 0], points[i, 1])
        x, y, _, _, _ = _distort(lens, x, y)
        points[i, 0], points[i, 1] = x * lens[0] + lens[2], y * lens[1] + lens[3]


@kernel
def pixels_to_plane(lens: Array, homography: Array, points: Array) -> None:
    """Map points in place, undoing the distortion by Newton's method. NaN where the model has no inverse."""
    for i in range(len(points)):
        seen_x, seen_y = (points[i, 0] - lens[2]) / lens[0], (points[i, 1] - lens[3]) / lens[1]
        x, y = seen_x, seen_y
        points[i, 0] = points[i, 1] = math.nan
        for _ in range(_MOST_STEPS):
            bent_x, bent_y, xx, xy, yy = _distort(lens, x, y)
            miss_x, miss_y, determinant = bent_x - seen_x, bent_y - seen_y, xx * yy - xy * xy
            if determinant <= 0 or xx <= 0:  # the model has folded over
                break
            if miss_x * miss_x + miss_y * miss_y < _SETTLED:
                points[i, 0], points[i, 1] = _project(homography, x, y)
                break
            x -= (yy * miss_x - xy * miss_y) / determinant
            y -= (xx * miss_y - xy * miss_x) / determinant
