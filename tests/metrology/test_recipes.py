"""Teaching, locating and judging rendered parts."""

import cmath
import json
import math
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgefit
from edgefit import FileError, Recipe
from edgefit.render.style import FAILED
from samples.gauging import CENTER, SIZE, bracket
from samples.renderer import Camera, disc, ellipse, polygon, rectangle, render, ring, slot

PHOTOS = Path(__file__).parents[2] / "samples" / "bracket"
SMALL, MIDDLE = (280, 280), (140, 140)
PLATE = rectangle(MIDDLE, (180, 100))
BORE = '[features.hole]\ntype = "circle"\ncenter = [85, 140]\nradius = 12\n'
SIZE_CHECK = '[checks.size]\nmeasure = "diameter"\nof = ["hole"]\n'


@pytest.fixture(scope="module")
def gauge():
    return Recipe.load(PHOTOS / "bracket.toml")


def recipe_for(tmp_path, part, text, size=SMALL):
    cv2.imwrite(str(tmp_path / "good.png"), render(part, size))
    (tmp_path / "part.toml").write_text(f'format = 1\nreference = "good.png"\n{text}')
    return Recipe.load(tmp_path / "part.toml")


def taught(tmp_path, part, **options):
    cv2.imwrite(str(tmp_path / "good.png"), render(part, SMALL))
    return edgefit.teach(tmp_path / "good.png", tmp_path / "part.toml", **options)


def posed(part, turn_deg, shift=(7.3, -5.1)):
    return render(part.moved(shift, turn_deg, MIDDLE), SMALL, seed=int(turn_deg))


def test_the_bracket_at_random_poses(gauge):
    rng, errors = np.random.default_rng(0), []
    for seed in range(10):
        shift, turn_deg = rng.uniform(-50, 50, 2), rng.uniform(-180, 180)
        inspection = gauge.run(render(bracket().moved(shift, turn_deg, CENTER), SIZE, Camera(noise=2), seed))
        assert inspection.passed
        assert inspection.pose.angle_deg == pytest.approx(turn_deg, abs=0.1)
        checks = [verdict for verdict in inspection.checks.values() if verdict.check.min is not None]
        errors.append([verdict.value - (verdict.check.min + verdict.check.max) / 2 for verdict in checks])
    in_px = np.where([verdict.unit == "mm" for verdict in checks], 1 / 0.2, 1)
    assert np.sqrt(np.mean(np.square(errors * in_px), axis=0)).max() < 0.02


def test_faults_fail_their_own_checks_only(gauge):
    inspection = gauge.run(PHOTOS / "faulty.png")
    assert {name for name, verdict in inspection.checks.items() if not verdict.passed} == {
        "bore_roundness",
        "left_diameter",
    }
    assert not inspection.passed


def test_the_overlay_rings_the_burr(gauge):
    overlay = edgefit.draw_inspection(PHOTOS / "faulty.png", gauge.run(PHOTOS / "faulty.png"))
    burr = (310 + 203j - complex(*CENTER)) * cmath.rect(1, math.radians(-20)) + complex(*CENTER) + (-15 + 12j)
    below = overlay[round(burr.imag) + 6 : round(burr.imag) + 12, round(burr.real)].astype(int)
    assert np.abs(below - list(bytes.fromhex(FAILED[1:]))[::-1]).sum(axis=1).min() < 60


def test_a_missing_feature_fails_with_its_reason(gauge):
    document = json.loads(json.dumps(gauge.run(render(bracket(pin=None), SIZE)).to_dict(), allow_nan=False))
    check = document["checks"]["pin_diameter"]
    assert (document["passed"], check["value"], check["passed"]) == (False, None, False)
    assert check["reason"].startswith("pin: no edge")
    assert document["checks"]["bore_diameter"]["passed"]


