"""The tables of docs/performance.md: `python -m benchmarks.detect`. It needs OpenCV's contrib build."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import psutil

import edgefit
from benchmarks import outputs
from samples.renderer import Part, render, ring
from samples.trays import CAMERAS, tray

SAMPLES = Path(__file__).parent.parent / "samples"


def edge_drawing(grey: np.ndarray) -> None:
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(grey)
    detector.detectLines()
    detector.detectEllipses()


def race(*runs: Callable[[], object], rounds: int = 9) -> np.ndarray:
    """The median ms of each. They take turns, so that none finds its data in the cache."""
    times = []
    for run in runs * (rounds + 1):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * np.median(np.reshape(times, (-1, len(runs)))[1:], axis=0)


def photo(name: str) -> np.ndarray:
    return cv2.imread(str(SAMPLES / "photos" / name), cv2.IMREAD_GRAYSCALE)


def parts() -> np.ndarray:
    return render(*tray(0), CAMERAS["clean"])


def washer() -> np.ndarray:
    return render(ring((1024, 768), 680, 550), (2048, 1536), CAMERAS["clean"])


def beside_edge_drawing() -> None:
    dots = render(Part(lambda z: np.hypot(z.real % 20 - 10, z.imag % 20 - 10) - 5), (200, 200))
    images = {
        "Parts": parts(),
        "Parts, tiled": np.tile(parts(), (4, 4)),
        "Washer": washer(),
        "Coins": photo("coins.png"),
        "Coffee cup": photo("coffee.png"),
        "Rocket": photo("rocket.jpg"),
        "Rocket, tiled": np.tile(photo("rocket.jpg"), (6, 6)),
        "10,000 dots": np.tile(dots, (10, 10)),
    }
    print("| Image | MP | Shapes | `detect`, ms | EdgeDrawing, ms | Ratio | Ratio on one thread |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, image in images.items():
        ours, peer = race(partial(edgefit.detect, image), partial(edge_drawing, image))
        alone, same_peer = race(
            partial(edgefit.detect, image, threads=1), partial(edge_drawing, image), rounds=3
        )
        cells = f"{image.size / 1e6:.1f} | {len(edgefit.detect(image)):,} | {ours:.2f} | {peer:.2f}"
        print(f"| {name} | {cells} | {peer / ours:.1f} | {same_peer / alone:.1f} |")


def by_input() -> None:
    print("\n| Times grey | Colour | Grey as BGR | 16 bits | float32 | `edges` |\n|---|--:|--:|--:|--:|--:|")
    for name, grey in {"Parts": parts(), "Washer": washer(), "Coffee cup": photo("coffee.png")}.items():
        tinted = (grey[..., None] * np.float32([0.7, 0.9, 1])).astype(np.uint8)
        colour = cv2.imread(str(SAMPLES / "photos/coffee.png")) if name == "Coffee cup" else tinted
        images = grey, colour, np.dstack([grey] * 3), grey * np.uint16(257), grey / np.float32(255)
        times = race(*(partial(edgefit.detect, image) for image in images), partial(edgefit.edges, grey))
        print(f"| {name} |", " | ".join(f"{ratio:.1f}" for ratio in times[1:] / times[0]), "|")


def _scale(tile: np.ndarray, megapixels: int) -> tuple[float, float, float]:
    """MP, seconds and peak MB, in a process of its own."""
    import resource

    across = round(4000 * (megapixels / 10) ** 0.5 / tile.shape[1])
    image = np.tile(tile, (round(megapixels * 1e6 / across / tile.size), across))
    (taken,) = race(partial(edgefit.detect, image), rounds=3)
    return image.size / 1e6, taken / 1000, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def along_one_edge() -> None:
    """Alone, since EdgeDrawing crashes on it."""
    for side in (1000, 3162):
        y, x = np.indices((side, side)) - side // 2
        spiral = 128 + 80 * np.tanh(3 * np.sin(np.hypot(x, y) / 3 - np.arctan2(y, x)))
        (taken,) = race(partial(edgefit.detect, spiral.astype(np.uint8)), rounds=3)
        print(f"A spiral of {side**2 / 1e6:.0f} MP takes {taken:.0f} ms")


def by_size() -> None:
    print("\n| Tiles of | MP | Seconds | Peak MB |\n|---|--:|--:|--:|")
    for name, tile in {"Parts": parts(), "Rocket": photo("rocket.jpg")}.items():
        for megapixels in (10, 100):
            with get_context("forkserver").Pool(1) as pool:
                print(
                    "| {} | {:.0f} | {:.3f} | {:.0f} |".format(name, *pool.apply(_scale, (tile, megapixels)))
                )


def over_many_calls() -> None:
    image, sizes = parts(), []
    for calls in (100, 10_000):
        for _ in range(calls):
            edgefit.detect(image)
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    print(f"\n10,000 calls change the memory in use by {sizes[1] - sizes[0]:.1f} MB")


def first_run(folder: Path) -> None:
    command = [sys.executable, "-m", "edgefit", SAMPLES / "parts/plate.png", "-o", folder / "plate.png"]
    start = time.perf_counter()
    subprocess.run(
        command, env=os.environ | {"EDGEFIT_CACHE_DIR": str(folder)}, capture_output=True, check=True
    )
    print(f"The first run takes {time.perf_counter() - start:.1f} s\n")


def main() -> None:
    if not hasattr(cv2, "ximgproc"):
        sys.exit("EdgeDrawing is in opencv-contrib-python-headless: see docs/performance.md")
    beside_edge_drawing()
    by_input()
    by_size()
    along_one_edge()
    over_many_calls()
    with tempfile.TemporaryDirectory() as folder:
        first_run(Path(folder))
        outputs.start_up(Path(folder))
        outputs.outputs(Path(folder))


if __name__ == "__main__":
    main()
