"""The command lines that the benchmarks run."""

import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg

SBSDB = [sys.executable, "-m", "sbsdb_cli"]


def sbsdb_run(options: str, source: Path, out: Path) -> list[str]:
    return [*SBSDB, "run", str(source), "--out", str(out), *options.split()]


def peer(name: str, source: Path, out: Path) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("peers.py")), name, str(source), str(out)]


def run_quietly(command: list[str]) -> str:
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(f"{' '.join(command)}\n{finished.stderr}")
    return finished.stdout


def ffmpeg(*arguments: object) -> None:
    run_quietly([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)])


def print_row(*cells: object, is_header: bool = False) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if is_header:
        print_row(*["---"] * len(cells))