@pytest.mark.parametrize(
    "part", [disc((-50, -50), 5), ring(CENTER, 120, 40), rectangle(CENTER, (200, 160)) - disc((310, 240), 40)]
)
def test_a_missing_or_wrong_part_fails(gauge, part):
    image = render(part, SIZE)
    inspection = gauge.run(image)
    assert not inspection.passed
    assert all("part was not found" in verdict.reason for verdict in inspection.checks.values())
    assert edgefit.draw_inspection(image, inspection).shape == (480, 640, 3)


def test_a_mirrored_part_fails(gauge):
    assert not gauge.run(render(bracket(), SIZE)[::-1]).passed


@pytest.mark.parametrize("width", [24, 4], ids=["chip", "crack"])
def test_damage_beyond_the_search_does_not_pass_as_round(gauge, width):
    verdict = gauge.run(render(bracket() - rectangle((310, 200), (14, width)), SIZE)).checks["bore_roundness"]
    assert not verdict.passed


def test_a_part_among_clutter(gauge):
    clutter = rectangle((80, 80), (120, 70), 20) | ring((560, 400), 60, 15) | slot((60, 420), (200, 440), 15)
    assert gauge.run(render(bracket().moved((10, 0), 205, CENTER) | clutter, SIZE)).passed


def test_a_recipe_pickles(gauge):
    assert (
        pickle.loads(pickle.dumps(gauge)).run(PHOTOS / "turned.png").to_dict()
        == gauge.run(PHOTOS / "turned.png").to_dict()
    )


@pytest.mark.parametrize("turn_deg", [3, 95, 180, 187, 290])
@pytest.mark.parametrize(
    "others",
    [disc((195, 140), 13), disc((195, 140), 12.2) | disc((120, 110), 4), disc((197, 140), 12.2)],
    ids=["another size", "a pinhole that is no feature", "2 px further out"],
)
def test_a_nearly_symmetric_part_is_measured_on_the_right_hole(tmp_path, others, turn_deg):
    part = PLATE - disc((85, 140), 12) - others
    assert recipe_for(tmp_path, part, BORE + SIZE_CHECK).run(posed(part, turn_deg)).checks[
        "size"
    ].value == pytest.approx(24, abs=0.05)


def test_dust_and_fixtures_that_stay_do_not_hold_the_pose(tmp_path):
    part = PLATE - disc((85, 140), 12) - disc((195, 140), 13)
    still = rectangle((140, 268), (400, 10)) | disc((20, 20), 4) | disc((250, 30), 5) | disc((30, 240), 4)
    recipe = recipe_for(tmp_path, part | still, BORE + SIZE_CHECK)
    inspection = recipe.run(render(part.moved(turn_deg=180, about=MIDDLE) | still, SMALL))
    assert inspection.checks["size"].value == pytest.approx(24, abs=0.05)


def test_a_symmetric_part_turns_as_little_as_it_can(tmp_path):
    part = PLATE - disc((85, 140), 12) - disc((195, 140), 12)
    recipe = recipe_for(tmp_path, part, BORE + SIZE_CHECK)
    assert [recipe.run(posed(part, turn)).pose.angle_deg for turn in (20, 200)] == pytest.approx(
        [20, 20], abs=0.1
    )


def test_placements_are_in_the_axes_of_the_reference(tmp_path):
    checks = """[features.top]
        type = "line"
        start = [60, 90]
        end = [220, 90]
        [checks]
        x = { measure = "x", of = "hole" }
        y = { measure = "y", of = "hole" }
        off = { measure = "position", of = "hole", target = [85, 140] }
        tilt = { measure = "angle", of = "top" }
        side = { measure = "length", of = "top" }"""
    recipe = recipe_for(tmp_path, PLATE - disc((85, 140), 12), BORE + checks)
    verdicts = recipe.run(posed(PLATE - disc((86.2, 139.1), 12), 130)).checks
    assert [verdicts[name].value for name in ("x", "y", "off", "tilt")] == pytest.approx(
        [86.2, 139.1, 3, 0], abs=0.06
    )
    assert verdicts["side"].value == pytest.approx(180, abs=3 * verdicts["side"].std)


