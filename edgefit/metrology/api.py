"""The names that `edgefit` takes from this package."""

from edgefit.metrology.calibrating import calibrate
from edgefit.metrology.calibration import Calibration
from edgefit.metrology.dimensions import (
    angle,
    concentricity,
    diameter,
    distance,
    gap,
    intersection,
    length,
    major_diameter,
    minor_diameter,
    position,
    radius,
    true_position,
)
from edgefit.metrology.form import parallelism, perpendicularity, roundness, straightness
from edgefit.metrology.inspection import Inspection
from edgefit.metrology.recipe import Recipe
from edgefit.metrology.teaching import teach
from edgefit.metrology.units import detect_in_units
from edgefit.metrology.values import Dimension, Point

__all__ = [
    "Calibration",
    "Dimension",
    "Inspection",
    "Point",
    "Recipe",
    "angle",
    "calibrate",
    "concentricity",
    "detect_in_units",
    "diameter",
    "distance",
    "gap",
    "intersection",
    "length",
    "major_diameter",
    "minor_diameter",
    "parallelism",
    "perpendicularity",
    "position",
    "radius",
    "roundness",
    "straightness",
    "teach",
    "true_position",
]
