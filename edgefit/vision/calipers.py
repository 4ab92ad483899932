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
from edgefit.vision.guided_fits import fit_edges
from edgefit.vision.guides import POLARITIES, Guide, Rule, as_complex, require_positive, straight_guide
from edgefit.vision.scene import Gamma
from edgefit.vision.search import edges_beside
from edgefit.vision.units import Units
from edgefit.vision.view import View, view_of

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
    return cross_edges(view_of(image, [guide], units, gamma, rgb), guide)


def caliper_guide(start: ArrayLike, end: ArrayLike, width: float, *, rule: Rule, units: Units) -> Guide:
    """A short guide across the middle of the band, whose search reaches to both of its ends."""
    require_positive("width", width)
    first, last = (
        units.into_frame(as_complex(name, point))[0] for name, point in (("start", start), ("end", end))
    )
    if first == last:
        raise OptionError("start and end must differ")
    middle, half_width = (
        (first + last) / 2,
        0.5j * max(width, _NARROWEST_PX) * (last - first) / abs(last - first),
    )
    return straight_guide(
        middle + half_width, middle - half_width, rule._replace(search=abs(last - first) / 2)
    )


def cross_edges(view: View, guide: Guide) -> Caliper:
    direction, length = np.array([guide.normals[0]]).view(float), 2 * guide.rule.search * view.units.scale
    start = np.array([guide.path.mean() * view.units.scale]).view(float) - direction * length / 2
    edges = []
    for line in fit_edges(view, [(guide, edge) for edge in edges_beside(view, guide)], trim=False):
        if isinstance(line, Line):
            cosine = -float(line.normal @ direction)
            position = float(line.distance(start)[0]) / cosine
            point = start + position * direction
            polarity = "dark_to_light" if line.polarity == "light_right" else "light_to_dark"
            std = float(line.distance_std(point)[0]) / abs(cosine)
            edges.append(CaliperEdge(point, position, std, polarity, line.contrast or 0.0))
    wanted = [edge for edge in edges if guide.rule.polarity in ("any", edge.polarity)]
    if not wanted:
        kind = f"{guide.rule.polarity} edge" if POLARITIES[guide.rule.polarity] else "straight edge"
        raise EdgeNotFound(f"the caliper crosses no {kind}")
    pairs = [
        EdgePair(one, other)
        for one, other in pairwise(edges)
        if one.polarity != other.polarity and one in wanted
    ]
    return Caliper(start, start + direction * length, wanted, pairs)
