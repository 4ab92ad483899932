"""Photos of flat parts whose geometry is known exactly.

    part = polygon([(20, 20), (300, 30), (290, 200), (30, 190)]) - disc((150, 110), 30.4)
    image = render(part, (320, 240), Camera(blur=1.0, noise=2.0), seed=1)
    part.shapes  # the true lines, circles and ellipses, as records of the result document

A part is a signed distance, negative inside. The camera finds how much of each cell of a finer grid the
part covers and blurs that, so corners, thin walls and curved edges look as they do through a lens. Nothing
here uses edgefit's own edge model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Field = Callable[[np.ndarray], np.ndarray]  # of positions x + iy
Warp = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
Record = dict[str, Any]
Point = Sequence[float]

_CELLS = 5  # per pixel, each way; odd, so that one cell lies on the pixel's centre


@dataclass(frozen=True)
class Part:
    """A region of the plane. `a - b` cuts a hole and `a | b` joins; both keep all `shapes` whole."""

    distance: Field
    shapes: tuple[Record, ...] = ()

    def __or__(self, other: "Part") -> "Part":
        return Part(lambda z: np.minimum(self.distance(z), other.distance(z)), self.shapes + other.shapes)

    def __sub__(self, other: "Part") -> "Part":
        return Part(lambda z: np.maximum(self.distance(z), -other.distance(z)), self.shapes + other.shapes)

    def moved(self, shift: Point = (0, 0), turn_deg: float = 0.0, about: Point = (0, 0)) -> "Part":
        """Turned from +x towards +y about a point, then shifted."""
        turn, pivot, step = _direction(turn_deg), complex(*about), complex(*shift)

        def move(shape: Record) -> Record:
            points = {key: complex(*shape[key]) for key in ("start", "end", "center") if key in shape}
            moved = shape | {key: _xy((z - pivot) * turn + pivot + step) for key, z in points.items()}
            if shape["type"] == "ellipse":
                moved["angle_deg"] = (shape["angle_deg"] + turn_deg) % 180
            elif shape["type"] == "circle" and shape["sweep_deg"] < 360:
                moved["start_deg"] = (shape["start_deg"] + turn_deg) % 360
            return moved

        return Part(lambda z: self.distance((z - step - pivot) / turn + pivot), tuple(map(move, self.shapes)))


def _direction(angle_deg: float) -> complex:
    return complex(np.exp(1j * np.radians(angle_deg)))


def _xy(z: complex) -> list[float]:
    return [float(z.real), float(z.imag)]


def _line(start: complex, end: complex) -> Record:
    return {"type": "line", "start": _xy(start), "end": _xy(end)}


def _arc(center: complex, radius: float, start_deg: float = 0.0, sweep_deg: float = 360.0) -> Record:
    extent = {"start_deg": start_deg % 360, "sweep_deg": sweep_deg}
    return {"type": "circle", "center": _xy(center), "radius": radius, **extent}


def _segment_distance(z: np.ndarray, start: complex, end: complex) -> np.ndarray:
    along = np.clip(((z - start) / (end - start)).real, 0, 1)
    return np.abs(z - start - along * (end - start))


def disc(center: Point, radius: float) -> Part:
    return Part(lambda z: np.abs(z - complex(*center)) - radius, (_arc(complex(*center), radius),))


def ring(center: Point, outer_radius: float, inner_radius: float) -> Part:
    return disc(center, outer_radius) - disc(center, inner_radius)


def ellipse(center: Point, semi_axes: Point, angle_deg: float = 0.0) -> Part:
    major, minor = semi_axes

    def distance(z: np.ndarray) -> np.ndarray:
        # The level over its gradient: exact on the outline, and right to first order beside it.
        level = np.hypot(z.real / major, z.imag / minor)
        gradient = np.hypot(z.real / major**2, z.imag / minor**2)
        return (level - 1) * np.divide(level, gradient, out=np.full_like(level, minor), where=gradient > 0)

    shape = {"type": "ellipse", "center": [0, 0], "semi_axes": [major, minor], "angle_deg": 0.0}
    return Part(distance, (shape | {"start_deg": 0.0, "sweep_deg": 360.0},)).moved(center, angle_deg)


def polygon(corners: ArrayLike) -> Part:
    """Any simple polygon, convex or not."""
    points = [complex(x, y) for x, y in np.asarray(corners, float)]
    sides = list(zip(points, points[1:] + points[:1], strict=True))

    def distance(z: np.ndarray) -> np.ndarray:
        nearest, inside = np.full(z.shape, np.inf), np.zeros(z.shape, bool)
        for start, end in sides:
            nearest = np.minimum(nearest, _segment_distance(z, start, end))
            spans = (start.imag > z.imag) != (end.imag > z.imag)
            inside ^= spans & ((((z - start) / (end - start)).imag > 0) == (end.imag > start.imag))
        return np.where(inside, -nearest, nearest)

    return Part(distance, tuple(_line(*side) for side in sides))


def slot(start: Point, end: Point, radius: float) -> Part:
    """Two half circles about `start` and `end`, and the lines between them."""
    first, last = complex(*start), complex(*end)
    side = 1j * radius * (last - first) / abs(last - first)
    side_deg = float(np.angle(side, deg=True))
    lines = _line(first - side, last - side), _line(last + side, first + side)
    arcs = _arc(first, radius, side_deg, 180), _arc(last, radius, side_deg + 180, 180)
    return Part(lambda z: _segment_distance(z, first, last) - radius, lines + arcs)


def rectangle(center: Point, size: Point, angle_deg: float = 0.0, corner_radius: float = 0.0) -> Part:
    core = complex(*size) / 2 - corner_radius * (1 + 1j)  # the centre of one corner's arc

    def distance(z: np.ndarray) -> np.ndarray:
        dx, dy = np.abs(z.real) - core.real, np.abs(z.imag) - core.imag
        return np.hypot(dx.clip(min=0), dy.clip(min=0)) + np.maximum(dx, dy).clip(max=0) - corner_radius

    centers = [core, -core.conjugate(), -core, core.conjugate()]
    shapes = []
    for quarter, corner in enumerate(centers):
        outward = corner_radius * 1j**quarter
        shapes.append(_line(centers[quarter - 1] + outward, corner + outward))
        if corner_radius:
            shapes.append(_arc(corner, corner_radius, 90 * quarter, 90))
    return Part(distance, tuple(shapes)).moved(center, angle_deg)


def below_curve(height: Field) -> Part:
    """Everything below y = height(x), such as a parabola. It lists no shapes."""

    def distance(z: np.ndarray) -> np.ndarray:
        slope = height(z.real + 0.5) - height(z.real - 0.5)
        return (height(z.real) - z.imag) / np.hypot(1, slope)

    return Part(distance)


@dataclass(frozen=True)
class Camera:
    """Levels and noise are on a scale of 0 to 255, whatever the `dtype`. A level may be a BGR triple."""

    blur: float = 1.0  # standard deviation of the lens and the pixel together, px; at least 0.3
    noise: float = 1.0  # standard deviation
    background: float | Sequence[float] = 200.0
    foreground: float | Sequence[float] = 50.0
    shading: float = 0.0  # the share of the light that is lost from the left side to the right
    defocus: float = 0.0  # radius of a further, disc-shaped blur, px
    srgb: bool = False
    dtype: DTypeLike = np.uint8  # integers use their whole range, floats 0 to 1
    warp: Warp | None = None  # from pixel coordinates x, y to the part's: a scale, a tilt, a lens


def coverage(part: Part, size: tuple[int, int], camera: Camera) -> np.ndarray:
    """The blurred share, 0 to 1, that the part has of each pixel of a (width, height) image."""
    margin = int(np.ceil(4 * camera.blur + camera.defocus)) + 1
    fine = _cell_coverage(part, size, margin, camera.warp)
    if camera.defocus:
        reach = camera.defocus * _CELLS
        offsets = np.arange(-np.ceil(reach), np.ceil(reach) + 1)
        aperture = np.clip(reach + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1)
        fine = cv2.filter2D(fine, -1, aperture / aperture.sum())
    sigma = np.sqrt((camera.blur * _CELLS) ** 2 - 1 / 12)  # a cell's own width is part of the blur
    weights = cv2.getGaussianKernel(2 * int(np.ceil(4 * sigma)) + 1, sigma, cv2.CV_32F)
    centers = slice(margin * _CELLS + _CELLS // 2, -margin * _CELLS, _CELLS)
    columns = np.ascontiguousarray(cv2.filter2D(fine, -1, weights.T)[:, centers])
    return cv2.filter2D(columns, -1, weights)[centers]


def _cell_coverage(part: Part, size: tuple[int, int], margin: int, warp: Warp | None) -> np.ndarray:
    """The covered share of each cell. Only pixels near the outline are evaluated cell by cell."""

    def distance(z: np.ndarray) -> np.ndarray:
        if warp is None:
            return part.distance(z)
        x, y = warp(z.real, z.imag)
        return part.distance(x + 1j * y)

    columns, rows = (np.arange(-margin, extent + margin) for extent in size)
    pixels = columns + 1j * rows[:, None]
    coarse = distance(pixels)
    slope = np.hypot(*np.gradient(coarse))  # the part's units per pixel
    near = np.abs(coarse) < 1.5 * cv2.dilate(slope, np.ones((5, 5), np.uint8))

    offsets = (np.arange(_CELLS) - _CELLS // 2) / _CELLS
    cells = pixels[near][:, None, None] + offsets + 1j * offsets[:, None]
    inside = -distance(cells)
    # The change of distance across a cell, along x and y.
    across = [np.abs(distance(cells + step / _CELLS) + inside) / 1e-3 for step in (1e-3, 1e-3j)]
    fine = np.empty((len(rows), _CELLS, len(columns), _CELLS), np.float32)
    fine[:] = (coarse < 0)[:, None, :, None]
    fine.transpose(0, 2, 1, 3)[near] = _square_share(inside, np.maximum(*across), np.minimum(*across))
    return fine.reshape(len(rows) * _CELLS, -1)


def _square_share(depth: np.ndarray, wide: np.ndarray, narrow: np.ndarray) -> np.ndarray:
    """The share of a square behind a straight edge: the distribution of a sum of two uniform variables."""
    wide = wide + 1e-9
    narrow = np.maximum(narrow, 1e-4 * wide)
    depth = np.clip(depth, -wide, wide)
    ramps = (i * j * (depth + (i * wide + j * narrow) / 2).clip(min=0) ** 2 for i in (1, -1) for j in (1, -1))
    return sum(ramps) / (2 * wide * narrow)


def render(part: Part, size: tuple[int, int], camera: Camera | None = None, seed: int = 0) -> np.ndarray:
    """A photo of (width, height) pixels: grey, or BGR if one of the camera's levels is a triple."""
    camera = camera or Camera()
    background, foreground = np.asarray(camera.background), np.asarray(camera.foreground)
    levels = background + (foreground - background) * coverage(part, size, camera)[..., None]
    levels = levels * np.linspace(1, 1 - camera.shading, size[0])[:, None]
    levels = (levels + np.random.default_rng(seed).normal(0, camera.noise, levels.shape)) / 255
    if levels.shape[2] == 1:
        levels = levels[..., 0]
    if camera.srgb:
        levels = np.where(levels < 0.0031308, 12.92 * levels, 1.055 * np.abs(levels) ** (1 / 2.4) - 0.055)
    dtype: Any = np.dtype(camera.dtype)
    if dtype.kind == "f":
        return levels.astype(dtype)
    return np.rint(levels.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)
