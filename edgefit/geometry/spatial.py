"""The plane, the line and the circle in space."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.estimate import Estimate, deviations

_VERTICAL_NORMAL_Z = 1e-12  # less is the rounding error of a vertical plane


def _as_xyz(points: ArrayLike) -> np.ndarray:
    return np.asarray(points, np.float64).reshape(-1, 3)


def frame_around(axis: np.ndarray) -> np.ndarray:
    """(2, 3): two unit vectors at right angles to each other and to the axis."""
    return np.linalg.svd(axis[None])[2][1:]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Plane(Estimate):
    """The plane through `point` with a unit `normal`. The covariance is of those two vectors."""

    type: ClassVar[str] = "plane"
    _defining = _arrays = ("point", "normal")
    _derived = ("coefficients",)

    point: np.ndarray
    normal: np.ndarray
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((6, 6)))

    @property
    def coefficients(self) -> np.ndarray | None:
        """(c0, c1, c2) of z = c0 + c1·x + c2·y; None where the plane is vertical."""
        if abs(self.normal[2]) < _VERTICAL_NORMAL_Z:
            return None
        return np.array([self.point @ self.normal, *-self.normal[:2]]) / self.normal[2]

    def _std(self) -> dict[str, Any]:
        """`offset` is along the normal at `point`."""
        std = {
            "offset": math.sqrt(abs(self.normal @ self.covariance[:3, :3] @ self.normal)),
            "normal": deviations(self.covariance)[3:],
            "coefficients": np.full(3, math.nan),
        }
        if (coefficients := self.coefficients) is not None:
            jacobian = np.array([[*self.normal, *self.point], [0, 0, 0, -1, 0, 0], [0, 0, 0, 0, -1, 0]])
            jacobian[:, 5] -= coefficients
            std["coefficients"] = deviations(jacobian @ self.covariance @ jacobian.T) / abs(self.normal[2])
        return std

    def distance(self, points: ArrayLike) -> np.ndarray:
        """Signed distances, positive on the side of the normal."""
        return (_as_xyz(points) - self.point) @ self.normal


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Line3D(Estimate):
    """The line through `point` along a unit `direction`. The covariance is of those two vectors."""

    type: ClassVar[str] = "line3d"
    _defining = _arrays = ("point", "direction")

    point: np.ndarray
    direction: np.ndarray
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((6, 6)))

    def _std(self) -> dict[str, Any]:
        """That of `point` is across the line only."""
        std = deviations(self.covariance)
        return {"point": std[:3], "direction": std[3:]}

    def distance(self, points: ArrayLike) -> np.ndarray:
        return np.hypot(*frame_around(self.direction) @ (_as_xyz(points) - self.point).T)

    def to_opencv(self) -> tuple[float, ...]:
        """(vx, vy, vz, x0, y0, z0), as `cv2.fitLine` gives."""
        return (*self.direction.tolist(), *self.point.tolist())

    def to_skimage(self) -> Any:
        """A `skimage.measure.LineModelND`."""
        from skimage.measure import LineModelND

        return LineModelND(self.point, self.direction)  # type: ignore[call-arg]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Circle3D(Estimate):
    """A circle in the plane that has a unit `normal`. The covariance is of (center, normal, radius)."""

    type: ClassVar[str] = "circle3d"
    _defining = ("center", "normal", "radius")
    _arrays = ("center", "normal")

    center: np.ndarray
    normal: np.ndarray
    radius: float
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((7, 7)))

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    def _std(self) -> dict[str, Any]:
        std = deviations(self.covariance)
        return {"center": std[:3], "normal": std[3:6], "radius": std.item(6)}

    def distance(self, points: ArrayLike) -> np.ndarray:
        offsets = (_as_xyz(points) - self.center).T
        return np.hypot(np.hypot(*frame_around(self.normal) @ offsets) - self.radius, self.normal @ offsets)
