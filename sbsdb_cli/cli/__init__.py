"""The `sbsdb` command. Each subcommand parses, calls the library and prints."""

from contextlib import suppress
from typing import Any

import click

from sbsdb_cli.cli.background import background
from sbsdb_cli.cli.evaluate import evaluate
from sbsdb_cli.cli.events import events
from sbsdb_cli.cli.preview import preview
from sbsdb_cli.cli.report import tell
from sbsdb_cli.cli.run import run
from sbsdb_cli.cli.track import track
from sbsdb_cli.core.errors import SbsdbError, SettingsError
from sbsdb_cli.core.version import VERSION
from sbsdb_cli.filenames.names import URL, shown, without_passwords
from sbsdb_cli.runtime.process import BY_SIGNAL

FAILED, WRONG_USAGE, PIPE_CLOSED = 1, 2, BY_SIGNAL + 13


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader has had enough, which is no fault
            return PIPE_CLOSED


@click.group(
    cls=_Commands,
    commands=[run, events, track, preview, background, evaluate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION)
def sbsdb() -> None:
    """Separate moving objects from the background in video.

    \b
    Example:
      sbsdb run input.avi --window 5 --out masks/
    """


def _safe(message: str, arguments: list[str]) -> str:
    """A message may quote any argument that it finds wrong."""
    for url in filter(None, map(URL.search, arguments)):
        for quoted in (url[0], repr(url[0])[1:-1]):
            message = message.replace(quoted, shown(url[0]))
    return without_passwords(message)


def exit_status(arguments: list[str]) -> int:
    """Run a command line, turning every expected error into one line on standard error."""
    try:
        return sbsdb.main(arguments, "sbsdb", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            error.show()
        return WRONG_USAGE
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except SbsdbError as error:
        message, status = str(error), WRONG_USAGE if isinstance(error, SettingsError) else FAILED
    except OSError as error:  # such as a full disk under standard output
        message, status = str(error), FAILED
    except MemoryError:
        message, status = "out of memory", FAILED
    tell(f"error: {_safe(message, arguments)}")
    return status
