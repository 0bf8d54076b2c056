"""Setting up a process that is sbsdb's own: the command's, or a worker's. The library does none of this."""

import gc
import os
import signal
import sys

BY_SIGNAL = 128  # plus the signal's number: the exit status that shells give
COLLECT_EVERY = 20_000  # new objects


def tune_for_speed() -> None:
    # The pipeline's own threads fill the cores; OpenBLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # numba's start-up makes a great many lasting objects. Searching them for cycles, as the collector would
    # many times over, costs a third of a second.
    gc.set_threshold(COLLECT_EVERY)


def exit_by_signal(number: int, _: object) -> None:
    # Unwinding removes the unfinished outputs; a second signal must not cut that short.
    signal.signal(number, signal.SIG_IGN)
    sys.exit(BY_SIGNAL + number)
