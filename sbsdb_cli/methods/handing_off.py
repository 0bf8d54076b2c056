"""Work that no later frame depends on runs on the pipeline's pool, beside the work that one does."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Outcome = TypeVar("Outcome")

AHEAD = 2  # tasks under way while the next is prepared


def handed_off(
    pool: Executor, tasks: Iterable[Callable[[], Outcome]], ahead: int = AHEAD
) -> Iterator[Outcome]:
    """The tasks' outcomes, in order. A task must hold nothing that changes after it is made."""
    running: deque[Future[Outcome]] = deque()
    for task in tasks:
        running.append(pool.submit(task))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
