"""Multi-page TIFF: the one output that holds floating-point pixels."""

from pathlib import Path

import tifffile

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.frames import Array, ClipInfo, Frame, Picture
from sbsdb_cli.write.pixels import RGB_CHANNELS, pixels_of
from sbsdb_cli.write.writer import Writer

CLASSIC_TIFF_BYTES = 2**31  # half the format's limit, since a declared length may be wrong
LARGEST_PIXEL_BYTES = 3 * 4


class TiffStackWriter(Writer):
    def __init__(self, path: Path, info: ClipInfo, is_sparse: bool) -> None:
        most = (info.frame_count or CLASSIC_TIFF_BYTES) * info.first.luma.size * LARGEST_PIXEL_BYTES
        self._file = tifffile.TiffWriter(path, bigtiff=most > CLASSIC_TIFF_BYTES)
        self._compression = "zlib" if is_sparse else None
        self._converter = Converter()

    def prepared(self, picture: Picture) -> Array:
        pixels = pixels_of(picture, self._converter)
        return picture.float_scale.values_of(pixels) if picture.float_scale else pixels

    def write(self, frame: Frame, pixels: Array) -> None:
        photometric = "minisblack" if pixels.ndim == 2 else "rgb"
        self._file.write(
            pixels,
            photometric=photometric,
            extrasamples=["unassalpha"] if pixels.shape[2:] == (RGB_CHANNELS + 1,) else None,
            compression=self._compression,
            metadata=None,
        )
        self._file.filehandle.flush()

    def close(self) -> None:
        self._file.close()
