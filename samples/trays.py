"""Trays of random parts with known geometry, and the cameras that they are seen through."""

from functools import reduce
from operator import or_

import numpy as np

from samples.renderer import Camera, Part, disc, ellipse, polygon, rectangle, ring, slot

CELL = 150  # px
CAMERAS = {
    "clean": Camera(blur=0.9, noise=2),
    "sharp": Camera(blur=0.5, noise=1),
    "soft": Camera(blur=2.2, noise=2),
    "noisy": Camera(blur=0.9, noise=10),
    "faint": Camera(blur=0.9, noise=2, background=135, foreground=110),
    "murky": Camera(blur=1.5, noise=8, background=150, foreground=100),
    "shaded": Camera(blur=0.9, noise=2, shading=0.5),
    "defocused": Camera(blur=0.9, noise=2, defocus=2.5),
}


def _part(kind: int, random: np.random.Generator) -> Part:
    size, share = random.uniform(45, 60), random.uniform(0.45, 0.8)
    angles = np.arange(6) * np.pi / 3
    return [
        lambda: rectangle((0, 0), (1.6 * size, 1.6 * share * size)),
        lambda: polygon(size * np.column_stack([np.cos(angles), np.sin(angles)])) - disc((0, 0), 0.4 * size),
        lambda: ring((0, 0), size, 0.6 * share * size),
        lambda: ellipse((0, 0), (size, share * size)),
        lambda: slot((-0.6 * size, 0), (0.6 * size, 0), 0.4 * size),
        lambda: disc((-35, 0), 15 * share) | disc((25, 10), 0.3 * size),
    ][kind % 6]()


def tray(seed: int, columns: int = 4, rows: int = 3) -> tuple[Part, tuple[int, int]]:
    """Plates, nuts, washers, ovals, slots and pins at random sizes and turns; and the image's size."""
    random = np.random.default_rng(seed)
    cells = [CELL * (np.array(cell) + 0.5) + random.uniform(-2, 2, 2) for cell in np.ndindex(columns, rows)]
    parts = (_part(seed + k, random).moved(cell, random.uniform(0, 360)) for k, cell in enumerate(cells))
    return reduce(or_, parts), (columns * CELL, rows * CELL)
