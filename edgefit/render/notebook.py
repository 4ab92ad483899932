"""A result as a picture and a table in Jupyter."""

import numpy as np

from edgefit.errors import ImageError, OptionError
from edgefit.geometry.detections import Detections
from edgefit.render.markup import data_url, escape, table_row
from edgefit.render.overlay import draw, shrunk
from edgefit.render.table import ALIGN, HEADER, SHORT_TABLE, shape_cells

_LONGEST_SIDE = 1200  # px; notebooks store every picture they show
_BLANK = 64  # the grey level behind shapes whose photo is gone


def notebook_html(found: Detections) -> str:
    blank = np.full((found.height, found.width), _BLANK, np.uint8)
    try:
        overlay = draw(found.photo or found.path or blank, found)
    except (ImageError, OptionError):  # the file is gone, or has another size now
        overlay = draw(blank, found)
    rows = [table_row(map(escape, shape_cells(shape)), ALIGN) for shape in found[:SHORT_TABLE]]
    shown = f"; the first {SHORT_TABLE} are listed" if len(found) > SHORT_TABLE else ""
    return (
        f'<img alt="The shapes on the photo" src="{data_url(shrunk(overlay, _LONGEST_SIDE), "png")}">'
        f"<p>{escape(found.path or 'Image')}: {found.summary()}, in {escape(found.unit)}{shown}</p>"
        f"<table>{table_row(HEADER, ALIGN, tag='th')}{''.join(rows)}</table>"
    )
