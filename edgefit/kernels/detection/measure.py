"""Outlines turned into results: their points become stations, are refined, and are fitted."""

from edgefit.geometry.columns import ELLIPSE
from edgefit.kernels.atomic import claim, wait_for
from edgefit.kernels.compiler import Array, Record, flag, inline, inner, kernel
from edgefit.kernels.detection.band import BLOCK
from edgefit.kernels.detection.error_bars import widen_error_bars
from edgefit.kernels.detection.planes import Planes
from edgefit.kernels.detection.refine import refine_block
from edgefit.kernels.detection.stations import (
    CURVATURE,
    NORMAL_X,
    NORMAL_Y,
    RESIDUAL,
    SCRATCH,
    WEIGHT,
    X,
    Y,
    fit_roughly,
    place_stations,
)
from edgefit.kernels.lanes import LANES
from edgefit.kernels.moments import Implicit, load_implicit
from edgefit.kernels.shape_fit import fit_shape
from edgefit.kernels.shape_row import set_extent

PLACE, REFINE, FIT = 1, 2, 4  # the steps of `measure_outlines`
ALL_STEPS = PLACE | REFINE | FIT
FAILED = -1  # the kind of a row whose points determine no shape

MAX_STRETCH, STRETCH_SPREADS = 1.5, 4  # a fit that is this much longer than its edge has run off
MIN_REFINED_SEMI_AXIS = 3.0  # blurs; across a narrower ellipse there is no level to fit
MAX_SCATTER_GROWTH, SCATTER_SLACK = 2.0, 0.1  # refined points that scatter more than this, px, are worse

Placement = tuple[
    float, float, float
]  # the scale, and the x and y of the origin, of working px in the result


@inline
def _refine(
    planes: Planes, noise: float, outline: Record, stations: Array, facing: Array, row: Record
) -> None:
    first, count = outline["first"], outline["count"]
    blocks = (count + BLOCK - 1) // BLOCK
    size = ((count + blocks - 1) // blocks + LANES - 1) // LANES * LANES
    blur = row["blur"]
    row["blur"] = row["contrast"] = outline["widening"] = 0.0
    for start in range(first, first + count, size):
        own = slice(start, min(start + size, first + count))
        blur, step, widening = refine_block(
            planes, noise, blur, stations[X, own], stations[Y, own], stations[WEIGHT, own],
            facing[NORMAL_X, own], facing[NORMAL_Y, own], facing[CURVATURE, own],
        )  # fmt: skip
        share = (own.stop - start) / count
        row["blur"] += share * blur
        row["contrast"] += share * step
        outline["widening"] += share * widening


@inner
def _fit(
    outline: Record, refined: bool, placement: Placement, stations: Array, inliers: Array, row: Record
) -> None:
    scale, left, top = placement
    own = slice(outline["first"], outline["first"] + outline["count"])
    x, y, residuals, kept = stations[X, own], stations[Y, own], stations[RESIDUAL, own], inliers[own]
    for i in range(len(x)):
        x[i], y[i] = left + scale * x[i], top + scale * y[i]
    a, b, c, d, e, f, origin_x, origin_y = load_implicit(outline["curve"])
    curve = Implicit(
        a / scale, b / scale, c / scale, d, e, f * scale, left + scale * origin_x, top + scale * origin_y
    )
    row["blur"] *= scale
    weights, scratch = stations[WEIGHT, own], stations[SCRATCH, own]
    unsplit = outline["unfitted"] != 0
    if fit_shape(outline["kind"], curve, x, y, weights, flag(True), unsplit, residuals, kept, scratch, row):
        row["kind"] = FAILED
        return
    start_x, start_y = left + scale * outline["x"][0], top + scale * outline["y"][0]
    end_x, end_y = left + scale * outline["x"][1], top + scale * outline["y"][1]
    length, spread = scale * outline["length"], scale * outline["spread"]
    for wrapped in range(2):  # ends that have passed each other make a whole outline look like a short arc
        set_extent(row, start_x, start_y, end_x, end_y, outline["closed"] + wrapped > 0)
        if row["length"] > 0.5 * length:
            break
    widen_error_bars(residuals, kept, outline["widening"], 0.0 if refined else spread, row)
    if not (unsplit or row["length"] < MAX_STRETCH * length + STRETCH_SPREADS * spread):
        row["kind"] = FAILED


@inline
def _refinement_failed(outline: Record, scale: float, row: Record) -> bool:
    """Whether the blurred step does not suit this edge, so that the peaks are better."""
    narrow = row["kind"] == ELLIPSE and row["geometry"][3] < MIN_REFINED_SEMI_AXIS * row["blur"]
    scattered = row["rms"] > scale * (MAX_SCATTER_GROWTH * outline["scatter"] + SCATTER_SLACK)
    return narrow or scattered or row["kind"] == FAILED


@kernel
def measure_outlines(
    steps: int, planes: Planes, noise: float, placement: Placement, points: Array, outlines: Array,
    spans: Array, progress: Array, stations: Array, facing: Array, inliers: Array, rows: Array,
    counter: Array,
) -> None:  # fmt: skip
    """Take each outline, as it arrives, through the given steps, and fill its row of results."""
    arrived = 0
    while True:
        index = claim(counter, 1)
        arrived = wait_for(index, arrived, progress)
        if index >= arrived:
            return
        outline, row = outlines[index], rows[index]
        # Peaks are found before gamma is decoded, so there even a rough edge needs refining.
        refining = not outline["shift"] and (not outline["rough"] or len(planes.decoding) > 0)
        may_retry = steps == ALL_STEPS and not outline["unfitted"]
        while True:
            if steps & PLACE:
                if outline["unfitted"]:
                    fit_roughly(points, outline)
                place_stations(points, outline, spans, stations, facing, row)
            if steps & REFINE and refining:
                _refine(planes, noise, outline, stations, facing, row)
            if steps & FIT:
                _fit(outline, refining, placement, stations, inliers, row)
            if not (may_retry and refining and _refinement_failed(outline, placement[0], row)):
                break
            refining = False
