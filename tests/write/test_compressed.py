import json
from pathlib import Path

import av
import numpy as np
import pytest

from sbsdb_cli.imaging import holding
from tests.flights import world
from tests.support import ffmpeg, moving_square, read_output, visits, write_video
from tests.twins import any_shape, noise, twin_of


@twin_of(holding.block_peaks, holding.copy_blocks)
def test_blocks_are_compared_and_copied(random, dtype):
    (first, second), side = noise(random, (2, *any_shape(random))), int(random.choice([1, 4, 16]))
    gaps = np.abs(first.astype(int) - second)
    for axis in 0, 1:
        gaps = np.maximum.reduceat(gaps, range(0, first.shape[axis], side), axis)
    np.testing.assert_array_equal(holding._peaks(first, second, side), gaps)
    blocks = random.random(gaps.shape) < 0.5
    expected = np.where(np.kron(blocks, np.ones((side, side)))[: len(first), : first.shape[1]], first, second)
    holding.copy_blocks(first, side, blocks, second)
    np.testing.assert_array_equal(second, expected)


def times_of(name):
    with av.open(name) as container:
        return [frame.time for frame in container.decode(video=0)]


def test_a_noisy_scene_that_is_mostly_empty_is_a_tenth_of_a_plain_encode(sbsdb):
    frames = np.repeat(world(1)[None, :144, :192, 1], 400, axis=0).astype(np.float32)
    for index in range(40):
        frames[200 + index, 60:84, 4 * index :][:, :24] = 235
    is_object = frames == 235
    frames = (frames + np.random.default_rng(0).normal(0, 8, frames.shape)).clip(0, 255).astype(np.uint8)
    write_video("in.mkv", frames, "ffv1", "gray", rate=25)
    write_video("plain.mp4", frames, rate=25, options={"preset": "veryfast"})
    summary = json.loads(sbsdb("run", "in.mkv", "--compressed", "c.mp4", "--json").out)
    sizes = [Path(name).stat().st_size for name in ("in.mkv", "c.mp4", "plain.mp4")]
    assert [summary["input_bytes"], summary["compressed_bytes"]] == sizes[:2]
    assert sizes[2] > 10 * sizes[1]
    ours, plain = (
        np.square(read_output(name)[..., 1][is_object] - frames[is_object].astype(float)).mean()
        for name in ("c.mp4", "plain.mp4")
    )
    assert 10 * np.log10(ours / plain) < 1


def test_what_is_no_object_is_not_lost(sbsdb):
    """A slow fade, a change of hue, and a small digit in a region that is ignored."""
    frames = np.full((100, 64, 96, 3), 80.0)
    frames[:, :32] += np.linspace(0, 60, 100)[:, None, None, None]
    frames[:, 32:, :32] += np.linspace((0, 0, 0), (30, -15, 0), 100)[:, None, None]
    frames[50:, 50:56, 80:83] = 130
    write_video("in.mkv", frames.astype(np.uint8), "ffv1", "bgr0")
    assert sbsdb("run", "in.mkv", "--compressed", "c.mp4", "--roi", "40,40,20,20").status == 0
    errors = np.abs(read_output("c.mp4") - frames)
    assert errors[:, :28].mean(axis=(1, 2, 3)).max() < 6
    assert errors[:, 36:, :28].mean(axis=(1, 2)).max() < 10
    assert errors[:, 51:55, 81].mean(axis=(1, 2)).max() < 20


@pytest.mark.parametrize(("codec", "more"), [("aac", []), ("pcm_mulaw", []), ("aac", ["--start", "1s"])])
def test_it_is_ordinary_h264_with_the_sound_and_the_timestamps(sbsdb, codec, more):
    write_video(
        "silent.mkv", visits(60, 20), times=np.random.default_rng(0).integers(60, 140, 60).cumsum() - 127
    )
    ffmpeg(
        "-i",
        "silent.mkv",
        "-f",
        "lavfi",
        "-i",
        "aevalsrc='between(t,2,3)*sin(3000*t)':d=6:s=8000",
        "-c:v",
        "copy",
        "-c:a",
        codec,
        "in.mov",
    )
    assert "compressed from" in sbsdb("run", "in.mov", "--compressed", "c.mp4", *more).err
    times = np.array(times_of("in.mov"))
    np.testing.assert_allclose(
        times_of("c.mp4"), (times - times[0])[times - times[0] >= len(more) / 2], atol=0.001
    )
    with av.open("c.mp4") as video:
        decoder = video.streams.video[0].codec_context
        assert (decoder.name, decoder.format.name) == ("h264", "yuv420p")
        loud = [frame.time for frame in video.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.3]
    np.testing.assert_allclose((loud[0], loud[-1]), np.subtract((2, 3), times[0]), atol=0.14)


@pytest.mark.parametrize(
    "frames", [moving_square(width=97, height=41), moving_square().astype(np.uint16) * 9]
)
def test_odd_sizes_and_deep_pixels_are_taken(sbsdb, frames):
    write_video("in.mkv", frames, "ffv1", "gray" if frames.itemsize == 1 else "gray16le")
    assert sbsdb("run", "in.mkv", "--compressed", "c.mp4").status == 0
    np.testing.assert_array_equal(
        read_output("c.mp4")[:, : frames.shape[1], : frames.shape[2], 1] > 190, frames == frames.max()
    )


def test_parts_of_any_kind_and_days_apart_keep_their_times_and_their_sound(sbsdb):
    write_video("silent.mp4", visits(40, 20))
    kinds = {
        "1_000000.mp4": "aac -ar 16000",
        "1_000004.mkv": "pcm_alaw -ar 8000",
        "1_000008.ts": "mp2 -ac 2",
        "4_000000.mp4": "aac",
    }
    for name, coding in kinds.items():
        tone = "aevalsrc='between(t,2,3)*sin(3000*t)':d=4:s=48000"
        ffmpeg(
            "-i",
            "silent.mp4",
            "-f",
            "lavfi",
            "-i",
            tone,
            "-c:v",
            "copy",
            "-c:a",
            *coding.split(),
            f"2027010{name}",
        )
    command = "run", "2027*", "--join", "--clock", "%Y%m%d_%H%M%S", "--compressed", "c.mp4"
    assert sbsdb(*command).status == 0
    assert times_of("c.mp4")[119:121] == [11.9, 3 * 86_400]
    with av.open("c.mp4") as video:
        loud = np.array(
            [frame.time for frame in video.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.3]
        )
    np.testing.assert_allclose(loud[np.diff(loud, prepend=0) > 1], [2, 6, 10, 3 * 86_400 + 2], atol=0.08)
    Path("20270104_000000.mp4").rename("20270304_000000.mp4")
    assert sbsdb(*command).failed_with(1, "gap of 62 days")
    assert sbsdb("run", "silent.mp4", "--compressed", "silent.mp4", "--overwrite").failed_with(
        1, "is an input"
    )
