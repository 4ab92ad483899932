"""One kernel on several threads, each taking the next piece of work from a shared counter."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from edgefit.vision.options import check_count


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    if threads is None:
        return available_threads()
    check_count("threads", threads)
    return min(int(threads), available_threads())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: threads do not survive a fork."""
    return ThreadPoolExecutor(available_threads(), "edgefit")


def new_counter() -> np.ndarray:
    """With a cache line to itself."""
    return np.zeros(24, np.int64)[8:]


class Supply:
    """Items that one kernel writes while other threads already work on them."""

    def __init__(
        self, write: Callable[[np.ndarray], int] | None = None, count: int = 0, size: int = 0
    ) -> None:
        """`write(progress)` writes the items and returns their total size. Without it, `count` are there."""
        self._write, self.size = write, size
        self.progress = new_counter()  # see kernels.atomic.wait_for
        self.progress[0], self.progress[1] = count, write is None

    @property
    def count(self) -> int:
        return self.progress.item(0)

    def complete(self) -> None:
        write, self._write = self._write, None
        try:
            self.size = write(self.progress) if write else self.size
        finally:
            self.progress[1] = 1  # or the other threads would wait for ever


def share(work: Callable[[np.ndarray], object], threads: int, supply: Supply | None = None) -> None:
    """Call `work(counter)` on up to `threads` threads and wait. This one first completes the supply."""
    counter, helpers = new_counter(), []
    try:
        helpers = [_pool(os.getpid()).submit(work, counter) for _ in range(threads - 1)]
    finally:
        if supply is not None:
            supply.complete()
    work(counter)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
