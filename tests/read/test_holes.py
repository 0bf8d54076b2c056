"""Frames that are lost in mid-file are damage. A recorder that paused is none."""

import re
import subprocess

import numpy as np
import pytest

from sbsdb_cli.core.errors import DamagedInputError
from sbsdb_cli.read import open_source
from sbsdb_cli.settings.options import Settings
from tests.support import SBSDB, ffmpeg, moving_square, read_output, write_video

COUNT, RATE, TS_PACKET = 200, 25, 188
FRAMES = moving_square(COUNT) + np.random.default_rng(0).integers(0, 20, (COUNT, 64, 96), np.uint8)
FILLINGS = {
    "zeros": bytes,
    "noise": lambda length: np.random.default_rng(0).bytes(length),
    "nothing": lambda length: b"",
}
CLIPS = {
    "ffv1.mkv": ("ffv1", "gray", RATE),
    "h264.mkv": ("libx264", "yuv420p", RATE, {"g": "25"}),
    "h264.ts": ("libx264", "yuv420p", RATE, {"g": "25"}),
    "mpeg2.ts": ("mpeg2video", "yuv420p", RATE),
}


def with_a_hole(path, filling, start=0.4, stop=0.6, grain=1):
    content = path.read_bytes()
    start, stop = (int(share * len(content)) // grain * grain for share in (start, stop))
    damaged = path.with_stem("damaged")
    damaged.write_bytes(content[:start] + FILLINGS[filling](stop - start) + content[stop:])
    return damaged


@pytest.mark.parametrize("name", CLIPS)
@pytest.mark.parametrize("filling", FILLINGS)
def test_a_hole_is_damage_and_the_message_says_where(tmp_path, name, filling):
    whole = write_video(tmp_path / name, FRAMES, *CLIPS[name])
    for start in np.linspace(0.2, 0.6, 9):
        path, times = with_a_hole(whole, filling, start, start + 0.17, TS_PACKET), []
        with pytest.raises(DamagedInputError, match="frames are missing after frame") as error:
            times.extend(float(frame.time) for frame in open_source(str(path)).frames())
        gap = int(np.diff(times).argmax())
        assert f"after frame {gap + 1} (from {times[gap]:.2f} s to {times[gap + 1]:.2f} s)" in str(
            error.value
        )
        assert times[-1] == (COUNT - 1) / RATE


def test_frames_that_cannot_be_decoded_are_a_hole_too(tmp_path):
    path = with_a_hole(write_video(tmp_path / "a.mp4", FRAMES, rate=RATE), "zeros")
    with pytest.raises(DamagedInputError, match="frames are missing after frame"):
        list(open_source(str(path)).frames())


def test_a_hole_fails_the_run_unless_it_is_allowed_or_lies_outside_the_span(sbsdb, tmp_path):
    path = with_a_hole(write_video(tmp_path / "a.mkv", FRAMES, *CLIPS["ffv1.mkv"]), "zeros")
    outcome = sbsdb("run", path, "--out", "m")
    assert outcome.failed_with(1, "damaged", "missing after frame", "m.partial/")
    allowed = sbsdb("run", path, "--out", "m", "--allow-damaged")
    assert (allowed.status, "warning" in allowed.err) == (0, True)
    assert len(read_output("m")) == int(re.search(r"read (\d+) of 200", outcome.err)[1])
    for settings in (Settings(end=50), Settings(start=110)):
        assert list(open_source(str(path), settings).frames())
    piped = subprocess.run([*SBSDB, "events", "-"], input=path.read_bytes(), capture_output=True)
    assert (piped.returncode, b"missing after frame" in piped.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-c:v copy -c:a aac"),
        ("a.mp4", "-c:v copy -c:a aac"),
        ("a.ts", "-c:v copy -c:a aac"),
        ("padded.ts", "-c:v copy -an -muxrate 1M"),
        (
            "alpha.webm",
            "-c:v libvpx -auto-alt-ref 0 -vf format=yuva420p,geq=lum_expr=p(X\\,Y):a=p(X\\,Y)",
        ),
    ],
)
def test_a_recorder_that_paused_is_no_damage(tmp_path, name, options):
    times = [40 * index + 5000 * (index // 33) for index in range(100)]
    paused = write_video(tmp_path / "paused.mkv", FRAMES[:100], rate=RATE, times=times)
    sound = ("-f", "lavfi", "-i", "sine=d=19")
    ffmpeg("-i", paused, *sound, "-fps_mode", "passthrough", *options.split(), tmp_path / name)
    source = open_source(str(tmp_path / name))
    assert ([round(frame.time * 1000) for frame in source.frames()], source.warnings) == (times, [])


def test_recordings_that_were_joined_across_a_gap_are_a_warning(tmp_path):
    first = write_video(tmp_path / "a.ts", FRAMES[:50], rate=RATE)
    ffmpeg("-i", first, "-c", "copy", "-output_ts_offset", 60, tmp_path / "b.ts")
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + (tmp_path / "b.ts").read_bytes())
    source = open_source(str(tmp_path / "both.ts"))
    assert len(list(source.frames())) == 100
    assert "it jumps after frame 50" in source.warnings[0]
