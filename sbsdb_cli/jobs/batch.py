"""Many jobs on an executor. One that fails, or takes its worker with it, leaves the others be."""

import itertools
import os
import queue
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sbsdb_cli.core.calendar import Listed
from sbsdb_cli.core.errors import ClusterLostError, SbsdbError, cause_of
from sbsdb_cli.filenames.names import Input
from sbsdb_cli.jobs.job import Job, Observer, Summary
from sbsdb_cli.runtime.limits import memory_at_hand, usable_cores

WORKER_BYTES = 1_000_000_000  # enough for 4K
WORKER_DEATHS = ("BrokenProcessPool", "KilledWorker")


class Outcome(NamedTuple):
    summary: Summary
    rows: list[Listed]  # of the table that may be printed


def share_cores(asked: int | None, jobs: int) -> tuple[int, int]:
    """How many workers to start, and how many threads each may use."""
    cores = usable_cores()
    fitting = (memory_at_hand() or cores * WORKER_BYTES) // WORKER_BYTES
    workers = max(1, min(asked or fitting, cores, jobs))
    return workers, cores // workers


def anchored(job: Job) -> Job:
    """For a worker with another working folder."""

    def absolute(name: str) -> str:
        return os.path.join(Path.cwd(), name)  # noqa: PTH118 - a final slash has a meaning

    def labelled(one: Input) -> Input:
        images, parts = tuple(map(absolute, one.images)), tuple(map(labelled, one.parts))
        return one._replace(name=absolute(one.name), images=images, label=one.name, parts=parts)

    settings = copy(job.settings)
    settings.roi, settings.exclude = (
        [absolute(region) if isinstance(region, str) else region for region in regions]
        for regions in (settings.roi, settings.exclude)
    )
    if settings.reference:
        settings.reference = absolute(settings.reference)
    return replace(
        job,
        input=labelled(job.input),
        outputs={kind: absolute(name) for kind, name in job.outputs.items()},
        settings=settings,
    )


def _failure(job: Job, error: BaseException) -> Summary:
    name = job.input.name
    if type(error).__name__ in WORKER_DEATHS:
        cause = "its worker process died"
    elif isinstance(error, SbsdbError):
        cause = str(error)
    else:
        cause = (
            "out of memory"
            if isinstance(error, MemoryError)
            else f"{type(error).__name__}: {cause_of(error)}"
        )
    return Summary("failed", error=cause if cause.startswith(name) else f"{name}: {cause}")


def attempt(job: Job) -> Outcome:
    """Runs on a worker."""
    from sbsdb_cli.jobs.performing import perform  # the process that only plans and reports needs no NumPy

    rows: list[Listed] = []
    try:
        return Outcome(perform(job, Observer(on_row=rows.append)), rows)
    except Exception as error:
        return Outcome(_failure(job, error), rows)


def outcomes(executor: Executor, jobs: Iterable[Job], most: int) -> Iterator[tuple[int, Job, Outcome]]:
    """Each with its job and that job's place, as they finish. At most `most` are handed out at a time."""
    waiting = enumerate(jobs)
    running: dict[Future[Outcome], tuple[int, Job]] = {}
    finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    while True:
        for place, job in itertools.islice(waiting, most - len(running)):
            future = executor.submit(attempt, job)
            running[future] = place, job
            future.add_done_callback(finished.put)
        if not running:
            return
        future = finished.get()
        place, job = running.pop(future)
        try:
            outcome = future.result()
        except ClusterLostError:
            raise
        except Exception as error:
            outcome = Outcome(_failure(job, error), [])
        yield place, job, outcome
