"""The shapes found in one image."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np

from edgefit.errors import FileError, OptionError
from edgefit.geometry import columns
from edgefit.geometry.circle import Circle
from edgefit.geometry.conic import Conic
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.line import Line
from edgefit.geometry.polynomial import Polynomial
from edgefit.geometry.rows import row_from_shape, shape_from_dict, shape_from_row
from edgefit.geometry.scaling import scaled_rows
from edgefit.geometry.shape import Shape
from edgefit.text import counted

FORMAT = 1
_SHAPES_IN_REPR = 10
_POINT_FIELDS = {"points": np.float64, "residuals": np.float64, "inliers": np.bool_}

Kind = TypeVar("Kind", bound=Shape)
ToImage = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Detections(Sequence[Kind], Generic[Kind]):
    """Shapes as columns, longest first. Shape objects are made on access.

    A number as index gives a shape. A slice, a mask or an array of positions gives `Detections`,
    in which every shape keeps its id: `found[found.length > 50]`.
    """

    rows: np.ndarray  # of columns.SHAPE_ROW
    points: np.ndarray  # (N, 2) float64; each row names its slice, and points between slices mean nothing
    residuals: np.ndarray  # (N,) float64
    inliers: np.ndarray  # (N,) bool
    width: int
    height: int
    path: str | None = None
    unit: str = "px"
    gamma: str | float = 1.0  # the decoding that was applied: "srgb" or an exponent
    noise: float | None = None  # grey levels
    page: int | None = None  # of a multi-page file or a video
    # Units per px; None where a calibration stands between the two, and `to_image` maps the unit to px.
    scale: float | None = 1.0
    to_image: ToImage | None = None
    photo: Any = None  # the backdrop in a notebook
    ids: np.ndarray = field(default=None)  # type: ignore[arg-type]  # 1, 2, 3, ... unless given

    def __post_init__(self) -> None:
        if self.ids is None:
            vars(self)["ids"] = np.arange(1, len(self.rows) + 1)
        if self.path is not None or "IPython" not in sys.modules:
            vars(self)["photo"] = None  # results outlive their images, and must not keep them in memory

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.compact()) | {"photo": None}

    # Access

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Kind]:
        return map(self._shape, range(len(self)))

    @overload
    def __getitem__(self, index: int | np.integer) -> Kind: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | list[int] | list[bool]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"there is no shape at index {index}: there are {len(self)}")
            return self._shape(int(index))
        return replace(self, rows=self.rows[index], ids=self.ids[index])

    def _shape(self, index: int) -> Kind:
        row = self.rows[index]
        own = slice(row["first"], row["first"] + row["count"])
        edge = {name: getattr(self, name)[own] for name in _POINT_FIELDS}
        return shape_from_row(row, id=self.ids.item(index), **edge)

    def by_id(self, id: int) -> Kind:
        """The shape that has this number in the table and the overlay."""
        if id not in self.ids:
            raise KeyError(f"there is no shape with id {id}")
        return self[self.ids == id][0]

    def _of_kind(self, kind: int) -> Any:
        return self[self.rows["kind"] == kind]

    @property
    def lines(self) -> "Detections[Line]":
        return self._of_kind(columns.LINE)

    @property
    def circles(self) -> "Detections[Circle]":
        """Whole circles and circular arcs."""
        return self._of_kind(columns.CIRCLE)

    @property
    def ellipses(self) -> "Detections[Ellipse]":
        """Whole ellipses and elliptical arcs."""
        return self._of_kind(columns.ELLIPSE)

    @property
    def conics(self) -> "Detections[Conic]":
        """Parabolas and hyperbolas."""
        return self._of_kind(columns.CONIC)

    @property
    def polynomials(self) -> "Detections[Polynomial]":
        return self._of_kind(columns.POLYNOMIAL)

    # Columns, with one value for each shape

    @property
    def type(self) -> np.ndarray:
        return np.array(columns.TYPE_NAMES)[self.rows["kind"]]

    @property
    def length(self) -> np.ndarray:
        return self.rows["length"]

    @property
    def rms(self) -> np.ndarray:
        return self.rows["rms"]

    @property
    def contrast(self) -> np.ndarray:
        return self.rows["contrast"]

    @property
    def center(self) -> np.ndarray:
        """(N, 2); NaN for all but circles and ellipses."""
        is_arc = np.isin(self.rows["kind"], (columns.CIRCLE, columns.ELLIPSE))
        return np.where(is_arc[:, None], self.rows["geometry"][:, :2], np.nan)

    @property
    def radius(self) -> np.ndarray:
        """NaN for all but circles."""
        return np.where(self.rows["kind"] == columns.CIRCLE, self.rows["geometry"][:, 2], np.nan)

    @property
    def closed(self) -> np.ndarray:
        """True for whole circles and whole ellipses."""
        return columns.closed_rows(self.rows)

    # Selection

    def filter(self, keep: Callable[[Kind], object]) -> Self:
        """The shapes for which `keep` is true: `found.lines.filter(lambda line: line.angle_deg < 10)`."""
        return self[np.array([bool(keep(shape)) for shape in self], bool)]

    def sorted(self, key: str | Callable[[Kind], Any], *, reverse: bool = False) -> Self:
        """In rising order of an attribute, such as "radius", or of a function. Shapes without it go last."""
        values: list[Any] = [
            getattr(shape, key, None) if isinstance(key, str) else key(shape) for shape in self
        ]
        values = [tuple(value) if isinstance(value, np.ndarray) else value for value in values]
        known = [index for index, value in enumerate(values) if value is not None]
        if values and not known:
            raise OptionError(f"cannot sort by {key!r}: none of these shapes has it")
        known.sort(key=values.__getitem__, reverse=reverse)
        return self[np.array(known + [index for index, value in enumerate(values) if value is None], int)]

    def compact(self) -> Self:
        """The same, holding only the edge points of its own shapes."""
        rows = self.rows.copy()
        rows["first"] = np.cumsum(rows["count"]) - rows["count"]
        own = np.arange(rows["count"].sum()) + np.repeat(self.rows["first"] - rows["first"], rows["count"])
        return replace(self, rows=rows, **{name: getattr(self, name)[own] for name in _POINT_FIELDS})

    # Units

    def scaled(self, factor: float, unit: str = "mm", to_image: ToImage | None = None) -> Self:
        """With every length multiplied by `factor`, such as mm per px. It still draws in the right place.

        `to_image` maps points in the new unit to px, where dividing by the factor does not.
        """
        if not 0 < factor < math.inf:
            raise OptionError(f"the scale must be a positive number, not {factor}")
        if self.scale is None:
            raise OptionError(f"these shapes are calibrated in {self.unit} and cannot be scaled again")
        own = self.compact()
        return replace(
            own,
            rows=scaled_rows(own.rows, factor),
            points=own.points * factor,
            residuals=own.residuals * factor,
            unit=unit,
            scale=None if to_image else self.scale * factor,
            to_image=to_image,
        )

    def in_pixels(self, points: np.ndarray) -> np.ndarray:
        """Where (N, 2) points in this result's unit lie in the image."""
        if self.scale is not None:
            return points / self.scale
        if self.to_image is None:
            raise OptionError("a calibrated result that was read from JSON cannot be placed on its photo")
        return self.to_image(points) if len(points) else points

    # Conversion

    @classmethod
    def from_shapes(cls, shapes: Iterable[Kind], *, width: int, height: int, **fields: Any) -> Self:
        """Collect shapes in the order given. Unless each has an id of its own, they are numbered from 1."""
        shapes = list(shapes)
        rows = np.zeros(len(shapes), columns.SHAPE_ROW)
        for index, shape in enumerate(shapes):
            if not isinstance(shape, Shape):
                raise OptionError(
                    f"expected a shape in the plane, such as a Line, not {type(shape).__name__}"
                )
            rows[index] = row_from_shape(shape)
        rows["count"] = [len(shape.points) for shape in shapes]
        rows["first"] = np.cumsum(rows["count"]) - rows["count"]
        points = np.concatenate([np.empty((0, 2)), *(shape.points for shape in shapes)])
        residuals, inliers = np.zeros(len(points)), np.ones(len(points), bool)
        for shape, first in zip(shapes, rows["first"], strict=True):
            residuals[first : first + len(shape.residuals)] = shape.residuals
            inliers[first : first + len(shape.inliers)] = shape.inliers
        ids = [shape.id for shape in shapes]
        if None not in ids and len(set(ids)) == len(ids):
            fields["ids"] = np.array(ids, int)
        return cls(rows, points, residuals, inliers, width, height, **fields)

    def to_dict(self, *, points: bool = False) -> dict[str, Any]:
        """The result document, as strict JSON. `points` adds each shape's edge points."""
        image = {"path": self.path, "width": self.width, "height": self.height}
        if self.page is not None:
            image["page"] = self.page
        document: dict[str, Any] = {"format": FORMAT, "image": image, "unit": self.unit}
        if self.scale != 1:
            document["scale"] = self.scale
        shapes = map(shape_from_row, self.rows)
        records = [{"id": id, **shape.to_dict()} for id, shape in zip(self.ids.tolist(), shapes, strict=True)]
        if points:
            for record, shape in zip(records, self, strict=True):
                record |= {name: getattr(shape, name).tolist() for name in _POINT_FIELDS}
        return document | {"gamma": self.gamma, "noise": self.noise, "shapes": records}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        if not isinstance(document, dict) or "shapes" not in document:
            raise FileError('this is not an edgefit result: it has no "shapes"')
        if document.get("format") != FORMAT:
            raise FileError(f"this edgefit reads results of format {FORMAT}, not {document.get('format')!r}")
        try:
            image = document["image"]
            fields = {name: image[name] for name in ("path", "page") if name in image}
            fields |= {
                name: document[name] for name in ("unit", "gamma", "noise", "scale") if name in document
            }
            shapes: Any = map(_shape_with_points, document["shapes"])
            return cls.from_shapes(shapes, width=image["width"], height=image["height"], **fields)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise FileError(f"the result has a missing or wrong value: {error}") from error

    def to_json(self, *, points: bool = False, indent: int | None = None) -> str:
        return json.dumps(self.to_dict(points=points), indent=indent, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.from_dict(json.loads(text))
        except ValueError as error:
            raise FileError(f"this is not JSON: {error}") from error

    # Display

    def summary(self) -> str:
        """Such as "4 lines, 1 circle"."""
        counts = zip(np.bincount(self.rows["kind"]).tolist(), columns.TYPE_NAMES, strict=False)
        return ", ".join(counted(count, name) for count, name in counts if count) or "no shapes"

    def __repr__(self) -> str:
        source = f"{self.width} x {self.height} image" if self.path is None else repr(self.path)
        lines = [f"Detections in {source}, in {self.unit}: {self.summary()}"]
        lines += [f"{shape.id:>4}  {shape!r}" for shape in self[:_SHAPES_IN_REPR]]
        if len(self) > _SHAPES_IN_REPR:
            lines.append(f"      and {len(self) - _SHAPES_IN_REPR:,} more")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        # Jupyter looks for this method here, though pictures belong to a layer above.
        return import_module("edgefit.render.notebook").notebook_html(self)


def _shape_with_points(record: dict[str, Any]) -> Shape:
    shape = shape_from_dict(record)
    if not record.get("points"):
        return shape
    edge: dict[str, Any] = {name: np.array(record[name], dtype) for name, dtype in _POINT_FIELDS.items()}
    return replace(shape, **edge)
