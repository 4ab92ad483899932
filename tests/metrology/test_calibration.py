"""Calibrations against a rendered lens, whose model is not the one that is fitted."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgefit
from edgefit import Calibration, FileError, FitError, ImageError
from samples.gauging import CORNERS, HOLES, PITCH, SIZE, bracket, chessboard, dot_grid, lens
from samples.renderer import Camera, render

STORED = Path(__file__).parent / "fixtures" / "calibration-format-1.json"
MM = 0.2  # per unit of the rendered plane
PIXELS = np.random.default_rng(0).uniform((80, 60), (560, 420), (200, 2))


def distance_error(calibration, warp):
    """RMS over random distances across the image, in units of the plane, which are about px."""
    measured, true = calibration.to_plane(PIXELS) / MM, np.column_stack(warp(*PIXELS.T))
    return np.std(np.hypot(*np.diff(measured, axis=0).T) - np.hypot(*np.diff(true, axis=0).T), mean=0)


@pytest.fixture(scope="module")
def board():
    return render(chessboard(), SIZE, Camera(warp=lens()))


@pytest.fixture(scope="module")
def calibration(board):
    return edgefit.calibrate(board, PITCH * MM)


def test_one_view_of_a_chessboard(calibration):
    assert distance_error(calibration, lens()) < 0.01
    assert calibration.reprojection_error < 0.03
    assert calibration.views[0]["marks"] == 22 * 16


@pytest.mark.parametrize("view", [(15, -8), (0, 0), (0, 0, 0)])
def test_one_view_of_dots(view):
    image = render(dot_grid(), SIZE, Camera(warp=lens(*view), background=30, foreground=220))
    assert distance_error(edgefit.calibrate([image], PITCH * MM), lens(*view)) < 0.025


def test_the_first_view_is_the_plane_and_empty_ones_are_left_out(board):
    others = [render(chessboard(), SIZE, Camera(warp=lens(*tilt))) for tilt in [(-20, 5), (5, 22)]]
    found = edgefit.calibrate([board, others[0], np.zeros_like(board), others[1]], PITCH * MM)
    assert distance_error(found, lens()) < 0.01
    assert [view["marks"] > 0 for view in found.views] == [True, True, False, True]


def test_a_large_soft_photo(board):
    large = cv2.resize(board, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    found = edgefit.calibrate(large, PITCH * MM, target="chessboard")
    assert found.views[0]["marks"] > 340
    assert found.reprojection_error < 0.15


def test_the_maps_agree_with_opencv_and_with_each_other(calibration):
    ideal = np.column_stack([calibration.to_plane(PIXELS), np.ones(len(PIXELS))])
    rays = ideal @ np.linalg.inv(calibration.plane @ calibration.camera_matrix).T
    seen = cv2.projectPoints(
        rays, np.zeros(3), np.zeros(3), calibration.camera_matrix, calibration.distortion
    )[0]
    assert seen[:, 0] == pytest.approx(PIXELS, abs=1e-6)
    assert calibration.to_image(calibration.to_plane(PIXELS)) == pytest.approx(PIXELS, abs=1e-6)


def test_bent_edges_are_lines_and_tilted_holes_are_circles(calibration):
    image = render(bracket().moved((60, -120)), SIZE, Camera(warp=lens()))
    found = edgefit.detect_in_units(image, calibration=calibration)
    assert (len(found), len(found.lines), found.unit) == (len(CORNERS) + len(HOLES), len(CORNERS), "mm")
    assert sorted(found.circles.radius) == pytest.approx(
        sorted(MM * r for _, r in HOLES.values()), abs=0.02 * MM
    )
    on_photo = np.column_stack(lens()(*found.in_pixels(found.circles[0].outline()).T))
    assert np.hypot(*(on_photo - (370, 120)).T) == pytest.approx(40, abs=0.03)


def test_a_guided_fit_takes_px_and_gives_mm(calibration):
    image = render(bracket(), SIZE, Camera(warp=lens()))
    bore = edgefit.find_circle(image.astype(float), (316, 236), 39, calibration=calibration)
    assert bore.radius == pytest.approx(40 * MM, abs=0.01 * MM)
    assert edgefit.roundness(bore).value < 0.05 * MM


def test_another_image_size_is_refused(calibration, board):
    with pytest.raises(ImageError, match="320x480 px, but the calibration is for 640x480"):
        edgefit.detect_in_units(board[:, :320], calibration=calibration)
    with pytest.raises(ImageError, match="calibration is for"):
        edgefit.find_circle(board[:, :320], (100, 100), 20, calibration=calibration)
    with pytest.raises(ImageError, match="first photo"):
        edgefit.calibrate([board, board[:100]], 5)


def test_a_photo_without_a_target_is_refused():
    with pytest.raises(FitError, match="shows no chessboard"):
        edgefit.calibrate(render(bracket(), SIZE), 5)


def test_saving_loses_nothing(calibration, tmp_path):
    calibration.save(tmp_path / "camera.json")
    assert Calibration.load(tmp_path / "camera.json").to_dict() == calibration.to_dict()


def test_format_1_opens():
    assert distance_error(Calibration.load(STORED), lens()) < 0.025


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format 2"),
        ({"plane": [1, 2]}, "plane"),
        ({"mm_per_px": 0}, "scale"),
        ({"image": {}}, "width"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, cause):
    path = tmp_path / "camera.json"
    path.write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(FileError, match=cause):
        Calibration.load(path)
