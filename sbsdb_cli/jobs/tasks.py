"""What each command makes of an analysis."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sbsdb_cli.analysis.activity import Activity
from sbsdb_cli.analysis.overlay import Display
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.errors import DamagedInputError, InputError, OutputError, reported_as
from sbsdb_cli.filenames.names import counted, in_bytes
from sbsdb_cli.jobs.job import Job, Observer
from sbsdb_cli.jobs.provenance import Provenance
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read.live import LiveSource
from sbsdb_cli.runtime.process import keep_freed_memory
from sbsdb_cli.write.kinds import CLIPS, COMPRESSED, KINDS, PLATE, PREVIEW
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
            names,
            source.info,
            self._origin,
            job.overwrite,
            job.threads,
            list(dict(job.settings.zone)),
            job.append,
        )
        if isinstance(source, LiveSource) and (earlier := self._outputs.earlier).frames:
            now, step = source.info.calendar.clock_at(0), float(1 / source.info.rate)
            away = now.timestamp() - earlier.clock.timestamp() if now and earlier.clock else 0
            source.carry_on(earlier.frames, earlier.time + max(away, step))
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

        span: list[Fraction] = []  # the times of the first frame and the last

        def prepare(result: Result) -> Callable[[], None]:
            contents = {name: kind.paint(result, display) for name, kind in kinds.items() if kind.paint}
            write, count = self._outputs.prepared(result.separation.frame, contents), result.components.count

            def write_and_count() -> None:
                write()
                span[1:] = [result.separation.frame.time] * (1 if span else 2)
                self.counts["objects"] = self.counts.get("objects", 0) + count

            return write_and_count

        keep_freed_memory()
        with self.analysis.running() as results, self._outputs:
            self.analysis.write_each(results, prepare)
            self.notes.append(f"{counted(self.counts['objects'], 'object')} found, summed over the frames")
            if COMPRESSED in kinds:
                self._finish_compressed(span[0], span[1] + 1 / self._source.info.rate)
            self._commit()

    def _finish_compressed(self, start: Fraction, end: Fraction) -> None:
        from sbsdb_cli.jobs.dubbing import add_sound

        source, name, video = self._source, self._job.outputs[COMPRESSED], self._outputs.close()[COMPRESSED]
        with reported_as(OutputError, name):
            if cause := add_sound(video, source.sounds, start, end, Fraction(0)):
                raise OutputError(f"{name}: the sound would be lost: {cause}")
            before, after = sum(file.stat().st_size for file in source.files), video.stat().st_size
        self.counts |= {"input_bytes": before or None, "compressed_bytes": after}
        self.notes.append(f"compressed{f' from {in_bytes(before)}' * bool(before)} to {in_bytes(after)}")
        if source.drops_sound:
            self.warnings.append(
                f"{name}: it has no sound, which cannot be kept from a live input or with --fps"
            )

    def background(self) -> None:
        with self._outputs:
            plate = self.analysis.plate()
            self._outputs.write(plate, {PLATE: plate.picture})
            self._commit()

    def events(self) -> None:
        from sbsdb_cli.jobs.reviewing import Reviewing

        reviewing = Reviewing(self._job, self.analysis, self._outputs, self._origin, self._record)
        keep_freed_memory()
        with self.analysis.running(lambda result: result.table) as results, self._outputs:
            reviewing.review(results, self._observer.on_row)
            self.counts["events"] = reviewing.count
            self.notes.append(counted(reviewing.count, "event"))
            if clips := reviewing.clips:
                self.written += clips.names
                self.warnings += clips.warnings
            self._commit(reviewing.count if CLIPS in self._job.outputs else None)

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
