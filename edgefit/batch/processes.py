"""Workers that are processes of this machine."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from functools import partial
from typing import Any

from edgefit.batch.workers import Item, Result, WorkerDied, Workers
from edgefit.garbage import postpone_collecting, resume_collecting

# Handing work to a process and back costs about 1 ms, so quick items go in bundles of this much work.
_BUNDLE_SECONDS, _LARGEST_BUNDLE = 0.1, 6
_KEPT_BYTES = 31 * 2**20  # glibc adapts to blocks of up to 32 MiB


class Processes(Workers):
    """A dying process takes all items in flight with it. Each is run again alone, to find the cause."""

    _ahead = 4 * _LARGEST_BUNDLE

    def __init__(self, count: int) -> None:
        super().__init__(_process_pool(count), count)
        self._alone = _process_pool(1)
        self._held: dict[Future[Any], Any] = {}  # the next bundle
        self._item_seconds = _BUNDLE_SECONDS

    def _submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_running_or_notify_cancel()  # only its bundle can be cancelled, by `close`
        self._held[future] = item
        if len(self._held) >= _LARGEST_BUNDLE or len(self._held) * self._item_seconds >= _BUNDLE_SECONDS:
            self._flush(function)
        return future

    def _flush(self, function: Callable[[Item], Result]) -> None:
        while self._held:
            try:
                bundle = self._executor.submit(_run_bundle, function, list(self._held.values()))
            except BrokenExecutor:
                self._executor = _process_pool(self.count)
            else:
                bundle.add_done_callback(partial(self._unpack, list(self._held)))
                self._held = {}

    def _unpack(self, futures: Sequence[Future[Result]], bundle: Future[tuple[list[Result], float]]) -> None:
        if bundle.cancelled():
            return
        if error := bundle.exception():
            for future in futures:
                future.set_exception(error)
            return
        results, self._item_seconds = bundle.result()
        for future, result in zip(futures, results, strict=True):
            future.set_result(result)

    def _result(self, future: Future[Result], function: Callable[[Item], Result], item: Item) -> Result:
        if future in self._held:
            self._flush(function)
        if not isinstance(future.exception(), BrokenExecutor):
            return future.result()
        try:
            return self._alone.submit(_run_whole, function, item).result()
        except BrokenExecutor:
            self._alone = _process_pool(1)
            raise WorkerDied from None

    def close(self) -> None:
        super().close()
        self._alone.shutdown()


def _process_pool(count: int) -> Executor:
    # Spawned, since a fork would copy the locks of OpenCV's and our own threads. They start on first use.
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_process)


_working = threading.Lock()


def _run_whole(function: Callable[[Item], Result], item: Item) -> Result:
    with _working:
        return function(item)


def _run_bundle(function: Callable[[Item], Result], items: Sequence[Item]) -> tuple[list[Result], float]:
    """The results, and the mean seconds for each."""
    started = time.perf_counter()
    results = [_run_whole(function, item) for item in items]
    resume_collecting()
    return results, (time.perf_counter() - started) / len(items)


def _start_process() -> None:
    """Ctrl-C is the parent's business. If the parent is killed, finish the item in hand and leave."""

    def leave_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        with _working:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    for name in ("OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = "1"  # the other cores have processes of their own
    postpone_collecting()
    bytes(_KEPT_BYTES)  # once it has freed such a block, malloc keeps one image's memory for the next
