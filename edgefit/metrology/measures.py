"""What a recipe can check, and of which features."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from edgefit.metrology import dimensions, form
from edgefit.metrology.values import Dimension


class Measure(NamedTuple):
    function: Callable[..., Dimension]
    takes: set[tuple[str, ...]]  # the lists of feature types that it accepts
    wording: str  # the same, for an error message


def _lists(*slots: tuple[str, ...]) -> set[tuple[str, ...]]:
    return set(product(*slots))


_LINE, _CIRCLE, _ELLIPSE = ("line",), ("circle",), ("ellipse",)
_ROUND, _CROSSING = _CIRCLE + _ELLIPSE, _LINE + _CIRCLE
_POINT, _RIMMED = (*_ROUND, "intersection"), (*_CROSSING, "intersection")
_ONE_POINT = "one circle, ellipse or intersection"

CROSSING_PAIRS = _lists(_CROSSING, _CROSSING)
MEASURES = {
    "radius": Measure(dimensions.radius, {_CIRCLE}, "one circle"),
    "diameter": Measure(dimensions.diameter, {_CIRCLE}, "one circle"),
    "major_diameter": Measure(dimensions.major_diameter, {_ELLIPSE}, "one ellipse"),
    "minor_diameter": Measure(dimensions.minor_diameter, {_ELLIPSE}, "one ellipse"),
    "length": Measure(
        dimensions.length,
        {_LINE} | _lists(_LINE, _CROSSING, _CROSSING),
        "one line, or a line and the two lines or circles that end it",
    ),
    "width": Measure(dimensions.width, {("caliper",)}, "one caliper"),
    "x": Measure(lambda point: dimensions.position(point).x, _lists(_POINT), _ONE_POINT),
    "y": Measure(lambda point: dimensions.position(point).y, _lists(_POINT), _ONE_POINT),
    "position": Measure(dimensions.true_position, _lists(_POINT), _ONE_POINT),  # from the check's target
    "distance": Measure(
        dimensions.distance,
        _lists(_POINT + _LINE, _POINT + _LINE),
        "two lines, circles, ellipses or intersections",
    ),
    "gap": Measure(dimensions.gap, _lists(_RIMMED, _RIMMED), "two lines, circles or intersections"),
    "angle": Measure(dimensions.angle, {_LINE, _LINE * 2}, "one or two lines"),
    "parallelism": Measure(form.parallelism, {_LINE * 2}, "a line and its datum line"),
    "perpendicularity": Measure(form.perpendicularity, {_LINE * 2}, "a line and its datum line"),
    "concentricity": Measure(dimensions.concentricity, _lists(_ROUND, _ROUND), "two circles or ellipses"),
    "straightness": Measure(form.straightness, {_LINE}, "one line"),
    "roundness": Measure(form.roundness, {_CIRCLE}, "one circle"),
}
FORM_MEASURES = ("straightness", "roundness", "parallelism", "perpendicularity")
