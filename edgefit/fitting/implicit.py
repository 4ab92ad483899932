"""The compiled models' coefficients in NumPy, for consensus and for the solvers that run in Python."""

import numpy as np

from edgefit.fitting.consensus import Sampler, null_vectors
from edgefit.fitting.descent import Rows
from edgefit.fitting.nonlinear import minimise
from edgefit.geometry.columns import CIRCLE, LINE
from edgefit.geometry.estimate import SolverSummary
from edgefit.geometry.quadratic import monomials
from edgefit.kernels.models import FOOT_U, FOOT_V, INVERSE_SLOPE
from edgefit.kernels.point_fit import project_points

_EVERY_COEFFICIENT = np.eye(6)
# The rows span the coefficients A to F that a kind can have.
_SPANS = {LINE: _EVERY_COEFFICIENT[3:], CIRCLE: np.vstack([[1, 0, 1, 0, 0, 0], _EVERY_COEFFICIENT[3:]])}


def curve_sampler(kind: int, points: np.ndarray) -> Sampler:
    """Curves through samples, and the first-order distances Q / |∇Q| from them."""
    span = _SPANS.get(kind, _EVERY_COEFFICIENT)

    def residuals_of(samples: np.ndarray, rows: Rows) -> np.ndarray:
        origin = points[samples[0, 0]].astype(float)
        terms = monomials((points[samples] - origin).reshape(-1, 2)) @ span.T
        curves = null_vectors(terms.reshape(*samples.shape, -1)) @ span
        terms = monomials(np.subtract(points[rows], origin, order="F")).T
        slope_x, slope_y = (curves[:, [0, 1, 3]] * (2, 1, 1), curves[:, [1, 2, 4]] * (1, 2, 1)) @ terms[3:]
        return curves @ terms / np.sqrt(slope_x**2 + slope_y**2)

    return Sampler(len(span) - 1, residuals_of, (points,))


def distances_and_jacobian(kind: int, curve: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Signed distances from `curve` (A to F, then their origin), and the derivatives by A to F."""
    distances, feet = np.empty(len(points)), np.empty((3, len(points)))
    project_points(kind, curve, points[:, 0].copy(), points[:, 1].copy(), distances, feet)
    return distances, monomials(feet[[FOOT_U, FOOT_V]].T) * feet[INVERSE_SLOPE, :, None]


def improve(
    kind: int, curve: np.ndarray, points: np.ndarray, weights: np.ndarray | None, solver: str, seed: int
) -> SolverSummary:
    """Move `curve` to the least-squares answer, in place."""
    roots = np.ones(len(points)) if weights is None else np.sqrt(weights)
    size = np.sqrt(np.average(np.sum((points - curve[6:]) ** 2, axis=1), weights=weights))
    # A multiple of Q is the same curve, so the largest coefficient stays as it is.
    span = _SPANS.get(kind, _EVERY_COEFFICIENT)
    free = np.delete(span, abs(span @ (curve[:6] * (size, size, size, 1, 1, 0))).argmax(), axis=0)

    def evaluate(change: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        moved = np.append(curve[:6] + change @ free, curve[6:])
        distances, jacobian = distances_and_jacobian(kind, moved, points[rows])
        return roots[rows] * distances, roots[rows, None] * jacobian @ free.T

    change, summary = minimise(evaluate, np.zeros(len(free)), size * np.linalg.norm(roots), solver, seed)
    curve[:6] += change @ free
    return summary
