"""The point fits by name, and a comparison of their solvers."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgefit.errors import FitError
from edgefit.fitting.inputs import check_choice
from edgefit.fitting.linear import LINEAR_SOLVERS
from edgefit.fitting.nonlinear import NONLINEAR_SOLVERS
from edgefit.fitting.polynomial import fit_polynomial
from edgefit.fitting.shapes import fit_circle, fit_conic, fit_ellipse, fit_line
from edgefit.fitting.spatial import fit_circle3d, fit_line3d, fit_plane

_REHEARSAL_POINTS = 50


class Method(NamedTuple):
    """One way to fit a model."""

    label: str
    residual: str
    fit: Callable[..., Any]
    solvers: tuple[str, ...]


def _geometric(name: str, fit: Callable[..., Any], solvers: tuple[str, ...] = NONLINEAR_SOLVERS) -> Method:
    return Method(f"{name}, by perpendicular distances", "perpendicular", fit, solvers)


def _regression(label: str, fit: Callable[..., Any]) -> Method:
    return Method(f"{label} (vertical residuals)", "vertical", fit, LINEAR_SOLVERS)


MODELS = {
    "line": [
        _geometric("Line", fit_line),
        _regression("Line, y on x", partial(fit_line, residual="vertical")),
    ],
    "circle": [_geometric("Circle", fit_circle)],
    "ellipse": [_geometric("Ellipse", fit_ellipse)],
    "conic": [_geometric("Conic", fit_conic)],
    "polynomial": [_regression("Polynomial, y on x", fit_polynomial)],
    "plane": [
        _geometric("Plane", fit_plane, ("svd",)),
        _regression("Plane, z on x and y", partial(fit_plane, residual="vertical")),
    ],
    "line3d": [_geometric("Line", fit_line3d, ("svd",))],
    "circle3d": [_geometric("Circle", fit_circle3d)],
}


class Attempt(NamedTuple):
    """A fit, or the reason why there is none."""

    method: Method
    solver: str | None
    result: Any
    error: str | None
    seconds: float


def attempt(method: Method, points: np.ndarray, solver: str | None, **options: Any) -> Attempt:
    began, result, reason = time.perf_counter(), None, None
    try:
        result = method.fit(points, solver=solver, **options)
    except FitError as error:
        reason = str(error)
    return Attempt(method, solver, result, reason, time.perf_counter() - began)


def fit_each_way(
    methods: list[Method], points: np.ndarray, solver: str | None, **options: Any
) -> list[Attempt]:
    """Each method that has the solver uses it, and the others their default. At least one must succeed."""
    known = list(dict.fromkeys(name for method in methods for name in method.solvers))
    if solver is not None:
        check_choice("the solver of this model", solver, known)
    attempts = [attempt(way, points, solver if solver in way.solvers else None, **options) for way in methods]
    if not any(tried.result for tried in attempts):
        raise FitError(attempts[0].error)
    return attempts


def compare_solvers(method: Method, points: np.ndarray, **options: Any) -> list[Attempt]:
    """Every solver's attempt, timed after a rehearsal on a few points has loaded what it needs."""
    for solver in method.solvers:
        attempt(
            method, points[:: len(points) // _REHEARSAL_POINTS + 1], solver, **options | {"weights": None}
        )
    return [attempt(method, points, solver, **options) for solver in method.solvers]
