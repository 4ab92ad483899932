"""The ends of a shape whose fit left out the points near them."""

from edgefit.kernels.compiler import Array, kernel
from edgefit.kernels.shape_row import set_extent


@kernel
def extend_row(rows: Array, index: int, start: complex, end: complex, closed: bool) -> None:
    set_extent(rows[index], start.real, start.imag, end.real, end.imag, closed)
