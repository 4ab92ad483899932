"""From photos of a target to a calibration."""

import math
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import cv2
import numpy as np

from edgefit.errors import FitError, ImageError, OptionError
from edgefit.io.images import read_image
from edgefit.metrology.calibration import Calibration
from edgefit.metrology.targets import FEWEST_MARKS, Marks, find_marks

TARGETS = ("chessboard", "dots")
# Lens models from simple to rich, each with its number of coefficients.
_LENS_MODELS = (
    (cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST, 1),
    (cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST, 2),
    (cv2.CALIB_ZERO_TANGENT_DIST, 3),
    (cv2.CALIB_FIX_K3, 4),
    (0, 5),
)
# A needless coefficient runs wild outside the marks, so each must lower the error by this share.
_LEAST_GAIN = 0.03
_STRAY_MARK = 5.0  # times the median miss, which noise exceeds once in 30 million marks
_EXACT_PX = 0.05  # a mark that misses by less is no stray, however good the others are
_MOST_ERROR = 0.002  # of the image's diagonal, 1.6 px at 640x480: no flat target fits so badly


class _Lens(NamedTuple):
    error: float
    camera_matrix: np.ndarray
    distortion: np.ndarray
    misses: list[np.ndarray]  # px, for each mark of each view


def calibrate(images: Any, pitch: float, *, target: str | None = None) -> Calibration:
    """Calibrate from photos of a chessboard or a square grid of dots, whose marks are `pitch` mm apart.

    The first photo shows the target in the measuring plane. The others, if any, only add to the
    knowledge of the lens, and those that show no target are left out.
    """
    if not 0 < pitch < math.inf:
        raise OptionError(f"pitch must be above zero, got {pitch}")
    if target not in (*TARGETS, None):
        raise OptionError(f"target must be chessboard or dots, got {target!r}")
    single = isinstance(images, str | PathLike | np.ndarray) or not isinstance(images, Iterable)
    size, paths, sightings = _sight([images] if single else images, target)
    views = [marks for marks in sightings if marks is not None]
    views = _without_strays(views, _fit_lens(views, size, flags=0))
    lens = _simplest_lens(views, size)
    if lens.error > _MOST_ERROR * math.hypot(*size):
        raise FitError(f"the marks miss a flat, square grid by {lens.error:.2f} px: is the target bent?")
    misses = iter(lens.misses)
    records = [
        _record(path, None if marks is None else next(misses))
        for path, marks in zip(paths, sightings, strict=True)
    ]
    hull = cv2.convexHull(np.vstack([marks.pixels for marks in views]).astype(np.float32))
    lens_only = Calibration(
        width=size[0],
        height=size[1],
        camera_matrix=lens.camera_matrix,
        distortion=lens.distortion,
        plane=np.eye(3),
        mm_per_px=1.0,
        reprojection_error=lens.error,
        coverage=cv2.contourArea(hull) / math.prod(size),
        views=tuple(records),
    )
    return _with_plane(lens_only, views[0], pitch)


def _sight(
    images: Iterable[Any], target: str | None
) -> tuple[tuple[int, int], list[str | None], list[Marks | None]]:
    """The common size of the photos, and each one's path and marks."""
    size = (0, 0)
    paths: list[str | None] = []
    sightings: list[Marks | None] = []
    for number, image in enumerate(images, 1):
        photo = read_image(image)
        name, (height, width) = photo.path or f"photo {number}", photo.pixels.shape[:2]
        if paths and size != (width, height):
            raise ImageError(f"{name} is {width}x{height} px, but the first photo is {size[0]}x{size[1]} px")
        size = width, height
        paths.append(photo.path)
        sightings.append(find_marks(photo, target))
        if sightings[0] is None:
            raise FitError(
                f"{name} sets the measuring plane, but shows no {target or 'chessboard or grid of dots'} "
                f"with at least {FEWEST_MARKS} marks"
            )
    if not paths:
        raise OptionError("a calibration needs at least one photo")
    return size, paths, sightings


def _record(path: str | None, misses: np.ndarray | None) -> dict[str, Any]:
    if misses is None:
        return {"path": path, "marks": 0, "reprojection_error": None}
    return {"path": path, "marks": len(misses), "reprojection_error": float(np.sqrt(np.mean(misses**2)))}


def _fit_lens(views: list[Marks], size: tuple[int, int], flags: int) -> _Lens:
    boards = [np.pad(marks.cells, ((0, 0), (0, 1))).astype(np.float32) for marks in views]
    pixels = [marks.pixels.astype(np.float32) for marks in views]
    # OpenCV's own start fails on a target that faces the camera, which hides the focal length.
    focal = math.hypot(*size)
    start = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    flags |= cv2.CALIB_USE_INTRINSIC_GUESS | (cv2.CALIB_FIX_ASPECT_RATIO if len(views) < 3 else 0)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-10)
    try:
        error, matrix, distortion, turns, shifts = cv2.calibrateCamera(
            boards, pixels, size, start, np.zeros(5), flags=flags, criteria=stop
        )
    except cv2.error as failure:
        raise FitError(f"the marks do not determine a camera: {failure.err}") from None
    misses = [
        np.linalg.norm(
            cv2.projectPoints(board, turn, shift, matrix, distortion)[0].reshape(-1, 2) - seen, axis=1
        )
        for board, seen, turn, shift in zip(boards, pixels, turns, shifts, strict=True)
    ]
    return _Lens(float(error), matrix, distortion.ravel(), misses)


def _without_strays(views: list[Marks], lens: _Lens) -> list[Marks]:
    """Drop marks that are smudged, or that the search invented at the rim of the board."""
    keeps = [misses <= max(_STRAY_MARK * np.median(misses), _EXACT_PX) for misses in lens.misses]
    return [Marks(marks.pixels[keep], marks.cells[keep]) for marks, keep in zip(views, keeps, strict=True)]


def _simplest_lens(views: list[Marks], size: tuple[int, int]) -> _Lens:
    fits = [(_fit_lens(views, size, flags), count) for flags, count in _LENS_MODELS]
    return min(fits, key=lambda fit: fit[0].error * (1 + _LEAST_GAIN) ** fit[1])[0]


def _with_plane(lens_only: Calibration, marks: Marks, pitch: float) -> Calibration:
    """Add the plane of one view, placed and turned to agree with the image at its centre."""
    homography = cv2.findHomography(lens_only.forward(marks.pixels), marks.cells * float(pitch))[0]
    homography *= np.sign(
        homography[2] @ [*marks.pixels.mean(axis=0), 1]
    )  # depths are positive on the target
    on_target = replace(lens_only, plane=homography)
    center = np.array([lens_only.width - 1, lens_only.height - 1]) / 2
    origin, right, down = on_target.forward([center, center + np.array([1, 0]), center + np.array([0, 1])])
    mm_per_px = math.sqrt(abs(np.linalg.det([right - origin, down - origin])))
    cos, sin = (right - origin) / np.linalg.norm(right - origin)
    placement = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    placement[:2, 2] = center * mm_per_px - placement[:2, :2] @ origin
    return replace(lens_only, plane=placement @ homography, mm_per_px=mm_per_px)
