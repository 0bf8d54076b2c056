"""PNG files. ISA-L deflates all but masks, many times as fast as Pillow."""

import struct
from pathlib import Path

import numpy as np
from isal import isal_zlib

from sbsdb_cli.core.frames import Array, Frame, Picture
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.write.deflate import deflated
from sbsdb_cli.write.pixels import pixels_of
from sbsdb_cli.write.target import UNFINISHED_FILE
from sbsdb_cli.write.writer import Writer

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels: grey, grey and alpha, RGB, RGBA
FILTER_UP = 2
DEFLATE_LEVEL = 1
BUFFER_BYTES = 4096  # named, so that Python need not ask whether the file is a terminal


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(content)), kind, content, struct.pack(">I", checksum)))


ENDING = _chunk(b"IEND", b"")


def _deflated(pixels: Array) -> bytes:
    rows = (
        np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(len(pixels), -1).view(np.uint8)
    )
    lines = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    lines[:, 0], lines[0, 1:] = FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    return isal_zlib.compress(lines.data, DEFLATE_LEVEL)


def encode_png(pixels: Array, is_mask: bool = False) -> bytes:
    """From uint8 or uint16, (height, width) or with 2 to 4 channels. A mask is uint8, with only 0 and 255."""
    height, width = pixels.shape[:2]
    colour_type = COLOUR_TYPES[pixels.size // (height * width)]
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, colour_type)
    content = deflated(pixels) if is_mask else _deflated(pixels)
    return b"".join((SIGNATURE, _chunk(b"IHDR", header), _chunk(b"IDAT", content), ENDING))


class PngFolderWriter(Writer):
    def __init__(self, folder: Path, is_mask: bool, is_watched: bool) -> None:
        """Where the folder `is_watched` as it grows, each file appears whole."""
        folder.mkdir(exist_ok=True)
        self._unfinished = folder / UNFINISHED_FILE if is_watched else None
        self._folder = str(folder)
        self._is_mask = is_mask
        self._converter = Converter()

    def prepared(self, picture: Picture) -> bytes:
        return encode_png(pixels_of(picture, self._converter), self._is_mask)

    def write(self, frame: Frame, content: bytes) -> None:
        path = f"{self._folder}/{frame.name}.png"
        # Not through pathlib, which takes as long as all the rest of a small mask's writing.
        with open(self._unfinished or path, "wb", BUFFER_BYTES) as file:  # noqa: PTH123
            file.write(content)
        if self._unfinished:
            self._unfinished.replace(path)
