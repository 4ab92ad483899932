"""Reading recipes as people type them."""

import math
from pathlib import Path

import pytest

from edgefit import FileError, Recipe

PHOTOS = Path(__file__).parents[2] / "samples" / "bracket"
RECIPE = """\
format = 1
mm_per_px = 0.2

[features.bore]
type = "circle"
center = [310, 240]
radius = 40

[checks.size]
measure = "diameter"
of = ["bore"]
min = 15.9
max = 16.1
"""


def load(tmp_path, text):
    (tmp_path / "part.toml").write_bytes(text.encode())
    return Recipe.load(tmp_path / "part.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius =", "raduis =", r"line 7, \[features.bore\]: unknown key 'raduis'; did you mean 'radius'"),
        ("type =", "typ =", "line 5.*did you mean 'type'"),
        ("mm_per_px", "mm_per_pixel", "line 2: .*did you mean 'mm_per_px'"),
        ("[checks.", "[check.", "line 9: .*did you mean 'checks'"),
        ('"circle"', '"cirlce"', "line 5.*did you mean 'circle'"),
        ('"diameter"', '"diametre"', "line 10.*did you mean 'diameter'"),
        ('["bore"]', '["boer"]', r"line 11, \[checks.size\]: unknown feature 'boer'; did you mean 'bore'"),
        ("min = 15.9", "min = 16.9", "line 12.*min 16.9 is above max 16.1"),
        ("min = 15.9", "min = 15,9", "line 12.*decimal point"),
        ("min = 15.9", 'min = "15.9"', "line 12.*must be a finite number"),
        ("min = 15.9", "min = nan", "line 12.*must be a finite number"),
        ("[310, 240]", "[310,5, 240]", "line 6.*list of 2 numbers"),
        ("radius = 40", "radius = -4", "line 7.*above zero"),
        ("radius = 40", "", "line 4.*radius is missing"),
        ("radius = 40", "radius = 40\nwidth = 3", "line 8.*unknown key 'width'"),
        ("radius = 40", 'radius = 40\npolarity = "dark-to-light"', "line 8.*did you mean 'dark_to_light'"),
        ('"diameter"', '"straightness"', "line 11.*one line, not of circle 'bore'"),
        ('"diameter"', '"position"', "needs target"),
        ("format = 1", "format = 2", "line 1: .*reads format = 1, not 2"),
        ("format = 1", "", "format is missing"),
        ("mm_per_px = 0.2", "mm_per_px = 0", "line 2: .*above zero"),
        ("mm_per_px = 0.2", 'reference = "gone.png"', "line 2: .*gone.png"),
        ("mm_per_px = 0.2", 'calibration = "gone.json"', "line 2: .*gone.json"),
        ("mm_per_px = 0.2", 'reference = "photos\\good.png"', "write paths with /"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(FileError, match=message) as refusal:
        load(tmp_path, RECIPE.replace(old, new))
    assert "part.toml" in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + RECIPE.replace("\n", "\r\n"),
        RECIPE.replace('"circle"', '"Circle"').replace('"diameter"', '"DIAMETER"'),
        RECIPE.replace('["bore"]', '"bore"'),
        RECIPE.replace("features.bore", 'features."Ø 16"').replace('"bore"', '"Ø 16"'),
    ],
)
def test_other_spellings_give_the_same_result(tmp_path, text):
    assert load(tmp_path, text).run(PHOTOS / "good.png").checks["size"].value == pytest.approx(16, abs=0.004)


def test_format_1_opens_with_paths_relative_to_itself(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    recipe = Recipe.load(Path(__file__).parent / "fixtures" / "recipe-format-1.toml")
    values = {name: verdict.value for name, verdict in recipe.run(PHOTOS / "lens-turned.png").checks.items()}
    assert values == pytest.approx(
        {"diameter": 16, "pin": 4.8, "diagonal": math.hypot(28, 16), "height": 32}, abs=0.015
    )
