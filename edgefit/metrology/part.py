"""Which shapes of a reference image are the part, as against dust, texture, fixtures and other parts."""

from collections.abc import Iterable

import cv2
import numpy as np

from edgefit.geometry.api import Detections, Shape
from edgefit.vision.units import Units

_SKETCH_PX, _SKETCH_PEN_PX = 400, 7  # so shapes touch that come within 2% of the image of each other
_SPECK_SHARE = 0.05  # of the length of the shape that it lies in or beside
_ON_EDGE_PX = 6.0  # a burr or a fibre stands out about this far
_TEXTURE_SHARE = 0.25  # of the outline's contrast: scratches and stains differ from part to part


def shapes_of_part(found: Detections, units: Units, paths: Iterable[np.ndarray] | None = None) -> np.ndarray:
    """Mark the shapes within the outlines that touch or enclose the paths, or else the largest outline."""
    scale = _SKETCH_PX / max(found.width, found.height)
    size = round(found.height * scale) + 1, round(found.width * scale) + 1

    def in_sketch(places: np.ndarray) -> np.ndarray:
        pixels = np.nan_to_num(units.out_of_frame(places).view(float).reshape(-1, 2)) * scale
        return pixels.round().clip(0, (size[1] - 1, size[0] - 1)).astype(np.int32)

    outlines = [in_sketch(_places(shape)) for shape in found]
    guesses = [in_sketch(path) for path in paths or ()]
    sketch = cv2.polylines(np.zeros(size, np.uint8), outlines + guesses, False, 1, _SKETCH_PEN_PX)
    for contour in cv2.findContours(sketch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        # What spans the whole image is a belt, a rail or the rim of the lens, and encloses no part.
        if (left, width) != (0, size[1]) and (top, height) != (0, size[0]):
            cv2.fillConvexPoly(sketch, cv2.convexHull(contour), 1)
    labels = cv2.connectedComponents(sketch)[1]
    owners = np.array([labels[y, x] for x, y in (outline[0] for outline in outlines)], int)
    chosen = [labels[y, x] for x, y in (guess[0] for guess in guesses)]
    if not chosen and len(owners):
        chosen = [owners[np.bincount(labels.ravel())[owners].argmax()]]
    in_part = np.isin(owners, chosen)
    if in_part.any():
        part = found[in_part]
        outline_contrast = np.average(part.contrast, weights=part.contrast * part.length)
        in_part[in_part] = (part.contrast > _TEXTURE_SHARE * outline_contrast) & ~_dirt(part)
    return in_part


def _dirt(part: Detections) -> np.ndarray:
    """Small shapes that lie on a round edge, on the backlight in a hole, or as a speck beside the part."""
    small = part.length < _SPECK_SHARE * part.length.max()
    dirt = np.zeros(len(part), bool)
    if not small.any():
        return dirt
    middles = np.array([shape.outline(3)[1] for shape in part])
    for index in np.flatnonzero(part.closed):
        beyond = part[index].distance(middles)
        is_hole = index > 0  # the longest shape may be the rim
        astray = beyond < _ON_EDGE_PX if is_hole else np.abs(beyond) < _ON_EDGE_PX
        dirt |= astray & (part.length < _SPECK_SHARE * part.length[index])
    hull = cv2.convexHull(
        np.vstack([shape.outline() for shape in part[~(small & part.closed)]]).astype(np.float32)
    )
    outside = [cv2.pointPolygonTest(hull, middle, False) < 0 for middle in middles.tolist()]
    return dirt | (small & part.closed & outside)


def _places(shape: Shape) -> np.ndarray:
    return np.ascontiguousarray(shape.outline(32)).view(complex).ravel()
