"""Long recordings: a thousand parts against one file, and a camera on loopback that keeps dropping."""

import socket
import subprocess
from pathlib import Path

import psutil

from benchmarks.commands import SBSDB, ffmpeg, print_row
from benchmarks.inputs import PART_FRAMES, generated
from benchmarks.timing import side_by_side

DROPS, NOTED = 100, (10, 50, 100)


def _parts_of(whole: Path, suffix: str) -> list[Path]:
    folder = whole.with_name(f"{whole.stem}-{suffix}")
    if not folder.exists():
        folder.mkdir()
        cutting = "-c", "copy", "-f", "segment", "-segment_time", PART_FRAMES / 25, "-reset_timestamps", 1
        ffmpeg("-i", whole, *cutting, folder / f"%04d.{suffix}")
    return sorted(folder.iterdir())


def study_parts(inputs: Path, rounds: int, scratch: Path) -> None:
    parts = _parts_of(whole := generated("long.mp4", inputs), "mp4")
    cases = {"one file": [whole], **{f"{count:,} parts": [*parts[:count], "--join"] for count in (1000, 100)}}
    commands = {title: [*SBSDB, "events", *map(str, names)] for title, names in cases.items()}
    print_row("`events`", "time", "peak MB", is_header=True)
    for title, one in side_by_side(commands, rounds, scratch).items():
        print_row(title, f"{one.seconds:.1f} s", f"{one.megabytes:.0f}")


def study_drops(inputs: Path, scratch: Path) -> None:
    """The watcher is looked at as it asks for the next connection."""
    segments = _parts_of(generated("long.mp4", inputs), "ts")[: DROPS + 1]
    outputs = ["--out", f"{scratch}/e.csv", "--clips", f"{scratch}/clips", "--overwrite"]
    print_row("drops", "MB", "threads", "open files", is_header=True)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        watcher = psutil.Popen([*SBSDB, "events", url, *outputs], stderr=subprocess.DEVNULL)
        for drops, segment in enumerate(segments):
            with server.accept()[0] as connection:
                connection.recv(4096)
                if drops in NOTED:
                    print_row(
                        drops,
                        round(watcher.memory_info().rss / 1e6),
                        watcher.num_threads(),
                        watcher.num_fds(),
                    )
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + segment.read_bytes())
        watcher.terminate()
        watcher.wait()
