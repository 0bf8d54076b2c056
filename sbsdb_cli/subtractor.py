"""The default method, a frame at a time and from past frames only."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from numpy.typing import ArrayLike

from sbsdb_cli.analysis.result import Result
from sbsdb_cli.api import naming_keywords
from sbsdb_cli.core.errors import InputError, SettingsError
from sbsdb_cli.core.frames import Array
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read.arrays import NAME, array_source, checked_pixels
from sbsdb_cli.settings.options import RunOptions, Settings

OPTIONS = (
    "fps",
    "roi",
    "exclude",
    "camera",
    "min_area",
    "max_area",
    "sensitivity",
    "reference",
    "freeze",
    "absorb_after",
)


class Subtractor:
    """Like OpenCV's background subtractors: `apply` gives each frame's own mask, and learns from it.

    >>> import numpy as np
    >>> subtractor, frame = Subtractor(fps=10), np.full((60, 200), 100, np.uint8)
    >>> int(subtractor.apply(frame).max())
    0
    >>> frame[20:40, 30:50] = 220
    >>> int(np.count_nonzero(subtractor.apply(frame)))
    400
    """

    def __init__(self, fps: float | str = 25, **options: Any) -> None:
        with naming_keywords():
            RunOptions.check_names(options)
            for name in options.keys() - OPTIONS:
                raise SettingsError(f"a Subtractor takes no '{name}', only {', '.join(OPTIONS)}")
            self._settings = Settings(fps=fps, **options).without_foresight()
        self._due = deque[Array]()
        self._results: Iterator[Result] | None = None
        self._count, self._layout = 0, ""

    def _running(self) -> Iterator[Result]:
        def frames() -> Iterator[Array]:
            while True:
                yield self._due.pop()

        with Analysis(array_source(frames(), self._settings), self._settings, threads=1).running() as results:
            yield from results

    def apply(self, frame: ArrayLike) -> Array:
        """From (height, width) grey or (height, width, 3) colour, uint8 or uint16, to a uint8 mask: 255 on
        objects and 0 elsewhere. A frame that is refused changes nothing."""
        pixels = checked_pixels(frame, self._count + 1)
        layout = f"{pixels.dtype} of shape {pixels.shape}"
        if self._results and layout != self._layout:
            raise InputError(f"{NAME}: frame {self._count + 1} is {layout}, but the first was {self._layout}")
        self._due.append(pixels)
        results = self._results or self._running()
        with naming_keywords():
            mask = next(results).mask
        self._results, self._count, self._layout = results, self._count + 1, layout
        return mask
