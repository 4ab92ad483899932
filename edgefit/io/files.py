"""Writing files whole or not at all, and never over an input."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from edgefit.errors import FileError

if TYPE_CHECKING:
    import numpy as np

PathLike: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = Iterable[PathLike | None]

OUTPUT_MARK = ".edgefit"  # in the name of everything that is written beside an image
_SIGNATURE = b"Drawn by edgefit"
_TEMPORARY = ".edgefit-unfinished-"


def check_not_input(path: PathLike, inputs: Inputs) -> None:
    """Refuse an output that is one of the inputs, under any name or link."""
    for source in filter(None, inputs):
        with suppress(OSError):  # one of the two does not exist
            if Path(path).samefile(source):
                raise FileError(f"cannot write {path}: it is an input")


@contextmanager
def explaining_write_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def atomic_path(path: PathLike, *, inputs: Inputs = ()) -> Iterator[Path]:
    """Give a hidden path to write to, which takes the place of `path` if the block succeeds.

    It has the same suffix, for libraries that choose the format by it. Missing folders are made.
    """
    check_not_input(path, inputs)
    with explaining_write_errors(path):
        if Path(path).is_dir():
            raise FileError(f"cannot write {path}: it is a folder")
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # a pipe or a device, which must not be replaced
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f"{_TEMPORARY}{os.urandom(6).hex()}{target.suffix}")
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def write_bytes(path: PathLike, data: bytes, *, inputs: Inputs = ()) -> None:
    with atomic_path(path, inputs=inputs) as temporary:
        temporary.write_bytes(data)


def write_text(path: PathLike, text: str, *, inputs: Inputs = ()) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"), inputs=inputs)


def write_image(path: PathLike, pixels: "np.ndarray", *, inputs: Inputs = ()) -> None:
    """Save an overlay, grey or BGR, in the format that the suffix names."""
    import cv2

    suffix = Path(path).suffix
    if not (suffix.isascii() and cv2.haveImageWriter(f"image{suffix}")):
        raise FileError(f"cannot write {path}: its suffix names no picture format; use .png or .jpg")
    encoded, data = cv2.imencode(suffix, pixels)
    if not encoded:
        raise FileError(f"cannot write {path}: the picture does not fit this format; use .png")
    write_bytes(path, _signed(data.tobytes()), inputs=inputs)


def _signed(picture: bytes) -> bytes:
    """A PNG or JPEG with a note in its header, by which batches know it under any name."""
    if picture.startswith(b"\x89PNG"):
        chunk, after_header = b"tEXtComment\0" + _SIGNATURE, 33
        note = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    elif picture.startswith(b"\xff\xd8"):
        note = b"\xff\xfe" + (len(_SIGNATURE) + 2).to_bytes(2) + _SIGNATURE
        after_header = 4 + int.from_bytes(picture[4:6])
    else:
        return picture
    return picture[:after_header] + note + picture[after_header:]


def is_own_picture(path: PathLike) -> bool:
    """Whether edgefit drew this file, going by its name or its header."""
    if OUTPUT_MARK + "." in Path(path).name:
        return True
    with suppress(OSError), Path(path).open("rb") as stream:
        return _SIGNATURE in stream.read(128)
    return False


def remove_leftovers(folder: Path, before: float, prefix: str = _TEMPORARY) -> None:
    """Delete the working files of runs that were killed before this time."""
    for path in folder.glob(f"{prefix}*"):
        with suppress(OSError):
            if path.stat().st_mtime < before:
                path.unlink()
