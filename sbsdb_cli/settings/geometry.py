"""The parsers of lines, zones and points on the ground, and what is wrong with them on any frame."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.settings.parsers import REGION, Parser, numbers_in, pixels_in

# A name goes into tables, so it must be nothing that a spreadsheet takes for a formula, a truth or a date.
NAME = re.compile(
    r"(?!(true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[ -]?\d+)$)[^\W\d]([\w -]*\w)?", re.I
)
GROUND_POINTS = 4
THINNEST = 0.002  # of a triangle's height against its longest side; less is a line


def _named(parse: Callable[[Any], Any]) -> Callable[[Any], tuple[str, Any]]:
    def parse_both(item: Any) -> tuple[str, Any]:
        name, value = item.split("=", 1) if isinstance(item, str) else item
        if not NAME.fullmatch(name):
            raise ValueError(name)
        return name, parse(value)

    return parse_both


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) else list(value.items() if isinstance(value, Mapping) else value)


def _line(value: Any) -> tuple[int, ...]:
    x1, y1, x2, y2 = pixels_in(value)
    return x1, y1, x2, y2


def _ground(value: Any) -> tuple[float, ...]:
    numbers = numbers_in(value)
    if len(numbers) != 4 * GROUND_POINTS or not all(map(math.isfinite, numbers)):
        raise ValueError(value)
    return tuple(numbers)


def _turns(numbers: Sequence[float], where: str) -> list[bool]:
    """For each three of the points, whether they run clockwise."""
    turns = []
    for a, b, c in combinations(map(complex, numbers[::4], numbers[1::4]), 3):
        twice_area, longest = ((b - a).conjugate() * (c - a)).imag, max(abs(b - a), abs(c - a), abs(c - b))
        if abs(twice_area) <= THINNEST * longest * longest:
            raise SettingsError(f"--ground: three of the points lie on one line {where} (they are collinear)")
        turns.append(twice_area > 0)
    return turns


def check_geometry(
    lines: Sequence[tuple[str, Any]], zones: Sequence[tuple[str, Any]], ground: Sequence[float] | None
) -> None:
    for flag, named in ("--line", lines), ("--zone", zones):
        for (name, _), (other, _) in combinations(named, 2):
            if name == other:
                raise SettingsError(f"{flag}: two are named '{name}'")
    for name, ends in lines:
        if ends[:2] == ends[2:]:
            raise SettingsError(f"--line {name}: it has no length")
    if ground:
        pairs = zip(_turns(ground, "in the picture"), _turns(ground[2:], "on the ground"), strict=True)
        if len({one == other for one, other in pairs}) > 1:
            raise SettingsError("--ground: no view of flat ground fits; are two of the places swapped?")


NAMING = "where NAME is a word that starts with a letter"
LINE = Parser(_named(_line), "NAME=X1,Y1,X2,Y2", f"NAME=x1,y1,x2,y2 in pixels, {NAMING}", _listed)
ZONE = Parser(
    _named(REGION.parse), "NAME=REGION", f"NAME=REGION, {NAMING} and REGION is {REGION.expected}", _listed
)
GROUND = Parser(
    _ground, "POINTS", "four pixels, each with its place on the ground: 'x,y=X,Y x,y=X,Y x,y=X,Y x,y=X,Y'"
)
