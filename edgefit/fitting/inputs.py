"""Checks of what users pass to a fit."""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError, OptionError
from edgefit.text import counted

RESIDUALS = ("perpendicular", "vertical")
ROUNDING = 2e-15  # the relative error of a float64 after a few operations
_LARGEST = 1e100
_RESOLUTIONS = {np.dtype(kind): float(np.finfo(kind).eps) / 2 for kind in (np.float16, np.float32)}


def as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """An array of real numbers, of the type it came in."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise FitError(f"{name} must be an array of numbers, with rows of one length") from error
    if array.dtype.kind not in "fiub":
        raise FitError(f"{name} must be real numbers, not {array.dtype.name}")
    return array


def check_finite(array: np.ndarray, name: str) -> None:
    """Finite, and of a size whose squares are finite too."""
    largest = max(float(array.max(initial=0)), -float(array.min(initial=0)))
    if not math.isfinite(largest):
        rows = np.flatnonzero(~np.isfinite(array).reshape(len(array), -1).all(axis=1))
        more = f", as in {counted(len(rows) - 1, 'more row')}" if len(rows) > 1 else ""
        raise FitError(f"{name}[{rows[0]}] is {array[rows[0]].tolist()}: NaN or infinite{more}")
    if largest and not 1 / _LARGEST < largest < _LARGEST:
        limits = f"{1 / _LARGEST:g} to {_LARGEST:g}"
        raise FitError(
            f"the largest value in {name} is {largest:.3g}; use a unit that brings it within {limits}"
        )


def as_vector(values: ArrayLike, name: str, length: int | None = None) -> np.ndarray:
    """Finite float64 values in one dimension. A single column will do."""
    array = as_numbers(values, name)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise FitError(f"{name} must have the shape (N,), not {array.shape}")
    if length is not None and len(array) != length:
        raise FitError(f"{name} must have {counted(length, 'value')}, one a row, not {len(array):,}")
    check_finite(array, name)
    return np.ascontiguousarray(array, np.float64).ravel()


def as_points(points: ArrayLike, dimensions: int) -> np.ndarray:
    """(N, dimensions), in the type they came in, and not yet known to be finite."""
    array = as_numbers(points, "points")
    if array.shape[1:] == (dimensions,):
        return array
    if array.shape[1:] == (1, dimensions) or array.size == 0:
        return array.reshape(-1, dimensions)
    hint = "; they may need transposing" if array.shape[:1] == (dimensions,) and array.ndim == 2 else ""
    raise FitError(f"points must have the shape (N, {dimensions}), not {array.shape}{hint}")


def finite_copy(points: np.ndarray) -> np.ndarray:
    """A float64 copy whose columns are contiguous."""
    check_finite(points, "points")
    return np.array(points, np.float64, order="F")


def resolution_of(array: np.ndarray) -> float:
    """The relative rounding error of numbers of this type."""
    return _RESOLUTIONS.get(array.dtype, ROUNDING)


def rounding_of(array: np.ndarray) -> float:
    """The rounding error of a typical value, which a few wild ones do not sway."""
    some = abs(array[:: len(array) // 100 + 1].astype(float))
    return resolution_of(array) * float(np.sort(some, axis=None)[some.size * 5 // 8])


def extent_of(points: np.ndarray) -> float:
    """The longest side of the box around the points."""
    return max(float(column.max()) - float(column.min()) for column in points.T)


def as_weights(weights: ArrayLike | None, length: int) -> np.ndarray | None:
    """Relative inverse variances, in an array of our own."""
    if weights is None:
        return None
    vector = as_vector(weights, "weights", length).copy()
    if (vector < 0).any():
        raise FitError(f"weights[{vector.argmin()}] is {vector.min():g}, but weights cannot be negative")
    return vector


def usable_count(length: int, weights: np.ndarray | None) -> int:
    return length if weights is None else int(np.count_nonzero(weights > 0))


def check_count(count: int, needed: int, model: str, weights: np.ndarray | None) -> None:
    if count < needed:
        which = "" if weights is None else " with a weight above 0"
        raise FitError(f"{model} needs at least {counted(needed, 'point')}{which}, but got {count}")


def check_choice(option: str, value: object, choices: Collection[str], hint: str = "") -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{option} must be one of {', '.join(choices)}, not {value!r}{hint}")


def check_whole(option: str, value: object, least: int = 0) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise OptionError(f"{option} must be a whole number, {least} or more, not {value!r}")
