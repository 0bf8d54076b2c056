"""From what users give, as text or as a value, to what the code reads."""

import math
import os
import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple, get_args

from sbsdb_cli.filenames.names import is_live
from sbsdb_cli.runtime.limits import MAX_BLOCKS, MAX_SIDE

Position = int | Fraction  # a frame number, or a time in seconds
Region = (
    tuple[int, ...] | str | Any
)  # a circle, a rectangle or a polygon; a mask picture's path, or its array

DECIMAL = r"([0-9]+\.?[0-9]*|\.[0-9]+)"
COORDINATES = re.compile(r"[-+0-9.,;\s()]*")
CIRCLE, CIRCLE_NUMBERS, RECTANGLE_NUMBERS, FEWEST_POLYGON_NUMBERS = "circle:", 3, 4, 6
MIN_RATE, MAX_RATE = Fraction(1, 100_000), 1_000_000


class Parser(NamedTuple):
    parse: Callable[[Any], Any]  # refuses with an ArithmeticError, a TypeError or a ValueError
    placeholder: str  # in --help
    expected: str
    listed: Callable[[Any], list[Any]] | None = None  # for a repeatable option: the items of a value


def _checked(value: Any, is_valid: bool) -> Any:
    if not is_valid:
        raise ValueError(value)
    return value


def number(kind: Any, placeholder: str, least: Any = None, most: Any = math.inf, **more: Any) -> Parser:
    """From `least` to `most`, or `above` or `below` a value. Other keywords are words and their values."""
    above, below = more.pop("above", -math.inf), more.pop("below", math.inf)

    def parse(value: Any) -> Any:
        if str(value) in more:
            return more[str(value)]
        read = kind(str(value).removesuffix(".0"))
        return _checked(read, above < read < below and (least is None or least <= read <= most))

    if least is None:
        bounds = f"above {above}" if below == math.inf else f"below {below}"
    else:
        bounds = f"from {least}" + f" to {most:,}" * (most < math.inf)
    words = "".join(f", or '{word}'" for word in list(more)[:1])
    return Parser(parse, placeholder, f"a {'whole ' * (kind is int)}number {bounds}{words}")


def one_of(literal: Any) -> Parser:
    words = get_args(literal)
    return Parser(
        lambda value: _checked(str(value), str(value) in words), "NAME", f"one of {', '.join(words)}"
    )


def _position(value: object) -> Position:
    if isinstance(value, Fraction):
        return _checked(value, value >= 0)
    text = f"{value:f}" if isinstance(value, float) else str(value)
    if text.isdecimal():
        return _checked(int(text), int(text) >= 1)
    if match := re.fullmatch(rf"(?:([0-9]+):)?([0-9]+):{DECIMAL}", text):
        hours, minutes, seconds = (Fraction(part or 0) for part in match.groups())
        return (hours * 60 + minutes) * 60 + seconds
    if re.fullmatch(f"{DECIMAL}s?", text):
        return Fraction(text.removesuffix("s"))
    raise ValueError(text)


def _blocks(value: Any) -> tuple[int, int]:
    across, down = re.split("[x×X]", value) if isinstance(value, str) else map(str, value)
    return _checked((int(across), int(down)), all(1 <= int(count) <= MAX_BLOCKS for count in (across, down)))


def _path(value: Any) -> str:
    name = os.fsdecode(value)
    return _checked(name, bool(name) and not is_live(name))


def _is_picture(value: Any) -> bool:
    return getattr(value, "ndim", 0) in (2, 3) and value.shape[1] > RECTANGLE_NUMBERS


def names_a_file(region: object) -> bool:
    return isinstance(region, os.PathLike) or (
        isinstance(region, str) and not COORDINATES.fullmatch(region.removeprefix(CIRCLE))
    )


def numbers_in(value: Any) -> list[float]:
    """From text, or from lists at any depth."""
    if isinstance(value, str):
        return [float(part) for part in re.findall(r"[^,;=\s()]+", value)]
    return (
        [number for item in value for number in numbers_in(item)]
        if isinstance(value, Iterable)
        else [float(value)]
    )


def pixels_in(value: Any) -> tuple[int, ...]:
    exact = numbers_in(value)
    is_shares = max(exact) <= 1 and any(number % 1 for number in exact)  # of the frame
    return _checked(tuple(map(round, exact)), not is_shares and max(map(abs, exact)) <= 2 * MAX_SIDE)


def _region(value: Any) -> Region:
    if names_a_file(value):
        return _path(value)
    if _is_picture(value):
        return value
    if isinstance(value, str) and value.startswith(CIRCLE):
        x, y, radius = pixels_in(value.removeprefix(CIRCLE))
        return _checked((x, y, radius), radius > 0)
    numbers = pixels_in(value)
    is_rectangle = len(numbers) == RECTANGLE_NUMBERS and min(numbers[2:]) > 0
    is_polygon = len(numbers) >= FEWEST_POLYGON_NUMBERS and len(numbers) % 2 == 0
    return _checked(numbers, is_rectangle or is_polygon)


def listed_regions(value: Any) -> list[Any]:
    """One region, or several. A list of numbers or of (x, y) corners is one."""
    if isinstance(value, str) or not isinstance(value, Iterable) or _is_picture(value):
        return [value]
    items = list(value)
    first = items[0] if items else ""
    is_corner = isinstance(first, Iterable) and [isinstance(one, Real) for one in first] == [True] * 2
    return [items] if is_corner or isinstance(first, Real) else items


POSITION = Parser(_position, "FRAME|TIME", "a frame number from 1 (120) or a time (4.8s, 1:30, 01:02:03.5)")
REGION = Parser(
    _region,
    "REGION",
    "a rectangle x,y,width,height, a polygon x1,y1,x2,y2,... or circle:x,y,radius in pixels, or a picture",
    listed_regions,
)
SWITCH = Parser(lambda value: bool([False, True].index(value)), "", "true or false")
PATH = Parser(_path, "FILE", "a file or a folder")
SECONDS = number(float, "SECONDS", 0, 1_000_000)
RATE = Parser(
    lambda value: _checked(rate := Fraction(str(value)), MIN_RATE <= rate <= MAX_RATE),
    "RATE",
    f"a frame rate (25, 29.97, 30000/1001) from {float(MIN_RATE):.5f} to {MAX_RATE:,}",
)
BLOCKS = Parser(
    _blocks, "NxM", f"a number of blocks across and down, such as 2x2, from 1x1 to {MAX_BLOCKS}x{MAX_BLOCKS}"
)
