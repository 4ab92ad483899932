"""Shapes drawn over their photo."""

from collections.abc import Iterable

import cv2
import numpy as np

from edgefit.errors import OptionError
from edgefit.geometry.detections import Detections
from edgefit.geometry.shape import Shape
from edgefit.io.images import ImageLike, Photo, read_image
from edgefit.io.raster import MAX_PIXELS
from edgefit.render import style
from edgefit.render.canvas import Canvas
from edgefit.render.outlines import label_spots, outlines

_PALETTE = tuple(style.TYPE_COLOURS.values())
_LABEL_SHARE = 0.07  # of the picture; more ids than fit in this would hide the photo


def draw(
    image: ImageLike,
    shapes: Detections | Shape | Iterable[Shape],
    *,
    ids: bool = True,
    points: bool = False,
    rgb: bool = False,
) -> np.ndarray:
    """A new 8-bit colour picture of the image with the shapes on it, coloured by type.

    `ids` numbers the shapes, first to last while there is room. `points` adds the edge points as white dots,
    and the rejected ones as red crosses. With `rgb`, both the image and the result are RGB, not BGR.
    """
    if isinstance(shapes, Detections):
        found, photo = shapes, photo_of(shapes, image, rgb=rgb)
    else:
        photo = read_image(image, rgb=rgb)
        listed = list(shapes) if isinstance(shapes, Iterable) else [shapes]
        found = Detections.from_shapes(listed, width=photo.pixels.shape[1], height=photo.pixels.shape[0])
    canvas = Canvas(photo)
    lines, kinds = outlines(found), found.rows["kind"]
    canvas.strokes(lines, kinds, _PALETTE)
    if points:
        own = found.compact()
        edge = found.in_pixels(own.points)
        canvas.dots(edge[own.inliers], style.INLIER, weight=0.5)
        canvas.crosses(edge[~own.inliers], style.REJECTED)
    if ids:
        canvas.numbers(
            found.ids, label_spots(lines, 1.5 * canvas.digit_height), kinds, _PALETTE, _LABEL_SHARE
        )
    return np.ascontiguousarray(canvas.pixels[..., ::-1]) if rgb else canvas.pixels


def photo_of(found: Detections, image: ImageLike, *, rgb: bool = False) -> Photo:
    """Read the image that a result came from, and refuse one of another size."""
    photo = read_image(
        image, rgb=rgb, page=found.page, max_pixels=max(found.width * found.height, MAX_PIXELS)
    )
    height, width = photo.pixels.shape[:2]
    if (width, height) != (found.width, found.height):
        raise OptionError(
            f"the shapes are from an image of {found.width} x {found.height}, not {width} x {height}"
        )
    return photo


def shrunk(picture: np.ndarray, longest_side: int) -> np.ndarray:
    height, width = picture.shape[:2]
    factor = min(1.0, longest_side / max(width, height))
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
