"""Making small files, and running the product on them."""

import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np

from sbsdb_cli.core.frames import Frame, Picture
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read import open_source
from sbsdb_cli.settings.options import Settings

SAMPLES = Path(__file__).parent.parent / "sample_videos"
SBSDB = [sys.executable, "-m", "sbsdb_cli"]
H264 = {"crf": "23", "preset": "superfast", "threads": "1"}
ALL_KINDS = frozenset({"mask", "background", "difference"})


def write_video(path, frames, codec="libx264", pixel_format="yuv420p", rate=10, options=None, times=None):
    """From grey or RGB arrays. `times` are in milliseconds."""
    with av.open(str(Path(path).absolute()), "w") as container:
        stream = container.add_stream(
            codec, rate, {**(H264 if codec == "libx264" else {}), **(options or {})}
        )
        for index, pixels in enumerate(frames):
            formats = ("gray", "rgb24") if pixels.itemsize == 1 else ("gray16le", "rgb48le")
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), formats[pixels.ndim == 3])
            if index == 0:
                encoder = stream.codec_context
                encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, pixel_format
            if times is not None:
                frame.pts, frame.time_base = times[index], Fraction(1, 1000)
                if index == 0:
                    stream.codec_context.time_base = frame.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_images(folder, frames, suffix=".png", prefix="in"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(frames, 1):
        iio.imwrite(folder / f"{prefix}{number}{suffix}", pixels)
    return folder


def ffmpeg(*arguments):
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)], check=True)


def moving_square(count=12, width=96, height=64):
    """Grey frames in which a bright square moves over fixed texture."""
    texture = np.random.default_rng(0).integers(90, 110, (height, width), np.uint8)
    frames = np.repeat(texture[None], count, axis=0)
    for index, frame in enumerate(frames):
        left = 4 + 6 * index % (width - 20)
        frame[20:36, left : left + 16] = 230
    return frames


def visits(count, *starts):
    """So many frames, in which the square crosses in twelve from each of these."""
    square = moving_square()
    frames = np.repeat(square.min(axis=0)[None], count, axis=0)
    for start in starts:
        frames[start : start + len(square)] = square
    return frames


class Drawn(NamedTuple):
    frame: Frame
    pictures: dict

    @property
    def mask(self):
        return self.pictures["mask"].luma


def analyse(path, settings=None, wanted=frozenset({"mask"})):
    """A method's results, without the writers."""

    def picture(result, kind):
        return Picture((result.mask,)) if kind == "mask" else getattr(result.separation, kind)()

    with Analysis(open_source(str(path)), settings or Settings()).running() as results:
        return [Drawn(one.separation.frame, {kind: picture(one, kind) for kind in wanted}) for one in results]


def planes_of(results, kind):
    return np.stack([result.pictures[kind].luma for result in results])


def read_output(path):
    """Any kind of output as one array, read without the product's readers."""
    path = Path(path)
    if path.is_dir():
        files = sorted(path.glob("*.png"), key=lambda file: (len(file.name), file.name))
        return np.stack([iio.imread(file) for file in files])
    if path.suffix == ".tif":
        return iio.imread(path)
    with av.open(str(path.absolute())) as container:
        frames = list(container.decode(video=0))
    is_grey = frames[0].format.name.startswith("gray")
    return np.stack([frame.to_ndarray(format=None if is_grey else "rgb24") for frame in frames])


def tree(folder):
    """Every file below the folder, hidden ones too, with its content; folders with None."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def wait_for(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def cut(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    return path


def colours(width, height):
    """Smooth RGB ramps that look different after any turn or mirroring."""
    y, x = np.meshgrid(np.linspace(0, 1, height), np.linspace(0, 1, width), indexing="ij")
    return np.dstack([30 + 190 * x, 40 + 150 * y, 200 - 120 * x * y]).astype(np.uint8)
