"""ImageJ, OME and other TIFF stacks, and animations."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from sbsdb_cli.core.errors import DamagedInputError, InputError
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read import open_source
from sbsdb_cli.settings.options import Settings
from tests.support import colours, cut, ffmpeg, moving_square, read_output, write_video

FRAMES = moving_square(12)
CHANNELS = np.stack([255 - FRAMES[::-1], FRAMES], axis=1)
KINDS = {"imagej": {"imagej": True}, "ome": {"ome": True}, "shaped": {}}
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stack(pixels, axes, kind="imagej", metadata=(), name="a.tif", **options):
    options = {"photometric": "minisblack", **KINDS[kind], **options}
    tifffile.imwrite(name, pixels, metadata={"axes": axes, **dict(metadata)}, **options)
    return name


def read(name, **settings):
    frames = open_source(str(name), Settings(**settings)).frames()
    return np.stack([Converter().to_array(frame.picture) for frame in frames])


@every_kind
@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}])
def test_channels_are_not_time(sbsdb, kind, options):
    name = stack(CHANNELS, "TCYX", kind, **options)
    assert sbsdb("run", name, "--out", "m").failed_with(
        1, "12 time points (T) and 2 channels (C)", "--channel"
    )
    assert sbsdb("run", name, "--out", "m", "--channel", 3).failed_with(1, "2 channels")
    for channel in (1, 2):
        assert np.array_equal(read(name, channel=channel), CHANNELS[:, channel - 1])


def test_channels_may_come_first_or_lie_within_each_page_or_each_file():
    assert np.array_equal(read(stack(CHANNELS.swapaxes(0, 1), "CTYX", "ome"), channel=2), FRAMES)
    tifffile.imwrite("b.tif", CHANNELS, photometric="minisblack", planarconfig="separate")
    assert np.array_equal(read("b.tif", channel=2), FRAMES)
    Path("points").mkdir()
    for index, point in enumerate(CHANNELS):
        stack(point, "CYX", name=f"points/{index}.tif")
    assert np.array_equal(read("points", channel=2), FRAMES)
    with pytest.raises(InputError, match="--channel"):
        read("points")


def test_a_reference_may_have_the_channels_or_not(sbsdb, clip):
    name = stack(CHANNELS, "TCYX")
    sbsdb("background", name, "--channel", 2, "--out", "plate.png")
    for reference in (name, "plate.png"):
        assert sbsdb("run", name, "--channel", 2, "--reference", reference, "--out", "m").status == 0
        assert np.array_equal(read_output("m") > 0, FRAMES == 230)
    assert sbsdb("run", clip, "--channel", 1, "--out", "n").failed_with(1, "--channel is for TIFF")


@every_kind
def test_slices_beside_time_are_refused(kind):
    with pytest.raises(InputError, match=r"12 time points \(T\) and 2 slices \(Z\)"):
        read(stack(CHANNELS, "TZYX", kind), fps=Fraction(5))


def test_positions_are_refused():
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        for _ in range(3):
            file.write(FRAMES, metadata={"axes": "TYX"})
    with pytest.raises(InputError, match=r"3 positions \(R\) and 12 time points \(T\)"):
        read("a.tif")


@pytest.mark.parametrize(
    ("count", "axes", "kind", "metadata"),
    [(12, "ZYX", "imagej", {"spacing": 0.5}), (12, "ZYX", "ome", {}), (2, "CYX", "imagej", {})],
)
def test_an_axis_that_is_known_not_to_be_time_needs_a_rate(count, axes, kind, metadata):
    name = stack(FRAMES[:count], axes, kind, metadata)
    with pytest.raises(InputError, match=rf"{count} \w+ \({axes[0]}\) and no time.*--fps"):
        read(name)
    assert np.array_equal(read(name, fps=Fraction(5)), FRAMES[:count])


@pytest.mark.parametrize(("axes", "said"), [("ZYX", "12 slices (Z) were"), ("CYX", "12 channels (C) were")])
def test_a_plain_stack_is_time_whatever_its_writer_calls_it(sbsdb, axes, said):
    assert said in sbsdb("run", stack(FRAMES, axes), "--out", "m").err
    assert np.array_equal(read_output("m") > 0, FRAMES == 230)


def spread_over_files(planes, file_of):
    """An OME set of (positions, time points, channels); `file_of` names each plane's file."""
    files, images = {}, ""
    for position in range(len(planes)):
        data = ""
        for t, c in np.ndindex(planes.shape[1:3]):
            pages = files.setdefault(name := f"{file_of(position, t, c)}.ome.tif", [])
            data += f'<TiffData FirstT="{t}" FirstC="{c}" IFD="{len(pages)}" PlaneCount="1">'
            data += f'<UUID FileName="{name}">urn:uuid:{name}</UUID></TiffData>'
            pages.append(planes[position, t, c])
        sizes = 'SizeX="96" SizeY="64" SizeC="2" SizeZ="1" SizeT="12"'
        images += f'<Image><Pixels Type="uint8" DimensionOrder="XYCZT" {sizes}>{data}</Pixels></Image>'
    for name, pages in files.items():
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{name}">{images}</OME>'
        tifffile.imwrite(name, np.squeeze(pages), description=xml, metadata=None, ome=False)


