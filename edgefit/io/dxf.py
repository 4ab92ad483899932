"""Results as DXF for CAD: y up, in the result's unit, with a layer for each type."""

import math
from typing import Any

import numpy as np

from edgefit.errors import FileError
from edgefit.geometry.circle import Circle
from edgefit.geometry.detections import Detections
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.line import Line
from edgefit.geometry.shape import Shape, axes
from edgefit.io.files import PathLike, atomic_path

_UNIT_CODES = {"in": 1, "mm": 4, "cm": 5, "m": 6, "µm": 13, "um": 13}  # $INSUNITS; 0 is none
_CURVE_POINTS = 257  # of the polyline for a conic or a polynomial


def import_ezdxf() -> Any:
    try:
        import ezdxf
    except ImportError:
        raise FileError("DXF needs the ezdxf package: pip install ezdxf") from None
    return ezdxf


def write_dxf(path: PathLike, found: Detections) -> None:
    """The origin is the centre of the bottom-left pixel, or that of the calibration."""
    drawing = import_ezdxf().new(units=_UNIT_CODES.get(found.unit, 0))
    bottom = (found.height - 1) * (found.scale or 0)
    for shape in found:
        if shape.type not in drawing.layers:
            drawing.layers.add(shape.type)
        _add(drawing.modelspace(), shape, bottom).dxf.layer = shape.type
    with atomic_path(path, inputs=[found.path]) as temporary:
        drawing.saveas(temporary)


def _add(space: Any, shape: Shape, bottom: float) -> Any:
    """Mirroring y negates angles, so an arc's end becomes its start."""

    def upright(points: np.ndarray) -> Any:
        return (points * (1, -1) + (0, bottom)).tolist()

    if isinstance(shape, Line):
        return space.add_line(upright(shape.start), upright(shape.end))
    if not isinstance(shape, Circle | Ellipse):
        return space.add_lwpolyline(upright(shape.outline(_CURVE_POINTS)))
    first, last = -(shape.start_deg + shape.sweep_deg) % 360, -shape.start_deg % 360
    if isinstance(shape, Ellipse):
        major, minor = shape.semi_axes
        span = (0, math.tau) if shape.closed else (math.radians(first), math.radians(last))
        major_axis = (major * axes(-shape.angle_deg)[0]).tolist()
        return space.add_ellipse(upright(shape.center), major_axis, minor / major, *span)
    if shape.closed:
        return space.add_circle(upright(shape.center), shape.radius)
    return space.add_arc(upright(shape.center), shape.radius, first, last)
