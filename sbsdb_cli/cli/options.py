"""The flags, under the headings of --help. Most are made from `settings.options` and `write.kinds`."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import click

from sbsdb_cli.cli.config import load_config
from sbsdb_cli.settings.declaring import Option, in_words
from sbsdb_cli.settings.options import FINDING, INPUT, METHOD, OPTIONS_OF, PUBLISHED
from sbsdb_cli.write.kinds import KINDS

Groups = dict[str, list[click.Option]]


def flag(declaration: str, text: str, shown_default: str = "", **details: Any) -> click.Option:
    """From "--name VALUE" or "--name". One that is not given stays None, whatever default it shows."""
    name, _, value = declaration.partition(" ")
    text += f"  [default: {shown_default}]" * bool(shown_default)
    return click.Option([name], help=text, **({"metavar": value} if value else {"is_flag": True}), **details)


def _flag_of(option: Option[Any, Any]) -> click.Option:
    declaration = f"{option.flag} {option.parser.placeholder}"
    default = option.shown or in_words(option.default)
    return flag(declaration, option.help, default, multiple=bool(option.parser.listed))


def outputs_of(task: str, **details: Any) -> list[click.Option]:
    return [flag(kind.flag, kind.help, **details) for kind in KINDS.values() if kind.task == task]


JSON_SUMMARY = flag("--json", "Print a line of JSON about each input.")
RECORDINGS = {
    "Long recordings": [
        flag("--join", "The inputs, in natural order, are the parts of one recording."),
        flag("--append", "With a live input, carry on the tables and the clips of an earlier run."),
    ]
}
# These say how a command runs. They change no result, and the API has none of them.
COMMON: Groups = {
    FINDING: [],
    "Running": [
        flag(
            "--config FILE",
            "A TOML file of options; flags win over it.",
            is_eager=True,
            expose_value=False,
            callback=load_config,
        ),
        flag("--overwrite", "Replace outputs that are not this input's own results."),
        flag("--quiet", "Print only errors and warnings."),
    ],
    INPUT: [flag("--allow-damaged", "Accept an input that breaks off or has holes.")],
    "Many inputs ({stem} and {parent} in a PATH stand for each one's name and folder)": [
        flag("--inputs-from FILE", "Read more inputs from this file, one on each line; - is standard input."),
        flag("--jobs N", "Inputs to work on at once.", "one for each core", type=int),
        flag("--resume", "Skip inputs whose outputs were made from them with these settings."),
        flag("--scheduler ADDRESS", "Run on this Dask cluster, which must see the same files."),
    ],
    METHOD: [],
    PUBLISHED: [],
}


class Command(click.Command):
    def __init__(self, name: str, groups: Groups, params: list[click.Parameter], **details: Any) -> None:
        self.groups = groups
        super().__init__(name, params=[*params, *chain(*groups.values())], **details)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in self.groups.items():
            if rows := [row for one in group if (row := one.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=22)


def job_command(task: str, own: Groups) -> Callable[[Callable[..., int]], Command]:
    """`own` has the flags that are neither common to all commands nor made from an option."""
    declared = OPTIONS_OF[task].declared().values()
    groups = {
        title: [*(_flag_of(one) for one in declared if one.group == title), *flags]
        for title, flags in (own | COMMON).items()
    }
    inputs = click.Argument(["inputs"], metavar="INPUT...", nargs=-1)
    return click.command(task, Command, groups=groups, params=[inputs])
