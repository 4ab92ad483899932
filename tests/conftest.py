import os
import sys
from pathlib import Path

import cv2
import pytest
from click.testing import CliRunner
from hypothesis import settings

import edgefit
from edgefit.cli.main import main
from samples.renderer import Camera, disc, render

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(folder):
    """Runs the command in this process, in the working folder."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def program(folder, monkeypatch):
    """The start of a command line that runs edgefit in a process of its own."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    return [sys.executable, "-m", "edgefit"]


@pytest.fixture
def write_disc(folder):
    """Saves a 96 x 80 photo of one disc, and returns its path."""

    def write(name, radius=20.0, center=(48.3, 39.6), seed=0):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, render(disc(center, radius), (96, 80), Camera(), seed))[1])
        return path

    return write


@pytest.fixture
def every_type():
    """A result for a 320 x 240 image that has one of each kind of shape."""
    shapes = [
        edgefit.Line(start=(10.25, 20.5), end=(200.75, 45.0), covariance=[[1e-4, 1e-5], [1e-5, 4e-4]]),
        edgefit.Line(start=(300, 10), end=(300, 120)),
        edgefit.Circle(center=(60.2, 110.7), radius=40.1, rms=0.04),
        edgefit.Circle(center=(170, 110), radius=30, start_deg=300, sweep_deg=200),
        edgefit.Ellipse(center=(250, 180), semi_axes=(50, 20), angle_deg=30),
        edgefit.Ellipse(center=(150, 195), semi_axes=(35, 15), angle_deg=150, start_deg=20, sweep_deg=100),
        edgefit.Conic(coefficients=(1, 0, 0, -100, -20, 6000), start=(20, 220), end=(80, 220)),
        edgefit.Polynomial(series=(70, 5, 8), domain=(210, 280)),
    ]
    return edgefit.Detections.from_shapes(shapes, width=320, height=240)
