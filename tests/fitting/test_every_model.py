"""What holds for every point fit."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from edgefit import FitError, OptionError
from tests.fitting.point_models import each_model

GEOMETRIC = ("line", "circle", "ellipse", "conic", "plane", "line3d", "circle3d")


@pytest.fixture
def random():
    return np.random.default_rng(5)


def with_clump(model, random, count):
    """Points of which 30% have been moved to one tight clump, and which those are."""
    points, moved = model.points(random, count), random.permutation(count) < 0.3 * count
    clump = points[count // 5] + np.eye(points.shape[1])[-1] * 9 + np.eye(points.shape[1])[0] * 4
    points[moved] = clump + random.normal(0, 0.05, points[moved].shape)
    return points, moved


@each_model()
@pytest.mark.parametrize("robust", [False, True])
def test_exact_points_give_the_truth(model, robust, random):
    result = model.fit(model.points(random, noise=0), robust=robust)
    low, truth, high = model.intervals(result)
    assert np.allclose([low, high], truth, rtol=0, atol=1e-8)
    assert result.inliers.all()


@each_model()
def test_95_percent_intervals_cover_93_to_97_percent(model, random):
    trials = [model.intervals(model.fit(model.points(random, 15))) for _ in range(1200)]
    coverage = np.mean([(low <= truth) & (truth <= high) for low, truth, high in trials], axis=0)
    assert coverage.min() >= 0.93 and coverage.max() <= 0.97


@each_model("line", "circle", "polynomial")
@pytest.mark.parametrize("loss", ["taper", "huber", "tukey"])
def test_robust_intervals_cover_too(model, loss, random):
    trials = [model.intervals(model.fit(model.points(random), loss=loss)) for _ in range(600)]
    assert 0.93 <= np.mean([(low <= truth) & (truth <= high) for low, truth, high in trials]) <= 0.97


@each_model()
def test_a_weight_counts_like_repeats_of_its_point(model, random):
    points, repeats = model.points(random), random.integers(0, 4, 60)
    points[repeats == 0] += 50
    weighted, repeated = model.fit(points, weights=repeats), model.fit(np.repeat(points, repeats, axis=0))
    assert np.allclose(abs(np.repeat(weighted.residuals, repeats)), abs(repeated.residuals), atol=1e-7)
    assert np.array_equal(weighted.inliers, repeats > 0)
    assert np.allclose(model.intervals(model.fit(points, weights=1e6 * repeats)), model.intervals(weighted))


@each_model()
@pytest.mark.parametrize("count", [40, 1000])
@pytest.mark.parametrize("loss", [None, "tukey"])
def test_robust_fits_survive_30_percent_in_a_clump(model, count, loss, random):
    points, moved = with_clump(model, random, count)
    result = model.fit(points, robust=True, loss=loss)
    assert not result.inliers[moved].any()
    assert result.inliers[~moved].mean() > 0.95
    assert model.errors_in_std(result).max() < 5
    assert result.rms < 0.1
    assert np.array_equal(result.residuals, model.fit(points, robust=True, loss=loss).residuals)


@each_model()
def test_huber_limits_the_pull_of_a_wild_point(model, random):
    points = model.points(random)
    points[30, -1] += 8
    result = model.fit(points, loss="huber")
    assert np.flatnonzero(~result.inliers).tolist() == [30]
    assert model.errors_in_std(result).max() < 4


@each_model("line", "circle", "ellipse", "conic", "curve", "circle3d", "polynomial", "basis", "z on xy")
@pytest.mark.parametrize("solver", ["newton", "gd", "sgd"])
def test_iterative_solvers_reach_the_default_answer(model, solver, random):
    points, weights = model.points(random), random.uniform(0.5, 2, 60)
    result, default = model.fit(points, weights=weights, solver=solver), model.fit(points, weights=weights)
    assert np.allclose(model.intervals(result), model.intervals(default), rtol=0, atol=1e-4)
    costs = result.summary.cost_history
    assert (result.summary.solver, result.summary.iterations) == (solver, len(costs) - 1)
    assert costs[-1] == pytest.approx(weights @ default.residuals**2)
    assert np.all(np.diff(costs) <= 1e-9 * costs[0])


@each_model(*GEOMETRIC)
@settings(derandomize=True, deadline=None, max_examples=15)
@given(turn=st.floats(0, 360), shift=st.floats(-1e4, 1e4), exponent=st.floats(-9, 9))
def test_fits_commute_with_rotation_shift_and_scale(model, turn, shift, exponent):
    random = np.random.default_rng(2)
    points, scale = model.points(random), 10**exponent
    size = points.shape[1]
    axis = np.array([0, 0, 1] if size == 2 else [0.6, 0, 0.8])
    rotation = Rotation.from_rotvec(turn * axis, degrees=True).as_matrix()[:size, :size]
    probes = points + random.normal(0, 1, points.shape)
    before, after = model.fit(points), model.fit((points @ rotation + shift) * scale)
    distances = after.distance((probes @ rotation + shift) * scale) / scale
    assert np.allclose(abs(distances), abs(before.distance(probes)), atol=1e-6)


@each_model(*GEOMETRIC)
def test_residuals_are_the_distances(model, random):
    points = model.points(random, noise=1.0)
    result = model.fit(points)
    assert np.allclose(result.residuals, result.distance(points), atol=1e-8)
    assert result.rms == pytest.approx(np.sqrt(np.mean(result.residuals**2)))


@each_model()
def test_results_pickle_and_are_strict_json(model, random):
    result = model.fit(model.points(random))
    record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (result.r_squared is not None) == model.regression
    if model.name != "basis":  # which holds a lambda
        assert pickle.loads(pickle.dumps(result)).to_dict() == record
    if model.name not in ("basis", "curve"):
        assert type(result).from_dict(record).to_dict() == record


@each_model()
@pytest.mark.parametrize("robust", [False, True])
def test_bad_input_is_refused_by_name(model, robust, random):
    points = model.points(random)
    holed = points.copy()
    holed[7, -1] = np.nan
    for bad, options, message in [
        (holed, {}, r"\[7\].*NaN"),
        (points * 1e200, {}, "use a unit"),
        (points, {"weights": -np.ones(60)}, "negative"),
        (points, {"weights": np.ones(59)}, "60 values"),
        (points, {"weights": np.zeros(60)}, "weight above 0"),
    ]:
        with pytest.raises(FitError, match=message):
            model.fit(bad, robust=robust, **options)
    for options in ({"solver": "magic"}, {"loss": "magic"}):
        with pytest.raises(OptionError, match="magic"):
            model.fit(points, robust=robust, **options)
