"""What every shape has, whether it was detected, fitted or found."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    """A curve in the plane with its uncertainty and the points it was fitted to."""

    type: ClassVar[str]

    covariance: np.ndarray
    rms: float = 0.0
    id: int | None = None
    contrast: float | None = None  # grey levels
    blur: float | None = None  # standard deviation of the edge's profile
    # "light_inside" or "dark_inside" of a curve; "light_right" or "dark_right" of a line, seen from its start
    polarity: str | None = None
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    residuals: np.ndarray = field(default_factory=lambda: np.empty(0))
    inliers: np.ndarray = field(default_factory=lambda: np.empty(0, bool))

    def outline(self, count: int = 64) -> np.ndarray:
        """(count, 2) points from one end to the other."""
        raise NotImplementedError

    def distance(self, points: ArrayLike) -> np.ndarray:
        """Signed perpendicular distances to the whole curve: positive outside, or left of a line."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        raise NotImplementedError
