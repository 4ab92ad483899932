"""`edgefit fit`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from edgefit.cli.main import main
from tests.fitting.point_models import each_model

SAMPLES = Path(__file__).parents[2] / "samples" / "points"


@pytest.fixture
def fit(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, stdin=None: CliRunner().invoke(main, ["fit", *arguments], input=stdin)


def test_a_line_is_shown_both_ways(fit):
    perpendicular, vertical = fit("four_points.csv").stdout.split("\n\n")[1:]
    assert perpendicular.startswith("Line, by perpendicular distances\ny = 1.83167 x")
    assert vertical.startswith("Line, y on x (vertical residuals)\ny = 1.4 x + 3.5\n")


def test_an_upright_line_has_only_the_perpendicular_fit(fit):
    result = fit(stdin="2,1\n2,5\n2,9\n")
    assert result.exit_code == 0
    assert "x = 2\n" in result.stdout and "no fit: " in result.stdout


def test_a_robust_circle_names_the_rows_of_the_chip(fit):
    (circle,) = json.loads(fit("bore.csv", "--model", "circle", "--robust", "--json").stdout)["shapes"]
    assert np.allclose([*circle["center"], circle["radius"]], [40, 25, 12.5], atol=0.01)
    assert circle["rows_left_out"] == [17, 18, 19, 20, 21]


def test_columns_weights_and_degree(fit):
    table = "w;t;volts\n1;0;1\n1;1;2\n0;2;99\n1;3;10\n1;4;17\n"
    result = fit("-x", "t", "-y", "3", "--weights", "w", "--degree", "2", "--json", stdin=table)
    assert np.allclose(json.loads(result.stdout)["shapes"][0]["coefficients"], [1, 0, 1])


def test_every_solver_is_compared_and_plotted(fit):
    solvers = json.loads(fit("three_points.csv", "--compare-solvers", "--json").stdout)["solvers"]
    assert [record["solver"] for record in solvers] == ["normal", "qr", "svd", "newton", "gd", "sgd"]
    assert np.allclose([(record["b"], record["k"]) for record in solvers], [4 / 3, 2 / 3], atol=1e-3)
    assert Path("three_points.edgefit.png").exists()
    assert "stopped because" in fit("bore.csv", "-m", "circle", "--compare-solvers").stdout


@each_model("line", "circle", "ellipse", "conic", "polynomial", "plane", "line3d", "circle3d")
def test_each_model_prints_and_plots(fit, model):
    points = model.points(np.random.default_rng(0))
    np.savetxt("in.csv", points, delimiter=",", header=",".join([r"$\bad$", "b", "c"][: points.shape[1]]))
    result = fit("--plot", "in.csv", "--model", model.name)
    assert result.exit_code == 0 and "95% interval" in result.stdout
    pixels = np.asarray(Image.open("in.edgefit.png").convert("RGB"))
    assert (pixels == (0, 0x72, 0xB2)).all(axis=2).sum() > 30  # the fit's colour


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "cannot read missing.csv"),
        (["three_points.csv", "-m", "ellipse"], "at least 5 points"),
        (["three_points.csv", "-m", "circle", "--solver", "qr"], "must be one of lm"),
        (["three_points.csv", "-m", "circle", "--degree", "2"], "--degree is for a polynomial"),
        (["three_points.csv", "-m", "plane"], "the fit needs 3"),
        (["three_points.csv", "-y", "height"], "no column 'height'"),
        (["three_points.csv", "--plot", "three_points.csv"], "cannot write"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(fit, arguments, message):
    result = fit(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert Path("three_points.csv").read_text() == "x,y\n0,1\n3,4\n6,5\n"
