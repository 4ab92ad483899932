"""Shapes as polylines in image coordinates, made for all shapes at once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.geometry.detections import Detections
from edgefit.render.style import mark_zoom

_SAGITTA = 0.04  # px on a screen; the furthest that a chord strays from its arc
_CHORD = 4.0  # px; for curves of unknown curvature, and for all that a lens bends
_MOST_CHORDS = 4096  # per shape


class Polylines(NamedTuple):
    """Polyline i is `points[ends[i - 1] : ends[i]]`."""

    points: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, curves: Iterable[np.ndarray]) -> "Polylines":
        curves = list(curves)
        ends = np.cumsum([len(curve) for curve in curves], dtype=np.int64)
        return cls(np.concatenate([np.empty((0, 2)), *curves]), ends)

    def split(self) -> list[np.ndarray]:
        return np.split(self.points, self.ends)[:-1]


def outlines(found: Detections) -> Polylines:
    """One polyline for each shape, in px."""
    kind, geometry = found.rows["kind"], found.rows["geometry"]
    # A circle is an ellipse with equal axes.
    arcs = np.where((kind == CIRCLE)[:, None], geometry[:, [0, 1, 2, 2, 2, 3, 4]], geometry[:, :7])
    arcs[kind == CIRCLE, 4] = 0
    arcs[:, 4:] *= np.pi / 180
    is_arc = (kind == CIRCLE) | (kind == ELLIPSE)

    per_unit = _pixels_per_unit(found)
    chords = found.length * (per_unit / _CHORD)
    if found.scale is not None:
        chords[kind == LINE] = 1
    # sagitta = major · step² / 8
    for_sagitta = np.abs(arcs[:, 6]) * np.sqrt(
        np.abs(arcs[:, 2]) * (per_unit / (8 * _SAGITTA * mark_zoom(found.width, found.height)))
    )
    chords = np.where(is_arc, for_sagitta, chords)
    counts = np.fmin(np.ceil(np.fmax(chords, 1)), _MOST_CHORDS).astype(np.int64) + 1

    ends = np.cumsum(counts)
    owner = np.repeat(np.arange(len(found)), counts)
    share = (np.arange(len(owner)) - (ends - counts)[owner]) / (counts - 1)[owner]
    x, y, a, b, angle, start, sweep = arcs.T
    origin, turn = x + 1j * y, np.exp(1j * angle)
    points = origin[owner] + share * (a + 1j * b - origin)[owner]  # right for lines
    on_arc = is_arc[owner]
    arc = owner[on_arc]
    t = start[arc] + share[on_arc] * sweep[arc]
    points[on_arc] = origin[arc] + turn[arc] * (a[arc] * np.cos(t) + 1j * b[arc] * np.sin(t))
    xy = points.view(np.float64).reshape(-1, 2)
    for index in np.flatnonzero(kind >= CONIC):
        xy[ends[index] - counts[index] : ends[index]] = found[index].outline(counts[index])
    return Polylines(found.in_pixels(xy), ends)


def _pixels_per_unit(found: Detections) -> float:
    """Under a calibration, as it is near the first shape."""
    if found.scale is not None:
        return 1 / found.scale
    if len(found) == 0:
        return 1.0
    step = found.length[0] / 100
    here, across, down = found.in_pixels(found[0].outline(2)[0] + step * np.array([[0, 0], [1, 0], [0, 1]]))
    return float(np.linalg.norm([across - here, down - here], axis=1).max() / step)


def label_spots(lines: Polylines, distance: float) -> np.ndarray:
    """(polylines, 6, 2): places for a label, `distance` px to either side of each polyline, best first."""
    first = np.append(0, lines.ends[:-1])[: len(lines.ends), None]
    position = first + (lines.ends[:, None] - 1 - first) * np.array([0.5, 0.25, 0.75])
    index = position.astype(np.int64)
    points = np.ascontiguousarray(lines.points).view(np.complex128)[:, 0]
    step = points[index + 1] - points[index]
    on_curve = points[index] + (position - index) * step
    left = step * (-1j * distance / (np.abs(step) + 1e-12))
    return np.hstack([on_curve + left, on_curve - left]).view(np.float64).reshape(-1, 6, 2)
