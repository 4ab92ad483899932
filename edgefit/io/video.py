"""Frames from a video file, and into one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from edgefit.errors import FileError, ImageError
from edgefit.io.files import PathLike, atomic_path
from edgefit.io.raster import check_size, silenced_opencv

_USUAL_RATE = 25.0  # frames a second, where the file does not say
# A header's duration is often an estimate, or that of the sound; a video that ends sooner than this is cut.
_LEAST_SHARE, _SLACK_FRAMES = 0.95, 2


@contextmanager
def _capture(path: PathLike) -> Iterator[cv2.VideoCapture]:
    if not Path(path).is_file():
        raise ImageError(f"cannot read {path}: No such file")
    with silenced_opencv():
        capture = cv2.VideoCapture(str(Path(path).absolute()), cv2.CAP_FFMPEG)  # absolute, so never a URL
    try:
        yield capture
    finally:
        capture.release()


def read_frames(path: str, max_pixels: int) -> Iterator[tuple[np.ndarray, float]]:
    """Each BGR frame, with the frame rate. A cut-off video raises after its last good frame."""
    if path != path.encode(errors="replace").decode():
        raise ImageError(f"cannot read {path}: a video's name must be valid Unicode")
    with _capture(path) as capture:
        width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_size(int(width), int(height), max_pixels)
        rate = max(capture.get(cv2.CAP_PROP_FPS), 0) or _USUAL_RATE
        count, reached = 0, 0.0
        while (frame := capture.read()[1]) is not None:
            count += 1
            reached = max(count, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 * rate)  # the rate may vary
            yield frame, rate
        if count == 0:
            raise ImageError(f"cannot read {path}: it is not a video in a known format, or is damaged")
        promised = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        if reached + _SLACK_FRAMES < _LEAST_SHARE * promised:
            raise ImageError(f"cannot read {path}: it is cut off after {count} of {promised:.0f} frames")


@contextmanager
def video_writer(
    path: PathLike, size: tuple[int, int], rate: float
) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that adds a BGR frame of (width, height). The file appears when the block ends."""
    pad_x, pad_y = size[0] % 2, size[1] % 2  # the codec would cut off an odd row or column
    count = 0

    def add(frame: np.ndarray) -> None:
        nonlocal count
        writer.write(cv2.copyMakeBorder(frame, 0, pad_y, 0, pad_x, cv2.BORDER_REPLICATE))
        count += 1

    with atomic_path(path) as temporary:
        temporary.touch()  # OpenCV would not say why it cannot write here
        with silenced_opencv():
            codec, even_size = cv2.VideoWriter.fourcc(*"mp4v"), (size[0] + pad_x, size[1] + pad_y)
            writer = cv2.VideoWriter(str(temporary), cv2.CAP_FFMPEG, codec, rate, even_size)
        if not writer.isOpened():
            raise FileError(f"cannot write {path}: a video's name must end in .mp4, .avi, .mov or .mkv")
        try:
            yield add
        finally:
            writer.release()
        with _capture(temporary) as written:  # OpenCV reports no error in writing
            if written.get(cv2.CAP_PROP_FRAME_COUNT) < count - 1:
                raise FileError(f"cannot write {path}: frames were lost; the disk may be full")
