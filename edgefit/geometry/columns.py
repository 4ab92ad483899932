"""The layout of results as arrays, which kernels fill and shape objects are made from."""

import numpy as np

LINE, CIRCLE, ELLIPSE, CONIC, POLYNOMIAL = range(5)
TYPE_NAMES = ("line", "circle", "ellipse", "conic", "polynomial")

# `geometry` and the leading block of `covariance`, by kind:
#   LINE     x1, y1, x2, y2                                 offset, angle_deg
#   CIRCLE   cx, cy, radius, start_deg, sweep_deg           cx, cy, radius
#   ELLIPSE  cx, cy, a, b, angle_deg, start_deg, sweep_deg  cx, cy, a, b, angle_deg
#   CONIC    A, B, C, D, E, F, x1, y1, x2, y2               A to F of Ax² + Bxy + Cy² + Dx + Ey + F = 0
SHAPE_ROW = np.dtype(
    [
        ("kind", np.int64),
        ("geometry", np.float64, (10,)),
        ("covariance", np.float64, (6, 6)),
        ("length", np.float64),  # along the shape, from end to end
        ("rms", np.float64),
        ("contrast", np.float64),  # grey levels, never negative
        ("blur", np.float64),  # standard deviation of the edge's profile, px
        # +1 where the right-hand side of the direction of travel is brighter, else -1. With y down
        # and arcs running from +x towards +y, that is the inside of a circle or an ellipse.
        ("polarity", np.int64),
        ("first", np.int64),  # its edge points are rows first to first + count of the point columns
        ("count", np.int64),
    ]
)


def closed_rows(rows: np.ndarray) -> np.ndarray:
    """True for whole circles and whole ellipses."""
    kind, sweeps = rows["kind"], rows["geometry"].T[[4, 6]]
    return np.select([kind == CIRCLE, kind == ELLIPSE], sweeps) >= 360
