from pathlib import Path

import imagecodecs
import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from sbsdb_cli.core.errors import InputError
from sbsdb_cli.filenames.listing import in_natural_order
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read import open_source
from sbsdb_cli.write.png import encode_png
from tests.support import colours, moving_square, read_output, write_images


def pixels_of(path):
    return Converter().to_array(open_source(str(path)).info.first)


def test_files_come_in_natural_order_and_strays_are_passed_over(tmp_path):
    for name in ("Frame10.PNG", "frame2.png", "FRAME1.jpg", "frame02b.bmp"):
        iio.imwrite(tmp_path / name, colours(16, 16))
    for name in ("Thumbs.db", "._frame1.jpg", "notes.txt", ".DS_Store"):
        (tmp_path / name).write_text("not a picture")
    (tmp_path / "folder.png").mkdir()
    for name in (tmp_path, tmp_path / "*"):
        assert [frame.name for frame in open_source(str(name)).frames()] == [
            "FRAME1",
            "frame2",
            "frame02b",
            "Frame10",
        ]


def test_two_files_with_one_stem_are_refused(tmp_path):
    write_images(tmp_path, moving_square(2), ".jpg")
    write_images(tmp_path, moving_square(1))
    with pytest.raises(InputError, match=r"in1\.jpg and .*in1\.png"):
        open_source(str(tmp_path))


def test_a_file_of_another_size_is_named(tmp_path):
    write_images(tmp_path, [colours(16, 16), colours(20, 16)])
    with pytest.raises(InputError, match=r"frame 2 \(in2\) is 20x16 .* 16x16"):
        list(open_source(str(tmp_path)).frames())


def test_grey_files_may_stand_among_colour_ones(tmp_path):
    write_images(tmp_path, [colours(16, 16), colours(16, 16)[..., 0]])
    _, night = open_source(str(tmp_path)).frames()
    assert np.array_equal(Converter().to_array(night.picture), colours(16, 16)[..., [0, 0, 0]])


def test_a_stack_among_other_files_is_refused(tmp_path):
    for name in ("a.tif", "b.tif"):
        tifffile.imwrite(tmp_path / name, moving_square(5))
    with pytest.raises(InputError, match=r"a\.tif: it has 5 pages"):
        open_source(str(tmp_path))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_orientation_is_applied(tmp_path, orientation, suffix):
    image = Image.fromarray(colours(48, 32))
    image.getexif()[274] = orientation
    if suffix == ".tif":
        tifffile.imwrite(tmp_path / "a.tif", colours(48, 32), extratags=[(274, "H", 1, orientation)])
    else:
        image.save(tmp_path / f"a{suffix}", exif=image.getexif(), quality=95)
    assert (
        np.abs(pixels_of(tmp_path / f"a{suffix}") - np.asarray(ImageOps.exif_transpose(image), float)).mean()
        < 3
    )


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("P", ".png"),
        ("P", ".bmp"),
        ("P", ".tif"),
        ("RGBA", ".png"),
        ("RGBA", ".tif"),
        ("CMYK", ".jpg"),
        ("CMYK", ".tif"),
        ("LA", ".png"),
        ("1", ".png"),
        ("1", ".tif"),
        ("1", ".bmp"),
        ("RGB", ".ppm"),
        ("L", ".pgm"),
        ("RGB", ".jp2"),
        ("RGBA", ".jp2"),
    ],
)
def test_every_colour_mode_reads_as_it_looks(tmp_path, mode, suffix):
    image = Image.fromarray(colours(48, 32))
    image = image.quantize() if mode == "P" else image.convert(mode)
    image.save(tmp_path / f"a{suffix}")
    expected = np.asarray(image.convert("L" if mode in ("L", "LA", "1") else "RGB"), float)
    assert np.abs(pixels_of(tmp_path / f"a{suffix}") - expected).mean() < 4


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_sixteen_bits_are_read_exactly(tmp_path, suffix):
    pixels = np.random.default_rng(0).integers(0, 65536, (9, 11), np.uint16)
    iio.imwrite(tmp_path / f"a{suffix}", pixels, plugin="pillow")
    assert np.array_equal(pixels_of(tmp_path / f"a{suffix}"), pixels)


def test_sixteen_bit_colour_keeps_its_depth(tmp_path):
    pixels = colours(48, 32).astype(np.uint16) * 16
    (tmp_path / "a.png").write_bytes(encode_png(pixels))
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.moveaxis(pixels, 2, 0),
        photometric="rgb",
        planarconfig="separate",
        byteorder=">",
    )
    for name in ("a.png", "a.tif"):
        assert np.abs(pixels_of(tmp_path / name) - pixels.astype(float)).mean() < 12


@pytest.mark.parametrize("method", ["diffusion", "eigen"])
@pytest.mark.parametrize(
    ("dtype", "gain", "offset"), [("u2", 8, 0), ("f4", 1e-3, -0.05), ("f8", 1e4, 0), ("i2", 4, -500)]
)
def test_background_and_difference_keep_the_input_s_units(sbsdb, tmp_path, method, dtype, gain, offset):
    frames = (moving_square(40).astype(float) * gain + offset).astype(dtype)
    tifffile.imwrite(tmp_path / "in.tif", frames)
    rank = ["--rank", 0] if method == "eigen" else []
    assert (
        sbsdb(
            "run", "in.tif", "--method", method, *rank, "--background", "b.tif", "--difference", "d.tif"
        ).status
        == 0
    )
    background, difference = read_output("b.tif"), read_output("d.tif")
    assert background.dtype == difference.dtype == (np.uint16 if dtype == "u2" else np.float32)
    assert np.abs(background[:, :10] - frames[:, :10].astype(float)).max() <= 0.02 * gain
    assert np.abs(np.abs(frames - background.astype(float)) - difference).max() <= 0.26 * gain
    assert difference.max() > 100 * gain


def test_floating_point_pictures_need_a_tif(sbsdb, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", moving_square().astype(np.float32))
    assert sbsdb("run", "in.tif", "--difference", "d/").failed_with(1, ".tif")
    assert sbsdb("run", "in.tif", "--out", "m/").status == 0


@pytest.mark.parametrize(
    "stems",
    [
        ["t_0", "t_0.05", "t_0.25", "t_0.5", "t_1", "t_1.125", "t_1.5", "t_10.0"],
        ["0.25s_a", "0.5s_a", "0.5s_b", "2.0s_a"],
        ["cam1.1", "cam1.2", "cam1.9", "cam1.10", "cam1.11", "cam2.1"],
        ["2024.1.9", "2024.1.11", "2024.2.1", "2024.12.1"],
        ["1699999999.999", "1700000000.04", "1700000000.1"],
    ],
)
def test_decimals_and_counts_in_names_both_come_in_order(stems):
    assert [path.stem for path in in_natural_order(Path(f"{stem}.png") for stem in stems[::-1])] == stems


@pytest.mark.parametrize("name", ["a.ppm", "a.jp2"])
def test_other_sixteen_bit_colour_files_keep_their_depth(tmp_path, name):
    pixels = colours(48, 32).astype(np.uint16) * 16
    ppm = b"P6\n48 32\n65535\n" + pixels.astype(">u2").tobytes()
    jp2 = imagecodecs.jpeg2k_encode(pixels, codecformat="jp2", reversible=True)
    (tmp_path / name).write_bytes(ppm if name == "a.ppm" else jp2)
    assert np.abs(pixels_of(tmp_path / name) - pixels.astype(float)).mean() < 12
