"""What every decoder returns, and the checks that all of them make."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from edgefit.errors import ImageError

MAX_PIXELS = 256_000_000


class Raster(NamedTuple):
    """Upright samples of any type: (H, W), or (H, W, C) with alpha last where C is 2 or 4."""

    samples: np.ndarray
    rgb: bool = False  # otherwise BGR
    camera_srgb: bool = False


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise ImageError(
            f"{width} x {height} is more than the limit of {max_pixels:,} pixels; "
            "max_pixels (--max-pixels) raises it"
        )


def choose_page(page: int | None, count: int) -> int:
    """The page to read. A file of several pages is never silently cut to its first."""
    if page is None and count > 1:
        raise ImageError(
            f"it has {count} pages; choose one with page= (--page), or read all with edgefit.detect_many"
        )
    if page is not None and not 0 <= page < count:
        raise ImageError(f"there is no page {page}: it has {count}, counted from 0")
    return page or 0


def turn_upright(samples: np.ndarray, orientation: object) -> np.ndarray:
    """Apply an EXIF orientation, 1 to 8. Any other value means upright."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return samples


def is_camera_srgb(*, camera: object, colour_space: object, profile: bytes | None) -> bool:
    """Whether EXIF names a camera, and the colour profile, or else EXIF, names the sRGB tone curve."""
    if not camera:
        return False
    if profile:
        names = profile.replace(b"\0", b"")  # descriptions are ASCII or UTF-16
        # Phones save Display P3, which has the tone curve of sRGB.
        return (b"sRGB" in names or b"Display P3" in names) and b"linear" not in names.lower()
    return colour_space == 1  # EXIF's code for sRGB


@contextmanager
def silenced_opencv() -> Iterator[None]:
    """OpenCV and its FFmpeg would print what our errors say."""
    import cv2

    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    logging: Any = getattr(cv2.utils, "logging", cv2)  # where OpenCV 5 and 4 have it
    level = logging.setLogLevel(0)
    try:
        yield
    finally:
        if level:  # else another thread had silenced it, and restores it
            logging.setLogLevel(level)
