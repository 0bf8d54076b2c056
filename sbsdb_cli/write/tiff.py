"""Multi-page TIFF: the one output that holds floating-point pixels."""

from pathlib import Path

import numpy as np
import tifffile

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.frames import Array, ClipInfo, Frame, Picture

CLASSIC_TIFF_BYTES = 2**31  # half the format's limit, since a declared length may be wrong
LARGEST_PIXEL_BYTES = 3 * 4


def stored_pixels(converter: Converter, picture: Picture) -> Array:
    """Grey or RGB pixels in the units of the input."""
    pixels = converter.to_array(picture)
    scale = picture.float_scale
    return (pixels * scale.step + scale.zero).astype(np.float32) if scale else pixels


class TiffStackWriter:
    def __init__(self, path: Path, info: ClipInfo, is_mask: bool) -> None:
        most = (info.frame_count or CLASSIC_TIFF_BYTES) * info.first.luma.size * LARGEST_PIXEL_BYTES
        self._file = tifffile.TiffWriter(path, bigtiff=most > CLASSIC_TIFF_BYTES)
        self._compression = "zlib" if is_mask else None
        self._converter = Converter()

    def write(self, frame: Frame, picture: Picture) -> None:
        pixels = stored_pixels(self._converter, picture)
        photometric = "minisblack" if pixels.ndim == 2 else "rgb"
        self._file.write(pixels, photometric=photometric, compression=self._compression, metadata=None)

    def close(self) -> None:
        self._file.close()
