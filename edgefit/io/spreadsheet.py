"""Results as CSV that opens in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from edgefit.geometry.detections import Detections
from edgefit.text import printable

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads UTF-8 in the local code page

_PAIRS = {
    "center": ("x", "y"),
    "semi_axes": ("semi_major", "semi_minor"),
    "start": ("x1", "y1"),
    "end": ("x2", "y2"),
}
SHAPE_COLUMNS = (
    *("image", "page", "id", "type", "unit"),
    *("x", "y", "radius", "semi_major", "semi_minor", "angle_deg", "start_deg", "sweep_deg"),
    *("x1", "y1", "x2", "y2", "k", "b", "coefficients", "length", "rms", "contrast", "polarity"),
    *("std_x", "std_y", "std_radius", "std_semi_major", "std_semi_minor", "std_angle_deg"),
    *("std_offset", "std_k", "std_b", "error"),
)


def csv_header(columns: Sequence[str]) -> str:
    return csv_lines(columns, [dict(zip(columns, columns, strict=True))])


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """The rows' values under these columns; a missing one is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in map(row.get, columns)] for row in rows
    )
    return text.getvalue()


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def shape_rows(found: Detections) -> Iterator[dict[str, Any]]:
    """A row of `SHAPE_COLUMNS` for each shape. An image with none still gets a row."""
    source = {"image": found.path, "page": found.page, "unit": found.unit}
    if len(found) == 0:
        yield source
    for record, length in zip(found.to_dict()["shapes"], found.length.tolist(), strict=True):
        row = source | _flattened(record) | {"length": length}
        row |= {f"std_{name}": value for name, value in _flattened(record["std"]).items()}
        yield row


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    flat = dict(record)
    for name in _PAIRS.keys() & record.keys():
        flat.update(zip(_PAIRS[name], record[name], strict=True))
    return flat
