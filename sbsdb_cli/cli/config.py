"""--config: options from a TOML file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from sbsdb_cli.core.errors import SettingsError, reported_as
from sbsdb_cli.filenames.names import URL
from sbsdb_cli.settings.declaring import suggestion
from sbsdb_cli.settings.parsers import listed_regions, names_a_file


def _options_of(command: click.Command) -> dict[str, click.Option]:
    """By their keys: the flags without the dashes in front."""
    return {
        one.opts[0][2:]: one for one in command.params if isinstance(one, click.Option) and one.expose_value
    }


def _flattened(value: Any) -> Iterable[Any]:
    return (part for item in value for part in _flattened(item)) if isinstance(value, list) else [value]


def _beside(folder: Path, name: str) -> str:
    return str(folder / name) if name and not URL.match(name) else name


def _as_region(value: Any, folder: Path) -> str:
    text = ",".join(map(str, _flattened(value)))
    return _beside(folder, text) if names_a_file(text) else text


def _as_flag_value(key: str, value: Any, option: click.Option, folder: Path) -> Any:
    """What the user would have typed. Pictures are found from the file's own folder."""
    if option.is_flag != isinstance(value, bool):
        raise SettingsError(f"{key} must {'' if option.is_flag else 'not '}be true or false")
    if key in ("line", "zone"):
        named = (
            list(value.items())
            if isinstance(value, dict)
            else [str(item).partition("=")[::2] for item in _flattened(value)]
        )
        return [f"{name}={_as_region(item, folder)}" for name, item in named]
    if option.multiple:
        return [_as_region(region, folder) for region in listed_regions(value)]
    if key == "ground":
        return ",".join(map(str, _flattened(value)))
    if isinstance(value, list | dict) and key != "blocks":
        raise SettingsError(f"{key} takes one value")
    if key == "reference":
        return _beside(folder, str(value))
    return value if option.is_flag else "x".join(map(str, _flattened(value)))


def _checked(table: dict[str, Any], known: Iterable[str], where: str) -> dict[str, Any]:
    keyed = {key.replace("_", "-"): value for key, value in table.items()}
    if len(keyed) < len(table):
        raise SettingsError(f"a key{where} stands twice, with - and with _")
    for key in keyed:
        if key not in known:
            raise SettingsError(f"unknown key '{key}'{where}{suggestion(key, known)}")
    return keyed


def _defaults(document: dict[str, Any], context: click.Context, folder: Path) -> dict[str, Any]:
    """Keys at the top serve each command that has the option, and those under [run] only that one."""
    group = context.find_root().command
    assert isinstance(group, click.Group)
    commands = {name: _options_of(command) for name, command in group.commands.items()}
    known = {key for options in commands.values() for key in options}
    tables = {
        key: document.pop(key)
        for key in list(document)
        if isinstance(document[key], dict) and (key in commands or key not in known)
    }
    for name in tables:
        if name not in commands:
            raise SettingsError(f"unknown table [{name}]{suggestion(name, commands)}")
        tables[name] = _checked(tables[name], commands[name], f" in [{name}]")
    common = _checked(document, known, "")
    options = _options_of(context.command)
    return {
        str(options[key].name): _as_flag_value(key, value, options[key], folder)
        for key, value in (common | tables.get(str(context.command.name), {})).items()
        if key in options
    }


def load_config(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name is None:
        return
    import tomllib

    with reported_as(SettingsError, name):
        document = tomllib.loads(Path(name).read_text(encoding="utf-8-sig"))
    try:
        context.default_map = _defaults(document, context, Path(name).parent)
    except SettingsError as error:
        raise SettingsError(f"{name}: {error}") from None
