"""The HTML report of one image: a zoomable overlay, linked tables and a residual plot."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgefit.geometry.detections import Detections
from edgefit.io.images import Photo
from edgefit.render import markup, style
from edgefit.render.markup import escape
from edgefit.render.svg import svg_document
from edgefit.render.table import ALIGN, HEADER, shape_cells
from edgefit.text import image_name


class CheckRow(NamedTuple):
    """A row of the table of checks, and the ids of the shapes that it lights up."""

    name: str
    value: str
    limits: str
    verdict: str
    ids: Sequence[int]


def report_html(
    photo: Photo,
    found: Detections,
    *,
    summary: str | None = None,
    names: Mapping[int, str] | None = None,
    checks: Sequence[CheckRow] = (),
) -> str:
    """`names` stand in place of the ids, and `summary` in place of the count of shapes."""
    title = image_name(found.path, found.page)
    facts = summary or found.summary(), f"{found.width} x {found.height} px", f"lengths in {found.unit}"
    body = f"""
<header><h1>{escape(title)}</h1><p>{escape(" · ".join(facts))}</p></header>
<section id="viewer">{svg_document(found, photo)}
<footer><button id="whole">Whole photo</button><button id="closer" aria-label="Zoom in">+</button>
<button id="further" aria-label="Zoom out">&minus;</button>
<label><input id="shown" type="checkbox" checked> Overlay</label>
<span>Scroll to zoom, drag to move</span><output id="position"></output></footer></section>
<section id="tables">{_checks_table(checks) if checks else ""}{_shapes_table(found, names or {})}</section>
<section id="residuals"><p id="caption">Click a shape or a row to see its residuals.</p><svg id="plot"></svg>
</section>
<script id="edges" type="application/json">{_edge_data(found)}</script>"""
    return markup.page(title, body, "single", ["tables.js", "plot.js", "viewer.js"])


def _shapes_table(found: Detections, names: Mapping[int, str]) -> str:
    rows = []
    for id, shape in zip(found.ids.tolist(), found, strict=True):
        _, kind, fit, *numbers = map(escape, shape_cells(shape))
        swatch = f'<i style="background:{style.TYPE_COLOURS[shape.type]}"></i>'
        parts = " ".join(f"<span>{part}</span>" for part in fit.split("  "))  # lines break between these
        cells = escape(names.get(id, id)), swatch + kind, parts, *numbers
        rows.append(markup.table_row(cells, ALIGN, f'data-ids="{id}" tabindex="0"'))
    return markup.table("shapes", ("feature", *HEADER[1:]) if names else HEADER, ALIGN, rows)


def _checks_table(checks: Sequence[CheckRow]) -> str:
    align, rows = "<>><", []
    for *cells, ids in checks:
        status = "failed" if cells[-1].startswith("FAIL") else "passed"
        attributes = f'class="{status}" data-ids="{" ".join(map(str, ids))}" tabindex="0"'
        rows.append(markup.table_row(map(escape, cells), align, attributes))
    return markup.table("checks", ("check", "value", "limits", "verdict"), align, rows)


def _edge_data(found: Detections) -> str:
    """Each shape's edge points in px, their residuals in its unit, and which were rejected."""
    own = found.compact()
    points = np.nan_to_num(own.in_pixels(own.points)).round(3)
    residuals = np.nan_to_num(own.residuals).round(4 if own.unit == "px" else 7)
    edges = {}
    for id, first, count in zip(own.ids.tolist(), own.rows["first"], own.rows["count"], strict=True):
        span = slice(first, first + count)
        edges[id] = {
            "points": points[span].tolist(),
            "residuals": residuals[span].tolist(),
            "rejected": np.flatnonzero(~own.inliers[span]).tolist(),
        }
    return json.dumps({"unit": own.unit, "edges": edges}, separators=(",", ":")).replace("<", "\\u003c")
