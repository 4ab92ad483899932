"""A job run over its inputs: one image in this thread, or many on all cores."""

import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from edgefit.batch.collectors import collecting
from edgefit.batch.files import names_many
from edgefit.batch.job import ERROR, Job, Outcome, Task
from edgefit.batch.outputs import Naming
from edgefit.batch.sources import Source
from edgefit.batch.tally import Tally
from edgefit.errors import EdgefitError
from edgefit.io.files import remove_leftovers
from edgefit.vision.threads import available_threads

if TYPE_CHECKING:
    from edgefit.batch.workers import Workers

# A process takes half a second to start, which pays off from about this many files each. Threads start
# at once, but take turns at formatting the results.
_FILES_PER_PROCESS = 32


class Run:
    """`arguments` are as the user gave them, `files` what they stand for, `sources` the images."""

    def __init__(
        self, job: Job, arguments: Sequence[str], files: Sequence[str], sources: Iterable[Source]
    ) -> None:
        job.outputs.check([*files, *job.input_files()])
        sources = iter(sources)
        one_file = len(arguments) == 1 and not names_many(arguments[0])
        first = list(islice(sources, 2 if one_file else 0))
        self.is_single = len(first) == 1 and not first[0].frame_rate
        self.job, self.files, self.tally = job, files, Tally()
        self.resumed = 0  # images that an earlier run had finished
        self._arguments = arguments
        naming = Naming(job.outputs, files, one_file=one_file, one_image=self.is_single)
        self._tasks = (
            Task(source, naming.targets(source, job.draws_video, job.picture_tag))
            for source in chain(first, sources)
        )

    def single(self) -> Outcome:
        """The outcome of the only image, with its result. A bad image raises."""
        task = next(self._tasks)
        outcome = replace(self.job, keeps_result=True)(task)
        if outcome.status == ERROR:
            raise EdgefitError(outcome.summary)
        with collecting(self.job, self.tally, many=False) as collect:
            collect(task, outcome)
        return outcome

    def many(
        self, jobs: int | None, scheduler: str | None, resume: bool
    ) -> Generator[tuple[Task, Outcome], None, None]:
        """Each image's outcome, in order. The outputs are complete only when this is exhausted."""
        from edgefit.batch.journal import Journal

        started, folders = time.time(), {Path(path).parent for path in self.job.outputs.files}
        with (
            self._workers(jobs, scheduler) as workers,
            closing(Journal(self.job, self._arguments, resume)) as journal,
        ):
            self.resumed = len(journal)
            job = replace(self.job, threads=self.job.threads or max(available_threads() // workers.count, 1))
            outcomes = workers.map(
                job,
                self._tasks,
                on_death=job.failure,
                is_heavy=lambda task: bool(task.source.photo),
                recall=journal.recall,
            )
            with collecting(job, self.tally, many=not self.is_single) as collect, closing(outcomes):
                for task, outcome in outcomes:
                    if outcome.status == ERROR and not self.tally.counts[ERROR]:
                        job.check_settings()
                    journal.record(task, outcome)
                    collect(task, outcome)
                    if resume:
                        folders.update(Path(path).parent for path in outcome.written)
                    yield task, outcome
            journal.delete()
        for folder in folders if resume else ():
            remove_leftovers(folder, before=started)

    def _workers(self, jobs: int | None, scheduler: str | None) -> "AbstractContextManager[Workers]":
        from edgefit.batch.processes import Processes
        from edgefit.batch.workers import Threads, connect

        if scheduler:
            return connect(scheduler, jobs)
        count = jobs or available_threads()
        processes = min(count, len(self.files) // _FILES_PER_PROCESS)
        return closing(Processes(processes) if processes > max(count // 4, 1) else Threads(count))
