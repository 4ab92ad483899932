"""A gauge: locate the part, find its features, judge its checks."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from edgefit.errors import EdgefitError, EdgeNotFound, FitError
from edgefit.geometry.api import Line, Shape
from edgefit.io.files import PathLike
from edgefit.io.images import ImageLike, Photo, read_image
from edgefit.io.toml_tables import Table
from edgefit.metrology import dimensions
from edgefit.metrology.alignment import Pose
from edgefit.metrology.inspection import Inspection, Verdict
from edgefit.metrology.locator import MIN_MATCH, Locator
from edgefit.metrology.measures import FORM_MEASURES, MEASURES
from edgefit.metrology.recipe_file import (
    Check,
    Feature,
    blaming,
    check_layout,
    read_checks,
    read_features,
    read_gamma,
    read_units,
)
from edgefit.metrology.values import Dimension, Point, as_points
from edgefit.vision.calipers import caliper_guide, caliper_of
from edgefit.vision.guided_fits import shapes_along
from edgefit.vision.guides import Guide, Rule, circle_guide, ellipse_guide, line_guide
from edgefit.vision.units import Units
from edgefit.vision.view import view_of

_GUIDES: dict[str, Any] = {
    "line": line_guide,
    "circle": circle_guide,
    "ellipse": ellipse_guide,
    "caliper": caliper_guide,
}
_OVERRUN_SHARE = 0.2  # a line whose own length is checked is followed this much beyond each end of its guess
# The widest gap between edge points, px. A clean edge has none; a noisy or dirty one loses points by itself.
_CLEAN_GAP_PX, _GAP_PER_RMS, _MOST_GAP_PX = 3.0, 20.0, 8.0


@dataclass(frozen=True, eq=False)
class Recipe:
    """Features to find and checks to judge. It can be pickled, and run from many threads at once."""

    features: dict[str, Feature]
    checks: dict[str, Check]
    units: Units
    gamma: str | float | None
    guides: dict[str, Guide]  # in the frame of the reference
    locator: Locator | None
    files: tuple[Path, ...]  # the recipe, and those that it names

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a recipe, with its reference image and calibration. A `FileError` locates any mistake."""
        return cls.from_table(Table.read(Path(path)))

    @classmethod
    def from_table(cls, table: Table) -> Self:
        check_layout(table)
        features, units, gamma = read_features(table), read_units(table), read_gamma(table)
        checks = read_checks(table, features)
        followed = {check.of[0] for check in checks.values() if _is_free_length(check)}
        guides = {}
        for name, feature in features.items():
            if feature.type in _GUIDES:
                with blaming(table.table("features").table(name)):
                    guides[name] = _guide(feature, units, overrun=name in followed)
        locator = _locator(table, guides, units, gamma, exact=any(map(_is_placement, checks.values())))
        files = filter(None, (table.path, table.file("reference"), table.file("calibration")))
        return cls(features, checks, units, gamma, guides, locator, tuple(files))

    def run(self, image: ImageLike, *, rgb: bool = False, page: int | None = None) -> Inspection:
        """Gauge one image. A missing or wrong part is a failed inspection, not an error."""
        photo = read_image(image, rgb=rgb, page=page)
        self.units.require_size(photo.pixels)
        height, width = photo.pixels.shape[:2]
        result = partial(Inspection, units=self.units, width=width, height=height, path=photo.path)
        try:
            pose = self.locator.locate(photo) if self.locator else None
        except EdgeNotFound as error:
            unmeasured = {
                name: Verdict(check, self._unit(check), reason=str(error))
                for name, check in self.checks.items()
            }
            return result(unmeasured, reason=str(error))
        guides = {
            name: guide.moved(pose.turn, pose.shift) if pose else guide for name, guide in self.guides.items()
        }
        found = self._find(photo, guides)
        missing = {name: str(item) for name, item in found.items() if isinstance(item, EdgefitError)}
        return result(
            {name: self._judge(check, found, pose) for name, check in self.checks.items()},
            features={name: item for name, item in found.items() if name not in missing},
            missing=missing,
            sought={
                name: as_points(*guides[name].path) * self.units.scale for name in missing if name in guides
            },
            pose=pose,
        )

    def _unit(self, check: Check) -> str:
        return "deg" if check.measure == "angle" else self.units.name

    def _judge(self, check: Check, found: dict[str, Any], pose: Pose | None) -> Verdict:
        try:
            return Verdict(check, self._unit(check), self._measure(check, _items(found, check.of), pose))
        except (EdgeNotFound, FitError) as error:
            return Verdict(check, self._unit(check), reason=str(error))

    def _find(self, photo: Photo, guides: dict[str, Guide]) -> dict[str, Any]:
        """Each feature, or the error that says why it is not there."""
        view = view_of(photo, [*guides.values()], self.units, self.gamma)
        shapes = dict(zip(guides, shapes_along(view, [*guides.values()]), strict=True))
        found = {name: own[0] for name, own in shapes.items()}
        for name, feature in self.features.items():
            try:
                if feature.type == "caliper":
                    found[name] = caliper_of(guides[name], shapes[name], self.units)
                elif feature.type == "intersection":
                    found[name] = dimensions.intersection(*_items(found, feature.arguments["of"]))
            except (EdgeNotFound, FitError) as error:
                found[name] = error
        return found

    def _measure(self, check: Check, items: list[Any], pose: Pose | None) -> Dimension:
        name, function = check.of[0], MEASURES[check.measure].function
        if check.measure in FORM_MEASURES and "min_coverage" not in self.features[name].arguments:
            self._require_unbroken(name, items[0])
        if _is_free_length(check) and items[0].length / self.units.scale > len(self.guides[name].path) - 3:
            raise EdgeNotFound(f"{name} runs on beyond its guess, so its ends are unknown")
        targets = [check.target] if check.target else []
        if pose is None or not _is_placement(check):
            return function(*items, *targets)
        pose = pose._replace(shift=pose.shift * self.units.scale)
        placement = function(_moved(items[0], pose.inverse()), *targets)
        return replace(placement, where=pose.apply(placement.where))

    def _require_unbroken(self, name: str, shape: Shape) -> None:
        """Where the edge left the search, there may be a chip that no point of it shows."""
        places = shape.points.view(complex)[:, 0]
        # Along the edge only: the steep flank of a burr is no gap.
        squares = np.abs(places[1:] - places[:-1]) ** 2 - (shape.residuals[1:] - shape.residuals[:-1]) ** 2
        seam = abs(places[0] - places[-1]) if self.guides[name].closed else 0
        allowed = min(_CLEAN_GAP_PX + _GAP_PER_RMS * shape.rms / self.units.scale, _MOST_GAP_PX)
        if (gap := math.sqrt(max(squares.max(), seam**2)) / self.units.scale) > allowed:
            raise EdgeNotFound(
                f"{name} has a gap of {gap:.0f} px, which may hide a defect; "
                "widen its search, or give it a min_coverage to allow gaps"
            )


