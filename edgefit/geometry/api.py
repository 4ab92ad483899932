"""The names that `edgefit` takes from this package."""

from edgefit.geometry.circle import Circle
from edgefit.geometry.conic import Conic
from edgefit.geometry.detections import Detections
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.line import Line
from edgefit.geometry.polynomial import Polynomial
from edgefit.geometry.rows import shape_from_dict
from edgefit.geometry.shape import Shape
from edgefit.geometry.spatial import Circle3D, Line3D, Plane

__all__ = [
    "Circle",
    "Circle3D",
    "Conic",
    "Detections",
    "Ellipse",
    "Line",
    "Line3D",
    "Plane",
    "Polynomial",
    "Shape",
    "shape_from_dict",
]
