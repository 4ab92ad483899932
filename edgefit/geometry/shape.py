"""What every shape in the plane has, whether it was detected, fitted or found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.estimate import Estimate

_LENGTH_NODES = 513  # chords between this many points fall short of a full circle by 6 parts in a million


def as_xy(points: ArrayLike) -> np.ndarray:
    """One point or many, as (N, 2) floats."""
    return np.asarray(points, np.float64).reshape(-1, 2)


def axes(angle_deg: float) -> np.ndarray:
    """The axes of a turned frame as rows: `local @ axes` leaves the frame, `points @ axes.T` enters it."""
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    return np.array([[cos, sin], [-sin, cos]])


def half_turn(angle_deg: float) -> float:
    """The same undirected angle in [0, 180)."""
    return angle_deg % 180 % 180  # the first remainder of a tiny negative angle rounds to 180


def curve_length(outline: Callable[[int], np.ndarray]) -> float:
    """The length of a smooth outline, extrapolated to chords of length zero (Richardson)."""
    points = outline(_LENGTH_NODES)
    fine, coarse = (np.hypot(*np.diff(nodes, axis=0).T).sum() for nodes in (points, points[::2]))
    return float(fine + (fine - coarse) / 3)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Shape(Estimate):
    """A curve in the plane with its uncertainty and the points it was fitted to."""

    _optional: ClassVar[tuple[str, ...]] = ("contrast", "blur", "polarity", *Estimate._optional)

    id: int | None = None
    contrast: float | None = None  # grey levels
    blur: float | None = None  # standard deviation of the edge's profile
    # "light_inside" or "dark_inside" of a conic section;
    # "light_right" or "dark_right" of a line or a polynomial, seen from its start
    polarity: str | None = None

    @property
    def length(self) -> float:
        """Along the shape, from end to end."""
        return curve_length(self.outline)

    def outline(self, count: int = 64) -> np.ndarray:
        """(count, 2) points from one end to the other."""
        raise NotImplementedError

    def distance(self, points: ArrayLike) -> np.ndarray:
        """Signed perpendicular distances to the whole curve: positive outside, or left of a line."""
        raise NotImplementedError

    def distance_std(self, points: ArrayLike) -> np.ndarray:
        """The standard deviation of the curve's position, across itself, at points on it."""
        gradient = self._distance_gradient(as_xy(points))
        return np.sqrt(abs(np.sum(gradient @ self.covariance * gradient, axis=1)))

    def _distance_gradient(self, points: np.ndarray) -> np.ndarray:
        """How far the curve moves across itself at each point, per unit of each parameter."""
        raise NotImplementedError

    def _scaled(self, factor: float) -> tuple[dict[str, Any], ArrayLike]:
        """The defining fields that change, and the factor on each parameter of the covariance."""
        raise NotImplementedError

    def scaled(self, factor: float) -> Self:
        """The same shape with every length multiplied by a positive factor, such as mm per px."""
        fields, factors = self._scaled(factor)
        return replace(
            self,
            **fields,
            covariance=self.covariance * np.multiply.outer(factors, factors),
            rms=self.rms * factor,
            blur=None if self.blur is None else self.blur * factor,
            points=self.points * factor,
            residuals=self.residuals * factor,
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() if self.id is None else {"id": self.id, **super().to_dict()}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        return replace(super().from_dict(record), id=record.get("id"))
