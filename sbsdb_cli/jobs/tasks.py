"""What each command makes of an analysis."""

import bisect
from array import array
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sbsdb_cli.analysis.activity import Activity, events_in
from sbsdb_cli.analysis.events import TOLERANCE, Event, EventRow
from sbsdb_cli.analysis.overlay import Display
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.errors import DamagedInputError, InputError
from sbsdb_cli.filenames.names import counted
from sbsdb_cli.jobs.job import Job, Observer
from sbsdb_cli.jobs.provenance import Provenance
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read.source import RereadableSource
from sbsdb_cli.runtime.process import keep_freed_memory
from sbsdb_cli.write.clips import Clips, Sound
from sbsdb_cli.write.kinds import CLIPS, EVENTS, KINDS, PLATE, PREVIEW
from sbsdb_cli.write.outputs import Outputs
from sbsdb_cli.write.record import Record


class Tasks:
    """A job's input and outputs, from claiming them to putting them in place."""

    def __init__(self, job: Job, analysis: Analysis, provenance: Provenance, observer: Observer) -> None:
        self._job, self.analysis, self._observer, self._provenance = job, analysis, observer, provenance
        self._source = source = analysis.source
        self._origin = provenance.origin(source.stems)
        names = {kind: name for kind, name in job.outputs.items() if kind != CLIPS}
        self._outputs = Outputs(
            names, source.info, self._origin, job.overwrite, job.threads, list(dict(job.settings.zone))
        )
        self.written: list[str] = []
        self.notes: list[str] = []
        self.warnings = self._outputs.warnings
        self.counts: dict[str, Any] = {}  # fields of the Summary

    def _record(self) -> Record:
        analysis = self.analysis
        return replace(
            self._provenance.record,
            first_frame=analysis.first_number,
            frames=analysis.count,
            damaged_input=bool(analysis.damage),
        )

    def _commit(self, clips: int | None = None) -> None:
        damage = self.analysis.damage
        refused = bool(damage) and not self._job.allow_damaged
        self.written[:0] = self._outputs.commit(replace(self._record(), clips=clips), as_partial=refused)
        if refused:
            kept = f"; kept as {', '.join(self.written)}" if self.written else ""
            raise DamagedInputError(f"{damage}{kept} (--allow-damaged accepts it)")

    def run(self) -> None:
        kinds, display = {name: KINDS[name] for name in self._job.outputs}, Display(self._source.info.first)

        def prepare(result: Result) -> Callable[[], None]:
            contents = {name: kind.paint(result, display) for name, kind in kinds.items() if kind.paint}
            write, count = self._outputs.prepared(result.separation.frame, contents), len(result.table)

            def write_and_count() -> None:
                write()
                self.counts["objects"] = self.counts.get("objects", 0) + count

            return write_and_count

        keep_freed_memory()
        with self.analysis.running() as results, self._outputs:
            self.analysis.write_each(results, prepare)
            self.notes.append(f"{counted(self.counts['objects'], 'object')} found, summed over the frames")
            self._commit()

    def background(self) -> None:
        with self._outputs:
            plate = self.analysis.plate()
            self._outputs.write(plate, {PLATE: plate.picture})
            self._commit()

    def events(self) -> None:
        job, source = self._job, self._source
        clips = None
        if prefix := job.outputs.get(CLIPS):
            clips = Clips(prefix, source.info, self._origin, job.overwrite, job.threads)
        events: list[Event] = []
        times = array("d")

        def note_time(result: Result, _: int) -> None:
            if clips:
                times.append(result.time)

        with self.analysis.running(lambda result: result.table) as results, self._outputs:
            for event in events_in(results, job.settings, source.info, note_time):
                events.append(event)
                limits = (event.start_frame, event.end_frame) if source.stems else ()
                row = EventRow(event, tuple(source.files[number - 1].name for number in limits))
                self._outputs.write(job.input.label or source.name, {EVENTS: [row]})
                self._observer.on_row(row)
            self.counts["events"] = len(events)
            self.notes.append(counted(len(events), "event"))
            if clips and (job.allow_damaged or not self.analysis.damage):
                self._cut(clips, events, times)
            self._commit(len(events) if clips else None)

    def _cut(self, clips: Clips, events: list[Event], times: "array[float]") -> None:
        source, first = self._source, self.analysis.first_number
        assert isinstance(source, RereadableSource)
        pad = self._job.settings.pad + TOLERANCE
        spans = [
            range(
                first + bisect.bisect_left(times, event.start_time - pad),
                first + bisect.bisect_right(times, event.end_time + pad),
            )
            for event in events
        ]
        sound = None if source.sound_lead is None else Sound(source.files[0], source.sound_lead)
        with self.analysis.rereading(sorted(set().union(*spans))) as frames:
            names = clips.write(spans, frames, sound, self._record())
        self.written += names
        self.warnings += clips.warnings

    def track(self) -> None:
        from sbsdb_cli.jobs.surveying import Surveying  # most runs never need it

        job, analysis = self._job, self.analysis
        surveying = Surveying(job, analysis, self._outputs, self._observer.on_row)
        keep_freed_memory()
        with analysis.running() as results, self._outputs:
            analysis.write_each(results, surveying.prepare)
            surveying.finish()
            self.notes, self.counts = surveying.notes, surveying.counts
            self._commit()

    def preview(self) -> None:
        from sbsdb_cli.write.figures.preview import (
            draw_preview,
        )  # slow to import, and most runs never need it

        source, settings, analysis = self._source, self._job.settings, self.analysis
        with analysis.running(lambda result: result.table) as results, self._outputs:
            activity = Activity(results, settings, source.info)
            if not activity.holds(settings.at):
                raise InputError(f"{source.name}: --at lies outside {activity.extent}")
            sheet = draw_preview(
                source.name, source.info, settings, activity, analysis.watched, analysis.places
            )
            self._outputs.write(activity.chosen.separation.frame, {PREVIEW: sheet})
            self.counts["events"] = len(activity.events)
            self.notes += [counted(len(activity.events), "event"), f"shows frame {activity.chosen.number}"]
            self._commit()
