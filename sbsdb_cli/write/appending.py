"""--append: what the tables of earlier runs hold, and getting them ready for more rows."""

import csv
import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sbsdb_cli.core.calendar import Calendar
from sbsdb_cli.core.errors import OutputError, reported_as
from sbsdb_cli.write.tables import Layout, table_writer

TAIL_BYTES = 1 << 20  # of a table without tracks, that are searched for its latest row


class Earlier(NamedTuple):
    """How far the earlier rows reach."""

    time: float = 0.0
    frames: int = 0
    clock: datetime | None = None  # at that time
    tracks: int = 0

    def along_with(self, other: "Earlier") -> "Earlier":
        return Earlier(*max(self[:3], other[:3], key=lambda one: one[:2]), max(self.tracks, other.tracks))


def _reach_of(row: dict[str, Any]) -> Earlier:
    time, frame, clock = (
        row.get(f"end_{column}", row.get(column, "")) for column in ("time", "frame", "clock")
    )
    if clock and len(clock) < len("2027-01-04T22:00:00.000"):
        raise ValueError(clock)
    return Earlier(
        float(time), int(frame), datetime.fromisoformat(clock) if clock else None, int(row.get("track", 0))
    )


class EarlierTable:
    """Refuses one that this run's rows do not fit. Nothing is changed before `mend`."""

    def __init__(self, kind: str, name: str, layout: Layout) -> None:
        self._path, self._is_json = Path(name), layout.suffix == ".json"
        self.layout, self.reach = layout, Earlier()
        self._whole_bytes, self._line_end = 0, b""
        with reported_as(OutputError, name), suppress(FileNotFoundError), self._path.open("rb") as file:
            head = file.readline(TAIL_BYTES).decode("utf-8-sig", "replace").strip()
            if head in ("", "[]") and not file.read(1):
                return
            self._columns = self._columns_in(head)
            # A table from before there were times of day goes on without them.
            for choice in layout, layout._replace(calendar=Calendar()):
                if table_writer(kind, io.BytesIO(), choice).columns == self._columns:
                    self.layout = choice._replace(carries_on=True)
            if not self.layout.carries_on:
                raise OutputError(
                    f"{name}: is not a table with the columns of this run; --append needs the same"
                )
            self._scan(file)

    def _columns_in(self, head: str) -> Sequence[str]:
        with suppress(ValueError, TypeError, csv.Error):
            return list(json.loads(head[1:]) if self._is_json else next(csv.reader([head])))
        return []

    def _lines(self, file: io.BufferedReader) -> Iterator[bytes]:
        """From the first that may matter."""
        start = 0 if "track" in self._columns else max(os.fstat(file.fileno()).st_size - TAIL_BYTES, 0)
        file.seek(start)
        self._whole_bytes = start
        return iter(file)

    def _scan(self, file: io.BufferedReader) -> None:
        """A run that was killed may have left half a row."""
        line, is_row = b"", False
        for line in self._lines(file):
            text, is_row = line.decode(errors="replace").strip(), False
            with suppress(ValueError, TypeError, AttributeError, csv.Error):
                cells = (
                    json.loads(text[1:])
                    if self._is_json
                    else dict(zip(self._columns, next(csv.reader([text])), strict=True))
                )
                self.reach, is_row = self.reach.along_with(_reach_of(cells)), True
            self._whole_bytes += len(line)
        is_whole = is_row or (not self._is_json and (line.endswith(b"\n") or len(line) == self._whole_bytes))
        self._whole_bytes -= 0 if is_whole else len(line)
        self._line_end = b"\n" * (is_whole and not line.endswith(b"\n"))

    def mend(self) -> None:
        """End it with a whole row."""
        if self._path.exists():
            with self._path.open("r+b") as file:
                file.seek(file.truncate(self._whole_bytes))
                file.write(self._line_end)
