"""Guided fits against rendered geometry."""

import math
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import edgefit
from edgefit import EdgeNotFound, OptionError
from samples.renderer import Camera, Part, below_curve, disc, ellipse, polygon, rectangle, render, ring

SIZE, CENTER, RADIUS = (160, 140), (80.3, 70.6), 40.4
DISC = render(disc(CENTER, RADIUS), SIZE)


def assert_is_the_disc(circle, tolerance=0.02):
    assert [*circle.center, circle.radius] == pytest.approx([*CENTER, RADIUS], abs=tolerance)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-2, 2))
def test_a_circle_does_not_depend_on_its_guess(dx, dy, dr):
    assert_is_the_disc(edgefit.find_circle(DISC, np.add(CENTER, (dx, dy)), RADIUS + dr))


def test_a_found_circle_is_what_detect_gives():
    found, detected = edgefit.find_circle(DISC, (81, 70), 41), edgefit.detect(DISC)[0]
    assert found.to_dict().keys() == detected.to_dict().keys() - {"id"}
    assert (found.polarity, found.sweep_deg) == ("dark_inside", 360)
    assert (found.blur, found.contrast) == pytest.approx((1, 150), rel=0.05)
    assert found.std.radius == pytest.approx(detected.std.radius, rel=0.5)


def test_an_arc_keeps_to_its_extent():
    arc = edgefit.find_circle(DISC, (81, 70), 41, start_deg=300, sweep_deg=150)
    assert_is_the_disc(arc, 0.04)
    assert (arc.start_deg, arc.sweep_deg) == pytest.approx((300, 150), abs=5)


@pytest.mark.parametrize("angle_deg", [0, 17, 45, 90, 133, 200, 270])
def test_a_line_at_any_angle_ends_at_its_corners(angle_deg):
    part = rectangle((80, 70), (90, 60), angle_deg)
    start, end = (np.array(part.shapes[1][key]) for key in ("start", "end"))
    overrun = 0.1 * (end - start)
    line = edgefit.find_line(render(part, SIZE), start - overrun + 1.2, end + overrun - 0.8)
    assert np.abs(line.distance([start, end])).max() < 0.02
    assert max(math.dist(line.start, start), math.dist(line.end, end)) < 2
    assert line.polarity == "dark_right"


def test_an_ellipse():
    found = edgefit.find_ellipse(render(ellipse(CENTER, (60, 25), 30), SIZE), (81, 69), (59, 26), 32)
    assert [*found.center, *found.semi_axes, found.angle_deg] == pytest.approx(
        [*CENTER, 60, 25, 30], abs=0.02
    )


@pytest.mark.parametrize("upright", [False, True])
def test_a_polynomial(upright):
    def height(x):
        return 40 + 0.008 * (x - 80) ** 2 + 2e-5 * (x - 80) ** 3

    image, x = render(below_curve(height), SIZE), np.linspace(15, 145, 9)
    truth = np.column_stack([x, height(x)])
    if upright:
        image, truth = image.T, truth[:, ::-1]
    curve = edgefit.find_polynomial(image, truth[::2] + 1.5, degree=3, angle_deg=90 * upright)
    assert np.abs(curve.distance(truth)).max() < 0.03
    assert curve.polarity == ("light_right" if upright else "dark_right")


@pytest.mark.parametrize(
    ("options", "radius"),
    [
        ({}, 44),
        ({"edge": "first"}, 30),
        ({"edge": "last"}, 51),
        ({"edge": "nearest"}, 37),
        ({"polarity": "dark_to_light"}, 37),
        ({"polarity": "light_to_dark", "edge": "first"}, 30),
        ({"polarity": "dark_to_light", "edge": "last"}, 51),
    ],
)
def test_the_rule_chooses_among_edges(options, radius):
    steps = {30: -40, 37: 90, 44: -130, 51: 50}  # outwards
    rings = (
        render(disc(CENTER, r), SIZE, Camera(noise=0.5, background=100 + s / 2, foreground=100 - s / 2), r)
        for r, s in steps.items()
    )
    image = sum(rings, np.float32(0))
    assert edgefit.find_circle(image, CENTER, 39, search=14, **options).radius == pytest.approx(
        radius, abs=0.05
    )


def test_two_equal_steps_are_not_blended():
    image = render(disc(CENTER, 38), SIZE, seed=1) / 2 + render(disc(CENTER, 44), SIZE, seed=2) / 2
    radius = edgefit.find_circle(image, CENTER, 41, search=6).radius
    assert min(abs(radius - 38), abs(radius - 44)) < 0.1


@pytest.mark.parametrize(("radius", "search"), [(3.2, 5), (6, 20)])
def test_a_small_hole_in_a_wide_search(radius, search):
    hole = edgefit.find_circle(render(disc(CENTER, radius), SIZE), (81, 70), radius + 0.5, search)
    assert [*hole.center, hole.radius] == pytest.approx([*CENTER, radius], abs=0.08)


@pytest.mark.parametrize(
    "camera",
    [
        Camera(blur=0.4),
        Camera(blur=8),
        Camera(noise=0),
        Camera(noise=25),
        Camera(dtype=np.uint16),
        Camera(dtype=np.float64),
        Camera(background=(200, 180, 220), foreground=(30, 60, 40)),
        Camera(background=(40, 140, 40), foreground=(40, 60, 197)),  # equally bright
    ],
    ids=str,
)
def test_any_camera(camera):
    circle = edgefit.find_circle(render(disc(CENTER, RADIUS), SIZE, camera), (81, 70), 41)
    assert_is_the_disc(circle, 0.1)


