"""One suite against every reader."""

from fractions import Fraction

import numpy as np
import pytest
import tifffile

from sbsdb_cli.core.errors import DamagedInputError, InputError
from sbsdb_cli.core.frames import Sampling
from sbsdb_cli.imaging.grey import full_range_grey
from sbsdb_cli.read import open_source
from sbsdb_cli.settings.options import Settings
from tests.support import cut, ffmpeg, write_images, write_video

COUNT, RATE = 60, 25
GOP = {"g": "12", "bf": "2", "crf": "15", "sc_threshold": "0", "b_strategy": "0"}


def numbered_frames():
    """Frame n is flat at level 4n, so that a frame tells its own number."""
    frames = np.repeat(np.arange(4, 4 * COUNT + 1, 4, dtype=np.uint8), 48 * 64).reshape(COUNT, 48, 64)
    frames[:, 24:] = np.random.default_rng(0).integers(0, 255, (COUNT, 24, 64))
    return frames


def video(name, codec="libx264", pixel_format="yuv420p", options=GOP):
    return lambda folder: write_video(folder / name, numbered_frames(), codec, pixel_format, RATE, options)


def images(suffix):
    return lambda folder: write_images(folder / "frames", numbered_frames(), suffix)


def stack(**options):
    def write(folder):
        tifffile.imwrite(folder / "stack.tif", numbered_frames(), **options)
        return folder / "stack.tif"

    return write


def with_sound_and_a_late_start(folder):
    plain = video("plain.mp4")(folder)
    ffmpeg(
        "-f", "lavfi", "-i", "sine=d=6", "-itsoffset", "1", "-i", plain, "-c:v", "copy", folder / "late.mkv"
    )
    return folder / "late.mkv"


READERS = {
    "mp4": video("clip.mp4"),
    "mp4, open GOP": video("clip.mp4", options={**GOP, "x264-params": "open-gop=1"}),
    "mp4, intra refresh": video("clip.mp4", options={**GOP, "x264-params": "intra-refresh=1"}),
    "mkv": video("clip.mkv"),
    "avi, reordered": video("clip.avi"),
    "avi, MJPEG": video("clip.avi", "mjpeg", "yuvj422p", {}),
    "ts, MPEG-2": video("clip.ts", "mpeg2video", options={"g": "12", "bf": "2", "qmax": "2"}),
    "raw H.264": video("clip.264"),
    "webm": video("clip.webm", "libvpx-vp9", options={"g": "12", "crf": "8", "b": "0", "cpu-used": "8"}),
    "sound, late start": with_sound_and_a_late_start,
    "png": images(".png"),
    "jpg": images(".JPG"),
    "bmp": images(".bmp"),
    "tif files": images(".tif"),
    "glob": lambda folder: images(".png")(folder) / "in*.png",
    "stack": stack(),
    "stack, LZW": stack(compression="lzw"),
    "stack, ImageJ past 4 GB": stack(imagej=True, truncate=True),
}


@pytest.fixture(params=READERS, scope="module")
def name(request, tmp_path_factory):
    return str(READERS[request.param](tmp_path_factory.mktemp("reader")))


def numbers_of(frames):
    """Checked against what each frame shows."""
    numbers = []
    for frame in frames:
        assert round(full_range_grey(frame.picture)[:12].mean() / 4) == frame.number
        assert frame.time == Fraction(frame.number - 1, RATE)
        numbers.append(frame.number)
    return numbers


def test_every_frame_comes_once_in_order_and_in_the_one_layout(name):
    source = open_source(name)
    frames = list(source.frames())
    assert numbers_of(frames) == list(range(1, COUNT + 1))
    assert (source.info.rate, source.warnings) == (RATE, [])
    for plane, shape in zip(frames[-1].picture.planes, [(48, 64), (24, 32), (24, 32)], strict=False):
        assert (plane.shape, plane.dtype, plane.flags.c_contiguous) == (shape, np.uint8, True)


@pytest.mark.parametrize(
    ("start", "end", "first", "last"),
    [
        (1, 1, 1, 1),
        (12, 14, 12, 14),
        (13, 26, 13, 26),
        (36, None, 36, 60),
        (60, 999, 60, 60),
        (Fraction(1), Fraction(2), 26, 51),
        (Fraction("1.01"), Fraction("1.99"), 27, 50),
        (50, Fraction(99), 50, 60),
    ],
)
def test_start_and_end_are_exact_to_the_frame(name, start, end, first, last):
    source = open_source(name, Settings(start=start, end=end))
    assert numbers_of(source.frames()) == list(range(first, last + 1))
    sampled = numbers_of(source.sample(Sampling(3)))
    assert (sampled[0], sampled[-1]) == (first, last)


@pytest.mark.parametrize("start", [61, Fraction(99)])
def test_a_start_past_the_end_is_an_error(name, start):
    source = open_source(name, Settings(start=start))
    for frames in (source.frames(), source.sample(Sampling(3))):
        with pytest.raises(InputError, match="no frame lies between"):
            list(frames)


def test_samples_are_spread_over_the_clip_or_its_opening(name):
    source = open_source(name)
    assert numbers_of(source.sample(Sampling(4))) == [1, 21, 40, 60]
    assert numbers_of(source.sample(Sampling(3, opening=1))) == [1, 13, 25]
    assert numbers_of(source.sample(Sampling(99))) == list(range(1, COUNT + 1))


def test_fps_overrides_the_times(name):
    frames = open_source(name, Settings(start=Fraction(10), fps=Fraction(2))).frames()
    assert [(frame.number, frame.time) for frame in frames][:2] == [(21, 10), (22, Fraction(21, 2))]


@pytest.mark.parametrize(
    "kind",
    [
        "mkv",
        "avi, reordered",
        "avi, MJPEG",
        "sound, late start",
        "stack",
        "stack, LZW",
        "stack, ImageJ past 4 GB",
    ],
)
def test_a_cut_file_gives_its_good_frames_and_then_an_error(tmp_path, kind):
    path = cut(READERS[kind](tmp_path), 0.5)
    frames = []
    with pytest.raises(DamagedInputError, match=r"damaged: read \d+ of \d+ frames"):
        frames.extend(open_source(str(path)).frames())
    assert 1 <= len(frames) < COUNT


@pytest.mark.parametrize("kind", ["png", "jpg", "bmp", "tif files"])
def test_a_cut_image_in_a_folder_is_named(tmp_path, kind):
    folder = READERS[kind](tmp_path)
    cut(next(folder.glob("in31.*")), 0.7)
    with pytest.raises(DamagedInputError, match=r"read 30 of 60 frames: .*in31\."):
        list(open_source(str(folder)).frames())
