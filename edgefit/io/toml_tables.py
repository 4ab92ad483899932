"""Reading a TOML file that people type, so that each error names its line and the nearest valid name."""

import difflib
import math
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, Self

from edgefit.errors import FileError

_MOST_BYTES = 5_000_000  # tens of thousands of features
_KEY_START = re.compile(r"""\s*(\[)?\s*((?:"[^"]*"|'[^']*'|[^\]=#"'])+)[\]=]""")
_KEY_PART = re.compile(r""""([^"]*)"|'([^']*)'|([^.\s]+)""")


def nearest(name: str, valid: Collection[str]) -> str:
    """A hint at what was meant by an unknown name."""
    by_lower_case = {candidate.lower(): candidate for candidate in valid}
    for match in difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5):
        return f"did you mean {by_lower_case[match]!r}?"
    return f"choose from {', '.join(valid)}" if valid else "there are none to choose from"


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and -math.inf < value < math.inf and abs(value) < 1e300


@dataclass(frozen=True)
class Table:
    """One table of a file. Its getters return None for a key that is absent."""

    values: dict[str, Any]
    path: Path
    text: str
    keys: tuple[str, ...] = ()  # from the top of the file to this table

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise FileError(f"cannot read {path}: it is larger than {_MOST_BYTES // 10**6} MB")
            return cls.parse(path.read_text(encoding="utf-8-sig"), path)
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise FileError(f"cannot read {path}: it is not TOML text in UTF-8") from None

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        try:
            return cls(tomllib.loads(text), path, text)
        except tomllib.TOMLDecodeError as error:
            raise FileError(f"{path} is not valid TOML: {error}{_syntax_hint(text, error)}") from None

    def refuse(self, key: str | None, problem: str) -> NoReturn:
        line = self._line_of(self.keys if key is None else (*self.keys, key))
        place = [
            str(self.path),
            f"line {line}" if line else "",
            f"[{'.'.join(self.keys)}]" if self.keys else "",
        ]
        raise FileError(f"{', '.join(filter(None, place))}: {problem}")

    def expect(self, required: Collection[str], optional: Collection[str]) -> None:
        for key in self.values:
            if key not in required and key not in optional:
                self.refuse(key, f"unknown key {key!r}; {nearest(key, [*required, *optional])}")
        for key in required:
            if key not in self.values:
                self.refuse(None, f"{key} is missing")

    def table(self, key: str) -> Self:
        values = self.values.get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, f"{key} must be a table, as in [{'.'.join((*self.keys, key))}]")
        return replace(self, values=values, keys=(*self.keys, key))

    def tables(self) -> dict[str, Self]:
        return {key: self.table(key) for key in self.values}

    def number(self, key: str) -> float | None:
        if key in self.values and not _is_number(self.values[key]):
            self.refuse(key, f"{key} must be a finite number, not {self.values[key]!r}")
        return float(self.values[key]) if key in self.values else None

    def numbers(self, key: str, count: int) -> tuple[float, ...] | None:
        if (value := self.values.get(key)) is None:
            return None
        if not (isinstance(value, list) and len(value) == count and all(map(_is_number, value))):
            self.refuse(key, f"{key} must be a list of {count} numbers with decimal points, not {value!r}")
        return tuple(map(float, value))

    def string(self, key: str) -> str | None:
        if not isinstance(value := self.values.get(key), str | None):
            self.refuse(key, f"{key} must be text in quotes, not {value!r}")
        return value

    def choice(self, key: str, valid: Collection[str]) -> str | None:
        """One of some lower-case words, in any case."""
        if (value := self.string(key)) is None:
            return None
        if (word := value.strip().lower()) not in valid:
            self.refuse(key, f"unknown {key} {value!r}; {nearest(value, valid)}")
        return word

    def names(self, key: str, noun: str, valid: Collection[str]) -> tuple[str, ...]:
        """A list of names, or one alone."""
        names = self.values[key] if isinstance(self.values[key], list) else [self.values[key]]
        for name in names:
            if not isinstance(name, str) or name not in valid:
                self.refuse(key, f"unknown {noun} {name!r}; {nearest(str(name), valid)}")
        if len(set(names)) < len(names):
            self.refuse(key, f"{key} names the same {noun} twice")
        return tuple(names)

    def file(self, key: str) -> Path | None:
        """A path relative to this file, with the separators of any system."""
        name = self.string(key)
        if name is None:
            return None
        path = self.path.parent / name.replace("\\", "/")
        return (
            path if self.path.parent.exists() else path.resolve()
        )  # ".." cannot leave a folder yet to be made

    def _line_of(self, keys: tuple[str, ...]) -> int | None:
        """The first line that spells out the most of a key; tomllib keeps no positions."""
        best, most = None, 0
        header: list[str] = []
        for number, line in enumerate(self.text.split("\n"), 1):
            if start := _KEY_START.match(line):
                parts = ["".join(part) for part in _KEY_PART.findall(start[2])]
                header, spelled = (parts, parts) if start[1] else (header, header + parts)
                shared = min(len(spelled), len(keys))
                if shared > most and tuple(spelled[:shared]) == keys[:shared]:
                    best, most = number, shared
        return best


def _syntax_hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"line (\d+)", str(error))
    line = text.rstrip().split("\n")[int(place[1]) - 1 if place else -1 :][:1]
    if line and re.search(r"=\s*-?\d+,\d", line[0]):
        return "; write numbers with a decimal point, not a comma"
    if line and "\N{NO-BREAK SPACE}" in line[0]:
        return "; the line holds a no-break space"
    return "; write paths with / in place of \\" if line and "\\" in line[0] else ""
