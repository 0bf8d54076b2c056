"""From results to the outputs of `sbsdb events`.

A frame is wanted for the clips, the reel and the report only some seconds after it was analysed. A file's are
read again at the end; a live input's are held until then.
"""

import pickle
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from sbsdb_cli.analysis.activity import moments_in
from sbsdb_cli.analysis.cues import Cue, Cues
from sbsdb_cli.analysis.events import Event, EventFinder, EventRow
from sbsdb_cli.analysis.overlay import Display
from sbsdb_cli.analysis.passages import PATIENCE_SECONDS
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.calendar import Listed
from sbsdb_cli.core.errors import InputError, OutputError, reported_as
from sbsdb_cli.core.frames import Frame
from sbsdb_cli.jobs.dubbing import add_sound
from sbsdb_cli.jobs.job import Job
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read.backlog import PACKING, RAW_BYTES, Backlog
from sbsdb_cli.runtime.limits import check_memory
from sbsdb_cli.write.claims import Origin
from sbsdb_cli.write.clips import Clips
from sbsdb_cli.write.kinds import CLIPS, EVENTS, REEL
from sbsdb_cli.write.outputs import Outputs
from sbsdb_cli.write.record import Record


class Reviewing:
    def __init__(
        self, job: Job, analysis: Analysis, outputs: Outputs, origin: Origin, record: Callable[[], Record]
    ) -> None:
        self._job, self._analysis, self._outputs, self._record = job, analysis, outputs, record
        self._source, info, settings = analysis.source, analysis.source.info, job.settings
        self._name, self._display = job.input.label or self._source.name, Display(info.first)
        self.clips = self._reel = self._cards = self._backlog = None
        if (prefix := job.outputs.get(CLIPS, "")) or job.cards:
            self.clips = Clips(prefix, job.cards, info, origin, job.overwrite, job.threads, job.append)
        if REEL in job.outputs:  # these are slow to import
            from sbsdb_cli.write.figures.reel import Reel

            self._reel = Reel(info)
        if job.cards:
            from sbsdb_cli.write.figures.cards import Cards

            self._cards = Cards(job.cards, self._name, info)
        self._cues = Cues(settings.pad) if self.clips or self._reel else None
        if self._cues and info.is_live:
            seconds = PATIENCE_SECONDS + settings.pad + settings.merge + settings.least_duration(False)
            check_memory(self._name, RAW_BYTES + round(seconds * info.rate * info.first.nbytes / PACKING))
            self._backlog = Backlog(self._display.of(info.first))
        self._numbers = array("q")  # of the frames to read again
        self.count = 0

    def review(self, results: Iterator[Result], on_row: Callable[[Listed], None]) -> None:
        with ExitStack() as stack:
            if self.clips:
                stack.enter_context(self.clips)
            if self._backlog:
                self._show_all(self._from_backlog(self._cues_of(results, on_row), self._backlog))
                return
            spool = stack.enter_context(tempfile.TemporaryFile())
            for cue in self._cues_of(results, on_row):
                if cue.shown_in:
                    self._numbers.append(cue.moment.number)
                    pickle.dump(cue, spool)
            # The last clip of a file that breaks off might pass for a whole one.
            if (
                self.clips
                and self._analysis.damage
                and not (self._job.allow_damaged or self._job.input.parts)
            ):
                self.clips.keep_none()
            if self._cues:
                spool.seek(0)
                frames = stack.enter_context(self._analysis.rereading(self._numbers.tolist()))
                self._show_all(self._read_again(frames, (pickle.load(spool) for _ in self._numbers)))

    def _note(self, result: Result, _: int) -> None:
        frame = result.separation.frame
        if self._cards:
            self._cards.note(frame)
        if self._backlog:
            self._backlog.add(replace(frame, picture=self._display.of(frame.picture)))

    def _cues_of(self, results: Iterator[Result], on_row: Callable[[Listed], None]) -> Iterator[Cue]:
        """Writes the table as it goes."""
        info, settings = self._source.info, self._job.settings
        finder = EventFinder(settings, info.first_rate, info.rate_assumed)
        for moment in moments_in(results, settings, info, self._note):
            ended = self._list(
                finder.add(moment.number, moment.time, moment.moving_area * moment.counts), on_row
            )
            yield from self._cues.add(moment, ended, finder) if self._cues else ()
        ended = self._list(finder.finish(), on_row)
        yield from self._cues.finish(ended) if self._cues else ()

    def _list(self, events: list[Event], on_row: Callable[[Listed], None]) -> list[Event]:
        for event in events:
            source, self.count = self._source, self.count + 1
            limits = (event.start_frame, event.end_frame) if source.stems else ()
            pictures = tuple(source.files[number - 1].name for number in limits)
            row = source.info.calendar.listed(EventRow(event, pictures), event.start_time, event.end_time)
            self._outputs.write(self._name, {EVENTS: [row]})
            on_row(row)
            if self._cards:
                self._cards.add(event)
        return events

    def _from_backlog(self, cues: Iterator[Cue], backlog: Backlog) -> Iterator[tuple[Frame | None, Cue]]:
        if self.clips:  # as a live table is replaced at the start
            self.clips.remove_stale()
        for cue in cues:
            yield backlog.take(bool(cue.shown_in)), cue

    def _read_again(self, frames: Iterator[Frame], cues: Iterator[Cue]) -> Iterator[tuple[Frame | None, Cue]]:
        for cue in cues:
            if (frame := next(frames, None)) is None or frame.number != cue.moment.number:
                raise InputError(f"{self._name}: frame {cue.moment.number} could not be read again")
            yield (
                frame
                if frame.picture.luma.itemsize == 1
                else replace(frame, picture=self._display.of(frame.picture)),
                cue,
            )

    def _show_all(self, shots: Iterable[tuple[Frame | None, Cue]]) -> None:
        clips = self.clips
        for frame, cue in shots:
            if clips:
                clips.finish_all_but(cue.shown_in, self._add_sound, self._record)
            if frame and clips:
                clips.show(frame, cue.shown_in)
            if frame and self._reel:
                self._write_reel(self._reel.frames(frame, cue))
            if frame and self._cards:
                with reported_as(OutputError, "the report"):
                    self._cards.show(frame, cue)
        if clips:
            clips.finish_all_but((), self._add_sound, self._record)
            clips.remove_stale()
        if self._reel:
            self._write_reel(self._reel.finish())
        if self._cards:
            with reported_as(OutputError, "the report"):
                self._cards.finish()

    def _add_sound(self, clip: Path, start: Fraction, end: Fraction) -> str | None:
        return add_sound(clip, self._source.sounds, start, end, start)

    def _write_reel(self, frames: Iterator[Frame]) -> None:
        for frame in frames:
            self._outputs.write(frame, {REEL: frame.picture})
