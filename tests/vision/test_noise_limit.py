"""Edges that barely stand out from the noise are found whole, and noise alone gives nothing."""

import cv2
import numpy as np
import pytest

import edgefit
from edgefit.io.video import read_frames, video_writer
from samples.renderer import Camera, Part, disc, ellipse, render

SIZE = (320, 240)
OVALS = disc((90.3, 120.6), 55.2) | ellipse((235, 110), (60, 38), 65)


def murky(blur, contrast_noises):
    return Camera(blur=blur, noise=40 / contrast_noises, background=140, foreground=100)


@pytest.mark.parametrize(("blur", "contrast_noises"), [(0.6, 2.5), (1.5, 3), (1.5, 8), (2.2, 12), (2.7, 4)])
def test_shapes_that_noise_breaks_up_at_full_size(assert_finds, blur, contrast_noises):
    assert_finds(render(OVALS, SIZE, murky(blur, contrast_noises)), OVALS, within=0.25)


def test_options_hold_in_the_shrunk_image(assert_finds):
    image, left = render(OVALS, SIZE, murky(1.5, 4)), disc((90.3, 120.6), 55.2)
    assert_finds(image, left, within=0.2, region=(11, 23, 160, 201))
    assert_finds(image, left, within=0.2, mask=np.tile(np.arange(320) < 170, (240, 1)))
    assert len(edgefit.detect(image, shapes=["circle", "polynomial"]).circles) == 1


def test_a_pinhole_is_kept_beside_shapes_from_the_shrunk_image(assert_finds):
    image = render(OVALS, SIZE, murky(1.8, 8)).astype(float)
    pinhole = disc((160.4, 200.2), 3.2)
    image += render(pinhole, SIZE, Camera(blur=0.7, noise=0, background=60, foreground=0)) - 60.0
    assert_finds(image, OVALS | pinhole, within=0.2)


def test_edges_are_whole_loops_there_too():
    found = edgefit.edges(render(disc((160, 120), 80), SIZE, murky(1.5, 8)))
    assert found.closed.tolist() == [True]
    assert np.hypot(*(found.points - (160, 120)).T).mean() == pytest.approx(80, abs=0.15)


@pytest.mark.parametrize("grain", [0.1, 0.7])
@pytest.mark.parametrize(("level", "noise"), [(128, 0.4), (128, 5), (2, 0.4), (2, 1), (2, 10), (253, 10)])
def test_an_empty_frame_is_empty_when_quiet_or_clipped(level, noise, grain):
    field = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 1, (480, 640)), (0, 0), grain)
    assert len(edgefit.detect((level + noise * field / field.std()).round().clip(0, 255).astype("u1"))) == 0


@pytest.mark.parametrize("contrast", [1, 3])
def test_a_dense_drawing_of_few_levels_is_no_noise(contrast):
    dots = Part(lambda z: np.abs(z.real % 20 + 1j * (z.imag % 20) - (10 + 10j)) - 6)
    image = render(dots, (200, 200), Camera(blur=0.5, noise=0, background=0, foreground=contrast))
    assert len(edgefit.detect(image).circles) == 100


def empty_frame(level, shading, noise, seed=0):
    y, x = np.mgrid[:240, :320]
    light = level + shading * (1 - ((x - 150) ** 2 + (y - 110) ** 2) / 200**2)
    grain = np.random.default_rng(seed).normal(0, noise, light.shape)
    return (light + grain).round().clip(0, 255).astype("u1")


def as_jpeg(image, quality):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)


@pytest.mark.parametrize("quality", [20, 50, 75])
@pytest.mark.parametrize(("level", "shading", "noise"), [(120, 0, 1), (120, 6, 0.5), (120, 40, 1), (0, 8, 1)])
def test_the_blocks_of_an_empty_jpeg_are_no_shapes(level, shading, noise, quality):
    frame = as_jpeg(empty_frame(level, shading, noise), quality)
    assert len(edgefit.detect(frame)) == len(edgefit.detect(frame[5:, 3:])) == 0


@pytest.mark.parametrize(("level", "noise"), [(120, 0.5), (120, 1), (120, 2), (3, 1)])
def test_an_empty_video_is_empty(tmp_path, level, noise):
    with video_writer(tmp_path / "empty.mp4", (320, 240), 25) as add:
        for seed in range(6):
            add(np.dstack([empty_frame(level, 0, noise, 3 * seed + colour) for colour in range(3)]))
    frames = read_frames(str(tmp_path / "empty.mp4"), 10**6)
    assert [len(edgefit.detect(frame)) for frame, _ in frames] == [0] * 6


def test_a_faint_part_stands_out_from_the_blocks(assert_finds):
    image = render(OVALS, SIZE, Camera(blur=0.9, noise=0, background=25, foreground=0))
    assert_finds(as_jpeg(image + empty_frame(100, 20, 0.5), 50), OVALS, within=0.25)


@pytest.mark.parametrize(("level", "contrast", "blur"), [(0, 1, 0), (100, 10, 0), (100, 12, 0.8)])
def test_squares_drawn_on_the_grid_of_blocks_are_found(level, contrast, blur):
    inside = np.arange(256) % 64 >= 32
    squares = np.pad(np.outer(inside, inside), (0, 32)).astype("f4")
    squares = cv2.GaussianBlur(squares, (0, 0), blur) if blur else squares
    assert len(edgefit.detect((level + contrast * squares).round().astype("u1")).lines) == 64
