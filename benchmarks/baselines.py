"""What a baseline catches, what it lets pass, and its cost: `python -m benchmarks.baselines`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.outputs import SAMPLES, milliseconds
from edgefit.batch.baselines import compare_with_baseline, update_baseline
from edgefit.io.images import read_image
from samples.reshots import coins, reshot, with_moved, without

PAIRS = 20


def store(image: np.ndarray, path: Path) -> int:
    return len(update_baseline(read_image(image), path, {}, None))


def passes(image: np.ndarray, path: Path) -> bool:
    return compare_with_baseline(read_image(image), path, {}, None).passed


def real_changes(path: Path) -> None:
    photo, rims = coins()
    store(photo, path)
    edits = {f"moved {shift} px": partial(with_moved, shift=shift) for shift in (0.3, 1, 2, 4)}
    for name, edit in (edits | {"gone": partial(without)}).items():
        caught = sum(not passes(reshot(edit(photo, rim), seed), path) for seed, rim in enumerate(rims))
        print(f"One coin {name}: {caught} of {len(rims)} fail")


def noise_alone(name: str, photo: np.ndarray, path: Path, pairs: int) -> None:
    failed = 0
    for seed in range(pairs):
        first, second = (reshot(photo, 2 * seed + shot, noise=1 + seed % 3) for shot in (0, 1))
        shapes = store(first, path)
        failed += not passes(second, path)
    works = partial(store, first, path), partial(passes, first, path), partial(passes, second, path)
    update, same, new = (milliseconds(work, repeat=1) for work in works)
    print(
        f"{name:18}{shapes:5} shapes  {failed} of {pairs} fail on noise"
        f"  {path.stat().st_size / 1000:6.0f} kB  ms: update {update:.0f}, same {same:.0f}, new {new:.0f}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "baseline.json")
        real_changes(path)
        for name in ("parts/plate.png", "photos/coins.png", "photos/coffee.png", "photos/rocket.jpg"):
            photo = read_image(SAMPLES / name).pixels
            noise_alone(name, photo, path, PAIRS)
        noise_alone("rocket, tiled", np.tile(photo, (3, 4, 1)), path, 1)


if __name__ == "__main__":
    main()
