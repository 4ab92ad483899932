"""A running batch's record of what it has finished, from which `--resume` goes on."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from edgefit import __version__
from edgefit.batch.job import ERROR, Job, Outcome, Task
from edgefit.io.files import PathLike, explaining_write_errors, remove_leftovers

_PREFIX = ".edgefit-journal-"
_KEPT_SECONDS = 30 * 24 * 3600  # for a batch that is never resumed


def _version_of(path: PathLike | None) -> list[int] | None:
    if path is None or not os.path.exists(path):
        return None
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns]


def _digest(facts: object) -> bytes:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16].encode()


class Journal:
    """A line for each finished image: a key that changes with its file, and its outcome as JSON.

    It lies hidden beside the results, or else in the user's cache folder, and is deleted at the end.
    Its name is a digest of the command, so that results made with other settings are never mixed in.
    """

    def __init__(self, job: Job, arguments: Sequence[str], resume: bool) -> None:
        settings = type(job).__name__, job.settings(), job.outputs, list(map(_version_of, job.input_files()))
        name = f"{_PREFIX}{_digest((__version__, Path.cwd(), arguments, settings)).decode()}"
        regular = [path for path in map(Path, job.outputs.files) if path.is_file() or not path.exists()]
        self._path = (regular[0].parent if regular else user_cache_path("edgefit")) / name
        self._file: BinaryIO | None = None
        self._offsets: dict[bytes, int] = {}
        with suppress(OSError):  # a batch can run where it could not be resumed
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("a+b" if resume else "w+b")
            self._read(self._file)

    def __len__(self) -> int:
        """How many images an earlier run finished."""
        return len(self._offsets)

    def _read(self, file: BinaryIO) -> None:
        offset = file.seek(0)
        for line in file:
            if line.endswith(b"\n"):
                self._offsets[line.partition(b" ")[0]] = offset
                offset += len(line)
        file.truncate(offset)  # a kill may have torn the last line

    @staticmethod
    def _key(task: Task) -> bytes:
        return _digest((task.source.path, task.source.page, _version_of(task.source.path), task.targets))

    def recall(self, task: Task) -> Outcome | None:
        """The earlier outcome, if the image is unchanged and the files made from it are still there."""
        if not (self._file and self._offsets) or (offset := self._offsets.get(self._key(task))) is None:
            return None
        self._file.seek(offset)
        with suppress(ValueError):
            video_before, fields = json.loads(self._file.readline().partition(b" ")[2])
            # An overlay video appears after its last frame; until then, all frames must be drawn again.
            if task.targets.video and video_before == _version_of(task.targets.video):
                return None
            if all(Path(path).exists() for path in fields["written"]):
                return Outcome(**fields)
        return None

    def record(self, task: Task, outcome: Outcome) -> None:
        """An image with an error is left out, to be tried again."""
        if self._file and outcome.status != ERROR and (key := self._key(task)) not in self._offsets:
            entry = json.dumps([_version_of(task.targets.video), vars(replace(outcome, frame=None))])
            with explaining_write_errors(self._path):
                self._file.seek(0, os.SEEK_END)
                self._file.write(b"%s %s\n" % (key, entry.encode()))
                self._file.flush()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # a full disk, which has been reported
                self._file.close()

    def delete(self) -> None:
        self.close()
        with suppress(OSError):
            self._path.unlink()
        remove_leftovers(self._path.parent, time.time() - _KEPT_SECONDS, _PREFIX)
