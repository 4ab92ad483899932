"""Poses that lay a part's outline on the shapes of a scene.

Points and directions are complex numbers. A pose is (turn, shift) and moves z to turn * z + shift.
"""

import cmath
import math

import numpy as np

from edgefit.geometry.columns import CIRCLE, ELLIPSE, LINE
from edgefit.kernels.compiler import Array, inline, inner, kernel, stack

# A point of an outline. Its normal points to the brighter side; `next` links the samples of a grid cell.
SAMPLE = np.dtype(
    [("place", np.complex128), ("normal", np.complex128), ("row", np.int64), ("next", np.int64)]
)
# A point that can be recognised again. A direction of 0 means that it has none.
LANDMARK = np.dtype(
    [("place", np.complex128), ("direction", np.complex128), ("kind", np.int64), ("size", float)]
)
# The kinds of landmark; negative for curves that are dark inside.
CENTER, AXIS, ARC, LINE_START, LINE_MIDDLE, LINE_END = range(1, 7)
LANDMARKS_PER_SHAPE = 3

WHOLE_DEG = 330.0  # dirt may leave a gap in a whole circle, and such a gap marks no direction
CELL_TOLERANCES = 1.5  # a cell's width: the farthest that a match may be, across and along the edge together
_SAME_DIRECTION = 0.8  # cos 37°: more than the turn between two samples of the smallest circle
_RADIUS_RATIO, _LENGTH_RATIO = 1.3, 2.0  # sizes that may be one shape; half of a line may be hidden
_SETTLED = 0.1  # of the typical miss: a smaller step adds 1% to the sum of squares
_COMPARED_POSES = 64  # the longest shapes propose first, and the others mostly repeat them
_DAMPING = 1e-3  # holds a washer still in the direction in which nothing else does


@kernel
def sample_outlines(rows: Array, counts: Array, samples: Array) -> None:
    """Spread counts[i] samples over each line, circle or ellipse, away from its ends."""
    filled = 0
    for index in range(len(rows)):
        row = rows[index]
        geometry = row.geometry
        origin = complex(geometry[0], geometry[1])
        minor, frame, start_deg, sweep_deg = _arc_of(row)
        for step in range(counts[index]):
            share = (step + 0.5) / counts[index]
            if row.kind == LINE:
                tangent = complex(geometry[2], geometry[3]) - origin
                place = origin + share * tangent
            else:
                t = math.radians(start_deg + share * sweep_deg)
                cos, sin = math.cos(t), math.sin(t)
                place = origin + frame * complex(geometry[2] * cos, minor * sin)
                tangent = frame * complex(-geometry[2] * sin, minor * cos)
            sample = samples[filled]
            sample.place, sample.row = place, index
            sample.normal = 1j * tangent * (row.polarity / math.sqrt(_square(tangent)))
            filled += 1


@kernel
def list_landmarks(rows: Array, marks: Array) -> int:
    count = 0
    for row in rows:
        geometry = row.geometry
        origin = complex(geometry[0], geometry[1])
        if row.kind == LINE:
            end = complex(geometry[2], geometry[3])
            start, end = (origin, end) if row.polarity > 0 else (end, origin)
            count = _add(marks, count, (start + end) * 0.5, end - start, LINE_MIDDLE, row.length)
            count = _add(marks, count, start, end - start, LINE_START, row.length)
            count = _add(marks, count, end, end - start, LINE_END, row.length)
            continue
        minor, frame, start_deg, sweep_deg = _arc_of(row)
        size = (geometry[2] + minor) / 2
        count = _add(marks, count, origin, 0j, CENTER * row.polarity, size)
        if row.kind == ELLIPSE:
            count = _add(marks, count, origin, frame, AXIS * row.polarity, size)
            count = _add(marks, count, origin, -frame, AXIS * row.polarity, size)
        elif sweep_deg < WHOLE_DEG:
            middle = cmath.rect(1.0, math.radians(start_deg + sweep_deg / 2))
            count = _add(marks, count, origin, middle, ARC * row.polarity, size)
    return count


@kernel
def propose_poses(
    anchors: Array, hubs: Array, scene: Array, radius: float, tolerance: float, poses: Array
) -> int:
    """The poses that put an anchor, or a hub and an anchor, on like landmarks of the scene."""
    count = 0
    for anchor in anchors:
        for mark in scene:
            if _alike(anchor, mark):
                turn = (
                    _unit(mark.direction * anchor.direction.conjugate()) if anchor.direction != 0 else 1 + 0j
                )
                count = _propose(poses, count, turn, mark.place - turn * anchor.place, radius, tolerance)
    for hub in hubs:
        for anchor in anchors:
            spoke = anchor.place - hub.place
            reach = math.sqrt(_square(spoke))
            if reach < 2 * tolerance:  # too short to give a direction
                continue
            for center in scene:
                if not _alike(hub, center):
                    continue
                for mark in scene:
                    seen = mark.place - center.place
                    if (reach - tolerance) ** 2 < _square(seen) < (reach + tolerance) ** 2 and _alike(
                        anchor, mark
                    ):
                        turn = _unit(seen * spoke.conjugate())
                        count = _propose(
                            poses, count, turn, center.place - turn * hub.place, radius, tolerance
                        )
    return count


