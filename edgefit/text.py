"""Names and numbers as text for people."""

import math


def printable(text: str) -> str:
    """The text with control codes and undecodable bytes spelled out, as in a Python string."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def decimals_for(std: float | None) -> int:
    """The decimals that show the first digit of a standard deviation, and the second after a 1 or 2."""
    if not std or not math.isfinite(std):
        return 3
    return min(max(-math.floor(math.log10(std / 3)), 0), 9)


def with_std(value: float, std: float | None) -> str:
    """A value with as many decimals as its standard deviation supports.

    >>> with_std(40.10371, 0.004)
    '40.104 ± 0.004'
    """
    decimals = decimals_for(std)
    if std is None or not math.isfinite(std):
        return f"{value:z.{decimals}f}"
    return f"{value:z.{decimals}f} ± {std:.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def image_name(path: str | None, page: int | None) -> str:
    return (path or "image") + ("" if page is None else f" [{page}]")
