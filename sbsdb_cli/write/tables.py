"""Objects, events and tracks as CSV, JSON or MOT text, in UTF-8."""

import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from itertools import chain, starmap
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from sbsdb_cli.analysis.events import Event, EventRow
from sbsdb_cli.analysis.tracks import FIGURES, Crossing, Stay, Track
from sbsdb_cli.core.calendar import TIME_DIGITS, Calendar, Listed
from sbsdb_cli.filenames.names import URL
from sbsdb_cli.write.kinds import KINDS
from sbsdb_cli.write.writer import Writer

if TYPE_CHECKING:
    from sbsdb_cli.analysis.result import Result
    from sbsdb_cli.core.frames import Array, Frame

OBJECT_COLUMNS = "frame,time,x,y,left,top,width,height,area"
OBJECT_ROW = "%.2f,%.2f,%d,%d,%d,%d,%d"
MOT_ROW = "%d,%d,%d,%d,%d,%d,1,-1,-1,-1\n"
EVENT_PICTURES = ("start_picture", "end_picture")
FILE_COLUMNS = {"file", "start_file", "end_file", *EVENT_PICTURES}
FORMULA = re.compile(r"\s*[-=+@＝＋－＠\"']|\s")
NUMBER_OR_DATE = re.compile(r"(?!.*\.[a-z]\w*$)(.*\d.*|true|false|#.*)", re.IGNORECASE | re.DOTALL)


def as_text(path: str) -> str:
    """A CSV cell that a spreadsheet leaves as it is, and that still names the same file."""
    is_plain = path.startswith(("/", "./", "../")) or URL.match(path)
    if not is_plain and (FORMULA.match(path) or NUMBER_OR_DATE.fullmatch(path)):
        path = f"./{path}"
    # Some spreadsheets split at semicolons and tabs.
    return '"{}"'.format(path.replace('"', '""')) if re.search('[,;"\t\r\n]', path) else path


class Layout(NamedTuple):
    """What decides a table's form and columns."""

    suffix: str
    has_pictures: bool = False
    is_live: bool = True
    zones: Sequence[str] = ()
    calendar: Calendar = Calendar()
    carries_on: bool = False  # the file has its header, and its rows so far


def _cell(column: str, value: Any) -> str:
    return "" if value is None else as_text(str(value)) if column in FILE_COLUMNS else str(value)


class Table(Writer):
    columns: Sequence[str] = ()  # if it names them

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        """Closing the table closes the file. For a live input, every row is passed on at once."""
        self._file, self._layout = file, layout

    def _put(self, text: str) -> None:
        self._file.write(text.encode(errors="surrogateescape"))
        if self._layout.is_live:
            self._file.flush()

    def close(self) -> None:
        self._file.close()


class _ByFrame(Table):
    """A CSV row for each object in each frame. Columns that came later follow the picture's."""

    def __init__(self, file: BinaryIO, layout: Layout, later_columns: str = "") -> None:
        super().__init__(file, layout)
        self.columns = [
            *f"{OBJECT_COLUMNS}{',picture' * layout.has_pictures}{later_columns}".split(","),
            *layout.calendar.fields,
        ]
        self._put("" if layout.carries_on else ",".join(self.columns) + "\n")
        self._later = ",%d" * later_columns.count(",")

    def _put_rows(self, frame: "Frame", rows: "Array") -> None:
        if not len(rows):
            return
        picture = f",{as_text(frame.file.name)}".replace("%", "%%") if frame.file else ""
        time, calendar = float(frame.time), self._layout.calendar
        stamp = calendar.stamp(time)
        last = "".join(f",{_cell(field, getattr(stamp, field))}" for field in calendar.fields).replace(
            "%", "%%"
        )
        row = f"{frame.number},{time:.{TIME_DIGITS}f},{OBJECT_ROW}{picture}{self._later}{last}\n"
        self._put(row * len(rows) % tuple(rows.ravel().tolist()))


class ObjectsWriter(_ByFrame):
    def write(self, frame: "Frame", result: "Result") -> None:
        self._put_rows(frame, result.table)


class TracksWriter(_ByFrame):
    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        super().__init__(file, layout, ",track,seen")

    def write(self, frame: "Frame", rows: "Array") -> None:
        self._put_rows(frame, rows)


class MotWriter(Table):
    """MOTChallenge's text, whose pixels count from 1. Every row has full confidence."""

    def write(self, frame: "Frame", rows: "Array") -> None:
        boxes = ((row[-2], row[2] + 1, row[3] + 1, row[4], row[5]) for row in rows.tolist())
        self._put("".join(MOT_ROW % (frame.number, *box) for box in boxes))


class Listing(Table):
    """Rows that name their input, as CSV or JSON. Nothing is written before the first row or the end, so a
    run that fails at once leaves no header."""

    _times: Sequence[str] = ("start_", "end_")  # what the columns of each of a row's stamps start with

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        super().__init__(file, layout)
        stamps = [time + field for time in self._times for field in layout.calendar.fields]
        self._as_json, self._own = layout.suffix == ".json", self._columns()
        self.columns = list(dict.fromkeys(["file", *self._own, *stamps]))
        self._opening = "" if layout.carries_on else "[" if self._as_json else ",".join(self.columns) + "\n"

    @abstractmethod
    def _columns(self) -> Sequence[str]: ...

    def _values(self, row: Any) -> Sequence[Any]:
        return row

    def write(self, name: str, rows: Sequence[Listed]) -> None:
        for item, stamps in rows:
            values = (
                round(one, TIME_DIGITS) if isinstance(one, float) else one for one in self._values(item)
            )
            known = dict(zip(self._own, values, strict=False))
            for time, stamp in zip(self._times, stamps, strict=True):
                known |= {time + field: value for field, value in stamp._asdict().items()}
            cells = {column: known.get(column) for column in self.columns} | {"file": stamps[0].file or name}
            opening, self._opening = self._opening, ""
            if self._as_json:
                self._put(f"{opening or ','}{json.dumps(cells)}\n")
            else:
                self._put(f"{opening}{','.join(starmap(_cell, cells.items()))}\n")

    @property
    def has_begun(self) -> bool:
        return not self._opening

    def close(self) -> None:
        with self._file:
            self._put(self._opening + ("]\n" if self._as_json else ""))


class EventsWriter(Listing):
    def _columns(self) -> Sequence[str]:
        return Event._fields + EVENT_PICTURES * self._layout.has_pictures

    def _values(self, row: EventRow) -> Sequence[Any]:
        return *row.event, *row.pictures


class CrossingsWriter(Listing):
    _times = ("",)

    def _columns(self) -> Sequence[str]:
        return Crossing._fields


class SummaryWriter(Listing):
    def _columns(self) -> Sequence[str]:
        return [*FIGURES, *(f"{zone}_{figure}" for zone in self._layout.zones for figure in Stay._fields)]

    def _values(self, row: Track) -> Sequence[Any]:
        return *row[: len(FIGURES)], *chain(*row.zones.values())


def table_writer(kind: str, file: BinaryIO, layout: Layout) -> Any:
    row = KINDS[kind]
    path = row.table[row.suffixes.index(layout.suffix) if layout.suffix else 0]
    return resolve_name(f"{__package__}.{path}")(file, layout)


def standard_output() -> BinaryIO:
    """A file of its own, which may be closed."""
    return open(1, "wb", closefd=False)
