import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefit import Circle, Detections, Line, detect
from edgefit.batch.baselines import compare_with_baseline
from edgefit.io.images import read_image
from edgefit.metrology.comparison import compare
from edgefit.testing import assert_matches_baseline
from samples.renderer import Camera, Part, disc, ellipse, polygon, render, slot

BODY = polygon([(20, 30), (290, 15), (300, 220), (30, 205)]) - slot((70, 170), (160, 175), 14)
PART = BODY - disc((90, 90), 30) - ellipse((220, 110), (45, 25), 70)


def photo(part=PART, seed=0, noise=2.0):
    return render(part, (320, 240), Camera(noise=noise), seed)


def result(*shapes):
    return Detections.from_shapes(shapes, width=320, height=240)


@pytest.fixture
def stored(cli):
    cv2.imwrite("a.png", photo())
    assert cli("check", ".", "--update").exit_code == 0


@pytest.mark.parametrize("noise", [1.0, 8.0])
def test_fresh_noise_passes_and_a_shift_of_0_3_px_fails(folder, noise):
    assert_matches_baseline(photo(noise=noise), "part.json", update=True)
    for seed in range(1, 8):
        assert_matches_baseline(photo(seed=seed, noise=noise), "part.json", update=False)
    shifted = read_image(photo(PART.moved((0.3, 0)), 9, noise))
    changes = compare_with_baseline(shifted, Path("part.json"), {}, None).changes
    assert {change.kind for change in changes} == {"moved"}
    assert [change.amount for change in changes] == pytest.approx([0.3] * len(changes), abs=0.15)
    assert len(changes) >= 4


def test_form_error_does_not_hide_a_shift(folder):
    def rough_rim(x):
        return Part(lambda z: np.abs(z - x - 120j) - 100 - 0.4 * np.sin(9 * np.angle(z - x - 120j)))

    assert_matches_baseline(photo(rough_rim(160)), "rim.json", update=True)
    assert_matches_baseline(photo(rough_rim(160), seed=1), "rim.json", update=False)
    with pytest.raises(AssertionError, match="moved by"):
        assert_matches_baseline(photo(rough_rim(160.3), seed=1), "rim.json", update=False)


def test_noise_in_a_textured_photo_passes_but_a_lost_coin_does_not(root, folder):
    coins = cv2.imread(str(root / "samples/photos/coins.png"), cv2.IMREAD_GRAYSCALE)
    first, second = (coins + np.random.default_rng(seed).normal(0, 0.5, coins.shape) for seed in (1, 2))
    assert_matches_baseline(first, "coins.json", update=True, min_length=30)
    assert_matches_baseline(second, "coins.json", update=False)
    second[95:153, 15:75] = np.median(second[95:153, 15])
    with pytest.raises(AssertionError, match=r"at \(4\d\.\d, 12\d\.\d\) vanished"):
        assert_matches_baseline(second, "coins.json", update=False)


def test_in_the_same_pixels_even_the_faintest_shape_counts(root, folder):
    assert_matches_baseline(coins := root / "samples/photos/coins.png", "coins.json", update=True)
    baseline = json.loads(Path("coins.json").read_text())
    baseline["shapes"].remove(next(shape for shape in baseline["shapes"] if shape.get("wander") == "lost"))
    Path("coins.json").write_text(json.dumps(baseline))
    with pytest.raises(AssertionError, match="appeared"):
        assert_matches_baseline(coins, "coins.json", update=False)


def test_order_and_direction_do_not_matter(every_type):
    flipped = [replace(s, start=s.end, end=s.start) if s.type == "line" else s for s in every_type[::-1]]
    assert compare(every_type, result(*flipped)) == []


@settings(max_examples=30)
@given(st.floats(0.11, 8), st.floats(0, 360))
def test_the_amount_is_the_move_even_among_concentric_circles(distance, direction):
    rings = [Circle(center=(100, 100), radius=radius) for radius in range(20, 140, 20)]
    step = distance * np.array([np.cos(np.radians(direction)), np.sin(np.radians(direction))])
    moved = [*rings[:2], replace(rings[2], center=rings[2].center + step), *rings[3:]]
    (change,) = compare(result(*rings), result(*moved))
    assert (change.kind, change.before.radius) == ("moved", 60)
    assert change.amount == pytest.approx(distance, rel=0.01)


def test_an_uncertain_shape_may_move_further_and_a_line_may_not_shrink():
    line = Line(start=(0, 0), end=(100, 0), covariance=np.diag([0.1**2, 0]))
    assert compare(result(line), result(replace(line, start=(1, 0.3), end=(99, 0.3)))) == []
    (change,) = compare(result(line), result(replace(line, end=(70, 0))))
    assert (change.kind, change.amount) == ("changed length", -30)


