"""`edgefit calibrate`: the lens and the measuring plane, from photos of a target."""

from pathlib import Path

import click

from edgefit.cli.terminal import print_json, print_line, print_note, print_table
from edgefit.errors import FileError

_LEAST_COVERAGE = 0.5  # a target that fills the frame covers 60% to 80% of it, within its outer marks
_EXAMPLES = """\b
Examples:
  edgefit calibrate plane.png tilted/*.png --pitch 5 -o camera.json
  edgefit teach good.png --calibration camera.json"""


@click.command(epilog=_EXAMPLES)
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--pitch", type=float, required=True, help="The side of a square, or the step between dots, in mm."
)
@click.option(
    "--target", type=click.Choice(["chessboard", "dots"], case_sensitive=False), help="[default: either]"
)
@click.option("-o", "--output", type=click.Path(path_type=Path), default="camera.json", show_default=True)
@click.option("--overwrite", "--force", is_flag=True, help="Replace the calibration if it exists.")
@click.option("--json", "as_json", is_flag=True, help="Print the calibration in place of the table.")
def command(
    images: tuple[Path, ...], pitch: float, target: str | None, output: Path, overwrite: bool, as_json: bool
) -> None:
    """Calibrate from IMAGES (files, folders or globs) of a chessboard or a square grid of dots.

    The first image shows the target in the measuring plane. Others, tilted and in the corners of the frame,
    add to the knowledge of the lens.
    """
    from edgefit.batch.files import find_images
    from edgefit.io.files import check_not_input
    from edgefit.metrology.calibrating import calibrate

    photos = find_images(images)
    check_not_input(output, photos)
    if output.exists() and not overwrite:
        raise FileError(f"{output} exists already; choose another name, or give --overwrite")
    calibration = calibrate(photos, pitch, target=target)
    calibration.save(output)
    if as_json:
        print_json(calibration.to_dict())
    else:
        rows = [
            (
                view["path"],
                view["marks"],
                f"{view['reprojection_error']:.3f}" if view["marks"] else "no target",
            )
            for view in calibration.views
        ]
        print_table(("image", "marks", "error, px"), rows, align="<>>")
        print_line()
        print_line(f"Reprojection error {calibration.reprojection_error:.3f} px")
        print_line(f"{calibration.mm_per_px:.6g} mm per px at the centre of the measuring plane")
    if calibration.coverage < _LEAST_COVERAGE:
        print_note(
            f"The marks cover only {calibration.coverage:.0%} of the frame: measure there, or add photos"
        )
    print_note(f"Wrote {output}")
