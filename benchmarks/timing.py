"""Whole processes, timed in turn."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A child's peak counts the memory of the process that started it, so a small one stands between.
LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - began, usage.ru_maxrss, file=figures)
sys.exit(bool(status))
"""


class Timing(NamedTuple):
    seconds: float  # the median
    megabytes: float  # the peak of the largest process
    files: int  # PNGs written


def _once(command: list[str], scratch: Path) -> Timing:
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    launch = [sys.executable, "-S", "-c", LAUNCHER, str(scratch / "figures"), *command]
    finished = subprocess.run(
        launch, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False
    )
    if finished.returncode:
        sys.exit(f"{' '.join(command[:12])}\n{finished.stderr}")
    seconds, peak = map(float, (scratch / "figures").read_text().split())
    return Timing(seconds, peak * BYTES_PER_RSS_UNIT / 1e6, sum(1 for _ in scratch.rglob("*.png")))


def side_by_side(commands: Mapping[str, list[str]], rounds: int, scratch: Path) -> dict[str, Timing]:
    """The commands write below `scratch`, which is emptied before each run."""
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(_once(command, scratch))
    return {
        name: Timing(
            statistics.median(run.seconds for run in own), max(run.megabytes for run in own), own[0].files
        )
        for name, own in runs.items()
    }
