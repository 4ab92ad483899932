"""The commands and examples of the measuring pages, run as written."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import edgefit
from edgefit.cli.main import main

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def among_the_samples(tmp_path, monkeypatch):
    written = shutil.ignore_patterns("*.edgefit.png", "part.toml", "lens.toml", "camera.json")
    monkeypatch.chdir(shutil.copytree(ROOT / "samples" / "bracket", tmp_path / "bracket", ignore=written))


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def run(command):
    return CliRunner().invoke(main, shlex.split(command, comments=True)[1:], catch_exceptions=False)


def verdicts(table):
    return re.findall(r"^(\w+) .* (pass|FAIL) *$", table, re.MULTILINE)


@pytest.mark.parametrize("page", ["measuring.md", "guided-fits.md", "calibration.md", "recipes.md"])
def test_a_page_runs(page):
    names, printed = {}, ""
    assert blocks(page)
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
        elif language == "toml":
            Path("example.toml").write_text(text)
            assert edgefit.Recipe.load("example.toml").run("turned.png").passed
        elif language == "text":
            assert verdicts(text) == verdicts(printed) != []
        for command in re.findall(r"^edgefit .*", text, re.MULTILINE) if language == "sh" else ():
            result = run(command)
            assert result.exit_code == ("exit status 1" in command), result.output
            printed = result.stdout


def test_json_lines_follow_the_contract():
    result = run("edgefit measure bracket.toml turned.png lens-target.png --json")
    good, wrong = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert (good["format"], good["image"]["path"], good["unit"], good["passed"]) == (
        1,
        "turned.png",
        "mm",
        True,
    )
    assert good["checks"]["height"].items() >= {"min": 31.9, "max": 32.1, "passed": True}.items()
    assert good["checks"]["height"]["value"] == pytest.approx(32, abs=0.004)
    assert wrong["checks"]["height"]["value"] is None
    assert "part was not found" in wrong["checks"]["height"]["reason"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("edgefit teach good.png -o bracket.toml", "exists already"),
        ("edgefit teach gone.png", "gone.png"),
        ("edgefit teach good.png --mm-per-px 0", "above zero"),
        ("edgefit teach good.png --calibration bracket.toml", "not a calibration"),
        ("edgefit calibrate good.png --pitch 5", "shows no chessboard"),
        ("edgefit calibrate lens-target.png --pitch 5 -o bracket.toml", "exists already"),
        ("edgefit calibrate lens-target.png --pitch 5 -o lens-target.png --overwrite", "input"),
        ("edgefit measure good.png bracket.toml", "not TOML"),
        ("edgefit measure bracket.toml gone.png", "gone.png"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(command, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command)
    assert result.exit_code == 2
    assert cause in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
