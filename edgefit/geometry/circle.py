"""The circle and its arcs."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.estimate import deviations
from edgefit.geometry.shape import Shape, as_xy


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Arc(Shape):
    """A closed curve around a centre, or the part of it from `start_deg` through `sweep_deg`."""

    center: np.ndarray
    start_deg: float = 0.0
    sweep_deg: float = 360.0

    @property
    def closed(self) -> bool:
        return self.sweep_deg >= 360

    @property
    def start(self) -> np.ndarray:
        return self.outline(2)[0]

    @property
    def end(self) -> np.ndarray:
        return self.outline(2)[1]

    def _unit_arc(self, count: int) -> np.ndarray:
        angles = np.radians(np.linspace(self.start_deg, self.start_deg + self.sweep_deg, count))
        return np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Circle(Arc):
    """A circle or a circular arc. The covariance is of (center x, center y, radius)."""

    type: ClassVar[str] = "circle"
    _defining = ("center", "radius", "start_deg", "sweep_deg")
    _arrays = ("center",)

    radius: float
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((3, 3)))

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    @property
    def length(self) -> float:
        return self.radius * math.radians(self.sweep_deg)

    def _std(self) -> dict[str, Any]:
        std = deviations(self.covariance)
        return {"center": std[:2], "radius": std.item(2)}

    def outline(self, count: int = 64) -> np.ndarray:
        return self.center + self.radius * self._unit_arc(count)

    def distance(self, points: ArrayLike) -> np.ndarray:
        return np.hypot(*(as_xy(points) - self.center).T) - self.radius

    def _distance_gradient(self, points: np.ndarray) -> np.ndarray:
        return np.column_stack([(points - self.center) / self.radius, np.ones(len(points))])

    def _scaled(self, factor: float) -> tuple[dict[str, Any], ArrayLike]:
        return {"center": self.center * factor, "radius": self.radius * factor}, [factor] * 3

    def to_opencv(self) -> tuple[tuple[float, ...], float]:
        """((x, y), radius), as `cv2.minEnclosingCircle` gives."""
        return tuple(self.center.tolist()), self.radius

    def to_skimage(self) -> Any:
        """A `skimage.measure.CircleModel`."""
        from skimage.measure import CircleModel

        return CircleModel(self.center, self.radius)  # type: ignore[call-arg]
