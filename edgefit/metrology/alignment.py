"""Finding a part again, at any shift and turn.

Landmarks of the reference propose poses. Each pose is judged by how closely it lays the whole
outline on the image's shapes, so that one small hole tells a nearly symmetric part's ends apart.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from edgefit.kernels.poses import (
    CELL_TOLERANCES,
    CENTER,
    LANDMARK,
    LANDMARKS_PER_SHAPE,
    SAMPLE,
    index_samples,
    list_landmarks,
    propose_poses,
    sample_outlines,
    settle_poses,
)

# How far an edge may lie from its place in the reference and still be that edge. It is far wider
# than any tolerance, so that a bad part is located, and then fails on its dimensions.
_TOLERANCE_SHARE, _LEAST_TOLERANCE_PX = 0.015, 3.0
_PROBES, _SCREENING_PROBES = 128, 28
_PROBES_PER_SHAPE = 8  # at least, so that a small hole has a vote
_SAMPLES_PER_SHAPE = 16  # at least: 22° apart on a small circle
_ANCHORS, _HUBS = 15, 2  # several, since any one shape may be damaged or missing
_MOST_PROPOSALS, _MOST_CONTENDERS, _FINALISTS = 20_000, 256, 8
_CONTENDER_SHARE = 0.7  # of the best proposal's matches
_SETTLING_STEPS = 4
_TIE = _PROBES_PER_SHAPE * 0.5**2  # px²: poses that differ by less than one small shape moved by half a px


class Pose(NamedTuple):
    """The move from the reference to an image: z -> turn * z + shift, for z = x + iy."""

    turn: complex = 1
    shift: complex = 0
    match: float = 1.0  # the share of the reference's outline that was seen

    @property
    def angle_deg(self) -> float:
        return math.degrees(cmath.phase(self.turn))

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Move (N, 2) points."""
        return (self.turn * points.view(complex) + self.shift).view(float)

    def inverse(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn, self.match)


class Sighting(NamedTuple):
    pose: Pose
    whole: bool  # most of every shape was seen
    lead: float  # px: how much worse, as an RMS distance, the next best pose fits


class Pattern:
    """The lines, circles and ellipses of a part in its reference image, as rows of `SHAPE_ROW`."""

    def __init__(self, rows: np.ndarray) -> None:
        rows = rows[np.argsort(-rows["length"], kind="stable")]
        lengths = rows["length"]
        counts = np.maximum(lengths * _PROBES // lengths.sum(), _PROBES_PER_SHAPE).astype(np.int64)
        self._probes, self._counts = _samples(rows, counts), counts
        self._shares = np.repeat(lengths / counts / lengths.sum(), counts)
        self._center = complex(self._shares @ self._probes["place"])
        self._probes["place"] -= self._center
        self._screening_probes = self._probes[:: max(len(self._probes) // _SCREENING_PROBES, 1)].copy()
        self._radius = float(np.abs(self._probes["place"]).max())
        self.tolerance = max(_TOLERANCE_SHARE * 2 * self._radius, _LEAST_TOLERANCE_PX)
        marks = _landmarks(rows)
        marks["place"] -= self._center
        self._anchors = marks[:_ANCHORS]
        self._hubs = marks[np.abs(marks["kind"]) == CENTER][:_HUBS]

    def locate(self, rows: np.ndarray) -> Sighting | None:
        """The best pose among the shapes of a scene. Of equally good ones, that which turns least."""
        poses = np.empty((_MOST_PROPOSALS, 2), complex)
        count = propose_poses(
            self._anchors, self._hubs, _landmarks(rows), self._radius, self.tolerance, poses
        )
        if not count:
            return None
        poses, scene = poses[:count], _Scene(rows, self.tolerance)
        matches = (scene.settle(self._screening_probes, poses, steps=0) < self.tolerance).sum(axis=1)
        order = (-matches).argsort(kind="stable")
        poses = self._distinct(poses[order[matches[order] >= _CONTENDER_SHARE * matches[order[0]]]])
        if len(poses) > _FINALISTS:
            poses = self._finalists(scene, poses)
        misses = scene.settle(self._probes, poses, _SETTLING_STEPS)
        losses, found = np.square(misses).sum(axis=1).tolist(), poses.tolist()
        tied = min(losses) + _TIE
        best = max(
            (index for index, loss in enumerate(losses) if loss <= tied),
            key=lambda index: found[index][0].real,
        )
        rivals = (loss for loss, pose in zip(losses, found, strict=True) if self._differ(pose, found[best]))
        lead = math.sqrt(max(min(rivals, default=math.inf) - losses[best], 0) / len(self._probes))
        seen, (turn, shift) = misses[best] < self.tolerance, found[best]
        whole = (2 * np.bincount(self._probes["row"], seen) > self._counts).all()
        match = round(float(self._shares @ seen), 6)
        return Sighting(Pose(turn, shift - turn * self._center, match), bool(whole), lead)

    def _differ(self, one: list[complex], other: list[complex]) -> bool:
        return abs(one[0] - other[0]) * self._radius + abs(one[1] - other[1]) > self.tolerance

    def _distinct(self, poses: np.ndarray) -> np.ndarray:
        """Drop the poses that would settle where an earlier one does."""
        kept: list[np.ndarray] = []
        scales = np.array([self._radius, 1])
        while len(poses) and len(kept) < _MOST_CONTENDERS:
            kept.append(poses[0])
            poses = poses[np.abs(poses - poses[0]) @ scales > self.tolerance]
        return np.array(kept)

    def _finalists(self, scene: "_Scene", poses: np.ndarray) -> np.ndarray:
        """A perforated sheet or a gear has hundreds of good poses: settle them on few probes first."""
        scene.settle(self._screening_probes, poses, _SETTLING_STEPS)
        losses = np.square(scene.settle(self._probes[::3].copy(), poses, steps=0)).sum(axis=1)
        return poses[np.lexsort((-poses[:, 0].real, losses.clip(min=losses.min() + _TIE)))[:_FINALISTS]]


class _Scene:
    """The outlines of an image, in a grid for quick look-up."""

    def __init__(self, rows: np.ndarray, tolerance: float) -> None:
        samples = _samples(rows, (rows["length"] / tolerance).astype(np.int64) + _SAMPLES_PER_SHAPE)
        x, y = samples["place"].real, samples["place"].imag
        corner, cell = complex(x.min(), y.min()), CELL_TOLERANCES * tolerance
        cells = np.full(
            (int((y.max() - corner.imag) / cell) + 1, int((x.max() - corner.real) / cell) + 1), -1
        )
        index_samples(samples, tolerance, corner, cells)
        self._index = samples, tolerance, corner, cells

    def settle(self, probes: np.ndarray, poses: np.ndarray, steps: int) -> np.ndarray:
        """Improve the poses in place, and give each probe's miss under each."""
        misses = np.empty((len(poses), len(probes)))
        settle_poses(probes, *self._index, steps, poses, misses)
        return misses


def _samples(rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    samples = np.empty(counts.sum(), SAMPLE)
    sample_outlines(rows, counts, samples)
    return samples


def _landmarks(rows: np.ndarray) -> np.ndarray:
    marks = np.empty(LANDMARKS_PER_SHAPE * len(rows), LANDMARK)
    return marks[: list_landmarks(rows, marks)]
