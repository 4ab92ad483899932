"""Calipers against rendered bars."""

import math

import numpy as np
import pytest

import edgefit
from samples.renderer import Camera, rectangle, render

SIZE, CENTER = (200, 200), (100, 100)
BARS = rectangle((70.2, 100), (20.5, 120)) | rectangle((125, 100), (9.25, 120))
CROSSINGS = np.array([59.95, 80.45, 120.375, 129.625])


def turned(x, turn_deg):
    return np.add(
        CENTER, (x - 100) * np.array([math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))])
    )


@pytest.mark.parametrize("turn_deg", [0, 30, 45, 90, 215])
@pytest.mark.parametrize("width", [1, 30])
def test_edges_and_pairs(turn_deg, width):
    image = render(BARS.moved(turn_deg=turn_deg, about=CENTER), SIZE)
    found = edgefit.caliper(image, turned(30, turn_deg), turned(170, turn_deg), width)
    assert [edge.position for edge in found.edges] == pytest.approx(CROSSINGS - 30, abs=0.05)
    assert [edge.polarity for edge in found.edges] == ["light_to_dark", "dark_to_light"] * 2
    assert [pair.width for pair in found.pairs] == pytest.approx(np.diff(CROSSINGS), abs=0.06)
    assert found.edges[0].point == pytest.approx(turned(CROSSINGS[0], turn_deg), abs=0.05)


def test_polarity_chooses_bars_or_gaps_in_any_unit():
    image = render(BARS, SIZE)
    bars, gaps = (
        edgefit.caliper(image, (30, 100), (170, 100), 20, polarity=polarity, mm_per_px=0.1).pairs
        for polarity in ("light_to_dark", "dark_to_light")
    )
    assert [pair.width for pair in bars + gaps] == pytest.approx([2.05, 0.925, 3.9925], abs=0.003)


def test_a_slanted_bar_is_measured_along_the_caliper():
    image = render(rectangle(CENTER, (20, 150), 25), SIZE)
    (pair,) = edgefit.caliper(image, (50, 100), (150, 100), 20).pairs
    assert pair.width == pytest.approx(20 / math.cos(math.radians(25)), abs=0.03)


def test_std_matches_the_scatter():
    clean, rng = render(BARS, SIZE, Camera(noise=0, dtype=np.float32)), np.random.default_rng(0)
    images = (clean + rng.normal(0, 0.02, clean.shape) for _ in range(80))
    pairs = [edgefit.caliper(image, (30, 100), (100, 100), 40).pairs[0] for image in images]
    assert np.std([pair.width for pair in pairs]) == pytest.approx(
        np.mean([pair.std for pair in pairs]), rel=0.35
    )


def test_no_edge_is_an_error():
    with pytest.raises(edgefit.EdgeNotFound, match="crosses no edge"):
        edgefit.caliper(render(BARS, SIZE), (10, 10), (190, 10), 10)