def test_changes_are_reported_with_a_picture_and_junit(cli, stored):
    assert cli("check", ".").exit_code == 0
    cv2.imwrite("a.png", photo(BODY - ellipse((90, 90), (32, 29)) - disc((260, 185), 12)))
    failed = cli("check", ".", "--junit", "junit.xml")
    assert failed.exit_code == 1
    assert all(words in failed.stdout for words in ("changed type to ellipse", "1 vanished", "1 appeared"))
    blue, _, red = cv2.imread("a.edgefit.diff.png")[185, 272].astype(int)
    assert red > blue + 100
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert "vanished" in suite.find("testcase/failure").text
    assert len(json.loads(cli("check", ".", "--json").stdout)["changes"]) == 3
    assert cli("check", ".", "--update").exit_code == cli("check", ".").exit_code == 0
    assert not Path("a.edgefit.diff.png").exists()


def test_options_and_tolerance_are_stored_and_survive_an_update(cli, stored):
    cv2.imwrite(".mask.png", np.tile(np.arange(320) < 150, (240, 1)).astype(np.uint8))
    cli("check", ".", "--update", "--shapes", "circle", "--mask", ".mask.png", "--tolerance", 1)
    cli("check", ".", "--update")
    baseline = json.loads(Path("a.png.baseline.json").read_text())
    assert baseline["options"] == {"shapes": "circle", "mask": ".mask.png"}
    assert [shape["type"] for shape in baseline["shapes"]] == ["circle", "circle"]
    cv2.imwrite("a.png", photo(PART.moved((0.5, 0))))
    assert cli("check", ".").exit_code == 0
    assert cli("check", ".", "--tolerance", 0.2).exit_code == 1


def test_what_cannot_be_compared_does_not_pass(cli, stored):
    shutil.copy("a.png", "b.png")
    outcome = cli("check", ".")
    assert outcome.exit_code == 1 and "b.png: it has no baseline" in outcome.stdout
    Path("b.png").unlink()
    shutil.copy("a.png.baseline.json", "c.png.baseline.json")
    for pattern in (".", "*.png"):
        outcome = cli("check", pattern)
        assert outcome.exit_code == 1 and "c.png: there is no such image" in outcome.stdout
    Path("empty").mkdir()
    assert cli("check", "empty").exit_code == 2
    cv2.imwrite("a.png", photo()[:200])
    assert "was 320 x 240" in cli("check", "a.png").stdout
    Path("a.png.baseline.json").write_text('{"format": 1')
    outcome = cli("check", "a.png")
    assert outcome.exit_code == 2 and "cannot read the baseline" in outcome.stderr


def test_a_lost_page_does_not_pass(cli):
    tifffile.imwrite("stack.tif", np.array([photo()] * 3), photometric="minisblack")
    assert cli("check", "stack.tif", "--update").exit_code == cli("check", "stack.tif").exit_code == 0
    tifffile.imwrite("stack.tif", np.array([photo()] * 2), photometric="minisblack")
    outcome = cli("check", "stack.tif")
    assert outcome.exit_code == 1 and "FAIL  stack.tif [2]" in outcome.stdout


def test_the_assertion_for_pytest(folder, monkeypatch):
    monkeypatch.delenv("EDGEFIT_UPDATE_BASELINES", raising=False)
    with pytest.raises(AssertionError, match="no baseline"):
        assert_matches_baseline(photo(), "part.json")
    with monkeypatch.context() as patch:
        patch.setenv("EDGEFIT_UPDATE_BASELINES", "1")
        assert_matches_baseline(photo(), "part.json", min_length=100)
    assert_matches_baseline(photo(seed=1), "part.json")
    with pytest.raises(AssertionError, match=r"circle \d at \(90.5, 90.0\) moved by 0.[45]"):
        assert_matches_baseline(photo(PART.moved((0.5, 0))), "part.json")
    assert Path("part.edgefit.diff.png").exists()


def test_a_baseline_of_format_1_opens(root):
    assert_matches_baseline(
        root / "samples/parts/washer.png", root / "tests/stored/baseline-1.json", update=False
    )


def test_a_rim_that_turns_oval_about_the_same_circle_has_moved():
    parts = disc((320, 320), 299.5), ellipse((320, 320), (300, 299), 20)
    (change,) = compare(*(detect(render(part, (640, 640))) for part in parts))
    assert change.kind == "moved" and change.amount == pytest.approx(0.5 / 2**0.5, abs=0.05)
