"""The `sbsdb` command. Each subcommand parses, calls the library and prints."""

import gc
import os
import signal
import sys
from types import FrameType

import click

from sbsdb_cli.cli.background import background
from sbsdb_cli.cli.evaluate import evaluate
from sbsdb_cli.cli.run import run
from sbsdb_cli.core.errors import SbsdbError, SettingsError

FAILED, WRONG_USAGE, BY_SIGNAL = 1, 2, 128
COLLECT_EVERY = 20_000  # new objects


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sbsdb")
def sbsdb() -> None:
    """Separate moving objects from the background in fixed-camera video.

    \b
    Example:
      sbsdb run input.avi --window 5 --out masks/
    """


sbsdb.add_command(run)
sbsdb.add_command(background)
sbsdb.add_command(evaluate)


def _stop(number: int, _: FrameType | None) -> None:
    # Unwinding removes the unfinished outputs; a second signal must not cut that short.
    signal.signal(number, signal.SIG_IGN)
    sys.exit(BY_SIGNAL + number)


def exit_status(arguments: list[str]) -> int:
    """Run a command line, turning every expected error into one line on standard error."""
    try:
        return sbsdb.main(arguments, "sbsdb", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return WRONG_USAGE
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except SbsdbError as error:
        message, status = str(error), WRONG_USAGE if isinstance(error, SettingsError) else FAILED
    except OSError as error:  # such as a full disk under the compile cache
        message, status = str(error), FAILED
    except MemoryError:
        message, status = "out of memory", FAILED
    click.echo(f"sbsdb: error: {' '.join(message.splitlines())}", err=True)
    return status


def main() -> None:
    # The pipeline's own threads fill the cores; OpenBLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    # numba's start-up makes a great many lasting objects. Searching them for cycles, as the collector would
    # many times over and once more at exit, costs a third of a second.
    gc.set_threshold(COLLECT_EVERY)
    status = exit_status(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
