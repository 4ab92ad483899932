"""A bracket, a lens and calibration targets, for the measuring samples and their tests.

`python -m samples.gauging` writes the photos in samples/bracket/ again.
"""

import math
from pathlib import Path

import cv2
import numpy as np

from samples.renderer import Camera, Part, Warp, disc, polygon, render

SIZE = (640, 480)
CENTER = (319.5, 239.5)
MM_PER_PX = 0.2
PITCH = 25.0  # of the targets, in the bracket's units: 5 mm

# A plate of 300 x 160 with one corner cut at 120°, and four holes. Its units are px without a lens.
CORNERS = [(170, 160), (470 - 80 / math.sqrt(3), 160), (470, 240), (470, 320), (170, 320)]
HOLES = {
    "bore": ((310, 240), 40.0),
    "pin": ((210, 195), 12.0),
    "left": ((210, 285), 15.0),
    "right": ((425, 285), 15.0),
}


def bracket(**holes: tuple[tuple[float, float], float] | None) -> Part:
    """The good bracket, or one with some holes changed or left out."""
    part = polygon(CORNERS)
    for hole in filter(None, (HOLES | holes).values()):
        part = part - disc(*hole)
    return part


def chessboard(columns: int = 23, rows: int = 17) -> Part:
    def distance(z: np.ndarray) -> np.ndarray:
        local = z - complex(*CENTER)
        x, y = (np.arcsin(np.cos(np.pi * axis / PITCH)) * PITCH / np.pi for axis in (local.real, local.imag))
        return np.maximum(-np.sign(x * y) * np.minimum(abs(x), abs(y)), _beyond(local, columns, rows))

    return Part(distance)


def dot_grid(columns: int = 23, rows: int = 17) -> Part:
    def distance(z: np.ndarray) -> np.ndarray:
        local = (z - complex(*CENTER)) / PITCH
        nearest = local.real.round().clip(-(columns // 2), columns // 2) + 1j * local.imag.round().clip(
            -(rows // 2), rows // 2
        )
        return (abs(local - nearest) - 0.28) * PITCH

    return Part(distance)


def _beyond(local: np.ndarray, columns: int, rows: int) -> np.ndarray:
    return np.maximum(abs(local.real) - columns * PITCH / 2, abs(local.imag) - rows * PITCH / 2)


def lens(tilt_x_deg: float = 15.0, tilt_y_deg: float = -8.0, barrel: float = 0.25) -> Warp:
    """From px to a tilted plane. Its distortion is the division model, which edgefit does not use."""
    focal, axis = 800.0, complex(*CENTER) + (6 - 4j)
    rotation = cv2.Rodrigues(np.radians([tilt_x_deg, tilt_y_deg, 0.0]))[0]
    to_plane = np.linalg.inv(np.column_stack([rotation[:, 0], rotation[:, 1], (0, 0, focal)]))

    def warp(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = (x + 1j * y - axis) / focal
        ray = seen / (1 - barrel * abs(seen) ** 2)
        u, v, w = (row[0] * ray.real + row[1] * ray.imag + row[2] for row in to_plane)
        return u / w + CENTER[0], v / w + CENTER[1]

    return warp


def main() -> None:
    burred = bracket(left=((210, 285), 16.5)) | disc((310, 200), 3)
    turned = bracket().moved((25, -10), 152, CENTER)
    plain, through_lens = Camera(), Camera(warp=lens())
    photos = {
        "good": (bracket(), plain),
        "turned": (turned, plain),
        "faulty": (burred.moved((-15, 12), -20, CENTER), plain),
        "lens-target": (dot_grid(), through_lens),
        "lens-good": (bracket(), through_lens),
        "lens-turned": (turned, through_lens),
    }
    folder = Path(__file__).with_name("bracket")
    folder.mkdir(exist_ok=True)
    for seed, (name, (part, camera)) in enumerate(photos.items()):
        image = render(part, SIZE, camera, seed)
        cv2.imwrite(str(folder / f"{name}.png"), image, [cv2.IMWRITE_PNG_COMPRESSION, 9])


if __name__ == "__main__":
    main()
