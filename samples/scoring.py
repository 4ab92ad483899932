"""Found shapes against true ones: which match, how far off they are, and how far noise must put them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

import edgefit
from edgefit import Shape
from samples.renderer import Camera, Part

UNKNOWNS = {"line": 2, "circle": 3, "ellipse": 5}
MAX_ERROR = 1.0  # px
MIN_LENGTH_RATIO = 0.7


def truth_of(part: Part) -> list[Shape]:
    return [edgefit.shape_from_dict(record) for record in part.shapes]


def error_of(found: Shape, true: Shape) -> float:
    """The rms distance of the true outline from the found curve, px."""
    return rms(found.distance(true.outline(64)))


def rms(values: Iterable[float]) -> float:
    return math.sqrt(np.mean(np.square(list(values))))


def pairs_of(found: Iterable[Shape], truth: Sequence[Shape]) -> list[tuple[Shape, Shape]]:
    """(found, true), one to one: of the same type, within a pixel, and of about the same extent."""
    free, pairs = list(found), []
    for true in truth:
        middle = true.outline(33).mean(axis=0)
        near = [
            shape
            for shape in free
            if shape.type == true.type
            and MIN_LENGTH_RATIO < shape.length / true.length < 1 / MIN_LENGTH_RATIO
            and math.dist(shape.outline(33).mean(axis=0), middle) < (1 - MIN_LENGTH_RATIO) * true.length
            and error_of(shape, true) < MAX_ERROR
        ]
        if near:
            best = min(near, key=lambda shape: error_of(shape, true))
            free.remove(best)
            pairs.append((best, true))
    return pairs


def noise_limit(true: Shape, camera: Camera, width: int) -> float:
    """The Cramér-Rao bound on `error_of`, for an 8-bit grey image.

    A unit length of edge holds the information contrast² / (2·sqrt(π)·blur·noise²) on its position.
    """
    light = 1 - camera.shading * true.outline()[:, 0].mean() / width
    contrast = abs(np.subtract(camera.background, camera.foreground)) * light
    blur, noise = math.hypot(camera.blur, camera.defocus / 2), math.sqrt(camera.noise**2 + 1 / 12)
    return noise / contrast * math.sqrt(2 * math.sqrt(math.pi) * blur * UNKNOWNS[true.type] / true.length)


def errors_in_stds(found: Shape, true: Shape) -> list[float]:
    """Each parameter's true error over its reported standard deviation."""
    if true.type == "line":
        turn = (found.angle_deg - true.angle_deg + 90) % 180 - 90
        return [true.distance([found.midpoint])[0] / found.std.offset, turn / found.std.angle_deg]
    names = ("center", "radius" if true.type == "circle" else "semi_axes")
    misses = (
        (getattr(found, name) - getattr(true, name)) / np.asarray(getattr(found.std, name)) for name in names
    )
    return np.hstack(list(misses)).tolist()
