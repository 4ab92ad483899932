"""How the shapes of two results differ, matched by geometry and not by order."""

from typing import Any, NamedTuple

import numpy as np

from edgefit.geometry.circle import Arc
from edgefit.geometry.detections import Detections
from edgefit.geometry.shape import Shape

Pair = tuple[Shape | None, Shape | None]

TOLERANCE = 0.1  # px
# A move must exceed this many standard deviations, which noise does about once in 100,000 shapes.
_SIGNIFICANCE = 5.0
_OUTLINE_POINTS = 33
_CANDIDATES = 4  # the shapes with the most similar bounding boxes
_PAIRS_AT_ONCE = 16  # their distances then stay in the cache
# Two outlines are one edge if their mean gap is below so many px, or this share of their length.
_SAME_TYPE_GAP, _SAME_TYPE_SHARE = 5.0, 0.15
_OTHER_TYPE_GAP, _OTHER_TYPE_SHARE = 2.0, 0.05
# Ends are far less certain than positions: each may wander by a few px and blurs, and along a fading edge.
_LENGTH_SLACK, _LENGTH_BLURS, _LENGTH_SHARE = 6.0, 6.0, 0.1
# An edge may bend while its fit stays put. Its rms then grows by more than a noisier shot explains.
_FORM_FACTOR, FORM_TOLERANCES = 4.0, 2.0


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
    changes = (difference(*pair, tolerance, significance) for pair in pairs_of(before, after))
    return list(filter(None, changes))


def pairs_of(before: Detections, after: Detections) -> list[Pair]:
    """Each shape as it was and as it is, with None where it has no partner."""
    old, new = list(before), list(after)
    partners = _match(old, new)
    taken = set(partners.values())
    pairs: list[Pair] = [(shape, new[partners[k]] if k in partners else None) for k, shape in enumerate(old)]
    return pairs + [(None, shape) for k, shape in enumerate(new) if k not in taken]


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
    olds, news = np.repeat(np.arange(len(old)), nearest.shape[1]), nearest.ravel()
    lengths = np.linalg.norm(np.diff(old_outlines, axis=1), axis=2).sum(axis=1)[olds]
    old_types, new_types = (np.array([shape.type for shape in side]) for side in (old, new))
    limits = np.where(
        old_types[olds] == new_types[news],
        np.maximum(_SAME_TYPE_GAP, _SAME_TYPE_SHARE * lengths),
        np.maximum(_OTHER_TYPE_GAP, _OTHER_TYPE_SHARE * lengths),
    )
    # The gap between two boxes is the least that their outlines can have.
    box_gaps = np.maximum(
        old_boxes[olds, :2] - new_boxes[news, 2:], new_boxes[news, :2] - old_boxes[olds, 2:]
    )
    close = np.flatnonzero(box_gaps.max(axis=1) <= limits)
    gaps = np.full(len(olds), np.inf)
    for some in np.array_split(close, len(close) // _PAIRS_AT_ONCE + 1):
        own, others = old_outlines[olds[some]], new_outlines[news[some]]
        gaps[some] = (_mean_gaps(own, others) + _mean_gaps(others, own)) / 2
    pairs = zip(*(column[gaps <= limits].tolist() for column in (gaps, olds, news)), strict=True)
    partners: dict[int, int] = {}
    taken = set()
    for _, index, candidate in sorted(pairs):
        if index not in partners and candidate not in taken:
            partners[index] = candidate
            taken.add(candidate)
    return partners


def _mean_gaps(outlines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean distance from each outline's points to the other polyline. Both are (N, points, 2)."""
    points, nodes = outlines.view(complex), others.view(complex).swapaxes(1, 2)
    offsets, steps = points - nodes[..., :-1], np.diff(nodes)
    along = (offsets * (steps.conj() / (np.abs(steps) ** 2 + 1e-30))).real
    return np.abs(offsets - along.clip(0, 1) * steps).min(axis=2).mean(axis=1)


def difference(old: Shape | None, new: Shape | None, tolerance: float, significance: float) -> Change | None:
    if old is None or new is None:
        return Change("appeared" if new else "vanished", old, new)
    shorter, longer = sorted((old, new), key=lambda shape: shape.length)
    points = shorter.outline(_OUTLINE_POINTS)
    moves = np.abs(np.abs(longer.distance(points)) - np.abs(shorter.distance(points)))
    allowed = np.full(len(points), tolerance)
    if significance and moves.max() > tolerance:
        allowed = np.fmax(
            allowed, significance * np.hypot(old.distance_std(points), new.distance_std(points))
        )
    worst = np.argmax(np.where(moves > allowed, moves, 0))
    if old.type != new.type:
        return Change("changed type", old, new, float(moves.max()), tolerance)
    if moves[worst] > allowed[worst]:
        return Change("moved", old, new, float(moves[worst]), float(allowed[worst]))
    smoother, rougher = sorted((old.rms, new.rms))
    if rougher > max(_FORM_FACTOR * smoother, smoother + FORM_TOLERANCES * tolerance) and smoother:
        return Change("moved", old, new, rougher - smoother, FORM_TOLERANCES * tolerance)
    gain = new.length - old.length
    slack = max(
        _LENGTH_SLACK + _LENGTH_BLURS * (old.blur or 0), _LENGTH_SHARE * old.length, 2 * np.pi * tolerance
    )
    return Change("changed length", old, new, gain, slack) if abs(gain) > slack else None
