"""The edges that a line crosses, and the widths between them."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import EdgeNotFound, OptionError
from edgefit.geometry.api import Line
from edgefit.io.images import ImageLike
from edgefit.vision.guided_fits import shapes_along
from edgefit.vision.guides import Guide, Rule, ends_in_frame, straight_guide
from edgefit.vision.options import require_positive
from edgefit.vision.scene import Gamma
from edgefit.vision.units import Units
from edgefit.vision.view import view_of

if TYPE_CHECKING:
    from edgefit.metrology.calibration import Calibration

_NARROWEST_PX = 6.0  # at 45°, this crosses the three rows of pixels that a line and its scatter need


@dataclass(frozen=True, eq=False)
class CaliperEdge:
    point: np.ndarray  # where it crosses the caliper's line
    position: float  # along that line, from its start
    std: float
    polarity: str  # "dark_to_light" or "light_to_dark", from start to end
    contrast: float  # grey levels


@dataclass(frozen=True, eq=False)
class EdgePair:
    """Neighbouring edges of opposite polarity: the two sides of a bar or of a gap."""

    first: CaliperEdge
    second: CaliperEdge

    @property
    def width(self) -> float:
        """Along the caliper's line."""
        return self.second.position - self.first.position

    @property
    def std(self) -> float:
        return math.hypot(self.first.std, self.second.std)

    def __repr__(self) -> str:
        return f"EdgePair(width={self.width:.6g} ± {self.std:.2g} from {self.first.position:.6g})"


@dataclass(frozen=True, eq=False)
class Caliper:
    start: np.ndarray
    end: np.ndarray
    edges: list[CaliperEdge]  # from start to end
    pairs: list[EdgePair]


def caliper(
    image: ImageLike,
    start: ArrayLike,
    end: ArrayLike,
    width: float = 10,
    *,
    polarity: str = "any",
    min_coverage: float = 0.5,
    mm_per_px: float | None = None,
    calibration: "Calibration | None" = None,
    gamma: Gamma | None = None,
    rgb: bool = False,
    page: int | None = None,
) -> Caliper:
    """The edges between `start` and `end`, each fitted over a band `width` px wide (6 at least).

    `polarity` keeps only such edges, and the pairs that begin with one: "light_to_dark" measures dark bars.
    The other options are those of `find_line`.

    Raises:
        EdgeNotFound: The band crosses no such edge.
    """
    units = Units(mm_per_px, calibration)
    guide = caliper_guide(
        start, end, width, rule=Rule(polarity=polarity, min_coverage=min_coverage), units=units
    )
    view = view_of(image, [guide], units, gamma, rgb=rgb, page=page)
    return caliper_of(guide, shapes_along(view, [guide])[0], units)


def caliper_guide(start: ArrayLike, end: ArrayLike, width: float, *, rule: Rule, units: Units) -> Guide:
    """A short guide across the middle of the band, whose search reaches to both of its ends."""
    require_positive("width", width)
    first, last = ends_in_frame(start, end, units)
    if first == last:
        raise OptionError("start and end must differ")
    middle, half_width = (
        (first + last) / 2,
        0.5j * max(width, _NARROWEST_PX) * (last - first) / abs(last - first),
    )
    guide = straight_guide(
        middle + half_width, middle - half_width, rule._replace(search=abs(last - first) / 2)
    )
    return guide._replace(across=True)


def caliper_of(guide: Guide, lines: list[Line | EdgeNotFound], units: Units) -> Caliper:
    """Where the lines that were fitted beside a caliper's guide cross its middle."""
    if not (fitted := [line for line in lines if isinstance(line, Line)]):
        raise EdgeNotFound(f"the caliper crosses no edge: {lines[0]}")
    direction, length = guide.normals.item(0), 2 * guide.rule.search * units.scale
    start = (guide.path.item(0) + guide.path.item(-1)) / 2 * units.scale - direction * length / 2
    edges = sorted((_crossing(line, start, direction) for line in fitted), key=lambda edge: edge.position)
    if not (wanted := [edge for edge in edges if guide.rule.polarity in ("any", edge.polarity)]):
        raise EdgeNotFound(f"the caliper crosses no {guide.rule.polarity} edge")
    pairs = [EdgePair(a, b) for a, b in pairwise(edges) if a.polarity != b.polarity and a in wanted]
    return Caliper(_xy(start), _xy(start + direction * length), wanted, pairs)


def _crossing(line: Line, start: complex, direction: complex) -> CaliperEdge:
    # With the caliper as the real axis, the line runs towards -i.
    first, last = ((complex(*end.tolist()) - start) / direction for end in (line.start, line.end))
    middle, along = (first + last) / 2, (last - first) / abs(last - first)
    beyond_middle = -middle.imag / along.imag
    position, lever = middle.real + beyond_middle * along.real, -math.radians(beyond_middle)
    (offset_variance, shared), (_, angle_variance) = line.covariance.tolist()
    std = math.sqrt(abs(offset_variance + 2 * lever * shared + lever**2 * angle_variance)) / abs(along.imag)
    polarity = "dark_to_light" if line.polarity == "light_right" else "light_to_dark"
    return CaliperEdge(_xy(start + position * direction), position, std, polarity, line.contrast or 0.0)


def _xy(place: complex) -> np.ndarray:
    return np.array([place.real, place.imag])