@pytest.mark.parametrize(
    "part",
    [
        ring(MIDDLE, 100, 60),
        ring(MIDDLE, 100, 30) - disc((200, 140), 5),
        disc(MIDDLE, 90) - rectangle((240, 140), (60, 200)),
        ellipse(MIDDLE, (100, 55), 20) - disc((170, 150), 15),
        slot((80, 140), (200, 140), 40),
        rectangle(MIDDLE, (180, 110), corner_radius=20) - slot((100, 130), (150, 130), 12),
        polygon([(60, 70), (220, 100), (110, 220)]),
    ],
    ids=["washer", "washer with a pinhole", "shaft with a flat", "oval", "slot", "rounded plate", "triangle"],
)
def test_a_taught_recipe_passes_its_part_in_any_pose(tmp_path, part):
    taught(tmp_path, part)
    recipe = Recipe.load(tmp_path / "part.toml")
    assert len(recipe.features) >= 2
    for turn_deg in (0, 77, 181, 305):
        inspection = recipe.run(posed(part, turn_deg))
        assert inspection.passed, inspection


def test_taught_limits_catch_a_bad_part(tmp_path):
    recipe = taught(tmp_path, ring(MIDDLE, 100, 60) | disc((150, 120), 2), mm_per_px=0.1, tolerance=0.05)
    assert list(recipe.features) == ["circle_1", "circle_2"]
    assert (recipe.checks["circle_2_diameter"].min, recipe.checks["circle_2_diameter"].max) == pytest.approx(
        (11.95, 12.05), abs=0.002
    )
    verdicts = recipe.run(posed(ring(MIDDLE, 100, 60.5), 0)).checks
    assert [name for name, verdict in verdicts.items() if not verdict.passed] == ["circle_2_diameter"]


def test_teaching_replaces_nothing_unasked(tmp_path):
    (tmp_path / "part.toml").write_text("mine")
    with pytest.raises(FileError, match="exists"):
        taught(tmp_path, PLATE)
    assert (tmp_path / "part.toml").read_text() == "mine"
    assert taught(tmp_path, PLATE, overwrite=True).features
    with pytest.raises(FileError, match="input"):
        edgefit.teach(tmp_path / "good.png", tmp_path / "good.png", overwrite=True)


def test_teaching_into_a_new_folder(tmp_path):
    edgefit.teach(PHOTOS / "good.png", tmp_path / "new" / "part.toml")
    assert Recipe.load(tmp_path / "new" / "part.toml").run(PHOTOS / "turned.png").passed


def test_an_empty_photo_teaches_nothing(tmp_path):
    with pytest.raises(edgefit.EdgeNotFound, match="no line, circle or ellipse"):
        taught(tmp_path, disc((-50, -50), 5))
    assert not (tmp_path / "part.toml").exists()


def gear():
    angles, radii = np.arange(96) * math.tau / 96, np.where(np.arange(96) % 4 < 2, 120, 95)
    teeth = polygon(np.add(MIDDLE, radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])))
    return teeth - disc(MIDDLE, 25) - disc((195, 140), 6)


def sheet():
    part = rectangle(MIDDLE, (180, 180))
    for cell in range(1, 49):  # the first hole is missing
        part = part - disc((68 + 24 * (cell % 7), 68 + 24 * (cell // 7)), 6)
    return part


@pytest.mark.parametrize("part", [gear(), sheet()], ids=["gear", "perforated sheet"])
def test_one_hole_fixes_the_pose_of_a_repetitive_part(tmp_path, part):
    recipe = taught(tmp_path, part)
    assert len(recipe.features) == 20
    assert [recipe.run(posed(part, turn)).pose.angle_deg for turn in (47, 170)] == pytest.approx(
        [47, 170], abs=0.2
    )


def test_a_region_picks_the_part_to_teach(tmp_path):
    recipe = taught(
        tmp_path, rectangle((140, 200), (200, 100)) | ring((70, 70), 40, 20), region=(20, 20, 100, 100)
    )
    assert list(recipe.features) == ["circle_1", "circle_2"]
    assert recipe.run(render(ring((150, 160), 40, 20), SMALL)).passed
