"""The speed of guided fits and recipes, and the accuracy of a gauge: `python -m benchmarks.measuring`.

The comparison with EdgeDrawing needs OpenCV's contrib build.
"""

import math
import tempfile
import timeit
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import fsolve

import edgefit
from samples.gauging import CENTER, MM_PER_PX, PITCH, SIZE, bracket, chessboard, lens
from samples.renderer import Camera, disc, render

PHOTOS = Path(__file__).parents[1] / "samples" / "bracket"
NOISE, POSES = 2.0, 50
TRUE_MM = {
    "length": 60,
    "height": 32,
    "corner": 120,
    "squareness": 0,
    "bore_diameter": 16,
    "bore_roundness": 0,
    "bore_height": 16,
    "pin_diameter": 4.8,
    "left_diameter": 6,
    "hole_pitch": 43,
    "height_at_span": 32,
}


def milliseconds(function):
    function()
    return 1000 * min(timeit.repeat(function, number=1, repeat=200))


def edge_drawing(grey):
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(grey)
    return detector.detectLines(), detector.detectEllipses()


def in_frame(image, width, height):
    """The image in the corner of a larger one, with the same background and noise."""
    frame = (
        np.random.default_rng(0).normal(Camera().background, NOISE, (height, width)).round().astype(np.uint8)
    )
    frame[: image.shape[0], : image.shape[1]] = image
    return frame


def time_find_circle():
    scenes = {
        "one disc": (render(disc((320, 240), 100), SIZE, Camera(noise=NOISE)), (321, 239)),
        "disc and bracket": (
            render(disc((115, 240), 100) | bracket().moved((110, 0), 90, CENTER), SIZE, Camera(noise=NOISE)),
            (116, 239),
        ),
    }
    for name, (image, guess) in scenes.items():
        small, large = (
            milliseconds(partial(edgefit.find_circle, frame, guess, 101))
            for frame in (image, in_frame(image, 5472, 3648))
        )
        print(f"find_circle, radius 100, {name}: {small:.3f} ms at 640x480, {large:.3f} ms at 20 MP")
        if hasattr(cv2, "ximgproc"):
            peer = milliseconds(partial(edge_drawing, image))
            print(
                f"  EdgeDrawing at 640x480: {peer:.3f} ms; ratios {small / peer:.2f} and {large / peer:.2f}"
            )


def recipe_through(warp, zoom, unit, folder):
    """The bracket's recipe for another camera, with its guesses moved to where that shows them."""
    size = zoom * SIZE[0], zoom * SIZE[1]
    cv2.imwrite(str(folder / "good.png"), render(bracket(), size, Camera(noise=NOISE, warp=warp)))
    lines = ["format = 1", 'reference = "good.png"', unit]
    for name, feature in edgefit.Recipe.load(PHOTOS / "bracket.toml").features.items():
        lines += [f"[features.{name}]", f'type = "{feature.type}"']
        for key, value in feature.arguments.items():
            lines.append(f"{key} = {pixel_of(value, warp) if isinstance(value, tuple) else zoom * value}")
    checks = (PHOTOS / "bracket.toml").read_text().partition("[checks]")[1:]
    (folder / "part.toml").write_text("\n".join([*lines, *checks]))
    return edgefit.Recipe.load(folder / "part.toml")


def pixel_of(point, warp):
    return fsolve(lambda pixel: np.subtract(warp(*pixel), point), point).tolist()


def time_recipe(folder):
    for zoom in (1, 2, 3, 4):

        def warp(x, y, zoom=zoom):
            return x / zoom, y / zoom

        recipe = recipe_through(warp, zoom, f"mm_per_px = {MM_PER_PX / zoom}", folder)
        width, height = zoom * SIZE[0], zoom * SIZE[1]
        image = render(
            bracket().moved((25, -10), 152, CENTER), (width, height), Camera(noise=NOISE, warp=warp)
        )
        assert recipe.run(image).passed
        run, detect = (milliseconds(partial(function, image)) for function in (recipe.run, edgefit.detect))
        print(f"recipe of 10 features at {width}x{height}: {run:.2f} ms, {run / detect:.2f}x detect")


def rms_errors(recipe, warp):
    """Of each check over random poses, in px or degrees."""
    rng, errors = np.random.default_rng(0), []
    for seed in range(POSES):
        part = bracket().moved(rng.uniform(-50, 50, 2), rng.uniform(0, 360), CENTER)
        checks = recipe.run(render(part, SIZE, Camera(noise=NOISE, warp=warp), seed)).checks
        errors.append(
            [
                (math.nan if checks[name].value is None else checks[name].value) - true
                for name, true in TRUE_MM.items()
            ]
        )
    units = [1 if name == "corner" else MM_PER_PX for name in TRUE_MM]
    return np.sqrt(np.mean(np.square(errors), axis=0)) / units


def measure_accuracy(folder):
    target = render(chessboard(), SIZE, Camera(noise=NOISE, warp=lens()))
    edgefit.calibrate(target, PITCH * MM_PER_PX).save(folder / "camera.json")
    plain = rms_errors(edgefit.Recipe.load(PHOTOS / "bracket.toml"), None)
    calibrated = rms_errors(recipe_through(lens(), 1, 'calibration = "camera.json"', folder), lens())
    print(f"RMS error at {POSES} poses, px or degrees: plain, and through a tilted, distorting lens")
    for name, without, through in zip(TRUE_MM, plain, calibrated, strict=True):
        print(f"  {name:16}{without:8.4f}{through:8.4f}")


if __name__ == "__main__":
    time_find_circle()
    with tempfile.TemporaryDirectory() as scratch:
        time_recipe(Path(scratch))
        measure_accuracy(Path(scratch))
