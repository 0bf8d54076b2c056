"""Objects and events as CSV or JSON, in UTF-8."""

import json
import re
from typing import TYPE_CHECKING, BinaryIO

from sbsdb_cli.analysis.events import Event
from sbsdb_cli.core.names import URL
from sbsdb_cli.write.writer import Writer

if TYPE_CHECKING:
    from sbsdb_cli.core.frames import Array, Frame

OBJECT_COLUMNS = "frame,time,x,y,left,top,width,height,area"
OBJECT_ROW = "%.2f,%.2f,%d,%d,%d,%d,%d\n"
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
    def __init__(self, file: BinaryIO, is_prompt: bool) -> None:
        super().__init__(file, is_prompt)
        self._put(f"{OBJECT_COLUMNS}\n")

    def write(self, frame: "Frame", table: "Array") -> None:
        row = f"{frame.number},{float(frame.time):.{TIME_DIGITS}f},{OBJECT_ROW}"
        self._put(row * len(table) % tuple(table.ravel().tolist()))


class EventsWriter(_Table):
    """Nothing is written before the first event or the end, so a run that fails at once leaves no header."""

    def __init__(self, file: BinaryIO, as_json: bool) -> None:
        super().__init__(file, is_prompt=True)
        self._as_json = as_json
        self._opening = "[" if as_json else ",".join(["file", *Event._fields]) + "\n"

    def write(self, name: str, event: Event) -> None:
        event = event._replace(
            start_time=round(event.start_time, TIME_DIGITS), end_time=round(event.end_time, TIME_DIGITS)
        )
        if self._as_json:
            self._put(f"{self._opening or ','}{json.dumps({'file': name, **event._asdict()})}\n")
        else:
            self._put(f"{self._opening}{','.join([as_text(name), *map(str, event)])}\n")
        self._opening = ""

    @property
    def has_begun(self) -> bool:
        return not self._opening

    def close(self) -> None:
        with self._file:
            self._put(self._opening + ("]\n" if self._as_json else ""))


def standard_output() -> BinaryIO:
    """A file of its own, which may be closed."""
    return open(1, "wb", closefd=False)
