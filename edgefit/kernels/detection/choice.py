"""Which shape a set of edge points is: the simplest one, unless another is clearly better."""

import math
from typing import NamedTuple

from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import inline, inner
from edgefit.kernels.moments import Implicit, Moments, algebraic_circle, algebraic_conic, algebraic_line

# Errors are mean squared distances, px². A richer model must divide the error by this.
CLEAR_GAIN = 2.5
# Neighbouring peaks share their noise over about 3.3 px, and chance explains up to 14 such samples' worth.
CHANCE_POINTS = 46.0
STRAIGHT_RMS = 0.15  # px; a bow of half a pixel, which no viewer calls an arc
STRAIGHT_SHARE = 0.0015  # rms over length; a bend of 2 degrees, as an ordinary lens gives a straight edge
ROUND_RMS = 0.05  # px; what the peaks' own bias adds
ROUND_SHARE = 0.002  # rms over radius; a stamped part is this far out of round and still called a circle
MIN_CONIC_TURN = math.radians(35)  # flatter points leave the five parameters of a conic free
PARABOLA_SIZES = 15.0  # rms radii of the points


class Choice(NamedTuple):
    kind: int
    curve: Implicit
    error: float


@inline
def _is_ellipse(curve: Implicit, size_square: float) -> bool:
    """False also for an ellipse whose centre is so far off that the points show only a parabola."""
    a, b, c, d, e = curve.a, curve.b, curve.c, curve.d, curve.e
    determinant = 4 * a * c - b * b
    centre_square = (b * e - 2 * c * d) ** 2 + (b * d - 2 * a * e) ** 2  # times determinant²
    return determinant > 0 and centre_square < PARABOLA_SIZES**2 * size_square * determinant**2


@inner
def simplest_shape(moments: Moments, jitter_square: float, turn: float) -> Choice:
    """`jitter_square` is what noise alone gives as error; `turn` is how far the edge turns, radians."""
    size_square = moments.xx + moments.yy
    length_square = 12 * size_square
    chance = CHANCE_POINTS * jitter_square / moments.size
    line, line_error = algebraic_line(moments)
    line_excess = line_error - 0.18**2 - max(min(0.005**2 * length_square, 0.6**2), 0.0015**2 * length_square)
    if line_excess < 0:
        return Choice(LINE, line, line_error)
    circle, circle_error = algebraic_circle(moments)
    if not line_excess > 2.5 * circle_error + chance and (turn < math.pi / 2 or line_error < 1):
        return Choice(LINE, line, line_error)
    if line_error < 0.3**2 and circle_error > 2 * jitter_square + 0.06**2 and turn < 1:
        return Choice(LINE, line, line_error)
    circle_excess = circle_error - ROUND_RMS**2 - ROUND_SHARE**2 * size_square - chance
    if turn > MIN_CONIC_TURN and circle_excess > 0:
        conic, conic_error = algebraic_conic(moments)
        if circle_excess > CLEAR_GAIN * conic_error:
            return Choice(ELLIPSE if _is_ellipse(conic, size_square) else CONIC, conic, conic_error)
    return Choice(CIRCLE, circle, circle_error)


@inline
def peak_bias(spread: float) -> float:
    """The rms, px, by which noise-free peaks stray from the best curve through them."""
    return 0.03 + 0.015 * spread * spread
