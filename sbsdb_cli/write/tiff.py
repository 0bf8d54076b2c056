"""Multi-page TIFF: the one output that holds floating-point pixels."""

from pathlib import Path

import tifffile

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.frames import ClipInfo, Frame, Picture
from sbsdb_cli.write.pixels import pixels_of

CLASSIC_TIFF_BYTES = 2**31  # half the format's limit, since a declared length may be wrong
LARGEST_PIXEL_BYTES = 3 * 4


class TiffStackWriter:
    def __init__(self, path: Path, info: ClipInfo, is_sparse: bool) -> None:
        most = (info.frame_count or CLASSIC_TIFF_BYTES) * info.first.luma.size * LARGEST_PIXEL_BYTES
        self._file = tifffile.TiffWriter(path, bigtiff=most > CLASSIC_TIFF_BYTES)
        self._compression = "zlib" if is_sparse else None
        self._converter = Converter()

    def write(self, frame: Frame, picture: Picture) -> None:
        pixels = pixels_of(picture, self._converter)
        if picture.float_scale:
            pixels = picture.float_scale.values_of(pixels)
        photometric = "minisblack" if pixels.ndim == 2 else "rgb"
        self._file.write(
            pixels,
            photometric=photometric,
            extrasamples=None if picture.alpha is None else ["unassalpha"],
            compression=self._compression,
            metadata=None,
        )
        self._file.filehandle.flush()

    def close(self) -> None:
        self._file.close()
