"""A user's nonlinear model."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError
from edgefit.fitting import inputs
from edgefit.fitting.consensus import Sampler
from edgefit.fitting.descent import ALL_ROWS, Rows
from edgefit.fitting.nonlinear import NONLINEAR_SOLVERS, inverse_root, minimise
from edgefit.fitting.regression import regression_fields
from edgefit.fitting.robust import FitOptions, Options, fit_robustly
from edgefit.fitting.solutions import CurveFit
from edgefit.fitting.sums import sum_of_squares

Values = Callable[[np.ndarray], np.ndarray]

# Central differences are most exact where they change the values by the cube root of the rounding error.
_BEST_CHANGE = 1e-5
_CHANGE_LATITUDE = 30.0
_FIRST_NUDGE = 1e-11  # of the parameter: short even for a peak's place in seconds since 1970
_LONGEST_NUDGE = 1e-3  # of the parameter or its start, for one that has next to no effect
_NUDGE_TRIES = 4
_SAMPLE_EVALUATIONS = 20  # a trial of a robust fit that needs more than these, a parameter, is no good


class _Differences:
    """Central differences, each with a step that suits its parameter's effect rather than its size."""

    def __init__(self, values_at: Values, start: np.ndarray) -> None:
        self._values_at = values_at
        self._sizes = np.where(start == 0, 1, abs(start))
        self._nudges = (_FIRST_NUDGE * self._sizes).tolist()  # kept from call to call

    def jacobian(self, parameters: np.ndarray, values: np.ndarray) -> np.ndarray:
        wanted = _BEST_CHANGE * math.sqrt(sum_of_squares(values) or 1)
        return np.array([self._column(parameters, index, wanted) for index in range(len(parameters))]).T

    def _column(self, parameters: np.ndarray, index: int, wanted_change: float) -> np.ndarray:
        longest = _LONGEST_NUDGE * max(abs(parameters[index]), self._sizes[index])
        for _ in range(_NUDGE_TRIES):
            nudge, above, below = self._nudges[index], parameters.copy(), parameters.copy()
            above[index] += nudge
            below[index] -= nudge
            change = self._values_at(above) - self._values_at(below)
            excess = math.sqrt(sum_of_squares(change)) / wanted_change
            better = min(nudge / max(excess, 1e-8), longest) if math.isfinite(excess) else nudge / 1000
            if nudge / _CHANGE_LATITUDE < better < nudge * _CHANGE_LATITUDE:
                break
            self._nudges[index] = better
        return change / (above[index] - below[index])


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
        differences = _Differences(values_at, first)

        def residuals_at(parameters: np.ndarray) -> np.ndarray:
            return roots * (values_at(parameters) - target)

        def evaluate(parameters: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
            values = values_at(parameters)
            jacobian = roots[:, None] * differences.jacobian(parameters, values)
            return (roots * (values - target))[rows], jacobian[rows]

        magnitude = math.sqrt(sum_of_squares(target, weights) + sum_of_squares(residuals_at(first)))
        parameters, summary = minimise(evaluate, first, magnitude, solver, chosen.seed, residuals_at)
        root = inverse_root(evaluate(parameters, ALL_ROWS)[1])
        fields, _ = regression_fields(target, values_at(parameters), weights, root @ root.T, len(first), True)
        return CurveFit.unchecked(fields | {"x": parameters, "summary": summary, "model": f})

    if not chosen.wants_robust or len(target) <= len(first):
        return fit(weights)
    coordinates = (target, predictors) if predictors.shape == target.shape else (target,)
    sampler = Sampler(len(first), partial(_sample_residuals, values_at, target, first), coordinates)
    return fit_robustly(fit, sampler, weights, inputs.rounding_of(target), chosen)
