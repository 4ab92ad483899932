"""The algebra of Q = Ax² + Bxy + Cy² + Dx + Ey + F, whose zeros are a conic."""

import numpy as np

_MOST_NEWTON_STEPS = 100  # a step at worst halves the way to the root, and a float has 53 bits


def conic_matrix(coefficients: np.ndarray) -> np.ndarray:
    """The symmetric M with Q = (x, y, 1) M (x, y, 1)ᵀ."""
    a, b, c, d, e, f = coefficients
    return np.array([[a, b / 2, d / 2], [b / 2, c, e / 2], [d / 2, e / 2, f]])


def monomials(points: np.ndarray) -> np.ndarray:
    """(N, 6): what A to F multiply at each point."""
    x, y = points.T
    return np.array([x * x, x * y, y * y, x, y, np.ones(len(x))]).T


def recentring(origin: np.ndarray) -> np.ndarray:
    """The (6, 6) map from coefficients to those of the same conic in coordinates relative to `origin`."""
    x, y = origin
    matrix = np.eye(6)
    matrix[3:5, :3] = [[2 * x, y, 0], [0, x, 2 * y]]
    matrix[5, :5] = x * x, x * y, y * y, x, y
    return matrix


def nearest_line_pair(matrix: np.ndarray) -> np.ndarray:
    """The nearest singular matrix, for coordinates in which the points are centred and of unit size."""
    values, vectors = np.linalg.eigh(matrix)
    values[abs(values).argmin()] = 0
    return vectors * values @ vectors.T


def distance_to_conic(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The exact distance from each point to the conic, with the sign of Q.

    On the principal axes Q(point + δ) = q + Σ 2gδ + λδ². The least |δ|² with Q = 0 is the peak of the concave
    Lagrange dual  tq - Σ (tg)² / (1 + tλ)  over the t that keep every 1 + tλ positive.
    """
    curvatures, principal_axes = np.linalg.eigh(matrix[:2, :2])
    half_gradient = points @ matrix[:2, :2] + matrix[2, :2]
    value = np.sum((half_gradient + matrix[2, :2]) * points, axis=1) + matrix[2, 2]
    # Turn Q over where it is negative, so that the peak lies at t >= 0.
    sign, value = np.sign(value), abs(value)
    curvatures = np.outer(curvatures, sign)
    squares = (half_gradient @ principal_axes).T ** 2
    with np.errstate(all="ignore"):  # t has no upper bound where Q bends one way only
        low, high = np.zeros(len(points)), (1 - 1e-15) / abs(np.minimum(curvatures.min(axis=0), 0))
        t = low
        for _ in range(_MOST_NEWTON_STEPS):
            shrink = 1 / (1 + t * curvatures)
            slope = value - t * np.sum(squares * shrink * (1 + shrink), axis=0)
            low, high = np.where(slope > 0, t, low), np.where(slope > 0, high, t)
            newton = t + slope / (2 * np.sum(squares * shrink**3, axis=0))
            t, before = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2), t
            if not np.any(abs(t - before) > 1e-14 * t):
                break
        return sign * np.sqrt(t * value - t * t * np.sum(squares / (1 + t * curvatures), axis=0))
