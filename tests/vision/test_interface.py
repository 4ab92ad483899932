"""The options of `detect`, `edges`, and awkward inputs."""

import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import edgefit
from samples.renderer import Camera, Part, disc, ellipse, rectangle, render

PART = (
    disc((60.2, 60.4), 40)
    | disc((150.5, 40.3), 12)
    | ellipse((160, 120), (30, 18))
    | rectangle((60, 150), (70, 30))
)
IMAGE = render(PART, (220, 190), Camera())


@pytest.mark.parametrize(
    ("options", "summary"),
    [
        ({}, "4 lines, 2 circles, 1 ellipse"),
        ({"shapes": "Circles"}, "2 circles"),
        ({"shapes": ["line", "ellipse"]}, "4 lines, 1 ellipse"),
        ({"min_length": 72}, "2 circles, 1 ellipse"),
        ({"radius": (15, 35)}, "4 lines, 1 ellipse"),
        ({"radius": (None, 15), "shapes": "circle"}, "1 circle"),
        ({"strongest": 2}, "1 circle, 1 ellipse"),
        ({"region": (115, -10, 500, 90)}, "1 circle"),
        ({"mask": np.indices(IMAGE.shape)[1] > 115}, "1 circle, 1 ellipse"),
    ],
)
def test_options_choose_among_the_shapes(options, summary):
    assert edgefit.detect(IMAGE, **options).summary() == summary


def test_a_region_keeps_the_coordinates_of_the_image():
    (found,) = edgefit.detect(IMAGE, region=(120, 10, 70, 60))
    assert found.center == pytest.approx((150.5, 40.3), abs=0.02)
    assert np.abs(found.distance(found.points)).max() < 0.1


def test_sensitivity_reaches_fainter_edges():
    faint = render(disc((40, 40), 12), (80, 80), Camera(noise=4, background=128, foreground=113))
    assert [len(edgefit.detect(faint, sensitivity=level).circles) for level in (0.3, 2)] == [0, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"shapes": "square"},
        {"shapes": []},
        {"min_length": -1},
        {"radius": (5, 2)},
        {"radius": 5},
        {"region": (500, 500, 10, 10)},
        {"region": (1, 2, 3)},
        {"mask": np.ones((5, 5))},
        {"sensitivity": 0},
        {"strongest": 1.5},
        {"threads": 0},
        {"gamma": "log"},
        {"degree": 9, "shapes": "polynomial"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_senseless_option_is_named(options):
    with pytest.raises(edgefit.OptionError, match=next(iter(options))):
        edgefit.detect(IMAGE, **options)


@pytest.mark.parametrize("scale", [1e-30, 1e-3, 1e9, 1e30])
def test_the_unit_of_grey_does_not_matter(scale):
    found, plain = edgefit.detect(IMAGE * scale), edgefit.detect(IMAGE)
    assert found.length == pytest.approx(plain.length, abs=0.01)
    assert found.contrast / found.noise == pytest.approx(plain.contrast / plain.noise, rel=1e-2)


def test_threads_change_nothing(root):
    photo = np.tile(cv2.imread(str(root / "samples/photos/coffee.png")), (2, 2, 1))
    alone = edgefit.detect(photo, threads=1).to_json(points=True)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: edgefit.detect(photo).to_json(points=True), range(4))) == {alone}


def test_a_chain_longer_than_any_buffer():
    def distance(z):
        return 3 * np.sin(np.abs(z - 400 - 400j) / 3 - np.angle(z - 400 - 400j))

    y, x = np.indices((800, 800))
    spiral = (128 + 100 * np.tanh(distance(x + 1j * y)) * (np.hypot(x - 400, y - 400) < 395)).astype(np.uint8)
    assert edgefit.detect(spiral).length.sum() == pytest.approx(np.pi * 395**2 / (3 * np.pi), rel=0.05)


def test_more_peaks_than_usual_still_all_count():
    stripes = np.tile(np.uint8([0, 0, 0, 255, 255]), (120, 30))
    assert len(edgefit.edges(stripes).chains) == 59


@settings(max_examples=150)
@given(arrays(st.sampled_from(["u1", "i2", "f4", "?"]), array_shapes(min_dims=2, max_dims=2, max_side=60)))
def test_any_array_gives_strict_json_and_stays_as_it_was(image):
    before = image.copy()
    found = edgefit.detect(image)
    assert len(json.loads(found.to_json(points=True))["shapes"]) == len(found)
    assert np.array_equal(image, before, equal_nan=True)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.floats(0.7, 5), st.booleans())
def test_shapes_in_random_blobs_lie_on_their_own_points(seed, size, colour):
    noise = np.random.default_rng(seed).normal(size=(110, 130, 3)[: 2 + colour])
    found = edgefit.detect(np.tanh(30 * cv2.GaussianBlur(noise, (0, 0), size)))
    json.loads(found.to_json(points=True))
    for shape in found:
        assert shape.rms < 3 and 0 < shape.length < 3 * len(shape.points) + 60
        assert np.allclose(
            shape.residuals[shape.inliers], shape.distance(shape.points[shape.inliers]), atol=0.05
        )


@pytest.mark.parametrize("blur", [1.0, 6.0])
def test_edges_are_subpixel_chains_with_normals(blur):
    center = np.array([120.3, 110.6])
    found = edgefit.edges(render(disc(center, 70), (240, 220), Camera(blur=blur)))
    outwards = (found.points - center) / 70
    assert found.closed.tolist() == [True] and len(found.chains[0]) == len(found)
    assert np.abs(np.linalg.norm(outwards, axis=1) - 1).max() * 70 < 0.1 * blur
    assert (found.normals * outwards).sum(axis=1).min() > 0.98
    assert np.median(found.contrast) == pytest.approx(150, rel=0.1)


def test_a_blank_image_has_no_edges():
    found = edgefit.edges(render(Part(lambda z: z.real + 99), (50, 50), Camera(noise=0)))
    assert len(found) == 0 and found.chains == [] and found.points.shape == (0, 2)
