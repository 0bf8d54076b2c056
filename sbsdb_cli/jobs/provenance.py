"""What a job's outputs are made from, and whether they have been made already."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.filenames.names import AND_MORE, STANDARD_STREAM, Input, is_live, is_pattern, shown
from sbsdb_cli.jobs.job import Job
from sbsdb_cli.read import files_of
from sbsdb_cli.write.claims import Origin, is_own_result
from sbsdb_cli.write.kinds import CLIP, CLIPS
from sbsdb_cli.write.paths import clip_name, file_suffix
from sbsdb_cli.write.record import Record, state_of
from sbsdb_cli.write.target import Target


def _stored(value: Any, files: list[str]) -> Any:
    if isinstance(value, tuple):
        return [_stored(part, files) for part in value]
    return "never" if value == math.inf else Path(value).name if value in files else value


def settings_of(job: Job) -> dict[str, Any]:
    """As the record holds them. Files go by their names alone; `input_state` vouches for their content."""
    settings = job.settings
    values = {
        one.name: _stored(getattr(settings, one.name), settings.files) for one in settings.in_effect(job.task)
    }
    if "no_stretch" in values:
        values["stretch"] = not values.pop("no_stretch")
    return json.loads(json.dumps(values, default=str))


def _files_in(source: Input) -> list[Path]:
    """A part that is empty is only damaged: a recorder that loses power leaves such files."""
    if not source.parts:
        return files_of(source.name, source.images)
    files = []
    for part in source.parts:
        files += [Path(part.name)] if Path(part.name).is_file() else _files_in(part)
    return files


def _are_whole_folder(images: list[Path]) -> bool:
    with suppress(InputError):
        return files_of(str(images[0].parent)) == images
    return False


class Provenance:
    """Taken before any frame is read, so that an input that grows meanwhile counts as changed."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._is_live = is_live(job.input.name)
        self.input_files = [] if self._is_live else _files_in(job.input)
        self._files = list(self.input_files)
        self._name = shown(job.input.name)
        is_selection = job.input.images or (self._files and is_pattern(self._name))
        if job.input.parts:
            self._name += AND_MORE
        elif is_selection and _are_whole_folder(self._files):  # the same input, however it is spelt
            self._name = str(self._files[0].parent)
        for name in job.settings.files:
            self._files += files_of(name)
        with reported_as(InputError, shown(job.input.name)):
            self.record = Record(settings=settings_of(job), input_state=state_of(self._files))

    def origin(self, stems: list[str]) -> Origin:
        return Origin(self._name, self._files, stems, self._is_live, self._job.input.name == STANDARD_STREAM)

    def _finished(self, kind: str, name: str) -> Record | None:
        target = Target(Path(name), is_folder=not file_suffix(name))
        record = target.earlier_record() if is_own_result(target, self.origin([]), kind) else None
        if (
            record is None
            or record.version != self.record.version
            or (record.settings, record.input_state) != (self.record.settings, self.record.input_state)
            or (record.damaged_input and not self._job.allow_damaged)
        ):
            return None
        if target.is_folder:
            files = sum(
                record.owns(file.name) and file.stat().st_size > 0 for file in target.path.glob("*.png")
            )
            return record if files == record.frames else None
        return record

    def is_done(self) -> bool:
        """Whether every output is whole, and was made from the same files with the same settings."""
        outputs = dict(self._job.outputs)
        prefix = outputs.pop(CLIPS, None)
        records = [self._finished(kind, name) for kind, name in outputs.items()]
        if not all(records):
            return False
        count = records[0].clips if records[0] else None
        return prefix is None or (
            count is not None
            and all(self._finished(CLIP, clip_name(prefix, index)) for index in range(count))
        )
