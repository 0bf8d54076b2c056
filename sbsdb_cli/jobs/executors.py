"""Where jobs run. Worker processes and a Dask cluster are both a `concurrent.futures.Executor`."""

import logging
import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from sbsdb_cli.core.errors import ClusterLostError, SbsdbError, SettingsError, reported_as
from sbsdb_cli.filenames.names import shown
from sbsdb_cli.runtime.process import exit_on_signals, stop_signals, tune_for_speed

Outcome = TypeVar("Outcome")

CONNECT_SECONDS, WATCH_SECONDS = 15, 1


def _start_worker() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    tune_for_speed()
    exit_on_signals()
    for number in set(stop_signals()) - {signal.SIGTERM}:  # the parent hears these too, and tells each worker
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _or_exit(task: Callable[..., Outcome], *arguments: Any) -> Outcome:
    try:
        return task(*arguments)
    except SystemExit as signalled:  # the job has cleaned up; a pool would pass this on, and keep the worker
        os._exit(int(signalled.code or 0))


class Workers(ThreadPoolExecutor):
    """Processes that fail alone. A pool dies with any of its processes, so each has a pool to itself."""

    def __init__(self, count: int) -> None:
        super().__init__(count, "sbsdb-worker")
        self._idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()
        self._others = set(multiprocessing.active_children())
        for _ in range(count):
            self._idle.put(self._new_pool())

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)

    def submit(self, task: Callable[..., Outcome], /, *arguments: Any, **_: Any) -> Future[Outcome]:
        return super().submit(self._in_a_process, task, *arguments)

    def _in_a_process(self, task: Callable[..., Outcome], *arguments: Any) -> Outcome:
        pool = self._idle.get()
        try:
            return pool.submit(_or_exit, task, *arguments).result()
        except BrokenProcessPool:
            pool.shutdown()
            pool = self._new_pool()
            raise
        finally:
            self._idle.put(pool)

    def __exit__(self, failure: object, *_: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        for process in set(multiprocessing.active_children()) - self._others if failure else ():
            process.terminate()
        self.shutdown()
        while not self._idle.empty():
            self._idle.get().shutdown()


class _Cluster(Executor):
    """Dask's executor, but for this: without a scheduler, that would wait for ever or cancel in silence."""

    def __init__(self, client: Any, address: str) -> None:
        self._executor = client.get_executor(pure=False)
        self._client, self._lost = client, ClusterLostError(f"{shown(address)}: the scheduler was lost")
        self._waiting: set[Future[Any]] = set()
        self._is_over = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, task: Callable[..., Outcome], /, *arguments: Any, **_: Any) -> Future[Outcome]:
        if self._client.status != "running":
            raise self._lost
        future: Future[Outcome] = Future()
        self._waiting.add(future)
        self._executor.submit(task, *arguments).add_done_callback(partial(self._settle, future))
        return future

    def _settle(self, future: Future[Any], remote: Future[Any] | None = None) -> None:
        self._waiting.discard(future)
        with suppress(InvalidStateError):  # settled already
            if remote is None or remote.cancelled():
                future.set_exception(self._lost)
            elif error := remote.exception():
                future.set_exception(error if self._client.status == "running" else self._lost)
            else:
                future.set_result(remote.result())

    def _watch(self) -> None:
        while not self._is_over.wait(WATCH_SECONDS):
            for future in self._waiting.copy() if self._client.status != "running" else ():
                self._settle(future)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_over.set()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise SettingsError(
            "--scheduler needs Dask: install sbsdb with its extra, 'sbsdb[cluster]'"
        ) from None
    for name in ("distributed", "distributed.client"):  # they log tracebacks of what is reported here
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with reported_as(SbsdbError, f"--scheduler {shown(address)}"):
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    try:
        with _Cluster(client, address) as executor:
            yield executor
    finally:
        with suppress(Exception):  # there may be nobody to take leave of
            client.close(timeout=WATCH_SECONDS)
