"""Sums over all the points, with or without weights.

They avoid BLAS, which would wake its threads for a long dot product and wait milliseconds for a busy core.
"""

import numpy as np


def sum_of_squares(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    if weights is None:
        return float(np.einsum("i,i", values, values))
    return float(np.einsum("i,i,i", values, values, weights))


def mean(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Along the first axis."""
    if weights is None:
        return values.sum(axis=0) / len(values)
    return np.einsum("i...,i", values, weights) / weights.sum()
