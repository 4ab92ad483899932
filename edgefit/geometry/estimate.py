"""What every least-squares answer has: a covariance, residuals and intervals."""

import math
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from edgefit.errors import OptionError

_NO_POINTS = {"points": np.empty((0, 2)), "residuals": np.empty(0), "inliers": np.empty(0, bool)}


class SolverSummary(NamedTuple):
    """How a solver got to its answer."""

    solver: str
    stop_reason: str
    cost_history: np.ndarray  # the weighted sum of squared residuals at the start and after each iteration

    @property
    def iterations(self) -> int:
        return len(self.cost_history) - 1


def plain(value: Any) -> Any:
    """A number or an array as strict JSON, with None where it is not finite."""
    if isinstance(value, np.ndarray):
        if math.isfinite(sum(value.ravel().tolist())):  # quicker than NumPy on a few numbers
            return value.tolist()
        return np.ma.masked_invalid(value).tolist()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def deviations(covariance: np.ndarray) -> np.ndarray:
    """The roots of the diagonal, which rounding may have pushed just below zero."""
    return np.sqrt(abs(covariance.diagonal()))


def _short(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"({', '.join(map(_short, value))})"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Estimate:
    """Fitted parameters with their uncertainty.

    The covariance is NaN where there were only just enough points, so that no scatter could be seen.
    """

    type: ClassVar[str]
    _defining: ClassVar[tuple[str, ...]]  # the fields that fix the answer
    _derived: ClassVar[tuple[str, ...]] = ()  # properties that `to_dict` adds for its readers
    _arrays: ClassVar[tuple[str, ...]] = ()  # fields that may be given as any sequence
    _optional: ClassVar[tuple[str, ...]] = ("dof", "r_squared")  # in `to_dict` unless None

    covariance: np.ndarray
    rms: float = 0.0  # of the inliers' residuals
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # where it was fitted to points
    residuals: np.ndarray = field(default_factory=lambda: np.empty(0))
    inliers: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    dof: int | None = None  # degrees of freedom: inliers less parameters
    r_squared: float | None = None  # only of regressions, which explain one variable by others
    summary: SolverSummary | None = None

    def __post_init__(self) -> None:
        for name in ("covariance", *self._arrays):
            vars(self)[name] = np.asarray(vars(self)[name], np.float64)

    @classmethod
    def unchecked(cls, fields: dict[str, Any]) -> Self:
        """From fields that are arrays already where they should be, several times as fast as `cls(...)`."""
        estimate = object.__new__(cls)
        vars(estimate).update(_NO_POINTS | fields)
        return estimate

    def _std(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def std(self) -> Any:
        """One standard deviation of each parameter, under the parameter's name."""
        return SimpleNamespace(**self._std())

    def coverage_factor(self, level: float = 0.95) -> float:
        """How many standard deviations an interval of this level reaches to each side (Student's t)."""
        from scipy.special import stdtrit

        if not 0 < level < 1:
            raise OptionError(f"level must lie between 0 and 1, such as 0.95, not {level}")
        return float(stdtrit(math.inf if self.dof is None else self.dof, (1 + level) / 2))

    def confidence_intervals(self, level: float = 0.95) -> Any:
        """The (low, high) of each parameter that `std` has."""
        factor = self.coverage_factor(level)
        intervals = {}
        for name, std in self._std().items():
            value = 0.0 if name == "offset" else getattr(self, name)  # an offset is from the fit itself
            value = math.nan if value is None else value
            intervals[name] = (value - factor * std, value + factor * std)
        return SimpleNamespace(**intervals)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the values of single points and the solver's summary, as strict JSON."""
        record: dict[str, Any] = {"type": self.type}
        for name in (*self._defining, *self._derived, "rms"):
            record[name] = plain(getattr(self, name))
        record["std"] = {name: plain(std) for name, std in self._std().items()}
        for name in self._optional:
            if (value := getattr(self, name)) is not None:
                record[name] = plain(value)
        record["covariance"] = plain(self.covariance)
        return record

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        names = (*cls._defining, *cls._optional, "rms", "covariance")
        return cls(**{name: record[name] for name in names if name in record})

    def __repr__(self) -> str:
        fields = (f"{name}={_short(getattr(self, name))}" for name in (*self._defining, "rms"))
        return f"{self.__class__.__name__}({', '.join(fields)})"
