"""Rendered parts come out once each, near the noise limit, with honest error bars."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ncx2

import edgefit
from samples.renderer import Camera, disc, ellipse, polygon, rectangle, render, ring
from samples.scoring import error_of, errors_in_stds, noise_limit, pairs_of, rms, truth_of
from samples.trays import CAMERAS, tray

CAMERA = Camera(blur=0.85, noise=2)


@pytest.mark.parametrize("name", CAMERAS)
def test_trays_are_measured_at_the_noise_limit(name):
    camera, pairs = CAMERAS[name], []
    for seed in range(3):
        part, size = tray(seed, 3, 2)
        found, truth = edgefit.detect(render(part, size, camera, seed)), truth_of(part)
        pairs += (own := pairs_of(found, truth))
        assert len(own) == len(found) == len(truth)
    times_limit = rms(error_of(found, true) / noise_limit(true, camera, size[0]) for found, true in pairs)
    assert times_limit < (1.7 if name == "soft" else 1.4)
    assert 0.7 < rms(z for pair in pairs for z in errors_in_stds(*pair)) < 1.4


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda k: disc((0, 0), 3 + k / 6), id="pinhole"),
        pytest.param(lambda k: ring((0, 0), 40 + k, 36 + k), id="thin ring"),
        pytest.param(lambda k: polygon([(-50, 0), (50, -18 - k), (50, 18 + k)]), id="wedge"),
        pytest.param(lambda k: rectangle((0, 0), (90, 70), corner_radius=9 + k / 2), id="fillets"),
    ],
)
def test_small_and_thin_features_stay_near_the_limit(make):
    ratios = []
    for seed in range(10):
        part = make(seed).moved((70 + seed / 9, 70 - seed / 7), 37 * seed)
        found, truth = edgefit.detect(render(part, (140, 140), CAMERA, seed)), truth_of(part)
        pairs = pairs_of(found, truth)
        assert len(pairs) == len(found) == len(truth)
        ratios += [error_of(shape, true) / noise_limit(true, CAMERA, 140) for shape, true in pairs]
    assert rms(ratios) < 2.5


@settings(max_examples=40)
@given(st.floats(0, 1), st.floats(0, 1), st.floats(20, 45), st.floats(0.4, 0.9), st.floats(0, 180))
def test_any_ellipse_is_found_whole(x, y, major, share, turn):
    part = ellipse((55 + x, 55 + y), (major, share * major), turn)
    (found,) = edgefit.detect(render(part, (112, 112), CAMERA))
    assert found.type == "ellipse" and found.closed
    assert error_of(found, truth_of(part)[0]) < 0.03


def test_blur_does_not_shrink_a_small_disc():
    radii = [
        edgefit.detect(render(disc((30.3, 30.6), 9), (60, 60), Camera(blur=2), k))[0].radius for k in range(8)
    ]
    assert np.mean(radii) == pytest.approx(9, abs=0.02)  # the half-way contour lies at 8.78


def test_corners_are_where_the_lines_meet():
    corners = np.array([(20.3, 25.1), (130.6, 14.2), (115.4, 101.7), (33.2, 88.8)])
    found = edgefit.detect(render(polygon(corners), (150, 120), CAMERA))
    ends = np.array([end for line in found for end in (line.start, line.end)])
    assert len(ends) == 8
    assert np.linalg.norm(ends[:, None] - corners, axis=2).min(axis=1).max() < 0.2


@pytest.mark.parametrize(("inside", "polarity"), [(50, "dark_inside"), (240, "light_inside")])
def test_contrast_blur_and_polarity_are_the_scene_s(inside, polarity):
    camera = Camera(blur=1.3, background=150, foreground=inside)
    (found,) = edgefit.detect(render(disc((50, 50), 30), (100, 100), camera))
    assert found.polarity == polarity
    assert (found.contrast, found.blur) == pytest.approx((abs(inside - 150), 1.3), rel=0.02)
    assert np.allclose(found.residuals, found.distance(found.points))


def test_a_line_s_polarity_is_seen_from_its_start():
    image = render(rectangle((60, 50), (80, 60), 20), (120, 100), CAMERA)
    for line in edgefit.detect(image):
        x, y = np.rint(line.midpoint - 4 * line.normal).astype(int)  # the normal points left
        assert line.polarity == ("light_right" if image[y, x] > 125 else "dark_right")


@pytest.mark.parametrize(("radius", "blur"), [(7, 1.5), (10, 2.2)])
def test_a_small_soft_hole_has_no_bias(radius, blur):
    random, (y, x), radii = np.random.default_rng(0), np.indices((80, 80)), []
    for center_x, center_y in 40 + random.random((60, 2)):
        squares = (x - center_x) ** 2 + (y - center_y) ** 2
        cover = ncx2.cdf((radius / blur) ** 2, 2, squares / blur**2)  # the exact blurred disc
        radii.append(edgefit.detect(200 - 140 * cover + random.normal(0, 1, x.shape))[0].radius)
    assert np.mean(radii) == pytest.approx(radius, abs=0.004)
