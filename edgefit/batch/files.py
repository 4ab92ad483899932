"""The image files that a list of files, folders and globs means."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from edgefit.errors import FileError
from edgefit.io.files import PathLike, is_own_picture

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".mts")
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".avif"),
    *(".heic", ".heif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm"),
)


def is_video(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES)


def is_image_or_video(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES)


def names_many(argument: str) -> bool:
    """Whether this is a folder or a glob. A file that exists is no glob, even with brackets in its name."""
    return os.path.isdir(argument) or (glob.escape(argument) != argument and not os.path.lexists(argument))


def files_under(argument: str) -> list[str]:
    """All but the hidden files in a folder and its subfolders, or that a glob matches; 2 comes before 10."""
    matches = [argument] if os.path.isdir(argument) else glob.glob(argument, recursive=True)
    found = {path for match in matches for path in (_walk(match) if os.path.isdir(match) else [match])}
    return sorted(map(os.path.normpath, found), key=_natural_order)


def _walk(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise FileError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (os.path.join(parent, name) for name in names if not name.startswith("."))


def _natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.casefold()) + "\0" + path


def images_in(argument: str) -> list[str]:
    """The images and videos of a folder or a glob, less edgefit's own pictures."""
    return [path for path in files_under(argument) if is_image_or_video(path) and not is_own_picture(path)]


def find_images(arguments: Iterable[PathLike]) -> list[str]:
    """Each image once. A folder or glob with none stays in the list, to be reported in its turn.

    Among several files, edgefit's own pictures are left out too, since a shell may have expanded a glob.
    """
    names = list(map(os.fsdecode, arguments))
    files: dict[str, str] = {}
    for name in names:
        if names_many(name):
            found = images_in(name) or [name]
        else:
            found = [] if len(names) > 1 and is_own_picture(name) else [name]
        for path in found:
            files.setdefault(os.path.abspath(path), path)
    if not files:
        raise FileError("there is nothing to do: all of these files are edgefit's own pictures")
    return list(files.values())


def common_folder(files: Iterable[str]) -> Path | None:
    """None for files on several drives."""
    try:
        return Path(os.path.commonpath({os.path.dirname(os.path.abspath(path)) for path in files}))
    except ValueError:
        return None
