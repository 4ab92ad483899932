"""Each point fit with a truth to recover, and points drawn from that truth."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import edgefit

TILT = Rotation.from_euler("xy", [20, -30], degrees=True).as_matrix()


class Model(NamedTuple):
    name: str
    fit: Callable
    exact: Callable  # points on the truth, from positions in [0, 1]
    truth: dict
    regression: bool = False  # only the last coordinate has noise

    def points(self, random, count=60, noise=0.05):
        exact = self.exact(np.linspace(0, 1, count))
        scatter = random.normal(0, noise, exact.shape)
        scatter[:, :-1] *= not self.regression
        return exact + scatter

    def intervals(self, result):
        """The lows, the true values and the highs."""
        intervals = result.confidence_intervals()
        if isinstance(intervals, tuple):
            return intervals[0], np.array(self.truth["x"]), intervals[1]
        lows, highs = zip(*(getattr(intervals, name) for name in self.truth), strict=True)
        return np.hstack(lows), np.hstack(list(self.truth.values())), np.hstack(highs)

    def errors_in_std(self, result):
        low, truth, high = self.intervals(result)
        return abs((low + high) / 2 - truth) / ((high - low) / 2) * result.coverage_factor()


def placed(u, v, angle_deg=30):
    """Turned, then moved to (40, 25)."""
    place = (u + 1j * v) * np.exp(1j * np.radians(angle_deg)) + (40 + 25j)
    return np.column_stack([place.real, place.imag])


def graph(function):
    return lambda t: np.column_stack([10 + 40 * t, function(10 + 40 * t)])


def plane(t):
    x, y = 30 * t, 20 * (np.arange(len(t)) * 0.618 % 1)
    return np.column_stack([x, y, 4 + 0.5 * x - 0.25 * y])


def decay(x, height, rate):
    return height * np.exp(-rate * x)


def fit_decay(points, **options):
    return edgefit.fit_curve(decay, *points.T, [20, 0.02], **options)


def solve_plane(points, **options):
    return edgefit.solve(np.column_stack([np.ones(len(points)), points[:, :2]]), points[:, 2], **options)


LINE = graph(lambda x: 3 + 0.5 * x)
CENTRAL = {"center": [40, 25], "semi_axes": [20, 12], "angle_deg": 30}
MODELS = [
    Model("line", edgefit.fit_line, LINE, {"k": 0.5, "b": 3}),
    Model("y on x", partial(edgefit.fit_line, residual="vertical"), LINE, {"k": 0.5, "b": 3}, True),
    Model(
        "circle",
        edgefit.fit_circle,
        lambda t: placed(20 * np.cos(3 * t), 20 * np.sin(3 * t)),
        {"center": [40, 25], "radius": 20},
    ),
    Model("ellipse", edgefit.fit_ellipse, lambda t: placed(20 * np.cos(5 * t), 12 * np.sin(5 * t)), CENTRAL),
    Model(
        "conic",
        edgefit.fit_conic,
        lambda t: placed(20 * np.cosh(4 * t - 2), 12 * np.sinh(4 * t - 2)),
        CENTRAL,
    ),
    Model(
        "polynomial",
        partial(edgefit.fit_polynomial, degree=2),
        graph(lambda x: 40 - 2 * x + 0.03 * x * x),
        {"coefficients": [40, -2, 0.03]},
        True,
    ),
    Model(
        "basis",
        partial(edgefit.fit_basis, basis=[lambda x: 1, np.sqrt, np.sin]),
        graph(lambda x: 2 + 3 * np.sqrt(x) - np.sin(x)),
        {"x": [2, 3, -1]},
        True,
    ),
    Model("curve", fit_decay, graph(lambda x: decay(x, 30, 0.05)), {"x": [30, 0.05]}, True),
    Model("solve", solve_plane, plane, {"x": [4, 0.5, -0.25]}, True),
    Model("plane", edgefit.fit_plane, plane, {"coefficients": [4, 0.5, -0.25]}),
    Model(
        "z on xy",
        partial(edgefit.fit_plane, residual="vertical"),
        plane,
        {"coefficients": [4, 0.5, -0.25]},
        True,
    ),
    Model(
        "line3d",
        edgefit.fit_line3d,
        lambda t: np.outer(40 * t - 20, TILT[2]) + np.array([5, 6, 7]),
        {"direction": TILT[2]},
    ),
    Model(
        "circle3d",
        edgefit.fit_circle3d,
        lambda t: 20 * np.column_stack([np.cos(4 * t), np.sin(4 * t)]) @ TILT[:2] + np.array([5, 6, 7]),
        {"center": [5, 6, 7], "normal": TILT[2], "radius": 20},
    ),
]
BY_NAME = {model.name: model for model in MODELS}


def each_model(*names):
    chosen = [BY_NAME[name] for name in names] or MODELS
    return pytest.mark.parametrize("model", chosen, ids=lambda model: model.name)
