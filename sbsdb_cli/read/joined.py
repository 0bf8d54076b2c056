"""One recording in several parts. Only one or a few of them are open at a time."""

import bisect
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from sbsdb_cli.core.calendar import Calendar, stamp_fields
from sbsdb_cli.core.errors import DamagedInputError, InputError
from sbsdb_cli.core.frames import Array, Frame, Sound
from sbsdb_cli.filenames.names import Input, counted
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.index import REORDER_DEPTH
from sbsdb_cli.read.source import GAP_TICK, OPEN_END, Frames, RereadableSource, conformed
from sbsdb_cli.settings.clocks import start_time, step_of
from sbsdb_cli.settings.options import Settings

LATE_SECONDS = 0.5  # beyond the rounding of its name, by which a recorder may be late to begin a file
LONGEST_STEP = 2  # seconds to the first frame of a part whose timestamps carry on those of the last
OVERLAP_SECONDS = 60  # more than this suggests parts in the wrong order
LONGEST_PART = 86_400  # seconds; a damaged file that declares more is not believed
LISTED = 20  # damaged parts, and warnings
SAMPLED_BYTES, MOST_SAMPLED = 50_000_000, 64  # of the parts whose first pictures are kept while sampling


@dataclass(slots=True)
class _Part:
    input: Input
    count: int | None = None  # of its frames
    start: Fraction | None = None  # in the recording; known once those before it have been read to their ends
    gap: float = 0.0
    last_end: Fraction | None = None  # of the last frame, in this part or before it
    end: Fraction | None = None  # later than that, if frames are lost
    lead: Fraction | None = None  # of the recording's time over the part's own timestamps
    last_time: Fraction = Fraction(0)
    fault: str = ""