def test_srgb_is_linearised_on_request():
    image = render(disc(CENTER, RADIUS), SIZE, Camera(blur=1.5, srgb=True))
    assert_is_the_disc(edgefit.find_circle(image, (81, 70), 41, gamma="srgb"))


def test_any_kind_of_image_far_from_its_origin(tmp_path):
    image = np.pad(DISC, ((300, 0), (500, 0)), mode="edge")
    holed = image.astype(np.float32)
    holed[325:335, 570:590] = np.nan
    cv2.imwrite(str(tmp_path / "disc.png"), image)
    for given_image in (
        image,
        np.asfortranarray(image),
        holed,
        Image.fromarray(image),
        tmp_path / "disc.png",
    ):
        circle = edgefit.find_circle(given_image, (581, 370), 41)
        assert [*circle.center, circle.radius] == pytest.approx([580.3, 370.6, RADIUS], abs=0.02)


def test_a_large_image_is_not_converted():
    image = np.zeros((3000, 4000, 3))
    image[:140, :160] = DISC[..., None]
    edgefit.find_circle(image, (81, 70), 41)
    tracemalloc.start()
    circle = edgefit.find_circle(image, (81, 70), 41)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_is_the_disc(circle)
    assert peak < 5e6


def test_a_scale_applies_to_every_length():
    px, mm = (edgefit.find_circle(DISC, (81, 70), 41, mm_per_px=scale) for scale in (None, 0.25))
    assert (mm.radius, mm.std.radius, mm.rms) == pytest.approx((px.radius / 4, px.std.radius / 4, px.rms / 4))
    assert mm.points == pytest.approx(px.points / 4)


@pytest.mark.parametrize("blur", [0.1, 0.7, 1.2])
def test_noise_is_no_edge(blur):
    rng = np.random.default_rng(0)
    noise = cv2.GaussianBlur(rng.normal(size=(300, 300)), (0, 0), blur)
    image = (128 + 20 * noise / noise.std()).clip(0, 255).astype(np.uint8)
    for place in rng.uniform(80, 220, (25, 2)):
        with pytest.raises(EdgeNotFound):
            edgefit.find_circle(image, place, 20)
        with pytest.raises(EdgeNotFound):
            edgefit.find_line(image, place, place + 15, search=10)


@pytest.mark.parametrize(
    ("image", "guess", "options", "reason"),
    [
        (np.full((140, 160), 9, np.uint8), (CENTER, 40), {}, "no edge"),
        (np.tile(np.arange(160, dtype=np.uint8), (140, 1)), (CENTER, 40), {}, "no edge"),
        (DISC, (CENTER, 48), {}, "no edge"),
        (DISC, ((900, 70), 40), {}, "outside the image"),
        (DISC / 255, ((-900, 70), 40), {}, "outside the image"),
        (DISC, (CENTER, 40), {"polarity": "light_to_dark"}, "other way round"),
        (DISC[:, :100], (CENTER, 40), {"min_coverage": 0.9}, r"only 6\d% of the guess, and 90%"),
        (render(rectangle(CENTER, (50, 50)), SIZE), (CENTER, 29), {"search": 8}, "no circle"),
        (render(polygon([(0, 30), (160, 30), (160, 0), (0, 0)]), SIZE), (CENTER, 40), {}, "only"),
        (np.zeros((1, 1), np.uint8), (CENTER, 40), {}, "outside the image"),
    ],
)
def test_a_missing_edge_has_a_reason(image, guess, options, reason):
    with pytest.raises(EdgeNotFound, match=reason):
        edgefit.find_circle(image, *guess, **options)


def test_a_circle_is_no_line():
    with pytest.raises(EdgeNotFound):
        edgefit.find_line(render(ring(CENTER, 40, 5), SIZE), (45, 38), (115, 38), search=10, min_coverage=0.7)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"radius": -1}, "radius"),
        ({"radius": 1e9}, "px long"),
        ({"center": (1, 2, 3)}, "center"),
        ({"center": (math.nan, 2)}, "center"),
        ({"search": 0}, "search"),
        ({"search": 1e7}, "search"),
        ({"sweep_deg": 400}, "sweep_deg"),
        ({"polarity": "dark"}, "dark_to_light"),
        ({"edge": "best"}, "strongest"),
        ({"min_coverage": 50}, "min_coverage"),
        ({"mm_per_px": 0}, "mm_per_px"),
    ],
)
def test_a_senseless_guess_is_refused(arguments, cause):
    with pytest.raises(OptionError, match=cause):
        edgefit.find_circle(DISC, **{"center": CENTER, "radius": 40} | arguments)


@pytest.mark.parametrize("specks", [(62, 80, 99), (58, 68), (55, 90, 104)])
def test_several_specks_on_a_short_edge(specks):
    part = rectangle((80, 100), (60, 60))
    for x in specks:
        part = part | disc((x, 70), 2.5)
    line = edgefit.find_line(render(part, SIZE), (50, 71), (110, 69), min_coverage=0.4)
    assert np.abs(line.distance([(50, 70), (110, 70)])).max() < 0.06
    assert line.residuals[~line.inliers].max() > 2


def test_a_large_rim_keeps_its_form_error():
    """The diameter is that of all of the rim, though a fifth of it bulges by 1 px."""

    def radius(angle):
        return 500 + np.exp(-((angle / 0.5) ** 2))

    rim = Part(lambda z: abs(z - (520 + 520j)) - radius(np.angle(z - (520 + 520j))))
    circle = edgefit.find_circle(render(rim, (1040, 1040)), (520, 520), 500)
    assert circle.radius == pytest.approx(radius(np.linspace(-np.pi, np.pi, 999)).mean(), abs=0.03)
