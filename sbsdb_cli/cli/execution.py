"""From a command's options to its exit status."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from types import FrameType
from typing import TYPE_CHECKING, Any

import click

from sbsdb_cli.cli.report import Report, check_standard_output
from sbsdb_cli.core.calendar import Calendar, stamp_fields
from sbsdb_cli.core.errors import InputError, SbsdbError, SettingsError
from sbsdb_cli.filenames.names import STANDARD_STREAM, Input, shown
from sbsdb_cli.jobs.inputs import inputs_of, is_sequence, joined, listed_in
from sbsdb_cli.jobs.job import Job, Observer, Summary, Task
from sbsdb_cli.jobs.planning import Plan
from sbsdb_cli.runtime.process import BY_SIGNAL, exit_by_signal, stop_signals
from sbsdb_cli.settings.options import Settings
from sbsdb_cli.write.kinds import KINDS
from sbsdb_cli.write.tables import Layout

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from sbsdb_cli.jobs.reporting import Reporting

ECHO_SECONDS = 1  # timeout(1) sends its signal twice: to the process, and to its group
CLUSTER_WINDOW = 4096  # jobs that a scheduler holds at a time, unless --jobs says


@contextmanager
def _ending_on_signal(stop: threading.Event, report: Report) -> Iterator[None]:
    """The first signal ends a live input as if it had run out. A later one does not wait for that."""
    heard = []

    def hear(number: int, frame: FrameType | None) -> None:
        heard.append((number, time.monotonic()))
        if heard[-1][1] - heard[0][1] > ECHO_SECONDS:
            exit_by_signal(number, frame)
        stop.set()

    usual = {number: signal.signal(number, hear) for number in stop_signals()}
    try:
        yield
    except SbsdbError as error:
        if not heard:
            raise
        report.say(f"error: {error}", is_needed=True)
    except BrokenPipeError:
        if not heard:  # or else the next program has been stopped too
            raise
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if heard:
        raise click.exceptions.Exit(BY_SIGNAL + heard[0][0])


def _do_here(job: Job, is_live: bool, report: Report, page: "Reporting | None") -> None:
    name = shown(job.input.name)
    observer = Observer(report.advance, lambda row: report.rows(name, [row]), report.say, report.warn)
    with _ending_on_signal(observer.stop, report) if is_live else nullcontext(), report.showing("frames"):
        from sbsdb_cli.jobs.performing import perform  # late, so that --help and usage errors need no NumPy

        try:
            summary = perform(page.enlisted(job) if page else job, observer)
        except SbsdbError as error:
            if page:
                page.note(Summary("failed", error=str(error)))
                error.args = (f"{error}; the report is {path}",) if (path := page.commit()) else error.args
            report.data(name, Summary("failed", error=str(error)))
            raise
        if page and (path := page.commit()):
            summary.outputs.insert(0, path)
        report.finished(name, summary)
        report.data(name, summary)


def _do_on_workers(
    plan: Plan, asked: int | None, scheduler: str | None, report: Report, page: "Reporting | None"
) -> None:
    from sbsdb_cli.jobs import batch, executors

    chosen: AbstractContextManager[Executor]
    if scheduler is None:
        count, threads = batch.share_cores(asked, len(plan))
        chosen, most = executors.Workers(count), 2 * count
        jobs = (replace(job, threads=threads) for job in plan)
    else:  # Dask gives a task one of a worker's threads
        chosen, most = executors.cluster(scheduler), asked or CLUSTER_WINDOW
        jobs = (replace(batch.anchored(job), threads=1) for job in plan)
    early: dict[int, tuple[str, batch.Outcome]] = {}  # standard output follows the order of the inputs
    due = 0
    with chosen as executor, report.showing("inputs", len(plan)):
        for place, job, outcome in batch.outcomes(executor, map(page.enlisted, jobs) if page else jobs, most):
            early[place] = job.input.label or job.input.name, outcome
            report.finished(early[place][0], outcome.summary)
            report.advance(len(plan))
            while due in early:
                name, (summary, rows) = early.pop(due)
                report.rows(name, rows)
                report.data(name, summary)
                if page:
                    page.note(summary)
                due += 1
    report.total(page.commit() if page else None)


def _staged_page(plan: Plan, pattern: Job, inputs: list[Input]) -> "AbstractContextManager[Reporting | None]":
    if plan.report is None:
        return nullcontext()
    from sbsdb_cli.jobs.reporting import Reporting

    return Reporting(plan.report, pattern, inputs).staged()


def execute(task: Task, options: dict[str, Any], printed: str = "") -> int:
    """`options` is all that Click has read. `printed` is the kind of table that all inputs share on standard
    output, if any."""
    given = {name: value for name, value in options.items() if value not in (None, False, ())}
    paths = {name: given[kind.key] for name, kind in KINDS.items() if kind.task == task and kind.key in given}
    settings = Settings(**{name: given[name] for name in Settings.declared() if name in given})
    names = [*options["inputs"], *(listed_in(given["inputs_from"]) if "inputs_from" in given else [])]
    if not names:
        raise SettingsError(
            f"{shown(given['inputs_from'])}: lists no input" if "inputs_from" in given else "give an INPUT"
        )
    if options["jobs"] is not None and options["jobs"] < 1:
        raise SettingsError("--jobs must be 1 or more")
    piped = [kind for kind, path in paths.items() if path == STANDARD_STREAM]
    if piped and "json" in given:
        raise SettingsError(f"--json and the {piped[0]} cannot share standard output")
    if piped and not KINDS[piped[0]].table and os.isatty(1):
        raise SettingsError(f"the {piped[0]} would go to the terminal; pipe it to a program such as ffmpeg")
    flags: dict[str, Any] = {
        name: name in given for name in ("overwrite", "allow_damaged", "resume", "append")
    }
    inputs = [joined(inputs_of(names))] if "join" in given else inputs_of(names)
    plan = Plan(pattern := Job(task, Input(""), paths, settings, **flags), inputs)
    scheduler = given.get("scheduler")
    if scheduler is not None and (piped or plan.is_live):
        raise SettingsError("a cluster can neither read a live input nor write to standard output")
    if piped or printed or "json" in given:
        check_standard_output()
    if sys.stdin is None and STANDARD_STREAM in names:
        raise InputError("standard input is closed")
    layout = Layout(
        ".json" * ("json" in given),
        bool(printed) and any(map(is_sequence, inputs)),
        zones=list(dict(settings.zone)),
        calendar=Calendar(stamp_fields("join" in given, bool(settings.clock) or plan.is_live)),
    )
    report = Report("quiet" in given, bool(piped), printed, layout)
    with _staged_page(plan, pattern, inputs) as page:
        if len(plan) == 1 and scheduler is None:
            _do_here(next(iter(plan)), plan.is_live, report, page)
        else:
            _do_on_workers(plan, given.get("jobs"), scheduler, report, page)
    return int(report.counts["failed"] > 0)
