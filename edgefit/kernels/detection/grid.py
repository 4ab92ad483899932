"""The ends of pieces, filed by position, so that finding neighbours does not depend on their number."""

from typing import NamedTuple

import numpy as np

from edgefit.kernels.compiler import (
    Array,
    inline,
    inner,
)

# `in_x` and `in_y` point from the end into its piece.
END = np.dtype(
    [*((name, np.float32) for name in ("x", "y", "in_x", "in_y")), ("piece", np.int32), ("side", np.int32)]
)


class Grid(NamedTuple):
    """Cell (column, row) holds ends[starts[k]:starts[k + 1]], where k = row · columns + column."""

    starts: Array
    ends: Array
    columns: int
    rows: int
    cells_per_px: float


@inline
def cell_of(grid: Grid, x: float, y: float) -> tuple[int, int]:
    column, row = int(x * grid.cells_per_px), int(y * grid.cells_per_px)
    return min(max(column, 0), grid.columns - 1), min(max(row, 0), grid.rows - 1)


@inner
def fill_grid(grid: Grid, pieces: Array, order: Array) -> None:
    """A counting sort. `grid.starts` must be zero, with two entries more than there are cells."""
    for placing in range(2):
        for index in order:
            piece = pieces[index]
            for side in range(1 if piece["whole"] else 2):
                column, row = cell_of(grid, piece["x"][side], piece["y"][side])
                cell = row * grid.columns + column
                if placing:
                    end = grid.ends[grid.starts[cell + 1]]
                    end["x"], end["y"], end["piece"], end["side"] = (
                        piece["x"][side],
                        piece["y"][side],
                        index,
                        side,
                    )
                    end["in_x"], end["in_y"] = (
                        (1 - 2 * side) * piece["tangent_x"][side],
                        (1 - 2 * side) * piece["tangent_y"][side],
                    )
                grid.starts[cell + 2 - placing] += 1
        for cell in range(0 if placing else len(grid.starts) - 1):
            grid.starts[cell + 1] += grid.starts[cell]
