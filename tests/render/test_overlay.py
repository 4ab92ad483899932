import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgefit
from edgefit import Circle, Detections, Line, OptionError
from edgefit.render.canvas import Canvas
from edgefit.render.outlines import outlines

BLACK = np.zeros((240, 320), np.uint8)


def ink(overlay):
    return overlay.sum(axis=2, dtype=float)


@settings(max_examples=25)
@given(st.floats(100, 101), st.floats(90, 91), st.floats(5, 60))
def test_a_circle_is_drawn_at_its_subpixel_place(x, y, radius):
    weights = ink(edgefit.draw(BLACK, Circle(center=(x, y), radius=radius), ids=False))
    rows, columns = np.indices(BLACK.shape)
    offsets = (columns - x + 1j * (rows - y))[weights > 0]
    outwards = np.abs(offsets) - radius
    # A shift by d moves the ink outwards by d cos(angle), whose first harmonic is d / 2.
    assert abs(2 * np.average(outwards * np.sign(offsets), weights=weights[weights > 0])) < 0.04
    assert abs(np.average(outwards, weights=weights[weights > 0])) < 0.1


def test_outlines_follow_each_shape_from_end_to_end(every_type):
    for shape, points in zip(every_type, outlines(every_type).split(), strict=True):
        np.testing.assert_allclose(points[[0, -1]], [shape.start, shape.end], atol=1e-6)
        assert np.abs(shape.distance((points[1:] + points[:-1]) / 2)).max() < 0.25
        assert np.hypot(*np.diff(points, axis=0).T).sum() == pytest.approx(shape.length, rel=0.01)


def test_units_do_not_move_the_picture(every_type):
    expected = edgefit.draw(BLACK, every_type, ids=False).astype(int)
    for scaled in (every_type.scaled(0.02), every_type.scaled(0.02, to_image=lambda points: points * 50)):
        assert np.abs(edgefit.draw(BLACK, scaled, ids=False) - expected).max() < 20


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("width", [200, 4000])
def test_strokes_show_on_any_background_at_screen_size(level, width):
    photo = np.full((width // 10, width), level, np.uint8)
    overlay = edgefit.draw(photo, Line(start=(0, width / 20), end=(width, width / 20)), ids=False)
    shown = cv2.resize(
        overlay, None, fx=min(1, 900 / width), fy=min(1, 900 / width), interpolation=cv2.INTER_AREA
    )
    assert np.abs(shown.astype(int) - level).max(axis=(0, 2)).min() > 60
    assert (photo == level).all()


def test_each_type_has_its_own_colour_and_rgb_swaps_it(every_type):
    overlay = edgefit.draw(BLACK, every_type, ids=False)
    colours = {}
    for shape in every_type:
        around = overlay[tuple(np.rint(shape.outline(50)[:, ::-1]).astype(int).T)]
        colours[shape.type] = tuple(around[around.sum(axis=1).argmax()])
    assert len(set(colours.values())) == 5
    np.testing.assert_array_equal(edgefit.draw(BLACK, every_type, ids=False, rgb=True), overlay[..., ::-1])


def test_labels_do_not_overlap_and_stay_inside():
    def area(count):
        canvas = Canvas(np.full((240, 320), 255, np.uint8))
        for _ in range(count):
            canvas.label("same place", (-50, 120), "#000000")
        return np.count_nonzero(canvas.pixels[..., 0] < 255)

    assert area(5) == 5 * area(1) > 0


def test_ids_leave_most_of_a_crowded_photo_free():
    centers = np.random.default_rng(0).uniform(0, 240, (2000, 2))
    crowd = [Circle(center=center, radius=3) for center in centers]
    white = np.full_like(BLACK, 255)
    labelled = (edgefit.draw(white, crowd) != edgefit.draw(white, crowd, ids=False)).any(axis=2)
    assert 0.02 < labelled.mean() < 0.08


def test_rejected_points_are_marked_in_red():
    edge = {"points": np.array([(50.0, 100), (150, 100)]), "inliers": np.array([True, False])}
    overlay = edgefit.draw(BLACK, Line(start=(0, 9), end=(300, 9), **edge), points=True)
    assert np.ptp(overlay[100, 50]) == 0 < overlay[100, 50, 0]
    assert overlay[100, 150, 2] > 150 > overlay[100, 150, 0]


@pytest.mark.parametrize("size", [(1, 1), (3, 50), (240, 320)])
def test_shapes_far_outside_and_tiny_images_are_harmless(size):
    shapes = [Line(start=(-1e12, -500), end=(1e12, -500)), Circle(center=(0, 0), radius=1e9)]
    assert not edgefit.draw(np.zeros(size), shapes, ids=False).any()
    assert edgefit.draw(np.zeros(size), shapes, points=True).shape == (*size, 3)
    assert not edgefit.draw(np.zeros(size), []).any()


def test_a_result_is_not_drawn_on_an_image_of_another_size():
    with pytest.raises(OptionError, match="64 x 48, not 320 x 240"):
        edgefit.draw(BLACK, Detections.from_shapes([], width=64, height=48))
