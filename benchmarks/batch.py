"""How batches scale: `python -m benchmarks.batch [IMAGES]`. Linux only, since it pins cores.

It times the command on mixed images with one core and with two, and compares its peak memory on ten times
as many.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import psutil

SAMPLES = Path(__file__).parent.parent / "samples"
ROUNDS = 5  # the fastest counts: on a shared host, single runs vary by a third


def write_images(folder: Path, count: int) -> None:
    """Links to the sample parts and photos, in two sizes and three formats."""
    folder.mkdir()
    originals = []
    for path in sorted([*SAMPLES.glob("parts/*.png"), *SAMPLES.glob("photos/*.[pj]*g")]):
        for scale, suffix in ((1, path.suffix), (1, ".tif"), (2, ".jpg")):
            originals.append(folder.parent / f"{path.stem}-{scale}{suffix}")
            cv2.imwrite(str(originals[-1]), cv2.resize(cv2.imread(str(path)), None, fx=scale, fy=scale))
    for number, original in zip(range(count), itertools.cycle(originals)):
        os.link(original, folder / f"{number}{original.suffix}")


def run(cores: int, *arguments: object) -> tuple[float, float]:
    """Seconds, and the peak of the summed resident memory of the command and its workers in MB."""
    pinned = sorted(os.sched_getaffinity(0))[:cores]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "edgefit", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, pinned),
    )
    while True:
        try:
            status = process.wait(0.5)
            break
        except psutil.TimeoutExpired:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
    if status:
        sys.exit(f"edgefit ended with status {status}")
    return time.perf_counter() - started, peak / 1e6


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_images(folder / "few", count)
        write_images(folder / "many", 10 * count)
        run(1, folder / "few/0.png", "-o", folder / "warm.png")
        for title, options in (
            ("JSON and overlays", ("-o", folder / "out")),
            ("JSON only", ("--no-overlay",)),
        ):
            runs = [run(cores, folder / "few", "--json", *options) for cores in (1, 2) * ROUNDS]
            (one, _), (two, memory) = min(runs[::2]), min(runs[1::2])
            print(f"{count:,} images, {title}: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}x")
            gains = sorted(slow[0] / fast[0] for slow, fast in zip(runs[::2], runs[1::2], strict=True))
            print("  each pair of runs:", *(f"{gain:.2f}x" for gain in gains))
        _, more = run(2, folder / "many", "--json", "--no-overlay")
        print(f"Peak memory: {memory:.0f} MB for {count:,} images, {more:.0f} MB for {10 * count:,}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
