"""Regressions of y on powers of x, the straight line among them."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError, OptionError
from edgefit.fitting import inputs
from edgefit.fitting.consensus import regression_sampler
from edgefit.fitting.regression import regress, statistics_of
from edgefit.fitting.robust import FitOptions, Options, fit_robustly
from edgefit.geometry.line import Line
from edgefit.geometry.polynomial import Polynomial, centred_basis
from edgefit.geometry.shape import axes

_LARGEST_DESIGN = 1_000_000_000  # points · terms, which is 8 GB
_MOST_TERMS = 2_000


def _domain(x: np.ndarray) -> np.ndarray:
    """The span of x, or any span from there if x is the same throughout."""
    low, high = float(x.min()), float(x.max())
    return np.array([low, high if high - low > inputs.ROUNDING * abs(low) else low + max(abs(low), 1)])


def _fit(points: ArrayLike, degree: int, angle_deg: float, options: Options, model: str) -> Polynomial:
    given = inputs.as_points(points, 2)
    array, weights, terms = (
        inputs.finite_copy(given),
        inputs.as_weights(options.weights, len(given)),
        degree + 1,
    )
    x, y = axes(angle_deg) @ array.T if angle_deg else array.T
    inputs.check_count(inputs.usable_count(len(x), weights), terms, model, weights)
    if terms > _MOST_TERMS or len(x) * terms > _LARGEST_DESIGN:
        limits = f"{_MOST_TERMS:,} terms and {_LARGEST_DESIGN:,} points · terms"
        raise FitError(f"{model} on {len(x):,} points is past the limits of {limits}")
    why = "x is the same at every point" if degree == 1 else f"it needs {terms} clearly different values of x"

    def fit(weights: np.ndarray | None) -> Polynomial:
        inputs.check_count(inputs.usable_count(len(x), weights), terms, model, weights)
        domain = _domain(x if weights is None else x[weights > 0])
        plain = Options(weights=weights, solver=options.solver, seed=options.seed)
        solution = regress(centred_basis(x, domain, degree), y, plain, model, why)
        curve = {"series": solution.x, "domain": domain, "angle_deg": angle_deg, "points": array}
        return Polynomial.unchecked(statistics_of(solution) | curve | {"covariance": solution.covariance})

    if not options.wants_robust:
        return fit(weights)
    middle_half = np.sort(x)[len(x) // 4 : len(x) - len(x) // 4]  # which a wild x does not stretch
    sampler = regression_sampler(centred_basis(x, _domain(middle_half), degree), y, x)
    return fit_robustly(fit, sampler, weights, inputs.rounding_of(given[:, 1]), options)


def fit_polynomial(
    points: ArrayLike, degree: int = 2, *, angle_deg: float = 0.0, **options: Unpack[FitOptions]
) -> Polynomial:
    """The regression of y on powers of x, in a frame turned by `angle_deg`. The result is callable on x.

    >>> fit_polynomial([(0, 1), (4, 5), (10, -4)], degree=2).coefficients.round(9)
    array([ 1.  ,  2.  , -0.25])
    """
    inputs.check_whole("degree", degree)
    if not math.isfinite(angle_deg):
        raise OptionError(f"angle_deg must be a finite number, not {angle_deg}")
    return _fit(points, degree, float(angle_deg), Options(**options), f"a polynomial of degree {degree}")


def fit_vertical_line(points: ArrayLike, options: Options) -> Line:
    """The regression of y on x."""
    polynomial = _fit(points, 1, 0.0, options, "a line of y on x")
    (middle, half_rise), (low, high) = polynomial.series.tolist(), polynomial.domain.tolist()
    half_run = (high - low) / 2
    cos = half_run / math.hypot(half_run, half_rise)
    to_offset_and_angle = np.array([-cos, math.degrees(cos**2 / half_run)])
    line = {
        "start": np.array([low, middle - half_rise]),
        "end": np.array([high, middle + half_rise]),
        "covariance": polynomial.covariance * to_offset_and_angle * to_offset_and_angle[:, None],
        "points": polynomial.points,
    }
    return Line.unchecked(statistics_of(polynomial) | line)
