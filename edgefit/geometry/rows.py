"""Shape objects from rows of `columns.SHAPE_ROW` and from records, and back.

A POLYNOMIAL row's geometry is: low and high of the domain, angle_deg, degree, then the series.
"""

from typing import Any

import numpy as np

from edgefit.errors import FileError, OptionError
from edgefit.geometry import columns
from edgefit.geometry.circle import Circle
from edgefit.geometry.conic import Conic
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.line import Line
from edgefit.geometry.polynomial import Polynomial
from edgefit.geometry.quadratic import recentring
from edgefit.geometry.shape import Shape

SHAPE_CLASSES: tuple[type[Shape], ...] = (Line, Circle, Ellipse, Conic, Polynomial)  # by kind
HIGHEST_ROW_DEGREE = columns.SHAPE_ROW["covariance"].shape[0] - 1


def shape_from_geometry(
    kind: int, geometry: np.ndarray, covariance: np.ndarray, fields: dict[str, Any]
) -> Any:
    """The shape that these columns of a row describe. It keeps views of them, and takes over `fields`."""
    if kind == columns.LINE:
        size, fields["start"], fields["end"] = 2, geometry[:2], geometry[2:4]
    elif kind == columns.CIRCLE:
        size, fields["center"] = 3, geometry[:2]
        fields["radius"], fields["start_deg"], fields["sweep_deg"] = geometry[2:5].tolist()
    elif kind == columns.ELLIPSE:
        size, fields["center"], fields["semi_axes"] = 5, geometry[:2], geometry[2:4]
        fields["angle_deg"], fields["start_deg"], fields["sweep_deg"] = geometry[4:7].tolist()
    elif kind == columns.CONIC:
        size, fields["coefficients"] = 6, geometry[:6]
        fields["start"], fields["end"], fields["origin"] = geometry[6:8], geometry[8:], np.zeros(2)
    else:
        size, fields["domain"], fields["angle_deg"] = int(geometry[3]) + 1, geometry[:2], geometry.item(2)
        fields["series"] = geometry[4 : 4 + size]
    fields["covariance"] = covariance[:size, :size]
    return SHAPE_CLASSES[kind].unchecked(fields)


def shape_from_row(row: np.void, **fields: Any) -> Any:
    """The shape in a row, with further fields such as `id` and `points`. A polarity of 0 means no image."""
    values: Any = row.item()
    kind, geometry, covariance, _, rms, contrast, blur, polarity, *_ = values
    measured: dict[str, Any] = {"rms": rms}
    if polarity:
        side = "right" if kind in (columns.LINE, columns.POLYNOMIAL) else "inside"
        shade = "light" if polarity > 0 else "dark"
        measured |= {"contrast": contrast, "blur": blur, "polarity": f"{shade}_{side}"}
    return shape_from_geometry(kind, geometry.copy(), covariance.copy(), measured | fields)


def row_from_shape(shape: Shape) -> np.void:
    """The inverse of `shape_from_row`, with `first` and `count` at 0."""
    covariance = shape.covariance
    if isinstance(shape, Conic):
        to_zero = recentring(-shape.origin)
        geometry = np.hstack([to_zero @ shape.coefficients, shape.start, shape.end])
        covariance = to_zero @ covariance @ to_zero.T
    elif isinstance(shape, Polynomial):
        if shape.degree > HIGHEST_ROW_DEGREE:
            raise OptionError(f"an edge's degree is at most {HIGHEST_ROW_DEGREE}, not {shape.degree}")
        geometry = np.hstack([shape.domain, shape.angle_deg, shape.degree, shape.series])
    else:
        geometry = np.hstack([getattr(shape, name) for name in shape._defining])
    row = np.zeros(1, columns.SHAPE_ROW)[0]
    row["kind"] = columns.TYPE_NAMES.index(shape.type)
    row["geometry"][: len(geometry)] = geometry
    row["covariance"][: len(covariance), : len(covariance)] = covariance
    row["length"], row["rms"] = shape.length, shape.rms
    row["contrast"], row["blur"] = shape.contrast or 0, shape.blur or 0
    if shape.polarity:
        row["polarity"] = 1 if shape.polarity.startswith("light") else -1
    return row


def shape_from_dict(record: dict[str, Any]) -> Shape:
    """The inverse of any plane shape's `to_dict`."""
    if (name := record.get("type")) not in columns.TYPE_NAMES:
        raise FileError(f"a shape's type must be one of {', '.join(columns.TYPE_NAMES)}, not {name!r}")
    try:
        return SHAPE_CLASSES[columns.TYPE_NAMES.index(name)].from_dict(record)
    except (TypeError, ValueError) as error:
        raise FileError(f"a {name} has missing or wrong values: {error}") from error
