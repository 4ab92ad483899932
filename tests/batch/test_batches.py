import csv
import json
import os
import statistics
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import tifffile

from samples.renderer import disc, render

RECIPE = """format = 1
mm_per_px = 0.1
[features.rim]
type = "circle"
center = [48, 40]
radius = 20
[checks.size]
measure = "diameter"
of = ["rim"]
min = 3.9
max = 4.2
"""


def documents(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def radii(result):
    return [round(document["shapes"][0]["radius"]) for document in documents(result)]


def discs(radii, size=(96, 80)):
    return [render(disc((48, 40), radius), size) for radius in radii]


def write_video(name, frames):
    writer = cv2.VideoWriter(name, cv2.VideoWriter.fourcc(*"MJPG"), 10, frames[0].shape[::-1])
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    writer.release()


def test_folders_and_globs_come_in_natural_order_and_once(cli, write_disc):
    for name, radius in {
        "a/10.png": 12,
        "a/2.PNG": 11,
        "a/b/1.bmp": 13,
        "c[1].png": 14,
        "a/.hidden.png": 9,
    }.items():
        write_disc(name, radius)
    Path("a/notes.txt").write_text("not an image")
    assert radii(cli("a", "c[1].png", "a/10.png", "--json")) == [11, 12, 13, 14]
    assert radii(cli("**/1*.*", "--json")) == [12, 13]


def test_own_outputs_are_never_inputs(cli, write_disc, folder):
    write_disc("a.png")
    assert (
        cli("a.png", "-o", "renamed.png").exit_code == cli(".", "--report", "r.html", "--svg").exit_code == 0
    )
    for arguments in (["."], ["*.png"], [path.name for path in folder.glob("*.png")]):
        assert [document["image"]["path"] for document in documents(cli(*arguments, "--json"))] == ["a.png"]


@pytest.mark.parametrize("output", [[], ["-o", "out"]])
def test_inputs_with_one_stem_get_their_own_outputs(cli, write_disc, folder, output):
    names = ["a.png", "a.jpg", "a.bmp", "a.jpg.png", "a.jpg.bmp", "b/a.png"]
    assert cli(*(write_disc(f"in/{name}") for name in names), *output).exit_code == 0
    assert len(list(folder.rglob("*.edgefit.png"))) == len(names)


def test_a_bad_file_does_not_stop_the_rest(cli, write_disc):
    write_disc("1.png"), Path("2.png").write_text("no image"), write_disc("3.png"), Path("empty").mkdir()
    result = cli(".", "empty", "*.tif", "--json", "--csv", "all.csv", "--jsonl", "all.jsonl")
    assert result.exit_code == 2
    assert ["shapes" in document for document in documents(result)] == [True, False, True, False, False]
    assert Path("all.jsonl").read_text() == result.stdout
    rows = list(csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines()))
    assert [row["error"] for row in rows] == [document.get("error", "") for document in documents(result)]
    assert "not an image" in rows[1]["error"] and "no image in it" in rows[3]["error"]


def test_every_page_of_a_tiff_is_measured(cli, folder):
    tifffile.imwrite("stack.tif", np.array(discs([11, 12, 13])), photometric="minisblack")
    result = cli("stack.tif", "--json")
    assert radii(result) == [11, 12, 13]
    assert [document["image"]["page"] for document in documents(result)] == [0, 1, 2]
    assert len(list(folder.glob("stack.edgefit.*.png"))) == 3
    assert radii(cli("stack.tif", "--page", 1, "--json")) == [12]


def test_a_video_gives_results_for_each_frame_and_an_overlay_video(cli):
    write_video("belt.avi", discs(range(10, 30)))
    assert radii(cli("belt.avi", "--json")) == list(range(10, 30))
    overlay = cv2.VideoCapture("belt.edgefit.mp4")
    assert (overlay.get(cv2.CAP_PROP_FRAME_COUNT), overlay.get(cv2.CAP_PROP_FPS)) == (20, 10)
    for radius in range(10, 30):
        blue, _, red = overlay.read()[1][40, 48 + radius].astype(int)
        assert red > blue + 30
    assert "it is an input" in cli("belt.avi", "-o", "belt.avi").stderr
    assert radii(cli("belt.avi", "--page", 5, "--json", "-o", "frame.png")) == [15]


def test_a_cut_video_is_an_error_after_its_good_frames(cli):
    write_video("belt.avi", discs([20] * 40))
    Path("belt.avi").write_bytes(Path("belt.avi").read_bytes()[: Path("belt.avi").stat().st_size // 2])
    Path("junk.mp4").write_text("no video")
    result = cli("belt.avi", "junk.mp4", "--json")
    *frames, cut, junk = documents(result)
    assert result.exit_code == 2 and len(frames) > 5
    assert "cut off" in cut["error"] and "not a video" in junk["error"]


def test_measure_ends_with_yield_and_capability(cli, write_disc):
    sizes = [19.8, 20.0, 20.1, 20.4, 21.5]
    for number, radius in enumerate(sizes):
        write_disc(f"parts/{number}.png", radius)
    Path("part.toml").write_text(RECIPE)
    result = cli("measure", "part.toml", "parts", "--csv", "parts.csv")
    assert result.exit_code == 1
    assert "Yield 80.0%: 4 of 5 parts passed" in result.stdout
    _, measured, failed, mean, std, *_, cpk = next(
        line.split() for line in result.stdout.splitlines() if line.startswith("size")
    )
    true_mean, true_std = 0.2 * statistics.mean(sizes), 0.2 * statistics.stdev(sizes)
    assert (measured, failed) == ("5", "1")
    assert (float(mean), float(std)) == pytest.approx((true_mean, true_std), abs=0.003)
    assert float(cpk) == pytest.approx((4.2 - true_mean) / (3 * true_std), abs=0.02)
    rows = list(csv.DictReader(Path("parts.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["size.value"]) * 5 for row in rows] == pytest.approx(sizes, abs=0.03)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not allow these names")
@pytest.mark.parametrize(
    "stem", ["<script>alert(1)", "=cmd|x", "[bold red]a", "a\x1b[2J\n", os.fsdecode(b"\xff")]
)
def test_names_stay_text_in_every_output(cli, write_disc, folder, stem):
    name = str(write_disc(f"{stem}.png"))
    shown = ascii(name)[1:-1]
    assert f"{shown}: 1 circle" in cli(name).stdout
    result = cli(".", "--json", "--svg", "--csv", "a.csv", "--report", "a.html")
    assert documents(result)[0]["image"]["path"] == name
    cell = list(csv.reader(Path("a.csv").read_text("utf-8").splitlines()))[1][0]
    assert cell == ("'" if name[0] == "=" else "") + shown
    assert ElementTree.parse(f"{stem}.edgefit.svg").getroot()[0].text == shown
    assert not any("<script>alert" in page.read_text("utf-8") for page in folder.rglob("*.html"))
    cli("check", ".", "--junit", "a.xml")
    assert ElementTree.parse("a.xml").find(".//testcase").get("name") == shown
