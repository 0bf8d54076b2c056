"""Bounded queues between the pipeline's stages. An error in any stage reaches the caller at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, TypeVar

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


@contextmanager
def read_ahead(items: Generator[Item, None, None], depth: int) -> Iterator[Iterator[Item]]:
    """Produce up to `depth` items in advance on another thread, starting now. With 0, on demand."""
    with closing(items), workers("read", min(depth, 1)) as reader:
        queue = deque(reader.submit(next, items, None) for _ in range(depth))

        def drain() -> Iterator[Item]:
            while (item := queue[0].result()) is not None:
                queue.popleft()
                queue.append(reader.submit(next, items, None))
                yield item

        yield drain() if depth else items


def write_behind(items: Iterable[Item], write: Callable[[Item], None], depth: int) -> None:
    """Write the items in order on another thread, at most `depth` behind. With 0, on this one."""
    with workers("write", min(depth, 1)) as writer:
        deque(mapped(writer, write, items, depth), maxlen=0)
