"""The frames of all events, one after another, with boxes and times."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from sbsdb_cli.analysis.cues import Cue
from sbsdb_cli.analysis.overlay import Display, boxed, in_colour
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.write.figures.captions import Captions
from sbsdb_cli.write.figures.style import PAPER

LONGEST_STEP = Fraction(1, 2)  # seconds; a pause or a time-lapse is not waited for
SHORTEST_EVENT = 1  # seconds, for which even a burst of photos is shown
LETTERS_ACROSS, SMALLEST_TYPE = 48, 10  # sizes of the type in the frame's width, and pixels


def as_duration(seconds: float) -> str:
    return f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60 // 1:02.0f}"


class Reel:
    def __init__(self, info: ClipInfo) -> None:
        self._info, self._display = info, Display(info.first)
        self._step = min(1 / info.rate, LONGEST_STEP)
        size = max(info.first.luma.shape[1] // LETTERS_ACROSS, SMALLEST_TYPE)
        self._captions = Captions(self._display.of(info.first), size, kept=1)
        self._last: Frame | None = None
        self._event, self._began, self._time = -1, Fraction(0), Fraction(0)  # the last is in the recording

    def _captioned(self, frame: Frame, text: str) -> Frame:
        self._captions.paste(frame.picture.planes, text, PAPER, complex(0, len(frame.picture.luma)))
        self._last = frame
        return frame

    def frames(self, frame: Frame, cue: Cue) -> Iterator[Frame]:
        """What to write for it."""
        event = max(self._event, cue.shown_in[0]) if cue.within is None else cue.within
        is_next = self._last is not None and frame.number == self._last.number + 1
        step = min(frame.time - self._time, LONGEST_STEP) if is_next else self._step
        if self._last and event != self._event:
            yield from self.finish()
        time, self._time = self._last.time + step if self._last else Fraction(0), frame.time
        self._event, self._began = event, self._began if event == self._event else time
        file, file_time, clock = self._info.calendar.stamp(float(frame.time))
        when = clock[:19].replace("T", " ") if clock else as_duration(float(frame.time))
        where = f"   {file.rpartition('/')[2]}  {as_duration(file_time or 0)}" if file else ""
        shown = boxed(in_colour(frame.picture), cue.moment.objects[: 0 if cue.within is None else None])
        text = f"#{event + 1}   {when}{where}".encode(errors="replace").decode()
        yield self._captioned(replace(frame, picture=shown, time=time), " ".join(text.splitlines()))

    def finish(self) -> Iterator[Frame]:
        if self._last is None:  # a video without frames would not play
            yield self._captioned(Frame(self._display.of(self._info.first), 1, Fraction(0)), "no events")
        assert self._last
        if (due := self._began + SHORTEST_EVENT - self._step) > self._last.time:
            self._last = replace(self._last, time=due)
            yield self._last
