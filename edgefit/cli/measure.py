"""`edgefit measure`: gauge parts with a recipe."""

from pathlib import Path
from typing import Any

import click

from edgefit.cli.terminal import (
    BAD_INPUT,
    CHECK_FAILED,
    print_error,
    print_json,
    print_line,
    print_note,
    print_table,
)
from edgefit.errors import FileError, ImageError
from edgefit.text import with_std

_EXAMPLES = """\b
Examples:
  edgefit measure part.toml next.png
  edgefit measure part.toml *.png --json --no-overlay

The exit status is 0 if every part passed, 1 if one failed, and 2 for bad input."""


@click.command(epilog=_EXAMPLES)
@click.argument("recipe_path", metavar="RECIPE", type=click.Path(path_type=Path))
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Where the overlay of a single image goes."
)
@click.option("--no-overlay", is_flag=True, help="Write no pictures.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document for each image.")
def command(
    recipe_path: Path, images: tuple[Path, ...], output: Path | None, no_overlay: bool, as_json: bool
) -> None:
    """Locate the part in each of IMAGES, and judge the checks of RECIPE."""
    from edgefit.metrology.recipe import Recipe
    from edgefit.metrology.recipe_file import FORMAT
    from edgefit.render.gauge import inspect_and_draw

    if output and len(images) > 1:
        raise click.UsageError("-o names one overlay, but there are several images")
    recipe = Recipe.load(recipe_path)
    status = 0
    for image in images:
        overlay = None if no_overlay else output or image.with_name(f"{image.stem}.edgefit.png")
        try:
            document = inspect_and_draw(recipe, image, overlay).to_dict()
        except (ImageError, FileError) as error:
            print_error(str(error))
            if as_json:
                print_json(
                    {"format": FORMAT, "image": {"path": str(image)}, "passed": False, "error": str(error)}
                )
            status = BAD_INPUT
            continue
        (print_json if as_json else print_inspection)(document)
        if overlay:
            print_note(f"Wrote {overlay}")
        status = max(status, 0 if document["passed"] else CHECK_FAILED)
    click.get_current_context().exit(status)


def print_inspection(document: dict[str, Any]) -> None:
    """The table of one image's checks, the reasons for those without a value, and the verdict."""
    checks = document["checks"]
    if "reason" not in document:
        header = ("check", "value", "unit", "min", "max", "result")
        print_table(header, (_row(name, check) for name, check in checks.items()), align="<><>><")
    missing = [f"{name}: {reason}" for name, reason in document.get("missing", {}).items()]
    for reason in dict.fromkeys(
        [*missing, *(check["reason"] for check in checks.values() if "reason" in check)]
    ):
        print_line(reason)
    print_line(f"{document['image']['path']}: {'PASS' if document['passed'] else 'FAIL'}")


def _row(name: str, check: dict[str, Any]) -> tuple[str, ...]:
    limits = ["" if check[key] is None else f"{check[key]:.10g}" for key in ("min", "max")]
    result = "FAIL" if not check["passed"] else "pass" if any(limits) else ""
    value = "-" if check["value"] is None else with_std(check["value"], check["std"])
    return name, value, check["unit"], *limits, result
