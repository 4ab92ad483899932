"""The names that `edgefit` takes from this package."""

from edgefit.render.export import load, save
from edgefit.render.gauge import draw_inspection
from edgefit.render.overlay import draw
from edgefit.render.plots import plot_fit

__all__ = ["draw", "draw_inspection", "load", "plot_fit", "save"]
