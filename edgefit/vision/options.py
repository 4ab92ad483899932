"""The options of `detect` and `edges`, checked, with errors that say what was expected."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real

import numpy as np

from edgefit.errors import OptionError
from edgefit.geometry.columns import POLYNOMIAL, TYPE_NAMES
from edgefit.io.images import ImageLike, Photo, read_image

DEFAULT_KINDS = tuple(range(POLYNOMIAL))


def kinds_of(shapes: str | Iterable[str] | None) -> tuple[int, ...]:
    if shapes is None:
        return DEFAULT_KINDS
    given = shapes.split(",") if isinstance(shapes, str) else list(shapes)
    names = [str(name).strip().lower().removesuffix("s") for name in given]
    if not names or not set(names) <= set(TYPE_NAMES):
        raise OptionError(f"shapes must be among {', '.join(TYPE_NAMES)}, not {shapes!r}")
    return tuple(sorted({TYPE_NAMES.index(name) for name in names}))


def check_number(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not (isinstance(value, float | Real) and low <= value <= high and math.isfinite(value)):
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise OptionError(f"{name} must be a number {bounds}, not {value!r}")


def check_count(name: str, value: int, high: float = math.inf) -> None:
    if not isinstance(value, Integral):
        raise OptionError(f"{name} must be a whole number, not {value!r}")
    check_number(name, value, 1, high)


def require_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise OptionError(f"{name} must be above zero, not {value}")


def check_sensitivity(sensitivity: float) -> None:
    check_number("sensitivity", sensitivity, 0.01, 10)


def radius_range(radius: Sequence[float | None]) -> tuple[float, float]:
    try:
        low, high = radius
        bounds = float(low or 0), math.inf if high is None else float(high)
    except (TypeError, ValueError):
        bounds = math.nan, math.nan
    if not 0 <= bounds[0] <= bounds[1]:
        raise OptionError(f"radius must be (low, high) with 0 <= low <= high, not {radius!r}")
    return bounds


def window_of(region: Sequence[float] | None, photo: Photo) -> tuple[slice, slice]:
    """The rows and columns of a region (x, y, width, height)."""
    height, width = photo.pixels.shape[:2]
    if region is None:
        return slice(0, height), slice(0, width)
    try:
        x, y, across, down = (round(float(value)) for value in region)
    except (TypeError, ValueError, OverflowError):
        raise OptionError(f"region must be (x, y, width, height), not {region!r}") from None
    rows, columns = slice(max(y, 0), min(y + down, height)), slice(max(x, 0), min(x + across, width))
    if rows.start >= rows.stop or columns.start >= columns.stop:
        raise OptionError(f"the region {tuple(region)} has no pixel of the {width} x {height} image")
    return rows, columns


def mask_of(mask: "ImageLike | None", photo: Photo) -> np.ndarray | None:
    """True where the mask, an image of the photo's size, is neither black nor transparent."""
    if mask is None:
        return None
    image = read_image(mask)
    (height, width), (mask_height, mask_width) = photo.pixels.shape[:2], image.pixels.shape[:2]
    if (height, width) != (mask_height, mask_width):
        raise OptionError(f"the mask is {mask_width} x {mask_height}, but the image is {width} x {height}")
    allowed = np.atleast_3d(image.pixels).max(axis=2) != 0
    return allowed if image.alpha is None else allowed & (image.alpha > 0)
