"""A clip for each event.

The pictures come through the same reader as the analysis, so a clip holds exactly the frames that were
asked for, whatever the keyframes and the clock do. ffmpeg adds the sound.
"""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from sbsdb_cli.analysis.overlay import Display
from sbsdb_cli.core.errors import OutputError
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.write.claims import Origin
from sbsdb_cli.write.kinds import CLIP
from sbsdb_cli.write.outputs import Outputs
from sbsdb_cli.write.paths import clip_name
from sbsdb_cli.write.record import Record
from sbsdb_cli.write.target import Target

SOUND_CODING = ("-c:a", "aac", "-b:a", "160k", "-ar", "48000")


class Sound(NamedTuple):
    file: Path
    lead: Fraction  # seconds from the file's start to its first frame


def _add_sound(video: Path, sound: Sound, start: Fraction, end: Fraction) -> str | None:
    """If that fails, the video stays as it is, and the cause is returned."""
    import imageio_ffmpeg

    joined = video.with_stem("joined")
    span = ["-ss", f"{float(sound.lead + start):.6f}", "-t", f"{float(end - start):.6f}"]
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", "-i", f"file:{video}"]
    command += [*span, "-protocol_whitelist", "file", "-i", f"file:{sound.file.absolute()}"]
    command += ["-map", "0:v", "-map", "1:a:0", "-c:v", "copy", *SOUND_CODING]
    command += ["-movflags", "+faststart", f"file:{joined}"]
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if finished.returncode:
        return next(iter(finished.stderr.splitlines()), f"exit status {finished.returncode}")
    joined.replace(video)
    return None


class Clips:
    def __init__(self, prefix: str, info: ClipInfo, origin: Origin, overwrite: bool, threads: int) -> None:
        """Refuses at once if a name that may be needed is taken."""
        self._prefix, self._info, self._origin = prefix, info, origin
        self._overwrite, self._threads = overwrite, threads
        self.warnings: list[str] = []
        with self._outputs(0):  # the folder can be written to
            self._earlier = [index for index in self._taken() if self._outputs(index)]

    def _taken(self) -> Iterator[int]:
        folder, start = Path(f"{self._prefix}0").parent, Path(f"{self._prefix}0").name[:-1]
        for file in folder.iterdir():
            digits = file.name.removeprefix(start).removesuffix(".mp4")
            if digits.isdecimal() and file.name == clip_name(start, int(digits) - 1):
                yield int(digits) - 1

    def _outputs(self, index: int) -> Outputs:
        names = {CLIP: clip_name(self._prefix, index)}
        return Outputs(names, self._info, self._origin, self._overwrite, self._threads)

    def write(
        self, spans: Sequence[range], frames: Iterator[Frame], sound: Sound | None, record: Record
    ) -> list[str]:
        """`frames` are those with the numbers in `spans`, which ascend and may overlap."""
        display = Display(self._info.first)
        names: list[str] = []
        waiting = list(enumerate(spans))[::-1]
        running: list[tuple[range, Outputs, Fraction]] = []
        with ExitStack() as stack:
            for frame in frames:
                while waiting and waiting[-1][1].start <= frame.number:
                    index, span = waiting.pop()
                    running.append((span, stack.enter_context(self._outputs(index)), frame.time))
                picture = frame.picture if frame.picture.luma.itemsize == 1 else display.of(frame.picture)
                for _, clip, start in running:
                    clip.write(replace(frame, time=frame.time - start), {CLIP: picture})
                while running and running[0][0].stop - 1 <= frame.number:
                    span, clip, start = running.pop(0)
                    staged = clip.close()[CLIP]
                    if sound and (
                        cause := _add_sound(staged, sound, start, frame.time + 1 / self._info.rate)
                    ):
                        name = clip_name(self._prefix, len(names))
                        self.warnings.append(f"{name}: it has no sound, as ffmpeg failed on that: {cause}")
                    names += clip.commit(replace(record, first_frame=span.start, frames=len(span)))
        if len(names) < len(spans):
            raise OutputError(f"{clip_name(self._prefix, len(names))}: its frames could not be read again")
        self._remove_from(len(names))
        return names

    def _remove_from(self, count: int) -> None:
        """An earlier run may have found more events."""
        for index in set(self._earlier).difference(range(count)):
            target = Target(Path(clip_name(self._prefix, index)), is_folder=False)
            record = target.earlier_record()  # if it is another input's, --overwrite was given
            if record and record.kind == CLIP:
                target.remove()
