"""The names that `edgefit` takes from this package."""

from edgefit.vision.calipers import Caliper, caliper
from edgefit.vision.detect import detect
from edgefit.vision.edges import Edges, edges
from edgefit.vision.find import find_circle, find_ellipse, find_line, find_polynomial

__all__ = [
    "Caliper",
    "Edges",
    "caliper",
    "detect",
    "edges",
    "find_circle",
    "find_ellipse",
    "find_line",
    "find_polynomial",
]
