"""Where the numbers are in a text table: its separator, its header and its first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edgefit.errors import FileError
from edgefit.io.numbers import is_number

_SEPARATORS = ("\t", ";", "|", " ", ",")  # the last two can be parts of a number, so they come last
_SAMPLE_LINES = 300
_COMMENT = re.compile(r"#(?!\d|#+$|N/A|NV$|[A-Z/0]+[!?])")  # but not a label like #1, or an error like #REF!
_GAP = re.compile(r"(?<![,;\s])[ \t]+(?![,;\s])")  # beside a comma or a semicolon, a space is only padding


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet or an editor shows it
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return _COMMENT.match(self.cells[0]) is not None

    def number_columns(self) -> set[int]:
        if self.is_comment:
            return set()
        return {column for column, cell in enumerate(self.cells) if is_number(cell)}


class Layout(NamedTuple):
    separator: str
    columns: list[int]  # those that mostly hold numbers
    headers: list[list[str]]  # rows that may name the columns, nearest to the data first
    first_row: int


def split_rows(lines: Iterable[str], separator: str, first_row: int = 1) -> Iterator[Row]:
    """The rows that are not empty."""
    if separator == " ":
        lines, separator = (_GAP.sub("\t", line.strip()) for line in lines), "\t"
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), first_row
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(number, cells)
            number = first_row + reader.line_num
    except csv.Error as error:
        raise FileError(f"row {number} cannot be split into cells: {error}") from error


def _names(row: Row, separator: str) -> list[str]:
    """Without the mark of a header that is written as a comment."""
    if separator == " " and row.cells[0] == "#":
        return row.cells[1:]
    return [row.cells[0].lstrip("# ") or row.cells[0], *row.cells[1:]]


def find_layout(lines: list[str]) -> Layout:
    samples = {separator: list(split_rows(lines[:_SAMPLE_LINES], separator)) for separator in _SEPARATORS}
    counts = {mark: sum(len(row.number_columns()) > 1 for row in rows) for mark, rows in samples.items()}
    separator = max(counts, key=lambda mark: 2 * counts[mark] > max(counts.values()))
    rows = samples[separator]
    data = [row for row in rows if len(row.number_columns()) > 1]
    if not data:
        raise FileError("no row has two numbers; it needs a column for each coordinate")
    filled = Counter(column for row in data for column in row.number_columns())
    columns = {column for column, count in filled.items() if 2 * count >= len(data)}

    # Above the first good row are titles, headers and perhaps rows of data with a bad cell.
    first_good = next((row for row in data if len(row.number_columns() & columns) > 1), data[0])
    above = [row for row in rows if row.number < first_good.number]
    headers = [row for row in above if not row.number_columns() & columns and sum(map(bool, row.cells)) > 1]
    below_headers = [row for row in above if not headers or row.number > headers[-1].number]
    damaged = [row for row in below_headers if len(row.cells) > 1 and row.number_columns() & columns]
    names = [_names(row, separator) for row in reversed(headers)]
    return Layout(separator, sorted(columns), names, [*damaged, first_good][0].number)
