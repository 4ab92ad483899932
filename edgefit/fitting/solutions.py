"""The results of fits whose parameters are one vector."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from edgefit.geometry.estimate import Estimate, deviations


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Solution(Estimate):
    """The `x` that fits best. Residuals are the observed values less the `fitted` ones."""

    type: ClassVar[str] = "solution"
    _defining = ("x", "rank")
    _arrays = ("x",)

    x: np.ndarray
    rank: int  # below len(x), the unknowns that the data leave open have a std of NaN
    fitted: np.ndarray = field(default_factory=lambda: np.empty(0))

    def _std(self) -> dict[str, Any]:
        return {"x": self.std}

    @property
    def std(self) -> np.ndarray:
        """One standard deviation of each element of x."""
        return deviations(self.covariance)

    def confidence_intervals(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lows and the highs of x."""
        return super().confidence_intervals(level).x


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CurveFit(Solution):
    """A user's model with its fitted parameters. Call it on x."""

    type: ClassVar[str] = "curve"

    model: Callable[..., Any]  # model(x, *parameters)

    @property
    def parameters(self) -> np.ndarray:
        return self.x

    coefficients = parameters

    def __call__(self, x: ArrayLike) -> Any:
        return self.model(np.asarray(x, np.float64), *self.x)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TransferFunction(Solution):
    """y[t] + a₁y[t-1] + a₂y[t-2] + ... = b₁u[t-delay] + b₂u[t-delay-1] + ..., with x = (a, b)."""

    type: ClassVar[str] = "arx"
    _defining = ("x", "rank", "na", "delay")  # type: ignore[assignment]
    _derived = ("numerator", "denominator")

    na: int
    delay: int

    @property
    def a(self) -> np.ndarray:
        return self.x[: self.na]

    @property
    def b(self) -> np.ndarray:
        return self.x[self.na :]

    @property
    def numerator(self) -> np.ndarray:
        """In powers of 1/z, as `scipy.signal.lfilter` takes it."""
        return np.append(np.zeros(self.delay), self.b)

    @property
    def denominator(self) -> np.ndarray:
        return np.append(1.0, self.a)

    @property
    def poles(self) -> np.ndarray:
        return np.roots(self.denominator)

    def simulate(self, u: ArrayLike) -> np.ndarray:
        """The output for an input series, from rest."""
        from scipy.signal import lfilter

        return lfilter(self.numerator, self.denominator, np.asarray(u, np.float64))
