"""The ellipse and its arcs."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.circle import Arc
from edgefit.geometry.estimate import deviations
from edgefit.geometry.quadratic import distance_to_conic
from edgefit.geometry.shape import as_xy, axes


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Ellipse(Arc):
    """An ellipse or an elliptical arc. The covariance is of (center x, center y, major, minor, angle_deg).

    `start_deg` and `sweep_deg` are the parameter t of (a cos t, b sin t) in the ellipse's own frame.
    """

    type: ClassVar[str] = "ellipse"
    _defining = ("center", "semi_axes", "angle_deg", "start_deg", "sweep_deg")
    _arrays = ("center", "semi_axes")

    semi_axes: np.ndarray  # major, minor
    angle_deg: float = 0.0  # of the major axis, in [0, 180)
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((5, 5)))

    @property
    def eccentricity(self) -> float:
        return math.sqrt(1 - (self.semi_axes.min() / self.semi_axes.max()) ** 2)

    def _std(self) -> dict[str, Any]:
        std = deviations(self.covariance)
        return {"center": std[:2], "semi_axes": std[2:4], "angle_deg": std.item(4)}

    def _local(self, points: ArrayLike) -> np.ndarray:
        return (as_xy(points) - self.center) @ axes(self.angle_deg).T

    def outline(self, count: int = 64) -> np.ndarray:
        return self.center + (self.semi_axes * self._unit_arc(count)) @ axes(self.angle_deg)

    def distance(self, points: ArrayLike) -> np.ndarray:
        a, b = self.semi_axes
        return distance_to_conic(np.diag([a**-2, b**-2, -1]), self._local(points))

    def _distance_gradient(self, points: np.ndarray) -> np.ndarray:
        local = self._local(points)
        normal = local / self.semi_axes**2
        normal /= np.linalg.norm(normal, axis=1, keepdims=True)
        per_degree = np.radians(local[:, 0] * normal[:, 1] - local[:, 1] * normal[:, 0])
        return np.column_stack([normal @ axes(self.angle_deg), normal * local / self.semi_axes, per_degree])

    def _scaled(self, factor: float) -> tuple[dict[str, Any], ArrayLike]:
        return {"center": self.center * factor, "semi_axes": self.semi_axes * factor}, [factor] * 4 + [1]

    def to_opencv(self) -> tuple[tuple[float, ...], tuple[float, ...], float]:
        """((x, y), (width, height), angle), the rotated rectangle that `cv2.ellipse` draws."""
        return tuple(self.center.tolist()), tuple((2 * self.semi_axes).tolist()), self.angle_deg

    def to_skimage(self) -> Any:
        """A `skimage.measure.EllipseModel`."""
        from skimage.measure import EllipseModel

        return EllipseModel(self.center, self.semi_axes, math.radians(self.angle_deg))  # type: ignore[call-arg]
