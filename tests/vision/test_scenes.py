"""What real photos do to an edge, one thing at a time."""

import cv2
import numpy as np
import pytest

import edgefit
from samples.renderer import Camera, Part, below_curve, disc, ellipse, polygon, rectangle, render, ring

CAMERA = Camera(blur=0.9, noise=2)
DISC, SIZE = disc((100.3, 90.6), 60.4), (200, 180)


def unlisted(part):
    """The part without shapes of its own, as dirt or an occluder."""
    return Part(part.distance)


def test_specks_do_not_break_or_move_an_outline(assert_finds):
    plate = rectangle((100, 90), (120, 100))
    dirty = (
        plate | unlisted(disc((80, 40), 3)) | unlisted(disc((160, 100), 2)) | unlisted(disc((90, 140), 2.5))
    )
    found = assert_finds(render(dirty, SIZE, CAMERA), plate)
    assert sum((np.abs(line.residuals[~line.inliers]) > 1).any() for line in found) == 3


@pytest.mark.parametrize("height", [1.0, -3.0])
@pytest.mark.parametrize("start", [0.3, 2.0, -2.6])
def test_dirt_on_a_quarter_of_a_rim_is_left_out(start, height):
    def distance(z):
        offset = z - (50.3 + 50.6j)
        return np.abs(offset) - 32 - height * ((np.angle(offset) - start) % (2 * np.pi) < np.pi / 2)

    image = render(Part(distance), (100, 100), CAMERA)
    for rim in (edgefit.detect(image)[0], edgefit.find_circle(image, (50, 50), 32)):
        assert [*rim.center, rim.radius] == pytest.approx([50.3, 50.6, 32], abs=0.1)


@pytest.mark.parametrize("part", [DISC, ellipse((100, 90), (80, 50), 20)], ids=["circle", "ellipse"])
def test_an_occluded_outline_is_one_shape(part):
    image = render(part - unlisted(rectangle((100, 90), (300, 16), 70)), SIZE, CAMERA)
    (found,) = edgefit.detect(image, shapes=["circle", "ellipse"])
    true = edgefit.shape_from_dict(part.shapes[0])
    assert found.type == true.type and found.sweep_deg > 330
    assert np.abs(found.distance(true.outline())).max() < 0.05


def test_overlapping_discs_and_one_at_the_border_are_circles():
    discs = [(60, 90, 45), (125, 85, 35), (190, 160, 30)]
    image = render(disc((60, 90), 45) | disc((125, 85), 35) | disc((190, 160), 30), SIZE, CAMERA)
    assert np.allclose([(*found.center, found.radius) for found in edgefit.detect(image)], discs, atol=0.05)


def test_touching_discs_are_two_circles():
    discs = disc((100, 120.3), 80) | disc((260.5, 120.3), 80)
    found = edgefit.detect(render(discs, (380, 240), CAMERA))
    assert found.circles.radius == pytest.approx([80, 80], abs=0.02)


def test_a_small_flat_on_a_large_shaft_is_a_line():
    shaft = disc((420, 420), 400) - rectangle((866, 420), (100, 800))
    arc, flat = edgefit.detect(render(shaft, (840, 840), CAMERA))
    assert not arc.closed and flat.type == "line" and flat.start[0] == pytest.approx(816, abs=0.05)


def test_an_exact_bow_of_a_few_px_is_an_arc():
    (bow,) = edgefit.detect(render(disc((500, 31308), 31250), (1000, 120), CAMERA))
    assert bow.radius == pytest.approx(31250, rel=0.01)


def test_a_step_of_one_px_parts_two_lines():
    plate = polygon([(20, 60), (120, 60), (120, 61), (220, 61), (220, 200), (20, 200)])
    heights = [
        line.start[1] for line in edgefit.detect(render(plate, (240, 240), CAMERA)) if line.length < 110
    ]
    assert sorted(heights) == pytest.approx([60, 61], abs=0.05)


def test_arcs_of_different_radii_are_not_joined():
    def distance(z):
        offset = z - (100 + 90j)
        return np.maximum(np.abs(offset) - np.where(offset.imag > 0, 72, 70), 6 - np.abs(offset.imag))

    found = edgefit.detect(render(Part(distance), SIZE, CAMERA))
    assert sorted(found.circles.radius) == pytest.approx([70, 72], abs=0.05)


