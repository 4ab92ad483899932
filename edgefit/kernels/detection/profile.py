"""The grey values across a blurred edge, as a function of position."""

import math

import numpy as np

from edgefit.kernels.compiler import inline
from edgefit.kernels.lanes import (
    Lanes,
    larger,
    repeated,
    root,
    smaller,
    where,
)

Z_LIMIT = 3.8  # standard deviations; the step is complete to 1e-4 there


def _step_polynomial(terms: int = 8) -> np.ndarray:
    """P, highest power first, with z·P(z²) = Φ(z) - 1/2 to 1e-4. Unlike erf, a polynomial vectorises."""
    z = Z_LIMIT * np.cos(np.linspace(0, math.pi / 2, 48))
    powers = z[:, None] ** np.arange(2 * terms - 1, 0, -2)
    scale = powers[0]
    return np.linalg.lstsq(powers / scale, [0.5 * math.erf(v / math.sqrt(2)) for v in z])[0] / scale


_STEP = tuple(_step_polynomial().astype(np.float32))


@inline
def step_and_slope(z: Lanes) -> tuple[Lanes, Lanes]:
    """Φ(z) - 1/2 and its derivative."""
    inside = abs(z) < Z_LIMIT
    z = smaller(larger(z, -Z_LIMIT), Z_LIMIT)
    square = z * z
    value = derivative = repeated(0)
    for power in range(len(_STEP)):
        derivative = derivative * square + value
        value = value * square + _STEP[power]
    return z * value, where(inside, value + 2 * square * derivative, 0)


@inline
def depth_in_blurs(along: Lanes, cosine: Lanes, curvature: Lanes, blur: float) -> tuple[Lanes, Lanes]:
    """A point's distance from the edge and the pull of curvature, in blurs: its grey value is Φ of their sum.

    The point lies `along` px from the edge on a line whose `cosine` with the normal is given.
    Blur pulls a curved edge towards its centre by blur²·curvature / 2. The further terms are a
    fit to the exact blurred disc (Marcum's Q), good to 0.2% down to a radius of two blurs.
    """
    power = along * (2 * cosine + curvature * along)
    inverse = 1 / (1 + root(abs(1 + curvature * power)))
    distance = power * inverse
    inwards, tightness = curvature * distance * inverse, blur * curvature
    pull = tightness * inverse * (1 + 0.8 * inwards * inwards + 0.17 * tightness * tightness)
    return distance * (1 / blur), pull
