"""Newton's method, gradient descent and stochastic gradient descent on a sum of squares.

They choose their own step sizes, and expect variables that have been brought to one scale.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgefit.errors import FitError
from edgefit.fitting.inputs import ROUNDING
from edgefit.fitting.sums import sum_of_squares

Rows = slice | np.ndarray
ALL_ROWS = slice(None)
CONVERGED = "steps fell far below the std"

_MOST_HALVINGS = 60
_BATCHES = 32  # in one iteration of sgd, which together see as many rows as there are


class State(NamedTuple):
    position: np.ndarray
    residuals: np.ndarray
    jacobian: np.ndarray
    cost: float
    gradient: np.ndarray  # of half the cost


@dataclass(frozen=True)
class Problem:
    """Minimise the sum of the squared residuals, from the position 0."""

    evaluate: Callable[[np.ndarray, Rows], tuple[np.ndarray, np.ndarray]]  # residuals and their Jacobian
    inverse: np.ndarray  # of JᵀJ at the start; it judges convergence, and steers nothing
    magnitude: float  # the norm of what the residuals are differences of, which sets their rounding error
    linear: bool = False

    def at(self, position: np.ndarray) -> State:
        residuals, jacobian = self.evaluate(position, ALL_ROWS)
        return State(position, residuals, jacobian, sum_of_squares(residuals), residuals @ jacobian)

    def rounding(self, state: State) -> float:
        """The cost of rounding errors alone."""
        return ROUNDING**2 * (self.magnitude**2 + float(state.position @ state.position))

    def no_worse(self, trial: State, state: State) -> bool:
        return trial.cost <= state.cost * (1 + ROUNDING) + 2 * (state.cost * self.rounding(state)) ** 0.5

    def downhill(self, state: State, step: np.ndarray) -> State:
        """The step, halved until it does not raise the cost."""
        for halvings in range(_MOST_HALVINGS):
            if self.no_worse(trial := self.at(state.position + step / 2**halvings), state):
                return trial
        return state


def _hessian(problem: Problem, state: State) -> np.ndarray:
    """Of half the cost: JᵀJ + Σ r·∇²r. The second part comes from differences of the Jacobian."""
    hessian = state.jacobian.T @ state.jacobian
    if not problem.linear:
        nudge = 1e-4 * state.cost**0.5 + 1e-10 * problem.magnitude
        for row, step in zip(hessian, nudge * np.eye(len(hessian)), strict=True):
            row += (state.residuals @ problem.at(state.position + step).jacobian - state.gradient) / nudge
    return (hessian + hessian.T) / 2


def _newton(problem: Problem, state: State, seed: int) -> Iterator[State]:
    while True:
        curvatures, directions = np.linalg.eigh(np.nan_to_num(_hessian(problem, state)))
        curvatures = np.maximum(abs(curvatures), ROUNDING)  # leads away from a saddle, not to it
        yield (state := problem.downhill(state, -directions @ (state.gradient @ directions / curvatures)))


def _gradient_descent(problem: Problem, state: State, seed: int) -> Iterator[State]:
    """The rate is the inverse of the curvature that the last step met (Barzilai and Borwein)."""
    rate = float(state.gradient @ state.gradient / np.sum((state.jacobian @ state.gradient) ** 2))
    while True:
        before, state = state, problem.downhill(state, -rate * state.gradient)
        yield state
        moved, change = state.position - before.position, state.gradient - before.gradient
        rate = float(moved @ change / (change @ change)) if moved @ change > 0 else 2 * rate


def _stochastic_descent(problem: Problem, state: State, seed: int) -> Iterator[State]:
    """Steps on random batches, corrected by the last full gradient so that their noise dies out (SVRG)."""
    random, count = np.random.default_rng(seed), len(state.residuals)
    size = -(-count // _BATCHES)
    steepest_row = np.sum(state.jacobian**2, axis=1).max()
    rate = 1 / (np.linalg.norm(state.jacobian.T @ state.jacobian, 2) + steepest_row * count / size)
    while True:
        position = state.position
        for rows in random.integers(count, size=(_BATCHES, size)):
            residuals, jacobian = problem.evaluate(position, rows)
            change = residuals @ jacobian - state.residuals[rows] @ state.jacobian[rows]
            position = position - rate * (state.gradient + change * count / size)
        trial = problem.at(position)
        state, rate = (trial, 1.05 * rate) if problem.no_worse(trial, state) else (state, rate / 2)
        yield state


class Method(NamedTuple):
    iterate: Callable[[Problem, State, int], Iterator[State]]
    tolerance: float  # the distance from the answer at which it stops, in standard deviations
    most_iterations: int


METHODS = {
    "newton": Method(_newton, 1e-8, 2_000),
    "gd": Method(_gradient_descent, 1e-8, 20_000),
    "sgd": Method(_stochastic_descent, 1e-4, 3_000),
}


def descend(problem: Problem, solver: str, seed: int) -> Iterator[State]:
    """The start and each iteration's state, until it has converged."""
    state, method = problem.at(np.zeros(len(problem.inverse))), METHODS[solver]
    iterations = method.iterate(problem, state, seed)
    while True:
        yield state
        fall = state.gradient @ problem.inverse @ state.gradient  # what is left to gain
        if fall <= method.tolerance**2 * state.cost / len(state.residuals) + problem.rounding(state):
            return
        state = next(iterations)


def check_iterations(solver: str, costs: list[float], instead: str) -> None:
    if len(costs) > METHODS[solver].most_iterations:
        raise FitError(
            f"{solver} did not converge in {len(costs) - 1:,} iterations "
            f"(the cost went from {costs[0]:.6g} to {costs[-1]:.6g}); try the solver {instead}"
        )
