"""Measured values and points with their uncertainty, and how it follows from the fits."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edgefit.errors import OptionError
from edgefit.geometry.api import Circle, Ellipse, Line

# For derivatives by differences, in standard deviations: far from both curvature and rounding.
_STEP = 1e-2


@dataclass(frozen=True, eq=False)
class Dimension:
    """A length in the unit of its shapes, or an angle in degrees, with one standard deviation."""

    value: float
    std: float
    where: np.ndarray  # (N, 2): the ends of a length, the corner of an angle, the worst point of a form error

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"Dimension({self.value:.6g} ± {self.std:.2g})"


@dataclass(frozen=True, eq=False)
class Point:
    """A measured point, such as a centre or an intersection."""

    center: np.ndarray
    covariance: np.ndarray

    @property
    def x(self) -> Dimension:
        return self._coordinate(0)

    @property
    def y(self) -> Dimension:
        return self._coordinate(1)

    def _coordinate(self, axis: int) -> Dimension:
        return Dimension(float(self.center[axis]), math.sqrt(self.covariance[axis, axis]), self.center[None])

    def __repr__(self) -> str:
        x, y = self.x, self.y
        return f"Point({x.value:.6g} ± {x.std:.2g}, {y.value:.6g} ± {y.std:.2g})"


class Figure(NamedTuple):
    """A point, line or circle in complex numbers, which keep the formulas short."""

    center: complex
    direction: complex = 0  # of a line, as a unit vector
    radius: float = 0.0

    def across(self, point: complex) -> float:
        """The signed distance of a point from this line."""
        return ((point - self.center) / self.direction).imag

    def foot(self, point: complex) -> complex:
        """The point of this line that is nearest to another."""
        return point - 1j * self.direction * self.across(point)


def as_points(*points: complex) -> np.ndarray:
    return np.array(points, complex).view(float).reshape(-1, 2)


def figure(item: Any) -> Figure:
    if isinstance(item, Line):
        start, end = complex(*item.start.tolist()), complex(*item.end.tolist())
        return Figure((start + end) / 2, (end - start) / abs(end - start))
    if isinstance(item, Circle | Ellipse | Point):
        return Figure(complex(*item.center.tolist()), radius=item.radius if isinstance(item, Circle) else 0.0)
    try:
        x, y = item
        return Figure(complex(float(x), float(y)))
    except (TypeError, ValueError):
        raise OptionError(f"expected a line, circle, ellipse or point, got {type(item).__name__}") from None


def _nudged(base: Figure, parameter: int, step: float) -> Figure:
    """Move one parameter, counted as in the covariance: offset and angle, or x, y and radius."""
    center, direction, radius = base
    if direction and parameter == 0:
        center -= 1j * direction * step
    elif direction:
        direction *= cmath.rect(1, math.radians(step))
    elif parameter < 2:
        center += step * 1j**parameter
    else:
        radius += step
    return Figure(center, direction, radius)


def _linearised(
    formula: Callable[..., complex], items: tuple[Any, ...]
) -> tuple[complex, list[tuple[complex, complex, float]]]:
    """A formula of the items' figures, and the terms (Jᵢ, Jⱼ, Cᵢⱼ) of its variance J C Jᵀ.

    The items are taken to be independent, as fits to different pixels are. Plain coordinates are exact.
    """
    figures = [figure(item) for item in items]
    value, terms = formula(*figures), []
    for index, item in enumerate(items):
        if not hasattr(item, "covariance"):
            continue
        covariance, moved, slopes = item.covariance.tolist(), figures.copy(), []
        for i in range(3 if isinstance(item, Circle) else 2):
            step = _STEP * math.sqrt(covariance[i][i]) if 0 < covariance[i][i] < math.inf else 1.0
            moved[index] = _nudged(figures[index], i, step)
            slopes.append((formula(*moved) - value) / step)
        terms += [(a, b, covariance[i][j]) for i, a in enumerate(slopes) for j, b in enumerate(slopes)]
    return value, terms


def dimension(formula: Callable[..., float], *items: Any, where: np.ndarray) -> Dimension:
    value, terms = _linearised(formula, items)
    return Dimension(value.real, math.sqrt(abs(sum([a * b * shared for a, b, shared in terms]))), where)


def point(formula: Callable[..., complex], *items: Any) -> Point:
    value, terms = _linearised(formula, items)
    first, second = (as_points(*(term[side] for term in terms)) for side in (0, 1))
    return Point(np.array([value.real, value.imag]), first.T * [term[2] for term in terms] @ second)


def wedge_std(first: Line, second: Line) -> float:
    """Of the angle between two lines, in radians."""
    return math.radians(math.sqrt(abs(first.covariance.item(1, 1) + second.covariance.item(1, 1))))


def require(measure: str, item: Any, *kinds: type) -> None:
    if not isinstance(item, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise OptionError(f"{measure} needs a {wanted}, got {type(item).__name__}")
