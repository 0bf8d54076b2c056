"""What one input adds to a report: for each event, its best frame and its facts."""

import json
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sbsdb_cli.analysis.cues import Cue
from sbsdb_cli.analysis.events import Event
from sbsdb_cli.analysis.objects import AREA, boxes_of
from sbsdb_cli.analysis.overlay import in_colour
from sbsdb_cli.analysis.result import array_of
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.write.figures.style import LINE_COLOUR
from sbsdb_cli.write.paths import clip_name
from sbsdb_cli.write.report import CARDS

LONGER_SIDE, JPEG_QUALITY = (480, 960), 82  # pixels, at least and at most
LINE = 1 / 160  # of that side
CUT_OFF = 0.3  # the worth of an object's pixels while the frame's edge cuts it
CRUMB = 0.05  # of the largest object; smaller ones get no box


class Cards:
    def __init__(self, prefix: str, name: str, info: ClipInfo) -> None:
        """Its files' paths start with `prefix`."""
        self._prefix, self._name, self._info = prefix, name, info
        self._cards: list[dict[str, Any]] = []
        self._spans: list[list[float]] = []  # that were filmed
        self._best: tuple[float, Frame, Cue] | None = None

    def note(self, frame: Frame) -> None:
        """Each frame of the recording."""
        if frame.gap or not self._spans:
            self._spans.append([float(frame.time)] * 2)
        self._spans[-1][1] = float(frame.time)

    def _on_the_wall(self, time: float) -> float | None:
        """The time of day, as seconds since 1970 on a clock that shows it."""
        calendar = self._info.calendar
        clock = calendar.clock_at(time - calendar.lead)
        return clock.replace(tzinfo=UTC).timestamp() if clock else None

    def add(self, event: Event) -> None:
        file, file_time, _ = self._info.calendar.stamp(event.start_time)
        clip = Path(clip_name(self._prefix, len(self._cards)))
        self._cards.append(
            {
                "file": file or self._name,
                "fileTime": event.start_time if file_time is None else file_time,
                "time": event.start_time,
                "clock": self._on_the_wall(event.start_time),
                "seconds": event.end_time - event.start_time + float(1 / self._info.rate),
                "frames": event.end_frame - event.start_frame + 1,
                "size": event.peak_area / self._info.first.luma.size,
                "picture": clip.with_suffix(".jpg").name,
                "clip": clip.name,
            }
        )

    def show(self, frame: Frame, cue: Cue) -> None:
        if self._best and cue.within != self._best[2].within:
            self._save_best()
        if cue.within is not None:
            moving, (height, width) = cue.moment.objects[cue.moment.moving], frame.picture.luma.shape
            is_whole = (boxes_of(moving) != (0, 0, width, height)).all(axis=1)
            worth = float(moving[:, AREA] @ (CUT_OFF + (1 - CUT_OFF) * is_whole)) * cue.moment.counts
            if not self._best or worth > self._best[0]:
                self._best = worth, frame, cue

    def _save_best(self) -> None:
        assert self._best
        (_, frame, (moment, _, event)), self._best = self._best, None
        moving = moment.objects[moment.moving]
        picture = Image.fromarray(array_of(in_colour(frame.picture)))
        sides = np.multiply(picture.size, (float(self._info.pixel_aspect or 1), 1))
        size = np.rint(sides * np.clip(sides.max(), *LONGER_SIDE) / sides.max()).clip(1).astype(int)
        zoom, line = np.tile(size / picture.size, 2), round(size.max() * LINE)
        pen = ImageDraw.Draw(picture := picture.resize(size.tolist(), reducing_gap=2))
        for box in boxes_of(moving[moving[:, AREA] >= CRUMB * moving[:, AREA].max(initial=0)]):
            pen.rectangle((box * zoom + (-line, -line, line, line)).tolist(), outline=LINE_COLOUR, width=line)
        picture.save(Path(clip_name(self._prefix, event or 0)).with_suffix(".jpg"), quality=JPEG_QUALITY)

    def finish(self) -> None:
        if self._best:
            self._save_best()
        step = float(1 / self._info.rate)
        spans = [
            {"time": start, "clock": self._on_the_wall(start), "seconds": end - start + step}
            for start, end in self._spans
        ]
        Path(self._prefix + CARDS).write_text(json.dumps({"spans": spans, "cards": self._cards}))