def _is_free_length(check: Check) -> bool:
    return check.measure == "length" and len(check.of) == 1


def _is_placement(check: Check) -> bool:
    """Whether the value depends on the axes, and so is taken in those of the reference."""
    return check.measure in ("x", "y", "position", "angle") and len(check.of) == 1


def _items(found: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    for name in names:
        if isinstance(found[name], EdgefitError):
            raise EdgeNotFound(f"{name}: {found[name]}")
    return [found[name] for name in names]


def _moved(item: Any, pose: Pose) -> Line | Point:
    if isinstance(item, Line):
        return Line(start=pose.apply(item.start), end=pose.apply(item.end), covariance=item.covariance)
    turn = np.array([[pose.turn.real, -pose.turn.imag], [pose.turn.imag, pose.turn.real]])
    return Point(pose.apply(item.center), turn @ item.covariance[:2, :2] @ turn.T)


def _guide(feature: Feature, units: Units, overrun: bool) -> Guide:
    arguments = dict(feature.arguments)
    rule = Rule(**{key: arguments.pop(key) for key in Rule._fields if key in arguments})
    rule.validate()
    if overrun:
        start, end = np.array(arguments["start"]), np.array(arguments["end"])
        share = _OVERRUN_SHARE + rule.search / max(math.dist(start, end), 1)
        arguments = {"start": start - share * (end - start), "end": end + share * (end - start)}
        rule = rule._replace(min_coverage=rule.min_coverage / (1 + 2 * share))
    return _GUIDES[feature.type](**arguments, rule=rule, units=units)


def _locator(table: Table, guides: dict[str, Guide], units: Units, gamma: Any, exact: bool) -> Locator | None:
    if (path := table.file("reference")) is None:
        return None
    alignment = table.table("alignment")
    region, min_match = alignment.numbers("region", 4), alignment.number("min_match")
    if min_match is not None and not 0 < min_match <= 1:
        alignment.refuse("min_match", f"min_match must be a share above 0 and at most 1, not {min_match:g}")
    with blaming(table, "reference"):
        reference = read_image(path)
        units.require_size(reference.pixels)
    with blaming(*((alignment, "region") if region else (table, "reference"))):
        paths = [guide.path for guide in guides.values()]
        min_match = min_match or MIN_MATCH
        return Locator.learn(
            reference, paths, units=units, gamma=gamma, region=region, min_match=min_match, exact=exact
        )
