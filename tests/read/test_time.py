"""Rates and times, from timestamps as recorders write them."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbsdb_cli.read import open_source
from sbsdb_cli.read.clock import Clock, Pace
from sbsdb_cli.settings.options import Settings
from tests.support import ffmpeg, moving_square, visits, write_video


def times_of(path, **settings):
    return [float(frame.time) for frame in open_source(str(path), Settings(**settings)).frames()]


def restamped(folder, name, count, seconds):
    """A clip whose header says 25 fps, with the timestamps of an ffmpeg expression of the frame's index N."""
    plain = write_video(folder / "plain.mp4", moving_square(count), rate=25, options={"bf": "0"})
    ffmpeg("-i", plain, "-c", "copy", "-bsf:v", f"setts=ts='({seconds})/TB'", folder / name)
    return folder / name


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
@pytest.mark.parametrize(("fps", "missed"), [(25, 0), (10, 0), (10, 6), (30, 11)])
def test_frames_with_whole_second_stamps_are_spread_over_their_second(tmp_path, name, fps, missed):
    path = restamped(tmp_path, name, 6 * fps, f"floor((N+{missed})/{fps})")
    np.testing.assert_allclose(times_of(path), np.arange(6 * fps) / fps, atol=0.01)
    assert times_of(path, start=Fraction(5, 2))[0] == pytest.approx(2.5, abs=1 / fps)


@pytest.mark.parametrize(("first", "second"), [(3600, 0), (100, 97), (0, 0), (95_442, 0)])
def test_time_goes_on_where_the_clock_steps_back_or_wraps(tmp_path, first, second):
    plain, parts = write_video(tmp_path / "plain.mp4", moving_square(50)), []
    for offset in (first, second):
        ffmpeg("-i", plain, "-c", "copy", "-output_ts_offset", offset, tmp_path / "part.ts")
        parts.append((tmp_path / "part.ts").read_bytes())
    (tmp_path / "both.ts").write_bytes(b"".join(parts))
    np.testing.assert_allclose(times_of(tmp_path / "both.ts"), np.arange(100) / 10)
    np.testing.assert_allclose(times_of(tmp_path / "both.ts", start=Fraction(7)), np.arange(70, 100) / 10)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts", "a.flv"])
def test_a_time_lapse_has_the_rate_of_its_stamps_and_one_event(sbsdb, tmp_path, name):
    outcome = sbsdb("events", restamped(tmp_path, name, 30, "3*N"))
    assert outcome.out.splitlines()[1].split(",")[1:5] == ["1", "30", "0.0", "87.0"]
    assert " at 0.3" in outcome.err


@pytest.mark.parametrize("name", ["a.264", "a.m2v"])
def test_a_raw_stream_has_the_rate_of_its_codec(tmp_path, name):
    write_video(tmp_path / name, moving_square(), "libx264" if name == "a.264" else "mpeg2video")
    assert open_source(str(tmp_path / name)).info.rate == 10


@given(st.lists(st.none() | st.integers(-5, 5) | st.integers(-(2**40), 2**40), min_size=1))
def test_time_starts_at_zero_and_rises_whatever_the_stamps(stamps):
    tick = Fraction(1, 1000)
    clock = Clock(tick, Fraction(25), Pace.of([stamp for stamp in stamps if stamp is not None], tick))
    times = list(map(clock.time_of, stamps))
    assert times[0] == 0
    assert all(earlier < later for earlier, later in pairwise(times))


def test_frames_that_come_in_pairs_are_no_pauses_in_an_event(sbsdb, tmp_path):
    times = [index // 2 * 80 + index % 2 * 2 for index in range(81)]
    clip = write_video(tmp_path / "a.mp4", visits(81, 40), rate=25, options={"bf": "0"}, times=times)
    assert len(sbsdb("events", clip, "--merge", "0").out.splitlines()) == 2


def test_parts_of_a_variable_rate_with_reordered_frames_are_whole(tmp_path):
    times = np.repeat([400, 40, 40], 20).cumsum().tolist()
    options = {"bf": "3", "b_strategy": "0", "g": "20", "sc_threshold": "0"}
    clip = write_video(tmp_path / "all.mp4", moving_square(60), rate=25, options=options, times=times)
    ffmpeg("-i", clip, "-c", "copy", "-f", "segment", "-segment_time", "0.1", tmp_path / "part%d.mp4")
    assert sum(len(times_of(part)) for part in tmp_path.glob("part*")) == 60
