import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgefit
from edgefit import Circle, Detections, FileError, OptionError
from edgefit.geometry.rows import row_from_shape


@pytest.fixture
def found(root):
    return edgefit.detect(root / "samples/parts/wedge.png")


def test_types_and_columns(every_type):
    groups = [getattr(every_type, name) for name in ("lines", "circles", "ellipses", "conics", "polynomials")]
    assert [group.ids.tolist() for group in groups] == [[1, 2], [3, 4], [5, 6], [7], [8]]
    assert every_type.ids[every_type.closed].tolist() == [3, 5]
    assert every_type.circles.radius.tolist() == [40.1, 30]
    assert every_type.ellipses.center.tolist() == [[250, 180], [150, 195]]
    assert every_type.type.tolist() == [shape.type for shape in every_type]
    assert every_type.lines[1].k is None


def test_selections_keep_ids(every_type):
    assert [shape.id for shape in every_type[every_type.radius < 35]] == [4]
    assert every_type[[4, 0]].ids.tolist() == [5, 1]
    assert every_type[::-1][0].id == every_type[-1].id == 8
    assert every_type.lines.filter(lambda line: line.angle_deg > 45).ids.tolist() == [2]
    assert every_type.circles.by_id(4).radius == 30
    assert not every_type[:0].filter(bool).sorted("radius")
    with pytest.raises(IndexError, match="there are 2"):
        every_type.lines[2]
    with pytest.raises(KeyError):
        every_type.lines.by_id(4)


def test_sorting_puts_shapes_without_the_key_last(every_type):
    assert every_type.sorted("radius").ids.tolist() == [4, 3, 1, 2, 5, 6, 7, 8]
    assert every_type.sorted("radius", reverse=True).ids.tolist()[:3] == [3, 4, 1]
    assert every_type.ellipses.sorted("center").ids.tolist() == [6, 5]
    assert every_type.lines.sorted(lambda line: -line.start[0]).ids.tolist() == [2, 1]
    with pytest.raises(OptionError, match="raduis"):
        every_type.sorted("raduis")


def test_a_selection_pickles_with_its_own_points_only(found):
    copy = pickle.loads(pickle.dumps(found.circles))
    assert copy.to_dict(points=True) == found.circles.to_dict(points=True)
    assert len(copy.points) == len(found.circles[0].points) > 100


def test_json_round_trip(found, every_type):
    for result in (found, found.scaled(0.05), every_type[::2], every_type[:0]):
        for points in (False, True):
            text = result.to_json(points=points)
            assert Detections.from_json(text).to_dict(points=points) == json.loads(text)


def test_a_result_of_format_1_opens(root):
    stored = edgefit.load(root / "tests/stored/result-1.json")
    assert stored.summary() == "3 lines, 1 circle"
    assert stored.unit == "mm"
    assert stored.circles[0].radius == pytest.approx(2.17, abs=0.005)
    np.testing.assert_allclose(stored.in_pixels(stored.circles.center), [(220.3, 130.9)], atol=0.05)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "not an edgefit result"),
        ('{"format": 2, "shapes": []}', "format 1, not 2"),
        ('{"format": 1, "shapes": []}', "image"),
        (
            '{"format": 1, "image": {"width": 1, "height": 1}, "shapes": [{"type": "line"}]}',
            "a line has missing",
        ),
    ],
)
def test_bad_documents_name_the_cause(text, cause):
    with pytest.raises(FileError, match=cause):
        Detections.from_json(text)


def test_scaling_columns_is_scaling_each_shape(every_type):
    shapes = [replace(shape, covariance=np.ones_like(shape.covariance), blur=1.0) for shape in every_type]
    scaled = Detections.from_shapes(shapes, width=320, height=240).scaled(0.25)
    for row, shape in zip(scaled.rows, shapes, strict=True):
        expected = row_from_shape(shape.scaled(0.25))
        for name in ("geometry", "covariance", "length", "rms", "blur"):
            np.testing.assert_allclose(row[name], expected[name])


@given(st.floats(1e-4, 1e4), st.floats(1e-4, 1e4))
def test_scaled_results_know_their_place_in_the_image(first, second):
    found = Detections.from_shapes([Circle(center=(30, 40), radius=5)], width=64, height=64)
    scaled = found.scaled(first, "cm").scaled(second)
    assert scaled[0].radius == pytest.approx(5 * first * second)
    np.testing.assert_allclose(scaled.in_pixels(scaled.center), [(30, 40)])


def test_a_calibrated_result_from_json_is_not_drawn_in_a_wrong_place(every_type):
    stored = Detections.from_json(every_type.scaled(0.1, to_image=np.negative).to_json())
    with pytest.raises(OptionError, match="calibrated"):
        stored.in_pixels(stored.center)


def test_repr_is_short(every_type):
    text = repr(Detections.from_shapes([*every_type] * 3, width=320, height=240))
    assert "6 lines, 6 circles, 6 ellipses, 3 conics, 3 polynomials" in text
    assert text.endswith("and 14 more")
