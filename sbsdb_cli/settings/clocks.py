"""--clock: a start time, a pattern for the names of files, or their metadata."""

import re
from datetime import UTC, datetime
from pathlib import Path

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.settings.parsers import Parser

METADATA = "metadata"
YEARS = range(1900, 9000)
DIRECTIVE = re.compile("%(.?)")
SHAPES = {
    **dict.fromkeys("ymdHIMS", r"\d\d"),
    **{"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "s": r"\d{10}", "b": "[A-Za-z]{3}", "p": "[APap][Mm]"},
    **{"z": r"(?:Z|[-+]\d\d:?\d\d)", "%": "%"},
}
STEPS = {"f": 0, "S": 1, "s": 1, "M": 60, "H": 3600, "I": 3600, "": 86400}  # seconds, from the finest


def start_time(clock: str | None) -> datetime | None:
    """If that is its kind."""
    return datetime.fromisoformat(clock) if clock and clock != METADATA and "%" not in clock else None


def step_of(clock: str) -> int:
    """The seconds to which it rounds times."""
    return next(seconds for letter, seconds in STEPS.items() if f"%{letter}" in clock) if "%" in clock else 1


def time_in_name(pattern: str, name: str) -> datetime:
    """From the first match in the file's name, and in as many of its folders as the pattern has slashes."""
    shape = "".join(
        SHAPES[part] if odd % 2 else re.escape(part) for odd, part in enumerate(DIRECTIVE.split(pattern))
    )
    tail = "/".join(Path(name).absolute().parts[-1 - pattern.count("/") :])
    for match in re.finditer(rf"(?<!\d){shape}" if pattern[0] == "%" else shape, tail):
        try:
            if "%s" in pattern:  # which strptime does not know
                return datetime.fromtimestamp(int(re.findall(SHAPES["s"], match[0])[0]), UTC)
            if (found := datetime.strptime(match[0], pattern)).year in YEARS:
                return found
        except ValueError:
            continue
    raise SettingsError(f"{name}: its name holds no time of the form '{pattern}' (see --clock)")


def _clock(value: object) -> str:
    letters = DIRECTIVE.findall(clock := str(value))
    has_date = not letters or {"Y", "y", "s"}.intersection(letters)
    start = start_time(clock)
    if (
        not (clock and has_date and SHAPES.keys() >= set(letters))
        or len(set(letters)) < len(letters)
        or (start and start.year not in YEARS)
    ):
        raise ValueError(clock)
    return clock


CLOCK = Parser(
    _clock,
    "TIME|PATTERN|metadata",
    "a start time (2027-01-04T22:00:00), a pattern with a date (cam_%Y%m%d_%H%M%S), or 'metadata'",
)
