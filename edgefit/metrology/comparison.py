"""How the shapes of two results differ, matched by geometry and not by order."""

from typing import Any, NamedTuple

import numpy as np

from edgefit.geometry.circle import Arc
from edgefit.geometry.detections import Detections
from edgefit.geometry.shape import Shape

TOLERANCE = 0.1  # px
# A move must exceed this many standard deviations, which noise does about once in 100,000 shapes.
_SIGNIFICANCE = 5.0
_OUTLINE_POINTS = 33
_CANDIDATES = 4  # the shapes with the most similar bounding boxes
# Two outlines are one edge if their mean gap is below so many px, or this share of their length.
_SAME_TYPE_GAP, _SAME_TYPE_SHARE = 5.0, 0.15
_OTHER_TYPE_GAP, _OTHER_TYPE_SHARE = 2.0, 0.05
# Ends are far less certain than positions: each may wander by a few px and blurs, and along a fading edge.
_LENGTH_SLACK, _LENGTH_BLURS, _LENGTH_SHARE = 6.0, 6.0, 0.1
# An edge may bend while its fit stays put. Its rms then grows by more than a noisier shot explains.
_FORM_FACTOR, _FORM_TOLERANCES = 4.0, 2.0


class Change(NamedTuple):
    """`kind` is "moved", "changed length", "changed type", "appeared" or "vanished". Amounts are in px."""

    kind: str
    before: Shape | None
    after: Shape | None
    amount: float | None = None  # the largest move across the edge, or the gain in length
    tolerance: float | None = None

    @property
    def shape(self) -> Shape:
        """As it is now, unless it vanished."""
        shape = self.after or self.before
        assert shape is not None
        return shape

    @property
    def place(self) -> np.ndarray:
        """The centre of a whole circle or ellipse; else the middle of the shape."""
        shape = self.shape
        return shape.center if isinstance(shape, Arc) and shape.closed else shape.outline(3)[1]

    @property
    def what(self) -> str:
        if self.kind == "moved":
            return f"moved by {self.amount:.2f} px"
        if self.kind == "changed length":
            return f"changed length by {self.amount:+.1f} px"
        if self.kind == "changed type":
            return f"changed type to {self.shape.type}, by up to {self.amount:.2f} px"
        return self.kind

    def __str__(self) -> str:
        first, (x, y) = self.before or self.shape, self.place
        limit = f"length {first.length:.1f}" if self.amount is None else f"tolerance {self.tolerance:.2f}"
        return f"{first.type} {first.id} at ({x:.1f}, {y:.1f}) {self.what} ({limit})"

    def to_dict(self) -> dict[str, Any]:
        shapes = {"before": self.before, "after": self.after}
        record = {"change": self.kind, "amount": self.amount, "tolerance": self.tolerance}
        return record | {name: shape and shape.to_dict() for name, shape in shapes.items()}


def compare(
    before: Detections, after: Detections, tolerance: float = TOLERANCE, significance: float = _SIGNIFICANCE
) -> list[Change]:
    """The changes between two results in px. A shape may move by `tolerance`, or by `significance` std."""
    old, new = list(before), list(after)
    partners = _match(old, new)
    changes = [
        _difference(shape, new[partners[index]], tolerance, significance)
        if index in partners
        else Change("vanished", shape, None)
        for index, shape in enumerate(old)
    ]
    taken = set(partners.values())
    changes += [Change("appeared", None, shape) for index, shape in enumerate(new) if index not in taken]
    return [change for change in changes if change is not None]


def _match(old: list[Shape], new: list[Shape]) -> dict[int, int]:
    """The new index for each old one that has a partner. The closest pairs are made first."""
    from scipy.spatial import KDTree

    if not (old and new):
        return {}
    old_outlines, new_outlines = (
        np.array([shape.outline(_OUTLINE_POINTS) for shape in side]) for side in (old, new)
    )
    old_boxes, new_boxes = (
        np.hstack([side.min(axis=1), side.max(axis=1)]) for side in (old_outlines, new_outlines)
    )
    nearest = KDTree(new_boxes).query(old_boxes, k=range(1, min(_CANDIDATES, len(new)) + 1))[1]
    pairs = []
    for index, candidates in enumerate(nearest):
        own, others = old_outlines[index][None], new_outlines[candidates]
        gaps = (_mean_gaps(own, others) + _mean_gaps(others, own)) / 2
        length = np.hypot(*np.diff(own[0], axis=0).T).sum()
        same = max(_SAME_TYPE_GAP, _SAME_TYPE_SHARE * length)
        other = max(_OTHER_TYPE_GAP, _OTHER_TYPE_SHARE * length)
        for gap, candidate in zip(gaps.tolist(), candidates.tolist(), strict=True):
            if gap <= (same if old[index].type == new[candidate].type else other):
                pairs.append((gap, index, candidate))
    partners: dict[int, int] = {}
    taken = set()
    for _, index, candidate in sorted(pairs):
        if index not in partners and candidate not in taken:
            partners[index] = candidate
            taken.add(candidate)
    return partners


def _mean_gaps(outlines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean distance from each outline's points to the other polyline. Both are (N or 1, points, 2)."""
    points, nodes = outlines.view(complex), others.view(complex).swapaxes(1, 2)
    offsets, steps = points - nodes[..., :-1], np.diff(nodes)
    along = (offsets * steps.conj()).real / (np.abs(steps) ** 2 + 1e-30)
    return np.abs(offsets - along.clip(0, 1) * steps).min(axis=2).mean(axis=1)


def _difference(old: Shape, new: Shape, tolerance: float, significance: float) -> Change | None:
    shorter, longer = sorted((old, new), key=lambda shape: shape.length)
    points = shorter.outline(_OUTLINE_POINTS)
    moves = np.abs(np.abs(longer.distance(points)) - np.abs(shorter.distance(points)))
    allowed = np.fmax(tolerance, significance * np.hypot(old.distance_std(points), new.distance_std(points)))
    worst = np.argmax(np.where(moves > allowed, moves, 0))
    if old.type != new.type:
        return Change("changed type", old, new, float(moves.max()), tolerance)
    if moves[worst] > allowed[worst]:
        return Change("moved", old, new, float(moves[worst]), float(allowed[worst]))
    smoother, rougher = sorted((old.rms, new.rms))
    if rougher > max(_FORM_FACTOR * smoother, smoother + _FORM_TOLERANCES * tolerance) and smoother:
        return Change("moved", old, new, rougher - smoother, _FORM_TOLERANCES * tolerance)
    gain = new.length - old.length
    slack = max(
        _LENGTH_SLACK + _LENGTH_BLURS * (old.blur or 0), _LENGTH_SHARE * old.length, 2 * np.pi * tolerance
    )
    return Change("changed length", old, new, gain, slack) if abs(gain) > slack else None
