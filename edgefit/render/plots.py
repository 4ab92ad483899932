"""Plots of point fits: the points, the fit with its confidence band, the residuals and the convergence."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgefit.errors import EdgefitError, FileError
from edgefit.geometry.conic import Conic
from edgefit.geometry.estimate import SolverSummary
from edgefit.geometry.polynomial import Polynomial
from edgefit.geometry.shape import Shape, axes
from edgefit.geometry.spatial import Circle3D, Line3D, Plane, frame_around
from edgefit.io.files import Inputs, PathLike, atomic_path
from edgefit.render.style import GREEN, VERMILION

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")

_POINT, _OUTLIER, _FIT = "#303030", VERMILION, "#0072B2"
_MOST_POINTS = 20_000  # more only hide each other
_NODES = 400


def _scatter(panel: Any, columns: Sequence[np.ndarray] | np.ndarray, inliers: np.ndarray) -> None:
    size = float(np.clip(3000 / len(inliers), 2, 24))
    for chosen, colour, marker, label in (
        (inliers, _POINT, "o", "points"),
        (~inliers, _OUTLIER, "x", "left out"),
    ):
        if len(shown := np.flatnonzero(chosen)):
            shown = shown[:: -(-len(shown) // _MOST_POINTS)]
            panel.scatter(
                *(column[shown] for column in columns), s=size, c=colour, marker=marker, label=label
            )


def _plot_curve(top: Any, bottom: Any, fit: Shape) -> None:
    outline = fit.outline(_NODES)
    tangents = np.gradient(outline, axis=0)
    steps = np.hypot(*tangents.T)
    across, reach = (
        tangents[:, ::-1] * (1, -1) / steps[:, None],
        fit.coverage_factor() * fit.distance_std(outline),
    )
    if fit.r_squared is None:
        from scipy.spatial import KDTree

        along = np.append(0, np.hypot(*np.diff(outline, axis=0).T).cumsum())
        nearest = KDTree(outline).query(fit.points)[1]
        past = np.sum((fit.points - outline[nearest]) * tangents[nearest], axis=1) / steps[nearest]
        places = along[nearest] + past
        top.set_aspect("auto" if fit.type == "line" else "equal", adjustable="datalim")
        bottom.set(xlabel="position along the fit", ylabel="distance")
    else:  # a regression, whose residuals run along its frame's y axis
        x_axis, y_axis = axes(fit.angle_deg if isinstance(fit, Polynomial) else 0)
        along, places = outline @ x_axis, fit.points @ x_axis
        across, reach = y_axis, reach / abs(across @ y_axis)
        bottom.set_xlabel(top.get_xlabel(), parse_math=False)
        bottom.set_ylabel("residual")
    band = np.vstack([outline + reach[:, None] * across, (outline - reach[:, None] * across)[::-1]])
    top.fill(*band.T, color=_FIT, alpha=0.2, linewidth=0, label="95% confidence band")
    top.plot(*outline.T, color=_FIT, label="fit")
    if isinstance(fit, Conic) and fit.kind == "hyperbola":
        axis = axes(fit.angle_deg)[0]
        if np.ptp(np.sign((fit.points[fit.inliers] - fit.center) @ axis)) == 2:  # points on both branches
            top.plot(*(outline - 2 * np.outer((outline - fit.center) @ axis, axis)).T, color=_FIT)
    bottom.fill_between(along, -reach, reach, color=_FIT, alpha=0.2, linewidth=0)
    _scatter(top, fit.points.T, fit.inliers)
    _scatter(bottom, (places, fit.residuals), fit.inliers)


def _plot_in_space(top: Any, bottom: Any, fit: Plane | Line3D | Circle3D) -> None:
    used = fit.points[fit.inliers]
    if isinstance(fit, Circle3D):
        angles = np.linspace(0, 2 * np.pi, _NODES)
        outline = fit.center + fit.radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ frame_around(
            fit.normal
        )
    else:
        frame = frame_around(fit.normal) if isinstance(fit, Plane) else fit.direction[None]
        low, high = np.quantile((used - fit.point) @ frame.T, [0, 1], axis=0)
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])[:, : len(frame)]
        outline = fit.point + (low + corners * (high - low)) @ frame
    top.plot(*outline.T, color=_FIT, label="fit")
    _scatter(top, fit.points.T, fit.inliers)
    _scatter(bottom, (np.arange(1, len(fit.points) + 1), fit.residuals), fit.inliers)
    bottom.set(xlabel="point", ylabel="residual")


def _plot_convergence(panel: Any, summaries: Sequence[SolverSummary]) -> None:
    rounding = np.finfo(float).eps * max(summary.cost_history[0] for summary in summaries) or 1e-300
    for summary, marker in zip(summaries, "os^vDP", strict=False):
        excess = np.maximum(summary.cost_history - summary.cost_history[-1], rounding)
        panel.plot(
            excess, marker=marker, fillstyle="none", markevery=-(-len(excess) // 30), label=summary.solver
        )
    panel.set(xlabel="iteration", ylabel="cost above the final one", yscale="log")
    panel.xaxis.get_major_locator().set_params(integer=True)
    panel.legend(ncols=3)


def plot_fit(
    fit: Shape | Plane | Line3D | Circle3D,
    *,
    title: str = "",
    names: Sequence[str] = "xyz",
    others: Mapping[str, Shape] | None = None,
    summaries: Sequence[SolverSummary] = (),
) -> Any:
    """A matplotlib `Figure` of a fit. `others` are dashed, and `summaries` add a panel of convergence."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise EdgefitError('plots need matplotlib: in the edgefit folder, pip install ".[plot]"') from error
    if not isinstance(fit, Shape | Plane | Line3D | Circle3D) or len(fit.points) == 0:
        raise EdgefitError("plot_fit needs a shape with the points that it was fitted to")
    heights = [5, 2, 2.5] if summaries else [5, 2]
    figure = Figure(figsize=(8, sum(heights)), dpi=110, layout="constrained")
    grid = figure.add_gridspec(len(heights), height_ratios=heights)
    top: Any = figure.add_subplot(grid[0], projection=None if isinstance(fit, Shape) else "3d")
    bottom = figure.add_subplot(grid[1])
    top.set_title(title, parse_math=False)
    for axis, name in zip("xyz"[: fit.points.shape[1]], names, strict=False):
        getattr(top, f"set_{axis}label")(name, parse_math=False)
    bottom.axhline(0, color=_FIT, linewidth=1)
    if isinstance(fit, Shape):
        _plot_curve(top, bottom, fit)
        for label, other in (others or {}).items():
            top.plot(*other.outline(_NODES).T, "--", color=GREEN, label=label)
    else:
        _plot_in_space(top, bottom, fit)
    top.legend(fontsize="small", loc="best" if len(fit.points) < 2_000 else "upper right")
    if summaries:
        _plot_convergence(figure.add_subplot(grid[2]), summaries)
    return figure


def save_plot(figure: Any, path: PathLike, *, inputs: Inputs = ()) -> None:
    if Path(path).suffix.lower() not in PLOT_SUFFIXES:
        raise FileError(f"cannot write {path}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")
    with atomic_path(path, inputs=inputs) as temporary:
        figure.savefig(temporary)
