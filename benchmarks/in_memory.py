"""Milliseconds a frame on one thread, for frames in memory: `separate`, our `apply`, then MOG2's.

python -m benchmarks.in_memory INPUT rgb|grey ROUNDS
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from benchmarks.peers import frames_of
from sbsdb_cli import Subtractor, separate

MOST_BYTES = 2_000_000_000


def main(source: Path, colour: str, rounds: int) -> None:
    cv2.setNumThreads(1)
    count = MOST_BYTES // next(frames_of(source)).nbytes
    code = cv2.COLOR_BGR2RGB if colour == "rgb" else cv2.COLOR_BGR2GRAY
    frames = [cv2.cvtColor(frame, code) for frame in itertools.islice(frames_of(source), count)]

    def ours() -> None:
        for result in separate(frames, threads=1):
            result.mask  # noqa: B018 - reading it computes it

    def applying(make: Callable[[], Any]) -> None:
        subtractor = make()
        for frame in frames:
            subtractor.apply(frame)

    ours()  # loads the kernels
    seconds: dict[Callable[[], None], list[float]] = {
        run: []
        for run in (
            ours,
            partial(applying, Subtractor),
            partial(applying, cv2.createBackgroundSubtractorMOG2),
        )
    }
    for _, run in itertools.product(range(rounds), seconds):
        began = time.perf_counter()
        run()
        seconds[run].append(time.perf_counter() - began)
    print(*(1000 * statistics.median(runs) / len(frames) for runs in seconds.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
