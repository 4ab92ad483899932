"""A rough guess as a path to search along, and the rule for choosing an edge beside it."""

import cmath
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import OptionError
from edgefit.fitting.inputs import check_choice
from edgefit.geometry.columns import CIRCLE, ELLIPSE, LINE, POLYNOMIAL
from edgefit.geometry.rows import HIGHEST_ROW_DEGREE
from edgefit.vision.options import require_positive
from edgefit.vision.units import Units

POLARITIES = {"any": 0, "dark_to_light": 1, "light_to_dark": -1}
EDGES = ("strongest", "first", "last", "nearest")
SHORTEST_PX = 5  # of a path: fewer points show no scatter about a fit
_LONGEST_PX = 200_000  # more than the rim of the largest image
_MOST_SEARCH_PX = 50_000_000  # in area, which takes 400 MB


class Rule(NamedTuple):
    """Which edge is meant. Polarity and order are as met along the guide's normals."""

    search: float = 5.0
    polarity: str = "any"
    edge: str = "strongest"
    min_coverage: float = 0.5

    def validate(self) -> None:
        require_positive("search", self.search)
        check_choice("polarity", self.polarity, POLARITIES)
        check_choice("edge", self.edge, EDGES)
        if not 0 < self.min_coverage <= 1:
            raise OptionError(f"min_coverage must be a share above 0 and at most 1, not {self.min_coverage}")


class Guide(NamedTuple):
    """Points about 1 px apart along a guess, with unit normals, as complex numbers."""

    kind: int
    path: np.ndarray
    normals: np.ndarray  # outward on a circle or an ellipse; else to the right of the path
    rule: Rule
    depth: float = math.inf  # how far behind the path its far side begins
    closed: bool = False
    across: bool = False  # lies across a caliper's band, whose edges are all wanted
    degree: int = 0  # of a polynomial
    angle_deg: float = 0.0  # of a polynomial's x axis

    def moved(self, turn: complex, shift: complex) -> "Guide":
        return Guide(self.kind, self.path * turn + shift, self.normals * turn, *self[3:])


def ends_in_frame(start: ArrayLike, end: ArrayLike, units: Units) -> tuple[complex, complex]:
    return units.into_frame(as_complex("start", start))[0], units.into_frame(as_complex("end", end))[0]


def line_guide(start: ArrayLike, end: ArrayLike, *, rule: Rule, units: Units) -> Guide:
    return straight_guide(*ends_in_frame(start, end, units), rule)


def straight_guide(start: complex, end: complex, rule: Rule) -> Guide:
    shares = _shares(abs(end - start), rule)
    normal = 1j * (end - start) / abs(end - start)
    return Guide(LINE, start + (end - start) * shares, np.full(len(shares), normal), rule)


def circle_guide(
    center: ArrayLike,
    radius: float,
    start_deg: float = 0,
    sweep_deg: float = 360,
    *,
    rule: Rule,
    units: Units,
) -> Guide:
    require_positive("radius", radius)
    start, sweep = _extent(start_deg, sweep_deg)
    middle, factor = units.into_frame(as_complex("center", center))
    radius *= abs(factor)
    count = _point_count(radius * sweep, rule)
    turns = np.full(count, cmath.rect(1, sweep / count))
    turns[0] = cmath.rect(1, start + cmath.phase(factor) + sweep / count / 2)
    normals = turns.cumprod()  # five times as quick as sines and cosines
    return Guide(CIRCLE, middle + radius * normals, normals, rule, depth=radius, closed=sweep_deg == 360)


