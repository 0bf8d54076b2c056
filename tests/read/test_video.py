import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from scipy import ndimage

from sbsdb_cli.core.errors import DamagedInputError
from sbsdb_cli.core.frames import Sampling
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read import open_source, video
from sbsdb_cli.read.container import VideoPass
from sbsdb_cli.settings.options import Settings
from tests.support import colours, cut, ffmpeg, moving_square, read_output, write_video


def rgb_frames(path, settings=None):
    pictures = [frame.picture for frame in open_source(str(path), settings).frames()]
    return np.stack([Converter().to_array(picture) * (255 / picture.white) for picture in pictures])


@pytest.fixture
def master(tmp_path):
    return write_video(tmp_path / "master.mkv", [colours(96, 64)] * 4, "ffv1", "bgr0")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("limited.mp4", "-pix_fmt yuv420p"),
        ("full.mp4", "-pix_fmt yuvj420p"),
        ("709.mp4", "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p"),
        ("full.mkv", "-c:v ffv1 -vf scale=out_range=full -color_range pc -pix_fmt yuv444p"),
        ("422.mp4", "-pix_fmt yuv422p"),
        ("444.mp4", "-pix_fmt yuv444p"),
        ("10bit.mp4", "-pix_fmt yuv420p10le"),
        ("prores.mov", "-c:v prores"),
        ("interlaced.mp4", "-pix_fmt yuv420p -flags +ilme+ildct"),
        ("rgb.avi", "-c:v rawvideo -pix_fmt bgr24"),
        ("packed.avi", "-c:v rawvideo -pix_fmt yuyv422"),
        ("alpha.mov", "-c:v png -pix_fmt rgba"),
        ("deep.mov", "-c:v png -pix_fmt rgb48be"),
        ("palette.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse"),
        ("palette.avi", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse -c:v rawvideo"),
    ],
)
def test_every_pixel_format_gives_the_same_colours(master, name, options):
    ffmpeg("-i", master, *options.split(), "-crf", "8", master.with_name(name))
    frames = rgb_frames(master.with_name(name))
    assert frames.shape == (4, 64, 96, 3)
    assert np.abs(ndimage.uniform_filter(frames - colours(96, 64), (0, 5, 5, 0))).mean() < 1.5


@pytest.mark.parametrize("size", [(1, 1), (95, 63), (3, 200)])
def test_odd_sizes_are_kept(tmp_path, size):
    path = write_video(tmp_path / "odd.mkv", [colours(*size)] * 2, "ffv1", "yuv444p")
    assert rgb_frames(path).shape == (2, *size[::-1], 3)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [[], ["-display_hflip"], ["-display_vflip"]])
def test_frames_are_turned_as_a_player_shows_them(tmp_path, degrees, mirror):
    plain = write_video(tmp_path / "plain.mp4", [colours(96, 64)] * 2)
    ffmpeg("-display_rotation", degrees, *mirror, "-i", plain, "-c", "copy", tmp_path / "turned.mp4")
    ffmpeg("-i", tmp_path / "turned.mp4", "-c:v", "ffv1", tmp_path / "shown.mkv")
    assert np.abs(rgb_frames(tmp_path / "turned.mp4") - rgb_frames(tmp_path / "shown.mkv")).mean() < 1


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_rate_keeps_every_frame_and_its_time(tmp_path, suffix):
    times = [0, 40, 80, 900, 940, 2500, 2510, 6000]
    path = write_video(tmp_path / f"vfr{suffix}", moving_square(8), times=times)
    assert [frame.time * 1000 for frame in open_source(str(path)).frames()] == times
    late = open_source(str(path), Settings(start=Fraction("0.9"), end=Fraction(3)))
    assert [frame.number for frame in late.frames()] == [4, 5, 6, 7]


