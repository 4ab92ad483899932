"""A user's nonlinear model."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError
from edgefit.fitting import inputs
from edgefit.fitting.consensus import Sampler
from edgefit.fitting.descent import Rows
from edgefit.fitting.nonlinear import NONLINEAR_SOLVERS, inverse_root, minimise
from edgefit.fitting.regression import regression_fields
from edgefit.fitting.robust import FitOptions, Options, fit_robustly
from edgefit.fitting.solutions import CurveFit

Values = Callable[[np.ndarray], np.ndarray]

# Central differences are most exact where they change the values by the cube root of the rounding error.
_BEST_CHANGE = 1e-5
_CHANGE_LATITUDE = 30.0
_FIRST_NUDGE = 1e-11  # of the parameter: short even for a peak's place in seconds since 1970
_LONGEST_NUDGE = 1e-3  # of the parameter or its start, for one that has next to no effect
_NUDGE_TRIES = 4
_SAMPLE_EVALUATIONS = 20  # a trial of a robust fit that needs more than these, a parameter, is no good


def _jacobian(values_at: Values, parameters: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Central differences with a step that suits each parameter's effect, whatever its size."""
    wanted = _BEST_CHANGE * (np.linalg.norm(values_at(parameters)) or 1)
    sizes = np.maximum(abs(parameters), np.where(start == 0, 1, abs(start)))
    columns = []
    for unit, value, longest in zip(np.eye(len(start)), parameters, _LONGEST_NUDGE * sizes, strict=True):
        nudge = _FIRST_NUDGE * abs(value) or longest
        for _ in range(_NUDGE_TRIES):
            above, below = parameters + nudge * unit, parameters - nudge * unit
            change = values_at(above) - values_at(below)
            excess = np.nan_to_num(np.linalg.norm(change) / wanted, nan=_CHANGE_LATITUDE**2)
            better = min(nudge / max(excess, 1e-8), longest)
            if 1 / _CHANGE_LATITUDE < better / nudge < _CHANGE_LATITUDE:
                break
            nudge = better
        columns.append(change / ((above - below) @ unit))
    return np.column_stack(columns)


def _sample_residuals(
    values_at: Values, y: np.ndarray, start: np.ndarray, samples: np.ndarray, rows: Rows
) -> np.ndarray:
    from scipy.optimize import leastsq

    residuals = np.full((len(samples), len(y[rows])), np.nan)
    for trial, sample in zip(residuals, samples, strict=True):
        with suppress(ArithmeticError, ValueError):  # a wild trial left the model's domain
            parameters = leastsq(
                lambda parameters, sample: (values_at(parameters) - y)[sample],
                start,
                args=(sample,),
                full_output=True,
                maxfev=_SAMPLE_EVALUATIONS * (len(start) + 1),
            )[0]
            trial[:] = (values_at(parameters) - y)[rows]
    return residuals


def fit_curve(
    f: Callable[..., Any], x: ArrayLike, y: ArrayLike, start: ArrayLike, **options: Unpack[FitOptions]
) -> CurveFit:
    """The parameters that bring f(x, *parameters) nearest to y, searched from `start`.

    x goes to f as an array of any shape, so a model may have several predictors.

    >>> x = np.arange(6.0)
    >>> fit_curve(lambda x, a, k: a * np.exp(-k * x), x, 3 * np.exp(-0.5 * x), [1, 1]).parameters.round(9)
    array([3. , 0.5])
    """
    chosen, predictors = Options(**options), np.atleast_1d(inputs.as_numbers(x, "x")).astype(float)
    target, first = inputs.as_vector(y, "y"), inputs.as_vector(np.atleast_1d(start), "start")
    weights, solver = inputs.as_weights(chosen.weights, len(target)), chosen.solver or "lm"
    inputs.check_choice("the solver of a curve", solver, NONLINEAR_SOLVERS)
    inputs.check_finite(predictors, "x")
    if len(first) == 0:
        raise FitError("start must have a value for each parameter, but is empty")

    def values_at(parameters: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.asarray(f(predictors, *parameters), np.float64)

    inputs.as_vector(values_at(first), "f(x, *start)", len(target))

    def fit(weights: np.ndarray | None) -> CurveFit:
        model = f"a curve with {len(first)} parameters"
        inputs.check_count(inputs.usable_count(len(target), weights), len(first), model, weights)
        roots = np.ones(len(target)) if weights is None else np.sqrt(weights)

        def residuals_at(parameters: np.ndarray) -> np.ndarray:
            return roots * (values_at(parameters) - target)

        def evaluate(parameters: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
            jacobian = roots[:, None] * _jacobian(values_at, parameters, first)
            return residuals_at(parameters)[rows], jacobian[rows]

        magnitude = np.linalg.norm(roots * target) + np.linalg.norm(residuals_at(first))
        parameters, summary = minimise(evaluate, first, float(magnitude), solver, chosen.seed, residuals_at)
        root = inverse_root(evaluate(parameters, slice(None))[1])
        fields, _ = regression_fields(target, values_at(parameters), weights, root @ root.T, len(first), True)
        return CurveFit.unchecked(fields | {"x": parameters, "summary": summary, "model": f})

    if not chosen.wants_robust or len(target) <= len(first):
        return fit(weights)
    coordinates = (target, predictors) if predictors.shape == target.shape else (target,)
    sampler = Sampler(len(first), partial(_sample_residuals, values_at, target, first), coordinates)
    return fit_robustly(fit, sampler, weights, inputs.rounding_of(target), chosen)
