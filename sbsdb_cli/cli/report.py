"""What a command says on standard error while it works, and when it is done."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from sbsdb_cli.pipeline import Summary


def say(message: str) -> None:
    click.echo(f"sbsdb: {message}", err=True)


@contextmanager
def progress() -> Iterator[Callable[[int | None], None]]:
    """Gives the callback for each frame: a bar on a terminal, and nothing elsewhere."""
    from sbsdb_cli.core import compiling

    if not sys.stderr.isatty():
        with compiling.announced(say):
            yield lambda expected: None
        return
    from tqdm import tqdm

    with tqdm(unit=" frames", leave=False) as bar:

        def advance(expected: int | None) -> None:
            if bar.n == 0:  # keep the start-up out of the rate
                bar.reset(expected)
            bar.update()

        with compiling.announced(lambda message: bar.write(f"sbsdb: {message}", sys.stderr)):
            yield advance


def summarise(summary: "Summary") -> None:
    info = summary.source.info
    height, width = info.first.luma.shape
    for warning in summary.warnings:
        say(f"warning: {warning}")
    notes = [f"no frame rate given, so {info.rate} fps assumed"] if info.rate_assumed else []
    say(
        f"{summary.source.name}: {summary.frames} frame{'s' * (summary.frames != 1)} of {width}x{height} "
        f"in {summary.seconds:.1f} s ({summary.frames / summary.seconds:.0f} frames/s) "
        + "; ".join([f"-> {', '.join(summary.written)}", *notes, *summary.notes])
    )
