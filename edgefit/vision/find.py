"""One shape near a rough guess."""

from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from edgefit.errors import EdgeNotFound
from edgefit.geometry.api import Circle, Ellipse, Line, Polynomial
from edgefit.geometry.columns import POLYNOMIAL
from edgefit.io.images import ImageLike
from edgefit.vision.guided_fits import find_polynomial_along, shapes_along
from edgefit.vision.guides import Rule, circle_guide, ellipse_guide, line_guide, polynomial_guide
from edgefit.vision.scene import Gamma
from edgefit.vision.units import Units
from edgefit.vision.view import view_of

if TYPE_CHECKING:
    from edgefit.metrology.calibration import Calibration


class FindOptions(TypedDict, total=False):
    """What all guided fits accept; see `find_line`."""

    polarity: str
    edge: str
    min_coverage: float
    mm_per_px: float | None
    calibration: "Calibration | None"
    gamma: Gamma | None
    rgb: bool
    page: int | None


def find_line(
    image: ImageLike, start: ArrayLike, end: ArrayLike, search: float = 5, **options: Unpack[FindOptions]
) -> Line:
    """Fit the straight edge within `search` px of a guess.

    The search runs from left to right as seen from `start`: downwards, on a line that runs to the right.

    Options, for all guided fits:
        polarity: "dark_to_light", "light_to_dark" or "any" (default), in the direction of the search.
        edge: Of several, the "strongest" (default), the "first" or "last" met, or the "nearest" to the guess.
        min_coverage: The share of the guess along which the edge must be seen; 0.5 by default.
        mm_per_px, calibration: Give the result in mm. The guess stays in px.
        gamma, rgb, page: As for `detect`.

    Raises:
        EdgeNotFound: There is no such edge, too little of it, or only noise.
    """
    return _find(image, line_guide, (start, end), search, **options)


def find_circle(
    image: ImageLike,
    center: ArrayLike,
    radius: float,
    search: float = 5,
    *,
    start_deg: float = 0,
    sweep_deg: float = 360,
    **options: Unpack[FindOptions],
) -> Circle:
    """Fit the circle or arc within `search` px of a guess, searching outwards. Options as `find_line`."""
    return _find(image, circle_guide, (center, radius, start_deg, sweep_deg), search, **options)


def find_ellipse(
    image: ImageLike,
    center: ArrayLike,
    semi_axes: ArrayLike,
    angle_deg: float = 0,
    search: float = 5,
    *,
    start_deg: float = 0,
    sweep_deg: float = 360,
    **options: Unpack[FindOptions],
) -> Ellipse:
    """Fit the ellipse within `search` px of a guess, searching outwards. Options as `find_line`."""
    return _find(
        image, ellipse_guide, (center, semi_axes, angle_deg, start_deg, sweep_deg), search, **options
    )


def find_polynomial(
    image: ImageLike,
    points: ArrayLike,
    degree: int = 2,
    search: float = 5,
    *,
    angle_deg: float = 0,
    **options: Unpack[FindOptions],
) -> Polynomial:
    """Fit y = p(x) to the edge within `search` px of the curve through some points, searching towards +y.

    `angle_deg` turns the x axis, for an edge that runs up the image. See `find_line` for options.
    """
    return _find(image, polynomial_guide, (points, degree, angle_deg), search, **options)


def _find(
    image: ImageLike,
    make_guide: Any,
    guess: tuple[Any, ...],
    search: float,
    *,
    mm_per_px: float | None = None,
    calibration: "Calibration | None" = None,
    gamma: Gamma | None = None,
    rgb: bool = False,
    page: int | None = None,
    **rule: Any,
) -> Any:
    units = Units(mm_per_px, calibration)
    guide = make_guide(*guess, rule=Rule(search, **rule), units=units)
    view = view_of(image, [guide], units, gamma, rgb=rgb, page=page)
    if guide.kind == POLYNOMIAL:
        return find_polynomial_along(view, guide)
    found = shapes_along(view, [guide])[0][0]
    if isinstance(found, EdgeNotFound):
        raise found
    return found
