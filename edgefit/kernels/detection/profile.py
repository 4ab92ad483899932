"""The grey values across a blurred edge, as a function of position."""

import math

import numpy as np

from edgefit.kernels.compiler import inline

f32 = np.float32

Z_LIMIT = 3.8  # standard deviations; the step is complete to 1e-4 there


def _step_polynomial(terms: int = 8) -> np.ndarray:
    """P, highest power first, with z·P(z²) = Φ(z) - 1/2 to 1e-4. Unlike erf, a polynomial vectorises."""
    z = Z_LIMIT * np.cos(np.linspace(0, math.pi / 2, 48))
    powers = z[:, None] ** np.arange(2 * terms - 1, 0, -2)
    scale = powers[0]
    return np.linalg.lstsq(powers / scale, [0.5 * math.erf(v / math.sqrt(2)) for v in z])[0] / scale


_STEP = tuple(_step_polynomial().astype(f32))


@inline
def step_and_slope(z: np.float32) -> tuple[np.float32, np.float32]:
    """Φ(z) - 1/2 and its derivative."""
    inside = abs(z) < f32(Z_LIMIT)
    z = z if inside else math.copysign(f32(Z_LIMIT), z)
    square = z * z
    value = derivative = f32(0)
    for power in range(len(_STEP)):
        derivative = derivative * square + value
        value = value * square + _STEP[power]
    return z * value, value + f32(2) * square * derivative if inside else f32(0)


@inline
def depth_in_blurs(
    along: np.float32, cosine: np.float32, curvature: np.float32, blur: np.float32
) -> tuple[np.float32, np.float32]:
    """A point's distance from the edge and the pull of curvature, in blurs: its grey value is Φ of their sum.

    The point lies `along` px from the edge on a line whose `cosine` with the normal is given.
    Blur pulls a curved edge towards its centre by blur²·curvature / 2. The further terms are a
    fit to the exact blurred disc (Marcum's Q), good to 0.2% down to a radius of two blurs.
    """
    power = along * (f32(2) * cosine + curvature * along)
    inverse = f32(1) / (f32(1) + math.sqrt(abs(f32(1) + curvature * power)))
    distance = power * inverse
    inwards, tightness = curvature * distance * inverse, blur * curvature
    pull = tightness * inverse * (f32(1) + f32(0.8) * inwards * inwards + f32(0.17) * tightness * tightness)
    return distance / blur, pull
