"""Edges that barely stand out from the noise are found whole, and noise alone gives nothing."""

import cv2
import numpy as np
import pytest

import edgefit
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
