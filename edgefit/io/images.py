"""Images from paths, Pillow and arrays, in the few layouts that the kernels accept."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, Union

import cv2
import numpy as np

from edgefit.errors import ImageError
from edgefit.io.raster import MAX_PIXELS, Raster, check_size

if TYPE_CHECKING:
    from PIL.Image import Image

ImageLike: TypeAlias = Union[str, os.PathLike[str], np.ndarray, "Image", "Photo"]

# The ends of float32 and float64, which many programs write for a missing value.
_NO_DATA_32, _NO_DATA_64 = 1e38, 1e308
# Levels that lie this many spans from zero would waste 4 of float32's 24 bits, so they are shifted to zero.
_FAR_FROM_ZERO = 16
# Sums of squared levels stay well inside float32 for spans between these; others are scaled to 1.
_SMALLEST_SPAN, _LARGEST_SPAN = 2.0**-20, 2.0**33


@dataclass(frozen=True)
class Photo:
    """An upright image at full depth."""

    pixels: np.ndarray  # C-contiguous uint8, uint16 or finite float32; (H, W), or (H, W, 3) in BGR order
    alpha: np.ndarray | None = None  # (H, W) float32 in 0 to 1; None where all is opaque
    valid: np.ndarray | None = None  # (H, W) bool, False at NaN or infinite pixels; None where all is valid
    path: str | None = None
    camera_srgb: bool = False  # the metadata says that this is a camera's sRGB photo
    page: int | None = None  # of a multi-page file or a video, counted from 0


def read_image(
    image: ImageLike, *, rgb: bool = False, max_pixels: int = MAX_PIXELS, page: int | None = None
) -> Photo:
    """Read a path, a Pillow image or an array. The input is never modified, but may be shared.

    `rgb` says that an array's channels are RGB(A), not BGR(A). `page` picks one image of a multi-page
    file, counted from 0. Three equal channels become one.
    """
    if isinstance(image, Photo):
        return image
    if isinstance(image, np.ndarray):
        return _to_photo(_from_array(image, rgb, max_pixels))

    from PIL.Image import Image

    from edgefit.io import decoding

    if isinstance(image, str | os.PathLike):
        path = os.fsdecode(image)
        return _to_photo(decoding.decode_file(path, page, max_pixels), path, page)
    if isinstance(image, Image):
        return _to_photo(decoding.decode_pillow_image(image, max_pixels))
    if image is None:
        raise ImageError("the image is None, which is what cv2.imread returns for a file it cannot read")
    if hasattr(image, "__array__"):
        return read_image(np.asarray(image), rgb=rgb, max_pixels=max_pixels)
    raise ImageError(f"an image is a path, a Pillow image or an array, not {type(image).__name__}")


def _from_array(array: np.ndarray, rgb: bool, max_pixels: int) -> Raster:
    if array.dtype.kind not in "buif":
        raise ImageError(f"an image holds bool, integer or float values, not {array.dtype}")
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))):
        raise ImageError(f"an image has the shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    if array.size == 0:
        raise ImageError(f"the image is empty: its shape is {array.shape}")
    check_size(array.shape[1], array.shape[0], max_pixels)
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(np.float64), np.nan)
    return Raster(np.asarray(array), rgb=rgb)


def _to_photo(raster: Raster, path: str | None = None, page: int | None = None) -> Photo:
    samples, alpha, valid = raster.samples, None, None
    if samples.ndim == 3:
        if samples.shape[2] in (2, 4):
            samples, alpha = samples[..., :-1], _opacity(samples[..., -1])
        samples = _one_if_equal(samples)
    if samples.dtype.kind == "f":
        samples, valid = _float_levels(samples)
    else:
        samples = _integer_levels(samples)
    if samples.ndim == 3 and (raster.rgb or not samples.flags.c_contiguous):
        # Plane by plane, since NumPy is slow over an innermost axis of three.
        samples = np.stack([samples[..., channel] for channel in ((2, 1, 0) if raster.rgb else (0, 1, 2))], 2)
    if not samples.flags.carray:
        samples = samples.copy()
    return Photo(samples, alpha, valid, path, raster.camera_srgb, page)


def _one_if_equal(samples: np.ndarray) -> np.ndarray:
    """One channel, if all are equal. A sparse look settles it for nearly every colour image."""
    sparse = samples[::32, ::32]
    if not (sparse == sparse[..., :1]).all():
        return samples
    first = samples[..., 0]
    if samples.shape[2] == 3 and samples.dtype in (np.uint8, np.uint16):  # OpenCV is ten times as quick
        first, second, third = cv2.split(samples)
        return (
            samples
            if cv2.norm(first, second, cv2.NORM_INF) or cv2.norm(first, third, cv2.NORM_INF)
            else first
        )
    return (
        first if all(np.array_equal(first, samples[..., k]) for k in range(1, samples.shape[2])) else samples
    )


def _opacity(channel: np.ndarray) -> np.ndarray | None:
    """The highest alpha counts as opaque, since the type does not tell whether that is 1, 255 or 4095."""
    highest = channel.max()
    if highest > 0 and channel.min() == highest:
        return None
    alpha = np.nan_to_num(channel.astype(np.float32, order="C"), copy=False).clip(min=0)
    return alpha / (alpha.max() or np.float32(1))


def _integer_levels(samples: np.ndarray) -> np.ndarray:
    """The same steps between levels, in the narrowest layout that holds them."""
    if samples.dtype in (np.uint8, np.uint16):
        return samples
    if samples.dtype == np.bool_:
        return samples.astype(np.uint8) * np.uint8(255)
    low, high = int(samples.min()), int(samples.max())
    if low < 0 or high > 65535:
        samples = samples.astype(np.uint64) - np.uint64(low % 2**64)  # exact, by wrapping around
        high -= low
    if high > 65535:
        return _float_levels(samples.astype(np.float32))[0]
    return samples.astype(np.uint8 if high <= 255 else np.uint16)


def _float_levels(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Finite float32 levels that keep the detail, and which pixels had a value."""
    valid = None
    low, high = float(samples.min()), float(samples.max())
    no_data = _NO_DATA_32 if samples.itemsize <= 4 else _NO_DATA_64
    if not -no_data < low <= high < no_data:
        finite = np.abs(samples) < np.float64(no_data)
        valid = np.ascontiguousarray(finite if finite.ndim == 2 else finite.all(axis=2))
        known = samples[finite]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        samples = np.where(finite, samples, low)
    span = high - low
    if min(abs(low), abs(high)) > _FAR_FROM_ZERO * span:
        samples = samples - low
    if span > 0 and not _SMALLEST_SPAN <= span <= _LARGEST_SPAN:
        samples = samples / np.float64(span)
    return samples.astype(np.float32, copy=False), valid
