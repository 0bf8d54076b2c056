"""How an option is declared. Its flag, help, config key, API type and place in records follow from that."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, dataclass_transform

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.filenames.names import without_passwords
from sbsdb_cli.settings.parsers import Parser

Given = TypeVar("Given")
Held = TypeVar("Held")
LONGEST_QUOTE = 80  # characters


def suggestion(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def in_words(value: object) -> str:
    """An option's value or default, as a user would type it. Empty for a switch, or if there is none."""
    if isinstance(value, dict):
        return ", ".join(f"{one} for {method}" for method, one in value.items())
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    return "" if value is None or isinstance(value, bool) else str(value).removesuffix(".0")


@dataclass
class Option(Generic[Given, Held]):
    """An attribute of an OptionSet. Type checkers let callers pass `Given`, and let the code read `Held`."""

    parser: Parser
    group: str  # its heading in --help; without one, only the API has it
    help: str
    default: Any = None  # or a dictionary with one for each method
    shown: str = ""  # the default, in words
    methods: str = ""  # that it applies to, if not to all
    is_recorded: bool = True  # whether it can change a result

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.flag = name, "--" + name.replace("_", "-")

    def __get__(self, options: Any, owner: type) -> Held:
        return vars(options).get(self.name, self.default_in(options))

    def __set__(self, options: object, value: Given) -> None:
        listed = self.parser.listed
        vars(options)[self.name] = (
            tuple(self._read(self.parser.parse, item) for item in self._read(listed, value))
            if listed
            else self._read(self.parser.parse, value)
        )

    def default_in(self, options: Any) -> Any:
        return self.default.get(options.method) if isinstance(self.default, dict) else self.default

    def applies_to(self, method: str) -> bool:
        return method in (self.methods or method).split()

    def _read(self, parse: Callable[[Any], Any], value: Any) -> Any:
        try:
            return parse(value)
        except (ArithmeticError, TypeError, ValueError):
            shown = " ".join(without_passwords(str(value)).split())
            shown = shown if len(shown) <= LONGEST_QUOTE else f"{shown[:LONGEST_QUOTE]}..."
            raise SettingsError(f"{self.flag}: '{shown}' is not {self.parser.expected}") from None


Plain = Option[Held, Held]  # the code reads the type that callers pass


@dataclass_transform(kw_only_default=True)
class OptionSet:
    """Type checkers see each subclass as a dataclass, with a keyword argument for each of its options."""

    @classmethod
    def declared(cls) -> dict[str, Option[Any, Any]]:
        attributes = (item for base in reversed(cls.__mro__) for item in vars(base).items())
        return {name: option for name, option in attributes if isinstance(option, Option)}

    @classmethod
    def check_names(cls, names: Iterable[str]) -> None:
        known = cls.declared()
        for name in names:
            if name not in known:
                raise SettingsError(f"unknown option '{name}'{suggestion(name, known)}")
