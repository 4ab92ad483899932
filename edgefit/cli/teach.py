"""`edgefit teach`: a first recipe from a photo of a good part."""

from pathlib import Path
from typing import Any

import click

from edgefit.cli.terminal import print_line, print_note, print_table
from edgefit.text import counted

_EXAMPLES = """\b
Examples:
  edgefit teach good.png -o part.toml --mm-per-px 0.1
  edgefit measure part.toml next.png"""


@click.command(epilog=_EXAMPLES)
@click.argument("image", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="The recipe to write. [default: IMAGE.toml]"
)
@click.option("--mm-per-px", type=float, help="Measure in mm, at this scale.")
@click.option(
    "--calibration", type=click.Path(path_type=Path), help="Measure in mm, through this calibration."
)
@click.option(
    "--tolerance", type=float, help="The limits on each side of a length. [default: 0.5%, at least 1 px]"
)
@click.option(
    "--region", type=int, nargs=4, metavar="X Y W H", help="Where the part is. [default: the largest]"
)
@click.option("--gamma", help="How the images encode light: srgb, linear or an exponent.")
@click.option(
    "--most-features", type=click.IntRange(1), default=20, show_default=True, help="The longest are kept."
)
@click.option("--overwrite", "--force", is_flag=True, help="Replace the recipe if it exists.")
@click.option("--no-overlay", is_flag=True, help="Write no picture of the features' names.")
def command(image: Path, output: Path | None, no_overlay: bool, **options: Any) -> None:
    """Write a recipe for `edgefit measure` from IMAGE, a photo of a good part."""
    from edgefit.io.files import write_image
    from edgefit.metrology.teaching import teach
    from edgefit.render.gauge import draw_inspection

    output = output or image.with_name(f"{image.stem}.toml")
    recipe = teach(image, output, **options)
    inspection = recipe.run(image)
    rows = [
        (name, verdict, "" if verdict.check.min is None else verdict.check.min, verdict.check.max)
        for name, verdict in inspection.checks.items()
    ]
    print_table(("check", "good part", "min", "max"), rows, align="<>>>")
    print_line()
    print_note(
        f"Wrote {output}: {counted(len(recipe.features), 'feature')}, {counted(len(recipe.checks), 'check')}"
    )
    if not no_overlay:
        overlay = output.with_name(f"{output.name}.edgefit.png")
        write_image(overlay, draw_inspection(image, inspection, names=True), inputs=recipe.files)
        print_note(f"Wrote {overlay}, which names the features")
