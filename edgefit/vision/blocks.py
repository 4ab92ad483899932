"""The steps that JPEG and video coders leave between their blocks, where they have flattened the noise."""

import cv2
import numpy as np

BLOCK = 8  # px; larger blocks lie on the same grid
MIN_GRID_SHARE = 2 / BLOCK  # of the steps; twice what chance puts on the grid
FLAT_BLOCKS_SHARE = 0.6  # more than a blurred pattern puts there, whose steps take two columns or more
MAX_BLOCK_STEP = 6  # grey levels, as at a JPEG quality of 17; higher steps on a grid are a drawn pattern
MIN_GRID_COLUMNS = 5  # a few drawn rectangles have fewer sides on one grid
# Pixels that a 5x5 median changes, per step. A drawing loses only its corners, a lone block most of itself.
RAGGED_SHARE = 0.3


def block_step(grey: np.ndarray) -> int:
    """The usual step between blocks of an 8-bit image, in grey levels; or 0 if it shows no blocks."""
    steps = cv2.absdiff(grey[:, 1:], grey[:, :-1])
    counts = cv2.reduce(cv2.min(steps, 1), 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    phase = max(range(BLOCK), key=lambda start: counts[start::BLOCK].sum())  # a crop moves the grid
    on_grid, total = counts[phase::BLOCK], counts.sum()
    if on_grid.sum() <= MIN_GRID_SHARE * total:
        return 0
    grid_steps = steps[:, phase::BLOCK]
    usual = int(np.median(grid_steps[grid_steps > 0]))
    if usual > MAX_BLOCK_STEP:
        return 0
    if np.count_nonzero(on_grid) >= MIN_GRID_COLUMNS and on_grid.sum() > FLAT_BLOCKS_SHARE * total:
        return usual
    return usual if np.count_nonzero(cv2.medianBlur(grey, 5) != grey) > RAGGED_SHARE * total else 0
