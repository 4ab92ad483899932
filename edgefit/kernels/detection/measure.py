"""Outlines turned into results: their points become stations, are refined, and are fitted."""

import math

import numpy as np

from edgefit.geometry.columns import CIRCLE, ELLIPSE, LINE
from edgefit.kernels.atomic import claim, wait_for
from edgefit.kernels.compiler import Array, inline, inner, kernel
from edgefit.kernels.detection import chains
from edgefit.kernels.detection.band import BLOCK
from edgefit.kernels.detection.peaks import FILTER_VARIANCE
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.detection.refine import refine_block
from edgefit.kernels.lanes import LANES
from edgefit.kernels.moments import (
    algebraic_circle,
    algebraic_conic,
    algebraic_line,
    load_implicit,
    moments_of,
    store,
    value_and_gradient,
)
from edgefit.kernels.shape_fit import fit_shape, set_extent

f32 = np.float32

X, Y, WEIGHT, RESIDUAL, SCRATCH = range(5)  # the rows of `stations`, float64
NORMAL_X, NORMAL_Y, CURVATURE = range(3)  # the rows of `facing`, float32
PLACE, REFINE, FIT = 1, 2, 4  # the steps of `measure_outlines`
FAILED = -1  # the kind of a row whose points determine no shape

MODEL_ERROR = 0.001  # px; what the blurred-step model gets wrong even on noise-free pixels
PEAK_ERROR = 0.03  # px; what gradient peaks get wrong on a straight edge
BATCHES = 12
MAX_STRETCH = 1.5  # a fit that is this much longer than its edge has run off


@inner
def _fit_roughly(points: Array, outline: Array) -> None:
    first, end = outline["first"], outline["first"] + outline["count"]
    x, y, kind = points[chains.X, first:end], points[chains.Y, first:end], outline["kind"]
    moments = moments_of(x, y)
    fit = (
        algebraic_line(moments)
        if kind == LINE
        else algebraic_circle(moments)
        if kind == CIRCLE
        else algebraic_conic(moments)
    )
    store(outline["curve"], fit[0])
    outline["x"][0], outline["y"][0], outline["x"][1], outline["y"][1] = x[0], y[0], x[-1], y[-1]


@inner
def _place(points: Array, outline: Array, spans: Array, stations: Array, facing: Array, row: Array) -> None:
    """Copy an outline's points in order, each with the normal and the curvature of the rough curve."""
    curve, at, side_sum, slope_sum = load_implicit(outline["curve"]), np.uint64(outline["first"]), 0.0, 0.0
    last_line = -1
    tightest = 0.45 / outline["spread"] if outline["kind"] != CIRCLE else math.inf
    for span in spans[outline["first_span"] : outline["first_span"] + outline["span_count"]]:
        for k in range(span["count"]):
            along = span["first"] + k * span["step"] - span["chain_first"]
            along += span["chain_count"] * ((along < 0) - (along >= span["chain_count"]))
            index = np.uint64(span["chain_first"] + along)
            x, y = np.float64(points[chains.X, index]), np.float64(points[chains.Y, index])
            value, along_x, along_y = value_and_gradient(curve, x, y)
            facing_side = along_x * points[chains.NORMAL_X, index] + along_y * points[chains.NORMAL_Y, index]
            scale = math.copysign(f32(1) / math.sqrt(f32(along_x * along_x + along_y * along_y)), facing_side)
            normal_x, normal_y = along_x * scale, along_y * scale
            bend = (
                curve.a * normal_y * normal_y - curve.b * normal_x * normal_y + curve.c * normal_x * normal_x
            )
            line = 2 * int(y + 0.5) if abs(normal_x) >= abs(normal_y) else 2 * int(x + 0.5) + 1
            if line == last_line and not outline["unfitted"]:  # near 45 degrees a row can hold two peaks
                continue
            last_line = line
            shift = outline["shift"] * abs(scale)
            stations[X, at], stations[Y, at] = x + shift * along_x, y + shift * along_y
            stations[WEIGHT, at] = span["trusted"] or abs(value * scale) < outline["tolerance"]
            facing[NORMAL_X, at], facing[NORMAL_Y, at], facing[CURVATURE, at] = (
                normal_x,
                normal_y,
                min(max(2 * bend * scale, -tightest), tightest),
            )
            side_sum += math.copysign(1.0, scale)
            slope_sum += points[chains.SLOPE, index]
            at += np.uint64(1)
    for unused in range(np.int64(at), outline["first"] + outline["count"]):
        stations[X, unused] = stations[Y, unused] = facing[NORMAL_X, unused] = 1.0
        facing[NORMAL_Y, unused] = facing[CURVATURE, unused] = 0.0
    outline["count"] = np.int64(at) - outline["first"]
    # The gradient of a curve points outwards, which is to the left; that of a line points either way.
    right = curve.e * (outline["x"][1] - outline["x"][0]) - curve.d * (outline["y"][1] - outline["y"][0])
    row["polarity"] = 1 if side_sum * (right if outline["kind"] == LINE else -1.0) > 0 else -1
    row["first"], row["count"] = outline["first"], outline["count"]
    row["blur"] = math.sqrt(max(outline["spread"] ** 2 - FILTER_VARIANCE, 0.1))
    row["contrast"] = slope_sum / outline["count"] * math.sqrt(math.tau) * outline["spread"]
    outline["widening"] = 1.0
    for i in range(len(row["geometry"])):
        row["geometry"][i] = 0.0
    for i in range(6):
        for j in range(6):
            row["covariance"][i, j] = 0.0
    row["length"] = row["rms"] = 0.0


