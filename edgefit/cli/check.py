"""`edgefit check`: compare images with their baselines."""

from functools import partial
from typing import Any

import click

from edgefit.cli.options import POSITIVE, batch_options, detect_options, output_options, take_detect_options

_EPILOG = """\b
Examples:
  edgefit check photos/ --update     store a baseline beside each image
  edgefit check photos/              report what moved, appeared or vanished
  edgefit check photos/ --junit results.xml

The exit status is 0 if nothing changed, 1 if something did, and 2 for bad input."""


@click.command(epilog=_EPILOG, no_args_is_help=True)
@click.argument("images", nargs=-1, required=True)
@click.option("--update", is_flag=True, help="Store what the images give now, with the options used.")
@click.option("--tolerance", metavar="PX", type=POSITIVE, help="The move that passes; as stored, or 0.1.")
@click.option("--junit", metavar="FILE", help="Write JUnit XML for CI.")
@output_options
@detect_options
@batch_options
def command(images: tuple[str, ...], update: bool, tolerance: float | None, **given: Any) -> None:
    """Compare the shapes in IMAGES (files, folders or globs) with their baselines.

    Each image is measured with the options in its baseline, unless others are given here.
    One that changed gets a difference picture.
    """
    from edgefit.batch.checking import CheckJob, with_orphans
    from edgefit.cli.running import run_and_exit, take_outputs

    outputs, options = take_outputs(given), take_detect_options(given)
    job = CheckJob(outputs=outputs, update=update, options=options, tolerance=tolerance)
    amend = partial(with_orphans, images) if given["page"] is None else iter
    run_and_exit(job, images, amend=amend, **given)
