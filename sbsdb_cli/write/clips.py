"""A clip for each event.

The pictures come through the same reader as the analysis, so a clip holds exactly the frames that were
asked for, whatever the keyframes and the clock do.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from sbsdb_cli.core.errors import OutputError, reported_as
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.write.claims import Origin
from sbsdb_cli.write.kinds import CLIP
from sbsdb_cli.write.outputs import Outputs
from sbsdb_cli.write.paths import clip_name
from sbsdb_cli.write.record import Record
from sbsdb_cli.write.target import Target

Dubbing = Callable[[Path, Fraction, Fraction], str | None]  # gives a clip its sound, or the cause of failing
UNUSED = 10**9  # as an index
LISTED = 1000  # names and warnings, so that a live run's memory is bounded


@dataclass
class _Running:
    outputs: Outputs
    first: Frame
    last: Frame


class Clips:
    """A context manager: a clip that is unfinished at its end is removed."""

    def __init__(
        self,
        prefix: str,
        copies: str,
        info: ClipInfo,
        origin: Origin,
        overwrite: bool,
        threads: int,
        appends: bool,
    ) -> None:
        """The clips' paths start with `prefix`, and those of a report's copies with `copies`. Either may be
        empty. Refuses at once if a name that may be needed is taken."""
        self._prefix, self._copies, self._origin = prefix or copies, copies, origin
        self._is_kept, self._info = bool(prefix), replace(info, is_live=False)
        self._overwrite, self._threads, self._running = overwrite, threads, dict[int, _Running]()
        self.names, self.warnings, self.count = list[str](), list[str](), 0
        taken = []
        if prefix:
            with self._outputs(UNUSED if appends else 0):  # the folder can be written to
                taken = list(self._taken())
        self.first_index = max(taken, default=-1) + 1 if appends else 0
        self._earlier = [] if appends else [index for index in taken if self._outputs(index)]

    def _taken(self) -> Iterator[int]:
        folder, start = Path(f"{self._prefix}0").parent, Path(f"{self._prefix}0").name[:-1]
        for file in folder.iterdir():
            digits = file.name.removeprefix(start).removesuffix(".mp4")
            if digits.isdecimal() and file.name == clip_name(start, int(digits) - 1):
                yield int(digits) - 1

    def _outputs(self, index: int) -> Outputs:
        names = {CLIP: clip_name(self._prefix, index)}
        return Outputs(names, self._info, self._origin, self._overwrite, self._threads)

    def __enter__(self) -> "Clips":
        return self

    def __exit__(self, *failure: object) -> None:
        for clip in reversed(self._running.values()):
            clip.outputs.__exit__()

    def show(self, frame: Frame, events: Sequence[int]) -> None:
        """An 8-bit frame, in the clips of these events."""
        for event in events:
            if event not in self._running:
                self._running[event] = _Running(
                    self._outputs(self.first_index + event).__enter__(), frame, frame
                )
            clip = self._running[event]
            clip.outputs.write(replace(frame, time=frame.time - clip.first.time), {CLIP: frame.picture})
            clip.last = frame

    def finish_all_but(self, events: Sequence[int], add_sound: Dubbing, record: Callable[[], Record]) -> None:
        for event in [event for event in self._running if event not in events]:
            clip, name = self._running[event], clip_name(self._prefix, self.first_index + event)
            first, last, staged = clip.first, clip.last, clip.outputs.close()[CLIP]
            with reported_as(OutputError, name):
                cause = add_sound(staged, first.time, last.time + 1 / self._info.rate)
                if self._copies:
                    shutil.copyfile(staged, clip_name(self._copies, event))
            if cause and len(self.warnings) < LISTED:
                shown = name if self._is_kept else f"event {event + 1}"
                self.warnings.append(f"{shown}: it has no sound: {cause}")
            if self._is_kept:
                clip.outputs.commit(
                    replace(record(), first_frame=first.number, frames=last.number - first.number + 1)
                )
                self.names += [name] * (len(self.names) < LISTED)
            self._running.pop(event).outputs.__exit__()
            self.count += 1

    def keep_none(self) -> None:
        """Leave their folder as it is."""
        self._is_kept, self._earlier = False, []

    def remove_stale(self) -> None:
        """An earlier run may have found more events."""
        stale, self._earlier = [index for index in self._earlier if index >= self.count], []
        for index in stale:
            target = Target(Path(clip_name(self._prefix, index)), is_folder=False)
            record = target.earlier_record()  # if it is another input's, --overwrite was given
            if record and record.kind == CLIP:
                target.remove()
