"""Seconds that an output's encoder needs alone: the output is read back, and only its encoding is timed.

python -m benchmarks.encoders OUTPUT
"""

import itertools
import sys
import time
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import imageio.v3 as iio
import tifffile

from sbsdb_cli.runtime.process import keep_freed_memory
from sbsdb_cli.write.png import encode_png
from sbsdb_cli.write.video import LOSSLESS_H264, WATCHABLE_H264

RATE = 25
HELD_FRAMES = 250  # read back at a time: between two frames, an encoder's threads would work off the clock


def timed(encode: Callable[[Any], object], items: Iterable[Any]) -> float:
    total = 0.0
    for item in items:
        began = time.perf_counter()
        encode(item)
        total += time.perf_counter() - began
    return total


def video_seconds(output: Path, copy: Path) -> float:
    with av.open(output) as source, av.open(copy, "w") as target:
        model = source.streams.video[0].codec_context
        options = (
            {"yuv420p": WATCHABLE_H264}.get(model.pix_fmt, LOSSLESS_H264) if model.name == "h264" else {}
        )
        stream = target.add_stream("libx264" if options else model.name, RATE, dict(options))
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = model.width, model.height, model.pix_fmt
        encoder.thread_type = "AUTO"

        numbers = itertools.count()

        def encode(frame: av.VideoFrame | None) -> None:
            if frame is not None:
                frame.pts, frame.time_base, frame.pict_type = next(numbers), Fraction(1, RATE), 0
            target.mux(stream.encode(frame))

        frames = itertools.chain(source.decode(video=0), [None])
        return sum(
            timed(encode, lot) for lot in iter(lambda: list(itertools.islice(frames, HELD_FRAMES)), [])
        )


def seconds_for(output: Path) -> float:
    copy = output.with_stem("copy")
    if output.is_dir():
        copy.mkdir()
        pictures = ((file.name, iio.imread(file)) for file in sorted(output.glob("*.png")))
        return timed(lambda named: (copy / named[0]).write_bytes(encode_png(named[1])), pictures)
    if output.suffix == ".tif":
        with tifffile.TiffFile(output) as source, tifffile.TiffWriter(copy, bigtiff=True) as target:
            packing = source.pages.first.compression
            pages = (page.asarray() for page in source.pages)
            return timed(lambda page: target.write(page, compression=packing, metadata=None), pages)
    return video_seconds(output, copy)


if __name__ == "__main__":
    keep_freed_memory()  # as the command does, or the encoder would seem slower than it is
    print(seconds_for(Path(sys.argv[1])))
