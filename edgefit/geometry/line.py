"""The straight line."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.shape import Shape, as_xy, half_turn

_VERTICAL_SLOPE = 1e12  # a steeper slope is the rounding error of a vertical line


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Line(Shape):
    """A line from `start` to `end`.

    The covariance is of (offset, angle_deg); the offset is a move of the midpoint along `normal`.
    """

    type: ClassVar[str] = "line"
    _defining = _arrays = ("start", "end")
    _derived = ("k", "b", "angle_deg", "length")

    start: np.ndarray
    end: np.ndarray
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))

    @cached_property
    def _run_and_rise(self) -> list[float]:
        return (self.end - self.start).tolist()

    @property
    def length(self) -> float:
        return math.hypot(*self._run_and_rise)

    @property
    def midpoint(self) -> np.ndarray:
        return (self.start + self.end) / 2

    @property
    def direction(self) -> np.ndarray:
        """The unit vector from start to end."""
        return (self.end - self.start) / self.length

    @property
    def normal(self) -> np.ndarray:
        """The unit vector to the left of `direction`, in a picture whose y runs down."""
        return self.direction[::-1] * (1, -1)

    @property
    def angle_deg(self) -> float:
        """From +x towards +y, in [0, 180)."""
        run, rise = self._run_and_rise
        return half_turn(math.degrees(math.atan2(rise, run)))

    @property
    def k(self) -> float | None:
        """The slope of y = kx + b; None where the line is vertical."""
        run, rise = self._run_and_rise
        return rise / run if abs(rise) < _VERTICAL_SLOPE * abs(run) else None

    @property
    def b(self) -> float | None:
        """The intercept of y = kx + b; None where the line is vertical."""
        (x, y), k = self.start.tolist(), self.k
        return None if k is None else y - k * x

    def _std(self) -> dict[str, Any]:
        (offset_variance, shared), (_, angle_variance) = self.covariance.tolist()
        std = {"offset": abs(offset_variance) ** 0.5, "angle_deg": abs(angle_variance) ** 0.5}
        if (k := self.k) is None:
            return std | {"k": math.nan, "b": math.nan}
        # b = y - kx at the midpoint, which an offset moves in y by offset / cos(angle).
        start_x, end_x = self.start.item(0), self.end.item(0)
        k_per_degree = math.radians(1 + k * k)
        b_per_offset = math.copysign(math.hypot(1, k), start_x - end_x)
        b_per_degree = -k_per_degree * (start_x + end_x) / 2
        b_variance = (
            b_per_offset**2 * offset_variance
            + 2 * b_per_offset * b_per_degree * shared
            + b_per_degree**2 * angle_variance
        )
        return std | {"k": k_per_degree * std["angle_deg"], "b": abs(b_variance) ** 0.5}

    def outline(self, count: int = 64) -> np.ndarray:
        return np.linspace(self.start, self.end, count)

    def distance(self, points: ArrayLike) -> np.ndarray:
        return (as_xy(points) - self.start) @ self.normal

    def _distance_gradient(self, points: np.ndarray) -> np.ndarray:
        along = (points - self.midpoint) @ self.direction
        return np.column_stack([np.ones(len(points)), -np.radians(along)])

    def _scaled(self, factor: float) -> tuple[dict[str, Any], ArrayLike]:
        return {"start": self.start * factor, "end": self.end * factor}, (factor, 1)

    def to_opencv(self) -> tuple[float, ...]:
        """(vx, vy, x0, y0), as `cv2.fitLine` gives."""
        return (*self.direction.tolist(), *self.midpoint.tolist())

    def to_skimage(self) -> Any:
        """A `skimage.measure.LineModelND`."""
        from skimage.measure import LineModelND

        return LineModelND(self.midpoint, self.direction)  # type: ignore[call-arg]
