"""`edgefit fit`: least squares on a table of points."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgefit.cli.terminal import print_json, print_line, print_note, print_table
from edgefit.text import counted

if TYPE_CHECKING:
    from edgefit.fitting.catalogue import Attempt
    from edgefit.io.tables import Table

_AXES = dict.fromkeys(("line", "circle", "ellipse", "conic", "polynomial"), "xy")
_AXES |= dict.fromkeys(("plane", "line3d", "circle3d"), "xyz")
_SOLVERS = ("lm", "qr", "svd", "normal", "newton", "gd", "sgd")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
_MOST_ROWS_LISTED = 20

_EXAMPLES = """\b
Examples:
  edgefit fit points.csv
  edgefit fit bore.csv --model circle --robust --plot
  edgefit fit log.csv -x time -y 3 --degree 2 --json
  edgefit fit points.csv --compare-solvers
"""


def _choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


def _print_fit(attempt: "Attempt", table: "Table") -> None:
    from edgefit.render import fit_text

    print_line()
    print_line(attempt.method.label)
    if attempt.result is None:
        print_line(f"no fit: {attempt.error}")
        return
    if equation := fit_text.equation(attempt.result):
        print_line(equation)
    print_table(("", "value", "std", "95% interval"), fit_text.parameter_rows(attempt.result), "<>><")
    print_line(fit_text.quality(attempt.result))
    if rows := table.rows[~attempt.result.inliers].tolist():
        listed = ", ".join(map(str, rows[:_MOST_ROWS_LISTED])) + ", ..." * (len(rows) > _MOST_ROWS_LISTED)
        print_line(f"{counted(len(rows), 'row')} left out: {listed}")


def _print_comparison(attempts: list["Attempt"], reference: "Attempt") -> None:
    from edgefit.render.fit_text import number, parameters

    names, rows = [name for name, _, _ in parameters(reference.result)], []
    for _, solver, result, error, seconds in attempts:
        values = {name: number(value, std) for name, value, std in parameters(result)} if result else {}
        steps, reason = (result.summary.iterations, result.summary.stop_reason) if result else ("-", error)
        rows.append(
            (solver, *(values.get(name, "-") for name in names), steps, f"{1e3 * seconds:.2f}", reason)
        )
    print_line()
    print_line(f"Solvers compared: {reference.method.label}")
    print_table(("solver", *names, "iterations", "ms", "stopped because"), rows, "<" + ">" * (len(names) + 2))


def _record(attempt: "Attempt", table: "Table") -> dict[str, Any]:
    if attempt.result is None:
        return {"residual": attempt.method.residual, "solver": attempt.solver, "error": attempt.error}
    summary = attempt.result.summary
    return attempt.result.to_dict() | {
        "residual": attempt.method.residual,
        "solver": summary.solver,
        "iterations": summary.iterations,
        "stop_reason": summary.stop_reason,
        "rows_left_out": table.rows[~attempt.result.inliers].tolist(),
    }


def _plot(path: str, source: str, table: "Table", fits: list["Attempt"], compared: list["Attempt"]) -> None:
    from edgefit.render.plots import plot_fit, save_plot

    first, *others = fits
    figure = plot_fit(
        first.result,
        title=first.method.label,
        names=table.names,
        others={other.method.label: other.result for other in others},
        summaries=[attempt.result.summary for attempt in compared if attempt.result],
    )
    path = path or ("fit.edgefit.png" if source == "-" else str(Path(source).with_suffix(".edgefit.png")))
    save_plot(figure, path, inputs=[source])
    print_note(f"wrote {path}")


@click.command(epilog=_EXAMPLES)
@click.argument("source", metavar="[TABLE]", required=False)
@click.option("-m", "--model", type=_choice(*_AXES), help="What to fit.  [default: line]")
@click.option("--degree", type=click.IntRange(0), help="Fit a polynomial of this degree.")
@click.option(
    "--residual", type=_choice("perpendicular", "vertical"), help="Only this fit of a line or plane."
)
@click.option("--solver", type=_choice(*_SOLVERS), help="The default is accurate and fast.")
@click.option("--robust", is_flag=True, help="Find and leave out outliers.")
@click.option("--loss", type=_choice("taper", "huber", "tukey"), help="A robust fit with this loss.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of sgd and of a robust fit's samples.")
@click.option("-x", "--x", metavar="COLUMN", help="The column of x, by name or by number from 1.")
@click.option("-y", "--y", metavar="COLUMN", help="The column of y.")
@click.option("-z", "--z", metavar="COLUMN", help="The column of z, for a model in space.")
@click.option("--weights", metavar="COLUMN", help="A column in proportion to 1 / variance.")
@click.option("--decimal", type=_choice(".", ","), help="The decimal mark, where the table leaves a doubt.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.option(
    "--plot", is_flag=False, flag_value="", metavar="[FILE]", help="Draw the fit and its residuals."
)
@click.option(
    "--compare-solvers", "compare", is_flag=True, help="Run every solver, and plot their convergence."
)
def command(
    source: str | None,
    model: str | None,
    degree: int | None,
    residual: str | None,
    weights: str | None,
    decimal: str | None,
    as_json: bool,
    plot: str | None,
    compare: bool,
    **options: Any,
) -> None:
    """Fit a model to the points in TABLE, a CSV or other text file. Without one, read standard input."""
    if source is None and plot and plot.lower().endswith(_TABLE_SUFFIXES):  # edgefit fit --plot points.csv
        source, plot = plot, ""
    if source is None and sys.stdin.isatty():
        raise click.UsageError("give a table of points, or pipe one in")
    source, model = source or "-", model or ("line" if degree is None else "polynomial")
    if degree is not None and model != "polynomial":
        raise click.UsageError(f"--degree is for a polynomial, not for --model {model}")
    wanted = {axis: options.pop(axis) for axis in _AXES[model]} | ({"weights": weights} if weights else {})
    if options.pop("z", None):
        raise click.UsageError("-z needs --model plane, line3d or circle3d")

    from edgefit.fitting.catalogue import MODELS, compare_solvers, fit_each_way
    from edgefit.io.tables import read_table

    methods = [method for method in MODELS[model] if residual in (None, method.residual)]
    if not methods:
        raise click.UsageError(f"--model {model} has no {residual} fit")
    table, solver = read_table(source, wanted, decimal), options.pop("solver")
    points = table.values[:, : len(_AXES[model])]
    options |= {"weights": table.values[:, -1] if weights else None} | (
        {} if degree is None else {"degree": degree}
    )
    attempts = fit_each_way(methods, points, solver, **options)
    fits = [attempt for attempt in attempts if attempt.result]
    compared = compare_solvers(fits[-1].method, points, **options) if compare else []

    if as_json:
        about = {"path": None if source == "-" else source, "columns": table.names, "rows": len(points)}
        document = {"format": 1, "table": about, "shapes": [_record(attempt, table) for attempt in fits]}
        timed = [_record(attempt, table) | {"seconds": attempt.seconds} for attempt in compared]
        print_json(document | ({"solvers": timed} if compare else {}))
    else:
        roles = ", ".join(
            role if name == role else f"{role} = {name}"
            for role, name in zip(wanted, table.names, strict=True)
        )
        print_line(f"{counted(len(points), 'point')} ({roles})")
        for attempt in attempts:
            _print_fit(attempt, table)
        if compare:
            _print_comparison(compared, fits[-1])
    if plot is not None or (compare and find_spec("matplotlib")):
        _plot(plot or "", source, table, fits, compared)
    elif compare:
        print_note('the convergence plot needs matplotlib: pip install ".[plot]"')
