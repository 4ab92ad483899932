import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgefit
from samples.renderer import Camera, Part, render


@pytest.fixture
def wedge(root, folder):
    return shutil.copy(root / "samples/parts/wedge.png", "wedge.png")


def shapes(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["shapes"]


def test_the_default_is_a_table_and_an_overlay(cli, wedge):
    result = cli(wedge)
    assert result.exit_code == 0
    assert result.stdout.startswith("wedge.png: 3 lines, 1 circle, in px\n")
    assert "r 21.7" in result.stdout or "r 21.69" in result.stdout
    assert result.stdout.endswith("Wrote wedge.edgefit.png\n")
    np.testing.assert_array_equal(cv2.imread("wedge.edgefit.png"), edgefit.draw(wedge, edgefit.detect(wedge)))


def test_json_stands_alone_on_standard_output(cli, wedge, folder):
    result = cli(wedge, "--json", "-o", "out/picture.jpg")
    assert json.loads(result.stdout) == edgefit.detect(wedge).to_dict()
    assert cv2.imread("out/picture.jpg").shape == (240, 320, 3)
    assert cli(wedge, "--no-overlay").exit_code == 0
    assert sorted(path.name for path in folder.iterdir()) == ["out", wedge]


def test_the_table_has_the_longest_20_unless_all_are_asked_for(cli):
    dots = Part(lambda z: np.hypot(z.real % 40 - 20, z.imag % 40 - 20) - 10)
    cv2.imwrite("dots.png", render(dots, (240, 200), Camera()))
    assert cli("dots.png").stdout.count(" circle ") == 20
    assert "and 10 shorter" in cli("dots.png").stdout
    assert cli("dots.png", "--all").stdout.count(" circle ") == 30


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("--shapes circle", {"shapes": "circle"}),
        ("--min-length 200", {"min_length": 200}),
        ("--radius 5 10", {"radius": (5, 10)}),
        ("--region 190 100 60 60", {"region": (190, 100, 60, 60)}),
        ("--strongest 2 --threads 1", {"strongest": 2}),
        ("--gamma sRGB --sensitivity 0.5", {"gamma": "srgb", "sensitivity": 0.5}),
        ("--gamma 2.2", {"gamma": 2.2}),
        ("--mask mask.png", {"mask": "mask.png"}),
    ],
)
def test_options_reach_detect(cli, wedge, arguments, options):
    cv2.imwrite("mask.png", np.tile(np.arange(320) > 150, (240, 1)).astype(np.uint8))
    found = shapes(cli(wedge, "--json", *arguments.split()))
    assert found == edgefit.detect(wedge, **options).to_dict()["shapes"] != shapes(cli(wedge, "--json"))


def test_a_scale_gives_mm_in_every_output(cli, write_disc):
    result = cli(write_disc("a.png"), "--mm-per-px", 0.1, "--json", "--points", "--svg", "--csv", "a.csv")
    (circle,) = shapes(result)
    assert circle["radius"] == pytest.approx(2.0, abs=0.003)
    assert np.hypot(*(np.array(circle["points"]) - (4.83, 3.96)).T) == pytest.approx(2.0, abs=0.02)
    assert ",circle,mm,4.8" in Path("a.csv").read_text("utf-8")
    assert 'cx="48.' in Path("a.edgefit.svg").read_text("utf-8")


def test_a_calibrated_report_lies_on_the_photo(cli, root):
    target, photo = (root / "samples/bracket" / name for name in ("lens-target.png", "lens-good.png"))
    assert cli("calibrate", target, "--pitch", 5, "-o", "camera.json").exit_code == 0
    found = shapes(cli(photo, "--calibration", "camera.json", "--json", "-o", "a.svg", "--report", "a.html"))
    assert max(shape.get("radius", 0) for shape in found) == pytest.approx(8, abs=0.01)
    levels = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE).astype(np.float32)
    for text in re.findall(r'points="([^"]+)"', Path("a.svg").read_text("utf-8")):
        x, y = np.array([point.split(",") for point in text.split()], np.float32).T[:, None]
        assert np.median(cv2.remap(levels, x, y, cv2.INTER_LINEAR)) == pytest.approx(125, abs=8)  # half way
    assert Path("a.html").read_text("utf-8").count("<polyline") == len(found) == 9


def test_nothing_found_is_no_error(cli):
    cv2.imwrite("blank.png", np.zeros((20, 20), np.uint8))
    result = cli("blank.png")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "blank.png: no shapes")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.png", "No such file"),
        ("cut.png --json", "cut off"),
        ("wedge.png -o wedge.png", "it is an input"),
        ("wedge.png -o wedge.png/a.png", "cannot write"),
        ("wedge.png --csv wedge.png", "it is an input"),
        ("--csv cut.png wedge.png", "the name of an image"),
        ("wedge.png cut.png -o a.png", "must name a folder"),
        ("wedge.png --csv a --report a", "the same name"),
        ("wedge.png --shapes square", "shapes must be among"),
        ("wedge.png cut.png --shapes square", "shapes must be among"),
        ("wedge.png --max-pixels 100", "limit of 100"),
        ("wedge.png --page 1", "no page 1"),
        ("wedge.png --mask missing.png", "missing.png"),
        ("wedge.png --calibration missing.json", "missing.json"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, wedge, folder, arguments, cause):
    Path("cut.png").write_bytes(Path(wedge).read_bytes()[:5000])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = cli(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("command", ["", "fit", "measure", "teach", "calibrate", "check"])
def test_help_has_examples_and_loads_no_numpy(program, command):
    arguments = [sys.executable, "-X", "importtime", *program[1:], *command.split(), "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert f"edgefit {command}" in result.stdout.partition("Example")[2]
    assert "numpy" not in result.stderr


def test_version(cli):
    assert cli("--version").stdout == f"edgefit {edgefit.__version__}\n"
