"""Time the point fits beside their peers: python -m benchmarks.fits"""

import math
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
from scipy.optimize import curve_fit
from skimage.measure import CircleModel, EllipseModel, LineModelND, ransac

import edgefit

Call = Callable[[], Any]
SIZES = (200, 100_000)
_BATCH_SECONDS = 0.02


def best_time(call: Call) -> float:
    """Seconds for one call: the least of five batches, after a warm-up."""
    call()
    calls = math.ceil(_BATCH_SECONDS / timeit.timeit(call, number=1))
    return min(timeit.repeat(call, number=calls, repeat=5)) / calls


def noisy_shapes(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points of a line, a circle and an ellipse."""
    random = np.random.default_rng(0)
    t, noise = random.uniform(0, 2 * np.pi, count), random.normal(0, 0.1, (count, 2))
    circle = 200 + 80 * np.column_stack([np.cos(t), np.sin(t)])
    return np.outer(t, [100, 30]) + noise, circle + noise, circle * [1, 0.6] + noise


def decay(x: np.ndarray, height: float, rate: float) -> np.ndarray:
    return height * np.exp(-rate * x)


def races(count: int) -> Iterator[tuple[str, Call, str, Call]]:
    line, circle, ellipse = noisy_shapes(count)
    (x, y), narrow = line.T, ellipse.astype(np.float32)
    design, space = np.column_stack([np.ones(count), circle, x]), np.column_stack([line, circle[:, 0]])
    signal = decay(x, 50, 0.01) + y - 0.3 * x
    yield "fit_line", lambda: edgefit.fit_line(line), "numpy.polyfit", lambda: np.polyfit(x, y, 1)
    yield (
        "fit_circle",
        lambda: edgefit.fit_circle(circle),
        "skimage",
        lambda: CircleModel.from_estimate(circle),
    )
    yield "fit_ellipse", lambda: edgefit.fit_ellipse(narrow), "cv2.fitEllipse", lambda: cv2.fitEllipse(narrow)
    with_errors = partial(np.polyfit, x, y, 3, cov=True)
    yield "fit_polynomial", lambda: edgefit.fit_polynomial(line, 3), "numpy.polyfit", with_errors
    yield "solve", lambda: edgefit.solve(design, y), "numpy.linalg.lstsq", lambda: np.linalg.lstsq(design, y)
    yield (
        "fit_line3d",
        lambda: edgefit.fit_line3d(space),
        "skimage",
        (lambda: LineModelND.from_estimate(space)),
    )
    arguments = (decay, x, signal, [40, 0.02])
    yield "fit_curve", lambda: edgefit.fit_curve(*arguments), "scipy curve_fit", lambda: curve_fit(*arguments)
    for fit, model, size, points in (
        (edgefit.fit_line, LineModelND, 2, line),
        (edgefit.fit_circle, CircleModel, 3, circle),
        (edgefit.fit_ellipse, EllipseModel, 5, ellipse),
    ):
        dirty = points.copy()
        dirty[: count * 3 // 10] = points[0] + 20 + (points - points[0])[: count * 3 // 10] / 50
        if model is not EllipseModel or count < 1000:  # scikit-image finds each distance by a search
            peer = partial(ransac, dirty, model, size, 0.4, rng=0, stop_probability=0.999)
            yield f"{fit.__name__}, robust", partial(fit, dirty, robust=True), "skimage ransac", peer


def main() -> None:
    print("| Fit | Points | edgefit, ms | Peer | Peer, ms | Times as fast |\n|---|--:|--:|---|--:|--:|")
    for count in SIZES:
        for name, call, peer_name, peer in races(count):
            ours, theirs = 1e3 * best_time(call), 1e3 * best_time(peer)
            print(f"| {name} | {count:,} | {ours:.3g} | {peer_name} | {theirs:.3g} | {theirs / ours:.1f} |")
    print("\n| Fit | Points | ns a point | Peak memory / input |\n|---|--:|--:|--:|")
    for count in (1_000_000, 10_000_000):
        for fit, points in zip((edgefit.fit_line, edgefit.fit_circle), noisy_shapes(count), strict=False):
            seconds = best_time(partial(fit, points))
            tracemalloc.start()
            fit(points)
            share = tracemalloc.get_traced_memory()[1] / points.nbytes
            tracemalloc.stop()
            print(f"| {fit.__name__} | {count:,} | {1e9 * seconds / count:.1f} | {share:.1f} |")


if __name__ == "__main__":
    main()
