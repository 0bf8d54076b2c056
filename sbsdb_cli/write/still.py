"""A single picture."""

from pathlib import Path

import imageio.v3 as iio

from sbsdb_cli.core.frames import Array, Frame, Picture
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.write.png import encode_png
from sbsdb_cli.write.writer import Writer

JPEG_QUALITY = 95


class StillWriter(Writer):
    """For .png and .jpg; a .tif is a stack of one page."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, frame: Frame, picture: Picture | Array) -> None:
        pixels = Converter().to_array(picture) if isinstance(picture, Picture) else picture
        if self._path.suffix.lower() == ".png":
            self._path.write_bytes(encode_png(pixels))
        else:
            iio.imwrite(self._path, pixels, extension=".jpg", quality=JPEG_QUALITY)
