"""Adding the sound of a recording to a finished video.

Its files may each have another codec, rate and container, so their sound is first made into one track.
"""

import subprocess
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from sbsdb_cli.core.errors import cause_of
from sbsdb_cli.core.frames import Array, Sound
from sbsdb_cli.read.sound import samples_of

PLAYABLE_CODECS = ("aac", "mp3", "mp3float")
RATES = (8000, 16000, 32000, 44100, 48000)
JITTER = 0.015  # seconds by which a timestamp may miss the end of the samples before it
# Seconds. A longer gap is left open, but an MP4 cannot say that a packet lasts for 12 hours.
LONGEST_SILENCE, LONGEST_PACKET = 10, 10_000


def _write_track(path: Path, sounds: Sequence[Sound], start: float, end: float, zero: float) -> None:
    rate = next((rate for rate in RATES if rate >= max(sound.rate for sound in sounds)), RATES[-1])
    channels = min(max(max(sound.channels for sound in sounds), 1), 2)
    layout, written, stop = ("mono", "stereo")[channels - 1], round(start * rate), round(end * rate)
    with av.open(str(path.absolute()), "w") as container:
        stream: Any = container.add_stream("aac", rate)
        stream.codec_context.layout = layout

        def put(samples: Array) -> None:
            nonlocal written
            if (samples := samples[:, : max(stop - written, 0)]).size:
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
                frame.sample_rate, frame.time_base, frame.pts = (
                    rate,
                    Fraction(1, rate),
                    written - round(zero * rate),
                )
                container.mux(stream.encode(frame))
                written += frame.samples

        for sound in sounds:
            for time, samples in samples_of(sound, start, end, layout, rate):
                while (gap := round(time * rate) - written) > LONGEST_SILENCE * rate:
                    put(np.zeros((channels, rate // 2), np.float32))
                    written += min(gap - rate, LONGEST_PACKET * rate)
                gap = gap if abs(gap) > JITTER * rate else 0
                put(np.pad(samples, ((0, 0), (gap, 0))) if gap > 0 else samples[:, -gap:])
        put(np.zeros((channels, int(written == round(start * rate))), np.float32))  # a track needs a packet
        container.mux(stream.encode(None))


def add_sound(
    video: Path, sounds: Sequence[Sound], start: Fraction, end: Fraction, zero: Fraction
) -> str | None:
    """The video shows the recording from `start` to `end`, and its timestamps count from `zero`. If this
    fails, it stays as it is, and the cause is returned."""
    if not (sounds := [one for one in sounds if one.start < end and (one.end is None or one.end > start)]):
        return None
    import imageio_ffmpeg

    track, shift, joined = (
        sounds[0].file.absolute(),
        sounds[0].start - sounds[0].origin,
        video.with_stem("joined"),
    )
    if len(sounds) > 1 or start or sounds[0].codec not in PLAYABLE_CODECS:
        track, shift = video.with_stem("sound"), Fraction(0)
        try:
            _write_track(track, sounds, float(start), float(end), float(zero))
        except (av.FFmpegError, ValueError) as error:
            return cause_of(error)
    with av.open(str(video.absolute())) as container:
        tick = container.streams.video[0].time_base
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", "-copyts", "-i", f"file:{video}"]
    command += ["-itsoffset", f"{float(shift):.6f}", "-protocol_whitelist", "file", "-i", f"file:{track}"]
    command += ["-map", "0:v", "-map", "1:a:0", "-c", "copy", "-to", f"{float(end - zero):.6f}"]
    command += [
        "-video_track_timescale",
        str(tick.denominator if tick else 0),
        "-movflags",
        "+faststart",
        f"file:{joined}",
    ]
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if finished.returncode:
        return next(iter(finished.stderr.splitlines()), f"exit status {finished.returncode}")
    joined.replace(video)
    return None
