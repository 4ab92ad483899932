"""Detection in millimetres."""

from typing import Any

from edgefit.geometry.api import Detections
from edgefit.io.images import ImageLike, read_image
from edgefit.metrology.calibration import Calibration
from edgefit.vision.detect import detect
from edgefit.vision.units import Units


def detect_in_units(
    image: ImageLike,
    *,
    mm_per_px: float | None = None,
    calibration: Calibration | None = None,
    **options: Any,
) -> Detections:
    """`detect`, with every length in mm. Its options stay in px.

    With a calibration, shapes are chosen and fitted in the measuring plane, so that an edge bent by the
    lens is one line and a tilted hole is a circle.
    """
    units = Units(mm_per_px, calibration)
    photo = read_image(
        image, **{key: options.pop(key) for key in ("rgb", "page", "max_pixels") if key in options}
    )
    units.require_size(photo.pixels)
    found = detect(photo, rectify=calibration, **options)
    if units.name == "px":
        return found
    return found.scaled(units.scale, units.name, calibration.to_image if calibration else None)
