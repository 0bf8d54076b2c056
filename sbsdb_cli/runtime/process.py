"""Setting up a process that is sbsdb's own: the command's, or a worker's. The library does none of this."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType

BY_SIGNAL = 128  # plus the signal's number: the exit status that shells give
COLLECT_EVERY = 20_000  # new objects
TURN_SECONDS = 0.0005
REPEAT_SECONDS = 0.02
LARGEST_KEPT_BLOCK = 33_000_000  # bytes; glibc learns from none above 32 MiB

_heard: list[int] = []  # the signals that have asked for an exit


def tune_for_speed() -> None:
    # The pipeline's own threads fill the cores; OpenBLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many lasting objects, which the collector would search for cycles many times over.
    gc.set_threshold(COLLECT_EVERY)
    sys.setswitchinterval(TURN_SECONDS)  # the reader needs only a moment between two packets


@cache  # a second block would come from the heap, and be cleared
def keep_freed_memory() -> None:
    """glibc hands a picture's memory back, to fault it in again for the next, until it has seen a larger
    block freed. This one is never touched."""
    bytes(LARGEST_KEPT_BLOCK)


def stop_signals() -> list[int]:
    hang_up = getattr(signal, "SIGHUP", None)
    is_heeded = hang_up is not None and signal.getsignal(hang_up) != signal.SIG_IGN  # not under nohup
    return [signal.SIGINT, signal.SIGTERM, *([hang_up] if hang_up and is_heeded else [])]


def _is_in_the_compiler(frame: FrameType | None) -> bool:
    """An exception there can leave one of its locks held, or a kernel half loaded, which crashes."""
    while frame and not frame.f_globals.get("__name__", "").startswith(("numba.", "llvmlite.")):
        frame = frame.f_back
    return frame is not None


def _send_again(number: int) -> None:
    threading.Timer(REPEAT_SECONDS, os.kill, (os.getpid(), number)).start()


def exit_by_signal(number: int, frame: FrameType | None) -> None:
    if _is_in_the_compiler(frame):
        _send_again(number)
        return
    # Unwinding removes the unfinished outputs; a second signal must not cut that short.
    signal.signal(number, signal.SIG_IGN)
    _heard.append(number)
    sys.exit(BY_SIGNAL + number)


def _repeat_lost_exit(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a destructor, or in a callback from C."""
    if isinstance(lost.exc_value, SystemExit) and isinstance(status := lost.exc_value.code, int):
        signal.signal(status - BY_SIGNAL, exit_by_signal)
        _send_again(status - BY_SIGNAL)
    else:
        sys.__unraisablehook__(lost)


def exit_on_signals() -> None:
    sys.unraisablehook = _repeat_lost_exit
    for number in stop_signals():
        signal.signal(number, exit_by_signal)


def _fill_closed_streams() -> None:
    """A closed descriptor would go to the next file that is opened, and the stream's data with it."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)  # takes the lowest free descriptor
    sys.stderr = sys.stderr or open(2, "w", errors="replace")  # noqa: SIM115 - for the life of the process


def _drop_unwritable_output() -> None:
    """Python would try to flush it once more at the very end, and then complain."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def as_the_command() -> Iterator[None]:
    _fill_closed_streams()
    tune_for_speed()
    try:
        yield
    except BaseException:
        # An extension module that is interrupted while it loads turns the exit into an error of its own.
        if _heard:
            sys.exit(BY_SIGNAL + _heard[0])
        raise
    finally:
        _drop_unwritable_output()
        gc.freeze()  # spares a last search for cycles
