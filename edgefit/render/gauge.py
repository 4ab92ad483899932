"""The overlay of an inspection: features and dimensions, in pass and fail colours."""

import math
from typing import Any

import numpy as np

from edgefit.geometry.api import Shape
from edgefit.io.images import ImageLike, read_image
from edgefit.metrology.inspection import Inspection, Verdict
from edgefit.metrology.measures import FORM_MEASURES
from edgefit.metrology.values import Point
from edgefit.render.canvas import Canvas
from edgefit.render.style import FAILED, PASSED, WHITE

_OUTLINE_POINTS = 181  # chords of 2° stray from a circle by 0.015% of its radius
_MARK_RADIUS = 9  # px on a screen
_MOST_PASSING_LABELS = 30  # more would hide the part; every failure is still labelled
_SYMBOLS = {
    "diameter": "D ",
    "radius": "R ",
    "x": "x ",
    "y": "y ",
    "position": "pos. ",
    "concentricity": "conc. ",
}
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 25))[:, None].view(float)


def draw_inspection(
    image: ImageLike, inspection: Inspection, *, names: bool = False, rgb: bool = False
) -> np.ndarray:
    """A new BGR picture with each check's value where it was taken; or, with `names`, each feature's name.

    Failed checks are named. A form error is shown only if it fails, with its worst point ringed.
    """
    canvas = Canvas(read_image(image, rgb=rgb))
    failures = {name: verdict for name, verdict in inspection.checks.items() if not verdict.passed}
    blamed = {name for verdict in failures.values() for name in verdict.check.of}
    outlines = {
        name: inspection.units.to_image(_outline(feature)) for name, feature in inspection.features.items()
    }
    for name, outline in outlines.items():
        colour = FAILED if name in blamed else PASSED
        if isinstance(inspection.features[name], Point):
            canvas.crosses(outline, colour, size=4)
        else:
            canvas.curves([outline], colour)
    canvas.curves(
        [inspection.units.to_image(guess) for guess in inspection.sought.values()], FAILED, weight=0.5
    )
    if names:
        for name, outline in outlines.items():
            canvas.label(name, outline[len(outline) // 2], WHITE)
        return canvas.pixels
    passes = [
        (name, verdict)
        for name, verdict in inspection.checks.items()
        if verdict.passed and verdict.check.measure not in FORM_MEASURES
    ]
    shown = [*failures.items(), *passes[:_MOST_PASSING_LABELS]]
    placed = [
        (name, verdict, inspection.units.to_image(verdict.dimension.where))
        for name, verdict in shown
        if verdict.dimension
    ]
    for _, verdict, where in placed:
        canvas.curves([where], _colour(verdict), weight=0.5)
        canvas.dots(where, _colour(verdict), weight=2)
    for row, (text, colour) in enumerate(_headlines(inspection)):
        canvas.label(text, (canvas.width / 2, (1.5 + 2 * row) * canvas.digit_height), colour)
    burrs = [where[0] for _, verdict, where in placed if verdict.check.measure in FORM_MEASURES]
    for name, verdict, where in placed:
        _label(canvas, name, verdict, where, burrs)
    canvas.curves([burr + _MARK_RADIUS * canvas.zoom * _CIRCLE for burr in burrs], FAILED)
    return canvas.pixels


def _outline(feature: Any) -> np.ndarray:
    if isinstance(feature, Shape):
        return feature.outline(_OUTLINE_POINTS)
    return feature.center[None] if isinstance(feature, Point) else np.linspace(feature.start, feature.end, 33)


def _colour(verdict: Verdict) -> str:
    return PASSED if verdict.passed else FAILED


def _label(canvas: Canvas, name: str, verdict: Verdict, where: np.ndarray, burrs: list[np.ndarray]) -> None:
    spot, measure = where.mean(axis=0), verdict.check.measure
    if measure in FORM_MEASURES or "diameter" in measure:  # above or below, to leave holes and burrs in view
        reach = max(math.dist(where[0], where[-1]) / 2, _MARK_RADIUS * canvas.zoom)
        sides = [spot + np.array([0, side * (reach + 1.2 * canvas.digit_height)]) for side in (-1, 1)]
        spot = max(sides, key=lambda side: round(min((math.dist(side, burr) for burr in burrs), default=0)))
    text = f"{_SYMBOLS.get(measure, '')}{verdict}" if verdict.passed else f"{name} {verdict}"
    canvas.label(text.replace("°", " deg"), spot, _colour(verdict))  # the fonts of OpenCV 4 hold ASCII only


def _headlines(inspection: Inspection) -> list[tuple[str, str]]:
    if inspection.passed:
        return [("PASS", PASSED)]
    unmeasured = [name for name, verdict in inspection.checks.items() if not verdict.dimension]
    if inspection.reason:
        detail = inspection.reason.partition(":")[0]
    elif inspection.missing:
        detail = f"not found: {', '.join(inspection.missing)}"
    else:
        detail = f"not measured: {', '.join(unmeasured)}" if unmeasured else ""
    return [(text, FAILED) for text in ("FAIL", detail) if text]
