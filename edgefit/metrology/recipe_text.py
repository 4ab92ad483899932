"""A recipe as commented text for people to edit."""

import json
import os
from pathlib import Path
from typing import Any

from edgefit.io.files import PathLike
from edgefit.metrology.inspection import Inspection
from edgefit.metrology.locator import MIN_MATCH
from edgefit.metrology.recipe_file import FORMAT, Check, Feature

_HEADER = """\
# An edgefit recipe. Run it with:  edgefit measure RECIPE IMAGE...
# Rename, delete or add features and checks freely. Paths are relative to this file."""
_SETTING_NOTES = {
    "reference": "features are placed on this image, and follow the part in the others",
    "mm_per_px": 'or: calibration = "camera.json"',
    "calibration": "the lens and the measuring plane",
    "gamma": "how the images encode light",
}
_FEATURES = """\
# Features: rough guesses, in px of the reference. The edge is sought `search` px to each side.
# Polarity is read outward on a circle or an ellipse, and left to right as seen along a line."""
_CHECKS = """\
# Checks, in {unit} and degrees. These limits only bracket the good part: put in those of the drawing.
# A check without min and max is only reported."""


def relative_path(path: PathLike, recipe: Path) -> str:
    try:
        return Path(os.path.relpath(Path(path).resolve(), recipe.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return Path(path).resolve().as_posix()


def recipe_text(
    settings: dict[str, Any], features: dict[str, Feature], checks: dict[str, Check], good: Inspection | None
) -> str:
    """`good` is the inspection of the reference, whose values are noted beside the checks."""
    unit = "mm" if settings["mm_per_px"] or settings["calibration"] else "px"
    lines = [_HEADER, _entry("format", FORMAT)]
    lines += [
        f"{_entry(key, settings[key])}  # {note}" for key, note in _SETTING_NOTES.items() if settings[key]
    ]
    if unit == "px":
        lines.append("# For mm, teach again with --mm-per-px or --calibration.")
    lines += [
        "",
        "[alignment]",
        f"min_match = {MIN_MATCH}  # the share of the part's outline that must be seen",
    ]
    if settings["region"]:
        lines.append(
            f"{_entry('region', settings['region'])}  # x, y, width, height of the part in the reference"
        )
    lines += ["", _FEATURES]
    for name, feature in features.items():
        entries = {"type": feature.type, **feature.arguments}
        lines += ["", f"[features.{name}]", *(_entry(key, value) for key, value in entries.items())]
    lines += ["", _CHECKS.format(unit=unit)]
    for name, check in checks.items():
        note = f"  # {good.checks[name]} on the good part" if good else ""
        entries = {key: value for key, value in vars(check).items() if value is not None}
        lines += ["", f"[checks.{name}]{note}", *(_entry(key, value) for key, value in entries.items())]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    """JSON's strings, numbers and lists are also TOML's."""
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
