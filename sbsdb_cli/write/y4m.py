"""A Y4M stream: raw planes, for another program to read from a pipe."""

from dataclasses import replace
from typing import BinaryIO

from av.video.reformatter import Colorspace

from sbsdb_cli.core.frames import ClipInfo, Frame, Picture
from sbsdb_cli.imaging.conversion import YCBCR_MATRICES, Converter
from sbsdb_cli.write.video import LARGEST_RATE_TERM
from sbsdb_cli.write.writer import Writer

BT601 = Colorspace.ITU601
COLOUR_SPACES = {(1, 1): "mono", (1, 2): "mono16", (3, 1): "420jpeg", (3, 2): "420p16"}  # by planes, bytes


class Y4mWriter(Writer):
    def __init__(self, file: BinaryIO, info: ClipInfo) -> None:
        self._file, self._info, self._has_header = file, info, False
        self._converter = Converter()

    def prepared(self, picture: Picture) -> Picture:
        """Y4M cannot name its matrix, and its readers take that for BT.601."""
        if len(picture.planes) == 1 or YCBCR_MATRICES.get(picture.matrix, BT601) == BT601:
            return picture
        return self._converter.stored_like(replace(picture, matrix=BT601), picture)

    def _header(self, first: Picture) -> str:
        height, width = first.luma.shape
        rate, aspect = self._info.rate.limit_denominator(LARGEST_RATE_TERM), self._info.pixel_aspect or 1
        colours = COLOUR_SPACES[len(first.planes), first.luma.itemsize]
        return (
            f"YUV4MPEG2 W{width} H{height} F{rate.numerator}:{rate.denominator} Ip "
            f"A{aspect.numerator}:{aspect.denominator} C{colours} "
            f"XCOLORRANGE={'FULL' if first.full_range else 'LIMITED'}\n"
        )

    def write(self, frame: Frame, picture: Picture) -> None:
        if not self._has_header:
            self._file.write(self._header(picture).encode())
            self._has_header = True
        self._file.writelines([b"FRAME\n", *(plane.data for plane in picture.planes)])
        self._file.flush()

    def close(self) -> None:
        self._file.close()
