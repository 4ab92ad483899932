"""A first recipe, from the shapes in a photo of a good part."""

import cmath
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgefit.errors import EdgeNotFound, FileError, OptionError
from edgefit.geometry.api import Circle, Ellipse, Line, Shape
from edgefit.io.files import PathLike, write_text
from edgefit.io.images import read_image
from edgefit.io.toml_tables import Table
from edgefit.kernels.poses import WHOLE_DEG
from edgefit.metrology.calibration import Calibration
from edgefit.metrology.inspection import Inspection
from edgefit.metrology.part import Region, shapes_of_part
from edgefit.metrology.recipe import Recipe
from edgefit.metrology.recipe_file import Check, Feature
from edgefit.metrology.recipe_text import recipe_text, relative_path
from edgefit.metrology.taught_checks import checks_for, with_limits
from edgefit.vision.options import require_positive
from edgefit.vision.scene import choose_gamma
from edgefit.vision.units import Units

MOST_FEATURES = 20
_SEARCH_SHARE, _LEAST_SEARCH_PX = 0.02, 6  # of the part's size: wider than a bad part strays
_CORNER_PX, _CORNER_BLURS = 3.0, 2.0  # guesses stop this far short of corners, which blur rounds
_SHORTEST_PX = 12  # what is left of a shorter shape is no feature
_LEAST_SWEEP_DEG = {"circle": 45, "ellipse": 180}  # a shorter arc says too little about its size
_OVALITY = 0.02  # of the radius: a rounder ellipse is meant to be a circle


def teach(
    image: PathLike,
    path: PathLike,
    *,
    mm_per_px: float | None = None,
    calibration: PathLike | None = None,
    tolerance: float | None = None,
    region: Region | None = None,
    gamma: str | float | None = None,
    most_features: int = MOST_FEATURES,
    overwrite: bool = False,
) -> Recipe:
    """Write a recipe to `path` that gauges the largest part in an image file, or all within a `region`.

    Limits lie `tolerance` to each side of the good part's lengths; by default 0.5% and at least 1 px.
    """
    path = Path(path)
    if path.exists() and not overwrite:
        raise FileError(f"{path} exists already; choose another name, or give --overwrite")
    if tolerance is not None:
        require_positive("tolerance", tolerance)
    units = Units(mm_per_px, Calibration.load(calibration) if calibration else None)
    photo = read_image(image)
    if photo.path is None:
        raise OptionError("teach needs an image file, which the recipe names as its reference")
    units.require_size(photo.pixels)
    part = shapes_of_part(photo, units, gamma, region)
    shapes = _named([shape for shape in map(_trimmed, part) if shape][:most_features])
    if not shapes:
        raise EdgeNotFound(f"{photo.path} shows no line, circle or ellipse to teach")
    size = float(np.ptp(np.vstack([shape.outline() for shape in shapes.values()]), axis=0).max())
    search = max(round(_SEARCH_SHARE * size), _LEAST_SEARCH_PX)
    features = {name: _feature(shape, search, units) for name, shape in shapes.items()}
    settings = {
        "reference": relative_path(image, path),
        "mm_per_px": mm_per_px,
        "calibration": calibration and relative_path(calibration, path),
        "gamma": None if gamma is None else choose_gamma(gamma, photo),
        "region": region,
    }

    def written(
        features: dict[str, Feature], checks: dict[str, Check], trial: Inspection | None = None
    ) -> Table:
        if not checks:
            raise EdgeNotFound(f"no shape in {photo.path} is clear enough to be measured")
        return Table.parse(recipe_text(settings, features, checks, trial), path)

    # What cannot be measured again on the good part itself is left out.
    checks = checks_for(shapes)
    trial = Recipe.from_table(written(features, checks)).run(photo)
    features = {name: features[name] for name in trial.features}
    checks = {
        name: with_limits(verdict, shapes[verdict.check.of[0]], tolerance, units)
        for name, verdict in trial.checks.items()
        if verdict.dimension
    }
    table = written(features, checks, trial)
    recipe = Recipe.from_table(table)
    write_text(path, table.text, inputs=[image, calibration])
    return recipe


def _is_whole(shape: Shape) -> bool:
    return isinstance(shape, Circle | Ellipse) and shape.sweep_deg >= WHOLE_DEG


def _trimmed(shape: Any) -> Shape | None:
    """The stretch of a detected shape that makes a good guess, if enough of it is left."""
    if (
        isinstance(shape, Ellipse)
        and _is_whole(shape)
        and np.ptp(shape.semi_axes) < _OVALITY * shape.semi_axes[0]
    ):
        shape = Circle(center=shape.center, radius=float(shape.semi_axes.mean()), polarity=shape.polarity)
    if _is_whole(shape):
        return replace(shape, start_deg=0.0, sweep_deg=360.0) if shape.length >= _SHORTEST_PX else None
    if not isinstance(shape, Line) and shape.sweep_deg < _LEAST_SWEEP_DEG[shape.type]:
        return None
    share = (_CORNER_PX + _CORNER_BLURS * shape.blur) / shape.length
    if shape.length * (1 - 2 * share) < _SHORTEST_PX:
        return None
    if isinstance(shape, Line):
        step = share * (shape.end - shape.start)
        return replace(shape, start=shape.start + step, end=shape.end - step)
    return replace(
        shape,
        start_deg=shape.start_deg + share * shape.sweep_deg,
        sweep_deg=shape.sweep_deg * (1 - 2 * share),
    )


def _named(shapes: list[Shape]) -> dict[str, Any]:
    """Such as line_1, circle_1 and arc_1, each kind from the longest down."""
    nouns = ["arc" if isinstance(shape, Circle) and not _is_whole(shape) else shape.type for shape in shapes]
    return {f"{noun}_{nouns[: index + 1].count(noun)}": shapes[index] for index, noun in enumerate(nouns)}


def _feature(shape: Any, search: int, units: Units) -> Feature:
    """The guess in image px that leads back to a shape of the frame."""

    def in_image(point: np.ndarray) -> complex:
        return complex(units.out_of_frame(np.array([complex(*point)]))[0])

    def pair(z: complex) -> list[float]:
        return [round(z.real, 1), round(z.imag, 1)]

    arguments: dict[str, Any]
    if isinstance(shape, Line):
        arguments = {"start": pair(in_image(shape.start)), "end": pair(in_image(shape.end))}
    else:
        arguments = {"center": pair(in_image(shape.center))}
        scale, turn = cmath.polar(units.into_frame(in_image(shape.center))[1])
        start_deg = shape.start_deg
        if isinstance(shape, Circle):
            arguments["radius"] = round(shape.radius / scale, 1)
            start_deg -= math.degrees(turn)
        else:
            arguments["semi_axes"] = pair(complex(*shape.semi_axes) / scale)
            arguments["angle_deg"] = round(shape.angle_deg - math.degrees(turn), 2)
        if not shape.closed:
            arguments |= {"start_deg": round(start_deg % 360, 1), "sweep_deg": round(shape.sweep_deg, 1)}
    polarity = "dark_to_light" if shape.polarity in ("dark_inside", "light_right") else "light_to_dark"
    return Feature(shape.type, arguments | {"search": search, "polarity": polarity, "edge": "nearest"})
