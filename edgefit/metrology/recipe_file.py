"""Reading a recipe, and refusing one with a typing error."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from edgefit.errors import EdgefitError
from edgefit.io.toml_tables import Table
from edgefit.metrology.calibration import Calibration
from edgefit.metrology.measures import CROSSING_PAIRS, MEASURES
from edgefit.vision.guides import EDGES, POLARITIES
from edgefit.vision.units import Units

FORMAT = 1
_RULE_KEYS = ("search", "polarity", "edge", "min_coverage")
_ARC_KEYS = ("start_deg", "sweep_deg", *_RULE_KEYS)
# For each type of feature, the keys that it needs and those that it may have.
_FEATURE_KEYS = {
    "line": (("start", "end"), _RULE_KEYS),
    "circle": (("center", "radius"), _ARC_KEYS),
    "ellipse": (("center", "semi_axes", "angle_deg"), _ARC_KEYS),
    "caliper": (("start", "end", "width"), ("polarity", "min_coverage")),
    "intersection": (("of",), ()),
}
_PAIR_KEYS = ("start", "end", "center", "semi_axes")
_CHOICES = {"polarity": POLARITIES, "edge": EDGES}


@dataclass(frozen=True)
class Feature:
    type: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Check:
    measure: str
    of: tuple[str, ...]
    min: float | None = None
    max: float | None = None
    target: tuple[float, ...] | None = None  # where a `position` should be


@contextmanager
def blaming(table: Table, key: str | None = None) -> Iterator[None]:
    """Give any error in the block a place in the recipe."""
    try:
        yield
    except EdgefitError as error:
        table.refuse(
            key or next((key for key in table.values if str(error).startswith(key)), None), str(error)
        )


def check_layout(recipe: Table) -> None:
    if recipe.values.get("format", FORMAT) != FORMAT:
        recipe.refuse("format", f"this edgefit reads format = {FORMAT}, not {recipe.values['format']!r}")
    recipe.expect(
        ("format", "features", "checks"), ("reference", "mm_per_px", "calibration", "gamma", "alignment")
    )
    recipe.table("alignment").expect((), ("region", "min_match"))
    if "alignment" in recipe.values and "reference" not in recipe.values:
        recipe.refuse("alignment", "alignment needs a reference image")
    if not recipe.table("checks").values:
        recipe.refuse("checks", "the recipe has no checks")


def read_units(recipe: Table) -> Units:
    mm_per_px, path = recipe.number("mm_per_px"), recipe.file("calibration")
    with blaming(recipe, "calibration"):
        calibration = Calibration.load(path) if path else None
    with blaming(recipe, "mm_per_px"):
        return Units(mm_per_px, calibration)


def read_gamma(recipe: Table) -> str | float | None:
    if isinstance(recipe.values.get("gamma"), str):
        return recipe.choice("gamma", ("srgb", "linear"))
    if (exponent := recipe.number("gamma")) is not None and exponent <= 0:
        recipe.refuse("gamma", f"gamma must be above zero, not {exponent:g}")
    return exponent


def read_features(recipe: Table) -> dict[str, Feature]:
    tables = recipe.table("features").tables()
    types = {name: _feature_type(table) for name, table in tables.items()}
    return {name: _read_feature(table, types[name], types) for name, table in tables.items()}


def read_checks(recipe: Table, features: dict[str, Feature]) -> dict[str, Check]:
    return {name: _read_check(table, features) for name, table in recipe.table("checks").tables().items()}


def _feature_type(table: Table) -> str:
    table.expect(
        ("type",), dict.fromkeys(key for needed, more in _FEATURE_KEYS.values() for key in needed + more)
    )
    return table.choice("type", _FEATURE_KEYS) or ""


def _read_feature(table: Table, kind: str, types: dict[str, str]) -> Feature:
    needed, optional = _FEATURE_KEYS[kind]
    table.expect(("type", *needed), optional)
    arguments: dict[str, Any] = {}
    for key in table.values:
        if key == "of":
            arguments[key] = table.names(key, "feature", types)
            if tuple(types[name] for name in arguments[key]) not in CROSSING_PAIRS:
                table.refuse(key, "an intersection is of two lines or circles")
        elif key in _CHOICES:
            arguments[key] = table.choice(key, _CHOICES[key])
        elif key != "type":
            arguments[key] = table.numbers(key, 2) if key in _PAIR_KEYS else table.number(key)
    return Feature(kind, arguments)


def _read_check(table: Table, features: dict[str, Feature]) -> Check:
    table.expect(("measure", "of"), ("min", "max", "target"))
    measure = table.choice("measure", MEASURES) or ""
    names = table.names("of", "feature", features)
    if tuple(features[name].type for name in names) not in MEASURES[measure].takes:
        given = ", ".join(f"{features[name].type} {name!r}" for name in names) or "nothing"
        table.refuse("of", f"{measure} is of {MEASURES[measure].wording}, not of {given}")
    low, high, target = table.number("min"), table.number("max"), table.numbers("target", 2)
    if low is not None and high is not None and low > high:
        table.refuse("min", f"min {low} is above max {high}")
    if (measure == "position") != (target is not None):
        table.refuse("target", "a position, and no other measure, needs target = [x, y]")
    return Check(measure, names, low, high, target)
