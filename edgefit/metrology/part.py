"""Which shapes of a reference image are the part, as against dust, texture, fixtures and other parts."""

from collections.abc import Sequence

import cv2
import numpy as np

from edgefit.geometry.api import Detections, Shape
from edgefit.geometry.columns import ELLIPSE
from edgefit.io.images import Photo
from edgefit.vision.detect import detect
from edgefit.vision.scene import Gamma
from edgefit.vision.units import Units

Region = tuple[float, ...]

_SKETCH_PX, _SKETCH_PEN_PX = 400, 7  # so shapes touch that come within 2% of the image of each other
_SPECK_SHARE = 0.05  # of the length of the shape that it lies in or beside
_ON_EDGE_PX = 6.0  # a burr or a fibre stands out about this far
_TEXTURE_SHARE = 0.25  # of the outline's contrast: scratches and stains differ from part to part


def shapes_in_frame(
    photo: Photo, units: Units, gamma: Gamma | None, region: Region | None = None
) -> Detections:
    """The lines, circles and ellipses of an image."""
    found = detect(photo, gamma=gamma, region=region, rectify=units.calibration)
    gauged = found.rows["kind"] <= ELLIPSE
    return found if gauged.all() else found[gauged]


def shapes_of_part(
    photo: Photo, units: Units, gamma: Gamma | None, region: Region | None, paths: Sequence[np.ndarray] = ()
) -> Detections:
    """The shapes in a region; else within the outlines that touch or enclose some paths; else the largest."""
    part = shapes_in_frame(photo, units, gamma, region)
    if len(part) and not region:
        part = part[_enclosed(photo, units, part, paths)]
    if not len(part):
        return part
    return part[(part.contrast > _TEXTURE_SHARE * _outline_contrast(part)) & ~_dirt(part)]


def _outline_contrast(found: Detections) -> float:
    return float(np.average(found.contrast, weights=found.contrast * found.length))


def _enclosed(photo: Photo, units: Units, found: Detections, paths: Sequence[np.ndarray]) -> np.ndarray:
    """Draw all outlines thickly on a small sketch, fill them, and see which blot each shape lies in."""
    scale = _SKETCH_PX / max(found.width, found.height)
    width, height = round(found.width * scale) + 1, round(found.height * scale) + 1

    def in_sketch(places: np.ndarray) -> np.ndarray:
        pixels = np.nan_to_num(units.out_of_frame(places).view(float).reshape(-1, 2)) * scale
        return pixels.round().clip(0, (width - 1, height - 1)).astype(np.int32)

    # Strong edges that are no shape, such as the tips of a gear, link the shapes too.
    small = cv2.resize(photo.pixels, (width, height), interpolation=cv2.INTER_AREA)
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((_SKETCH_PEN_PX,) * 2, np.uint8))
    sketch = (np.atleast_3d(steps).max(axis=2) > _outline_contrast(found) / 2).astype(np.uint8)
    outlines = [in_sketch(_places(shape)) for shape in found]
    guesses = [in_sketch(path) for path in paths]
    cv2.polylines(sketch, outlines + guesses, False, 1, _SKETCH_PEN_PX)
    for contour in cv2.findContours(sketch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        # What spans the whole image is a belt, a rail or the rim of the lens, and encloses no part.
        if (np.array(cv2.boundingRect(contour)[2:]) < (width, height)).all():
            cv2.fillConvexPoly(sketch, cv2.convexHull(contour), 1)
    blots = cv2.connectedComponents(sketch)[1]
    owners = np.array([blots[y, x] for x, y in (outline[0] for outline in outlines)])
    largest = owners[np.bincount(blots.ravel())[owners].argmax()]
    return np.isin(owners, [blots[y, x] for x, y in (guess[0] for guess in guesses)] or [largest])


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