@inner
def _propose(poses: Array, count: int, turn: complex, shift: complex, radius: float, tolerance: float) -> int:
    """Add a pose, unless one of the first moves a part of this radius nearly alike."""
    for index in range(min(count, _COMPARED_POSES)):
        if (
            _square(turn - poses[index, 0]) * radius**2 + _square(shift - poses[index, 1])
            < (tolerance / 3) ** 2
        ):
            return count
    if count == len(poses):
        return count
    poses[count, 0], poses[count, 1] = turn, shift
    return count + 1


@kernel
def index_samples(samples: Array, tolerance: float, corner: complex, cells: Array) -> None:
    """Link the samples of each cell. `cells` starts as -1, and its first cell lies at `corner`."""
    for index in range(len(samples)):
        spot = (samples[index].place - corner) * (1 / (CELL_TOLERANCES * tolerance))
        row, column = int(spot.imag), int(spot.real)
        if 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]:
            samples[index].next, cells[row, column] = cells[row, column], index


@kernel
def settle_poses(
    probes: Array,
    samples: Array,
    tolerance: float,
    corner: complex,
    cells: Array,
    steps: int,
    poses: Array,
    misses: Array,
) -> None:
    """Improve each pose by robust point-to-edge Gauss-Newton steps, in place.

    The probes lie around zero. `misses` gets each one's distance from the scene, at most `tolerance`.
    """
    sums, slope = stack((3, 4), np.float64), stack(4, np.float64)
    size = 0.0
    for probe in probes:
        size += _square(probe.place) / len(probes)
    size = math.sqrt(size)
    for index in range(len(poses)):
        typical_miss = tolerance
        for step in range(steps + 1):
            turn, shift = poses[index, 0], poses[index, 1]
            for i in range(3):
                for j in range(4):
                    sums[i, j] = _DAMPING * len(probes) if i == j else 0.0
            total_miss, matched = 0.0, 0
            for number in range(len(probes)):
                arm, normal = turn * probes[number].place, turn * probes[number].normal
                miss = _miss(arm + shift, normal, samples, tolerance, corner, cells)
                misses[index, number] = min(abs(miss), tolerance)
                if step < steps and abs(miss) < tolerance:
                    total_miss, matched = total_miss + abs(miss), matched + 1
                    weight = 1 / (1 + (miss / (2 * typical_miss)) ** 2)
                    slope[0], slope[1] = normal.real, normal.imag
                    slope[2], slope[3] = (normal * arm.conjugate()).imag / size, miss
                    for i in range(3):
                        for j in range(4):
                            sums[i, j] += weight * slope[i] * slope[j]
            if not matched:
                break
            typical_miss = total_miss / matched + 1e-6
            for i in range(3):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
                for other in range(3):
                    factor = sums[other, i] / sums[i, i] if other != i else 0.0
                    for j in range(4):
                        sums[other, j] -= factor * sums[i, j]
            move, swing = complex(sums[0, 3] / sums[0, 0], sums[1, 3] / sums[1, 1]), sums[2, 3] / sums[2, 2]
            poses[index, 0], poses[index, 1] = turn * cmath.rect(1.0, swing / size), shift + move
            if step > 0 and _square(move) + swing * swing < (_SETTLED * typical_miss) ** 2:
                break


@inline
def _miss(
    place: complex, normal: complex, samples: Array, tolerance: float, corner: complex, cells: Array
) -> float:
    """How far along its normal a point is from the nearest edge that faces the same way; inf if none."""
    cell = CELL_TOLERANCES * tolerance
    spot = (place - corner) * (1 / cell)
    nearest, miss = cell * cell, math.inf
    for row in range(max(int(spot.imag) - 1, 0), min(int(spot.imag) + 2, cells.shape[0])):
        for column in range(max(int(spot.real) - 1, 0), min(int(spot.real) + 2, cells.shape[1])):
            index = cells[row, column]
            while index >= 0:
                sample = samples[index]
                step, agreement = sample.place - place, (sample.normal * normal.conjugate()).real
                if _square(step) < nearest and agreement > _SAME_DIRECTION:
                    # Along the mean of the two normals, which is exact between points of a circle.
                    nearest = _square(step)
                    miss = (step * (normal + sample.normal).conjugate()).real / (1 + agreement)
                index = sample.next
    return miss


@inner
def _arc_of(row: np.record) -> tuple[float, complex, float, float]:
    """The minor semi-axis, the direction of the major one, start_deg and sweep_deg."""
    geometry = row.geometry
    if row.kind == CIRCLE:
        return geometry[2], 1 + 0j, geometry[3], geometry[4]
    return geometry[3], cmath.rect(1.0, math.radians(geometry[4])), geometry[5], geometry[6]


@inner
def _add(marks: Array, count: int, place: complex, direction: complex, kind: int, size: float) -> int:
    mark = marks[count]
    mark.place, mark.direction, mark.kind, mark.size = place, direction, kind, size
    return count + 1


@inline
def _alike(one: np.record, other: np.record) -> bool:
    ratio = _LENGTH_RATIO if one.kind >= LINE_START else _RADIUS_RATIO
    return one.kind == other.kind and one.size < ratio * other.size and other.size < ratio * one.size


@inline
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@inline
def _unit(z: complex) -> complex:
    return z * (1 / math.sqrt(_square(z)))