def test_time_keeps_rising_where_recordings_were_joined(tmp_path):
    part = write_video(tmp_path / "part.ts", moving_square(40)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    frames = open_source(str(tmp_path / "joined.ts"), Settings(start=30)).frames()
    assert [(frame.number, frame.time) for frame in frames] == [
        (n + 1, Fraction(n, 10)) for n in range(29, 80)
    ]


def test_a_clip_trimmed_without_encoding_again_is_healthy(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", moving_square(60), options={"g": "30"})
    ffmpeg("-ss", "1.25", "-i", whole, "-t", "3", "-c", "copy", tmp_path / "trimmed.mp4")
    shown = read_output(tmp_path / "trimmed.mp4")
    assert len(rgb_frames(tmp_path / "trimmed.mp4")) == len(shown)
    assert np.abs(rgb_frames(tmp_path / "trimmed.mp4", Settings(start=20)) - shown[19:]).mean() < 2


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".flv"])
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, suffix):
    silent = write_video(tmp_path / "silent.mp4", moving_square(), options={"bf": "0"})
    ffmpeg("-i", silent, "-f", "lavfi", "-i", "sine=d=5", "-c:v", "copy", tmp_path / f"sound{suffix}")
    assert len(rgb_frames(tmp_path / f"sound{suffix}")) == 12


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_clock_that_starts_late_is_no_damage_and_hides_none(tmp_path, suffix):
    plain = write_video(
        tmp_path / "plain.mp4", np.random.default_rng(0).integers(0, 255, (40, 48, 64), np.uint8)
    )
    late = tmp_path / f"late{suffix}"
    ffmpeg("-i", plain, "-c", "copy", "-output_ts_offset", "50", "-movflags", "+faststart", late)
    assert [frame.time for frame in open_source(str(late)).frames()] == [Fraction(n, 10) for n in range(40)]
    if suffix != ".ts":  # which declares no length
        with pytest.raises(DamagedInputError):
            rgb_frames(cut(late, 0.7))


def test_errors_that_the_decoder_conceals_are_a_warning(sbsdb, tmp_path):
    noisy = np.random.default_rng(0).integers(0, 255, (20, 64, 96), np.uint8)
    path = write_video(tmp_path / "clip.mp4", noisy, options={"g": "1"})
    with av.open(str(path)) as container:
        middle = [packet.pos + 8 for packet in container.demux() if packet.size][10]
    content = path.read_bytes()
    path.write_bytes(content[:middle] + b"\xff" * 200 + content[middle + 200 :])
    outcome = sbsdb("run", path, "--out", "masks")
    assert outcome.status == 0
    assert "concealed errors in frame 11;" in outcome.err
    assert len(read_output("masks")) == 20


@pytest.mark.parametrize("suffix", [".264", ".ts"])
@pytest.mark.parametrize("later_format", ["yuv420p", "yuv444p10le"])
def test_a_video_that_changes_size_goes_on_at_its_first_size(sbsdb, tmp_path, suffix, later_format):
    frames = moving_square(30)
    parts = [
        write_video(tmp_path / f"a{suffix}", frames[:15]),
        write_video(
            tmp_path / f"b{suffix}", frames[15:].repeat(2, 1).repeat(2, 2), pixel_format=later_format
        ),
    ]
    Path(f"both{suffix}").write_bytes(b"".join(part.read_bytes() for part in parts))
    outcome = sbsdb("run", f"both{suffix}", "--out", "m")
    assert (outcome.status, "size changes to 192x128 at frame 16;" in outcome.err) == (0, True)
    assert np.abs(rgb_frames(f"both{suffix}")[..., 1] - frames).mean() < 5


def test_a_quicktime_crop_is_applied_before_the_turn(tmp_path):
    plain = write_video(tmp_path / "plain.mp4", [colours(96, 64)] * 2)
    ffmpeg("-display_rotation", 90, "-i", plain, "-c", "copy", "-aspect", "3:2", tmp_path / "a.mov")
    content = bytearray((tmp_path / "a.mov").read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 80, 1, 40, 1, 4, 1, -6, 1)
    place = content.index(b"pasp") + 12
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        size = content.rindex(parent, 0, place) - 4
        struct.pack_into(">I", content, size, struct.unpack_from(">I", content, size)[0] + len(aperture))
    (tmp_path / "a.mov").write_bytes(content[:place] + aperture + content[place:])
    assert np.abs(rgb_frames(tmp_path / "a.mov") - np.rot90(colours(96, 64)[6:46, 12:92])).mean() < 3


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
@pytest.mark.parametrize("thumbnails", [1, 3])
def test_a_video_behind_a_stream_of_thumbnails_gives_all_its_frames(tmp_path, suffix, thumbnails):
    small = write_video(tmp_path / "small.mov", [colours(32, 24)] * thumbnails, "mjpeg", "yuvj420p", rate=1)
    main, both = write_video(tmp_path / "main.mp4", moving_square(30)), tmp_path / f"both{suffix}"
    ffmpeg("-i", small, "-i", main, "-map", "0", "-map", "1", "-c", "copy", both)
    assert np.array_equal(rgb_frames(both), rgb_frames(main))


