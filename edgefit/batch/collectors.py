"""The files that collect all outcomes of a run. Each appears whole, when the run ends."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from edgefit.batch.job import ERROR, FAILED, Job, Outcome, Task
from edgefit.batch.outputs import STANDARD_OUTPUT
from edgefit.batch.tally import Tally
from edgefit.io.files import atomic_path, explaining_write_errors
from edgefit.io.spreadsheet import BYTE_ORDER_MARK, csv_header
from edgefit.text import printable

Collector = Callable[[Task, Outcome], None]


@contextmanager
def collecting(job: Job, tally: Tally, *, many: bool) -> Iterator[Collector]:
    """Open all outputs at once, so that one that cannot be written is known before the work starts."""
    outputs = job.outputs
    wanted = [_json_lines(path) for path in outputs.jsonl]
    wanted += [_csv(outputs.csv, job)] if outputs.csv else []
    wanted += [_index(outputs.report, job, tally)] if outputs.report and many else []
    wanted += [_junit(outputs.junit, tally)] if outputs.junit else []
    with ExitStack() as stack:
        collectors = [stack.enter_context(collector) for collector in (*wanted, _videos())]

        def collect(task: Task, outcome: Outcome) -> None:
            tally.add(outcome)
            for collector in collectors:
                collector(task, outcome)

        yield collect


@contextmanager
def _writer(path: str) -> Iterator[Callable[[str], None]]:
    with ExitStack() as stack:
        if path == STANDARD_OUTPUT:
            path, stream = "standard output", sys.stdout.buffer
        else:
            stream = stack.enter_context(stack.enter_context(atomic_path(path)).open("wb"))

        def write(text: str) -> None:
            with explaining_write_errors(path):
                stream.write(text.encode())
                stream.flush()

        yield write


@contextmanager
def _json_lines(path: str) -> Iterator[Collector]:
    with _writer(path) as write:
        yield lambda _, outcome: write(outcome.json_line + "\n")


@contextmanager
def _csv(path: str, job: Job) -> Iterator[Collector]:
    with _writer(path) as write:
        write(("" if path == STANDARD_OUTPUT else BYTE_ORDER_MARK) + csv_header(job.columns()))
        yield lambda _, outcome: write(outcome.csv_lines)


@contextmanager
def _index(path: str, job: Job, tally: Tally) -> Iterator[Collector]:
    from edgefit.render.index import IndexEntry, index_html

    entries = []

    def collect(task: Task, outcome: Outcome) -> None:
        link = None
        if outcome.thumbnail:
            link = Path(os.path.relpath(str(task.targets.page), Path(path).parent)).as_posix()
        entries.append(
            IndexEntry(outcome.name, outcome.status, outcome.summary, link, outcome.thumbnail, outcome.values)
        )

    with _writer(path) as write:
        yield collect
        write(index_html(Path(path).name, job.conclusion(tally), entries, job.charts(tally)))


@contextmanager
def _junit(path: str, tally: Tally) -> Iterator[Collector]:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    suite = Element("testsuite", name="edgefit")

    def collect(_: Task, outcome: Outcome) -> None:
        case = SubElement(suite, "testcase", classname="edgefit", name=printable(outcome.name))
        if tag := {FAILED: "failure", ERROR: "error"}.get(outcome.status):
            problem = SubElement(case, tag, message=printable(outcome.summary))
            problem.text = "\n".join(map(printable, outcome.details))

    with _writer(path) as write:
        yield collect
        counts = {"tests": tally.total, "failures": tally.counts[FAILED], "errors": tally.counts[ERROR]}
        suite.attrib |= {name: str(count) for name, count in counts.items()}
        suites = Element("testsuites")
        suites.append(suite)
        indent(suites)
        write(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, "unicode")}\n')


@contextmanager
def _videos() -> Iterator[Collector]:
    """One overlay video is open at a time, and is finished when the next input starts."""
    current = None

    def collect(task: Task, outcome: Outcome) -> None:
        nonlocal current
        if current and current[0] != task.targets.video:
            stack.close()
            current = None
        if outcome.frame is None:
            return
        if current is None:
            from edgefit.io.video import video_writer

            path, (height, width, _) = str(task.targets.video), outcome.frame.shape
            current = (
                path,
                stack.enter_context(video_writer(path, (width, height), task.source.frame_rate or 0)),
            )
        current[1](outcome.frame)

    with ExitStack() as stack:
        yield collect
