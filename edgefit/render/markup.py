"""Pieces of HTML and SVG in which users' text stays text."""

import base64
import html
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from edgefit.io.images import Photo
from edgefit.render.canvas import displayable
from edgefit.text import printable

_JPEG_QUALITY = 95
_JPEG_SIDE = 65500  # px; the format's limit


def escape(text: object) -> str:
    return html.escape(printable(str(text)))


def data_url(pixels: np.ndarray, suffix: str, quality: int = _JPEG_QUALITY) -> str:
    """An 8-bit picture as "png" or "jpeg"."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == "jpeg" else []
    encoded = cv2.imencode(f".{suffix}", pixels, options)[1]
    return f"data:image/{suffix};base64,{base64.b64encode(encoded.data).decode()}"


def photo_url(photo: Photo) -> str:
    """Without loss, unless the photo came from a JPEG, which would grow tenfold."""
    was_jpeg = (photo.path or "").lower().endswith((".jpg", ".jpeg"))
    return data_url(
        displayable(photo), "jpeg" if was_jpeg and max(photo.pixels.shape) <= _JPEG_SIDE else "png"
    )


def table_row(cells: Iterable[str], align: str, attributes: str = "", tag: str = "td") -> str:
    """`cells` are HTML already. `align` has a "<" or ">" for each."""
    styles = {"<": "", ">": ' class="number"'}
    row = "".join(f"<{tag}{styles[side]}>{cell}</{tag}>" for cell, side in zip(cells, align, strict=True))
    return f"<tr {attributes}>{row}</tr>"


def table(name: str, header: Sequence[str], align: str, rows: Iterable[str]) -> str:
    """A table of `table_row`s, which sorts by a click on a heading."""
    headings = table_row((f"<button>{escape(title)}</button>" for title in header), align, tag="th")
    body = "\n".join(rows)
    return f'<table id="{name}"><thead>{headings}</thead><tbody>\n{body}</tbody></table>'


@cache
def _asset(name: str) -> str:
    return (files("edgefit.render") / "assets" / name).read_text("utf-8")


def page(title: str, body: str, layout: str, scripts: Sequence[str]) -> str:
    """A whole page that needs no other file and no network."""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="edgefit"><link rel="icon" href="data:,">
<title>{escape(title)}</title><style>{_asset("report.css")}</style></head>
<body class="{layout}">{body}
<script>{"".join(map(_asset, scripts))}</script></body></html>
"""
