"""Pixels of any supported type behind one compiled type, so that no kernel is compiled twice."""

from typing import NamedTuple

import numpy as np

from edgefit.kernels.compiler import Array, float32, inline, unsigned


class Planes(NamedTuple):
    """One of the three flat arrays holds the pixels.

    Peaks are sought in whole planes, one after the other; refinement reads interleaved blue, green and red.
    """

    uint8: Array
    uint16: Array
    float32: Array
    decoding: Array  # the light for each integer grey level; empty where they are linear
    channels: int
    height: int
    width: int


def _read_only(array: Array) -> Array:
    view = array.reshape(-1)
    view.flags.writeable = False
    return view


_EMPTY = {np.dtype(dtype): _read_only(np.empty(0, dtype)) for dtype in (np.uint8, np.uint16, np.float32)}


def planes_of(pixels: Array, height: int, width: int, decoding: Array | None = None) -> Planes:
    uint8, uint16, float32 = (_EMPTY | {pixels.dtype: _read_only(np.ascontiguousarray(pixels))}).values()
    table = _EMPTY[np.dtype(np.float32)] if decoding is None else _read_only(decoding)
    return Planes(uint8, uint16, float32, table, pixels.size // (height * width), height, width)


def plane(planes: Planes, channel: int) -> Array:
    """One of the whole planes in which peaks are sought, as rows and columns."""
    return max(planes[:3], key=len).reshape(-1, planes.height, planes.width)[channel]


@inline
def pixel(planes: Planes, index: int) -> float:
    at = unsigned(index)
    if len(planes.uint8):
        return float32(planes.uint8[at])
    if len(planes.uint16):
        return float32(planes.uint16[at])
    return planes.float32[at]


@inline
def light(planes: Planes, index: int) -> float:
    value = pixel(planes, index)
    return planes.decoding[unsigned(value)] if len(planes.decoding) else value
