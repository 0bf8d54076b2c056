"""What travels through the pipeline: pictures and frames."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbsdb_cli.core.calendar import Calendar

Array = NDArray[Any]

FOREGROUND = 255
UINT16_WHITE = 65535
PLANE_STEPS = (1, 2, 2)  # luma pixels a side in one pixel of each plane
UNSPECIFIED_MATRIX = 2  # FFmpeg's code; it decodes such pictures as BT.601
LIMITED_BLACK, LIMITED_LUMA_SPAN = 16, 219  # ITU-R BT.601, at 8 bits


class FloatScale(NamedTuple):
    """How floating-point pixels are held as uint16: value = zero + step × level."""

    zero: float
    step: float

    def levels_of(self, values: Array) -> Array:
        """The nearest uint16 levels. NaN becomes the lowest."""
        levels = np.nan_to_num((values.astype(np.float64) - self.zero) / self.step)
        return np.rint(levels.clip(0, UINT16_WHITE)).astype(np.uint16)

    def values_of(self, levels: Array) -> Array:
        return (levels * self.step + self.zero).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Picture:
    """One luma plane, or luma with Cb and Cr at half size (4:2:0). C-contiguous uint8 or uint16."""

    planes: tuple[Array, ...]
    full_range: bool = True
    matrix: int = UNSPECIFIED_MATRIX
    float_scale: FloatScale | None = None
    alpha: Array | None = None  # of a cut-out: a mask of the luma's size

    @property
    def luma(self) -> Array:
        return self.planes[0]

    @property
    def white(self) -> int:
        """The largest value of the planes' type."""
        return (1 << 8 * self.luma.itemsize) - 1

    @property
    def neutral(self) -> int:
        """The chroma of grey."""
        return (self.white + 1) // 2

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)

    @property
    def form(self) -> tuple[object, ...]:
        """Size, colour and depth. Pictures of one clip must agree on it."""
        return self.planes[0].shape, self.planes[0].itemsize, len(self.planes), not self.float_scale

    @property
    def layout(self) -> str:
        """That in words."""
        height, width = self.luma.shape
        colour = "grey" if len(self.planes) == 1 else "colour"
        depth = "floating-point" if self.float_scale else f"{8 * self.luma.itemsize}-bit"
        return f"{width}x{height} ({depth} {colour})"

    def luma_range(self) -> tuple[int, int]:
        """The level of black, and the number of levels from there to white."""
        if self.full_range:
            return 0, self.white
        per_8_bit_level = (self.white + 1) >> 8
        return LIMITED_BLACK * per_8_bit_level, LIMITED_LUMA_SPAN * per_8_bit_level

    def with_planes(self, *planes: Array) -> "Picture":
        return Picture(planes, self.full_range, self.matrix, self.float_scale)

    def as_grey(self, plane: Array) -> "Picture":
        """`plane`, in full-range levels of this picture, as a picture of its own."""
        return Picture((plane,), float_scale=self.float_scale)

    def as_difference(self, plane: Array) -> "Picture":
        """Like `as_grey`, for a plane whose zero means "no difference" whatever the input's offset."""
        return Picture((plane,), float_scale=self.float_scale and self.float_scale._replace(zero=0.0))


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture and its place in the clip."""

    picture: Picture
    number: int  # by position, from 1
    time: Fraction  # seconds since the clip's first frame
    file: Path | None = None  # that it came from, in an image sequence
    whole: "Frame | None" = None  # that it was cropped from
    gap: float = 0.0  # seconds just before it that are known to be missing from the recording
    # What a method has worked out as the frame was read, until it takes that up.
    prepared: dict[object, Array] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return self.file.stem if self.file else f"{self.number:06d}"

    def place_like(self, position: int | Fraction) -> int | Fraction:
        """Its number or its time: whichever the position is."""
        return self.number if isinstance(position, int) else self.time


class Extent(NamedTuple):
    """The part of the frame that a method is shown."""

    frame_pixels: int  # of the whole frame, which sets the scale of things
    watched: Array | None = None  # boolean, of the pictures' size; the other pixels are black


@dataclass(frozen=True, slots=True)
class Sampling:
    """The frames that a method wants to see before the first one is due."""

    count: int
    opening: float | None = None  # seconds to spread them over, at small cost; None is the whole clip


@dataclass(frozen=True, slots=True)
class ClipInfo:
    """What is known of a clip once its first frame is decoded."""

    first: Picture
    rate: Fraction
    rate_assumed: bool
    time_base: Fraction  # fine enough to hold the frames' times
    frame_count: int | None  # as declared, so only a guide
    pixel_aspect: Fraction | None = None
    is_live: bool = False  # it can be read once only
    has_files: bool = False  # each frame is a file
    calendar: Calendar = field(default_factory=Calendar)
    opening_rate: Fraction | None = None  # where it varies, so that `rate` is only a mean

    @property
    def first_rate(self) -> Fraction:
        """Unlike the mean, it is the same for a recording and for its first part."""
        return self.opening_rate or self.rate


class Sound(NamedTuple):
    """The first sound track of a file, and where it lies in the recording."""

    file: Path
    origin: Fraction  # the file's own timestamp of its first frame, in seconds
    codec: str = ""
    rate: int = 0
    channels: int = 0
    start: Fraction = Fraction(0)
    end: Fraction | None = None  # where another file follows
