"""Form and orientation errors: the width of the narrowest zone that holds all of a shape's points.

Points that the robust fit rejected count too, since a burr is what these measures are for.
"""

import math

import numpy as np

from edgefit.errors import FitError
from edgefit.geometry.api import Circle, Line
from edgefit.kernels.form import denoise, minimax
from edgefit.metrology.values import Dimension, figure, require

_FEWEST_POINTS = 4  # a zone of circles can touch four
# For normal noise, the median |second difference| is 0.6745 sqrt(6) standard deviations.
_MEDIAN_SECOND_DIFFERENCE = 0.6745 * math.sqrt(6)
_MOST_RECENTRINGS = 10
_CENTRED = 1e-4  # in radii; a last shift this small leaves an error of its square


def straightness(line: Line, *, denoised: bool | None = None) -> Dimension:
    """The least distance between two parallel lines that hold all the points.

    With `denoised`, the default for shapes from images, wiggles no greater than the noise are averaged out.
    """
    require("straightness", line, Line)
    along, across, std, points = _line_profile(line, denoised)
    basis = np.column_stack([np.ones_like(along), along / line.length])
    return _width(across - basis @ _minimum_zone(basis, across), std, points)


def roundness(circle: Circle, *, denoised: bool | None = None) -> Dimension:
    """The least difference in radius between two concentric circles that hold all the points."""
    require("roundness", circle, Circle)
    spokes = _points(circle) - figure(circle).center
    order = np.argsort(np.angle(spokes * np.exp(-1j * math.radians(circle.start_deg + circle.sweep_deg / 2))))
    spokes = spokes[order]
    radii, std = _profile(circle, np.abs(spokes), denoised)
    spokes *= radii / np.abs(spokes)
    for _ in range(_MOST_RECENTRINGS):
        # To first order, moving the centre by (x, y) shortens a spoke by x cos + y sin.
        basis = np.column_stack([np.ones_like(radii), spokes.real / radii, spokes.imag / radii])
        shift = complex(*_minimum_zone(basis, radii - circle.radius)[1:])
        spokes -= shift
        radii = np.abs(spokes)
        if abs(shift) < _CENTRED * circle.radius:
            break
    return _width(radii, std, circle.points[order])


def parallelism(line: Line, datum: Line, *, denoised: bool | None = None) -> Dimension:
    """The width of the zone, parallel to the datum, that holds all the points of a line."""
    return _orientation("parallelism", line, datum, 1, denoised)


def perpendicularity(line: Line, datum: Line, *, denoised: bool | None = None) -> Dimension:
    """The width of the zone, square to the datum, that holds all the points of a line."""
    return _orientation("perpendicularity", line, datum, 1j, denoised)


def _orientation(measure: str, line: Line, datum: Line, turn: complex, denoised: bool | None) -> Dimension:
    require(measure, line, Line)
    require(measure, datum, Line)
    along, across, std, points = _line_profile(line, denoised)
    heights = ((along + 1j * across) * figure(line).direction / (figure(datum).direction * turn)).imag
    zone = _width(heights, std, points)
    lever = along[heights.argmax()] - along[heights.argmin()]
    tilt_std = math.radians(math.hypot(line.std.angle_deg, datum.std.angle_deg))
    return Dimension(zone.value, math.hypot(zone.std, lever * tilt_std), zone.where)


def _points(shape: Line | Circle) -> np.ndarray:
    if len(shape.points) < _FEWEST_POINTS:
        raise FitError(
            f"a form error needs {_FEWEST_POINTS} points, and the {shape.type} has {len(shape.points)}"
        )
    return shape.points[:, 0] + 1j * shape.points[:, 1]


def _line_profile(line: Line, denoised: bool | None) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """In order along the line: each point's place along and across it, its std, and the point."""
    center, direction, _ = figure(line)
    local = (_points(line) - center) / direction
    order = np.argsort(local.real)
    return local.real[order], *_profile(line, local.imag[order], denoised), line.points[order]


def _profile(
    shape: Line | Circle, heights: np.ndarray, denoised: bool | None
) -> tuple[np.ndarray, np.ndarray]:
    """Ordered heights, denoised if wanted, and the standard deviation of each."""
    bends = np.abs(heights[2:] - 2 * heights[1:-1] + heights[:-2])
    noise = float(np.partition(bends, len(bends) // 2)[len(bends) // 2]) / _MEDIAN_SECOND_DIFFERENCE
    smooth, std = heights.copy(), np.full_like(heights, noise)
    if shape.blur is not None if denoised is None else denoised:
        denoise(heights, noise, np.empty(len(heights) + 1), smooth, std)
    return smooth, std


def _minimum_zone(basis: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The coefficients that minimise the greatest deviation of ordered heights."""
    size = basis.shape[1]
    # A feasible start: points spread along the profile, and the first again with the other sign.
    chosen = [*(k * len(heights) // size for k in range(size)), 0]
    signs = np.array([1.0] * size + [-1.0])
    columns = np.ones((size + 1, size + 1))
    columns[:size] = basis[chosen].T * signs
    try:
        inverse = np.linalg.inv(columns)
    except np.linalg.LinAlgError:
        raise FitError("the points lie on top of each other, and determine no zone") from None
    solution = np.empty(size + 1)
    minimax(basis, heights, inverse, heights[chosen] * signs, solution)
    return solution[:size]


def _width(heights: np.ndarray, std: np.ndarray, points: np.ndarray) -> Dimension:
    high, low = heights.argmax(), heights.argmin()
    # A minimum zone may tilt towards a burr, but most points still lie nearer to its other side.
    worst = high if heights[high] + heights[low] > 2 * heights.mean() else low
    return Dimension(
        float(heights[high] - heights[low]), math.hypot(std[high], std[low]), points[worst, None]
    )
