"""The work on one image, from reading it to writing its files. Each command is a subclass of `Job`."""

import errno
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from edgefit.batch.outputs import Outputs, Targets
from edgefit.batch.sources import Source
from edgefit.batch.tally import Tally
from edgefit.errors import EdgefitError
from edgefit.geometry.detections import Detections
from edgefit.io.files import PathLike, check_not_input, is_own_picture, write_image, write_text
from edgefit.io.images import Photo
from edgefit.io.spreadsheet import csv_lines
from edgefit.render.overlay import shrunk
from edgefit.text import counted, image_name

if TYPE_CHECKING:
    from edgefit.render.index import Chart

Result = TypeVar("Result")

DONE, PASSED, FAILED, ERROR = "done", "passed", "failed", "error"
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 96, 70  # about 2 kB
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Task(NamedTuple):
    source: Source
    targets: Targets


@dataclass(frozen=True)
class Outcome:
    """What became of one image. It is all text and numbers, so that workers do the slow formatting."""

    status: str
    summary: str
    details: Sequence[str] = ()  # further lines
    values: dict[str, float | None] = field(default_factory=dict)  # for statistics and run charts
    failed_values: Sequence[str] = ()
    name: str = ""
    json_line: str = ""
    csv_lines: str = ""
    thumbnail: str | None = None
    written: Sequence[str] = ()
    frame: np.ndarray | None = None  # of the overlay video
    result: Any = None  # only of a job that keeps it


@dataclass(frozen=True, kw_only=True)
class Job(Generic[Result]):
    """Call it on a task. It pickles, so the same code runs in threads, processes and on a cluster."""

    draws_video: ClassVar[bool] = True  # a video gets one overlay video, and not a picture for each frame
    picture_tag: ClassVar[str] = ""  # in the names of its pictures

    outputs: Outputs
    keeps_result: bool = False
    threads: int | None = None

    # What a subclass says

    def analyse(self, photo: Photo, source: Source) -> Result:
        raise NotImplementedError

    def judge(self, result: Result) -> Outcome:
        """The status, summary, details and values."""
        raise NotImplementedError

    def document(self, result: Result, source: Source) -> dict[str, Any]:
        raise NotImplementedError

    def columns(self) -> Sequence[str]:
        """Of the CSV, among them "image", "page" and "error"."""
        raise NotImplementedError

    def rows(self, result: Result) -> Iterable[dict[str, Any]]:
        raise NotImplementedError

    def shapes(self, result: Result) -> Detections:
        raise NotImplementedError

    def picture(self, photo: Photo, result: Result) -> np.ndarray:
        raise NotImplementedError

    def wants_picture(self, result: Result) -> bool:
        return True

    def page(self, photo: Photo, result: Result) -> str:
        from edgefit.render.report import report_html

        return report_html(photo, self.shapes(result), summary=self.judge(result).summary)

    def charts(self, tally: Tally) -> "list[Chart]":
        """A run chart for each of the outcomes' values."""
        return []

    def conclusion(self, tally: Tally) -> str:
        """The last line of a batch."""
        counts = [
            f"{tally.counts[status]:,} {status}" for status in (DONE, PASSED, FAILED) if tally.counts[status]
        ]
        errors = [f"{tally.counts[ERROR]:,} with an error"] if tally.counts[ERROR] else []
        return f"{counted(tally.total, 'image')}: {', '.join(counts + errors)}"

    def settings(self) -> object:
        """All that decides the results, apart from the images and `input_files`, with a stable `repr`."""
        return None

    def check_settings(self) -> None:
        """Raise if the settings themselves are at fault. A batch asks at its first error."""

    def input_files(self) -> Sequence[PathLike]:
        return ()

    # What all jobs do

    def __call__(self, task: Task) -> Outcome:
        try:
            return self._run(*task)
        except EdgefitError as error:
            if getattr(error.__cause__, "errno", None) in _DISK_FULL:
                raise  # the other images would fail too
            return self.failure(task, str(error))
        except MemoryError:
            return self.failure(task, "there is not enough memory")
        except Exception as error:  # a fault in edgefit must not cost a long batch its other images
            return self.failure(task, f"unexpected {error!r}")

    def failure(self, task: Task, error: str) -> Outcome:
        source = task.source
        name = image_name(source.path, source.page)
        summary = error if source.page is None and name in error else f"{name}: {error}"
        json_line = json.dumps(self.failure_document(source, error))
        row = {"image": source.path, "page": source.page, "error": error}
        return Outcome(
            ERROR, summary, name=name, json_line=json_line, csv_lines=csv_lines(self.columns(), [row])
        )

    def failure_document(self, source: Source, error: str) -> dict[str, Any]:
        return source.failure(error).to_dict()

    def _run(self, source: Source, given: Targets) -> Outcome:
        targets = Targets(*(path and source.locate(path) for path in given))
        for path in filter(None, targets):
            check_not_input(path, [source.locate(str(source.path)), *self.input_files()])
        photo = source.read()
        result = self.analyse(photo, source)
        made: dict[str, Any] = {"name": image_name(source.path, source.page)}
        if not self.wants_picture(result):
            _remove_stale(targets.picture)
            targets, given = targets._replace(picture=None), given._replace(picture=None)
        if targets.picture or targets.video or targets.page:
            picture = self.picture(photo, result)
            made |= self._use_picture(picture, targets)
        self._export(photo, result, targets)
        if self.outputs.jsonl:
            made["json_line"] = json.dumps(self.document(result, source), allow_nan=False)
        if self.outputs.csv:
            where = {"image": source.path, "page": source.page}
            made["csv_lines"] = csv_lines(self.columns(), (row | where for row in self.rows(result)))
        made |= {"written": list(filter(None, given)), "result": result if self.keeps_result else None}
        return replace(self.judge(result), **made)

    def _use_picture(self, picture: np.ndarray, targets: Targets) -> dict[str, Any]:
        if targets.picture:
            write_image(targets.picture, picture)
        made: dict[str, Any] = {"frame": picture if targets.video else None}
        if targets.page:
            from edgefit.render.markup import data_url

            made["thumbnail"] = data_url(shrunk(picture, _THUMBNAIL_SIDE), "jpeg", _THUMBNAIL_QUALITY)
        return made

    def _export(self, photo: Photo, result: Result, targets: Targets) -> None:
        if targets.svg:
            from edgefit.render.svg import svg_document

            write_text(targets.svg, svg_document(self.shapes(result), photo))
        if targets.dxf:
            from edgefit.io.dxf import write_dxf

            write_dxf(targets.dxf, self.shapes(result))
        if targets.page:
            write_text(targets.page, self.page(photo, result))


def _remove_stale(picture: str | None) -> None:
    """An earlier run's picture would tell of a state that is over."""
    if picture and is_own_picture(picture):
        with suppress(OSError):
            Path(picture).unlink()
