"""Multi-page TIFF: the one output that holds floating-point pixels."""

from pathlib import Path

import tifffile

from sbsdb_cli.core.frames import Array, Frame, Picture
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.write.pixels import RGB_CHANNELS, pixels_of
from sbsdb_cli.write.writer import Writer

CLASSIC_TIFF_BYTES = 2**32 - 2**20  # the format's limit, less room for a page's description
PACKED_GROWTH = 1.01  # of pixels that do not compress


class TiffStackWriter(Writer):
    """Classic TIFF, which every program reads, for as long as the stack fits. BigTIFF beyond that."""

    def __init__(self, path: Path, is_sparse: bool) -> None:
        self._path, self._file, self._is_big = path, tifffile.TiffWriter(path), False
        self._compression = "zlib" if is_sparse else None
        self._converter = Converter()

    def prepared(self, picture: Picture) -> Array:
        pixels = pixels_of(picture, self._converter)
        return picture.float_scale.values_of(pixels) if picture.float_scale else pixels

    def write(self, frame: Frame, pixels: Array) -> None:
        if (
            not self._is_big
            and self._path.stat().st_size + PACKED_GROWTH * pixels.nbytes > CLASSIC_TIFF_BYTES
        ):
            self._go_on_as_big_tiff()
        self._append(pixels)

    def _go_on_as_big_tiff(self) -> None:
        self._file.close()
        classic = self._path.rename(self._path.with_name(f".{self._path.name}.classic"))
        self._file, self._is_big = tifffile.TiffWriter(self._path, bigtiff=True), True
        with tifffile.TiffFile(classic) as written:
            for page in written.pages:
                self._append(page.asarray())
        classic.unlink()

    def _append(self, pixels: Array) -> None:
        self._file.write(
            pixels,
            photometric="minisblack" if pixels.ndim == 2 else "rgb",
            extrasamples=["unassalpha"] if pixels.shape[2:] == (RGB_CHANNELS + 1,) else None,
            compression=self._compression,
            metadata=None,
        )
        self._file.filehandle.flush()

    def close(self) -> None:
        self._file.close()
