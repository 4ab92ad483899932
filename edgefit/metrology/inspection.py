"""What a recipe made of one image."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from edgefit.geometry.api import Shape
from edgefit.geometry.estimate import plain
from edgefit.metrology.alignment import Pose
from edgefit.metrology.recipe_file import FORMAT, Check
from edgefit.metrology.values import Dimension
from edgefit.text import decimals_for
from edgefit.vision.units import Units


@dataclass(frozen=True)
class Verdict:
    """One check on one image: its dimension, or the reason why there is none."""

    check: Check
    unit: str
    dimension: Dimension | None = None
    reason: str | None = None

    @property
    def value(self) -> float | None:
        return None if self.dimension is None else self.dimension.value

    @property
    def std(self) -> float | None:
        return None if self.dimension is None else self.dimension.std

    @property
    def limited(self) -> bool:
        """False for a check that is only reported."""
        return self.check.min is not None or self.check.max is not None

    @property
    def passed(self) -> bool:
        value, low, high = self.value, self.check.min, self.check.max
        return value is not None and (low is None or value >= low) and (high is None or value <= high)

    def to_dict(self) -> dict[str, Any]:
        record = {
            "measure": self.check.measure,
            "value": plain(self.value),
            "std": plain(self.std),
            "unit": self.unit,
            "min": self.check.min,
            "max": self.check.max,
            "passed": self.passed,
        }
        return record if self.reason is None else record | {"reason": self.reason}

    def __str__(self) -> str:
        if self.value is None:
            return "not measured"
        return f"{self.value:z.{decimals_for(self.std)}f}{'°' if self.unit == 'deg' else ' ' + self.unit}"


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """Verdicts and features by name. Features are in the recipe's unit, where they lie in this image."""

    checks: dict[str, Verdict]
    _: KW_ONLY
    units: Units
    width: int
    height: int
    path: str | None = None
    features: dict[str, Any] = field(default_factory=dict)  # shapes, calipers and points
    missing: dict[str, str] = field(default_factory=dict)  # why each other feature was not found
    sought: dict[str, np.ndarray] = field(default_factory=dict)  # and where it was looked for, (N, 2)
    pose: Pose | None = None  # None without a reference, or where the part was not found
    reason: str | None = None  # why the part was not found

    @property
    def passed(self) -> bool:
        """Whether the part and all of its features were found, and all checks hold."""
        return not self.missing and all(verdict.passed for verdict in self.checks.values())

    @property
    def unit(self) -> str:
        return self.units.name

    @property
    def shapes(self) -> dict[str, Shape]:
        """The features that are lines, circles or ellipses."""
        return {name: feature for name, feature in self.features.items() if isinstance(feature, Shape)}

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "format": FORMAT,
            "image": {"path": self.path, "width": self.width, "height": self.height},
            "unit": self.unit,
            "passed": self.passed,
        }
        if self.reason:
            document["reason"] = self.reason
        elif self.missing:
            document["missing"] = self.missing
        if self.pose:
            shift = self.pose.shift * self.units.scale
            document["pose"] = {
                "angle_deg": self.pose.angle_deg,
                "shift": [shift.real, shift.imag],
                "match": self.pose.match,
            }
        return document | {"checks": {name: verdict.to_dict() for name, verdict in self.checks.items()}}

    def __repr__(self) -> str:
        verdicts = (
            f"{name}: {verdict}{'' if verdict.passed else ' FAIL'}" for name, verdict in self.checks.items()
        )
        return f"Inspection({'pass' if self.passed else 'FAIL'}; {self.reason or ', '.join(verdicts)})"
