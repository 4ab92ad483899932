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
from edgefit.metrology.steadiness import LOST, Wander, beyond_noise, wander_of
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

    def save(self, path: Path) -> None:
        """A line for each shape, so that a diff shows which of them changed."""
        options = dict(self.options)
        if "mask" in options:
            options["mask"] = Path(os.path.relpath(options["mask"], path.parent)).as_posix()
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
        write_text(path, f'{{\n{head}  "shapes": [\n{shapes}\n  ]\n}}\n', inputs=[self.found.path])

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            document = json.loads(path.read_bytes())
            found: Detections = Detections.from_dict(document)
            options = dict(document["options"])
            _check(options, document["tolerance"])
            moves = {shape["id"]: shape["wander"] for shape in document["shapes"] if "wander" in shape}
            wander = {id: LOST if move == "lost" else float(move) for id, move in moves.items()}
        except KeyError as error:
            raise FileError(f"cannot read the baseline {path}: it has no {error}") from error
        except (OSError, TypeError, ValueError, FileError) as error:
            raise FileError(
                f"cannot read the baseline {path}: {getattr(error, 'strerror', error)}"
            ) from error
        if "mask" in options:
            options["mask"] = os.path.abspath(path.parent / options["mask"])
        return cls(found, options, document["tolerance"], document.get("pixels", ""), wander)


def _check(options: dict[str, Any], tolerance: float) -> None:
    if unknown := [name for name in options if name not in DETECT_OPTIONS]:
        raise OptionError(f"{unknown[0]} is not among the options {', '.join(DETECT_OPTIONS)}")
    if not isinstance(options.get("mask", ""), str | os.PathLike):
        raise OptionError("a baseline stores its mask as a path, so the mask must be a file")
    if not 0 < tolerance < math.inf:
        raise OptionError(f"the tolerance must be a number above zero, not {tolerance}")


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
    Baseline(found, options, tolerance, _digest(photo), wander_of(photo, found, find, tolerance)).save(path)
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
    changes = compare(stored.found, found, tolerance, significance=0)
    real = changes and beyond_noise(changes, stored.wander, wander_of(photo, found, find, tolerance))
    return Comparison(found, real, within_noise=len(changes) - len(real))


def _digest(photo: Photo) -> str:
    return hashlib.sha256(photo.pixels.data).hexdigest()[:16]
