"""Animated WebP, which FFmpeg 8 cannot decode."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.read.orientation import EXIF_TAG, Orientation
from sbsdb_cli.read.pages import Pages, PageSource
from sbsdb_cli.read.stills import StillDecoder
from sbsdb_cli.runtime.limits import check_frame_size
from sbsdb_cli.settings.options import Settings

MILLISECOND = Fraction(1, 1000)


class WebpSource(PageSource):
    def __init__(self, name: str, path: Path, settings: Settings) -> None:
        super().__init__(name, [path], settings)
        lengths = []
        with Image.open(path) as image, suppress(OSError):  # damage is reported when its frame is due
            check_frame_size(name, *image.size)
            count = getattr(image, "n_frames", 1)
            self._orientation = Orientation.of_exif(image.getexif().get(EXIF_TAG, 1))
            for frame in ImageSequence.Iterator(image):
                frame.load()  # only then is its duration known
                lengths.append(frame.info["duration"] * MILLISECOND)
        is_timed = bool(lengths) and all(lengths) and not settings.fps
        self._times = list(accumulate(lengths, initial=Fraction(0))) if is_timed else []
        self._describe(count, len(lengths) / self._times[-1] if is_timed else None)
        if is_timed:
            self.info = replace(self.info, time_base=MILLISECOND)

    def _pages(self, numbers: Iterable[int], decoder: StillDecoder) -> Pages:
        with reported_as(InputError, self.name), Image.open(self.files[0]) as image:
            for number in numbers:
                image.seek(number - 1)
                yield number, (np.asarray(image.convert("RGB")), self._orientation)
