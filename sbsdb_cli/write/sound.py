"""Adding the sound of a recording, which may be in several files, to a finished video. ffmpeg does it."""

import subprocess
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av

from sbsdb_cli.core.frames import Sound

PLAYABLE_CODECS = ("aac", "mp3", "mp3float")
LONGEST_SILENCE = 60  # seconds that are filled in between two files; ffmpeg would hold them in memory


def _playlist(sounds: Sequence[Sound], start: Fraction) -> str:
    lines = []
    for sound, following in zip(sounds, [*sounds[1:], None], strict=True):
        begins = max(sound.start, start)
        name = str(sound.file.absolute()).replace("'", "'\\''")
        lines += [f"file 'file:{name}'", f"inpoint {float(sound.origin + begins - sound.start):.6f}"]
        lines += [f"duration {float(following.start - begins):.6f}"] if following else []
    return "\n".join(lines)


def add_sound(
    video: Path, sounds: Sequence[Sound], start: Fraction, end: Fraction, zero: Fraction
) -> str | None:
    """The video shows the recording from `start` to `end`, and its timestamps count from `zero`. If this
    fails, it stays as it is, and the cause is returned."""
    if not (sounds := [one for one in sounds if one.start < end and (one.end is None or one.end > start)]):
        return None
    if any(set("\r\n").intersection(str(sound.file.absolute())) for sound in sounds):
        return "a path holds a line break"
    import imageio_ffmpeg

    playlist, joined = video.with_name("sounds.txt"), video.with_stem("joined")
    playlist.write_text(_playlist(sounds, start), errors="surrogateescape")
    with av.open(str(video.absolute())) as container:
        tick = container.streams.video[0].time_base
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", "-copyts", "-i", f"file:{video}"]
    command += [
        "-itsoffset",
        f"{float(max(sounds[0].start, start) - zero):.6f}",
        "-protocol_whitelist",
        "file",
    ]
    command += [
        "-f",
        "concat",
        "-safe",
        "0",
        "-i",
        f"file:{playlist}",
        "-map",
        "0:v",
        "-map",
        "1:a:0",
        "-c",
        "copy",
    ]
    if len(sounds) > 1 or start or sounds[0].codec not in PLAYABLE_CODECS:
        is_close = all(one.end and later.start - one.end < LONGEST_SILENCE for one, later in pairwise(sounds))
        filters = ["aresample=async=1:min_hard_comp=0.01"] * (is_close and len(sounds) > 1)
        command += ["-c:a", "aac", "-af", ",".join([*filters, f"atrim=start={float(start - zero):.6f}"])]
    command += [
        "-to",
        f"{float(end - zero):.6f}",
        "-video_track_timescale",
        str(tick.denominator if tick else 0),
    ]
    command += ["-movflags", "+faststart", f"file:{joined}"]
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if finished.returncode:
        return next(iter(finished.stderr.splitlines()), f"exit status {finished.returncode}")
    joined.replace(video)
    return None
