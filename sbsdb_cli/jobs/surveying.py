"""From results to the outputs of `sbsdb track`."""

from collections.abc import Callable, Iterable
from typing import Any

from sbsdb_cli.analysis.overlay import Display
from sbsdb_cli.analysis.result import Result, array_of
from sbsdb_cli.analysis.survey import Entry, Survey
from sbsdb_cli.analysis.tracking.tracker import HELD_SECONDS, tick_for
from sbsdb_cli.analysis.tracks import Crossing, Track, in_words
from sbsdb_cli.core.calendar import Listed
from sbsdb_cli.filenames.names import counted
from sbsdb_cli.jobs.job import Job
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.runtime.limits import check_memory
from sbsdb_cli.write.kinds import CROSSINGS, MAP, SUMMARY, TRACK_OVERLAY, TRACKS
from sbsdb_cli.write.outputs import Outputs


class Surveying:
    _last: Result

    def __init__(
        self, job: Job, analysis: Analysis, outputs: Outputs, on_track: Callable[[Listed], None]
    ) -> None:
        source, places, info = analysis.source, analysis.places, analysis.source.info
        self._name, self._outputs, self._on_track = job.input.label or source.name, outputs, on_track
        self._calendar = info.calendar
        has_overlay = TRACK_OVERLAY in job.outputs
        self._survey, self._display = (
            Survey(job.settings, info, places, has_overlay, earlier_tracks=outputs.earlier.tracks),
            Display(info.first),
        )
        self._overlay = self._map = None
        if has_overlay:  # these are slow to import
            from sbsdb_cli.write.figures.track_overlay import TrackOverlay

            check_memory(
                source.name, round(HELD_SECONDS / tick_for(float(1 / info.rate))) * info.first.nbytes
            )
            self._overlay = TrackOverlay(self._display.of(info.first), places)
        if MAP in job.outputs:
            from sbsdb_cli.write.figures.track_map import TrackMap

            self._map = TrackMap(info, places, job.settings.scale)

    def prepare(self, result: Result) -> Callable[[], None]:
        """Does what any thread may, and returns what must be done in order."""
        result.blobs  # noqa: B018 - reading it computes it

        def add() -> None:
            self._last = result
            self._write(self._survey.add(result))

        return add

    def _write(self, entries: Iterable[Entry]) -> None:
        for frame, rows, crossings, ended in entries:
            contents: dict[str, Any] = {TRACKS: rows}
            if self._overlay:
                shown = self._display.of(frame.picture)
                contents[TRACK_OVERLAY] = self._overlay.drawn(
                    shown, float(frame.time), rows.tolist(), self._survey.totals
                )
            if self._map:
                self._map.add(float(frame.time), rows.tolist())
            self._outputs.write(frame, contents)
            if crossings or ended:
                self._list(crossings, ended)

    def _list(self, crossings: list[Crossing], ended: list[Track]) -> None:
        tracks = [self._calendar.listed(one, one.start_time, one.end_time) for one in ended]
        self._outputs.write(
            self._name,
            {CROSSINGS: [self._calendar.listed(one, one.time) for one in crossings], SUMMARY: tracks},
        )
        for track in tracks:
            self._on_track(track)

    def finish(self) -> None:
        self._write(self._survey.finish())
        if self._map:
            last = self._last.separation
            plate = array_of(self._display.of(last.background()))
            self._outputs.write(last.frame, {MAP: self._map.figure(plate, self._survey.totals)})

    @property
    def counts(self) -> dict[str, Any]:
        return {"tracks": self._survey.track_count, "crossings": self._survey.totals}

    @property
    def notes(self) -> list[str]:
        lines = [f"{line}: {in_words(ways)}" for line, ways in self._survey.totals.items()]
        return [counted(self._survey.track_count, "track"), *lines]
