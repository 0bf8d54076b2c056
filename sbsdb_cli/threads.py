"""Bounded queues between the pipeline's stages. An error in any stage reaches the caller at once."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(name: str, threads: int = 1) -> Iterator[ThreadPoolExecutor]:
    """However the block ends, queued work is dropped and no thread is left."""
    pool = ThreadPoolExecutor(threads, f"sbsdb-{name}")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def read_ahead(items: Generator[Item, None, None], depth: int) -> Iterator[Iterator[Item]]:
    """Produce up to `depth` items in advance on another thread, starting now."""
    with closing(items), workers("read") as reader:
        queue = deque(reader.submit(next, items, None) for _ in range(depth))

        def drain() -> Iterator[Item]:
            while (item := queue[0].result()) is not None:
                queue.popleft()
                queue.append(reader.submit(next, items, None))
                yield item

        yield drain()


def write_behind(items: Iterator[Item], write: Callable[[Item], None], depth: int) -> None:
    """Write the items in order on another thread, at most `depth` behind."""
    with workers("write") as writer:
        queue: deque[Future[None]] = deque()
        for item in items:
            queue.append(writer.submit(write, item))
            if len(queue) > depth:
                queue.popleft().result()
        for pending in queue:
            pending.result()
