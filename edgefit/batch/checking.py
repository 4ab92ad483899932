"""The job of `edgefit check`."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from edgefit.batch.baselines import (
    Comparison,
    baseline_path,
    compare_with_baseline,
    image_of,
    update_baseline,
)
from edgefit.batch.detecting import check_options
from edgefit.batch.files import files_under, names_many
from edgefit.batch.job import DONE, FAILED, PASSED, Job, Outcome, Task
from edgefit.batch.sources import Source, image_record
from edgefit.geometry.detections import FORMAT, Detections
from edgefit.io.images import Photo
from edgefit.render.difference import draw_difference
from edgefit.text import counted

_MOST_DETAILS = 20  # lines for one image; the JSON and the CSV hold all


class _Orphan(Source):
    """The image that a baseline is of, and that is not there."""


def with_orphans(arguments: Sequence[str], sources: Iterable[Source]) -> Iterator[Source]:
    """The sources, and then one for each baseline in the given folders and globs that none of them has."""
    seen, unreadable = set(), set()
    for source in sources:
        seen.add((os.path.abspath(str(source.path)), source.page))
        if source.error:
            unreadable.add(os.path.abspath(str(source.path)))
        yield source
    for argument in arguments:
        pattern = argument if names_many(argument) else glob.escape(argument)
        for path in files_under(argument if os.path.isdir(argument) else f"{pattern}.baseline*.json"):
            if image := image_of(path):
                key = os.path.abspath(image[0]), image[1]
                if key not in seen and key[0] not in unreadable:
                    seen.add(key)
                    yield _Orphan(*image, error=f"there is no such image, but a baseline: {path}")


@dataclass(frozen=True, kw_only=True)
class CheckJob(Job[Comparison]):
    draws_video: ClassVar[bool] = False
    picture_tag: ClassVar[str] = ".diff"

    update: bool
    options: dict[str, Any]
    tolerance: float | None

    def analyse(self, photo: Photo, source: Source) -> Comparison:
        path = baseline_path(source.locate(str(source.path)), source.page)
        if self.update:
            return Comparison(update_baseline(photo, path, self.options, self.tolerance, self.threads), [])
        return compare_with_baseline(photo, path, self.options, self.tolerance, self.threads)

    def judge(self, result: Comparison) -> Outcome:
        if self.update:
            return Outcome(DONE, f"stored {result.found.summary()}")
        if result.passed:
            noise = f"; {counted(result.within_noise, 'change')} within noise" if result.within_noise else ""
            hint = "; --update stores its edges, for a stricter check" if noise and result.lacks_edges else ""
            return Outcome(PASSED, result.found.summary() + noise + hint)
        if result.problem:
            return Outcome(FAILED, f"{result.problem}; --update stores a new one")
        counts = Counter(change.kind for change in result.changes)
        details = list(map(str, result.changes[:_MOST_DETAILS]))
        if len(result.changes) > _MOST_DETAILS:
            details.append(f"and {len(result.changes) - _MOST_DETAILS:,} more; --json lists them")
        return Outcome(FAILED, ", ".join(f"{count} {kind}" for kind, count in counts.items()), details)

    def document(self, result: Comparison, source: Source) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "image": image_record(source.path, source.page),
            "passed": result.passed,
            **({"reason": result.problem} if result.problem else {}),
            "changes": [change.to_dict() for change in result.changes],
            "within_noise": result.within_noise,
        }

    def failure(self, task: Task, error: str) -> Outcome:
        outcome = super().failure(task, error)
        return replace(outcome, status=FAILED, summary=error) if isinstance(task.source, _Orphan) else outcome

    def failure_document(self, source: Source, error: str) -> dict[str, Any]:
        return super().failure_document(source, error) | {"passed": False}

    def columns(self) -> Sequence[str]:
        return "image", "page", "passed", "change", "type", "x", "y", "amount", "tolerance", "error"

    def rows(self, result: Comparison) -> Iterable[dict[str, Any]]:
        if not result.changes:
            yield {"passed": result.passed, "error": result.problem}
        for change in result.changes:
            x, y = change.place.tolist()
            yield change.to_dict() | {"passed": False, "type": change.shape.type, "x": x, "y": y}

    def shapes(self, result: Comparison) -> Detections:
        return result.found

    def picture(self, photo: Photo, result: Comparison) -> np.ndarray:
        return draw_difference(photo, result.found, result.changes)

    def wants_picture(self, result: Comparison) -> bool:
        return bool(result.changes)

    def settings(self) -> object:
        return self.update, self.options, self.tolerance

    def check_settings(self) -> None:
        check_options(self.options)
