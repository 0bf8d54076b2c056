"""Turning a picture the way a player shows it."""

from typing import NamedTuple

import av
import numpy as np

from sbsdb_cli.core.frames import Picture

EXIF_TAG = 274


class Orientation(NamedTuple):
    """Transpose first, then mirror."""

    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def of_av_frame(cls, frame: av.VideoFrame) -> "Orientation":
        """From the display matrix, which also carries a JPEG's EXIF orientation."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        x_from_x, y_from_x, _, x_from_y, y_from_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(y_from_x) > abs(x_from_x):
            return cls(True, x_from_y < 0, y_from_x < 0)
        return cls(False, x_from_x < 0, y_from_y < 0)

    @classmethod
    def of_exif(cls, tag: int) -> "Orientation":
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    def apply(self, picture: Picture) -> Picture:
        if not any(self):
            return picture
        steps = np.s_[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1]
        turned = (plane.T if self.transpose else plane for plane in picture.planes)
        return picture.with_planes(*(np.ascontiguousarray(plane[steps]) for plane in turned))
