"""The solvers of nonlinear least squares, for residuals that Python computes."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from edgefit.errors import FitError
from edgefit.fitting.descent import ALL_ROWS, CONVERGED, METHODS, Problem, Rows, check_iterations, descend
from edgefit.fitting.sums import sum_of_squares
from edgefit.geometry.estimate import SolverSummary

NONLINEAR_SOLVERS = ("lm", *METHODS)

Evaluate = Callable[[np.ndarray, Rows], tuple[np.ndarray, np.ndarray]]

_RESCALE_EVERY = 25  # iterations; by then the Jacobian may have changed
_LEAST_SINGULAR_VALUE = 1e-9  # of the largest, with columns of unit norm: the error of numerical derivatives
_MOST_EVALUATIONS = 5_000
_LM_TOLERANCES = {"ftol": 1e-13, "xtol": 1e-15, "gtol": 1e-10}
_LM_STOP_REASONS = {1: "the gradient vanished", 2: "the cost stopped falling", 3: "the step vanished"}


def inverse_root(jacobian: np.ndarray, *, check: bool = True) -> np.ndarray:
    """S with SSᵀ = (JᵀJ)⁻¹. In the variables z of parameters = Sz, the Jacobian is orthonormal."""
    if not np.isfinite(jacobian).all():
        raise FitError("the model's derivatives are NaN or infinite here; try another start")
    norms = np.linalg.norm(jacobian, axis=0)
    norms[norms == 0] = 1
    _, singular_values, right = np.linalg.svd(np.linalg.qr(jacobian / norms, mode="r"))
    least = _LEAST_SINGULAR_VALUE * max(singular_values[0], 1)
    if check and singular_values[-1] < least:
        culprits = ", ".join(str(k + 1) for k in np.flatnonzero(abs(right[-1]) > 0.1))
        raise FitError(
            f"the data do not determine the parameters at places {culprits}: where the solver stopped, "
            "they have no effect or make up for each other; check the model and the start"
        )
    return right.T / np.maximum(singular_values, least) / norms[:, None]


def _by_levenberg_marquardt(
    evaluate: Evaluate, residuals_at: Callable[[np.ndarray], np.ndarray], start: np.ndarray
) -> tuple[np.ndarray, SolverSummary]:
    from scipy.optimize import least_squares

    costs: list[float] = []

    def jacobian_at(parameters: np.ndarray) -> np.ndarray:  # called once at each accepted step
        residuals, jacobian = evaluate(parameters, ALL_ROWS)
        if (cost := sum_of_squares(residuals)) not in costs[-1:]:
            costs.append(cost)
        return jacobian

    def bounded_residuals(parameters: np.ndarray) -> np.ndarray:  # a step outside the model's domain is bad
        return np.fmax(np.fmin(residuals_at(parameters), 1e150), -1e150)

    result = least_squares(
        bounded_residuals,
        start,
        jacobian_at,
        method="lm",
        x_scale="jac",
        max_nfev=_MOST_EVALUATIONS,
        **_LM_TOLERANCES,
    )
    if not result.success:
        raise FitError(f"lm did not converge in {len(costs):,} iterations; try a better start")
    return result.x, SolverSummary("lm", _LM_STOP_REASONS.get(result.status, CONVERGED), np.array(costs))


def _rescaled(evaluate: Evaluate, centre: np.ndarray, magnitude: float) -> tuple[Problem, np.ndarray]:
    """The problem in variables that are uncorrelated and of one scale at `centre`, and the map back."""
    root = inverse_root(evaluate(centre, ALL_ROWS)[1], check=False)

    def evaluate_rescaled(position: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        residuals, jacobian = evaluate(centre + root @ position, rows)
        return residuals, jacobian @ root

    return Problem(evaluate_rescaled, np.eye(len(centre)), magnitude), root


def minimise(
    evaluate: Evaluate,
    start: np.ndarray,
    magnitude: float,
    solver: str,
    seed: int,
    residuals_at: Callable[[np.ndarray], np.ndarray] | None = None,
) -> tuple[np.ndarray, SolverSummary]:
    """The parameters with the least sum of squares. `residuals_at` may save work where no Jacobian is needed.

    `magnitude` is the norm of what the residuals are differences of, which sets their rounding error.
    """
    with np.errstate(all="ignore"):
        if solver == "lm":
            residuals_at = residuals_at or (lambda parameters: evaluate(parameters, ALL_ROWS)[0])
            return _by_levenberg_marquardt(evaluate, residuals_at, start)
        parameters, costs = start, list[float]()
        while True:
            problem, root = _rescaled(evaluate, parameters, magnitude)
            stage = [(s.position, s.cost) for s in islice(descend(problem, solver, seed), _RESCALE_EVERY + 1)]
            costs[-1:] = [cost for _, cost in stage]
            if len(stage) == 1:
                return parameters, SolverSummary(solver, CONVERGED, np.array(costs))
            check_iterations(solver, costs, instead="lm")
            parameters = parameters + root @ stage[-1][0]
