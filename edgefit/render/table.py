"""Shapes as rows of text, for the terminal, notebooks and reports."""

import math

import numpy as np

from edgefit.geometry.circle import Arc, Circle
from edgefit.geometry.conic import Conic
from edgefit.geometry.ellipse import Ellipse
from edgefit.geometry.line import Line
from edgefit.geometry.polynomial import Polynomial
from edgefit.geometry.shape import Shape
from edgefit.text import decimals_for, with_std

HEADER = ("id", "type", "fit, ± one standard deviation", "length", "rms")
ALIGN = "><<>>"
SHORT_TABLE = 20  # rows

_STEEP = 10  # beyond this slope, k and b say little, and a line is written as x = ky + b


def shape_cells(shape: Shape) -> tuple[str, ...]:
    """One text for each column of `HEADER`."""
    return str(shape.id), type_name(shape), describe(shape), _digits(shape.length, 4), _digits(shape.rms, 2)


def type_name(shape: Shape) -> str:
    if isinstance(shape, Conic):
        return shape.kind
    return f"{shape.type} arc" if isinstance(shape, Arc) and not shape.closed else shape.type


def describe(shape: Shape) -> str:
    """The equation, or the centre and the size."""
    if isinstance(shape, Line):
        return _line(shape)
    if isinstance(shape, Polynomial):
        return _polynomial(shape)
    if isinstance(shape, Circle):
        names: tuple[str, ...] = ("center", "radius")
    elif isinstance(shape, Ellipse):
        names = ("center", "semi_axes", "angle_deg")
    else:
        assert isinstance(shape, Conic)
        names = tuple(name for name in shape.parameters if name != "eccentricity") or ("coefficients",)
    std = shape.std
    parts = [_parameter(name, getattr(shape, name), getattr(std, name)) for name in names]
    if isinstance(shape, Arc) and not shape.closed:
        parts.append(f"sweep {shape.sweep_deg:.0f}°")
    return "  ".join(parts)


def _digits(value: float, count: int) -> str:
    """At least `count` significant digits, with no exponent."""
    magnitude = math.floor(math.log10(value)) if 0 < value < math.inf else 0
    return f"{value:.{min(max(count - 1 - magnitude, 0), 9)}f}"


def _parameter(name: str, value: float | np.ndarray, std: float | np.ndarray) -> str:
    if name == "angle_deg":
        return f"at {with_std(float(value), float(std))}°"
    label = {"center": "centre", "radius": "r"}.get(name, name.replace("_", "-"))
    if not isinstance(value, np.ndarray):
        return f"{label} {with_std(value, float(std))}"
    largest = float(np.max(std))
    decimals = decimals_for(largest)
    return f"{label} ({', '.join(f'{part:z.{decimals}f}' for part in value)}) ± {largest:.{decimals}f}"


def _signed(value: float, layout: str) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):{layout}}"


def _line(line: Line) -> str:
    """The slope has enough digits for the equation to hold to `std.offset` at the line itself."""
    (x, y), (run, rise), std = line.midpoint, line.direction, line.std
    left, right = "y", "x"
    if abs(rise) > _STEEP * abs(run):
        left, right, x, y, run, rise = right, left, y, x, rise, run
    slope, decimals = rise / run, decimals_for(std.offset)
    slope_decimals = decimals + max(math.ceil(math.log10(abs(x) + line.length)), 0)
    equation = f"{left} = {slope:z.{slope_decimals}f} {right} {_signed(y - slope * x, f'.{decimals}f')}"
    return f"{equation}  ± {std.offset:.{decimals}f} across  at {with_std(line.angle_deg, std.angle_deg)}°"


def _polynomial(curve: Polynomial) -> str:
    constant, *others = curve.coefficients
    terms = [f"{_signed(value, '.6g')} x{f'^{n}' if n > 1 else ''}" for n, value in enumerate(others, 1)]
    frame = f"  in a frame turned by {curve.angle_deg:.6g}°" if curve.angle_deg else ""
    return f"y = {constant:.6g} {' '.join(terms)}{frame}"
