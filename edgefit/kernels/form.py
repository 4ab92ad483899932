"""Form errors: removing noise from a profile, and the narrowest zone that holds it."""

import math

import numpy as np

from edgefit.kernels.compiler import Array, kernel, stack

# Half the width of a mean's confidence interval, in its standard deviations. Two such intervals
# part by chance less than once in 10,000 points.
_CONFIDENCE = 3.0
_MOST_PIVOTS = 200  # about ten are needed; the limit only ends a cycle among tied points


@kernel
def denoise(profile: Array, noise: float, sums: Array, smooth: Array, std: Array) -> None:
    """Average each value over the widest window that agrees with all narrower ones (Lepski's rule).

    A burr stands out from the noise, so its window stays narrow and it keeps its height.
    """
    count = len(profile)
    sums[0] = 0.0
    for i in range(count):
        sums[i + 1] = sums[i] + profile[i]
    for i in range(count):
        low, high, reach = -math.inf, math.inf, 0
        while reach < count:
            first, last = max(i - reach, 0), min(i + reach + 1, count)
            mean, spread = (sums[last] - sums[first]) / (last - first), noise / math.sqrt(last - first)
            low, high = max(low, mean - _CONFIDENCE * spread), min(high, mean + _CONFIDENCE * spread)
            if low > high:
                break
            smooth[i], std[i] = min(max(mean, low), high), spread
            reach = 2 * reach + 1


@kernel
def minimax(basis: Array, values: Array, inverse: Array, costs: Array, solution: Array) -> None:
    """Minimise h = max |values - basis @ x| by the simplex method on the dual; `solution` gets (x, h).

    The dual weighs signed points, as columns (±basis[i], 1) with costs ±values[i], so that they sum to
    (0, ..., 0, 1). `inverse` inverts a first set of such columns; its last column holds their weights.
    """
    size = len(costs)
    last = size - 1
    column = stack(4, np.float64)
    for _ in range(_MOST_PIVOTS):
        for j in range(size):
            solution[j] = 0.0
            for k in range(size):
                solution[j] += costs[k] * inverse[k, j]
        worst, deviation = 0, 0.0
        for i in range(len(values)):
            residual = values[i]
            for j in range(last):
                residual -= basis[i, j] * solution[j]
            if abs(residual) > abs(deviation):
                worst, deviation = i, residual
        if abs(deviation) <= solution[last] * (1 + 1e-9):
            return
        sign = math.copysign(1.0, deviation)
        leaving, least = -1, math.inf
        for k in range(size):
            column[k] = inverse[k, last]
            for j in range(last):
                column[k] += inverse[k, j] * sign * basis[worst, j]
            if column[k] > 1e-9 and inverse[k, last] / column[k] < least:
                leaving, least = k, inverse[k, last] / column[k]
        if leaving < 0:
            return
        costs[leaving] = sign * values[worst]
        for j in range(size):
            inverse[leaving, j] /= column[leaving]
            for k in range(size):
                if k != leaving:
                    inverse[k, j] -= column[k] * inverse[leaving, j]
