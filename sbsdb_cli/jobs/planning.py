"""A job for each input, once it is known that no two of them collide."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from sbsdb_cli.core.errors import InputError, SettingsError, reported_as
from sbsdb_cli.filenames.names import STANDARD_STREAM, URL, Input, is_live, is_pattern, shown
from sbsdb_cli.jobs.inputs import is_sequence
from sbsdb_cli.jobs.job import Job
from sbsdb_cli.settings.clocks import start_time, time_in_name
from sbsdb_cli.write import paths
from sbsdb_cli.write.kinds import CLIPS, KINDS, OBJECTS, REEL, REPORT

PLACEHOLDER = re.compile(r"\{(\w*)\}")
FIELDS = ("stem", "parent")


def _fields_of(source: Input) -> dict[str, str]:
    """Images take their folder's name for a stem, and a stream its host's."""
    name = shown(source.name)
    if url := URL.match(name):
        return dict.fromkeys(FIELDS, re.sub(r"[^\w.-]+", "_", url[2].split("/")[0]).strip(".") or "stream")
    path = os.path.abspath(name)
    if source.images or is_pattern(name):
        path = os.path.dirname(path)
        while is_pattern(path):
            path = os.path.dirname(path)
    folder, stem = os.path.split(path)
    stem = stem if os.path.isdir(path) else os.path.splitext(stem)[0]
    return {"stem": stem, "parent": os.path.basename(folder)}


def _filled(template: str, source: Input, fields: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if fields[match[1]] in ("", ".", ".."):
            raise SettingsError(f"{shown(source.name)}: it has no name to put in place of {match[0]}")
        return fields[match[1]]

    path = PLACEHOLDER.sub(value, template)
    # The template alone decides what is written: "a.mp4.avi" must not turn "out/{stem}" into a video.
    changed = paths.file_suffix(path) != paths.file_suffix(template) or (path == STANDARD_STREAM != template)
    return path + os.sep if changed else path


class Plan:
    """Holds only the inputs; each job is made when it is due."""

    def __init__(self, pattern: Job, inputs: Sequence[Input]) -> None:
        """`pattern` is the job for all, with placeholders in its outputs."""
        self._pattern, self._inputs = pattern, inputs
        self.is_live = is_live(inputs[0].name)
        self.report = pattern.outputs.get(REPORT)  # the one output that all jobs share
        self._check_request()
        self._check_clock()
        if pattern.append:
            self._check_appending()
        if len(inputs) > 1:
            self._check_apart()
        if self.report and len(inputs) == 1:
            self.report = _filled(self.report, inputs[0], _fields_of(inputs[0]))
        paths.check_paths(self._outputs(inputs[0]) | ({REPORT: self.report} if self.report else {}))

    def __len__(self) -> int:
        return len(self._inputs)

    def __iter__(self) -> Iterator[Job]:
        return (
            replace(self._pattern, input=source, outputs=self._outputs(source)) for source in self._inputs
        )

    def _outputs(self, source: Input) -> dict[str, str]:
        fields = _fields_of(source)
        outputs = {
            kind: _filled(path, source, fields)
            for kind, path in self._pattern.outputs.items()
            if kind != REPORT
        }
        if CLIPS in outputs:
            outputs[CLIPS] = paths.clip_prefix(outputs[CLIPS], fields["stem"])
        return outputs

    def _check_request(self) -> None:
        outputs, resume = self._pattern.outputs, self._pattern.resume
        paths.check_paths(outputs)
        for template in outputs.values():
            for match in PLACEHOLDER.finditer(template):
                if match[1] not in FIELDS:
                    raise SettingsError(f"{template}: {match[0]} is neither {{stem}} nor {{parent}}")
        for name in self._pattern.settings.files:
            if not is_pattern(name):
                with reported_as(InputError, name):
                    os.stat(name)
        is_piped = STANDARD_STREAM in outputs.values()
        if is_piped and len(self) > 1:
            raise SettingsError("standard output cannot take the results of several inputs")
        if resume and (is_piped or not outputs.keys() - {CLIPS}):
            raise SettingsError("--resume skips what is on disk already, so it needs an --out for each input")
        if resume and self.is_live:
            raise SettingsError(
                f"{shown(self._inputs[0].name)}: --resume needs an input that can be read twice"
            )
        if resume and self.report:
            raise SettingsError("--report is made anew from all inputs, so it cannot go with --resume")
        if self.report and len(self) > 1 and PLACEHOLDER.search(self.report):
            raise SettingsError(
                f"{self.report}: the report is one page for all inputs, so it takes no placeholder"
            )

    def _check_clock(self) -> None:
        if not (clock := self._pattern.settings.clock):
            return
        if start_time(clock):
            if len(self) > 1:
                raise SettingsError(
                    "one start time cannot serve several inputs; give --join, or --clock a pattern"
                )
        elif self.is_live:
            raise SettingsError(
                "a live input has neither a file's name nor its metadata; give --clock a start time"
            )
        elif "%" in clock:
            for source in self._inputs:
                for part in source.parts or [source]:
                    if not is_sequence(part):
                        time_in_name(clock, part.name)

    def _check_appending(self) -> None:
        outputs = self._pattern.outputs
        if not self.is_live:
            raise SettingsError("--append is for a live input; for files, give them all with --join")
        if self._pattern.overwrite:
            raise SettingsError("give --append or --overwrite, not both")
        if not outputs or STANDARD_STREAM in outputs.values():
            raise SettingsError("--append carries on a file, so name one with --out")
        for kind, name in outputs.items():
            suffix = paths.file_suffix(name)
            if kind != CLIPS and not (
                KINDS[kind].table and (suffix == ".csv" or (suffix == ".json" and kind != OBJECTS))
            ):
                raise SettingsError(
                    f"{name}: --append can carry on only clips, and tables with named columns"
                )

    def _check_apart(self) -> None:
        real_folder = lru_cache(maxsize=1024)(os.path.realpath)

        def real(path: str) -> str:
            folder, name = os.path.split(path.rstrip(os.sep))
            whole = name in ("", ".", "..") or os.path.islink(path.rstrip(os.sep))
            return os.path.realpath(path) if whole else os.path.join(real_folder(folder), name)

        read = {
            real(os.path.dirname(source.name) if source.images else source.name) for source in self._inputs
        }
        owners: dict[str, Input] = {}
        for source in self._inputs:
            for path in self._outputs(source).values():
                place = real(path)
                if place in owners:
                    raise SettingsError(
                        f"{owners[place].name} and {source.name} would both write {path}; "
                        "tell their outputs apart with {stem} and {parent}"
                        + ", or give --join for one recording"
                        * (REEL in self._pattern.outputs)
                    )
                if place in read:
                    raise SettingsError(f"{path}: the output of {source.name} is an input")
                owners[place] = source
        for place in owners:
            inner = place
            while (outer := os.path.dirname(inner)) != inner:
                if outer in owners:
                    raise SettingsError(f"{place}: lies inside the output of {owners[outer].name}")
                inner = outer
