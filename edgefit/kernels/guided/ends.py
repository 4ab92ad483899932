"""What is left to do after the fit: the ends of each shape, and how much of its edge it follows."""

from edgefit.kernels.compiler import Array, kernel
from edgefit.kernels.detection.measure import FAILED
from edgefit.kernels.shape_row import set_extent


@kernel
def finish_rows(
    rows: Array, ends: Array, closed: Array, residuals: Array, near: Array, shares: Array
) -> None:
    """Extend each shape to its (x1, y1, x2, y2), and find the share of its points that are `near` it."""
    for index in range(len(rows)):
        row, count = rows[index], 0
        if row.kind != FAILED:
            set_extent(row, ends[index, 0], ends[index, 1], ends[index, 2], ends[index, 3], closed[index])
            for residual in residuals[row.first : row.first + row.count]:
                count += abs(residual) < near[index]
        shares[index] = count / row.count