def test_an_ome_stack_with_a_file_for_each_plane_is_refused():
    spread_over_files(CHANNELS[None], lambda position, t, c: f"t{t}c{c}")
    with pytest.raises(InputError, match=r"12 time points \(T\) and 2 channels \(C\)"):
        read(".")
    assert np.array_equal(read("*c1.ome.tif"), FRAMES)


def test_each_file_of_an_ome_set_is_a_clip_of_what_it_holds():
    spread_over_files(np.stack([255 - CHANNELS, CHANNELS]), lambda position, t, c: f"p{position}part{t // 6}")
    with pytest.raises(InputError, match=r"6 time points \(T\) and 2 channels \(C\)"):
        read("p1part1.ome.tif")
    assert np.array_equal(read("p1part1.ome.tif", channel=2), FRAMES[6:])


@pytest.mark.parametrize(
    ("kind", "metadata", "rate"),
    [
        ("imagej", {"finterval": 7}, Fraction(1, 7)),
        ("imagej", {"finterval": 1 / 30}, 30),
        ("imagej", {"finterval": 50, "tunit": "ms"}, 20),
        ("imagej", {"finterval": 2, "tunit": "min", "fps": 7}, Fraction(1, 120)),
        ("imagej", {"fps": 12.5}, 12.5),
        ("ome", {"TimeIncrement": 2}, 0.5),
        ("ome", {"TimeIncrement": 250, "TimeIncrementUnit": "ms"}, 4),
        ("ome", {"Plane": {"DeltaT": [4.0 * index for index in range(12)]}}, 0.25),
    ],
)
def test_the_file_s_frame_interval_is_used(kind, metadata, rate):
    source = open_source(stack(FRAMES, "TYX", kind, metadata))
    assert (source.info.rate, source.info.rate_assumed) == (rate, False)
    assert open_source("a.tif", Settings(fps=Fraction(3))).info.rate == 3


def test_a_display_lut_is_not_data():
    blue = np.zeros((3, 256), np.uint16)
    blue[2] = np.arange(256) * 257
    for kind in ("imagej", "shaped"):
        assert np.array_equal(read(stack(FRAMES, "TYX", kind, photometric="palette", colormap=blue)), FRAMES)
    inverting = "ImageJ=1.54f\nimages=12\nframes=12\n"
    tifffile.imwrite("a.tif", FRAMES, photometric="miniswhite", description=inverting, metadata=None)
    assert np.array_equal(read("a.tif"), FRAMES)


@pytest.mark.parametrize("kind", ["imagej", "shaped"])
def test_a_stack_with_one_header_gives_all_its_frames_and_a_cut_one_those_it_has(kind):
    name, frames = stack(CHANNELS, "TCYX", kind, truncate=True), []
    assert np.array_equal(read(name, channel=2), FRAMES)
    with pytest.raises(DamagedInputError, match="read 5 of 12"):
        frames.extend(open_source(str(cut(Path(name), 0.49)), Settings(channel=2)).frames())
    assert np.array_equal([frame.picture.luma for frame in frames], FRAMES[:5])


@pytest.mark.parametrize("lot", [1, 6])
@pytest.mark.parametrize("metadata", [None, {}])
def test_pages_that_were_appended_are_one_clip_without_its_thumbnail(lot, metadata):
    with tifffile.TiffWriter("a.tif") as file:
        for start in range(0, 12, lot):
            file.write(FRAMES[start : start + lot].squeeze(), metadata=metadata)
        if lot > 1:
            file.write(FRAMES[0, ::4, ::4], subfiletype=1, metadata=metadata)
    assert np.array_equal(read("a.tif"), FRAMES)


@pytest.mark.parametrize("how", ["pillow", "jpeg", "yuv444p", "yuv420p", "yuv422p"])
def test_ycbcr_keeps_its_colours(how):
    image = Image.fromarray(colours(48, 32))
    if how == "pillow":
        image.convert("YCbCr").save("a.tif")
    elif how == "jpeg":
        tifffile.imwrite("a.tif", colours(48, 32), compression="jpeg")
    else:
        image.save("a.png")
        ffmpeg("-i", "a.png", "-pix_fmt", how, "a.tif")
    assert np.abs(read("a.tif")[0] - colours(48, 32).astype(float)).mean() < 2.5


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animation_gives_all_its_frames_and_their_times(sbsdb, name):
    first, *others = map(Image.fromarray, FRAMES)
    lengths = [100] * 6 + [500] * 6
    first.save(name, save_all=True, append_images=others, duration=lengths, lossless=True)
    assert np.array_equal(np.atleast_3d(read(name).T)[0].T if name == "a.webp" else read(name), FRAMES)
    frames = open_source(name, Settings(start=Fraction(1, 2), end=Fraction(8, 5))).frames()
    assert [(frame.number, frame.time * 10) for frame in frames] == [(6, 5), (7, 6), (8, 11), (9, 16)]
    write_video("b.mkv", FRAMES)
    assert sbsdb("events", name, "b.mkv").out.count("\n") == 3
    first.save("still.png")
    with pytest.raises(InputError, match="it is animated"):
        read("*[!v]")
