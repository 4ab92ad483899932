"""Errors on rendered parts against the Cramér-Rao bound: `python -m benchmarks.accuracy`."""

import edgefit
from samples.renderer import render
from samples.scoring import error_of, errors_in_stds, noise_limit, pairs_of, rms, truth_of
from samples.trays import CAMERAS, tray

SEEDS = range(100, 110)


def main() -> None:
    print("| Camera | F-measure | Error, px | Error / bound | Error / `std` |\n|---|--:|--:|--:|--:|")
    for name, camera in CAMERAS.items():
        pairs, shapes = [], 0
        for seed in SEEDS:
            part, size = tray(seed)
            found, truth = edgefit.detect(render(part, size, camera, seed)), truth_of(part)
            pairs += pairs_of(found, truth)
            shapes += len(found) + len(truth)
        error = rms(error_of(*pair) for pair in pairs)
        times_bound = rms(error_of(found, true) / noise_limit(true, camera, size[0]) for found, true in pairs)
        times_std = rms(z for pair in pairs for z in errors_in_stds(*pair))
        print(
            f"| {name} | {2 * len(pairs) / shapes:.3f} | {error:.4f} | {times_bound:.2f} | {times_std:.2f} |"
        )


if __name__ == "__main__":
    main()
