"""The outputs of one run: claimed together, written frame by frame, and put in place together."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from sbsdb_cli.core.errors import OutputError, reported_as
from sbsdb_cli.core.frames import ClipInfo
from sbsdb_cli.filenames.names import STANDARD_STREAM
from sbsdb_cli.write.appending import Earlier, EarlierTable
from sbsdb_cli.write.claims import Origin, check_claim, is_own_result
from sbsdb_cli.write.formats import check_format, open_writer, slowing
from sbsdb_cli.write.kinds import KINDS
from sbsdb_cli.write.paths import file_suffix, partial_name
from sbsdb_cli.write.record import Record
from sbsdb_cli.write.tables import Layout
from sbsdb_cli.write.target import ContinuedTarget, GrowingTarget, Target
from sbsdb_cli.write.writer import Writer


class Output:
    def __init__(self, kind: str, name: str, info: ClipInfo, appends: bool = False) -> None:
        check_format(kind, name, info)
        self.kind, self.name, self.info = kind, name, info
        self.suffix, row = file_suffix(name), KINDS[kind]
        grows = info.is_live and (row.table or row.is_video or not row.suffixes)
        self.target = (ContinuedTarget if appends else GrowingTarget if grows else Target)(
            Path(name), is_folder=not self.suffix
        )

    def partial(self) -> "Output":
        return Output(self.kind, partial_name(self.name, self.target.path), self.info)


class Outputs:
    """A context manager: whatever `commit` has not put in place by its end is removed."""

    def __init__(
        self,
        names: Mapping[str, str],
        info: ClipInfo,
        origin: Origin,
        overwrite: bool,
        threads: int = 0,
        zones: Sequence[str] = (),
        appends: bool = False,
    ) -> None:
        """`names` has a path for each kind, and `zones` the names that a summary has columns for."""
        self._layouts = {
            kind: Layout(file_suffix(name), info.has_files, info.is_live, zones, info.calendar)
            for kind, name in names.items()
        }
        self._info, self._origin, self._overwrite, self._threads = info, origin, overwrite or appends, threads
        self._piped = [kind for kind, name in names.items() if name == STANDARD_STREAM]
        self._outputs = [
            Output(kind, name, info, appends) for kind, name in names.items() if kind not in self._piped
        ]
        self._unrecorded = [output for output in self._outputs if info.is_live and output.target.is_folder]
        self._begun: list[Target] = []
        self._staged: list[tuple[Output, Path]] = []
        self._writers: dict[str, tuple[str, Writer]] = {}  # by kind, with the name for messages
        for kind in self._piped:
            check_format(kind, STANDARD_STREAM, info)
            if origin.reads(os.fstat(1)):
                raise OutputError("standard output is an input; choose another output")
        self.warnings = [warning for name in names.values() for warning in slowing(name, info)]
        for output in self._outputs:
            self._claim(output)
        self._continued = {
            one.kind: EarlierTable(one.kind, one.name, self._layouts[one.kind])
            for one in self._outputs
            if appends
        }
        self.earlier = reduce(
            Earlier.along_with, (table.reach for table in self._continued.values()), Earlier()
        )

    def _claim(self, output: Output) -> None:
        with reported_as(OutputError, output.name):
            output.target.recover()
            check_claim(output.name, output.target, self._origin, output.kind, self._overwrite)

    def _stage(self, output: Output) -> Path:
        self._begun.append(output.target)
        return output.target.stage()

    def _open(self, kind: str, name: str, path: Path | None) -> None:
        layout = self._layouts[kind]
        if table := self._continued.get(kind):
            table.mend()
            layout = table.layout
        self._writers[kind] = name, open_writer(kind, path, self._info, self._threads, layout)

    def __enter__(self) -> "Outputs":
        try:
            for output in self._outputs:
                with reported_as(OutputError, output.name):
                    output.target.rehearse()
            for output in self._outputs:
                with reported_as(OutputError, output.name):
                    self._staged.append((output, self._stage(output)))
                    self._open(output.kind, output.name, self._staged[-1][1])
            for kind in self._piped:
                self._open(kind, "standard output", None)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure: object) -> None:
        for _, writer in self._writers.values():
            with suppress(Exception):  # the error that brought us here is the one to report
                writer.close()
        for target in reversed(self._begun):
            target.clean_up()

    def prepared(self, subject: Any, contents: Mapping[str, Any]) -> Callable[[], None]:
        """Do what any thread may, and return the rest. `contents` has what some kinds' writers take."""
        ready = []
        for kind, (name, writer) in self._writers.items():
            if kind in contents:
                with reported_as(OutputError, name):
                    ready.append((name, writer, writer.prepared(contents[kind])))

        def write() -> None:
            while self._unrecorded:
                self._record_growing(self._unrecorded.pop(), subject.number)
            for name, writer, content in ready:
                with reported_as(OutputError, name):
                    writer.write(subject, content)

        return write

    def _record_growing(self, output: Output, first_frame: int) -> None:
        """Before the first file, so that a later run knows what to replace, however this one ends."""
        with reported_as(OutputError, output.name):
            record = self._record_of(output, Record(first_frame=first_frame, is_growing=True))
            output.target.prepare(output.target.path, record)

    def write(self, subject: Any, contents: Mapping[str, Any]) -> None:
        self.prepared(subject, contents)()

    def close(self) -> dict[str, Path]:
        """End the writing, and tell where each kind's file is until it is committed."""
        while self._writers:
            name, writer = self._writers.popitem()[1]
            with reported_as(OutputError, name):
                writer.close()
        return {output.kind: staged for output, staged in self._staged}

    def commit(self, record: Record, as_partial: bool = False) -> list[str]:
        """Put every output in place, and return their names. None moves until all are whole."""
        self.close()
        ready: list[tuple[Output, Path]] = []
        for output, staged in self._staged:
            with reported_as(OutputError, output.name):
                if as_partial and not self._info.is_live:
                    output = output.partial()
                    self._claim(output)
                    staged = staged.rename(self._stage(output))
                elif staged != output.target.path:
                    self._claim(output)  # something may have appeared there since the run began
                output.target.prepare(staged, self._record_of(output, record))
            ready.append((output, staged))
        for output, staged in ready:
            with reported_as(OutputError, output.name):
                output.target.commit(staged)
                stale = output.partial().target
                if not as_partial and is_own_result(stale, self._origin, output.kind):
                    stale.remove()
        return [output.name for output, _ in ready]

    def _record_of(self, output: Output, common: Record) -> Record:
        first = common.first_frame - 1
        stems = self._origin.stems[first : first + common.frames] if output.target.is_folder else []
        source = self._origin.as_seen_from(output.target)
        return replace(common, input=source, kind=output.kind, stems=list(stems))
