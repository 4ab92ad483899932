"""Linear systems, their solvers, and the models that are built on them."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

import edgefit
from edgefit import FitError
from edgefit.fitting import descent
from edgefit.fitting.linear import LINEAR_SOLVERS

each_solver = pytest.mark.parametrize("solver", LINEAR_SOLVERS)


@each_solver
@pytest.mark.parametrize(
    ("points", "expected"),
    [([(0, 1), (3, 4), (6, 5)], [4 / 3, 2 / 3]), ([(1, 6), (2, 5), (3, 7), (4, 10)], [3.5, 1.4])],
)
def test_the_textbook_lines(solver, points, expected):
    line = edgefit.fit_line(points, residual="vertical", solver=solver)
    polynomial = edgefit.fit_polynomial(points, 1, solver=solver)
    system = edgefit.solve([(1, x) for x, _ in points], [y for _, y in points], solver=solver)
    answers = [[line.b, line.k], polynomial.coefficients, system.x]
    assert np.allclose(answers, expected, rtol=0, atol=1e-2 if solver == "sgd" else 1e-6)


@each_solver
def test_unscaled_data_agrees_with_scipy(solver):
    random = np.random.default_rng(0)
    x = 1e6 + random.uniform(0, 50, 300)
    y = 1e-4 * x + random.normal(0, 1e-3, 300)
    reference = stats.linregress(x, y)
    solution = edgefit.solve(np.column_stack([np.ones(300), x]), y, solver=solver)
    line = edgefit.fit_line(np.column_stack([x, y]), residual="vertical", solver=solver)
    assert np.allclose(
        [solution.x, [line.b, line.k]],
        [reference.intercept, reference.slope],
        rtol=0,
        atol=1e-3 * solution.std,
    )
    assert np.allclose(
        [solution.std, [line.std.b, line.std.k]], [reference.intercept_stderr, reference.stderr], atol=0
    )
    assert np.allclose([solution.r_squared, line.r_squared], reference.rvalue**2)
    assert np.allclose(solution.fitted + solution.residuals, y)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 12), st.integers(1, 6), st.integers(1, 6), st.integers(0, 99))
def test_svd_gives_the_least_norm_answer_and_the_rank(rows, columns, inner, seed):
    random = np.random.default_rng(seed)
    design, target = (
        random.normal(size=(rows, inner)) @ random.normal(size=(inner, columns)),
        random.normal(size=rows),
    )
    solution = edgefit.solve(design, target)
    assert solution.rank == min(rows, columns, inner)
    assert np.allclose(solution.x, np.linalg.pinv(design, rcond=1e-10) @ target)
    assert np.allclose(solution.residuals @ design, 0)


@pytest.mark.parametrize("solver", sorted(set(LINEAR_SOLVERS) - {"svd"}))
def test_other_solvers_refuse_dependent_columns(solver):
    with pytest.raises(FitError, match="rank 2 for 3 unknowns"):
        edgefit.solve([(1, x, 2 * x) for x in range(6)], [1, 3, 2, 5, 4, 6], solver=solver)


def test_unknowns_left_open_have_no_std_even_in_a_robust_fit():
    target = 1 + 5 * np.arange(20.0) + np.resize([0.01, -0.01, 0], 20)
    target[3] = 99
    solution = edgefit.solve([(1, x, 2 * x) for x in range(20)], target, robust=True)
    assert np.allclose(solution.x, [1, 1, 2], atol=0.01)
    assert np.isnan(solution.std).tolist() == [False, True, True]


def test_an_ill_conditioned_system_keeps_its_digits_or_is_refused():
    truth = [Fraction((-1) ** power, power + 1) for power in range(9)]
    xs = [Fraction(k, 8) for k in range(24, 64)]
    target = [float(sum(c * x**power for power, c in enumerate(truth))) for x in xs]
    design = np.vander(np.array(xs, float), 9, increasing=True)
    assert np.allclose(edgefit.solve(design, target).x, np.array(truth, float), rtol=1e-4)
    with pytest.raises(FitError, match="use qr or svd"):
        edgefit.solve(design, target, solver="normal")


@pytest.mark.parametrize("solver", ["gd", "sgd"])
def test_a_solver_that_runs_out_of_iterations_raises(solver, monkeypatch):
    monkeypatch.setitem(descent.METHODS, solver, descent.METHODS[solver]._replace(most_iterations=2))
    with pytest.raises(FitError, match=f"{solver} did not converge in 2 iterations"):
        edgefit.solve(np.vander(np.arange(9), 4), np.arange(9) % 3, solver=solver)


def test_sgd_follows_its_seed():
    first, again, other = (
        edgefit.solve(np.vander(np.arange(9), 2), np.arange(9) % 4, solver="sgd", seed=seed).x
        for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_a_basis_may_be_one_function():
    x = np.linspace(0, 3, 20)
    wave = edgefit.fit_basis(
        np.column_stack([x, np.sin(x + 1)]), lambda x: np.column_stack([np.sin(x), np.cos(x)])
    )
    assert np.allclose(wave.coefficients, [np.cos(1), np.sin(1)])
    assert wave(7.0) == pytest.approx(np.sin(8))


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_arx_identifies_a_filter(delay):
    u = np.random.default_rng(0).normal(size=200)
    y = signal.lfilter([0] * delay + [0.5, 0.25], [1, -1.5, 0.7], u)
    system = edgefit.fit_arx(u, y, 2, 2, delay=delay, weights=np.ones(200))
    assert np.allclose([system.a, system.b], [[-1.5, 0.7], [0.5, 0.25]])
    assert np.allclose(system.simulate(u), y)
    assert np.allclose(abs(system.poles), np.sqrt(0.7))


def test_arx_intervals_cover():
    random, truth, covered = np.random.default_rng(0), np.array([-0.8, 0.5]), []
    for _ in range(1000):
        u, noise = random.normal(size=(2, 100))
        y = signal.lfilter([0, 0.5], [1, -0.8], u) + signal.lfilter([0.1], [1, -0.8], noise)
        low, high = edgefit.fit_arx(u, y, 1, 1).confidence_intervals()
        covered.append((low <= truth) & (truth <= high))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_arx_needs_an_input_that_varies():
    with pytest.raises(FitError, match="input varies too little"):
        edgefit.fit_arx(np.ones(50), np.arange(50) % 7, 1, 2)
