"""Bounded queues between the pipeline's stages. An error in any stage reaches the caller at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class _InThisThread(Executor):
    def submit(self, task: Callable[..., Outcome], /, *arguments: Any, **named: Any) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(task(*arguments, **named))
        return future


@contextmanager
def workers(name: str, threads: int = 1) -> Iterator[Executor]:
    """With 0 threads, the caller does the work. However the block ends, no work or thread is left."""
    pool = ThreadPoolExecutor(threads, f"sbsdb-{name}") if threads else _InThisThread()
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def mapped(
    pool: Executor, task: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    """The task's outcome for each item, in order, with up to `ahead` more under way."""
    running: deque[Future[Outcome]] = deque()
    for item in items:
        running.append(pool.submit(task, item))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _in_lots(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """What came before an error is still given."""
    lot: list[Item] = []
    try:
        for item in items:
            lot.append(item)
            if len(lot) == size:
                yield lot
                lot = []
    except Exception:
        yield lot
        raise
    yield lot


class Queue(NamedTuple):
    """Between two threads. Without places, there is no second thread."""

    places: int
    lot: int = 1  # items in a place: handing over a small frame costs as much as the work on it


@contextmanager
def read_ahead(items: Generator[Item, None, None], queue: Queue) -> Iterator[Iterator[Item]]:
    """Produce items in advance on another thread, starting now."""
    with closing(items), workers("read", min(queue.places, 1)) as reader:
        lots = _in_lots(items, queue.lot)
        due = deque(reader.submit(next, lots, None) for _ in range(queue.places))

        def drain() -> Iterator[Item]:
            while (lot := due[0].result()) is not None:
                due.popleft()
                due.append(reader.submit(next, lots, None))
                yield from lot

        yield drain() if queue.places else items


def write_behind(
    items: Iterable[Item], prepare: Callable[[Item], Callable[[], None]], queue: Queue, threads: int
) -> None:
    """Prepare the items side by side on other threads, and there call what that returns, in order."""

    def write_all(lot: list[Item], earlier: Future[None] | None) -> None:
        writes = [prepare(item) for item in lot]
        if earlier:
            earlier.result()
        for write in writes:
            write()

    running: deque[Future[None]] = deque()
    with workers("write", min(queue.places, threads)) as writers:
        for lot in _in_lots(items, queue.lot):
            running.append(writers.submit(write_all, lot, running[-1] if running else None))
            if len(running) > queue.places:
                running.popleft().result()
        if running:
            running[-1].result()
