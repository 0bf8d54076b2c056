"""Cut and byte-flipped files end in a result or in one clear line: no hang, crash or traceback.

`make fuzz` runs many more copies than the ordinary test run does.
"""

import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile

from tests.support import SAMPLES, colours, moving_square, write_images, write_video

COPIES = int(os.environ.get("SBSDB_FUZZ_COPIES", "72"))
SECONDS_EACH, ADDRESS_SPACE = 60, 6 << 30
FRAMES = np.minimum(moving_square(24)[..., None], colours(96, 64) + 30)

ORIGINALS = {
    "h264.mp4": lambda path: write_video(path, FRAMES),
    "h264.mkv": lambda path: write_video(path, FRAMES),
    "h264.ts": lambda path: write_video(path, FRAMES),
    "raw.264": lambda path: write_video(path, FRAMES),
    "mpeg4.avi": lambda path: write_video(path, FRAMES, "mpeg4"),
    "mjpeg.mov": lambda path: write_video(path, FRAMES, "mjpeg", "yuvj420p"),
    "vp9.webm": lambda path: write_video(path, FRAMES, "libvpx-vp9"),
    "stack.tif": lambda path: tifffile.imwrite(path, FRAMES[..., 0].astype(np.uint16), compression="lzw"),
    "float.tif": lambda path: tifffile.imwrite(path, FRAMES[:, :8, :8, 0].astype(np.float32), imagej=True),
    "in1.png": lambda path: write_images(path.parent, FRAMES[:1], ".png"),
    "in1.jpg": lambda path: write_images(path.parent, FRAMES[:1], ".jpg"),
    "in1.bmp": lambda path: write_images(path.parent, FRAMES[:1], ".bmp"),
}

# One process runs many copies, as starting it costs more than they do.
RUNNER = f"""
import faulthandler, resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({ADDRESS_SPACE}, {ADDRESS_SPACE}))
from sbsdb_cli.cli import exit_status
for name in sys.argv[1:]:
    faulthandler.dump_traceback_later({SECONDS_EACH}, exit=True)
    print("@", name, file=sys.stderr)
    print(exit_status(["run", name, "--out", name + ".masks"]))
"""


def damaged(content, random):
    if random.random() < 0.3:
        return content[: random.integers(len(content))]
    flipped = np.frombuffer(content, np.uint8).copy()
    places = random.integers(
        min(len(content), random.choice([200, 1000, len(content)])), size=random.integers(1, 12)
    )
    flipped[places * random.choice([1, -1])] ^= random.integers(1, 256, len(places), np.uint8)
    return flipped.tobytes()


@pytest.mark.parametrize("name", ORIGINALS)
def test_damaged_copies_end_cleanly(tmp_path, name):
    ORIGINALS[name](tmp_path / name)
    random = np.random.default_rng(list(name.encode()))
    copies = [tmp_path / f"{index}-{name}" for index in range(COPIES // len(ORIGINALS))]
    for copy in copies:
        copy.write_bytes(damaged((tmp_path / name).read_bytes(), random))
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    run = subprocess.run(
        [sys.executable, "-c", RUNNER, *copies],
        capture_output=True,
        text=True,
        cwd=SAMPLES.parent,
        env=environment,
    )
    assert run.returncode == 0, run.stderr[-3000:]
    for copy, status, said in zip(copies, run.stdout.split(), run.stderr.split("@ ")[1:], strict=True):
        lines = [line for line in said.splitlines()[1:] if "compiling" not in line]
        assert all(line.startswith("sbsdb: ") for line in lines), said
        assert status == "0" or (status == "1" and len(lines) == 1 and copy.name in lines[0]), said
        assert copy.with_name(f"{copy.name}.masks").exists() == (status == "0")
