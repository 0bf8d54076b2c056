"""Image sequences: a file for each frame."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from sbsdb_cli.core.calendar import Calendar, stamp_fields
from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.filenames.listing import is_tiff
from sbsdb_cli.read.dating import date_of
from sbsdb_cli.read.pages import Page, Pages, PageSource
from sbsdb_cli.read.stills import StillDecoder
from sbsdb_cli.settings.clocks import start_time, step_of
from sbsdb_cli.settings.options import ASSUMED_RATE, Settings


class ImageSource(PageSource):
    def __init__(self, name: str, files: list[Path], settings: Settings) -> None:
        super().__init__(name, files, settings)
        self.stems = [path.stem for path in files]
        calendar = Calendar(stamp_fields(False, bool(settings.clock)))
        if settings.clock and not start_time(settings.clock):
            self._date_each(settings.clock, calendar)
        self._describe(len(files))
        if self._times:
            self.info = replace(self.info, time_base=Fraction(1, 1000), calendar=calendar)

    def _date_each(self, clock: str, calendar: Calendar) -> None:
        """Photos are taken at any intervals. Those of one second are spread at the frame rate."""
        interval, due = 1 / (self.settings.fps or ASSUMED_RATE), Fraction(0)
        times = self._times = list[Fraction]()
        for file in self.files:
            delay = calendar.place(float(due), None, date_of(file, clock), step_of(clock), 0)
            times.append(due + Fraction(delay).limit_denominator(1_000_000))
            due = times[-1] + interval

    def _pages(self, numbers: Iterable[int], decoder: StillDecoder) -> Pages:
        for number in numbers:
            path = self.files[number - 1]
            with reported_as(InputError, str(path)):
                yield number, self._page(path, decoder)

    def _page(self, path: Path, decoder: StillDecoder) -> Page:
        if not is_tiff(path):
            return decoder.read_file(path)
        from sbsdb_cli.read.stacks import only_page  # slow to import, and most runs never need it

        return only_page(path, self.settings, decoder)