@inner
def _refine(planes: Planes, noise: float, outline: Array, stations: Array, facing: Array, row: Array) -> None:
    first, count = outline["first"], outline["count"]
    blocks = (count + BLOCK - 1) // BLOCK
    size = ((count + blocks - 1) // blocks + LANES - 1) // LANES * LANES
    blur = row["blur"]
    row["blur"] = row["contrast"] = outline["widening"] = 0.0
    for start in range(first, first + count, size):
        end = min(start + size, first + count)
        blur, step, widening = refine_block(
            planes, noise, blur, stations[X, start:end], stations[Y, start:end], stations[WEIGHT, start:end],
            facing[NORMAL_X, start:end], facing[NORMAL_Y, start:end], facing[CURVATURE, start:end],
        )  # fmt: skip
        share = (end - start) / count
        row["blur"] += share * blur
        row["contrast"] += share * step
        outline["widening"] += share * widening


@inner
def _correlation_factor(residuals: Array, inliers: Array) -> float:
    """How much more the means of runs of residuals vary than independent ones would: at least 1.

    Compression, resampling and form error make neighbours err together, so they average out more slowly.
    """
    size = max(len(residuals) // BATCHES, 3)
    squares = run_squares = 0.0
    for start in range(0, len(residuals), size):
        run, kept, total = residuals[start : start + size], inliers[start : start + size], 0.0
        for i in range(len(run)):
            total += run[i] * kept[i]
            squares += run[i] * run[i] * kept[i]
        run_squares += total * total
    return max(run_squares / (squares + 1e-300), 1.0)


@inline
def _tightest_curvature(row: Array) -> float:
    sizes = row["geometry"]
    return (
        1 / sizes[2] if row["kind"] == CIRCLE else sizes[2] / sizes[3] ** 2 if row["kind"] == ELLIPSE else 0.0
    )


@inner
def _fit(outline: Array, refined: bool, stations: Array, inliers: Array, row: Array) -> None:
    first, end, kind = outline["first"], outline["first"] + outline["count"], outline["kind"]
    residuals, kept = stations[RESIDUAL, first:end], inliers[first:end]
    x, y, weight = stations[X, first:end], stations[Y, first:end], stations[WEIGHT, first:end]
    if fit_shape(
        kind,
        load_implicit(outline["curve"]),
        x,
        y,
        weight,
        np.bool_(True),
        residuals,
        kept,
        stations[SCRATCH, first:end],
        row,
    ):
        row["kind"] = FAILED
        return
    for wrapped in range(2):  # ends that have passed each other make a whole outline look like a short arc
        set_extent(
            row,
            outline["x"][0],
            outline["y"][0],
            outline["x"][1],
            outline["y"][1],
            outline["closed"] + wrapped > 0,
        )
        if row["length"] > 0.5 * outline["length"]:
            break
    if (
        not outline["unfitted"]
        and not row["length"] < MAX_STRETCH * outline["length"] + 4 * outline["spread"]
    ):
        row["kind"] = FAILED
    # Shared levels move a line's offset and a radius, about half of what is fitted.
    factor = _correlation_factor(residuals, kept) * (1 + 0.5 * (outline["widening"] - 1))
    covariance = row["covariance"]
    for i in range(6):
        for j in range(6):
            covariance[i, j] *= factor
    error = MODEL_ERROR if refined else PEAK_ERROR + 0.5 * outline["spread"] ** 2 * _tightest_curvature(row)
    for i in range(1 if kind == LINE else 3 if kind == CIRCLE else 4 if kind == ELLIPSE else 0):
        covariance[i, i] += error * error


@inline
def _refinement_failed(outline: Array, row: Array) -> bool:
    """Whether the blurred step does not suit this edge, so that the peaks are better."""
    narrow = row["kind"] == ELLIPSE and row["geometry"][3] < 3.0 * row["blur"]
    return narrow or row["kind"] == FAILED or row["rms"] > 2.0 * outline["scatter"] + 0.1


@kernel
def measure_outlines(
    steps: int, planes: Planes, noise: float, points: Array, outlines: Array, spans: Array, progress: Array,
    stations: Array, facing: Array, inliers: Array, rows: Array, counter: Array,
) -> None:  # fmt: skip
    """Take each outline through the given steps, and fill its row of results.

    Outlines may still be arriving, as `progress` tells.
    """
    arrived = 0
    while True:
        index = claim(counter, 1)
        arrived = wait_for(index, arrived, progress)
        if index >= arrived:
            return
        outline, row = outlines[index], rows[index]
        refining = not outline["shift"] and (not outline["rough"] or len(planes.decoding) > 0)
        for _ in range(2):
            if steps & PLACE:
                if outline["unfitted"]:
                    _fit_roughly(points, outline)
                _place(points, outline, spans, stations, facing, row)
            if steps & REFINE and refining:
                _refine(planes, noise, outline, stations, facing, row)
            if steps & FIT:
                _fit(outline, refining, stations, inliers, row)
            if (
                steps != PLACE | REFINE | FIT
                or outline["unfitted"]
                or not (refining and _refinement_failed(outline, row))
            ):
                break
            refining = False
