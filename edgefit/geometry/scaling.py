"""A change of unit for whole columns of shapes."""

import numpy as np

# The power of length in each value of a row's `geometry`, and in each parameter of its `covariance`.
_GEOMETRY_POWERS = np.array(
    [
        [1, 1, 1, 1, 0, 0, 0, 0, 0, 0],  # line
        [1, 1, 1, 0, 0, 0, 0, 0, 0, 0],  # circle
        [1, 1, 1, 1, 0, 0, 0, 0, 0, 0],  # ellipse
        [0, 0, 0, 1, 1, 2, 1, 1, 1, 1],  # conic
        [1, 1, 0, 0, 1, 1, 1, 1, 1, 1],  # polynomial
    ]
)
_PARAMETER_POWERS = np.array(
    [[1, 0, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0], [0, 0, 0, 1, 1, 2], [1, 1, 1, 1, 1, 1]]
)


def scaled_rows(rows: np.ndarray, factor: float) -> np.ndarray:
    """What `Shape.scaled` does, for all rows of `columns.SHAPE_ROW` at once."""
    scaled = rows.copy()
    scaled["geometry"] *= (float(factor) ** _GEOMETRY_POWERS)[rows["kind"]]
    parameters = (float(factor) ** _PARAMETER_POWERS)[rows["kind"]]
    scaled["covariance"] *= parameters[:, :, None] * parameters[:, None, :]
    for name in ("length", "rms", "blur"):
        scaled[name] *= factor
    return scaled
