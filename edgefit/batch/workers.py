"""One function over many items, in order and in bounded memory: on threads or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from edgefit.errors import EdgefitError, OptionError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Items started ahead of the oldest unfinished one, per worker. Many keep the workers busy past a large
# image; items that carry their pixels must be few.
_LIGHT_AHEAD, _HEAVY_AHEAD = 12, 2
_CONNECT_SECONDS = 10


class WorkerDied(EdgefitError):
    """An item ended the process that worked on it, more than once."""

    def __str__(self) -> str:
        return "its worker died; it may have run out of memory"


class Workers:
    """An executor, and how many items it runs at once."""

    _ahead = _LIGHT_AHEAD

    def __init__(self, executor: Executor, count: int) -> None:
        self._executor = executor
        self.count = count

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        on_death: Callable[[Item, str], Result],
        is_heavy: Callable[[Item], bool],
        recall: Callable[[Item], Result | None] = lambda item: None,
    ) -> Generator[tuple[Item, Result], None, None]:
        """Each item with its result. An item whose result `recall` knows is not run again."""
        pending: deque[tuple[Item, Future[Result]]] = deque()

        def finish_oldest() -> tuple[Item, Result]:
            item, future = pending.popleft()
            try:
                return item, self._result(future, function, item)
            except WorkerDied as error:
                return item, on_death(item, str(error))

        try:
            for item in items:
                known = recall(item)
                pending.append((item, self._submit(function, item) if known is None else _finished(known)))
                if heavy := is_heavy(item):
                    self._flush(function)
                most = self.count * (_HEAVY_AHEAD if heavy else self._ahead)
                while pending and (len(pending) >= most or pending[0][1].done()):
                    yield finish_oldest()
            self._flush(function)
            while pending:
                yield finish_oldest()
        finally:
            for _, future in pending:
                future.cancel()

    def _submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        return self._executor.submit(function, item)

    def _flush(self, function: Callable[[Item], Result]) -> None:
        """Start the items that `_submit` has held back."""

    def _result(self, future: Future[Result], function: Callable[[Item], Result], item: Item) -> Result:
        return future.result()

    def close(self) -> None:
        """Let running items finish, so that they leave no half-written file."""
        self._executor.shutdown(cancel_futures=True)


def _finished(result: Result) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_result(result)
    return future


class Threads(Workers):
    def __init__(self, count: int) -> None:
        super().__init__(ThreadPoolExecutor(count, "edgefit-batch"), count)


class Borrowed(Workers):
    """The caller's executor, which stays open."""

    def close(self) -> None:
        pass


class Cluster(Borrowed):
    """A Dask client. Dask runs a dead worker's items again elsewhere."""

    def __init__(self, client: Any, count: int | None = None) -> None:
        super().__init__(client.get_executor(pure=False), count or max(sum(client.nthreads().values()), 1))
        self._client = client

    def _submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        with _explaining_dask_errors():
            return super()._submit(function, item)

    def _result(self, future: Future[Result], function: Callable[[Item], Result], item: Item) -> Result:
        with _explaining_dask_errors():
            while not wait([future], timeout=1).done:
                if self._client.status == "closed":  # it has lost its scheduler, and leaves futures pending
                    raise CancelledError
            return future.result()


@contextmanager
def _explaining_dask_errors() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise WorkerDied from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise EdgefitError("the Dask scheduler is gone, or has cancelled the work") from error


@contextmanager
def connect(address: str, count: int | None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at an address such as tcp://host:8786."""
    try:
        from distributed import Client
    except ImportError:
        raise OptionError('a scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with closing(client):
        if not client.nthreads():
            raise OptionError(f"the Dask scheduler at {address} has no workers")
        yield Cluster(client, count)