def test_a_large_rim_that_is_out_of_round_and_has_a_fibre_is_one_circle():
    def distance(z):
        offset = z - (350 + 350j)
        return np.abs(offset) - 320 - 0.8 * np.cos(3 * np.angle(offset)) - 0.2 * np.cos(17 * np.angle(offset))

    fibre = unlisted(rectangle((676, 350), (18, 1.5), 10))
    (rim,) = edgefit.detect(render(Part(distance) | fibre, (700, 700), CAMERA), min_length=30)
    assert rim.type == "circle" and rim.closed
    assert rim.radius == pytest.approx(320, abs=0.1)
    assert rim.std.radius > 0.05  # form error does not average out like noise


@pytest.mark.parametrize("blur", [0.4, 3, 6, 10])
def test_any_blur_needs_no_option(assert_finds, blur):
    part = disc((200.3, 190.6), 120.4)
    (found,) = assert_finds(render(part, (400, 380), Camera(blur=blur, noise=3)), part, within=0.06)
    assert found.blur == pytest.approx(blur, rel=0.1)


def test_sharp_and_wide_edges_in_one_picture(assert_finds):
    wide, sharp = disc((190.3, 190.6), 110), disc((60.2, 190.5), 40)
    image = np.hstack(
        [render(wide, (380, 380), Camera(blur=8, noise=3)), render(sharp, (130, 380), Camera(noise=3))]
    )
    assert_finds(image, wide | sharp.moved((380, 0)), within=0.06)


def test_fine_texture_on_a_soft_picture_is_no_shape(assert_finds):
    part = disc((250.3, 240.6), 150)
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 25, (480, 500)), (0, 0), 1)
    assert_finds(render(part, (500, 480), Camera(blur=8)) + grain, part, within=0.3)


def test_sharpening_halos_are_no_shapes(assert_finds):
    image = render(DISC, SIZE, Camera(background=170, foreground=80)).astype(np.float32)
    assert_finds(image + 1.5 * (image - cv2.GaussianBlur(image, (0, 0), 1.5)), DISC)


@pytest.mark.parametrize("quality", [60, 90])
def test_jpeg_ringing_is_no_shape(assert_finds, quality):
    packed = cv2.imencode(".jpg", render(DISC, SIZE, Camera()), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    assert_finds(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), DISC)


@pytest.mark.parametrize("quality", [75, 90])
def test_jpeg_blocks_on_smooth_shading_are_no_shapes(quality):
    shading = 100 + np.arange(640) / 40 + np.random.default_rng(0).normal(0, 1, (480, 640))
    _, data = cv2.imencode(".jpg", shading.round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])
    assert len(edgefit.detect(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))) == 0


def test_a_clipped_highlight_keeps_the_shape_and_its_centre():
    (found,) = edgefit.detect(render(DISC, SIZE, Camera(background=330)))
    assert found.closed and found.center == pytest.approx((100.3, 90.6), abs=0.02)


@pytest.mark.parametrize("one_bit", [False, True])
def test_drawings(assert_finds, one_bit):
    part = disc((55.3, 60.6), 40) | polygon([(110, 20), (190, 24), (180, 160), (115, 150)])
    image = render(part, SIZE, Camera(blur=0.4, noise=0, background=255, foreground=0))
    assert_finds(image > 127 if one_bit else image, part, within=0.1)


def test_a_hairline_is_one_shape_along_its_middle():
    part = ring((60, 90), 40.4, 39.6) | rectangle((150, 90), (0.8, 140), 10)
    found = edgefit.detect(render(part, SIZE, Camera(blur=0.5, background=250, foreground=0)))
    assert [shape.type for shape in found] == ["circle", "line"]
    assert found[0].radius == pytest.approx(40, abs=0.1)
    assert abs(found[1].distance([(150, 90)])[0]) < 0.1


