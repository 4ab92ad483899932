"""One kernel on several threads, each taking the next piece of work from a shared counter."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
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


@contextmanager
def shared(work: Callable[[np.ndarray], object], threads: int) -> Iterator[None]:
    """Start `work(counter)` on `threads - 1` other threads; after the block, join in and wait for them."""
    counter = np.zeros(1, np.int64)
    helpers = [_pool(os.getpid()).submit(work, counter) for _ in range(threads - 1)]
    yield
    work(counter)
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def share(work: Callable[[np.ndarray], object], threads: int) -> None:
    with shared(work, threads):
        pass
