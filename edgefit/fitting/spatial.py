"""Planes, lines and circles in space."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FitError
from edgefit.fitting import inputs
from edgefit.fitting.consensus import Sampler
from edgefit.fitting.descent import ALL_ROWS, Rows
from edgefit.fitting.linear import DIRECT, triangle
from edgefit.fitting.nonlinear import NONLINEAR_SOLVERS, inverse_root, minimise
from edgefit.fitting.regression import regress, statistics_of
from edgefit.fitting.robust import FitOptions, Fitted, Options, fit_robustly
from edgefit.fitting.shapes import fit_circle
from edgefit.fitting.sums import mean, sum_of_squares
from edgefit.geometry.estimate import SolverSummary
from edgefit.geometry.spatial import Circle3D, Line3D, Plane


class _Cloud(NamedTuple):
    """Weighted points with their principal axes."""

    points: np.ndarray
    weights: np.ndarray | None
    centroid: np.ndarray
    axes: np.ndarray  # as rows, from the longest to the shortest
    spreads: np.ndarray  # the root of the weighted sum of squares along each
    rounding: float  # of a spread
    total_weight: float

    def fields(self, distances: np.ndarray, freedoms: int, unknowns: int) -> tuple[dict[str, Any], float]:
        """What every result has, and the variance at unit weight. A point is off in `freedoms` directions."""
        inliers = np.ones(len(distances), bool) if self.weights is None else self.weights > 0
        cost = sum_of_squares(distances, self.weights)
        count = int(np.count_nonzero(inliers))
        dof = freedoms * count - unknowns
        fields = {
            "points": self.points,
            "residuals": distances,
            "inliers": inliers,
            "rms": math.sqrt(sum_of_squares(distances, inliers) / count),
            "dof": dof,
            "summary": SolverSummary("svd", DIRECT, np.array([cost])),
        }
        return fields, cost / dof if dof else math.nan

    def tilt_variance(self, long: Any, short: Any) -> np.ndarray:
        """Of the turn of one principal axis towards another, at unit variance."""
        return (self.spreads[long] / (self.spreads[long] ** 2 - self.spreads[short] ** 2)) ** 2


def _cloud(
    points: np.ndarray, weights: np.ndarray | None, resolution: float, needed: int, model: str
) -> _Cloud:
    """Checks that the points span `needed` - 1 dimensions."""
    inputs.check_count(inputs.usable_count(len(points), weights), needed, model, weights)
    centroid, total = mean(points, weights), len(points) if weights is None else weights.sum()
    centred = points - centroid
    _, spreads, axes = np.linalg.svd(triangle(centred[:, :2], centred[:, 2], weights))
    axes *= np.sign(axes[range(3), abs(axes).argmax(axis=1), None])  # the largest component is positive
    rounding = 2 * resolution * (math.sqrt(total) * math.hypot(*centroid) + spreads[0])
    if spreads[needed - 2] <= rounding:
        layout = "are all at one place" if spreads[0] <= rounding else "are collinear"
        raise FitError(f"the points {layout}, so they do not determine {model}")
    return _Cloud(points, weights, centroid, axes, spreads, rounding, float(total))


def _point_and_vector_covariance(of_point: np.ndarray, of_vector: np.ndarray) -> np.ndarray:
    covariance = np.zeros((6, 6))
    covariance[:3, :3], covariance[3:, 3:] = of_point, of_vector
    return covariance


def _plane(cloud: _Cloud) -> Plane:
    if cloud.spreads[1] - cloud.spreads[2] <= cloud.rounding:
        raise FitError("the points do not determine a plane: many fit them equally well")
    normal, within = cloud.axes[2], cloud.axes[:2]
    fields, variance = cloud.fields((cloud.points - cloud.centroid) @ normal, 1, 3)
    tilts = within.T * cloud.tilt_variance([0, 1], 2) @ within
    covariance = variance * _point_and_vector_covariance(np.outer(normal, normal) / cloud.total_weight, tilts)
    return Plane(point=cloud.centroid, normal=normal, covariance=covariance, **fields)


def _line(cloud: _Cloud) -> Line3D:
    if cloud.spreads[0] - cloud.spreads[1] <= cloud.rounding:
        raise FitError("the points do not determine a line: many fit them equally well")
    across = cloud.axes[1:]
    fields, variance = cloud.fields(np.linalg.norm(across @ (cloud.points - cloud.centroid).T, axis=0), 2, 4)
    tilts = across.T * cloud.tilt_variance(0, [1, 2]) @ across
    covariance = variance * _point_and_vector_covariance(across.T @ across / cloud.total_weight, tilts)
    return Line3D(point=cloud.centroid, direction=cloud.axes[0], covariance=covariance, **fields)


def _tilted(tilt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit normal along (tilt, 1), and its derivatives by the tilt."""
    length = math.hypot(*tilt, 1)
    normal = np.append(tilt, 1) / length
    return normal, (np.eye(3) - np.outer(normal, normal))[:, :2] / length


