"""The shapes found in one image."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """Shapes as columns, longest first. Shape objects are made on access."""

    rows: np.ndarray  # of columns.SHAPE_ROW
    points: np.ndarray  # (N, 2) float64; each row names its slice, and points between slices mean nothing
    residuals: np.ndarray  # (N,) float64
    inliers: np.ndarray  # (N,) bool
    width: int
    height: int
    path: str | None = None
    unit: str = "px"
    gamma: str | float = 1.0  # the decoding that was applied: "srgb" or an exponent
    noise: float | None = None  # grey levels
