"""The time of day at which a file begins."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sbsdb_cli.core.errors import InputError
from sbsdb_cli.settings.clocks import METADATA, start_time, time_in_name

VIDEO_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date")  # the first has the local time
SHORTEST_TIME = len("20270104T2200")
YEARS = range(1971, 9000)  # a recorder without a clock writes the start of an epoch
EXIF, ORIGINAL, FRACTION, CHANGED = 0x8769, 0x9003, 0x9291, 0x0132


def _exif_times(file: Path) -> list[str]:
    from PIL import Image  # slow to import, and most runs never need it

    with suppress(Exception), Image.open(file) as picture:
        exif = picture.getexif()
        own = exif.get_ifd(EXIF)
        fraction = "".join(filter(str.isdecimal, str(own.get(FRACTION, "")))) or "0"
        texts = (str(text).strip("\0 ") for text in (own.get(ORIGINAL), exif.get(CHANGED)))
        return [f"{text.replace(':', '-', 2)}.{fraction}" for text in texts]
    return []


def date_of(file: Path, clock: str, tags: Mapping[str, str] | None = None) -> datetime:
    """`tags` are those of a video."""
    if clock != METADATA:
        return start_time(clock) or time_in_name(clock, str(file))
    tags = tags and {key.lower(): text for key, text in tags.items()}
    for text in _exif_times(file) if tags is None else [tags.get(key, "") for key in VIDEO_TAGS]:
        with suppress(ValueError):
            if len(text) >= SHORTEST_TIME and (found := datetime.fromisoformat(text)).year in YEARS:
                return found
    raise InputError(f"{file}: its metadata holds no time of day; give --clock a start time or a pattern")
