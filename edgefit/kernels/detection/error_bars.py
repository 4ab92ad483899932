"""What the covariance of a least-squares fit to an edge leaves out."""

from edgefit.geometry.columns import CIRCLE, ELLIPSE, LINE
from edgefit.kernels.compiler import (
    Array,
    Record,
    inline,
    inner,
)

MODEL_ERROR = 0.001  # px; what the blurred-step model gets wrong even on noise-free pixels
PEAK_ERROR = 0.03  # px; what gradient peaks get wrong on a straight edge
RUNS, MIN_RUN = 12, 3  # enough runs to judge their scatter by, each as long as JPEG's errors
SHARED_LEVEL_SHARE = 0.5  # shared levels move a line's offset or a radius: about half of what is fitted


@inline
def _correlation_factor(residuals: Array, inliers: Array) -> float:
    """How much more the means of runs of residuals vary than independent ones would: at least 1.

    Compression, resampling and form error make neighbours err together, so they average out more slowly.
    """
    size = max(len(residuals) // RUNS, MIN_RUN)
    squares = run_squares = 0.0
    for start in range(0, len(residuals), size):
        run, kept, total = residuals[start : start + size], inliers[start : start + size], 0.0
        for i in range(len(run)):
            total += run[i] * kept[i]
            squares += run[i] * run[i] * kept[i]
        run_squares += total * total
    return max(run_squares / (squares + 1e-300), 1.0)


@inner
def widen_error_bars(
    residuals: Array, inliers: Array, level_widening: float, peak_spread: float, row: Record
) -> None:
    """`peak_spread` is 0 for refined points; unrefined ones are pulled inwards by spread²·curvature / 2."""
    kind, sizes, covariance = row["kind"], row["geometry"], row["covariance"]
    factor = _correlation_factor(residuals, inliers) * (1 + SHARED_LEVEL_SHARE * (level_widening - 1))
    for i in range(len(covariance)):
        for j in range(len(covariance)):
            covariance[i, j] *= factor
    curvature = 1 / sizes[2] if kind == CIRCLE else sizes[2] / sizes[3] ** 2 if kind == ELLIPSE else 0.0
    error = PEAK_ERROR + 0.5 * peak_spread**2 * curvature if peak_spread else MODEL_ERROR
    for length in range(1 if kind == LINE else 3 if kind == CIRCLE else 4 if kind == ELLIPSE else 0):
        covariance[length, length] += error * error
