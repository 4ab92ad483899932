"""What every command prints with. Users' text stays text: no markup is read, and control codes are shown."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from edgefit.text import printable

CHECK_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130  # exit statuses

_COLOURS = {"pass": "green", "PASS": "green", "fail": "red", "FAIL": "red"}


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def print_line(text: str = "") -> None:
    """One line of results, on standard output."""
    click.echo(_encodable(text))


def print_note(text: str) -> None:
    """One line of progress, on standard error."""
    click.echo(printable(text), err=True)


def print_error(text: str) -> None:
    print_note(f"edgefit: {text}")


def print_json(document: Any) -> None:
    """One line of strict JSON."""
    click.echo(json.dumps(document, allow_nan=False))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "", err: bool = False
) -> None:
    """Print aligned columns. `align` has a "<" or ">" for each; cells "pass" and "FAIL" are coloured."""
    table = [[_encodable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = []
        for cell, side, width in zip(row, align.ljust(len(widths), "<"), widths, strict=True):
            padded = f"{cell:{side}{width}}"
            cells.append(click.style(padded, fg=_COLOURS[cell]) if cell in _COLOURS else padded)
        line = "  ".join(cells).rstrip()
        click.echo(click.style(line, bold=True) if row is table[0] else line, err=err)
