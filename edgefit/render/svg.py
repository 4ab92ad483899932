"""Shapes as SVG, in the coordinates of the photo."""

import math

import numpy as np

from edgefit.geometry.circle import Circle
from edgefit.geometry.detections import Detections
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.line import Line
from edgefit.geometry.shape import Shape
from edgefit.io.images import Photo
from edgefit.render import style
from edgefit.render.markup import escape, photo_url
from edgefit.render.outlines import outlines
from edgefit.render.table import describe

_WIDEST_PIECE = 120  # degrees; SVG finds an arc's centre from its ends, which is unstable near 180 and 360


def svg_document(found: Detections, photo: Photo | None = None) -> str:
    """One user unit is one px, and pixel centres lie at whole numbers, as in the result."""
    size = f'width="{found.width}" height="{found.height}"'
    backdrop = ""
    if photo is not None:
        backdrop = (
            f'<image x="-0.5" y="-0.5" {size} image-rendering="pixelated" href="{photo_url(photo)}"/>\n'
        )
    stroke_width = 1.5 * style.mark_zoom(found.width, found.height)
    elements = "\n".join(_elements(found))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="-0.5 -0.5 {found.width} {found.height}">\n'
        f"<title>{escape(found.path or 'edgefit')}</title>\n{backdrop}"
        f'<g id="overlay" fill="none" stroke-width="{stroke_width:.3g}">\n{elements}\n</g>\n</svg>\n'
    )


def _elements(found: Detections) -> list[str]:
    elements = []
    for shape, outline in zip(found, outlines(found).split(), strict=True):
        # Through a lens or a tilt, no shape keeps its type in the photo.
        exact = None if found.scale is None else _exact(shape.scaled(1 / found.scale))
        tag, geometry = exact or ("polyline", f'points="{" ".join(map(_pair, outline))}"')
        paint = f'id="shape-{shape.id}" class="{shape.type}" stroke="{style.TYPE_COLOURS[shape.type]}"'
        title = f"<title>{shape.id}: {describe(shape)}</title>"
        elements.append(f"<{tag} {paint} {geometry}>{title}</{tag}>")
    return elements


def _pair(point: np.ndarray) -> str:
    return f"{point[0]:.4f},{point[1]:.4f}"


def _attributes(**values: float) -> str:
    return " ".join(f'{name}="{value:.4f}"' for name, value in values.items())


def _exact(shape: Shape) -> tuple[str, str] | None:
    """The tag and attributes of a shape that SVG can hold exactly."""
    if isinstance(shape, Line):
        return "line", _attributes(x1=shape.start[0], y1=shape.start[1], x2=shape.end[0], y2=shape.end[1])
    if isinstance(shape, Circle):
        radii, angle = np.array([shape.radius] * 2), 0.0
    elif isinstance(shape, Ellipse):
        radii, angle = shape.semi_axes, shape.angle_deg
    else:
        return None
    if not shape.closed:
        start, *ends = shape.outline(math.ceil(shape.sweep_deg / _WIDEST_PIECE) + 1)
        pieces = "".join(f" A{_pair(radii)} {angle:.6f} 0 1 {_pair(end)}" for end in ends)
        return "path", f'd="M{_pair(start)}{pieces}"'
    x, y = shape.center
    if isinstance(shape, Circle):
        return "circle", _attributes(cx=x, cy=y, r=shape.radius)
    turn = f'transform="rotate({angle:.6f} {x:.4f} {y:.4f})"'
    return "ellipse", f"{_attributes(cx=x, cy=y, rx=radii[0], ry=radii[1])} {turn}"
