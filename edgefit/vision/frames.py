"""Maps between the photo, the cropped or shrunk image that kernels see, and a rectified plane."""

from typing import NamedTuple, Protocol

import numpy as np

from edgefit.kernels.detection import chains
from edgefit.kernels.detection.stations import CURVATURE


class Rectifier(Protocol):
    """A smooth map of (N, 2) image points to a plane of about the same scale, and back."""

    def forward(self, points: np.ndarray) -> np.ndarray: ...
    def backward(self, points: np.ndarray) -> np.ndarray: ...


class Frame(NamedTuple):
    """Working pixel (x, y) is the mean of factor x factor photo pixels from (left, top) + factor·(x, y)."""

    left: int = 0
    top: int = 0
    factor: int = 1
    rectifier: Rectifier | None = None

    @property
    def placement(self) -> tuple[float, float, float]:
        """The scale, and where working pixel (0, 0) lies."""
        return float(self.factor), self.left + (self.factor - 1) / 2, self.top + (self.factor - 1) / 2

    @property
    def origin(self) -> np.ndarray:
        return np.array(self.placement[1:])

    def enlarged(self, points: np.ndarray) -> np.ndarray:
        """(2, N) working coordinates in the photo's."""
        return points * self.factor + self.origin[:, None]

    def rectified(self, points: np.ndarray, *, backward: bool = False) -> np.ndarray:
        """(2, N) working coordinates taken through the rectifier, and still in working units."""
        assert self.rectifier is not None
        through = self.rectifier.backward if backward else self.rectifier.forward
        return ((through(self.enlarged(points).T) - self.origin) / self.factor).T if points.size else points


def _carried(
    frame: Frame, places: np.ndarray, normals: np.ndarray, curvature: np.ndarray | float, backward: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places, normals and curvatures through the rectifier, by way of three points of each osculating arc."""
    tangents, sag = np.array([normals[1], -normals[0]]), -0.5 * curvature * normals
    triples = np.hstack([places - tangents + sag, places, places + tangents + sag])
    before, here, after = np.hsplit(frame.rectified(triples.astype(float), backward=backward), 3)
    chord = (after - before) / 2
    speed = np.hypot(*chord)
    turned = np.array([-chord[1], chord[0]]) / speed
    return here, turned, ((2 * here - before - after) * turned).sum(axis=0) / speed**2


def rectified_points(frame: Frame, points: np.ndarray) -> np.ndarray:
    """A table of edge points in the rectified plane."""
    if frame.rectifier is None:
        return points
    places, normals = np.s_[chains.X : chains.Y + 1], np.s_[chains.NORMAL_X : chains.NORMAL_Y + 1]
    moved = points.copy()
    moved[places], moved[normals], _ = _carried(
        frame, points[places].astype(float), points[normals], 0.0, False
    )
    return moved


def return_to_pixels(frame: Frame, stations: np.ndarray, facing: np.ndarray) -> None:
    """Move stations from the rectified plane back onto the pixels, in place."""
    stations[:2], facing[:2], facing[CURVATURE] = _carried(
        frame, stations[:2], facing[:2].astype(float), facing[CURVATURE], True
    )
