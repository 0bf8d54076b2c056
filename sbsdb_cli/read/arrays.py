"""Frames that the caller holds as NumPy arrays. They are only ever touched on the caller's thread."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.core.frames import Array, ClipInfo, Frame
from sbsdb_cli.read.live import LiveSource
from sbsdb_cli.read.orientation import Orientation
from sbsdb_cli.read.pages import Pages, PageSource
from sbsdb_cli.read.scale import needs_scale
from sbsdb_cli.read.source import Source
from sbsdb_cli.read.stills import StillDecoder
from sbsdb_cli.runtime.limits import check_frame_size
from sbsdb_cli.settings.options import ASSUMED_RATE, Settings

NAME = "frames"
COLOUR_CHANNELS = (3, 4)


def checked_pixels(frame: Any, number: int) -> Array:
    with reported_as(InputError, f"{NAME}: frame {number} is not an array"):
        pixels = np.asarray(frame)
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels not in (1, *COLOUR_CHANNELS) or not pixels.size:
        raise InputError(
            f"{NAME}: frame {number} has the shape {pixels.shape}, not (height, width) or (height, width, 3)"
        )
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{NAME}: frame {number} holds {pixels.dtype}, not numbers")
    check_frame_size(NAME, pixels.shape[1], pixels.shape[0])
    # Grey pixels would be used as they are, and the caller may fill the same buffer again.
    return pixels.copy() if channels == 1 else pixels


class _SequenceSource(PageSource):
    may_read_ahead = False

    def __init__(self, frames: Sequence[Any], settings: Settings) -> None:
        super().__init__(NAME, [], settings)
        self._frames = getattr(frames, "iloc", frames)  # a pandas column is indexed by its labels
        if len(frames) == 0:
            raise InputError(f"{NAME}: there are none")
        self._describe(len(frames))

    def _pages(self, numbers: Iterable[int], decoder: StillDecoder) -> Pages:
        for number in numbers:
            yield number, (checked_pixels(self._frames[number - 1], number), Orientation())


def _iterator_source(arrays: Iterator[Any], settings: Settings) -> Source:
    rate, decoder = settings.fps or ASSUMED_RATE, StillDecoder()

    def frame_of(number: int, array: Any) -> Frame:
        if needs_scale(pixels := checked_pixels(array, number)):
            raise InputError(
                f"{NAME}: the range of {pixels.dtype} pixels cannot be known from an iterator; "
                "give a list or an array, or convert them to uint8 or uint16"
            )
        return Frame(decoder.from_pixels(pixels), number, (number - 1) / rate)

    frames = itertools.starmap(frame_of, enumerate(arrays, 1))
    if (first := next(frames, None)) is None:
        raise InputError(f"{NAME}: there are none")
    info = ClipInfo(first.picture, rate, not settings.fps, 1 / rate, None)
    return LiveSource(NAME, settings, info, itertools.chain([first], frames))


def array_source(frames: Any, settings: Settings) -> Source:
    """What has a length and can be indexed is read like a file, and any other iterable like a live stream."""
    if settings.channel:
        raise InputError(f"{NAME}: --channel is for TIFF stacks; index the arrays instead")
    if isinstance(frames, np.ndarray) and frames.ndim <= 3 and frames.shape[2:] in ((), (3,), (4,)):
        raise InputError(f"{NAME}: an array of shape {frames.shape} is one picture, not a clip")
    if hasattr(frames, "__len__") and hasattr(frames, "__getitem__") and not isinstance(frames, Mapping):
        return _SequenceSource(frames, settings)
    if not isinstance(frames, Iterable):
        raise InputError(f"expected a path or an iterable of frames, not {type(frames).__name__}")
    return _iterator_source(iter(frames), settings)
