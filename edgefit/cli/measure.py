"""`edgefit measure`: gauge parts with a recipe."""

from pathlib import Path
from typing import Any

import click

from edgefit.cli.options import batch_options, export_options, output_options
from edgefit.cli.terminal import print_line, print_note, print_table
from edgefit.text import with_std

_EXAMPLES = """\b
Examples:
  edgefit measure part.toml next.png
  edgefit measure part.toml parts/ --csv parts.csv --report report.html
  edgefit measure part.toml belt.mp4 --json --no-overlay

The exit status is 0 if every part passed, 1 if one failed, and 2 for bad input."""

_CAPABILITY_HEADER = ("check", "measured", "failed", "mean", "std", "lowest", "highest", "limits", "Cpk")


@click.command(epilog=_EXAMPLES, no_args_is_help=True)
@click.argument("recipe_path", metavar="RECIPE", type=Path)
@click.argument("images", nargs=-1, required=True)
@output_options
@export_options
@batch_options
def command(recipe_path: Path, images: tuple[str, ...], **given: Any) -> None:
    """Locate the part in each of IMAGES, and judge the checks of RECIPE.

    IMAGES are files, folders, globs, multi-page TIFFs and videos. Many end with the yield, and the mean,
    spread and Cpk of each check.
    """
    from edgefit.batch.measuring import MeasureJob
    from edgefit.batch.tally import Tally
    from edgefit.cli.running import run_and_exit, take_outputs
    from edgefit.metrology.recipe import Recipe

    job = MeasureJob(recipe=Recipe.load(recipe_path), outputs=take_outputs(given))

    def print_capabilities(tally: Tally) -> None:
        (print_note if job.outputs.streams else print_line)("")
        print_table(_CAPABILITY_HEADER, job.capabilities(tally), "<>>>>>><>", err=job.outputs.streams)

    run_and_exit(
        job,
        images,
        print_result=lambda inspection: print_inspection(inspection.to_dict()),
        print_statistics=print_capabilities,
        **given,
    )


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
