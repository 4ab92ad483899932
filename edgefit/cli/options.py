"""Groups of options that several commands share. Nothing here may import NumPy: `--help` loads it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _group(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _gamma(text: str) -> str | float:
    """An exponent, or else a name, which `detect` checks."""
    try:
        return float(text)
    except ValueError:
        return text.lower()


POSITIVE = click.FloatRange(0, min_open=True)
COUNT = click.IntRange(1)

detect_options = _group(
    click.option("--shapes", metavar="TYPES", help="Only these, of line,circle,ellipse,conic,polynomial."),
    click.option("--min-length", metavar="PX", type=float, help="Leave out shorter shapes."),
    click.option("--radius", metavar="LOW HIGH", type=float, nargs=2, help="Only arcs in this range, in px."),
    click.option("--region", metavar="X Y W H", type=float, nargs=4, help="Look only in this rectangle."),
    click.option("--mask", metavar="IMAGE", help="Look only where this image is not black."),
    click.option(
        "--sensitivity", metavar="S", type=float, help="Above 1 finds fainter edges; below 1, fewer."
    ),
    click.option("--strongest", metavar="N", type=int, help="Only the N with most contrast times length."),
    click.option("--degree", metavar="N", type=int, help="Of polynomials; 3 by default."),
    click.option(
        "--gamma",
        metavar="G",
        type=_gamma,
        help="srgb, linear or an exponent; by default, as the metadata says.",
    ),
)


def take_detect_options(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the `detect_options` from a command's arguments; return those that were set."""
    from edgefit.batch.detecting import DETECT_OPTIONS

    options = {name: value for name in DETECT_OPTIONS if (value := given.pop(name)) is not None}
    if "mask" in options:
        from edgefit.io.images import read_image

        read_image(options["mask"])  # a bad mask is one error, not one for each image
        options["mask"] = str(Path(options["mask"]).absolute())
    return options


output_options = _group(
    click.option("-o", "--output", metavar="PATH", help="The picture of one image, or a folder for many."),
    click.option("--no-overlay", is_flag=True, help="Write no pictures."),
    click.option("--json", "as_json", is_flag=True, help="Print a JSON document for each image, one a line."),
    click.option("--jsonl", metavar="FILE", help="Write those lines to a file."),
    click.option("--csv", metavar="FILE", help="Write a spreadsheet; - prints it."),
    click.option("--report", metavar="FILE", help="Write an HTML report."),
)

export_options = _group(
    click.option("--svg", is_flag=True, help="Write the shapes over each photo as SVG."),
    click.option("--dxf", is_flag=True, help="Write each image's shapes as DXF."),
)

batch_options = _group(
    click.option("--page", metavar="N", type=click.IntRange(0), help="Only this page or frame, from 0."),
    click.option(
        "--max-pixels", metavar="N", type=COUNT, help="Refuse larger images; 256 million by default."
    ),
    click.option(
        "-j", "--jobs", metavar="N", type=COUNT, help="Images at once; by default one for each core."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    click.option("--resume", is_flag=True, help="Go on where the same command was stopped."),
)