class JoinedSource(RereadableSource):
    def __init__(
        self,
        parts: Sequence[Input],
        files: list[Path],
        settings: Settings,
        open_part: Callable[[Input, Settings, bool], RereadableSource],
    ) -> None:
        """The last argument of `open_part` says whether the part will be read at once."""
        super().__init__(parts[0].name, files, settings)
        self._parts, self._own, self._converter = list(map(_Part, parts)), copy(settings), Converter()
        vars(self._own).update(
            start=None, end=None, clock=None if start_time(settings.clock) else settings.clock
        )
        self._open_part = open_part
        self._faults: dict[int, str] = {}
        self._sounds: dict[int, Sound] = {}
        self._counts = [0]  # before each part, as far as they have been counted
        first = self._first_readable()
        share = sum(file.stat().st_size for file in files) / sum(file.stat().st_size for file in first.files)
        self.info = replace(
            first.info,
            frame_count=first.info.frame_count and round(first.info.frame_count * share),
            time_base=max(first.info.time_base, GAP_TICK) if settings.clock else first.info.time_base,
            has_files=False,
            calendar=Calendar(stamp_fields(True, bool(settings.clock))),
        )
        self.info.calendar.add(0.0, None, start_time(settings.clock))
        self._sampled = lru_cache(min(SAMPLED_BYTES // self.info.first.nbytes + 1, MOST_SAMPLED))(self._open)
        self.notes.append(f"joined from {counted(len(parts), 'part')}")

    def _open(self, index: int, at_once: bool = False) -> RereadableSource:
        return self._open_part(self._parts[index].input, self._own, at_once)

    def _first_readable(self) -> RereadableSource:
        errors = []
        for index in range(len(self._parts)):
            try:
                return self._open(index)
            except InputError as error:
                errors.append(str(error))
        raise InputError(errors[0] + "; nor can the other parts be read" * (len(errors) > 1))

    @property
    def sounds(self) -> Sequence[Sound]:  # type: ignore[override]
        return [sound._replace(end=self._parts[index].end) for index, sound in self._sounds.items()]

    def _warn(self, *warnings: str) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))[:LISTED]

    def _place(self, index: int, source: RereadableSource, due: Fraction) -> None:
        part, calendar = self._parts[index], self.info.calendar
        earlier = self._parts[index - 1] if index else _Part(part.input)
        if earlier.lead is not None and source.origin is not None:
            stamped = source.origin + earlier.lead
            due = stamped if 0 < stamped - earlier.last_time <= LONGEST_STEP else due
        slack = step_of(self.settings.clock or "") + LATE_SECONDS
        name, stated = part.input.label or part.input.name, source.info.calendar.clock_at(0)
        expected = calendar.clock_at(float(due))
        if stated and expected and expected.timestamp() - stated.timestamp() > slack + OVERLAP_SECONDS:
            self._warn(f"{name}: by its clock it comes before {earlier.input.name}; parts go by their names")
        part.start = due + round(calendar.place(float(due), name, stated, slack, slack) / GAP_TICK) * GAP_TICK
        part.gap = 0.0 if earlier.last_end is None else max(float(part.start - earlier.last_end), 0.0)
        part.lead = None if source.origin is None else part.start - source.origin
        self.drops_sound |= source.drops_sound
        for sound in source.sounds:
            self._sounds[index] = sound._replace(start=part.start)
        if (own := source.info.first).luma.shape != self.info.first.luma.shape:
            self._warn(f"{name}: it is {own.layout}; all frames are scaled to the size of the first part")

    def _in_recording(self, frame: Frame, before: int, start: Fraction, gap: float = 0.0) -> Frame:
        picture = conformed(self.info.first, frame.picture, self._converter)
        return Frame(picture, before + frame.number, start + frame.time, gap=gap * (frame.number == 1))

    def _read_part(self, index: int, before: int, wanted: int) -> Frames:
        """From the recording's frame `wanted`. If that lies beyond, only the part's end is decoded."""
        part, earlier = self._parts[index], self._parts[index - 1] if index else None
        end = last_end = (earlier and earlier.end) or Fraction(0)
        source = frame = None
        try:
            with closing(source := self._open(index, wanted <= before + 1)):
                if part.start is None:
                    self._place(index, source, end)
                assert part.start is not None
                first = 1 if wanted <= before + 1 else source.count_up_to(wanted - before) - REORDER_DEPTH
                for frame in source.frames(max(first, 1)):
                    if before + frame.number >= wanted:
                        yield self._in_recording(frame, before, part.start, part.gap)
        except InputError as error:
            part.fault = str(error)
            if before + (frame.number if frame else 0) + 1 >= wanted:
                self._faults[index] = part.fault
            declared = (source.info.frame_count or 0) / source.info.rate if source else 0
            end = (part.start or end) + (declared if declared < LONGEST_PART else 0)
        if source and frame and part.start is not None:
            last_end = part.start + (source.length or frame.time + 1 / source.info.rate)
            part.last_time = part.start + frame.time
            self._warn(*source.warnings)
        part.count, part.end = frame.number if frame else 0, max(end, last_end)
        part.last_end = last_end if frame else earlier.last_end if earlier else None

    def _read_span(self, span: range) -> Frames:
        before = 0
        for index, part in enumerate(self._parts):
            if part.end is None or before + (part.count or 0) + 1 >= span.start:
                with closing(self._read_part(index, before, span.start)) as frames:
                    for frame in frames:
                        yield frame
                        if frame.number + 1 >= span.stop:
                            return self._report_faults()
            before += part.count or 0
        return self._report_faults()

    def _report_faults(self) -> None:
        if faults := list(self._faults.values()):
            more = f"; and {counted(len(faults) - LISTED, 'more part')}" * (len(faults) > LISTED)
            raise DamagedInputError("; ".join(faults[:LISTED]) + more)

    def number_at(self, time: Fraction, after: bool) -> int:
        before = 0
        for index, part in enumerate(self._parts):
            if part.end is None:
                deque(self._read_part(index, before, OPEN_END), maxlen=0)
            if part.start is not None and part.count and part.end and time < part.end:
                own = (
                    self._open(index).number_at(time - part.start, after)
                    if time >= part.start
                    else int(after)
                )
                if part.fault and own > part.count and not after:  # reading will stop just short of the break
                    self._faults[index] = part.fault
                return before + min(own, part.count + after)
            before += part.count or 0
        return OPEN_END

    def count_up_to(self, last: int) -> int:
        counts = [0]
        for index, part in enumerate(self._parts):
            own = part.count or 0
            if part.count is None:
                with suppress(InputError):
                    own = self._sampled(index).count_up_to(last - counts[-1])
            counts.append(counts[-1] + own)
            if counts[-1] >= last:
                break
        self._counts = counts
        return min(counts[-1], last)

    def _index_of(self, number: int) -> int:
        return bisect.bisect_left(self._counts, number) - 1

    def lengths_of(self, numbers: range) -> Array:
        lengths = [np.zeros(0)]
        for index, group in groupby(numbers, self._index_of):
            source, own = self._sampled(index), [number - self._counts[index] for number in group]
            lengths.append(source.lengths_of(range(own[0], source.count_up_to(own[-1]) + 1)))
        return np.concatenate(lengths)

    def keyframe_before(self, number: int) -> int:
        source, before = self._sampled(index := self._index_of(number)), self._counts[index]
        return before + source.keyframe_before(source.count_up_to(number - before))

    def _read_some(self, numbers: list[int]) -> Frames:
        for index, group in groupby(numbers, self._index_of):
            part, before = self._parts[index], self._counts[index]
            start = before / self.info.rate if part.start is None else part.start  # a guess serves a sample
            with suppress(InputError):
                for frame in self._sampled(index).pick([number - before for number in group]):
                    yield self._in_recording(frame, before, start, part.gap)
        self._sampled.cache_clear()
