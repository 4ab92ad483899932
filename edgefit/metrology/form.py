"""Form and orientation errors: the width of the narrowest zone that holds all of a shape's points.

Points that the robust fit rejected count too, since a burr is what these measures are for.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from edgefit.errors import FitError
from edgefit.geometry.api import Circle, Line
from edgefit.kernels.form import denoise, minimax
from edgefit.metrology.values import Dimension, figure, require, wedge_std

_FEWEST_POINTS = 4  # a zone of circles can touch four
# For normal noise, the median |second difference| is 0.6745 sqrt(6) standard deviations.
_MEDIAN_SECOND_DIFFERENCE = 0.6745 * math.sqrt(6)
_MOST_RECENTRINGS = 10
_CENTRED = 1e-4  # in radii; a last shift this small leaves an error of its square


class _Profile(NamedTuple):
    """A shape's points in order, with their heights above the fit and the std of each."""

    heights: np.ndarray
    std: np.ndarray
    points: np.ndarray

    def zone(self, heights_in_zone: np.ndarray) -> Dimension:
        """Many points touch a minimum zone, so the worst is the one farthest from the fit."""
        high, low, worst = heights_in_zone.argmax(), heights_in_zone.argmin(), np.abs(self.heights).argmax()
        width = heights_in_zone.item(high) - heights_in_zone.item(low)
        return Dimension(width, math.hypot(self.std[high], self.std[low]), self.points[worst, None])


def straightness(line: Line, *, denoised: bool | None = None) -> Dimension:
    """The least distance between two parallel lines that hold all the points.

    With `denoised`, the default for shapes from images, wiggles no greater than the noise are averaged out.
    """
    require("straightness", line, Line)
    along, profile = _line_profile(line, denoised)
    basis = np.ones((len(along), 2))
    basis[:, 1] = along / line.length
    return profile.zone(profile.heights - basis @ _minimum_zone(basis, profile.heights))


def roundness(circle: Circle, *, denoised: bool | None = None) -> Dimension:
    """The least difference in radius between two concentric circles that hold all the points."""
    require("roundness", circle, Circle)
    middle = cmath.rect(1, math.radians(circle.start_deg + circle.sweep_deg / 2))
    spokes = (_points(circle) - figure(circle).center) / middle
    order = np.arctan2(spokes.imag, spokes.real).argsort()
    spokes = spokes[order]
    lengths = np.abs(spokes)
    profile = _profile(circle, order, lengths - circle.radius, denoised)
    radii, basis = profile.heights + circle.radius, np.ones((len(spokes), 3))
    spokes *= radii / lengths
    for _ in range(_MOST_RECENTRINGS):
        # To first order, moving the centre by (x, y) shortens a spoke by x cos + y sin.
        basis[:, 1], basis[:, 2] = spokes.real / radii, spokes.imag / radii
        shift = complex(*_minimum_zone(basis, radii - circle.radius)[1:])
        spokes -= shift
        radii = np.abs(spokes)
        if abs(shift) < _CENTRED * circle.radius:
            break
    return profile.zone(radii)


def parallelism(line: Line, datum: Line, *, denoised: bool | None = None) -> Dimension:
    """The width of the zone, parallel to the datum, that holds all the points of a line."""
    return _orientation("parallelism", line, datum, 1, denoised)


def perpendicularity(line: Line, datum: Line, *, denoised: bool | None = None) -> Dimension:
    """The width of the zone, square to the datum, that holds all the points of a line."""
    return _orientation("perpendicularity", line, datum, 1j, denoised)


def _orientation(measure: str, line: Line, datum: Line, turn: complex, denoised: bool | None) -> Dimension:
    require(measure, line, Line)
    require(measure, datum, Line)
    along, profile = _line_profile(line, denoised)
    tilt = figure(line).direction / (figure(datum).direction * turn)
    heights = along * tilt.imag + profile.heights * tilt.real
    zone = profile._replace(heights=heights).zone(heights)
    lever = along[heights.argmax()] - along[heights.argmin()]
    return Dimension(zone.value, math.hypot(zone.std, lever * wedge_std(line, datum)), zone.where)


def _points(shape: Line | Circle) -> np.ndarray:
    if len(shape.points) < _FEWEST_POINTS:
        raise FitError(
            f"a form error needs {_FEWEST_POINTS} points, and the {shape.type} has {len(shape.points)}"
        )
    return np.ascontiguousarray(shape.points, float).view(complex)[:, 0]


def _line_profile(line: Line, denoised: bool | None) -> tuple[np.ndarray, _Profile]:
    """The points' places along the line, in order, and their profile."""
    center, direction, _ = figure(line)
    local = (_points(line) - center) / direction
    order = local.real.argsort()
    return local.real[order], _profile(line, order, local.imag[order], denoised)


def _profile(shape: Line | Circle, order: np.ndarray, heights: np.ndarray, denoised: bool | None) -> _Profile:
    bends = np.abs(heights[2:] - 2 * heights[1:-1] + heights[:-2])
    bends.partition(len(bends) // 2)
    noise = bends.item(len(bends) // 2) / _MEDIAN_SECOND_DIFFERENCE
    smooth, std = heights.copy(), np.full(len(heights), noise)
    if shape.blur is not None if denoised is None else denoised:
        denoise(heights, noise, np.empty(len(heights) + 1), smooth, std)
    return _Profile(smooth, std, shape.points[order])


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
