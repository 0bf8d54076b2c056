"""What a command says while it works, and about each input when it is done."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

import click

from sbsdb_cli.core.errors import OutputError
from sbsdb_cli.filenames.names import counted
from sbsdb_cli.jobs.job import Summary
from sbsdb_cli.write.tables import Layout, Listing, standard_output, table_writer

LISTED_OUTPUTS = 6


def check_standard_output() -> None:
    if sys.stdout is None:
        raise OutputError("standard output is closed, so the results would be lost")


def tell(message: str) -> None:
    """One line on standard error. If nobody can hear it, the work goes on."""
    with suppress(OSError):
        click.echo(f"sbsdb: {' '.join(message.splitlines())}", err=True)


def _described(summary: Summary) -> str:
    if summary.status == "skipped":
        return "skipped, as its outputs are up to date"
    assert summary.frames and summary.seconds
    outputs = summary.outputs[:LISTED_OUTPUTS] + ["..."] * (len(summary.outputs) > LISTED_OUTPUTS)
    work = (
        f"{counted(summary.frames, 'frame')} of {summary.width}x{summary.height} at {summary.fps:.6g} fps, "
        f"in {summary.seconds:.1f} s ({summary.frames / summary.seconds:.0f} frames/s)"
    )
    return "; ".join([f"{work} -> {', '.join(outputs)}" if outputs else work, *summary.notes])


class Report:
    """Messages and the bar go to standard error, and data to standard output."""

    def __init__(self, is_quiet: bool, is_piped: bool, printed: str, layout: Layout) -> None:
        """`printed` is the kind of the table on standard output, if any."""
        self._is_quiet, self._prints_summaries = is_quiet, layout.suffix == ".json" and not printed
        self._table: Listing | None = table_writer(printed, standard_output(), layout) if printed else None
        self._has_bar = sys.stderr.isatty() and not is_quiet and not (is_piped and os.isatty(1))
        self._bar: Any = None
        self.counts = dict.fromkeys(("done", "skipped", "failed"), 0)

    @contextmanager
    def showing(self, unit: str, total: int | None = None) -> Iterator[None]:
        """With a progress bar, on a terminal."""
        if self._has_bar:
            from tqdm import tqdm

            self._bar = tqdm(total=total, unit=f" {unit}", leave=False)
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.close()
                self._bar = None
            if self._table and (self._table.has_begun or any(self.counts.values())):
                self._table.close()

    @contextmanager
    def _printing(self) -> Iterator[None]:
        if self._bar is None:
            yield
        else:
            with self._bar.external_write_mode(sys.stderr):
                yield

    def advance(self, total: int | None) -> None:
        if self._bar is not None:
            if self._bar.n == 0 and self._bar.total is None:  # keep the start-up out of the rate
                self._bar.reset(total)
            self._bar.update()

    def say(self, message: str, is_needed: bool = False) -> None:
        if is_needed or not self._is_quiet:
            with self._printing():
                tell(message)

    def warn(self, warning: str) -> None:
        self.say(f"warning: {warning}", is_needed=True)

    def rows(self, name: str, rows: list[Any]) -> None:
        if self._table:
            with self._printing():
                self._table.write(name, rows)

    def data(self, name: str, summary: Summary) -> None:
        if self._prints_summaries:
            with self._printing():
                click.echo(json.dumps({"input": name, **asdict(summary)}))

    def finished(self, name: str, summary: Summary) -> None:
        self.counts[summary.status] += 1
        for warning in summary.warnings:
            self.warn(warning)
        if summary.error:
            self.say(f"error: {summary.error}", is_needed=True)
        else:
            self.say(f"{name}: {_described(summary)}")

    def total(self, output: str | None) -> None:
        parts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        self.say(f"{counted(sum(self.counts.values()), 'input')}: {parts}" + f" -> {output}" * bool(output))
