"""Reader -> method -> writers. The only place with threads and queues."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from sbsdb_cli.core.errors import DamagedInputError
from sbsdb_cli.core.frames import Frame, Result
from sbsdb_cli.core.limits import check_memory
from sbsdb_cli.core.settings import MethodSettings, ReadSettings
from sbsdb_cli.methods import make_method
from sbsdb_cli.read import Source, open_source
from sbsdb_cli.write.claims import Origin
from sbsdb_cli.write.outputs import Output, Outputs, check_paths

Item = TypeVar("Item")

QUEUE_BYTES = 24_000_000  # evens out keyframes and memory updates, at any frame size
QUEUE_LENGTHS = range(2, 17)


@dataclass(frozen=True)
class Job:
    input: str
    outputs: Mapping[str, str]  # kind -> path
    method: MethodSettings
    reading: ReadSettings = field(default_factory=ReadSettings)
    overwrite: bool = False
    allow_damaged: bool = False

    def recorded_settings(self) -> dict[str, Any]:
        """As JSON values. Times, rates and infinities become text, to stay exact."""
        settings = {"method": self.method.method, **asdict(self.method), **asdict(self.reading)}
        return {
            name: value if isinstance(value, int | None) else str(value) for name, value in settings.items()
        }


@dataclass(frozen=True)
class Summary:
    source: Source
    frames: int
    seconds: float
    written: list[str]
    notes: list[str]
    warnings: list[str]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _worker(name: str, threads: int = 1) -> Iterator[ThreadPoolExecutor]:
    """However the block ends, queued work is dropped and no thread is left."""
    pool = ThreadPoolExecutor(threads, f"sbsdb-{name}")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def read_ahead(items: Generator[Item, None, None], depth: int) -> Iterator[Iterator[Item]]:
    """Produce up to `depth` items in advance on another thread, starting now."""
    with closing(items), _worker("read") as reader:
        queue = deque(reader.submit(next, items, None) for _ in range(depth))

        def drain() -> Iterator[Item]:
            while (item := queue.popleft().result()) is not None:
                queue.append(reader.submit(next, items, None))
                yield item

        yield drain()


def _write_behind(results: Iterator[Result], write: Callable[[Result], None], depth: int) -> None:
    with _worker("write") as writer:
        queue: deque[Future[None]] = deque()
        for result in results:
            queue.append(writer.submit(write, result))
            if len(queue) > depth:
                queue.popleft().result()
        for pending in queue:
            pending.result()


def _until_damage(frames: Iterator[Frame], damage: list[DamagedInputError]) -> Iterator[Frame]:
    """End normally at a break, so that the method still gives results for the frames it holds."""
    try:
        yield from frames
    except DamagedInputError as error:
        damage.append(error)


def _queue_length(source: Source) -> int:
    return min(max(QUEUE_BYTES // source.info.first.nbytes, QUEUE_LENGTHS[0]), QUEUE_LENGTHS[-1])


def run(job: Job, on_frame: Callable[[int | None], None] = lambda expected: None) -> Summary:
    """Do one job. `on_frame` hears of each frame written, with the number expected in all."""
    began = time.perf_counter()
    check_paths(job.outputs)
    source = open_source(job.input, job.reading)
    depth = _queue_length(source)
    planned = [Output(kind, name, source.info) for kind, name in job.outputs.items()]
    damage: list[DamagedInputError] = []
    with (
        Outputs(planned, Origin(source.name, source.files, source.stems), job.overwrite) as outputs,
        _worker("method", usable_cores()) as pool,
    ):
        method = make_method(job.method, source.info, set(job.outputs), pool)
        check_memory(source.name, method.memory_needed + 4 * depth * source.info.first.nbytes)
        expected = source.expected_count

        def write(result: Result) -> None:
            outputs.write(result)
            on_frame(expected)

        with read_ahead(source.frames(), depth) as frames:
            if method.sampling:
                with read_ahead(source.sample(method.sampling), method.sampling.count) as samples:
                    method.prime(samples)
            _write_behind(method.process(_until_damage(frames, damage)), write, depth)
        if damage and not outputs.count:
            raise damage[0]
        refused = bool(damage) and not job.allow_damaged
        written = outputs.commit(job.recorded_settings(), bool(damage), as_partial=refused)
    if refused:
        raise DamagedInputError(f"{damage[0]}; kept as {', '.join(written)} (--allow-damaged accepts it)")
    warnings = [*source.warnings, *map(str, damage)]
    return Summary(source, outputs.count, time.perf_counter() - began, written, method.notes, warnings)
