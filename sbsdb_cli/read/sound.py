"""The first sound track of a file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
import numpy as np

from sbsdb_cli.core.frames import Array, Sound
from sbsdb_cli.read.container import open_container

SET_BACK = 1  # seconds; a timestamp that is so much too early belongs to a clock that was set back
RUN_UP = 2  # seconds that are decoded before the place wanted


def samples_of(
    sound: Sound, start: float, end: float, layout: str, rate: int
) -> Iterator[tuple[float, Array]]:
    """Runs of float32 (channels, samples), each with its time in the recording."""
    with open_container(str(sound.file.absolute()), {"protocol_whitelist": "file"}) as container:
        stream, shift, due = container.streams.audio[0], float(sound.start - sound.origin), float(sound.start)
        if start - RUN_UP > sound.start:
            with suppress(av.FFmpegError):  # it is then decoded from the top
                container.seek(round((start - RUN_UP - shift) * av.time_base))
        resampler, form = None, None
        for frame in _frames_of(container, stream):
            time = due if frame.time is None else frame.time + shift
            if time < due - SET_BACK and form:
                time, shift = due, shift + due - time
            if time >= end:
                return
            due = time + frame.samples / frame.sample_rate
            if resampler is None or form != (frame.format.name, frame.layout.name, frame.sample_rate):
                resampler, form = (
                    av.AudioResampler("fltp", layout, rate),
                    (frame.format.name, frame.layout.name, frame.sample_rate),
                )
            if due > start and (runs := [one.to_ndarray() for one in resampler.resample(frame)]):
                yield time, np.hstack(runs)


def _frames_of(container: Any, stream: Any) -> Iterator[av.AudioFrame]:
    """Damage costs only the sound at that place; the pictures' reader reports it."""
    if stream.codec_context is None:
        raise ValueError("there is no decoder for it")
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()
