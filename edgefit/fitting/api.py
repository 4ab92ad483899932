"""The names that `edgefit` takes from this package."""

from edgefit.fitting.curve import fit_curve
from edgefit.fitting.polynomial import fit_polynomial
from edgefit.fitting.regression import fit_arx, fit_basis, solve
from edgefit.fitting.shapes import fit_circle, fit_conic, fit_ellipse, fit_line
from edgefit.fitting.solutions import CurveFit, Solution, TransferFunction
from edgefit.fitting.spatial import fit_circle3d, fit_line3d, fit_plane

__all__ = [
    "CurveFit",
    "Solution",
    "TransferFunction",
    "fit_arx",
    "fit_basis",
    "fit_circle",
    "fit_circle3d",
    "fit_conic",
    "fit_curve",
    "fit_ellipse",
    "fit_line",
    "fit_line3d",
    "fit_plane",
    "fit_polynomial",
    "solve",
]
