"""PNG files, deflated by ISA-L: some forty times as fast as Pillow on a mask."""

import struct
from pathlib import Path

import numpy as np
from isal import isal_zlib

from sbsdb_cli.core.frames import Array, Frame, Picture
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.write.pixels import pixels_of
from sbsdb_cli.write.target import UNFINISHED_FILE
from sbsdb_cli.write.writer import Writer

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels: grey, grey and alpha, RGB, RGBA
FILTER_NONE, FILTER_UP = 0, 2
DEFLATE_LEVEL = 1


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(content)), kind, content, struct.pack(">I", checksum)))


def encode_png(pixels: Array, is_flat: bool = False) -> bytes:
    """From uint8 or uint16, (height, width) or with 2 to 4 channels. Flat pictures need no prediction."""
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    lines = np.empty((height, 1 + rows.shape[1]), np.uint8)
    if is_flat:
        lines[:, 0], lines[:, 1:] = FILTER_NONE, rows
    else:
        lines[:, 0], lines[0, 1:] = FILTER_UP, rows[0]
        np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    colour_type = COLOUR_TYPES[pixels.size // (height * width)]
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, colour_type)
    deflated = isal_zlib.compress(lines.data, DEFLATE_LEVEL)
    return b"".join((SIGNATURE, _chunk(b"IHDR", header), _chunk(b"IDAT", deflated), _chunk(b"IEND", b"")))


class PngFolderWriter(Writer):
    def __init__(self, folder: Path, is_mask: bool, is_watched: bool) -> None:
        """Where the folder `is_watched` as it grows, each file appears whole."""
        folder.mkdir(exist_ok=True)
        self._unfinished = folder / UNFINISHED_FILE if is_watched else None
        self._folder = folder
        self._is_mask = is_mask
        self._converter = Converter()

    def prepared(self, picture: Picture) -> bytes:
        return encode_png(pixels_of(picture, self._converter), self._is_mask)

    def write(self, frame: Frame, content: bytes) -> None:
        path = self._folder / f"{frame.name}.png"
        (self._unfinished or path).write_bytes(content)
        if self._unfinished:
            self._unfinished.replace(path)