def test_a_long_edge_stays_whole_while_its_contrast_changes():
    above = render(
        below_curve(lambda x: 40 + 0.1 * x),
        (500, 120),
        Camera(noise=0, background=1, foreground=0, dtype=float),
    )
    levels = np.repeat([200, 140, 230, 115], 125)  # other things end on this edge
    image = 90 + above * 255 * (levels - 90) + np.random.default_rng(0).normal(0, 2, above.shape)
    line = edgefit.detect(image)[0]
    assert (line.k, line.b, line.length) == pytest.approx((0.1, 40, 502.5), abs=0.002, rel=0.002)


@pytest.mark.parametrize("radius", [3.5, 4])
def test_a_dense_pattern_is_not_taken_for_noise(radius):
    dots = Part(lambda z: np.hypot(z.real % 12 - 5.7, z.imag % 12 - 6.2) - radius)
    found = edgefit.detect(render(dots, (240, 240), CAMERA))
    assert len(found) == 400 and np.median(found.radius) == pytest.approx(radius, abs=0.05)


@pytest.mark.parametrize("blur", [0.1, 0.6, 1.0])
@pytest.mark.parametrize("strength", [2, 25])
def test_noise_alone_gives_nothing(blur, strength):
    noise = cv2.GaussianBlur(np.random.default_rng(strength).normal(size=(480, 640)), (0, 0), blur)
    assert not edgefit.detect((128 + strength * noise / noise.std()).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize(
    ("kind", "height"),
    [
        ("parabola", lambda x: 250 - 0.008 * (x - 200) ** 2),
        ("hyperbola", lambda x: 300 - 50 * np.hypot(1, (x - 200) / 45)),
    ],
)
def test_an_open_conic_is_one_shape(kind, height):
    (found,) = edgefit.detect(render(below_curve(height), (400, 280), CAMERA))
    x = np.linspace(50, 350, 31)
    assert found.type == "conic" and found.kind == kind
    assert np.abs(found.distance(np.column_stack([x, height(x)]))).max() < 0.05


@pytest.mark.parametrize("upright", [False, True])
def test_a_smooth_edge_is_a_polynomial_on_request(upright):
    def height(x):
        return 130 + 1e-5 * (x - 200) ** 3 - 0.3 * (x - 200)

    image = render(below_curve(height) | disc((60, 35), 20), (400, 260), CAMERA)
    x = np.linspace(10, 390, 39)
    points = np.column_stack([x, height(x)])
    curve, circle = edgefit.detect(image.T if upright else image, shapes=["circle", "polynomial"])
    assert (curve.type, circle.type) == ("polynomial", "circle")
    assert np.abs(curve.distance(points[:, ::-1] if upright else points)).max() < 0.03


@pytest.mark.parametrize("green", [92, 102, 112])
def test_an_edge_in_colour_alone(assert_finds, green):
    assert_finds(render(DISC, SIZE, Camera(background=(0, green, 0), foreground=(0, 0, 200))), DISC)


@pytest.mark.parametrize("blur", [1.0, 5.0])
@pytest.mark.parametrize("foreground", [20, (10, 20, 120)], ids=["grey", "colour"])
def test_srgb_is_linearised_on_request(assert_finds, blur, foreground):
    background = np.full(np.shape(foreground), 220).tolist()
    image = render(DISC, SIZE, Camera(blur=blur, srgb=True, background=background, foreground=foreground))
    assert assert_finds(image, DISC, within=0.05, gamma="srgb").gamma == "srgb"
    assert edgefit.detect(image)[0].radius < 60.4 - 0.15 * blur  # taken as linear, it moves to the dark side


def test_a_fringe_that_is_blended_in_both_colour_and_alpha(assert_finds):
    cover = render(DISC, SIZE, Camera(noise=0, background=0, foreground=255))
    colour = render(DISC, SIZE, Camera(noise=0, background=30, foreground=220))
    assert_finds(np.dstack([colour, colour, colour, cover]), DISC)


@pytest.mark.parametrize("missing", [np.nan, np.finfo(np.float32).min])
def test_missing_pixels_make_no_edges(assert_finds, missing):
    image = render(DISC, SIZE, CAMERA).astype(np.float32)
    image[80:100, 30:55] = image[10:30, 10:30] = missing
    image[np.random.default_rng(0).random(image.shape) < 0.01] = missing
    assert_finds(image, DISC)
