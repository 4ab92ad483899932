"""A baseline: the shapes that an image is expected to give, stored beside it with the options used."""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from edgefit.batch.detecting import DETECT_OPTIONS
from edgefit.errors import FileError, OptionError
from edgefit.geometry.detections import Detections
from edgefit.io.files import write_text
from edgefit.io.images import Photo
from edgefit.metrology.comparison import TOLERANCE, Change, compare
from edgefit.metrology.edge_changes import EdgeChanges
from edgefit.metrology.edge_samples import EdgeSamples
from edgefit.metrology.shots import changes_between_shots
from edgefit.metrology.steadiness import LOST, Wander, wander_of
from edgefit.vision.detect import detect

_NAME = re.compile(r"(?P<image>.+)\.baseline(\.(?P<page>\d+))?\.json")
_DECIMALS = 6  # a millionth of a px or a degree
_ILL_CONDITIONED = ("covariance", "coefficients", "series")  # these keep all their digits


def baseline_path(image: str, page: int | None) -> Path:
    return Path(f"{image}.baseline{'' if page is None else f'.{page:04}'}.json")


def image_of(path: str) -> tuple[str, int | None] | None:
    """The image and page that a file is the baseline of, if it is named like one."""
    match = _NAME.fullmatch(path)
    return match and (match["image"], None if match["page"] is None else int(match["page"]))


@dataclass(frozen=True)
class Baseline:
    found: Detections
    options: dict[str, Any]  # of `detect`; a mask is a path
    tolerance: float
    pixels: str  # a digest of the image
    wander: Wander
    edges: EdgeSamples | None  # a baseline need not have them

    def save(self, path: Path) -> None:
        """A line for each shape, so that a diff shows which of them changed."""
        options = _as_stored(self.options, path)
        name = self.found.path and Path(self.found.path).name
        document = replace(self.found, path=name).to_dict()
        for record in document["shapes"]:
            if (wander := self.wander.get(record["id"])) is not None:
                record["wander"] = "lost" if wander == LOST else wander
        shapes = ",\n".join(f"    {json.dumps(_rounded(shape))}" for shape in document.pop("shapes"))
        document |= {"pixels": self.pixels, "options": options, "tolerance": self.tolerance}
        head = "".join(
            f'  "{key}": {json.dumps(value, default=_as_list)},\n' for key, value in document.items()
        )
        edges = json.dumps(None if self.edges is None else self.edges.to_dict(), separators=(",", ":"))
        text = f'{{\n{head}  "shapes": [\n{shapes}\n  ],\n  "edges": {edges}\n}}\n'
        write_text(path, text, inputs=[self.found.path])

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            document = json.loads(path.read_bytes())
            found: Detections = Detections.from_dict(document)
            options = dict(document["options"])
            _check(options, document["tolerance"])
            moves = {shape["id"]: shape["wander"] for shape in document["shapes"] if "wander" in shape}
            wander = {id: LOST if move == "lost" else float(move) for id, move in moves.items()}
            record = document.get("edges")
            edges = None if record is None else EdgeSamples.from_dict(record, min(found.width, found.height))
        except KeyError as error:
            raise FileError(f"cannot read the baseline {path}: it has no {error}") from error
        except (OSError, TypeError, ValueError, FileError) as error:
            raise FileError(
                f"cannot read the baseline {path}: {getattr(error, 'strerror', error)}"
            ) from error
        if "mask" in options:
            options["mask"] = os.path.abspath(path.parent / options["mask"])
        return cls(found, options, document["tolerance"], document.get("pixels", ""), wander, edges)


def _check(options: dict[str, Any], tolerance: float) -> None:
    if unknown := [name for name in options if name not in DETECT_OPTIONS]:
        raise OptionError(f"{unknown[0]} is not among the options {', '.join(DETECT_OPTIONS)}")
    if not isinstance(options.get("mask", ""), str | os.PathLike):
        raise OptionError("a baseline stores its mask as a path, so the mask must be a file")
    if not 0 < tolerance < math.inf:
        raise OptionError(f"the tolerance must be a number above zero, not {tolerance}")


def _as_stored(options: dict[str, Any], path: Path) -> dict[str, Any]:
    if "mask" in options:
        options = options | {"mask": Path(os.path.relpath(options["mask"], path.parent)).as_posix()}
    return json.loads(json.dumps(options, default=_as_list))


def _as_list(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else sorted(value)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: part if name in _ILL_CONDITIONED else _rounded(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, _DECIMALS) if isinstance(value, float) else value


class Comparison(NamedTuple):
    """An image against its baseline. `problem` says why the two cannot be compared."""

    found: Detections
    changes: list[Change]
    problem: str | None = None
    within_noise: int = 0  # further changes, of a kind that noise alone makes
    lacks_edges: bool = False  # the baseline has none to check those against

    @property
    def passed(self) -> bool:
        return not (self.changes or self.problem)


def update_baseline(
    photo: Photo, path: Path, options: dict[str, Any], tolerance: float | None, threads: int | None = None
) -> Detections:
    """Store what the image gives now. With no options or tolerance given, the stored ones are kept."""
    if path.exists() and (not options or tolerance is None):
        stored = Baseline.load(path)
        options, tolerance = options or stored.options, stored.tolerance if tolerance is None else tolerance
    tolerance = TOLERANCE if tolerance is None else tolerance
    _check(options, tolerance)
    find: Callable[[Photo], Detections] = partial(detect, threads=threads, **options)
    found = find(photo)
    wander, edges = wander_of(photo, found, find, tolerance), EdgeSamples.of(photo, options, threads)
    Baseline(found, options, tolerance, _digest(photo), wander, edges.thinned()).save(path)
    return found


def compare_with_baseline(
    photo: Photo, path: Path, options: dict[str, Any], tolerance: float | None, threads: int | None = None
) -> Comparison:
    """Options and a tolerance that are given take the place of the stored ones."""
    height, width = photo.pixels.shape[:2]
    nothing: Detections = Detections.from_shapes([], width=width, height=height, path=photo.path)
    if not path.exists():
        return Comparison(nothing, [], "it has no baseline")
    stored = Baseline.load(path)
    if (stored.found.width, stored.found.height) != (width, height):
        return Comparison(
            nothing, [], f"it is {width} x {height}, and was {stored.found.width} x {stored.found.height}"
        )
    tolerance = stored.tolerance if tolerance is None else tolerance
    _check(options, tolerance)
    find: Callable[[Photo], Detections] = partial(detect, threads=threads, **options or stored.options)
    found = find(photo)
    if _digest(photo) == stored.pixels:  # in the very same pixels, no change is down to noise
        return Comparison(found, compare(stored.found, found, tolerance))
    edges = None
    if stored.edges is not None:
        now = EdgeSamples.of(photo, stored.options, threads, stored.edges.shrink)
        edges = EdgeChanges(stored.edges, now, stored.found.noise or math.inf, tolerance)
    changes, within_noise = changes_between_shots(
        stored.found,
        found,
        tolerance,
        wander_before=stored.wander,
        find_wander_after=partial(wander_of, photo, found, find, tolerance),
        edges=edges,
        same_options=not options or _as_stored(options, path) == _as_stored(stored.options, path),
    )
    return Comparison(found, changes, within_noise=within_noise, lacks_edges=edges is None)


def _digest(photo: Photo) -> str:
    return hashlib.sha256(photo.pixels.data).hexdigest()[:16]
