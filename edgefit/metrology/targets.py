"""The marks of a calibration target, a chessboard or a grid of dots, with their places in the grid."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from edgefit.io.images import Photo
from edgefit.kernels.poses import WHOLE_DEG
from edgefit.vision.detect import detect

FEWEST_MARKS = 16  # twice the numbers in a view's homography, so that errors can show
_RING_PX = 6.0  # the radius at which a corner is checked; squares must be half as wide again
_SMALLEST_LEVEL_PX, _LARGEST_LEVEL_PIXELS = 100, 6_000_000
_MOST_SADDLES = 20_000
_GRID_TOLERANCE = 0.25  # in steps: how far from its predicted place the next mark may lie
_SIZE_TOLERANCE = 1.4  # the ratio in size between neighbouring marks, under the steepest useful tilt
_MOST_SKEW = 0.42  # cos 65°: rows and columns look no more oblique than this, and a hexagonal grid does
_SEEDS = 24


class Marks(NamedTuple):
    pixels: np.ndarray  # (N, 2)
    cells: np.ndarray  # (N, 2) column and row


def find_marks(photo: Photo, target: str | None) -> Marks | None:
    """The marks of the named kind of target, or of either kind."""
    for name, finder in (("dots", _dots), ("chessboard", _chessboard)):
        marks = finder(photo) if target in (name, None) else None
        if marks is not None and np.ptp(marks.cells, axis=0).min() >= 2:
            return _seen_from_the_front(marks)
    return None


def _seen_from_the_front(marks: Marks) -> Marks:
    """Count the cells so that the grid is not a mirror image of the photo."""
    steps = np.linalg.lstsq(marks.cells - marks.cells.mean(0), marks.pixels - marks.pixels.mean(0))[0]
    return marks if np.linalg.det(steps) > 0 else Marks(marks.pixels, marks.cells[:, ::-1])


def _dots(photo: Photo) -> Marks | None:
    found = detect(photo, shapes=("circle", "ellipse"))
    whole = found[np.array([dot.sweep_deg >= WHOLE_DEG for dot in found], bool)]
    kinds = (whole[whole.rows["polarity"] == polarity] for polarity in (-1, 1))
    return _largest(_grid_among(dots.center, dots.length) for dots in kinds)


def _chessboard(photo: Photo) -> Marks | None:
    grey: np.ndarray = photo.pixels.astype(np.float32)
    grey = cv2.cvtColor(grey, cv2.COLOR_BGR2GRAY) if grey.ndim == 3 else grey
    grids, level, reduction = [], grey, 1
    while min(level.shape) >= _SMALLEST_LEVEL_PX:  # wide, soft corners show best in a reduced image
        if level.size <= _LARGEST_LEVEL_PIXELS:
            corners, contrasts = _saddles(level)
            grids.append(_grid_among(corners * reduction, contrasts))
        level, reduction = cv2.pyrDown(level), 2 * reduction
    if (marks := _largest(grids)) is None:
        return None
    row_of = {tuple(cell): index for index, cell in enumerate(marks.cells.tolist())}
    pairs = [
        (index, row_of.get(beside)) for (i, j), index in row_of.items() for beside in ((i + 1, j), (i, j + 1))
    ]
    square = min(
        math.dist(marks.pixels[one], marks.pixels[other]) for one, other in pairs if other is not None
    )
    reach = max(2, int(square / 3))  # the window sees one corner only
    # cornerSubPix interpolates linearly, which draws sharp corners towards whole pixels.
    smooth = cv2.GaussianBlur(grey, (0, 0), min(1.5, reach / 4))
    stop = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 50, 1e-4)
    corners = cv2.cornerSubPix(
        smooth, marks.pixels[:, None].astype(np.float32), (reach, reach), (-1, -1), stop
    )
    return Marks(corners.reshape(-1, 2).astype(float), marks.cells)


def _saddles(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points where four squares meet, and their contrast.

    OpenCV's search must be told the size of the board, or else often stops short of it.
    """
    smooth = cv2.GaussianBlur(grey, (0, 0), _RING_PX / 3)
    xx, xy, yy = (cv2.Sobel(smooth, cv2.CV_32F, 2 - order, order) for order in range(3))
    strength = xy * xy - xx * yy
    peaks = (strength == cv2.dilate(strength, np.ones((7, 7), np.uint8))) & (strength > 1e-3 * strength.max())
    y, x = np.nonzero(peaks)
    places = (x + 1j * y)[np.argsort(-strength[y, x])[:_MOST_SADDLES]]
    if not len(places):
        return np.empty((0, 2)), np.empty(0)

    def harmonics(radius: float) -> np.ndarray:
        ring = places[:, None] + radius * np.exp(2j * np.pi * np.arange(16) / 16)
        maps = ring.real.astype(np.float32), ring.imag.astype(np.float32)
        return np.abs(
            np.fft.rfft(cv2.remap(grey, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        ).T

    # Around a corner the grey values go up and down twice, at any radius. The corner of a single square
    # also has odd harmonics, and the smooth saddle between two dots fades with the square of the radius.
    near, far = harmonics(_RING_PX / 2), harmonics(_RING_PX)
    is_corner = (far[2] > 2 * np.hypot(far[1], far[3])) & (near[2] > 0.4 * far[2])
    return places[is_corner, None].view(float), far[2, is_corner]


def _largest(grids: Iterable[Marks | None]) -> Marks | None:
    return max(filter(None, grids), key=lambda marks: len(marks.cells), default=None)


def _grid_among(points: np.ndarray, sizes: np.ndarray) -> Marks | None:
    """The largest grid of points in which neighbours are alike in size."""
    if len(points) < FEWEST_MARKS:
        return None
    centers = points[:, 0] + 1j * points[:, 1]
    grid: dict[tuple[int, int], int] = {}
    for seed in np.argsort(-sizes)[np.geomspace(1, len(sizes), _SEEDS).astype(int) - 1]:
        if seed not in grid.values():
            grid = max(grid, _grow(centers, sizes, seed), key=len)
    return Marks(points[list(grid.values())], np.array(list(grid))) if len(grid) >= FEWEST_MARKS else None


def _grow(centers: np.ndarray, sizes: np.ndarray, seed: int) -> dict[tuple[int, int], int]:
    """Walk from mark to mark. Each step predicts the next, so the grid may bend and taper."""

    def offsets(origin: complex, like: int) -> np.ndarray:
        alike = np.abs(np.log(sizes / sizes[like])) < np.log(_SIZE_TOLERANCE)
        return np.where(alike, centers - origin, np.inf)

    grid = {(0, 0): seed}
    around = offsets(centers[seed], seed)
    first, *others = around[np.argsort(np.abs(around))[1:7]]
    square = [step for step in others if abs(np.cos(np.angle(step) - np.angle(first))) < _MOST_SKEW]
    if not square or abs(square[0]) > 1.6 * abs(first):  # a hexagonal grid has a square step of sqrt(3)
        return grid
    queue, taken = deque([((0, 0), (first, square[0]))]), {seed}
    while queue:
        cell, steps = queue.popleft()
        here = grid[cell]
        for axis, sign in ((0, 1), (0, -1), (1, 1), (1, -1)):
            beside = (cell[0] + sign, cell[1]) if axis == 0 else (cell[0], cell[1] + sign)
            if beside in grid:
                continue
            misses = np.abs(offsets(centers[here] + sign * steps[axis], here))
            nearest = int(misses.argmin())
            if misses[nearest] < _GRID_TOLERANCE * abs(steps[axis]) and nearest not in taken:
                grid[beside] = nearest
                taken.add(nearest)
                step = sign * (centers[nearest] - centers[here])
                queue.append((beside, (step, steps[1]) if axis == 0 else (steps[0], step)))
    return grid
