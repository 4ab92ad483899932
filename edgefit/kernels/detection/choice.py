"""Which shape a set of edge points is: the simplest one, unless another is clearly better.

Errors are mean squared distances, px². The size of points is their rms distance from their centroid.
"""

import math
from typing import NamedTuple

from edgefit.geometry.columns import CIRCLE, CONIC, ELLIPSE, LINE
from edgefit.kernels.compiler import inline, inner
from edgefit.kernels.moments import Implicit, Moments, algebraic_circle, algebraic_conic, algebraic_line

CLEAR_GAIN = 2.5  # a richer model must divide the error by this
# Neighbouring peaks share their noise over about 3.3 px, and chance explains up to 14 such samples' worth.
CHANCE_POINTS = 46.0
STRAIGHT_RMS = 0.18  # px; a bow of 0.6 px, which no viewer calls an arc
# Rms over length. A lens bends a short edge by up to 8 degrees within 0.6 px, and a long one by 2 degrees.
SHORT_BEND_SHARE, SHORT_BEND_RMS, LONG_BEND_SHARE = 0.005, 0.6, 0.0015
EXACT_RMS, EXACT_BOW_RMS = 0.04, 0.3  # px; an edge that follows an arc this exactly is one from a bow of 1 px
ROUND_RMS = 0.05  # px; what the peaks' own bias adds
ROUND_SHARE = 0.002  # rms over radius; a stamped part is this far out of round and still called a circle
MIN_CONIC_TURN = math.radians(35)  # flatter points leave the five parameters of a conic free
PARABOLA_SIZES = 15.0  # an ellipse whose centre is further off than this shows only a parabola


class Choice(NamedTuple):
    kind: int
    curve: Implicit
    error: float


@inline
def _is_ellipse(curve: Implicit, size_square: float) -> bool:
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
    bend = max(
        min(SHORT_BEND_SHARE**2 * length_square, SHORT_BEND_RMS**2), LONG_BEND_SHARE**2 * length_square
    )
    line, line_error = algebraic_line(moments)
    line_excess = line_error - STRAIGHT_RMS**2 - bend
    if line_excess < 0 and line_error < EXACT_BOW_RMS**2:
        return Choice(LINE, line, line_error)
    circle, circle_error = algebraic_circle(moments)
    if circle_error < EXACT_RMS**2:
        line_excess = max(line_excess, line_error - EXACT_BOW_RMS**2)
    goes_round = turn > math.pi / 2 and line_error > 1  # as a long ellipse does, which no circle fits
    if not (line_excess > CLEAR_GAIN * circle_error + chance or goes_round):
        return Choice(LINE, line, line_error)
    circle_excess = circle_error - ROUND_RMS**2 - ROUND_SHARE**2 * size_square - chance
    if turn > MIN_CONIC_TURN and circle_excess > 0:
        conic, conic_error = algebraic_conic(moments)
        if circle_excess > CLEAR_GAIN * conic_error:
            return Choice(ELLIPSE if _is_ellipse(conic, size_square) else CONIC, conic, conic_error)
    return Choice(CIRCLE, circle, circle_error)


@inline
def peak_bias(spread: float) -> float:
    """The rms, px, by which noise-free peaks stray from the best curve through them; measured on ellipses."""
    return 0.03 + 0.015 * spread * spread
