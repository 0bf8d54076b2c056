"""Options and value types that commands share."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import click

from sbsdb_cli.core.settings import ASSUMED_RATE, Position

Command = TypeVar("Command", bound=Callable[..., Any])

SECONDS = r"([0-9]+\.?[0-9]*|\.[0-9]+)"


class Parsed(click.ParamType):  # type: ignore[type-arg]
    """A value that `parse` reads, or refuses with an ArithmeticError or a ValueError."""

    def __init__(self, name: str, parse: Callable[[str], Any], expected: str) -> None:
        self.name, self._parse, self._expected = name, parse, expected

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(str(value))
        except (ArithmeticError, ValueError):
            self.fail(f"'{value}' is not {self._expected}", param, ctx)


def number_or(word: str, meaning: Any, number: type[int] | type[float]) -> Parsed:
    expected = f"a {'whole ' if number is int else ''}number or '{word}'"
    return Parsed(f"n|{word}", lambda text: meaning if text == word else number(text), expected)


def parse_position(text: str) -> Position:
    if text.isdecimal():
        return int(text)
    if match := re.fullmatch(rf"(?:([0-9]+):)?([0-9]+):{SECONDS}", text):
        hours, minutes, seconds = (Fraction(part or 0) for part in match.groups())
        return (hours * 60 + minutes) * 60 + seconds
    if re.fullmatch(f"{SECONDS}s?", text):
        return Fraction(text.removesuffix("s"))
    raise ValueError(text)


def parse_blocks(text: str) -> tuple[int, int]:
    across, down = re.split("[x×X]", text)
    return int(across), int(down)


BLOCKS = Parsed("nxm", parse_blocks, "a number of blocks across and down, such as 2x2")
POSITION = Parsed("frame|time", parse_position, "a frame number (120) or a time (4.8s, 1:30, 01:02:03.5)")
RATE = Parsed("rate", Fraction, "a frame rate (25, 29.97, 30000/1001)")


def input_options(command: Command) -> Command:
    options = [
        click.option("--start", type=POSITION, help="First frame to use: a number from 1, or 4.8s, or 1:30."),
        click.option("--end", type=POSITION, help="Last frame to use."),
        click.option("--fps", type=RATE, help=f"Frame rate.  [default: the input's own, or {ASSUMED_RATE}]"),
        click.option(
            "--overwrite", is_flag=True, help="Replace outputs that are not this input's own results."
        ),
        click.option("--allow-damaged", is_flag=True, help="Accept an input that breaks off."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
