"""The checks of a first recipe, and their limits."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from edgefit.geometry.api import Ellipse, Line, Shape
from edgefit.metrology.inspection import Verdict
from edgefit.metrology.measures import FORM_MEASURES
from edgefit.metrology.recipe_file import Check
from edgefit.vision.units import Units

_SQUARE_DEG = 2.0  # lines this near to parallel are meant to be
_CROSSWISE_DEG = 45.0  # a second datum must fix the other direction
_CONCENTRIC_SHARE = 0.05  # of the radius
# First limits, for the user to replace with those of the drawing.
_LIMIT_SHARE, _LEAST_LIMIT_PX, _LIMIT_DEG, _LIMIT_SIGMAS = 0.005, 1.0, 1.0, 6.0


def checks_for(shapes: dict[str, Any]) -> dict[str, Check]:
    """The size and form of each shape, and its place against the longest lines, or else the rim."""
    lines = [name for name, shape in shapes.items() if isinstance(shape, Line)]
    rounds = [name for name in shapes if name not in lines]

    def wedge(first: str, second: str) -> float:
        return abs((shapes[first].angle_deg - shapes[second].angle_deg + 90) % 180 - 90)

    def end_gap(first: str, second: str) -> float:
        return min(math.dist(p, q) for p in shapes[first].outline(2) for q in shapes[second].outline(2))

    def concentric(first: str, second: str) -> bool:
        apart = math.dist(shapes[first].center, shapes[second].center)
        return apart < _CONCENTRIC_SHARE * _size(shapes[second]) / 2

    datums = lines[:1] + [name for name in lines if wedge(name, lines[0]) > _CROSSWISE_DEG][:1]
    checks = []
    for name, shape in shapes.items():
        if isinstance(shape, Line):
            checks.append(Check("straightness", (name,)))
            parallel = [datum for datum in datums if wedge(name, datum) < _SQUARE_DEG and datum != name]
            checks += [Check("distance", (name, datum)) for datum in parallel]
            if not parallel and name != datums[0]:
                longer = [other for other in lines[: lines.index(name)] if wedge(name, other) >= _SQUARE_DEG]
                checks.append(Check("angle", (name, min(longer, key=partial(end_gap, name)))))
            continue
        if isinstance(shape, Ellipse):
            checks += [Check("major_diameter", (name,)), Check("minor_diameter", (name,))]
        else:
            checks += [
                Check(measure, (name,))
                for measure in (("diameter", "roundness") if shape.closed else ("radius",))
            ]
        if around := [other for other in rounds[: rounds.index(name)] if concentric(name, other)]:
            checks.append(Check("concentricity", (name, around[0])))
        else:
            checks += [Check("distance", (name, datum)) for datum in datums or rounds[:1] if datum != name]
    return {_check_name(check): check for check in checks}


def _check_name(check: Check) -> str:
    return "_to_".join(check.of) if check.measure == "distance" else f"{check.of[0]}_{check.measure}"


def _size(shape: Shape) -> float:
    return float(np.ptp(shape.outline(), axis=0).max())


def with_limits(verdict: Verdict, shape: Shape, tolerance: float | None, units: Units) -> Check:
    """The check, with limits around its value on the good part. `shape` is its first feature."""
    check, value, std = verdict.check, verdict.value or 0.0, verdict.std or 0.0
    one_sided = check.measure in (*FORM_MEASURES, "concentricity")
    size = _size(shape) * units.scale if one_sided else value
    if check.measure == "angle":
        margin = max(_LIMIT_DEG, _LIMIT_SIGMAS * std)
    else:
        margin = tolerance or max(_LIMIT_SHARE * size, _LEAST_LIMIT_PX * units.scale, _LIMIT_SIGMAS * std)
    decimals = 1 - math.floor(math.log10(margin))  # two digits of the margin
    low = None if one_sided else round(value - margin, decimals)
    return replace(check, min=low, max=round(value + margin, decimals))
