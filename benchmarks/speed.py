"""Whole processes timed side by side, in alternating runs: median seconds, ratio to MOG2, peak memory."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import ffmpeg, peer, print_row, run_quietly, sbsdb_run

SAMPLE = Path(__file__).parent.parent / "sample_videos" / "street.avi"
METHODS = {"sbsdb": "", "paper": "--method paper", "eigen": "--method eigen"}
PEERS = ("MOG2", "KNN", "CNT", "decode")
FRAMES = 1000
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def full_hd_clip(folder: Path) -> Path:
    """The sample street, enlarged, with a camera's noise and bit rate."""
    path = folder / "street_1080p.mp4"
    picture = "setpts=N/25/TB,scale=1920:1080,noise=alls=4:allf=t"
    coding = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", "4M", "-g", "50", "-r", "25"]
    ffmpeg("-stream_loop", -1, "-i", SAMPLE, "-vf", picture, "-frames:v", FRAMES, *coding, path)
    return path


def measure(command: list[str]) -> tuple[float, int]:
    """Seconds, and peak bytes in memory."""
    began = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss * BYTES_PER_RSS_UNIT


def compare(source: Path, tools: list[str], rounds: int, out: Path) -> None:
    tools = [tool for tool in tools if not (tool == "decode" and source.is_dir())]
    runs: dict[str, list[tuple[float, int]]] = {tool: [] for tool in tools}
    frames = 0
    for _ in range(rounds):
        for tool in tools:
            runs[tool].append(
                measure(sbsdb_run(METHODS[tool], source, out) if tool in METHODS else peer(tool, source, out))
            )
            frames = max(frames, len(list(out.glob("*.png"))))
            shutil.rmtree(out, ignore_errors=True)
    seconds = {tool: statistics.median(run[0] for run in runs[tool]) for tool in tools}
    for tool in tools:
        ratio = f"{seconds['MOG2'] / seconds[tool]:.1f}×" if "MOG2" in seconds else ""
        peak = max(run[1] for run in runs[tool]) / 1e6
        print_row(
            source.name, tool, f"{seconds[tool]:.2f}", f"{frames / seconds[tool]:.0f}", ratio, f"{peak:.0f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "inputs", nargs="*", type=Path, help="default: the sample, and a 1080p clip made from it"
    )
    parser.add_argument(
        "--tools", nargs="+", choices=[*METHODS, *PEERS], default=[*METHODS, "MOG2", "CNT", "decode"]
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for options in METHODS.values():  # fill the compile cache
            run_quietly(sbsdb_run(options, SAMPLE, folder / "warm"))
        print_row("input", "tool", "seconds", "frames/s", "speed against MOG2", "peak MB", is_header=True)
        for source in arguments.inputs or [SAMPLE, full_hd_clip(folder)]:
            compare(source, arguments.tools, arguments.rounds, folder / "masks")


if __name__ == "__main__":
    main()
