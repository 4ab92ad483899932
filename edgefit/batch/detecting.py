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
from edgefit.io.images import Photo
from edgefit.io.spreadsheet import SHAPE_COLUMNS, shape_rows
from edgefit.metrology.units import detect_in_units
from edgefit.render.overlay import draw

if TYPE_CHECKING:
    from edgefit.metrology.calibration import Calibration
    from edgefit.render.index import Chart


def check_options(options: dict[str, Any]) -> None:
    """Raise for a mistake in the options of `detect` that would fail every image, by trying a blank one."""
    general = {
        name: value for name, value in options.items() if name not in ("region", "mask", "calibration")
    }
    detect_in_units(np.zeros((16, 16), np.uint8), **general)


@dataclass(frozen=True, kw_only=True)
class DetectJob(Job[Detections]):
    options: dict[str, Any]  # of `detect`; a mask is an absolute path
    mm_per_px: float | None = None
    calibration: "Calibration | None" = None
    calibration_file: Path | None = None
    points: bool = False  # draw the edge points, and add them to the document
    ids: bool = True

    def analyse(self, photo: Photo, source: Source) -> Detections:
        units = {"mm_per_px": self.mm_per_px, "calibration": self.calibration}
        return detect_in_units(photo, threads=self.threads, **units | self.options)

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
        return self.options, self.mm_per_px, self.points, self.ids

    def input_files(self) -> Sequence[Path]:
        return [Path(path) for path in (self.options.get("mask"), self.calibration_file) if path]
