"""Bounded queues between the pipeline's stages. An error in any stage reaches the caller at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain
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


def _in_batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """What came before an error is still given."""
    batch: list[Item] = []
    try:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                yield batch
                batch = []
    except Exception:
        yield batch
        raise
    yield batch


class Queue(NamedTuple):
    """Between two threads. Without places, there is no second thread."""

    places: int
    batch: int = 1  # items in a place: handing over a small frame costs as much as the work on it


def prepared_ahead(
    pool: Executor, prepare: Callable[[Item], object], items: Iterable[Item], queue: Queue
) -> Iterator[Item]:
    """The same items, each once it has been prepared on another thread."""

    def prepare_all(batch: list[Item]) -> list[Item]:
        for item in batch:
            prepare(item)
        return batch

    return chain.from_iterable(mapped(pool, prepare_all, _in_batches(items, queue.batch), queue.places))


@contextmanager
def read_ahead(items: Generator[Item, None, None], queue: Queue) -> Iterator[Iterator[Item]]:
    """Produce items in advance on another thread, starting now."""
    with closing(items), workers("read", min(queue.places, 1)) as reader:
        batches = _in_batches(items, queue.batch)
        due = deque(reader.submit(next, batches, None) for _ in range(queue.places))

        def drain() -> Iterator[Item]:
            while (batch := due[0].result()) is not None:
                due.popleft()
                due.append(reader.submit(next, batches, None))
                yield from batch

        yield drain() if queue.places else items


def write_behind(
    items: Iterable[Item], prepare: Callable[[Item], Callable[[], None]], queue: Queue, threads: int
) -> None:
    """Prepare the items side by side on other threads, and there call what that returns, in order."""

    def write_all(batch: list[Item], earlier: Future[None] | None) -> None:
        writes = [prepare(item) for item in batch]
        if earlier:
            earlier.result()
        for write in writes:
            write()

    running: deque[Future[None]] = deque()
    with workers("write", min(queue.places, threads)) as writers:
        for batch in _in_batches(items, queue.batch):
            running.append(writers.submit(write_all, batch, running[-1] if running else None))
            if len(running) > queue.places:
                running.popleft().result()
        if running:
            running[-1].result()
