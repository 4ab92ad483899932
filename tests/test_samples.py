"""The samples hold to their true geometry, also when they are moved, mirrored or stored differently."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.cluster.hierarchy import fclusterdata
from scipy.stats import ncx2

import edgefit
from edgefit.testing import assert_matches_baseline
from samples.make_parts import FOLDER, PARTS
from samples.renderer import Camera, coverage, disc, ellipse, polygon, rectangle, render, slot

ACROSS = 0.05  # px, from the true outline
ALONG = 5.0  # px; where a line runs smoothly into an arc, the end is ill-defined


def load(name):
    truth = json.loads((FOLDER / f"{name}.truth.json").read_text())
    return cv2.imread(str(FOLDER / f"{name}.png"), cv2.IMREAD_UNCHANGED), list(
        map(edgefit.shape_from_dict, truth)
    )


def assert_same_outlines(found, expected, move=lambda points: points, across=ACROSS):
    assert sorted(shape.type for shape in found) == sorted(shape.type for shape in expected)
    for shape in expected:
        points = move(shape.outline(33))
        same_type = [other for other in found if other.type == shape.type]
        partner = min(same_type, key=lambda other: np.abs(other.distance(points)).max())
        assert np.abs(partner.distance(points)).max() < across, shape
        assert partner.length == pytest.approx(shape.length, abs=2 * ALONG), shape


@pytest.mark.parametrize("name", PARTS)
def test_parts_give_their_true_shapes(name):
    image, truth = load(name)
    assert_same_outlines(edgefit.detect(image), truth)


@pytest.mark.parametrize("name", PARTS)
def test_parts_match_their_baselines(name):
    assert_matches_baseline(FOLDER / f"{name}.png")


@pytest.mark.parametrize("name", PARTS)
@pytest.mark.parametrize("change", ["shift", "mirror", "flip", "turn", "invert", "16 bits", "float"])
def test_the_result_follows_the_image(name, change):
    image, _ = load(name)
    bottom, right = np.array(image.shape[:2]) - 1
    changed, move = {
        "shift": (image[3:, 5:], lambda points: points - (5, 3)),
        "mirror": (image[:, ::-1], lambda points: points * (-1, 1) + (right, 0)),
        "flip": (image[::-1], lambda points: points * (1, -1) + (0, bottom)),
        "turn": (np.rot90(image), lambda points: points[:, ::-1] * (1, -1) + (0, right)),
        "invert": (~image, np.array),
        "16 bits": (image.astype(np.uint16) * (16 if image.itemsize == 1 else 1), np.array),
        "float": (image / 1000 - 3, np.array),
    }[change]
    assert_same_outlines(edgefit.detect(changed), edgefit.detect(image), move, across=0.03)


def test_every_coin_is_one_whole_shape():
    found = edgefit.detect(Path(FOLDER.parent, "photos/coins.png"))
    centers = found[found.closed & (found.length > 2 * np.pi * 15)].center
    coins = centers[np.unique(fclusterdata(centers, 15, "distance"), return_index=True)[1]]
    assert np.bincount(np.digitize(coins[:, 1], [85, 160, 230])).tolist() == [6, 6, 6, 6]  # in four rows


@pytest.mark.parametrize("name", PARTS)
def test_the_stored_parts_are_what_the_renderer_makes(name):
    image, truth = load(name)
    part, size, camera = PARTS[name]
    assert (
        np.abs(
            render(part, size, camera) / np.iinfo(image.dtype).max - image / np.iinfo(image.dtype).max
        ).max()
        < 0.005
    )
    for shape in truth:
        assert np.abs(part.distance(shape.outline().view(complex)[:, 0])).max() < 1e-6


@pytest.mark.parametrize("blur", [0.5, 2.0])
def test_a_rendered_disc_is_the_exact_blurred_disc(blur):
    rows, columns = np.indices((48, 64))
    exact = ncx2.cdf((12.3 / blur) ** 2, 2, ((columns - 30.2) ** 2 + (rows - 22.7) ** 2) / blur**2)
    error = coverage(disc((30.2, 22.7), 12.3), (64, 48), Camera(blur=blur)) - exact
    # Cells of 1/5 px change the variance of the blur by up to 1/150 px², which moves no edge.
    assert np.abs(error).max() < 0.001 / blur**2


@pytest.mark.parametrize(
    ("part", "area"),
    [
        (ellipse((50, 40), (30, 12), 25), np.pi * 30 * 12),
        (slot((30, 30), (70, 60), 9), 50 * 18 + np.pi * 81),
        (rectangle((50, 40), (60, 30), 20, corner_radius=8), 60 * 30 - (4 - np.pi) * 64),
        (polygon([(10, 10), (90, 10), (50, 40), (90, 70), (10, 70)]), 80 * 60 - 1200),
    ],
)
def test_rendered_parts_have_their_true_area(part, area):
    assert coverage(part, (100, 80), Camera()).sum() == pytest.approx(area, abs=0.2)
    halved = Camera(warp=lambda x, y: (2 * x - 10, 2 * y - 10))
    assert coverage(part, (100, 80), halved).sum() == pytest.approx(area / 4, abs=0.2)
