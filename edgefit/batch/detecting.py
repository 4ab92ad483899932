"""The job of `edgefit photo.png`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edgefit.batch.job import DONE, Job, Outcome
from edgefit.batch.sources import Source
from edgefit.batch.tally import Tally
from edgefit.geometry.detections import Detections
from edgefit.io.images import ImageLike, Photo
from edgefit.io.spreadsheet import SHAPE_COLUMNS, shape_rows
from edgefit.render.overlay import draw
from edgefit.vision.detect import detect

if TYPE_CHECKING:
    from edgefit.render.index import Chart

# Those that decide which shapes are found.
DETECT_OPTIONS = (
    "shapes",
    "min_length",
    "radius",
    "region",
    "mask",
    "sensitivity",
    "strongest",
    "degree",
    "gamma",
)


def detect_with(image: ImageLike, options: dict[str, Any]) -> Detections:
    """`detect`, in mm if the options hold `mm_per_px` or `calibration`."""
    if options.keys().isdisjoint(("mm_per_px", "calibration")):
        return detect(image, **options)

    from edgefit.metrology.units import detect_in_units  # slow to import

    return detect_in_units(image, **options)


def check_options(options: dict[str, Any]) -> None:
    """Raise for a mistake in the options of `detect` that would fail every image, by trying a blank one."""
    general = {
        name: value for name, value in options.items() if name not in ("region", "mask", "calibration")
    }
    detect_with(np.zeros((16, 16), np.uint8), general)


@dataclass(frozen=True, kw_only=True)
class DetectJob(Job[Detections]):
    options: dict[str, Any]  # of `detect_with`; a mask is an absolute path
    calibration_file: Path | None = None
    points: bool = False  # draw the edge points, and add them to the document
    ids: bool = True

    def analyse(self, photo: Photo, source: Source) -> Detections:
        return detect_with(photo, self.options | {"threads": self.threads})

    def check_settings(self) -> None:
        check_options(self.options)

    def judge(self, result: Detections) -> Outcome:
        return Outcome(DONE, result.summary(), values={"shapes": len(result)})

    def document(self, result: Detections, source: Source) -> dict[str, Any]:
        return result.to_dict(points=self.points)

    def columns(self) -> Sequence[str]:
        return SHAPE_COLUMNS

    def rows(self, result: Detections) -> Iterable[dict[str, Any]]:
        return shape_rows(result)

    def shapes(self, result: Detections) -> Detections:
        return result

    def picture(self, photo: Photo, result: Detections) -> np.ndarray:
        return draw(photo, result, ids=self.ids, points=self.points)

    def charts(self, tally: Tally) -> "list[Chart]":
        from edgefit.render.index import Chart

        return [Chart("shapes", "in each image")]

    def settings(self) -> object:
        return self.options | {"calibration": self.calibration_file}, self.points, self.ids

    def input_files(self) -> Sequence[Path]:
        return [Path(path) for path in (self.options.get("mask"), self.calibration_file) if path]