def test_of_two_real_videos_the_first_is_used(tmp_path):
    first, second = (write_video(tmp_path / f"{side}.mp4", moving_square(70, side)) for side in (64, 96))
    ffmpeg("-i", first, "-i", second, "-map", "0", "-map", "1", "-c", "copy", tmp_path / "both.mkv")
    assert np.array_equal(rgb_frames(tmp_path / "both.mkv"), rgb_frames(first))


def test_tags_in_an_old_encoding_are_no_obstacle(tmp_path):
    plain = write_video(tmp_path / "plain.avi", moving_square(), "ffv1")
    ffmpeg("-i", plain, "-c", "copy", "-metadata", "title=cafX", tmp_path / "a.avi")
    (tmp_path / "a.avi").write_bytes((tmp_path / "a.avi").read_bytes().replace(b"cafX", b"caf\xe9"))
    assert len(rgb_frames(tmp_path / "a.avi")) == 12


@pytest.fixture
def decoded(monkeypatch):
    """The packets given to a decoder."""
    packets, decode = [], VideoPass._decode
    monkeypatch.setattr(
        VideoPass, "_decode", lambda self, packet: packets.append(packet) or decode(self, packet)
    )
    return packets


def test_a_late_start_does_not_decode_from_the_top(tmp_path, decoded):
    path = write_video(tmp_path / "long.mp4", moving_square(300), options={"g": "20"})
    assert len(rgb_frames(path, Settings(start=250, end=255))) == 6
    assert len(decoded) < 40


def test_a_small_opening_is_decoded_once_and_gives_the_same_frames(tmp_path, decoded, monkeypatch):
    path, numbers, costs = write_video(tmp_path / "a.mp4", moving_square(300)), [], []
    for kept_bytes in (video.KEPT_BYTES, 0):
        monkeypatch.setattr(video, "KEPT_BYTES", kept_bytes)
        source = open_source(str(path))
        decoded.clear()
        numbers.append(
            [frame.number for frame in [*source.sample(Sampling(20, opening=24)), *source.frames()]]
        )
        costs.append(len(decoded))
    assert numbers[0] == numbers[1]
    assert costs[0] < 310 < 500 < costs[1]


def test_the_opening_is_sampled_near_keyframes_when_decoding_is_dear(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(video, "KEPT_BYTES", 0)
    monkeypatch.setattr("sbsdb_cli.read.source.OPENING_BUDGET", 30 * 96 * 64)
    path = write_video(tmp_path / "long.mp4", moving_square(300), options={"g": "50", "sc_threshold": "0"})
    numbers = [frame.number for frame in open_source(str(path)).sample(Sampling(20, opening=24))]
    assert len(numbers) == 20
    assert numbers[0] == 1
    assert numbers[-1] > 200
    assert len(decoded) < 60


def test_picking_frames_passes_over_those_that_nothing_depends_on(tmp_path):
    options = {"g": "100", "bf": "3", "b_strategy": "0", "sc_threshold": "0"}
    source = open_source(str(write_video(tmp_path / "clip.mp4", moving_square(80), options=options)))
    all_frames, numbers = list(source.frames()), [2, 30, 31, 32, 33, 79]
    for number, frame in zip(numbers, source.pick(numbers), strict=True):
        assert (frame.number, frame.time) == (number, all_frames[number - 1].time)
        np.testing.assert_array_equal(frame.picture.luma, all_frames[number - 1].picture.luma)
    with VideoPass(source.name) as one_pass:
        assert len(list(one_pass.decode([range(80)], wanted={79}))) < 50


@pytest.mark.parametrize("extra", [[], ["-timecode", "01:00:00:00"]])
def test_a_cut_quicktime_file_is_damaged_whatever_its_timecode_claims(tmp_path, extra):
    plain = write_video(
        tmp_path / "plain.mp4", np.random.default_rng(0).integers(0, 255, (40, 48, 64), np.uint8)
    )
    ffmpeg("-i", plain, "-c", "copy", *extra, "-movflags", "+faststart", tmp_path / "clip.mov")
    with pytest.raises(DamagedInputError, match="of 40 frames"):
        rgb_frames(cut(tmp_path / "clip.mov", 0.6))


def test_no_frame_is_lost_after_any_start_among_reordered_frames(tmp_path):
    coding = {"preset": "medium", "x264-params": "bframes=3:b-adapt=0:b-pyramid=normal"}
    path = write_video(tmp_path / "long.mp4", moving_square(90), options=coding)
    for start in range(2, 14):
        frames = open_source(str(path), Settings(start=start)).frames()
        assert [(frame.number, frame.time * 10 + 1) for frame in frames] == [(n, n) for n in range(start, 91)]
