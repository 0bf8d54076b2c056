"""What caps the gain from more cores: the main thread's share of processor time, and Python's lock.

python -m benchmarks.serial INPUT FOLDER

The second figure is from a run on one core: its milliseconds a frame outside kernels and decoders. NumPy and
files also let go of the lock, so the lock is held for less.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

from sbsdb_cli.cli import exit_status
from sbsdb_cli.runtime.process import tune_for_speed

_unlocked = [0.0]  # seconds


def _timed(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        began = time.perf_counter()
        result = function(*arguments)
        _unlocked[0] += time.perf_counter() - began
        return result

    return call


def main(source: str, folder: str) -> None:
    tune_for_speed()
    exit_status(["run", source, "--out", f"{folder}/a", "--quiet"])
    share = time.thread_time() / time.process_time()

    from sbsdb_cli.compiled.kernels import Kernel
    from sbsdb_cli.read.container import VideoPass
    from sbsdb_cli.read.stills import StillDecoder

    for owner, name in (Kernel, "__call__"), (VideoPass, "_decode"), (StillDecoder, "by_ffmpeg"):
        setattr(owner, name, _timed(getattr(owner, name)))
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    began = time.perf_counter()
    exit_status(["run", source, "--out", f"{folder}/b", "--quiet"])
    seconds, frames = time.perf_counter() - began, len(os.listdir(f"{folder}/b")) - 1  # noqa: PTH208
    print(share, 1000 * (seconds - _unlocked[0]) / frames, 1000 * seconds / frames)


if __name__ == "__main__":
    main(*sys.argv[1:])
