"""Objects and events as CSV or JSON, in UTF-8."""

import json
import re
from itertools import repeat
from typing import TYPE_CHECKING, BinaryIO

from sbsdb_cli.analysis.events import Event, EventRow
from sbsdb_cli.filenames.names import URL
from sbsdb_cli.write.writer import Writer

if TYPE_CHECKING:
    from sbsdb_cli.core.frames import Array, Frame

OBJECT_COLUMNS = "frame,time,x,y,left,top,width,height,area"
OBJECT_ROW = "%.2f,%.2f,%d,%d,%d,%d,%d"
EVENT_PICTURES = ("start_picture", "end_picture")
TIME_DIGITS = 6
FORMULA = re.compile(r"\s*[-=+@＝＋－＠\"']|\s")
NUMBER_OR_DATE = re.compile(r"(?!.*\.[a-z]\w*$)(.*\d.*|true|false|#.*)", re.IGNORECASE | re.DOTALL)


def as_text(path: str) -> str:
    """A CSV cell that a spreadsheet leaves as it is, and that still names the same file."""
    is_plain = path.startswith(("/", "./", "../")) or URL.match(path)
    if not is_plain and (FORMULA.match(path) or NUMBER_OR_DATE.fullmatch(path)):
        path = f"./{path}"
    # Some spreadsheets split at semicolons and tabs.
    return '"{}"'.format(path.replace('"', '""')) if re.search('[,;"\t\r\n]', path) else path


class _Table(Writer):
    def __init__(self, file: BinaryIO, is_prompt: bool) -> None:
        """Closing the table closes the file. With `is_prompt`, every row is passed on at once."""
        self._file, self._is_prompt = file, is_prompt

    def _put(self, text: str) -> None:
        self._file.write(text.encode(errors="surrogateescape"))
        if self._is_prompt:
            self._file.flush()

    def close(self) -> None:
        self._file.close()


class ObjectsWriter(_Table):
    def __init__(self, file: BinaryIO, suffix: str, has_pictures: bool, is_live: bool) -> None:
        super().__init__(file, is_prompt=is_live)
        self._put(f"{OBJECT_COLUMNS}{',picture' * has_pictures}\n")

    def write(self, frame: "Frame", table: "Array") -> None:
        picture = f",{as_text(frame.file.name)}".replace("%", "%%") if frame.file else ""
        row = f"{frame.number},{float(frame.time):.{TIME_DIGITS}f},{OBJECT_ROW}{picture}\n"
        self._put(row * len(table) % tuple(table.ravel().tolist()))


class EventsWriter(_Table):
    """Nothing is written before the first event or the end, so a run that fails at once leaves no header."""

    def __init__(self, file: BinaryIO, suffix: str, has_pictures: bool, is_live: bool = True) -> None:
        super().__init__(file, is_prompt=True)
        as_json = suffix == ".json"
        self._as_json, self._picture_columns = as_json, EVENT_PICTURES if has_pictures else ()
        self._opening = "[" if as_json else ",".join(["file", *Event._fields, *self._picture_columns]) + "\n"

    def write(self, name: str, row: EventRow) -> None:
        event = row.event
        event = event._replace(
            start_time=round(event.start_time, TIME_DIGITS), end_time=round(event.end_time, TIME_DIGITS)
        )
        pictures = dict(zip(self._picture_columns, row.pictures or repeat(None), strict=False))
        opening, self._opening = self._opening, ""
        if self._as_json:
            self._put(f"{opening or ','}{json.dumps({'file': name, **event._asdict(), **pictures})}\n")
        else:
            cells = [as_text(name), *map(str, event), *(as_text(one or "") for one in pictures.values())]
            self._put(f"{opening}{','.join(cells)}\n")

    @property
    def has_begun(self) -> bool:
        return not self._opening

    def close(self) -> None:
        with self._file:
            self._put(self._opening + ("]\n" if self._as_json else ""))


def standard_output() -> BinaryIO:
    """A file of its own, which may be closed."""
    return open(1, "wb", closefd=False)
