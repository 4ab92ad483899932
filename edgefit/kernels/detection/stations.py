"""Stations: an outline's edge points in order, each with the normal and the curvature of its rough curve."""

import math

from edgefit.geometry.columns import CIRCLE, LINE
from edgefit.kernels.compiler import Array, Record, float32, float64, inner, int64, unsigned
from edgefit.kernels.detection import chains
from edgefit.kernels.detection.peaks import FILTER_VARIANCE
from edgefit.kernels.moments import (
    algebraic_circle,
    algebraic_conic,
    algebraic_line,
    load_implicit,
    moments_of,
    store,
    value_and_gradient,
)

X, Y, WEIGHT, RESIDUAL, SCRATCH = range(5)  # the rows of `stations`, float64
NORMAL_X, NORMAL_Y, CURVATURE = range(3)  # the rows of `facing`, float32
STATION_ROWS, FACING_ROWS = 5, 3

# Times 1 / spread. A tighter tip of a conic flattens within the blur, so it pulls no more than this would.
MAX_TIP_CURVATURE = 0.45
MIN_BLUR_SQUARE = 0.1  # px²; a pixel's own area


@inner
def fit_roughly(points: Array, outline: Record) -> None:
    own, kind = slice(outline["first"], outline["first"] + outline["count"]), outline["kind"]
    x, y = points[chains.X, own], points[chains.Y, own]
    moments = moments_of(x, y)
    if kind == LINE:
        curve, _ = algebraic_line(moments)
    else:
        curve, _ = algebraic_circle(moments) if kind == CIRCLE else algebraic_conic(moments)
    store(outline["curve"], curve)
    outline["x"][0], outline["y"][0], outline["x"][1], outline["y"][1] = x[0], y[0], x[-1], y[-1]


@inner
def place_stations(
    points: Array, outline: Record, spans: Array, stations: Array, facing: Array, row: Record
) -> None:
    """Also starts the outline's row of results, with what the peaks tell."""
    curve, at = load_implicit(outline["curve"]), unsigned(outline["first"])
    shift, tolerance, keeps_all = outline["shift"], outline["tolerance"], outline["unfitted"] != 0
    tightest = math.inf if outline["kind"] == CIRCLE else MAX_TIP_CURVATURE / outline["spread"]
    side_sum, slope_sum, last_line = 0.0, 0.0, -1
    for span in spans[outline["first_span"] : outline["first_span"] + outline["span_count"]]:
        for k in range(span["count"]):
            along = span["first"] + k * span["step"] - span["chain_first"]
            along += span["chain_count"] * ((along < 0) - (along >= span["chain_count"]))
            index = unsigned(span["chain_first"] + along)
            x, y = float64(points[chains.X, index]), float64(points[chains.Y, index])
            value, along_x, along_y = value_and_gradient(curve, x, y)
            per_slope = float32(1) / math.sqrt(float32(along_x * along_x + along_y * along_y))
            side = math.copysign(
                1.0, along_x * points[chains.NORMAL_X, index] + along_y * points[chains.NORMAL_Y, index]
            )
            out_x, out_y = along_x * per_slope, along_y * per_slope
            curvature = (
                2 * per_slope * (curve.a * out_y * out_y - curve.b * out_x * out_y + curve.c * out_x * out_x)
            )
            # Peaks lie spread² / 2r inside a circle of radius r, and so curve more than its edge does.
            tightness = (curvature * outline["spread"]) ** 2
            curvature *= 1 - 0.5 * tightness * max(1 - 2 * tightness, 0.0)
            stations[X, at], stations[Y, at] = x + shift * out_x, y + shift * out_y
            stations[WEIGHT, at] = (span["trusted"] != 0) | (abs(value) * per_slope < tolerance)
            facing[NORMAL_X, at], facing[NORMAL_Y, at] = side * out_x, side * out_y
            facing[CURVATURE, at] = side * min(max(curvature, -tightest), tightest)
            # Near 45 degrees a row or a column can hold two peaks, which would count its pixels twice.
            line = 2 * int(y + 0.5) if abs(out_x) >= abs(out_y) else 2 * int(x + 0.5) + 1
            is_new, last_line = (line != last_line) | keeps_all, line
            side_sum, slope_sum = side_sum + side, slope_sum + is_new * points[chains.SLOPE, index]
            at += unsigned(is_new)
    for unused in range(int64(at), outline["first"] + outline["count"]):  # a rectifier sees these too
        stations[X, unused] = stations[Y, unused] = facing[NORMAL_X, unused] = 1.0
        facing[NORMAL_Y, unused] = facing[CURVATURE, unused] = 0.0
    outline["count"], outline["widening"] = int64(at) - outline["first"], 1.0

    # The gradient of a curve points outwards, which is to the left; that of a line points either way.
    right = curve.e * (outline["x"][1] - outline["x"][0]) - curve.d * (outline["y"][1] - outline["y"][0])
    row["polarity"] = 1 if side_sum * (right if outline["kind"] == LINE else -1.0) > 0 else -1
    row["first"], row["count"], row["length"], row["rms"] = outline["first"], outline["count"], 0.0, 0.0
    row["blur"] = math.sqrt(max(outline["spread"] ** 2 - FILTER_VARIANCE, MIN_BLUR_SQUARE))
    row["contrast"] = slope_sum / outline["count"] * math.sqrt(math.tau) * outline["spread"]
    geometry, covariance = row["geometry"], row["covariance"]
    for i in range(len(geometry)):
        geometry[i] = 0.0
    for i in range(len(covariance)):
        for j in range(len(covariance)):
            covariance[i, j] = 0.0
