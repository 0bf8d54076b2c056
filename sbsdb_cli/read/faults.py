"""What was wrong with the frames of one pass over a video, and where."""

from collections import deque
from fractions import Fraction
from typing import Any

from sbsdb_cli.read.container import KEPT_SIGNS, VideoPass
from sbsdb_cli.read.timeline import Stamped, Timeline

GAP_FRAMES = 1.5  # a longer step in time has room for another frame
NEAR_FRAMES = 8  # between a sign of damage and its gap, as frames are stored out of order
LISTED = 5  # places of each kind that a message names


def _listed(places: list[str]) -> str:
    return ", ".join(places[:LISTED]) + ", and later" * (len(places) > LISTED)


def _note(places: list[Any], place: object) -> None:
    if len(places) <= LISTED:
        places.append(place)


def _size(stamped: Stamped) -> str:
    return f"{stamped.frame.width}x{stamped.frame.height}"


class Faults:
    """A gap in time is a recorder that paused, unless there is a sign of damage near it."""

    def __init__(self, video: VideoPass, timeline: Timeline, first_number: int = 1) -> None:
        """Frames before `first_number` are not reported on."""
        self._video, self._timeline, self._first_number = video, timeline, first_number
        self._holes: list[str] = []
        self._joins: list[str] = []
        self._resizes: list[str] = []
        self._concealed: list[range] = []
        self._errors_seen = video.decoder_errors  # a stream may be joined between its keyframes
        self._error_times: deque[Fraction] = deque(maxlen=KEPT_SIGNS)  # on the container's clock
        self._last: Stamped | None = None
        self._step = Fraction(0)

    @property
    def frames_read(self) -> int:
        return self._last.number if self._last else 0

    @property
    def length(self) -> Fraction | None:
        """Seconds to the end of the last frame. Its own duration may be unset, or rounded."""
        if not (last := self._last):
            return None
        usual, own = (
            1 / self._timeline.own_rate,
            (last.frame.duration or 0) * (self._video.tick or Fraction(0)),
        )
        is_rounded = abs(own - usual) < self._timeline.tick
        return last.time + (own if own > usual / 4 and not is_rounded else usual)

    def _container_time(self, stamped: Stamped) -> Fraction:
        return (self._video.stamp_of(stamped.frame) or 0) * self._timeline.tick

    def _length_of(self, last: Stamped) -> Fraction:
        """Seconds for which the last frame is expected to be shown."""
        return max(self._step, (last.frame.duration or 0) * (self._video.tick or Fraction(0)))

    def add(self, stamped: Stamped) -> None:
        last, errors = self._last, self._video.decoder_errors
        is_wanted = stamped.number >= self._first_number
        if stamped.frame.is_corrupt or errors > self._errors_seen:
            self._errors_seen = errors
            self._error_times.append(self._container_time(stamped))
            if is_wanted:
                self._add_concealed(stamped.number)
        if last and stamped.number == last.number + 1:
            if is_wanted and (stamped.frame.width, stamped.frame.height) != (
                last.frame.width,
                last.frame.height,
            ):
                _note(self._resizes, f"to {_size(stamped)} at frame {stamped.number}")
            step = stamped.time - last.time
            if step > self._step and stamped.number > self._first_number:
                self._examine_step(last, stamped)
            self._step = step
        self._last = stamped

    def _add_concealed(self, number: int) -> None:
        runs = self._concealed
        if runs and number <= runs[-1].stop:
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            _note(runs, range(number, number + 1))

    def _examine_step(self, last: Stamped, stamped: Stamped) -> None:
        usual = self._length_of(last) or 1 / self._timeline.own_rate
        if stamped.time - last.time <= GAP_FRAMES * usual:
            return
        start = self._container_time(last) - NEAR_FRAMES * usual
        end = self._container_time(stamped) + NEAR_FRAMES * usual
        signs = self._video.signs_between(start, end)
        place = f"after frame {last.number} (from {float(last.time):.2f} s to {float(stamped.time):.2f} s)"
        if "broken" in signs or any(start <= time <= end for time in self._error_times):
            _note(self._holes, place)
        elif "joined" in signs:  # another recording would begin with a keyframe
            _note(self._joins if stamped.frame.key_frame else self._holes, place)

    @property
    def holes(self) -> str | None:
        return f"frames are missing {_listed(self._holes)}" if self._holes else None

    @property
    def warnings(self) -> list[str]:
        runs = [f"frames {run[0]} to {run[-1]}" if run[1:] else f"frame {run[0]}" for run in self._concealed]
        kinds = [
            (runs, "the decoder concealed errors in {}; the results there may be wrong"),
            (self._resizes, "its size changes {}; all frames are scaled to the size of the first"),
            (self._joins, "it jumps {}; a part of it may be missing"),
        ]
        return [f"{self._video.name}: {text.format(_listed(places))}" for places, text in kinds if places]

    def ends_early(self) -> bool:
        """Call it once the video is over."""
        timeline, end = self._timeline, Fraction(0)
        if last := self._last:
            if self._video.decoder_errors > self._errors_seen:
                self._add_concealed(last.number)
            by_count = (timeline.origin or 0) * timeline.tick + last.time
            end = max(by_count, self._container_time(last)) + self._length_of(last)
        if "mp4" in self._video.format and 0 < self.frames_read == self._video.stream.frames:
            return False  # at a variable rate, its length may count the wait for reordered frames
        return self._video.ends_early(end, 1 / timeline.own_rate)
