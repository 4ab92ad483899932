"""Counts and statistics over a batch, in constant memory."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgefit.batch.job import Outcome


@dataclass
class Spread:
    """The running mean and standard deviation of one value (Welford)."""

    count: int = 0
    mean: float = math.nan
    lowest: float = math.inf
    highest: float = -math.inf
    _squares: float = 0.0

    def add(self, value: float) -> None:
        before = self.mean if self.count else value
        self.count += 1
        self.mean = before + (value - before) / self.count
        self._squares += (value - before) * (value - self.mean)
        self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)

    @property
    def std(self) -> float:
        """Of the sample, with n - 1."""
        return math.sqrt(self._squares / (self.count - 1)) if self.count > 1 else math.nan

    def cpk(self, low: float | None, high: float | None) -> float:
        """The distance from the mean to the nearer limit, in 3 std. NaN without a limit or a spread."""
        margins = [sign * (limit - self.mean) for sign, limit in ((-1, low), (1, high)) if limit is not None]
        return min(margins) / (3 * self.std) if margins and self.std > 0 else math.nan


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)  # of each status
    failures: Counter[str] = field(default_factory=Counter)  # of each value
    spreads: defaultdict[str, Spread] = field(default_factory=lambda: defaultdict(Spread))

    @property
    def total(self) -> int:
        return self.counts.total()

    def add(self, outcome: "Outcome") -> None:
        self.counts[outcome.status] += 1
        self.failures.update(outcome.failed_values)
        for name, value in outcome.values.items():
            if value is not None:
                self.spreads[name].add(value)