def circle_offsets(points: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (centre, tilt, radius): the points' heights, then their radial offsets; and the Jacobian."""
    normal, per_tilt = _tilted(parameters[3:5])
    offsets = points.T - parameters[:3, None]
    heights = normal @ offsets
    outward = offsets - normal[:, None] * heights
    radii = np.linalg.norm(outward, axis=0)
    outward /= radii + 1e-300
    jacobian = np.empty((6, 2, len(points)))
    jacobian[:3, 0], jacobian[3:5, 0], jacobian[5, 0] = -normal[:, None], per_tilt.T @ offsets, 0
    jacobian[:3, 1], jacobian[3:5, 1], jacobian[5, 1] = -outward, -heights * (per_tilt.T @ outward), -1
    return np.append(heights, radii - parameters[5]), jacobian.reshape(6, -1).T


def _circle(cloud: _Cloud, solver: str, seed: int) -> Circle3D:
    """In the frame of the principal axes, from the circle of the points' shadows on their plane."""
    local = (cloud.axes @ (cloud.points - cloud.centroid).T).T
    flat = fit_circle(local[:, :2], weights=cloud.weights)
    roots = np.tile(np.ones(len(local)) if cloud.weights is None else np.sqrt(cloud.weights), 2)

    def evaluate(parameters: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        offsets, jacobian = circle_offsets(local, parameters)
        return (roots * offsets)[rows], (roots[:, None] * jacobian)[rows]

    magnitude = flat.radius * math.sqrt(cloud.total_weight)
    parameters, summary = minimise(
        evaluate, np.array([*flat.center, 0, 0, 0, flat.radius]), magnitude, solver, seed
    )
    normal, per_tilt = _tilted(parameters[3:5])
    to_result = np.zeros((7, 6))
    to_result[:3, :3], to_result[3:6, 3:5], to_result[6, 5] = cloud.axes.T, cloud.axes.T @ per_tilt, 1
    root = to_result @ inverse_root(evaluate(parameters, ALL_ROWS)[1])
    fields, variance = cloud.fields(
        np.linalg.norm(circle_offsets(local, parameters)[0].reshape(2, -1), axis=0), 2, 6
    )
    fields["summary"] = summary
    return Circle3D(
        center=cloud.centroid + parameters[:3] @ cloud.axes,
        normal=normal @ cloud.axes,
        radius=float(parameters[5]),
        covariance=variance * root @ root.T,
        **fields,
    )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


# Each of these takes (trials, size, 3) samples and (trials, N, 3) points, both from a sample's first point.


def _from_planes(samples: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.einsum("tnk,tk->tn", points, _unit(np.cross(samples[:, 1], samples[:, 2])))


def _from_lines(samples: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.cross(points, _unit(samples[:, 1:])), axis=-1)


def _from_circles(samples: np.ndarray, points: np.ndarray) -> np.ndarray:
    a, b = samples[:, 1:2], samples[:, 2:]
    normal, (aa, bb) = np.cross(a, b), (np.sum(side**2, axis=-1, keepdims=True) for side in (a, b))
    centre = np.cross(aa * b - bb * a, normal) / (2 * np.sum(normal**2, axis=-1, keepdims=True))
    radii = np.linalg.norm(np.cross(points - centre, _unit(normal)), axis=-1)
    return np.hypot(_from_planes(samples, points), radii - np.linalg.norm(centre, axis=-1))


def _fit(
    points: ArrayLike,
    options: Options,
    model: str,
    size: int,
    fit_cloud: Callable[[_Cloud], Fitted],
    distances_from: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Fitted:
    given = inputs.as_points(points, 3)
    array, weights = inputs.finite_copy(given), inputs.as_weights(options.weights, len(given))

    def fit(weights: np.ndarray | None) -> Fitted:
        return fit_cloud(_cloud(array, weights, inputs.resolution_of(given), size, model))

    def residuals_of(samples: np.ndarray, rows: Rows) -> np.ndarray:
        return distances_from(array[samples] - array[samples[:, :1]], array[rows] - array[samples[:, :1]])

    if not options.wants_robust or len(array) <= size:
        return fit(weights)
    return fit_robustly(
        fit, Sampler(size, residuals_of, (array,)), weights, inputs.rounding_of(given), options
    )


def _vertical_plane(points: ArrayLike, options: Options) -> Plane:
    """The regression of z on x and y."""
    array = inputs.finite_copy(inputs.as_points(points, 3))
    inputs.check_count(len(array), 3, "a plane", None)
    middle = array[:, :2].mean(axis=0)
    design = np.column_stack([np.ones(len(array)), array[:, :2] - middle])
    solution = regress(design, array[:, 2], options, "z as a plane over x and y", "(x, y) are collinear")
    normal, per_tilt = _tilted(-solution.x[1:])
    to_result = np.zeros((6, 3))
    to_result[2, 0], to_result[3:, 1:] = 1, -per_tilt
    covariance, point = to_result @ solution.covariance @ to_result.T, np.append(middle, solution.x[0])
    return Plane(point=point, normal=normal, covariance=covariance, points=array, **statistics_of(solution))


def fit_plane(points: ArrayLike, *, residual: str = "perpendicular", **options: Unpack[FitOptions]) -> Plane:
    """The plane nearest to (N, 3) points, or with `residual="vertical"` the regression of z on x and y.

    >>> fit_plane([(0, 0, 1), (1, 0, 3), (0, 1, 4), (1, 1, 6)]).coefficients.round(9)
    array([1., 2., 3.])
    """
    inputs.check_choice("residual", residual, inputs.RESIDUALS)
    chosen = Options(**options)
    if residual == "vertical":
        return _vertical_plane(points, chosen)
    hint = '; the other linear solvers need residual="vertical"'
    inputs.check_choice("the solver of a plane", chosen.solver or "svd", ["svd"], hint)
    return _fit(points, chosen, "a plane", 3, _plane, _from_planes)


def fit_line3d(points: ArrayLike, **options: Unpack[FitOptions]) -> Line3D:
    """The line nearest to (N, 3) points. Its residuals are distances, without a sign."""
    chosen = Options(**options)
    inputs.check_choice("the solver of a line in space", chosen.solver or "svd", ["svd"])
    return _fit(points, chosen, "a line", 2, _line, _from_lines)


def fit_circle3d(points: ArrayLike, **options: Unpack[FitOptions]) -> Circle3D:
    """The circle nearest to (N, 3) points. Its residuals are distances in space, without a sign."""
    chosen = Options(**options)
    solver = chosen.solver or "lm"
    inputs.check_choice("the solver of a circle", solver, NONLINEAR_SOLVERS)
    return _fit(
        points, chosen, "a circle", 3, partial(_circle, solver=solver, seed=chosen.seed), _from_circles
    )
