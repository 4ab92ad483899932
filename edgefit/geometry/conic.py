"""The general conic section."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.estimate import deviations, plain
from edgefit.geometry.quadratic import conic_matrix, distance_to_conic, monomials, recentring
from edgefit.geometry.shape import Shape, as_xy, axes, half_turn

_SIGNIFICANT = 3.0  # standard deviations by which a conic must differ from a parabola
_ROUNDING = 1e-10  # of a determinant of normalised coefficients
_NUDGE = 1e-7  # the step of numerical derivatives, on coefficients of unit norm
_SPACING_NODES = 257


class _Section(NamedTuple):
    """A conic as v² = 2 · semi_latus · u - closure · u², with u from a vertex towards its focus."""

    vertex: np.ndarray
    axis: np.ndarray
    semi_latus: float
    closure: float  # 1 - eccentricity²


def _discriminant(coefficients: np.ndarray) -> float:
    return coefficients[1] ** 2 - 4 * coefficients[0] * coefficients[2]


def _section(coefficients: np.ndarray) -> _Section:
    """Seen from the vertex nearest to the origin."""
    matrix = conic_matrix(coefficients)
    matrix *= -1 if np.linalg.det(matrix) > 0 else 1
    (least, most), frame = np.linalg.eigh(matrix[:2, :2])
    closure, (along, across) = least / most, matrix[2, :2] @ frame / most
    constant = matrix[2, 2] / most - across**2
    semi_latus, side = math.sqrt(abs(along**2 - closure * constant)), math.copysign(1, along)
    vertex = frame @ (-constant / (along + side * semi_latus), -across)
    return _Section(vertex, -side * frame[:, 0], semi_latus, closure)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Conic(Shape):
    """Ax² + Bxy + Cy² + Dx + Ey + F = 0, positive on the side away from the focus.

    It runs from `start` to `end`, turning from +x towards +y, and is closed where they are equal.
    The covariance is of the six coefficients.
    """

    type: ClassVar[str] = "conic"
    _defining = _arrays = ("coefficients", "start", "end", "origin")
    _derived = ("kind",)
    _optional = (*Shape._optional, "line_pair")

    coefficients: np.ndarray
    start: np.ndarray
    end: np.ndarray
    # x and y count from here. It is (0, 0) unless that is too far away for floats to hold the curve.
    origin: np.ndarray = field(default_factory=lambda: np.zeros(2))
    line_pair: bool | None = None  # True where a fit found that two lines explain its points as well
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((6, 6)))

    @cached_property
    def _normalised(self) -> tuple[float, np.ndarray, np.ndarray]:
        """A size, and unit coefficients with their covariance in coordinates (point - start) / size."""
        transform = recentring(self.start - self.origin)
        local = transform @ self.coefficients
        radius = float(np.linalg.norm(local[3:5]) / (np.linalg.norm(local[:3]) or math.inf))
        size = max(radius, math.dist(self.start, self.end)) or 1.0
        transform *= size ** np.array([[2], [2], [2], [1], [1], [0]])
        transform /= np.linalg.norm(transform @ self.coefficients)
        return size, transform @ self.coefficients, transform @ self.covariance @ transform.T

    def _propagate(self, function: Callable[[np.ndarray], Any]) -> np.ndarray:
        """The standard deviations of a function of the normalised coefficients."""
        _, unit, covariance = self._normalised
        changes = [np.subtract(function(unit + step), function(unit - step)) for step in _NUDGE * np.eye(6)]
        jacobian = np.reshape(changes, (6, -1)).T / (2 * _NUDGE)
        return deviations(jacobian @ covariance @ jacobian.T)

    @cached_property
    def kind(self) -> str:
        """One of "ellipse", "parabola", "hyperbola" and "degenerate" (a pair of lines)."""
        unit = self._normalised[1]
        if self.line_pair or abs(np.linalg.det(conic_matrix(unit))) < _ROUNDING:
            return "degenerate"
        discriminant = _discriminant(unit)
        if abs(discriminant) <= np.fmax(_SIGNIFICANT * self._propagate(_discriminant)[0], _ROUNDING):
            return "parabola"
        return "hyperbola" if discriminant > 0 else "ellipse"

    def _natural(self, unit: np.ndarray) -> dict[str, Any]:
        """The natural parameters of these normalised coefficients, with the centre or vertex from `start`."""
        if self.kind == "degenerate":
            return {}
        size, (vertex, axis, semi_latus, closure) = self._normalised[0], _section(unit)
        angle = math.degrees(math.atan2(axis[1], axis[0]))
        if self.kind == "parabola":
            return {"vertex": size * vertex, "focal_length": size * semi_latus / 2, "angle_deg": angle % 360}
        return {
            "center": size * (vertex + axis * semi_latus / closure),
            "semi_axes": size * semi_latus / abs(closure) ** np.array([1, 0.5]),
            "angle_deg": half_turn(angle),
            "eccentricity": math.sqrt(abs(1 - closure)),
        }

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The natural parameters, which are attributes too.

        Ellipse and hyperbola: `center`, `semi_axes` (along and across the line of the foci), `angle_deg` of
        that line, `eccentricity`. Parabola: `vertex`, `focal_length`, `angle_deg` in which it opens.
        """
        natural = self._natural(self._normalised[1])
        return natural | {
            name: natural[name] + self.start for name in ("center", "vertex") if name in natural
        }

    def __getattr__(self, name: str) -> Any:
        if name not in ("center", "semi_axes", "angle_deg", "eccentricity", "vertex", "focal_length"):
            raise AttributeError(f"a Conic has no attribute {name!r}")
        if name not in self.parameters:
            raise AttributeError(f"this conic ({self.kind}) has no {name}")
        return self.parameters[name]

    def _std(self) -> dict[str, Any]:
        def flat(unit: np.ndarray) -> np.ndarray:
            natural = self._natural(unit)
            natural["angle_deg"] = (natural["angle_deg"] - self.angle_deg + 90) % 180  # away from the wrap
            return np.hstack(list(natural.values()))

        std: dict[str, Any] = {"coefficients": deviations(self.covariance)}
        remaining = self._propagate(flat).tolist() if self.parameters else []
        for name, value in self.parameters.items():
            std[name] = np.array([remaining.pop(0) for _ in value]) if np.ndim(value) else remaining.pop(0)
        return std

    def outline(self, count: int = 64) -> np.ndarray:
        """Evenly spaced points. Of a hyperbola, only the branch that holds `start`."""
        size, unit, _ = self._normalised
        if abs(np.linalg.det(conic_matrix(unit))) < _ROUNDING:
            return np.linspace(self.start, self.end, count)
        vertex, axis, semi_latus, closure = _section(unit)
        eccentricity = math.sqrt(abs(1 - closure))
        focus = self.start + size * (vertex + axis * semi_latus / (1 + eccentricity))
        frame = axes(math.degrees(math.atan2(-axis[1], -axis[0])))

        def at(angles: np.ndarray) -> np.ndarray:
            radii = size * semi_latus / (1 + eccentricity * np.cos(angles))
            return focus + np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]) @ frame

        first, last = (math.atan2(*(frame @ (point - focus))[::-1]) for point in (self.start, self.end))
        if closure > 0 and last <= first:
            last += 2 * math.pi
        angles = np.linspace(first, last, _SPACING_NODES)
        for nodes in (_SPACING_NODES, _SPACING_NODES, count):  # each round evens the spacing further
            travelled = np.append(0, np.hypot(*np.diff(at(angles), axis=0).T).cumsum())
            angles = np.interp(np.linspace(0, travelled[-1], nodes), travelled, angles)
        return at(angles)

    def distance(self, points: ArrayLike) -> np.ndarray:
        size, unit, _ = self._normalised
        return size * distance_to_conic(conic_matrix(unit), (as_xy(points) - self.start) / size)

    def _distance_gradient(self, points: np.ndarray) -> np.ndarray:
        terms = monomials(points - self.origin)
        gradient = 2 * terms[:, 3:] @ conic_matrix(self.coefficients)[:, :2]
        return terms / np.linalg.norm(gradient, axis=1, keepdims=True)

    def _scaled(self, factor: float) -> tuple[dict[str, Any], ArrayLike]:
        factors = factor ** np.array([0, 0, 0, 1, 1, 2.0])
        places = {name: getattr(self, name) * factor for name in ("start", "end", "origin")}
        return places | {"coefficients": self.coefficients * factors}, factors

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: plain(value) for name, value in self.parameters.items()}

    def __repr__(self) -> str:
        return super().__repr__().replace("(", f"({self.kind}, ", 1)
