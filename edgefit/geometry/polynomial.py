"""The polynomial curve."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from numpy.typing import ArrayLike

from edgefit.geometry.estimate import deviations
from edgefit.geometry.shape import Shape, as_xy, axes

_MOST_FOOT_STEPS = 50


def centred_basis(x: np.ndarray, domain: np.ndarray, degree: int) -> np.ndarray:
    """(N, degree + 1): the Chebyshev polynomials of x, with the domain mapped to [-1, 1]."""
    low, high = domain
    return chebyshev.chebvander((x - (low + high) / 2) / ((high - low) / 2), degree)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Polynomial(Shape):
    """y = p(x) over `domain`, in a frame turned about (0, 0) by `angle_deg`. Call it on x.

    It is kept as a Chebyshev series over its domain, which stays accurate at any degree and far from the
    origin, where plain `coefficients` do not. The covariance is of that series.
    """

    type: ClassVar[str] = "polynomial"
    _defining = ("series", "domain", "angle_deg")
    _derived = ("degree", "coefficients", "start", "end")
    _arrays = ("series", "domain")

    series: np.ndarray
    domain: np.ndarray  # lowest and highest x
    angle_deg: float = 0.0  # of the frame's x axis; at 90, the curve gives -x as a function of y
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.covariance.size == 0:
            vars(self)["covariance"] = np.zeros((len(self.series),) * 2)

    @property
    def degree(self) -> int:
        return len(self.series) - 1

    @cached_property
    def _to_powers(self) -> np.ndarray:
        """Column n holds the powers of x in Tₙ(t), from Tₙ = 2t Tₙ₋₁ - Tₙ₋₂ with t = shift + stretch · x."""
        shift, stretch = self.to_numpy().mapparms()
        columns = [np.eye(self.degree + 1)[0]]
        for order in range(self.degree):
            times_t = shift * columns[-1] + stretch * np.roll(columns[-1], 1)
            columns.append(2 * times_t - columns[-2] if order else times_t)
        return np.column_stack(columns)

    @property
    def coefficients(self) -> np.ndarray:
        """Of 1, x, x², ..."""
        return self._to_powers @ self.series

    @property
    def start(self) -> np.ndarray:
        return self.outline(2)[0]

    @property
    def end(self) -> np.ndarray:
        return self.outline(2)[1]

    def _std(self) -> dict[str, Any]:
        return {"coefficients": deviations(self._to_powers @ self.covariance @ self._to_powers.T)}

    def __call__(self, x: ArrayLike) -> Any:
        low, high = self.domain
        return chebyshev.chebval((np.asarray(x, float) - (low + high) / 2) / ((high - low) / 2), self.series)

    def outline(self, count: int = 64) -> np.ndarray:
        x = np.linspace(self.domain[0], self.domain[1], count)
        return np.column_stack([x, self(x)]) @ axes(self.angle_deg)

    def distance(self, points: ArrayLike) -> np.ndarray:
        """Signed distances to the nearby foot of the perpendicular, positive on the left of the curve."""
        x, y = axes(self.angle_deg) @ as_xy(points).T
        slope_at = self.to_numpy().deriv()
        bend_at, foot = slope_at.deriv(), x
        for _ in range(_MOST_FOOT_STEPS):  # Newton's method on the squared distance, kept downhill
            slope, gap = slope_at(foot), self(foot) - y
            step = (foot - x + gap * slope) / (1 + slope**2 + np.maximum(gap * bend_at(foot), 0))
            foot = foot - step
            if not np.any(abs(step) > 1e-12 * np.ptp(self.domain)):
                break
        return np.copysign(np.hypot(foot - x, self(foot) - y), self(x) - y)

    def _distance_gradient(self, points: np.ndarray) -> np.ndarray:
        x = points @ axes(self.angle_deg)[0]
        return centred_basis(x, self.domain, self.degree) / np.hypot(1, self.to_numpy().deriv()(x))[:, None]

    def _scaled(self, factor: float) -> tuple[dict[str, Any], ArrayLike]:
        return {"series": self.series * factor, "domain": self.domain * factor}, [factor] * len(self.series)

    def to_numpy(self) -> Chebyshev:
        """The same function as a NumPy series, which has roots, derivatives and integrals."""
        return Chebyshev(self.series, self.domain)

    def __repr__(self) -> str:
        coefficients = ", ".join(f"{value:.6g}" for value in self.coefficients)
        frame = f", angle_deg={self.angle_deg:.6g}" if self.angle_deg else ""
        return f"Polynomial(coefficients=({coefficients}){frame}, rms={self.rms:.6g})"
