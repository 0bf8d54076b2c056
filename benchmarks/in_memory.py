"""Milliseconds a frame on one thread, for frames in memory: the Python API, then MOG2's `apply`.

python -m benchmarks.in_memory INPUT rgb|grey ROUNDS
"""

import itertools
import statistics
import sys
import time
from pathlib import Path

import cv2

from benchmarks.peers import frames_of
from sbsdb_cli import separate

MOST_BYTES = 2_000_000_000


def main(source: Path, colour: str, rounds: int) -> None:
    cv2.setNumThreads(1)
    count = MOST_BYTES // next(frames_of(source)).nbytes
    code = cv2.COLOR_BGR2RGB if colour == "rgb" else cv2.COLOR_BGR2GRAY
    frames = [cv2.cvtColor(frame, code) for frame in itertools.islice(frames_of(source), count)]

    def ours() -> None:
        for result in separate(frames, threads=1):
            result.mask  # noqa: B018 - reading it computes it

    def theirs() -> None:
        subtractor = cv2.createBackgroundSubtractorMOG2()
        for frame in frames:
            subtractor.apply(frame)

    ours()  # starts numba
    seconds: dict[object, list[float]] = {ours: [], theirs: []}
    for _, run in itertools.product(range(rounds), (ours, theirs)):
        began = time.perf_counter()
        run()
        seconds[run].append(time.perf_counter() - began)
    print(*(1000 * statistics.median(runs) / len(frames) for runs in seconds.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
