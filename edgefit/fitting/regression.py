"""Models that are linear in their parameters: any system, a user's basis and ARX."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError, OptionError
from edgefit.fitting import inputs
from edgefit.fitting.consensus import regression_sampler
from edgefit.fitting.linear import LINEAR_SOLVERS, constant_column, independent_columns, least_squares
from edgefit.fitting.robust import FitOptions, Options, fit_robustly
from edgefit.fitting.solutions import CurveFit, Solution, TransferFunction
from edgefit.fitting.sums import mean, sum_of_squares
from edgefit.geometry.estimate import Estimate

Basis = Sequence[Callable[[np.ndarray], ArrayLike]] | Callable[[np.ndarray], ArrayLike]

_STATISTICS = ("rms", "residuals", "inliers", "dof", "r_squared", "summary")


def statistics_of(estimate: Estimate) -> dict[str, Any]:
    """The fields that a shape takes over from the regression behind it."""
    return {name: getattr(estimate, name) for name in _STATISTICS}


def regression_fields(
    target: np.ndarray,
    fitted: np.ndarray,
    weights: np.ndarray | None,
    inverse: np.ndarray,
    rank: int,
    centred: bool,
) -> tuple[dict[str, Any], float]:
    """The fields that follow from fitted values, and the cost. `inverse` is that of JᵀWJ.

    R² compares the cost with that of the mean if `centred`, and else with that of zero.
    """
    total = sum_of_squares(target - mean(target, weights) if centred else target, weights)
    residuals, count = target - fitted, inputs.usable_count(len(target), weights)
    inliers = np.ones(len(target), bool) if weights is None else weights > 0
    cost = sum_of_squares(residuals, weights)
    fields = {
        "covariance": inverse * (cost / (count - rank) if count > rank else math.nan),
        "rms": math.sqrt((cost if weights is None else sum_of_squares(residuals, inliers)) / count),
        "residuals": residuals,
        "inliers": inliers,
        "dof": count - rank,
        "r_squared": 1 - cost / total if total else None,
        "fitted": fitted,
        "rank": rank,
    }
    return fields, cost


def regress(
    design: np.ndarray, target: np.ndarray, options: Options, model: str = "", why_singular: str = ""
) -> Solution:
    """Solve a checked system. A named `model` must be determined, whatever the solver."""
    solver, unknowns = options.solver or ("qr" if model else "svd"), design.shape[1]
    inputs.check_choice("the solver of a linear model", solver, LINEAR_SOLVERS)
    weights = inputs.as_weights(options.weights, len(target))

    def fit(weights: np.ndarray | None) -> Solution:
        count = inputs.usable_count(len(target), weights)
        inputs.check_count(count, unknowns if model else 1, model or "a system", weights)
        answer = least_squares(design, target, weights, solver, options.seed)
        if answer.rank < unknowns and model:
            raise FitError(f"the data do not determine {model}: {why_singular}")
        if answer.rank < unknowns and solver != "svd":
            raise FitError(
                f"the system is rank-deficient (rank {answer.rank} for {unknowns} unknowns), which the "
                f"solver {solver} cannot cope with; svd gives the answer of least norm"
            )
        centred = constant_column(design) is not None
        fields, cost = regression_fields(
            target, design @ answer.x, weights, answer.inverse, answer.rank, centred
        )
        return Solution.unchecked(fields | {"x": answer.x, "summary": answer.summary(solver, cost)})

    if not options.wants_robust or len(target) <= unknowns:
        return fit(weights)
    sampler = regression_sampler(design[:, independent_columns(design)], target)
    return fit_robustly(fit, sampler, weights, inputs.rounding_of(target), options)


def solve(A: ArrayLike, b: ArrayLike, **options: Unpack[FitOptions]) -> Solution:
    """The x that brings Ax nearest to b. Where several do, the default solver gives the shortest.

    >>> solve([[1, 1], [1, 2], [1, 3], [1, 4]], [6, 5, 7, 10]).x.round(9)
    array([3.5, 1.4])
    """
    design = inputs.as_numbers(A, "A")
    design = design[:, None] if design.ndim == 1 else design
    if design.ndim != 2 or design.size == 0:
        raise FitError(f"A must be a matrix with a row for each equation, but has the shape {design.shape}")
    inputs.check_finite(design, "A")
    return regress(
        design.astype(float, copy=False), inputs.as_vector(b, "b", len(design)), Options(**options)
    )


def _basis_values(basis: Basis, x: np.ndarray) -> np.ndarray:
    """(..., terms) for x of any shape."""
    if callable(basis):
        return np.asarray(basis(x.ravel()), np.float64).reshape(*x.shape, -1)
    return np.stack([np.broadcast_to(np.asarray(term(x), np.float64), x.shape) for term in basis], axis=-1)


def _combination(basis: Basis, x: np.ndarray, *coefficients: float) -> np.ndarray:
    return _basis_values(basis, x) @ coefficients


def fit_basis(points: ArrayLike, basis: Basis, **options: Unpack[FitOptions]) -> CurveFit:
    """y = Σ coefficient · function(x), for a list of functions or one that returns (N, terms).

    >>> wave = fit_basis([(x, 1 + 3 * np.sin(x)) for x in range(9)], [lambda x: 1, np.sin])
    >>> wave.coefficients.round(9)
    array([1., 3.])
    """
    array = inputs.finite_copy(inputs.as_points(points, 2))
    inputs.check_count(len(array), 1, "a basis", None)
    if not (callable(basis) or (len(basis) and all(map(callable, basis)))):
        raise OptionError("basis must be a list of functions of x, or one function that returns (N, terms)")
    design = np.asarray(basis(array[:, 0])) if callable(basis) else _basis_values(basis, array[:, 0])
    inputs.check_finite(design, "the basis at points")
    solution = solve(design, array[:, 1], **options)
    return CurveFit.unchecked(vars(solution) | {"points": array, "model": partial(_combination, basis)})


def fit_arx(
    u: ArrayLike, y: ArrayLike, na: int, nb: int, *, delay: int = 1, **options: Unpack[FitOptions]
) -> TransferFunction:
    """The transfer function from input u to output y, with `na` past outputs and `nb` inputs.

    The first max(na, nb + delay - 1) samples only serve as the past: they have no residual.
    """
    for name, value, least in (("na", na, 0), ("nb", nb, 1), ("delay", delay, 0)):
        inputs.check_whole(name, value, least)
    u = inputs.as_vector(u, "u")
    y, first = inputs.as_vector(y, "y", len(u)), max(na, nb + delay - 1)
    model = f"a transfer function with na={na} and nb={nb}"
    inputs.check_count(len(y), first + na + nb, model, None)
    now = np.arange(first, len(y))[:, None]
    design = np.hstack([-y[now - np.arange(1, na + 1)], u[now - np.arange(delay, delay + nb)]])
    if (weights := inputs.as_weights(options.get("weights"), len(y))) is not None:
        options["weights"] = weights[first:]
    why = "the input varies too little, or the orders are higher than the system's"
    solution = regress(design, y[first:], Options(**options), model, why)
    return TransferFunction.unchecked(vars(solution) | {"na": na, "delay": delay})
