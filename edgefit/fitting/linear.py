"""The solvers of linear least squares: the x that minimises Σ weight · (b - Ax)²."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from edgefit.errors import FitError
from edgefit.fitting.descent import CONVERGED, METHODS, Problem, Rows, check_iterations, descend
from edgefit.fitting.inputs import ROUNDING
from edgefit.fitting.sums import mean
from edgefit.geometry.estimate import SolverSummary

LINEAR_SOLVERS = ("normal", "qr", "svd", *METHODS)
DIRECT = "solved directly"

_BLOCK_ROWS = 4096  # factored at a time, so that they stay in cache and memory does not grow
_WORST_GRAM_CONDITION = 1e12  # beyond it, AᵀA keeps fewer than four digits of the covariance


@cache
def _lapack() -> Any:
    """Imported on first use, since fits of shapes do not need it."""
    from scipy.linalg import lapack

    return lapack


class LinearAnswer(NamedTuple):
    x: np.ndarray
    inverse: np.ndarray  # of AᵀWA; NaN for the unknowns that the system leaves open
    rank: int
    costs: list[float]  # of an iterative solver

    def summary(self, solver: str, cost: float) -> SolverSummary:
        return SolverSummary(solver, CONVERGED if self.costs else DIRECT, np.array(self.costs or [cost]))


def _blocks(design: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> Iterator[np.ndarray]:
    """Copies of the rows of √W·[A | b], a block at a time."""
    for first in range(0, len(design), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        block = np.empty((len(target[rows]), design.shape[1] + 1), order="F")
        block[:, :-1], block[:, -1] = design[rows], target[rows]
        if weights is not None:
            block *= np.sqrt(weights[rows, None])
        yield block


def triangle(design: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The square R of √W·[A | b] = QR."""
    size = design.shape[1] + 1
    factor = np.zeros((size, size), order="F")
    for block in _blocks(design, target, weights):
        factor = _lapack().dtpqrt(0, min(size, 32), factor, block, overwrite_a=True, overwrite_b=True)[0]
    return factor


def _rank(singular_values: np.ndarray, count: int) -> int:
    """Of columns of unit norm. Rounding errors of `count` rows add up like a random walk."""
    noise = ROUNDING * math.sqrt(count) * singular_values[0]
    return int(np.count_nonzero(singular_values > noise))


def _with_unit_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scaled matrix and the columns' norms, so that their units do not sway the rank."""
    norms = np.hypot.reduce(matrix, initial=0)
    norms[norms == 0] = 1
    return matrix / norms, norms


def independent_columns(design: np.ndarray) -> np.ndarray:
    """The indices of as many columns as the rank, which span the others."""
    scaled, _ = _with_unit_columns(triangle(design, design[:, 0], None)[:-1, :-1])
    pivoted, order, *_ = _lapack().dgeqp3(scaled)
    return order[: max(_rank(abs(pivoted.diagonal()), len(design)), 1)] - 1


def _orthogonal(factor: np.ndarray, count: int, solver: str) -> LinearAnswer:
    """By back substitution (qr), or by the pseudo-inverse (svd)."""
    upper, projected = factor[:-1, :-1], factor[:-1, -1]
    scaled, norms = _with_unit_columns(upper)
    left, singular_values, right, _ = _lapack().dgesvd(scaled, compute_uv=solver == "svd")
    rank = _rank(singular_values, count)
    if solver == "qr":
        if rank < len(upper):
            return LinearAnswer(np.empty(0), np.empty(0), rank, [])
        root = _lapack().dtrtri(upper)[0]
        return LinearAnswer(_lapack().dtrtrs(upper, projected)[0], root @ root.T, rank, [])
    root = right[:rank].T / singular_values[:rank] / norms[:, None]
    x, inverse = root @ (projected @ left[:, :rank]), root @ root.T
    if rank < len(upper):
        left_open = np.linalg.norm(right[rank:], axis=0) > math.sqrt(ROUNDING)
        null_space = np.linalg.qr((right[rank:] * left_open / norms).T)[0]
        x -= null_space @ (x @ null_space)
        inverse[left_open] = inverse[:, left_open] = math.nan
    return LinearAnswer(x, inverse, rank, [])


def constant_column(design: np.ndarray) -> int | None:
    """The column of the intercept, if there is one."""
    candidates = np.flatnonzero((design[0] == design[-1]) & (design[0] != 0))
    return next((int(k) for k in candidates if (design[:, k] == design[0, k]).all()), None)


def _by_normal_equations(
    design: np.ndarray, target: np.ndarray, weights: np.ndarray | None, solver: str, seed: int
) -> LinearAnswer | None:
    """Solve AᵀWA·x = AᵀWb, directly or by descent, on centred and scaled columns. None if it is singular."""
    to_x, offset = np.eye(design.shape[1]), np.zeros(design.shape[1])
    if (constant := constant_column(design)) is not None:
        means, level = mean(design, weights), mean(target, weights)
        means[constant], offset[constant] = 0, level / design[0, constant]
        to_x[constant] -= means / design[0, constant]
        design, target = design - means, target - level
    if weights is not None:
        design, target = design * np.sqrt(weights[:, None]), target * np.sqrt(weights)
    norms = np.linalg.norm(design, axis=0)
    if not norms.all():
        return None
    design, to_x = design / norms, to_x / norms
    gram = design.T @ design
    if np.linalg.cond(gram) > _WORST_GRAM_CONDITION:
        return None
    inverse, costs = np.linalg.inv(gram), []
    if solver == "normal":
        position = inverse @ (target @ design)
        position += inverse @ ((target - design @ position) @ design)  # wins back what squaring A lost
    else:

        def evaluate(position: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
            return design[rows] @ position - target[rows], design[rows]

        for state in descend(Problem(evaluate, inverse, float(np.linalg.norm(target)), True), solver, seed):
            position = state.position
            costs.append(state.cost)
            check_iterations(solver, costs, instead="qr")
    return LinearAnswer(offset + to_x @ position, to_x @ inverse @ to_x.T, len(gram), costs)


def least_squares(
    design: np.ndarray, target: np.ndarray, weights: np.ndarray | None, solver: str, seed: int
) -> LinearAnswer:
    """Where the rank falls short, only `svd` gives an x; the others give just the rank."""
    if solver in ("qr", "svd"):
        return _orthogonal(triangle(design, target, weights), len(design), solver)
    if (answer := _by_normal_equations(design, target, weights, solver, seed)) is not None:
        return answer
    answer = _orthogonal(triangle(design, target, weights), len(design), "qr")
    if answer.rank == design.shape[1]:
        raise FitError(f"the columns are too nearly dependent for the solver {solver}; use qr or svd")
    return answer
