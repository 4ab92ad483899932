"""The job of `edgefit measure`, and the capability of a process over many parts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgefit.batch.job import ERROR, FAILED, PASSED, Job, Outcome
from edgefit.batch.sources import Source
from edgefit.batch.tally import Tally
from edgefit.geometry.detections import Detections
from edgefit.io.images import Photo
from edgefit.metrology.inspection import Inspection, Verdict
from edgefit.metrology.recipe import Recipe
from edgefit.metrology.recipe_file import Check
from edgefit.render.gauge import draw_inspection
from edgefit.render.index import Chart
from edgefit.render.report import CheckRow, report_html
from edgefit.text import counted, decimals_for, with_std


class Capability(NamedTuple):
    """One check over all parts, as text. "-" stands for what is undefined."""

    check: str
    measured: str
    failed: str
    mean: str
    std: str
    lowest: str
    highest: str
    limits: str
    cpk: str


@dataclass(frozen=True, kw_only=True)
class MeasureJob(Job[Inspection]):
    recipe: Recipe

    def analyse(self, photo: Photo, source: Source) -> Inspection:
        return self.recipe.run(photo)

    def judge(self, result: Inspection) -> Outcome:
        failed = {name: verdict for name, verdict in result.checks.items() if not verdict.passed}
        causes = [f"{name}: {reason}" for name, reason in result.missing.items()]
        causes += [
            verdict.reason or f"{name} is {verdict} (allowed: {limits_text(verdict.check)})"
            for name, verdict in failed.items()
        ]
        return Outcome(
            PASSED if result.passed else FAILED,
            result.reason or "; ".join(dict.fromkeys(causes)),
            values={name: verdict.value for name, verdict in result.checks.items()},
            failed_values=list(failed),
        )

    def document(self, result: Inspection, source: Source) -> dict[str, Any]:
        document = result.to_dict()
        if source.page is not None:
            document["image"]["page"] = source.page
        return document

    def failure_document(self, source: Source, error: str) -> dict[str, Any]:
        return super().failure_document(source, error) | {"passed": False}

    def columns(self) -> Sequence[str]:
        checks = [f"{name}.{part}" for name in self.recipe.checks for part in ("value", "std", "passed")]
        return "image", "page", "passed", "unit", *checks, "reason", "error"

    def rows(self, result: Inspection) -> Iterable[dict[str, Any]]:
        row = {"passed": result.passed, "unit": result.unit, "reason": self.judge(result).summary}
        for name, verdict in result.checks.items():
            row |= {f"{name}.{part}": value for part, value in verdict.to_dict().items()}
        return [row]

    def shapes(self, result: Inspection) -> Detections:
        calibration = result.units.calibration
        return Detections.from_shapes(
            (replace(shape, id=id) for id, shape in enumerate(result.shapes.values(), 1)),
            width=result.width,
            height=result.height,
            path=result.path,
            unit=result.unit,
            scale=None if calibration else result.units.scale,
            to_image=calibration.to_image if calibration else None,
        )

    def picture(self, photo: Photo, result: Inspection) -> np.ndarray:
        return draw_inspection(photo, result)

    def page(self, photo: Photo, result: Inspection) -> str:
        names = dict(enumerate(result.shapes, 1))
        checks = [_check_row(name, verdict, names) for name, verdict in result.checks.items()]
        checks.sort(key=lambda row: result.checks[row.name].passed)
        summary = "PASS" if result.passed else f"FAIL: {self.judge(result).summary}"
        return report_html(photo, self.shapes(result), summary=summary, names=names, checks=checks)

    def capabilities(self, tally: Tally) -> list[Capability]:
        rows = []
        for name, check in self.recipe.checks.items():
            spread = tally.spreads[name]
            decimals = decimals_for(spread.std) + 1
            values = (
                _number(value, decimals) for value in (spread.mean, spread.std, spread.lowest, spread.highest)
            )
            cpk = _number(spread.cpk(check.min, check.max), 2)
            rows.append(
                Capability._make(
                    (name, str(spread.count), str(tally.failures[name]), *values, limits_text(check), cpk)
                )
            )
        return rows

    def charts(self, tally: Tally) -> list[Chart]:
        """Those with the most failures come first."""
        charts = [
            Chart(
                row.check,
                f"mean {row.mean} · std {row.std} · Cpk {row.cpk} · {row.failed} failed",
                check.min,
                check.max,
            )
            for row, check in zip(self.capabilities(tally), self.recipe.checks.values(), strict=True)
        ]
        return sorted(charts, key=lambda chart: -tally.failures[chart.name])

    def conclusion(self, tally: Tally) -> str:
        passed, errors = tally.counts[PASSED], tally.counts[ERROR]
        parts = tally.total - errors
        text = (
            f"Yield {passed / parts:.1%}: {passed:,} of {counted(parts, 'part')} passed"
            if parts
            else "No part measured"
        )
        text += f"; {counted(errors, 'image')} had an error" if errors else ""
        return f"{text}. Lengths are in {self.recipe.units.name}."

    def input_files(self) -> Sequence[Path]:
        return self.recipe.files


def limits_text(check: Check) -> str:
    if check.min is not None and check.max is not None:
        return f"{check.min:.10g} to {check.max:.10g}"
    if check.min is not None:
        return f"at least {check.min:.10g}"
    return "" if check.max is None else f"at most {check.max:.10g}"


def _number(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}" if math.isfinite(value) else "-"


def _check_row(name: str, verdict: Verdict, names: dict[int, str]) -> CheckRow:
    value = "-" if verdict.value is None else f"{with_std(verdict.value, verdict.std)} {verdict.unit}"
    if verdict.passed:
        result = "pass" if verdict.limited else ""
    else:
        result = f"FAIL: {verdict.reason}" if verdict.reason else "FAIL"
    ids = [id for id, feature in names.items() if feature in verdict.check.of]
    return CheckRow(name, value, limits_text(verdict.check), result, ids)
