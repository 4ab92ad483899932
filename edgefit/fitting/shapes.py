"""Lines, circles, ellipses and conics by perpendicular distances, on the solver that detection uses."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError
from edgefit.fitting import implicit, inputs
from edgefit.fitting.descent import CONVERGED
from edgefit.fitting.nonlinear import NONLINEAR_SOLVERS
from edgefit.fitting.polynomial import fit_vertical_line
from edgefit.fitting.robust import FitOptions, Options, fit_robustly
from edgefit.geometry.circle import Circle
from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.geometry.conic import Conic
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.estimate import SolverSummary
from edgefit.geometry.line import Line
from edgefit.geometry.quadratic import conic_matrix, distance_to_conic, nearest_line_pair, recentring
from edgefit.geometry.rows import shape_from_geometry
from edgefit.kernels import status
from edgefit.kernels.point_fit import GIVEN_START, LARGEST_SIZE, fit_points

_MODELS = ("a line", "a circle", "an ellipse", "a conic")  # by kind
_UNKNOWNS = (2, 3, 5, 5)
_MOST_STEPS = 500
_UNIT_WEIGHTS = np.empty(0)
_DEFAULTS = Options()

_FAILURES = {
    status.COINCIDENT: "all the points are at one place, so they do not determine {model}",
    status.STRAIGHT: "the points are collinear, so they do not determine {model}",
    status.UNDETERMINED: "the points do not determine {model}: many fit them equally well",
    status.NOT_CONVERGED: f"lm did not converge in {_MOST_STEPS} iterations",
    status.NOT_ELLIPSE: "the points lie on no ellipse: the best conic is a hyperbola, a parabola or a pair "
    "of lines; use fit_conic, or points from a longer arc",
    status.OUT_OF_RANGE: f"the points' extent must lie between {1 / LARGEST_SIZE:g} and {LARGEST_SIZE:g}",
}
_AT_CUSP = "a point where the two lines cross gives the cost a cusp"
_DOUBTFUL_ELLIPSE = 0.02  # std / major axis, above which a second start may find a better minimum
_SAME_MINIMUM = 1e-6  # relative difference in cost
_THINNEST_ELLIPSE = 2.5  # minor axis / rms. Noise about a line is fitted by a sliver with about 1.5.
_HYPERBOLA_ADVANTAGE = 2.0  # in cost, up to which an ellipse is as good an account of the points
_LINE_PAIR_EXCESS = 1.5  # in rms: the nearest pair is not quite the best one
_LINE_PAIR_POINTS = 1000
_FARTHEST_ORIGIN = 1000.0  # sizes. A conic's covariance loses the fourth power of this to rounding.


class _Task(NamedTuple):
    kind: int
    points: np.ndarray
    weights: np.ndarray | None
    options: Options


def _run(task: _Task, start_kind: int, curve: np.ndarray, most_steps: int) -> tuple[int, Any]:
    """The compiled fit's status and shape. After a failure, only the shape's summary may be of use."""
    kind, points, weights, _ = task
    table, inliers = np.empty((3, len(points))), np.empty(len(points), bool)
    own_points = table[:2].T
    own_points[:] = points
    geometry, covariance, costs = np.zeros(10), np.empty((6, 6)), np.empty(most_steps + 1)
    weight, resolution = _UNIT_WEIGHTS if weights is None else weights, inputs.resolution_of(points)
    ending, steps, rms = fit_points(
        kind, start_kind, table, weight, resolution, curve, inliers, geometry, covariance, costs
    )
    fields = {
        "rms": rms,
        "points": own_points,
        "residuals": table[2],
        "inliers": inliers,
        "dof": inputs.usable_count(len(points), weights) - _UNKNOWNS[kind],
        "summary": SolverSummary("lm", CONVERGED, costs[: steps + 1].copy()),
    }
    return ending, shape_from_geometry(kind, geometry, covariance, fields)


def _solve(task: _Task, start_kind: int) -> tuple[int, Any]:
    """As `_run`, from the algebraic fit of `start_kind`, with the chosen solver."""
    curve, (kind, _, weights, options) = np.empty(8), task
    if options.solver in (None, "lm"):
        return _run(task, start_kind, curve, _MOST_STEPS)
    ending, start = _run(task, start_kind, curve, 0)
    if math.isnan(start.rms):  # the points were refused
        return ending, start
    summary = implicit.improve(kind, curve, start.points, weights, str(options.solver), options.seed)
    ending, shape = _run(task, GIVEN_START, curve, 0)
    return status.FINE if ending == status.NOT_CONVERGED else ending, replace(shape, summary=summary)


def _solve_ellipse(task: _Task) -> tuple[int, Any]:
    """A noisy short arc has several minima, so a doubtful answer meets a rival that starts as a circle."""
    ending, first = _solve(task, ELLIPSE)
    if ending == status.FINE and not first.covariance[2, 2] > (_DOUBTFUL_ELLIPSE * first.semi_axes[0]) ** 2:
        return ending, first
    with suppress(FitError):
        second_ending, second = _solve(task, CIRCLE)
        share = 1 - _SAME_MINIMUM if ending == status.FINE else _HYPERBOLA_ADVANTAGE
        allowed = share * first.summary.cost_history[-1]
        if second_ending == status.FINE and second.summary.cost_history[-1] < allowed:
            return second_ending, second
    return ending, first


def _is_line_pair(conic: Conic) -> bool:
    """Whether the nearest pair of lines is about as near to the points as the conic is."""
    some = np.flatnonzero(conic.inliers)
    some = some[:: len(some) // _LINE_PAIR_POINTS + 1]
    centre, size = conic.points[some].mean(axis=0), inputs.extent_of(conic.points[some]) / 2
    local = recentring(centre - conic.origin) @ conic.coefficients * size ** np.array([2, 2, 2, 1, 1, 0])
    distances = distance_to_conic(
        nearest_line_pair(conic_matrix(local)), (conic.points[some] - centre) / size
    )
    return bool(size * np.linalg.norm(distances) <= _LINE_PAIR_EXCESS * np.linalg.norm(conic.residuals[some]))


def _fit_weighted(task: _Task) -> Any:
    kind, points, weights, _ = task
    inputs.check_count(inputs.usable_count(len(points), weights), _UNKNOWNS[kind], _MODELS[kind], weights)
    ending, shape = _solve_ellipse(task) if kind == ELLIPSE else _solve(task, kind)
    if ending == status.NOT_CONVERGED and kind == CONIC and _is_line_pair(shape):
        return replace(shape, summary=shape.summary._replace(stop_reason=_AT_CUSP))
    if ending != status.FINE:
        inputs.check_finite(points, "points")
        raise FitError(_FAILURES.get(ending, _FAILURES[status.OUT_OF_RANGE]).format(model=_MODELS[kind]))
    return shape


def _fit(kind: int, points: ArrayLike, given: FitOptions) -> Any:
    array, options = inputs.as_points(points, 2), Options(**given) if given else _DEFAULTS
    if options.solver is not None:
        hint = '; the linear solvers need residual="vertical"' if kind == LINE else ""
        inputs.check_choice(f"the solver of {_MODELS[kind]}", options.solver, NONLINEAR_SOLVERS, hint)
    weights = inputs.as_weights(options.weights, len(array))
    if not options.wants_robust or len(array) <= _UNKNOWNS[kind]:
        return _fit_weighted(_Task(kind, array, weights, options))
    inputs.check_finite(array, "points")
    return fit_robustly(
        lambda weights: _fit_weighted(_Task(kind, array, weights, options)),
        implicit.curve_sampler(kind, array),
        weights,
        inputs.rounding_of(array),
        options,
    )


def fit_line(points: ArrayLike, *, residual: str = "perpendicular", **options: Unpack[FitOptions]) -> Line:
    """The line nearest to the points, or with `residual="vertical"` the regression of y on x.

    >>> line = fit_line([(0, 1), (3, 4), (6, 5)], residual="vertical")
    >>> round(line.k, 4), round(line.b, 4)
    (0.6667, 1.3333)
    """
    if residual == "perpendicular":
        return _fit(LINE, points, options)
    inputs.check_choice("residual", residual, inputs.RESIDUALS)
    return fit_vertical_line(points, Options(**options))


def fit_circle(points: ArrayLike, **options: Unpack[FitOptions]) -> Circle:
    """The circle nearest to the points. It spans the arc that they cover.

    >>> round(fit_circle([(8, 1), (3, 6), (-2, 1), (3, -4)]).radius, 9)
    5.0
    """
    circle = _fit(CIRCLE, points, options)
    if circle.covariance[2, 2] > circle.radius**2:
        raise FitError("the points are collinear within their scatter, so they do not determine a circle")
    return circle


def fit_ellipse(points: ArrayLike, **options: Unpack[FitOptions]) -> Ellipse:
    """The ellipse nearest to the points. It spans the arc that they cover."""
    ellipse = _fit(ELLIPSE, points, options)
    if ellipse.semi_axes[1] < _THINNEST_ELLIPSE * ellipse.rms:
        raise FitError(
            "the points are collinear or fill an area, within their scatter: they outline no ellipse"
        )
    return ellipse


def fit_conic(points: ArrayLike, **options: Unpack[FitOptions]) -> Conic:
    """The conic nearest to the points, whose `kind` says which it is.

    >>> fit_conic([(x, x * x) for x in range(-3, 4)]).kind
    'parabola'
    """
    array = inputs.as_points(points, 2)
    inputs.check_finite(array, "points")
    if len(array) and abs(array[0].astype(float)).max() > _FARTHEST_ORIGIN * inputs.extent_of(array):
        origin = array[0].astype(float)
        conic = _fit(CONIC, array - origin, options)
        moved = {name: getattr(conic, name) + origin for name in ("start", "end", "points")}
        conic = replace(conic, origin=origin, **moved)
    else:
        conic = _fit(CONIC, array, options)
    return replace(conic, line_pair=True) if _is_line_pair(conic) else conic
