"""Columns of numbers from CSV and other text tables."""

import io
import re
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgefit.errors import FileError
from edgefit.io.files import PathLike
from edgefit.io.numbers import evident_decimal, parse_number
from edgefit.io.table_layout import Layout, Row, find_layout, split_rows

MOST_BYTES = 500_000_000  # about 25 million points

_SUMMARY_LABEL = re.compile(r"((grand |sub)?totals?|sum|mean|average|median)\W*", re.IGNORECASE)
_UNIT = re.compile(r"\s*[(\[/].*|[ _](mm|cm|m|um|px|in)$")


class Table(NamedTuple):
    values: np.ndarray  # (N, columns)
    names: list[str]
    rows: np.ndarray  # each row's number in the file, from 1


def _read_lines(path: PathLike) -> list[str]:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            too_large = path != "-" and Path(path).stat().st_size > MOST_BYTES
            data = b"" if too_large else stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise FileError(error.strerror or str(error)) from error
    if too_large or len(data) > MOST_BYTES:
        raise FileError(f"it is larger than the limit of {MOST_BYTES / 1e6:g} MB")
    if b"\0" in data:
        raise FileError("it is not UTF-8 text; save it as CSV (UTF-8)")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").readlines()


def _plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _find_name(name: str, header: list[str]) -> int | None:
    """As written, else in any letter case, else without its unit."""
    for spelling in (str, _plain_name, lambda text: _UNIT.sub("", _plain_name(text))):
        matches = [
            column for column, cell in enumerate(header) if spelling(cell) in (name, _plain_name(name))
        ]
        if len(matches) > 1:
            raise FileError(f"several columns are named {name!r}; choose by number")
        if matches:
            return matches[0]
    return None


def _listing(columns: Sequence[int], header: list[str]) -> str:
    names = Row(0, header)
    return ", ".join(f"{k + 1} ({names.cell(k)})" if names.cell(k) else str(k + 1) for k in columns)


def _choose_columns(layout: Layout, wanted: dict[str, str | None]) -> tuple[list[int], list[str]]:
    """The column of each role, and the header that names them."""

    def known_names(header: list[str]) -> int:
        return sum(_find_name(choice or role, header) is not None for role, choice in wanted.items())

    header = max(layout.headers, key=known_names, default=[])
    found = {}
    for role, choice in wanted.items():
        if choice and choice.isdecimal() and int(choice) > 0:
            found[role] = int(choice) - 1
        elif choice and (column := _find_name(choice, header)) is not None:
            found[role] = column
        elif choice:
            raise FileError(
                f"it has no column {choice!r}; it has numbers in {_listing(layout.columns, header)}"
            )
    for role in wanted:
        if (
            role not in found
            and (column := _find_name(role, header)) is not None
            and column not in found.values()
        ):
            found[role] = column
    open_roles = [role for role in wanted if role not in found]
    spare = [column for column in layout.columns if column not in found.values()]
    if len(spare) > len(open_roles) and header[:1] == [""]:  # the index that pandas and R write
        spare = [column for column in spare if column > 0]
    in_order = found | dict(zip(open_roles, spare, strict=False))
    columns = [in_order.get(role, -1) for role in wanted]
    unchosen = [column for column, choice in zip(columns, wanted.values(), strict=True) if not choice]
    if open_roles and (len(spare) != len(open_roles) or unchosen != sorted(unchosen)):
        flags = " and ".join(f"-{role}" for role in open_roles)
        advice = f"choose with {flags}" if len(spare) >= len(open_roles) else f"the fit needs {len(wanted)}"
        raise FileError(f"it has numbers in the columns {_listing(layout.columns, header)}; {advice}")
    return columns, header


def _data_rows(lines: list[str], layout: Layout, header: list[str]) -> list[Row]:
    """Without comments, repeated headers and closing remarks."""
    rows = [
        row
        for row in split_rows(lines[layout.first_row - 1 :], layout.separator, layout.first_row)
        if row.cells not in layout.headers and not row.is_comment
    ]
    while sum(map(bool, rows[-1].cells)) == 1 and not rows[-1].number_columns():
        rows.pop()
    labels = sorted(set(range(len(rows[0].cells))) - set(layout.columns))
    for number, cells in rows:
        if header and layout.separator == "," and any(cells[len(header) :]):
            raise FileError(
                f"row {number} has more cells than the header; with decimal commas, separate by ;"
            )
        for column in labels:
            if column < len(cells) and _SUMMARY_LABEL.fullmatch(cells[column]):
                raise FileError(f"row {number} is a summary ({cells[column]!r}), not a point; remove it")
    return rows


def _decimal_mark(rows: list[Row], columns: list[int], separator: str) -> str:
    if mark := evident_decimal(row.cell(column) for row in rows for column in columns):
        return mark
    usual, unusual = ",." if separator == ";" else ".,"
    for row in rows:
        for cell in map(row.cell, columns):
            if unusual in cell and np.isfinite(parse_number(cell, usual)):
                raise FileError(
                    f"row {row.number}: {cell!r} may have decimals or thousands; "
                    "give the decimal mark with --decimal . or --decimal ,"
                )
    return usual


def _read_plain(lines: list[str], layout: Layout, columns: list[int], width: int) -> np.ndarray | None:
    """The quick way, for rows that hold nothing but numbers with the usual decimal mark."""
    body, separator = lines[layout.first_row - 1 :], layout.separator
    if separator == ";":
        if any("." in line for line in body):
            return None
        body = [line.replace(",", ".") for line in body]
    try:
        values = np.loadtxt(body, delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
    except ValueError:
        return None
    regular = len(values) == len(body) and max(columns) < values.shape[1] and width in (0, values.shape[1])
    return values[:, columns] if regular and np.isfinite(values).all() else None


def _read(path: PathLike, wanted: dict[str, str | None], decimal: str | None) -> Table:
    lines = _read_lines(path)
    layout = find_layout(lines)
    columns, header = _choose_columns(layout, wanted)
    names = [Row(0, header).cell(column) or f"column {column + 1}" for column in columns]
    if decimal is None and (values := _read_plain(lines, layout, columns, len(header))) is not None:
        return Table(values, names, layout.first_row + np.arange(len(values)))
    rows = _data_rows(lines, layout, header)
    decimal = decimal or _decimal_mark(rows, columns, layout.separator)
    values = np.array([[parse_number(row.cell(column), decimal) for row in rows] for column in columns]).T
    for index, place in np.argwhere(~np.isfinite(values))[:1]:
        cell = rows[index].cell(columns[place])
        fault = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
        if evident_decimal([cell]) not in (None, decimal):
            fault += f" with the decimal mark {decimal!r}"
        raise FileError(f"row {rows[index].number}, column {_listing([columns[place]], header)}: {fault}")
    return Table(values, names, np.array([row.number for row in rows]))


def read_table(path: PathLike, wanted: dict[str, str | None], decimal: str | None = None) -> Table:
    """Read a column for each role in `wanted`, such as "x", from a file or from standard input ("-").

    A column is chosen by its name or by its number from 1. With None, it is the one named like the role,
    or else the next column of numbers if there is no doubt which.
    """
    try:
        return _read(path, wanted, decimal)
    except FileError as error:
        raise FileError(f"cannot read {'standard input' if path == '-' else path}: {error}") from error
