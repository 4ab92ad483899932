"""The single images in files: one for a photo, one for each page or frame of the others."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edgefit.batch.files import is_video, names_many
from edgefit.errors import ImageError
from edgefit.geometry.detections import FORMAT
from edgefit.io.decoding import count_pages
from edgefit.io.images import Photo, read_image
from edgefit.io.raster import MAX_PIXELS


def image_record(path: str | None, page: int | None) -> dict[str, Any]:
    return {"path": path} if page is None else {"path": path, "page": page}


@dataclass(frozen=True)
class Failure:
    """What a batch gives in place of a result, for an image that cannot be read or measured."""

    path: str | None
    page: int | None
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "image": image_record(self.path, self.page), "error": self.error}


@dataclass(frozen=True)
class Source:
    """One image to work on, in any process or on any machine."""

    path: str | None
    page: int | None = None
    photo: Photo | None = None  # of an array or a video's frame; workers read files themselves
    frame_rate: float | None = None  # of a video
    error: str | None = None  # what is already known to be wrong
    max_pixels: int = MAX_PIXELS
    folder: Path = field(default_factory=Path.cwd)  # that a relative path starts from

    def locate(self, path: str) -> str:
        """A path as the user gave it, in a form that holds in this process."""
        return path if Path.cwd() == self.folder else str(self.folder / path)

    def read(self) -> Photo:
        if self.error is not None:
            raise ImageError(self.error)
        photo = self.photo or read_image(
            self.locate(str(self.path)), page=self.page, max_pixels=self.max_pixels
        )
        return replace(photo, path=self.path, page=self.page)

    def failure(self, error: str) -> Failure:
        return Failure(self.path, self.page, error)


def sources_in(
    files: Iterable[str], page: int | None = None, max_pixels: int = MAX_PIXELS
) -> Iterator[Source]:
    """Every page and frame, or only the one given. What cannot be read gives a source with an `error`."""
    for path in files:
        source = Source(path, max_pixels=max_pixels)
        try:
            if names_many(path):
                cause = "there is no image in it" if os.path.isdir(path) else "no image matches it"
                raise ImageError(f"cannot read {path}: {cause}")
            if is_video(path):
                yield from _frames(source, path, page)
            elif page is not None or (count := count_pages(path)) == 1:
                yield replace(source, page=page)
            else:
                yield from (replace(source, page=number) for number in range(count))
        except ImageError as error:
            yield replace(source, error=str(error))


def _frames(source: Source, path: str, only: int | None) -> Iterator[Source]:
    from edgefit.io.video import read_frames

    for number, (frame, rate) in enumerate(read_frames(path, source.max_pixels)):
        if only is None:
            yield replace(source, page=number, photo=read_image(frame), frame_rate=rate)
        elif number == only:
            yield replace(source, page=number, photo=read_image(frame))
            return
    if only is not None:
        raise ImageError(f"cannot read {path}: there is no frame {only}")
