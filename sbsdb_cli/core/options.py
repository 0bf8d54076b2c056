"""Options by name -> settings. Flags, config files and the Python API all pass through here."""

import difflib
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.limits import MAX_SIDE
from sbsdb_cli.core.names import is_live, without_passwords
from sbsdb_cli.core.settings import (
    METHOD_SETTINGS,
    DiffusionSettings,
    EventSettings,
    Position,
    ReadSettings,
    Region,
    Selection,
    Settings,
)

SECONDS = r"([0-9]+\.?[0-9]*|\.[0-9]+)"
COORDINATES = re.compile(r"[-+0-9.,;\s()]*")
RECTANGLE_NUMBERS, FEWEST_POLYGON_NUMBERS = 4, 6
LONGEST_QUOTE = 80  # characters


class Parser(NamedTuple):
    parse: Callable[[Any], Any]  # refuses with an ArithmeticError, a TypeError or a ValueError
    expected: str


def _number(kind: type[int] | type[float], word: str = "", meaning: Any = None) -> Parser:
    return Parser(
        lambda value: meaning if word and value == word else kind(str(value).removesuffix(".0")),
        f"a {'whole ' if kind is int else ''}number" + (f" or '{word}'" if word else ""),
    )


def _position(value: object) -> Position:
    text = f"{value:f}" if isinstance(value, float) else str(value)
    if text.isdecimal():
        return int(text)
    if match := re.fullmatch(rf"(?:([0-9]+):)?([0-9]+):{SECONDS}", text):
        hours, minutes, seconds = (Fraction(part or 0) for part in match.groups())
        return (hours * 60 + minutes) * 60 + seconds
    if re.fullmatch(f"{SECONDS}s?", text):
        return Fraction(text.removesuffix("s"))
    raise ValueError(text)


def _blocks(value: Any) -> tuple[int, int]:
    across, down = re.split("[x×X]", value) if isinstance(value, str) else map(str, value)
    return int(across), int(down)


def _path(value: Any) -> str:
    name = os.fsdecode(value)
    if not name or is_live(name):
        raise ValueError(value)
    return name


def _is_picture(value: Any) -> bool:
    return getattr(value, "ndim", 0) in (2, 3) and value.shape[1] > RECTANGLE_NUMBERS


def names_a_file(region: object) -> bool:
    return isinstance(region, os.PathLike) or (isinstance(region, str) and not COORDINATES.fullmatch(region))


def _region(value: Any) -> Region:
    if names_a_file(value):
        return _path(value)
    if _is_picture(value):
        return value
    if isinstance(value, str):
        value = re.findall(r"[^,;\s()]+", value)
    parts = (item if isinstance(item, Iterable) and not isinstance(item, str) else [item] for item in value)
    exact = [float(number) for part in parts for number in part]
    if max(exact) <= 1 and any(number % 1 for number in exact):  # shares of the frame, and not pixels
        raise ValueError(value)
    numbers = tuple(map(round, exact))
    is_rectangle = len(numbers) == RECTANGLE_NUMBERS and min(numbers[2:]) > 0
    is_polygon = len(numbers) >= FEWEST_POLYGON_NUMBERS and len(numbers) % 2 == 0
    if not (is_rectangle or is_polygon) or max(map(abs, numbers)) > 2 * MAX_SIDE:
        raise ValueError(value)
    return numbers


def listed_regions(value: Any) -> list[Any]:
    """One region, or several. A list of numbers or of (x, y) corners is one."""
    if isinstance(value, str) or not isinstance(value, Iterable) or _is_picture(value):
        return [value]
    items = list(value)
    first = items[0] if items else ""
    is_corner = isinstance(first, Iterable) and [isinstance(one, Real) for one in first] == [True] * 2
    return [items] if is_corner or isinstance(first, Real) else items


POSITION = Parser(_position, "a frame number (120) or a time (4.8s, 1:30, 01:02:03.5)")
REGION = Parser(
    _region, "a rectangle x,y,width,height or a polygon x1,y1,x2,y2,... in pixels, or a mask picture"
)
SWITCH = Parser(lambda value: bool([False, True].index(value)), "true or false")
WORD = Parser(str, "a word")
PARSERS = {
    "method": WORD,
    "reference": Parser(_path, "a file or a folder"),
    "start": POSITION,
    "end": POSITION,
    "at": POSITION,
    "fps": Parser(lambda value: Fraction(str(value)), "a frame rate (25, 29.97, 30000/1001)"),
    "timeout": _number(float),
    "channel": _number(int),
    "insecure": SWITCH,
    "roi": REGION,
    "exclude": REGION,
    "min_area": _number(int),
    "max_area": _number(int),
    "merge": _number(float),
    "min_duration": _number(float),
    "pad": _number(float),
    "window": _number(int, "all"),
    "freeze": SWITCH,
    "sensitivity": _number(float),
    "absorb_after": _number(float, "never", math.inf),
    "priming": _number(float),
    "blocks": Parser(_blocks, "a number of blocks across and down, such as 2x2"),
    "overlap": _number(int),
    "epsilon": _number(float, "auto"),
    "basis": WORD,
    "no_stretch": SWITCH._replace(parse=lambda value: not SWITCH.parse(value)),
    "polarity": WORD,
    "mu": _number(float, "auto"),
    "rank": _number(int, "auto"),
}
FIELD_OF = {"no_stretch": "stretch"}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def suggestion(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def _parsed(name: str, value: Any) -> Any:
    try:
        return PARSERS[name].parse(value)
    except (ArithmeticError, TypeError, ValueError):
        shown = " ".join(without_passwords(str(value)).split())
        shown = shown if len(shown) <= LONGEST_QUOTE else f"{shown[:LONGEST_QUOTE]}..."
        raise SettingsError(f"{flag_of(name)}: '{shown}' is not {PARSERS[name].expected}") from None


def settings_from(options: Mapping[str, Any], known: Collection[str] = PARSERS.keys()) -> Settings:
    """From the options that were given, as text or as values. None stands for the default."""
    values: dict[str, Any] = {}
    for name, value in options.items():
        if name not in known:
            raise SettingsError(f"unknown option '{name}'{suggestion(name, known)}")
        if value is not None and PARSERS[name] is REGION:
            values[name] = tuple(_parsed(name, region) for region in listed_regions(value))
        elif value is not None:
            values[name] = _parsed(name, value)

    def take(kind: type[Any]) -> Any:
        names = {field.name for field in fields(kind)}
        chosen = [name for name in values if FIELD_OF.get(name, name) in names]
        return kind(**{FIELD_OF.get(name, name): values.pop(name) for name in chosen})

    method = values.pop("method", DiffusionSettings.method)
    if method not in METHOD_SETTINGS:
        raise SettingsError(f"--method must be one of {', '.join(METHOD_SETTINGS)}, not '{method}'")
    parts = [take(kind) for kind in (METHOD_SETTINGS[method], ReadSettings, Selection, EventSettings)]
    reference, at = values.pop("reference", None), values.pop("at", None)
    if values:
        raise SettingsError(f"{flag_of(next(iter(values)))} does not apply to --method {method}")
    return Settings(parts[0], parts[1], parts[2], parts[3], reference, at)
