"""`python -m samples.make_parts` writes the photos in samples/parts/, each with its true shapes as JSON."""

import json
from pathlib import Path

import cv2
import numpy as np

from samples.renderer import Camera, Part, disc, ellipse, polygon, rectangle, render, ring, slot

FOLDER = Path(__file__).parent / "parts"


def _plate() -> Part:
    plate = rectangle((320, 240), (500, 320), corner_radius=36)
    holes = disc((190, 190), 62.5), disc((130, 335), 17.25), disc((505, 345), 17.25)
    cuts = slot((235, 330), (400, 330), 24), ellipse((455, 180), (78, 44), 30)
    for cut in (*holes, *cuts, polygon([(290, 135), (365, 255), (280, 265)])):
        plate -= cut
    return plate.moved((0.3, -0.4), turn_deg=-7, about=(320, 240))


PARTS = {
    "plate": (_plate(), (640, 480), Camera(blur=1.0, noise=1.5, background=215, foreground=70, shading=0.15)),
    "washer": (ring((160.25, 119.6), 92.4, 41.15), (320, 240), Camera(blur=1.6, noise=2, dtype=np.uint16)),
    "wedge": (
        polygon([(30.2, 200.5), (285.7, 171.3), (250.4, 38.8)]) - disc((220.3, 130.9), 21.7),
        (320, 240),
        Camera(blur=0.8, noise=4, background=(60, 110, 40), foreground=(70, 120, 220)),
    ),
}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, (part, size, camera) in PARTS.items():
        cv2.imwrite(str(FOLDER / f"{name}.png"), render(part, size, camera), [cv2.IMWRITE_PNG_COMPRESSION, 9])
        shapes = ",\n".join(f"  {json.dumps(shape)}" for shape in part.shapes)
        (FOLDER / f"{name}.truth.json").write_text(f"[\n{shapes}\n]\n")


if __name__ == "__main__":
    main()
