"""The picture of how a result differs from its baseline."""

from collections.abc import Iterable, Sequence

import numpy as np

from edgefit.geometry.detections import Detections
from edgefit.geometry.shape import Shape
from edgefit.io.images import Photo
from edgefit.metrology.comparison import Change
from edgefit.render import style
from edgefit.render.canvas import Canvas
from edgefit.render.outlines import outlines

_MOST_LABELS = 40  # more would hide the photo


def draw_difference(photo: Photo, found: Detections, changes: Sequence[Change]) -> np.ndarray:
    """Unchanged shapes are grey. Changed ones are wide and blue as they were, and red as they are."""
    canvas = Canvas(photo)

    def draw(shapes: Iterable[Shape | None], colour: str, weight: float) -> None:
        chosen = Detections.from_shapes(filter(None, shapes), width=found.width, height=found.height)
        canvas.curves(outlines(chosen).split(), colour, weight)

    canvas.curves(outlines(found).split(), style.GREY, weight=0.6)
    draw((change.before for change in changes), style.PASSED, 2.6)
    draw((change.after for change in changes), style.FAILED, 1.0)
    canvas.label("baseline", (0, 0), style.PASSED)
    canvas.label("now", (0, 0), style.FAILED)
    for change in changes[:_MOST_LABELS]:
        above = change.shape.outline(3)[1] - (0, 1.5 * canvas.digit_height)
        canvas.label(f"{(change.before or change.shape).id} {change.what}", above, style.WHITE)
    return canvas.pixels
