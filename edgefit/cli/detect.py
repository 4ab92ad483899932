"""`edgefit photo.png`: find the shapes in images."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgefit import __version__
from edgefit.cli.options import (
    COUNT,
    POSITIVE,
    batch_options,
    detect_options,
    export_options,
    output_options,
    take_detect_options,
)
from edgefit.cli.terminal import print_line, print_table

if TYPE_CHECKING:
    from edgefit.geometry.detections import Detections

_EPILOG = """\b
Examples:
  edgefit photo.png                       a table, and photo.edgefit.png
  edgefit photo.png --json --no-overlay   the result document alone
  edgefit photo.png --shapes circle --radius 20 80 --mm-per-px 0.05
  edgefit photos/ -o out/ --csv shapes.csv --report report.html

\b
Other commands, each with its own --help:
  edgefit fit POINTS.csv             fit a model to a table of points
  edgefit teach IMAGE -o RECIPE      write a recipe from a good part
  edgefit measure RECIPE IMAGES...   gauge parts: pass or fail
  edgefit calibrate IMAGES...        find the lens distortion and the scale
  edgefit check FOLDER               compare images with their baselines

Exit status: 0 done, 1 a check failed, 2 bad input or usage."""


@click.command(epilog=_EPILOG, no_args_is_help=True)
@click.argument("images", nargs=-1, required=True)
@output_options
@export_options
@click.option("--all", "list_all", is_flag=True, help="List every shape, not only the longest 20.")
@click.option("--points", is_flag=True, help="Add the edge points to the picture and the JSON.")
@click.option("--no-ids", is_flag=True, help="Leave the numbers out of the picture.")
@click.option("--mm-per-px", metavar="SCALE", type=POSITIVE, help="Give lengths in mm.")
@click.option(
    "--calibration", "calibration_file", metavar="FILE", type=Path, help="The same, through a calibration."
)
@detect_options
@batch_options
@click.option("--threads", metavar="N", type=COUNT, help="For each image. Results do not depend on it.")
@click.version_option(__version__, message="edgefit %(version)s")
def command(
    images: tuple[str, ...],
    list_all: bool,
    points: bool,
    no_ids: bool,
    mm_per_px: float | None,
    calibration_file: Path | None,
    threads: int | None,
    **given: Any,
) -> None:
    """Find the lines, circles, ellipses and other conics in IMAGES, with error bars.

    IMAGES are files, folders, globs, multi-page TIFFs and videos.
    """
    from edgefit.batch.detecting import DetectJob
    from edgefit.cli.running import run_and_exit, take_outputs

    options = take_detect_options(given)
    if mm_per_px:
        options["mm_per_px"] = mm_per_px
    if calibration_file:
        from edgefit.metrology.calibration import Calibration

        if mm_per_px:
            raise click.UsageError("give --mm-per-px or --calibration, not both")
        options["calibration"] = Calibration.load(calibration_file)
    job = DetectJob(
        outputs=take_outputs(given),
        options=options,
        threads=threads,
        calibration_file=calibration_file and calibration_file.absolute(),
        points=points,
        ids=not no_ids,
    )
    run_and_exit(job, images, print_result=lambda found: _print_shapes(found, list_all), **given)


def _print_shapes(found: "Detections", list_all: bool) -> None:
    from edgefit.render.table import ALIGN, HEADER, SHORT_TABLE, shape_cells
    from edgefit.text import image_name

    print_line(
        f"{image_name(found.path, found.page)}: {found.summary()}" + (f", in {found.unit}" if found else "")
    )
    shown = found if list_all else found[:SHORT_TABLE]
    if shown:
        print_table(HEADER, map(shape_cells, shown), ALIGN)
    if len(found) > len(shown):
        print_line(f"and {len(found) - len(shown):,} shorter; --all lists them")
