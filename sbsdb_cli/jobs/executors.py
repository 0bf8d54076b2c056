"""Where jobs run. Worker processes and a Dask cluster are both a `concurrent.futures.Executor`."""

import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from sbsdb_cli.core.errors import SbsdbError, SettingsError, reported_as
from sbsdb_cli.core.names import shown
from sbsdb_cli.core.process import exit_by_signal, tune_for_speed

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 15


def _start_worker() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    tune_for_speed()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and tells each worker
    signal.signal(signal.SIGTERM, exit_by_signal)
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


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise SettingsError(
            "--scheduler needs Dask: install sbsdb with its extra, 'sbsdb[cluster]'"
        ) from None
    with reported_as(SbsdbError, f"--scheduler {shown(address)}"):
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    with client:
        yield client.get_executor(pure=False)
