"""The HTML report of many images: a run chart for each check, and a list with the failures first."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from edgefit.render import markup
from edgefit.render.markup import escape

_STATUS_ORDER = ("failed", "error", "passed", "done")


class IndexEntry(NamedTuple):
    name: str
    status: str  # one of _STATUS_ORDER
    summary: str
    link: str | None  # to the image's own page, relative to the index
    thumbnail: str | None  # a data URL
    values: Mapping[str, float | None]  # by the name of the chart


class Chart(NamedTuple):
    name: str
    caption: str
    low: float | None = None
    high: float | None = None


def index_html(title: str, summary: str, entries: Sequence[IndexEntry], charts: Sequence[Chart]) -> str:
    """`entries` are in the order in which they ran."""
    align = "><<<<"
    numbered = sorted(enumerate(entries, 1), key=lambda pair: _STATUS_ORDER.index(pair[1].status))
    rows = [
        markup.table_row(_cells(number, entry), align, f'id="image-{number}" class="{entry.status}"')
        for number, entry in numbered
    ]
    figures = "".join(
        f"<figure><figcaption><b>{escape(name)}</b> {escape(caption)}</figcaption><svg></svg></figure>"
        for name, caption, *_ in charts
    )
    series = [
        {"low": chart.low, "high": chart.high, "values": [entry.values.get(chart.name) for entry in entries]}
        for chart in charts
    ]
    body = f"""
<header><h1>{escape(title)}</h1><p>{escape(summary)}</p></header>
<section id="list">
<input id="filter" type="search" placeholder="Filter by name, status or result" aria-label="Filter">
{markup.table("images", ("no.", "picture", "image", "status", "result"), align, rows)}</section>
<section id="charts">{figures}</section>
<script id="series" type="application/json">{json.dumps(series)}</script>"""
    return markup.page(title, body, "index", ["tables.js", "plot.js", "index.js"])


def _cells(number: int, entry: IndexEntry) -> list[str]:
    picture = f'<img loading="lazy" alt="" src="{entry.thumbnail}">' if entry.thumbnail else ""
    name = escape(entry.name)
    if entry.link:
        address = quote(entry.link, errors="surrogateescape")
        picture, name = (f'<a href="{address}">{content}</a>' for content in (picture, name))
    return [str(number), picture, name, entry.status, escape(entry.summary)]
