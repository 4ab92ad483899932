"""Regression tests on sample images, for pytest and other test runners."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgefit.batch.baselines import baseline_path, compare_with_baseline, update_baseline
from edgefit.errors import FileError, OptionError
from edgefit.io.files import OUTPUT_MARK, PathLike, write_image
from edgefit.io.images import ImageLike, read_image
from edgefit.render.difference import draw_difference

UPDATE_VARIABLE = "EDGEFIT_UPDATE_BASELINES"


def assert_matches_baseline(
    image: ImageLike,
    baseline: PathLike | None = None,
    *,
    tolerance: float | None = None,
    update: bool | None = None,
    rgb: bool = False,
    page: int | None = None,
    **options: Any,
) -> None:
    """Raise an `AssertionError` that lists the changes, unless the image's shapes are those of its baseline.

    Args:
        baseline: The file; by default the one beside the image, which `edgefit check` uses too.
        tolerance: The move that passes, in px; by default the stored one, or 0.1.
        update: Store the baseline and pass. By default, whether EDGEFIT_UPDATE_BASELINES is 1.
        options: Those of `detect`; by default the stored ones.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    photo = read_image(image, rgb=rgb, page=page)
    if baseline is None and photo.path is None:
        raise OptionError("an image that is not a file needs the path of its baseline")
    path = baseline_path(str(photo.path), page) if baseline is None else Path(baseline)
    options = {name: value for name, value in options.items() if value is not None}
    if os.environ.get(UPDATE_VARIABLE) == "1" if update is None else update:
        update_baseline(photo, path, options, tolerance)
        return
    found, changes, problem, *_ = compare_with_baseline(photo, path, options, tolerance)
    if not (changes or problem):
        return
    lines = [problem] if problem else list(map(str, changes))
    if changes:
        picture = path.with_name(f"{path.stem.replace('.baseline', '')}{OUTPUT_MARK}.diff.png")
        with suppress(FileError):  # in a read-only checkout the changes still matter more
            write_image(picture, draw_difference(photo, found, changes))
            lines.append(f"See {picture}")
    heading = f"{photo.path or 'The image'} does not match {path}:"
    raise AssertionError(
        "\n  ".join([heading, *lines, f"To accept it as it is, run with {UPDATE_VARIABLE}=1"])
    )
