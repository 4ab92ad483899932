"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in groups of thousands."""

import math
import re
from collections.abc import Iterable

DECIMAL_MARKS = (".", ",")

_SPELLINGS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_GROUP_MARKS = {".": f",'{_SPACES}", ",": f".'{_SPACES}"}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, groups in _GROUP_MARKS.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", groups) for mark, groups in _GROUP_MARKS.items()}


def parse_number(cell: str, decimal: str) -> float:
    """NaN if the cell is no number with this decimal mark."""
    cell = cell if cell.isascii() else cell.translate(_SPELLINGS)
    return float(cell.translate(_TO_PYTHON[decimal])) if _PATTERNS[decimal].fullmatch(cell) else math.nan


def is_number(cell: str) -> bool:
    return any(not math.isnan(parse_number(cell, decimal)) for decimal in DECIMAL_MARKS)


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way, unlike 1,234."""
    for cell in cells:
        if "." in cell or "," in cell:
            possible = [mark for mark in DECIMAL_MARKS if not math.isnan(parse_number(cell, mark))]
            if len(possible) == 1:
                return possible[0]
    return None
