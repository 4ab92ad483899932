"""How `edgefit`, `measure` and `check` run a job, and what they print meanwhile."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NoReturn

import click

from edgefit.batch.files import find_images
from edgefit.batch.job import ERROR, FAILED, PASSED, Job, Outcome
from edgefit.batch.outputs import STANDARD_OUTPUT, Outputs
from edgefit.batch.run import Run
from edgefit.batch.sources import Source, sources_in
from edgefit.batch.tally import Tally
from edgefit.cli.terminal import BAD_INPUT, CHECK_FAILED, INTERRUPTED, print_error, print_line, print_note
from edgefit.garbage import resume_collecting
from edgefit.io.raster import MAX_PIXELS
from edgefit.text import counted


def take_outputs(given: dict[str, Any]) -> Outputs:
    """Remove the output options from a command's arguments."""
    jsonl = [STANDARD_OUTPUT if given.pop("as_json") else None, given.pop("jsonl")]
    others = {name: given.pop(name) for name in ("svg", "dxf", "csv", "report", "junit") if name in given}
    return Outputs(
        given.pop("output"), not given.pop("no_overlay"), jsonl=tuple(filter(None, jsonl)), **others
    )


def run_and_exit(
    job: Job,
    arguments: Sequence[str],
    *,
    page: int | None,
    max_pixels: int | None,
    jobs: int | None,
    scheduler: str | None,
    resume: bool,
    print_result: Callable[[Any], None] | None = None,
    print_statistics: Callable[[Tally], None] | None = None,
    amend: Callable[[Iterable[Source]], Iterable[Source]] = iter,
) -> NoReturn:
    """One image's result goes to `print_result`; each of many gets a line. `amend` may add sources."""
    files = find_images(arguments)
    run = Run(job, arguments, files, amend(sources_in(files, page, max_pixels or MAX_PIXELS)))
    say = print_note if job.outputs.streams else print_line
    with _terminate_as_interrupt():
        if run.is_single and not scheduler:
            outcome = run.single()
            written = list(outcome.written)
            if print_result and not job.outputs.streams:
                print_result(outcome.result)
            elif not job.outputs.streams:
                _print_outcome(outcome)
        else:
            written = _run_many(run, jobs, scheduler, resume)
            if print_statistics:
                print_statistics(run.tally)
            say(job.conclusion(run.tally))
    for path in dict.fromkeys([*written, *job.outputs.files]):
        say(f"Wrote {path}")
    counts = run.tally.counts
    click.get_current_context().exit(BAD_INPUT if counts[ERROR] else CHECK_FAILED if counts[FAILED] else 0)


def _run_many(run: Run, jobs: int | None, scheduler: str | None, resume: bool) -> list[str]:
    """Returns what to say of the files that were written for single images."""
    first, last, count = None, None, 0
    try:
        with _progress(len(run.files)) as show, closing(run.many(jobs, scheduler, resume)) as outcomes:
            for task, outcome in outcomes:
                resume_collecting()
                if resume and run.tally.total == 1:
                    print_note(f"Resuming: {counted(run.resumed, 'image')} finished before")
                if outcome.status == ERROR:
                    print_error(outcome.summary)
                elif not run.job.outputs.streams:
                    _print_outcome(outcome)
                picture = task.targets.picture or task.targets.video
                if picture in outcome.written and picture != last:
                    first, last, count = first or picture, picture, count + 1
                show(task.source)
    except KeyboardInterrupt:
        print_error(f"stopped after {counted(run.tally.total, 'image')}; add --resume to go on from there")
        click.get_current_context().exit(INTERRUPTED)
    return [] if first is None else [first + (f" and {count - 1:,} more like it" if count > 1 else "")]


def _print_outcome(outcome: Outcome) -> None:
    verdict = {PASSED: "pass  ", FAILED: "FAIL  "}.get(outcome.status, "")
    print_line(f"{verdict}{outcome.name}{': ' if outcome.summary else ''}{outcome.summary}")
    for line in outcome.details:
        print_line(f"      {line}")


@contextmanager
def _progress(files: int) -> Iterator[Callable[[Source], None]]:
    """A bar over the files, on a terminal only. Lines that are printed meanwhile appear above it."""
    if not sys.stderr.isatty():
        yield lambda source: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    console = Console(file=sys.stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        bar = progress.add_task("", total=files)

        def show(source: Source) -> None:
            progress.update(
                bar, advance=not source.page, description=f"page {source.page}" if source.page else ""
            )

        yield show


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Let a polite kill clean up as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
