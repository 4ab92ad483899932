"""The cost of start-up and of each output beside `detect`: `python -m benchmarks.outputs`."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import edgefit
from samples.renderer import Part, render

SAMPLES = Path(__file__).parent.parent / "samples"


def milliseconds(work: Callable[[], object], repeat: int = 7) -> float:
    """The quickest of some runs, after one that warms up."""
    work()
    return 1000 * min(timeit.repeat(work, number=1, repeat=repeat))


def start_up(folder: Path) -> None:
    """The commands take turns, so that a busy moment slows all of them."""
    photo = [SAMPLES / "parts/plate.png", "-o", folder / "plate.png"]
    commands = {
        "import numpy, cv2, click": ["-c", "import numpy, cv2, click"],
        "edgefit --help": ["-m", "edgefit", "--help"],
        "edgefit plate.png": ["-m", "edgefit", *photo],
    }
    runs = [
        partial(subprocess.run, [sys.executable, *words], capture_output=True, check=True)
        for words in commands.values()
    ]
    times = np.min([[milliseconds(run, repeat=1) for run in runs] for _ in range(6)], axis=0)
    for name, taken in zip(commands, times, strict=True):
        print(f"{name:26}{taken:6.0f} ms  {taken / times[0]:.1f}x")


def outputs(folder: Path) -> None:
    dots = render(Part(lambda z: np.hypot(z.real % 20 - 10, z.imag % 20 - 10) - 5), (200, 200))
    plate = cv2.imread(str(SAMPLES / "parts/plate.png"), cv2.IMREAD_GRAYSCALE)
    images = {
        "plate": plate,
        "coffee": cv2.imread(str(SAMPLES / "photos/coffee.png")),
        "10,000 dots": np.tile(dots, (10, 10)),
        "plate, 20 MP": cv2.resize(plate, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC),
    }
    suffixes = (".json", ".csv", ".svg", ".dxf", ".html")
    print(f"\n{'ms':14}{'shapes':>8}", *(f"{title:>8}" for title in ("detect", "draw", "to_dict", *suffixes)))
    for name, image in images.items():
        found = edgefit.detect(image)
        quick = partial(edgefit.detect, image), partial(edgefit.draw, image, found), found.to_dict
        saves = (partial(edgefit.save, folder / f"result{suffix}", found, image) for suffix in suffixes)
        times = [*map(milliseconds, quick), *(milliseconds(save, repeat=1) for save in saves)]
        print(f"{name:14}{len(found):8}", *(f"{taken:8.2f}" for taken in times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        start_up(Path(name))
        outputs(Path(name))
