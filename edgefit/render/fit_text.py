"""Point fits as text for people."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edgefit.text import counted

_LEAST_DIGITS, _MOST_DIGITS = 6, 12
_ROUNDING = 1e-13  # a smaller share of its value is no std, only rounding
_VECTORS = ("center", "vertex", "point", "normal", "direction")
_LINE_PARAMETERS = ("k", "b", "angle_deg")


def number(value: float, std: float = math.nan) -> str:
    """Six digits, or as many more as reach the second digit of its standard deviation."""
    if not math.isfinite(value):
        return "-"
    uncertain = _ROUNDING * abs(value) < std < abs(value)
    resolved = math.log10(abs(value) / std) + 2 if uncertain else 0
    return f"{value:z.{min(max(math.ceil(resolved), _LEAST_DIGITS), _MOST_DIGITS)}g}"


def _sum(coefficients: Sequence[float], terms: Sequence[str]) -> str:
    parts = (f"{number(value)} {term}".strip() for value, term in zip(coefficients, terms, strict=True))
    return " + ".join(parts).replace("+ -", "- ")


def equation(fit: Any) -> str | None:
    if fit.type == "line":
        return f"x = {number(fit.start[0])}" if fit.k is None else f"y = {_sum([fit.k, fit.b], ['x', ''])}"
    if fit.type == "polynomial":
        powers = ["", "x", *(f"x^{power}" for power in range(2, fit.degree + 1))]
        return f"y = {_sum(fit.coefficients, powers[: fit.degree + 1])}"
    if fit.type == "plane" and fit.coefficients is not None:
        return f"z = {_sum(fit.coefficients, ['', 'x', 'y'])}"
    if fit.type == "conic":
        origin = f", with x and y from {tuple(fit.origin.tolist())}" if fit.origin.any() else ""
        return f"{fit.kind}: {_sum(fit.coefficients, ['x^2', 'xy', 'y^2', 'x', 'y', ''])} = 0{origin}"
    return None


def parameters(fit: Any) -> Iterator[tuple[str, float, float]]:
    """The name, value and standard deviation of each number worth showing."""
    stds = vars(fit.std)
    for name in _LINE_PARAMETERS if fit.type == "line" else stds:
        value = getattr(fit, name, None)
        if value is None or (fit.type == "conic" and name == "coefficients" and fit.parameters):
            continue
        if np.ndim(value) == 0:
            yield name, value, stds[name]
        elif name in _VECTORS:
            yield from zip((f"{name} {axis}" for axis in "xyz"), value, stds[name], strict=False)
        elif name == "semi_axes":
            yield from zip(("semi-axis a", "semi-axis b"), value, stds[name], strict=True)
        else:
            yield from zip((f"c{index}" for index in range(len(value))), value, stds[name], strict=True)


def parameter_rows(fit: Any) -> Iterator[tuple[str, str, str, str]]:
    """Name, value, standard deviation and 95% interval."""
    factor = fit.coverage_factor()
    for name, value, std in parameters(fit):
        if math.isfinite(std):
            interval = f"{number(value - factor * std, std)} to {number(value + factor * std, std)}"
            yield name, number(value, std), f"{std:.3g}", interval
        else:
            yield name, number(value), "-", "-"


def quality(fit: Any) -> str:
    parts = [f"rms {fit.rms:.4g}"]
    if fit.r_squared is not None:
        parts.append(f"R² {fit.r_squared:.6g}")
    if fit.dof == 0:
        parts.append("too few points for a std")
    if fit.type in ("circle", "ellipse") and not fit.closed:
        parts.append(f"an arc of {fit.sweep_deg:.4g}°")
    steps = f" in {counted(fit.summary.iterations, 'iteration')}" if fit.summary.iterations else ""
    return ", ".join([*parts, f"solver {fit.summary.solver}{steps}"])
