"""Reader -> method -> writers."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any

from sbsdb_cli.core.errors import DamagedInputError, SettingsError
from sbsdb_cli.core.frames import Extent, Frame, Picture, Result
from sbsdb_cli.core.limits import check_memory
from sbsdb_cli.core.separation import Separation
from sbsdb_cli.core.settings import MethodSettings, ReadSettings
from sbsdb_cli.core.threads import read_ahead, usable_cores, workers, write_behind
from sbsdb_cli.methods import make_method
from sbsdb_cli.read import Source, open_source
from sbsdb_cli.read.reference import Reference
from sbsdb_cli.write.claims import Origin
from sbsdb_cli.write.outputs import Output, Outputs, check_paths

OnFrame = Callable[[int | None], None]  # hears of each frame done, with the number expected in all

QUEUE_BYTES = 24_000_000  # evens out keyframes and memory updates, at any frame size
SHORTEST_QUEUE, LONGEST_QUEUE = 2, 16
PICTURES_IN_QUEUES = 4  # for each place: a frame going in, and the frame, mask and others coming out


@dataclass(frozen=True)
class Job:
    input: str
    outputs: Mapping[str, str]  # kind -> path
    reading: ReadSettings = field(default_factory=ReadSettings)
    overwrite: bool = False
    allow_damaged: bool = False
    reference: str | None = None


@dataclass(frozen=True)
class Summary:
    source: Source
    frames: int
    seconds: float
    written: list[str]
    notes: list[str]
    warnings: list[str]


class _Run:
    """A job's input and outputs, from claiming them to putting them in place."""

    def __init__(self, job: Job) -> None:
        self._job, self._began = job, time.perf_counter()
        check_paths(job.outputs)
        self.source = source = open_source(job.input, job.reading)
        self.reference = None if job.reference is None else Reference(job.reference, source)
        origin = Origin(
            source.name, source.files + (self.reference.files if self.reference else []), source.stems
        )
        planned = [Output(kind, name, source.info) for kind, name in job.outputs.items()]
        self.outputs = Outputs(planned, origin, job.overwrite)
        self._damage: DamagedInputError | None = None

    def until_damage(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """End normally at a break, so that the method still gives results for the frames it holds."""
        try:
            yield from frames
        except DamagedInputError as error:
            self._damage = error

    def finish(self, settings: dict[str, Any], frames: int, notes: list[str]) -> Summary:
        job, damage = self._job, self._damage
        if damage and not frames:
            raise damage
        settings = {**settings, **asdict(job.reading), "reference": job.reference}
        refused = bool(damage) and not job.allow_damaged
        written = self.outputs.commit(settings, bool(damage), as_partial=refused)
        if refused:
            raise DamagedInputError(f"{damage}; kept as {', '.join(written)} (--allow-damaged accepts it)")
        warnings = self.source.warnings + ([str(damage)] if damage else [])
        return Summary(self.source, frames, time.perf_counter() - self._began, written, notes, warnings)


def run(job: Job, settings: MethodSettings, on_frame: OnFrame = lambda expected: None) -> Summary:
    """Write a result for every frame."""
    this = _Run(job)
    source, outputs, expected = this.source, this.outputs, this.source.expected_count
    depth = min(max(QUEUE_BYTES // source.info.first.nbytes, SHORTEST_QUEUE), LONGEST_QUEUE)

    def write(found: Separation) -> None:
        draw = {
            "mask": lambda: Picture((found.mask(),)),
            "background": found.background,
            "difference": found.difference,
        }
        outputs.write(Result(found.frame, {kind: draw[kind]() for kind in job.outputs}))
        on_frame(expected)

    with outputs, workers("method", usable_cores()) as pool:
        method = make_method(settings, source.info.first, Extent(source.info.first.luma.size), pool)
        check_memory(
            source.name, method.memory_needed + PICTURES_IN_QUEUES * depth * source.info.first.nbytes
        )
        if this.reference and not method.sampling:
            raise SettingsError("--reference needs --window all: a sliding window keeps no background")
        with read_ahead(source.frames(), depth) as frames:
            if method.sampling:
                with read_ahead(source.sample(method.sampling), LONGEST_QUEUE) as samples:
                    method.prime(
                        samples, this.reference.sample(method.sampling.count) if this.reference else None
                    )
            write_behind(method.process(this.until_damage(frames)), write, depth)
        return this.finish({"method": settings.method, **asdict(settings)}, outputs.count, method.notes)


def make_plate(job: Job, on_frame: OnFrame = lambda expected: None) -> Summary:
    """Write one picture of the empty scene."""
    this = _Run(job)
    from sbsdb_cli.methods.clean_plate import clean_plate
    from sbsdb_cli.methods.sampling import describe, whole_clip

    source = this.source
    sampling = whole_clip(source.info.first)
    check_memory(source.name, (sampling.count + PICTURES_IN_QUEUES) * source.info.first.nbytes)
    with this.outputs:
        samples = []
        for frame in source.sample(sampling):
            samples.append(frame)
            on_frame(min(sampling.count, source.expected_count or sampling.count))
        with closing(source.frames(samples[-1].number)) as ending:  # damage shows at the end of a clip
            last = max((frame.number for frame in this.until_damage(ending)), default=samples[-1].number)
        this.outputs.write(
            Result(
                samples[0],
                {
                    "plate": clean_plate(
                        [frame.picture for frame in samples], Extent(source.info.first.luma.size)
                    )
                },
            )
        )
        return this.finish({}, last - samples[0].number + 1, [describe([frame.number for frame in samples])])
