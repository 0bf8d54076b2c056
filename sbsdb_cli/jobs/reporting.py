"""The report that the jobs of a command share."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sbsdb_cli.filenames.names import AND_MORE, Input, counted, is_live, shown
from sbsdb_cli.jobs.job import Job, Summary
from sbsdb_cli.jobs.provenance import settings_of
from sbsdb_cli.write.claims import Origin
from sbsdb_cli.write.report import ReportFolder


class Reporting:
    def __init__(self, name: str, pattern: Job, inputs: Sequence[Input]) -> None:
        """`pattern` has what the jobs have in common."""
        parts = [part for source in inputs for part in source.parts or [source]]
        first, is_stream = shown(parts[0].name), is_live(parts[0].name)
        files = [] if is_stream else [Path(part.name) for part in parts]
        origin = Origin(first + AND_MORE * (len(parts) > 1), files, [], is_stream)
        self._folder, self._settings = ReportFolder(name, origin, pattern.overwrite), settings_of(pattern)
        self._title = first
        if len(parts) > 1:
            common = Path(os.path.commonpath([file.absolute() for file in files]))
            self._title = (
                f"{common.name or common}: {counted(len(parts), 'part' if inputs[0].parts else 'input')}"
            )

    @contextmanager
    def staged(self) -> Iterator["Reporting"]:
        with self._folder:
            yield self

    def enlisted(self, job: Job) -> Job:
        return replace(job, cards=self._folder.next_prefix())

    def note(self, summary: Summary) -> None:
        if summary.error:
            self._folder.add_error(summary.error)

    def commit(self) -> str | None:
        return self._folder.commit(self._title, self._settings)
