"""Decoded video frames -> the pictures that a player shows: of one size, cropped and turned."""

from dataclasses import replace

import av
import numpy as np

from sbsdb_cli.core.frames import PLANE_STEPS, Picture
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.orientation import Orientation


def _cropped(picture: Picture, top: int, bottom: int, left: int, right: int) -> Picture:
    height, width = len(picture.luma) - top - bottom, picture.luma.shape[1] - left - right
    if not (left or right or top or bottom) or min(height, width) < 1:
        return picture
    parts = (
        plane[top // step :, left // step :][: -(-height // step), : -(-width // step)]
        for plane, step in zip(picture.planes, PLANE_STEPS, strict=False)
    )
    return picture.with_planes(*map(np.ascontiguousarray, parts))


class Framing:
    def __init__(self, first: av.VideoFrame, crop: tuple[int, ...]) -> None:
        """`crop` is the pixels to hide at the top, bottom, left and right."""
        self._first, self._crop = Converter().from_av_frame(first), crop
        self.orientation = Orientation.of_av_frame(first)

    def picture(self, converter: Converter, frame: av.VideoFrame) -> Picture:
        picture, first = converter.from_av_frame(frame), self._first
        if (picture.luma.shape, picture.white) != (first.luma.shape, first.white):
            picture = converter.stored_like(first, picture)
        elif (picture.full_range, picture.matrix) != (first.full_range, first.matrix):
            # Some encoders tag the first frame only.
            picture = replace(picture, full_range=first.full_range, matrix=first.matrix)
        return self.orientation.apply(_cropped(picture, *self._crop))