def ellipse_guide(
    center: ArrayLike,
    semi_axes: ArrayLike,
    angle_deg: float,
    start_deg: float = 0,
    sweep_deg: float = 360,
    *,
    rule: Rule,
    units: Units,
) -> Guide:
    axes = as_complex("semi_axes", semi_axes)
    a, b = axes.real, axes.imag
    require_positive("semi_axes", min(a, b))
    _require_finite("angle_deg", angle_deg)
    start, sweep = _extent(start_deg, sweep_deg)
    middle, factor = units.into_frame(as_complex("center", center))
    frame = factor * cmath.rect(1, math.radians(angle_deg))

    def curve(shares: np.ndarray) -> np.ndarray:
        t = start + sweep * shares
        return middle + frame * (a * np.cos(t) + 1j * b * np.sin(t))

    path, tangents = _along(curve, rule)
    return Guide(ELLIPSE, path, -1j * tangents, rule, depth=min(a, b), closed=sweep_deg == 360)


def polynomial_guide(points: ArrayLike, degree: int, angle_deg: float, *, rule: Rule, units: Units) -> Guide:
    """The polynomial nearest to some points, in a frame turned by `angle_deg`."""
    if not isinstance(degree, int | np.integer) or not 1 <= degree <= HIGHEST_ROW_DEGREE:
        raise OptionError(f"degree must be a whole number from 1 to {HIGHEST_ROW_DEGREE}, not {degree!r}")
    _require_finite("angle_deg", angle_deg)
    frame = cmath.rect(1, math.radians(angle_deg))
    given = [units.into_frame(as_complex("each of points", point))[0] for point in np.atleast_1d(points)]
    local = np.array(given, complex) / frame
    places = len(np.unique(local.real.round()))
    if places < 2:
        raise OptionError("points must hold two or more different x; for an upright curve, give angle_deg=90")
    low, high = local.real.min(), local.real.max()
    height = np.polynomial.Chebyshev.fit(
        (local.real - low) / (high - low), local.imag, min(degree, places - 1)
    )
    path, tangents = _along(lambda shares: frame * (low + (high - low) * shares + 1j * height(shares)), rule)
    return Guide(POLYNOMIAL, path, 1j * tangents, rule, degree=degree, angle_deg=angle_deg)


def as_complex(name: str, point: Any) -> complex:
    try:
        x, y = point
        if cmath.isfinite(place := complex(float(x), float(y))):
            return place
    except (TypeError, ValueError):
        pass
    raise OptionError(f"{name} must be two finite numbers, not {point!r}")


def _along(curve: Callable[[np.ndarray], np.ndarray], rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points of a curve over 0 to 1, and its unit tangents there."""
    nodes = np.linspace(0, 1, 129)
    lengths = np.concatenate([[0], np.abs(np.diff(curve(nodes))).cumsum()])
    shares = np.interp(_shares(lengths[-1], rule) * lengths[-1], lengths, nodes)
    path = curve(shares)
    tangents = curve(shares + 1e-6) - path
    return path, tangents / np.abs(tangents)


def _shares(length: float, rule: Rule) -> np.ndarray:
    """The middle of each px along a path, from 0 to 1."""
    count = _point_count(length, rule)
    return np.arange(0.5, count) / count


def _point_count(length: float, rule: Rule) -> int:
    rule.validate()
    if not SHORTEST_PX - 0.5 <= length <= _LONGEST_PX:
        raise OptionError(f"the guess must be {SHORTEST_PX} to {_LONGEST_PX:,} px long, not {length:.3g}")
    if length * 2 * rule.search > _MOST_SEARCH_PX:
        raise OptionError(f"the search must cover at most {_MOST_SEARCH_PX // 10**6} MP; narrow it")
    return math.ceil(length)


def _extent(start_deg: float, sweep_deg: float) -> tuple[float, float]:
    _require_finite("start_deg", start_deg)
    if not 0 < sweep_deg <= 360:
        raise OptionError(f"sweep_deg must be above 0 and at most 360, not {sweep_deg}")
    return math.radians(start_deg), math.radians(sweep_deg)


def _require_finite(name: str, value: float) -> None:
    if not math.isfinite(value):
        raise OptionError(f"{name} must be a finite number, not {value}")
