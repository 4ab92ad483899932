"""A baseline against another shot, where noise regroups edges and so hides or mimics a change."""

import json
import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefit import Circle, FileError
from edgefit.batch.baselines import Baseline, compare_with_baseline, update_baseline
from edgefit.io.images import read_image
from edgefit.metrology.edge_changes import EdgeChanges
from edgefit.metrology.edge_samples import EdgeSamples
from samples.renderer import Camera, disc, polygon, render
from samples.reshots import PHOTOS, coins, reshot, with_moved, without

pytestmark = pytest.mark.usefixtures("folder")
COINS, RIMS = coins()
PATH = Path("baseline.json")


def store(image, **options):
    update_baseline(read_image(image), PATH, options, None)


def changes(image, path=PATH, tolerance=None, **options):
    return compare_with_baseline(read_image(image), path, options, tolerance).changes


def near(rim, found):
    return [change for change in found if abs(rim.distance(change.shape.outline(9))).mean() < 4]


@pytest.mark.parametrize(
    "edit", [partial(with_moved, shift=0.3), partial(with_moved, shift=2), without], ids=["0.3", "2", "gone"]
)
def test_a_change_in_any_one_rough_rim_fails(edit):
    store(COINS, min_length=40)
    assert len(RIMS) >= 24
    assert [rim.id for rim in RIMS if not near(rim, changes(reshot(edit(COINS, rim), rim.id)))] == []


def test_a_new_coin_fails():
    for rim in RIMS[::5]:
        store(without(COINS, rim), min_length=40)
        assert "appeared" in [change.kind for change in near(rim, changes(reshot(COINS, rim.id)))]


def test_a_wider_tolerance_lets_a_rough_rim_move():
    store(COINS, min_length=90)
    for rim in RIMS[::5]:
        assert changes(reshot(with_moved(COINS, rim, 0.5), rim.id), tolerance=1) == []


@pytest.mark.parametrize("name", ["coins.png", "coffee.png"])
def test_fresh_noise_passes_though_it_regroups_the_texture(name):
    photo = cv2.imread(str(PHOTOS / name), cv2.IMREAD_UNCHANGED)
    store(reshot(photo, 0))
    result = compare_with_baseline(read_image(reshot(photo, 1)), PATH, {}, None)
    assert result.changes == [] and result.within_noise > 20


def test_another_exposure_and_bit_depth_pass():
    store(COINS, min_length=40)
    assert changes((reshot(COINS, 1) * 200.0).astype(np.uint16)) == []


def test_shapes_that_other_options_leave_out_are_not_put_down_to_noise():
    store(COINS, min_length=40)
    assert sum(change.kind == "vanished" for change in changes(reshot(COINS, 1), min_length=170)) >= 10


@pytest.mark.parametrize("height", [0.8, 1.4, 1.74, 3])
def test_a_kink_about_the_same_line_fails_both_ways(height):
    base = [(220, 200), (20, 200)]
    straight = polygon([(20, 60 - height / 2), (220, 60 - height / 2), *base])
    kinked = polygon([(20, 60), (120, 60 - height), (220, 60), *base])
    for before, after in ((straight, kinked), (kinked, straight)):
        store(render(before, (240, 240)))
        assert changes(render(before, (240, 240), seed=1)) == []
        found = changes(render(after, (240, 240), seed=2))
        assert found and all(abs(change.place[1] - 60) < 3 for change in found)


def test_a_speck_of_dirt_on_a_rim_is_no_move():
    part = disc((120, 120), 90)
    store(render(part, (240, 240)))
    assert changes(render(part | disc((210, 120), 2), (240, 240), seed=1)) == []


def test_soft_edges_are_compared_at_the_size_they_were_stored_at():
    shots = [render(disc((200, 200), 150), (400, 400), Camera(blur=6), seed) for seed in range(2)]
    store(shots[0])
    assert Baseline.load(PATH).edges.shrink > 1
    assert changes(shots[1]) == []


def test_a_picture_with_no_edge_can_be_either_shot():
    empty, full = (render(disc((x, 60), 30), (120, 120)) for x in (-100, 60))
    store(empty)
    assert changes(reshot(empty, 1)) == []
    assert [change.kind for change in changes(full)] == ["appeared"]
    store(full)
    assert [change.kind for change in changes(empty)] == ["vanished"]


@settings(max_examples=15)
@given(st.floats(0.3, 1.8), st.floats(0, 2 * np.pi), st.floats(25, 50))
def test_the_edge_moves_as_far_as_the_disc(distance, direction, radius):
    step = distance * np.array([np.cos(direction), np.sin(direction)])
    before, after = (
        EdgeSamples.of(read_image(render(disc(60 + share * step, radius), (120, 120), seed=share)), {}, 1)
        for share in (0, 1)
    )
    rim = Circle(center=(60, 60), radius=radius)
    stored = EdgeSamples.from_dict(before.thinned().to_dict(), 120)
    assert EdgeChanges(stored, before, 1, 0.1).bend(rim, rim) is None
    assert EdgeChanges(stored, after, 1, 0.1).bend(rim, rim).amount == pytest.approx(distance, abs=0.08)


@pytest.mark.parametrize("name", ["baseline-1-wander.json", "baseline-1-edges.json"])
def test_stored_baselines_open_whole(root, cli, name):
    stored = root / "tests/stored" / name
    document = json.loads(stored.read_text())
    Baseline.load(stored).save(PATH)
    again = json.loads(PATH.read_text())
    assert again.get("edges") == document.get("edges")
    for key in ("center", "wander"):
        assert [shape.get(key) for shape in again["shapes"]] == [
            shape.get(key) for shape in document["shapes"]
        ]
    PATH.unlink()
    shutil.copy(stored, "a.png.baseline.json")
    cv2.imwrite("a.png", reshot(COINS, 1))
    outcome = cli("check", "a.png")
    assert outcome.exit_code == 0
    assert ("--update stores its edges" in outcome.stdout) == ("edges" not in document)


@pytest.mark.parametrize(
    "edges", [[1], {"shrink": 1}, {"shrink": 0, "samples": []}, {"shrink": 999, "samples": []}]
    + [{"shrink": 1, "samples": rows} for rows in ([[1, 2]], [[1, 2, 3, 0]], [[None, 2, 3, 4]])],
)  # fmt: skip
def test_damaged_edges_are_named(edges):
    store(COINS, strongest=1)
    PATH.write_text(json.dumps(json.loads(PATH.read_text()) | {"edges": edges}))
    with pytest.raises(FileError, match="cannot read the baseline"):
        changes(reshot(COINS, 1))
