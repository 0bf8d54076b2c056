"""Reader -> method -> results: the one path that frames take, with its threads, queues and priming."""

import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace

from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.errors import DamagedInputError, InputError, TooLargeError
from sbsdb_cli.core.frames import Extent, Frame
from sbsdb_cli.methods import METHODS, Method
from sbsdb_cli.methods.confinement import Confinement, Uncropped
from sbsdb_cli.methods.sampling import describe, whole_clip
from sbsdb_cli.read import Source
from sbsdb_cli.read.reference import Reference
from sbsdb_cli.read.regions import places_of, watched_pixels
from sbsdb_cli.read.source import Frames, RereadableSource
from sbsdb_cli.runtime.limits import check_memory, usable_cores
from sbsdb_cli.runtime.threads import Queue, prepared_ahead, read_ahead, workers, write_behind
from sbsdb_cli.settings.options import Settings

OnFrame = Callable[[int | None], None]  # hears of each frame done, with the number expected in all

QUEUE_BYTES = 24_000_000  # evens out keyframes and memory updates, at any frame size
SHORTEST_QUEUE, LONGEST_QUEUE = 2, 48  # frames
BATCH_BYTES, LARGEST_BATCH = 2_000_000, 12  # of the frames that one thread hands another at a time
PICTURES_IN_QUEUES = 4  # for each place: a frame going in, and the frame, mask and others coming out


class Analysis:
    """One pass over a source. With one thread, all work is done on the caller's."""

    def __init__(
        self, source: Source, settings: Settings, threads: int = 0, on_frame: OnFrame = lambda expected: None
    ) -> None:
        self.source, self.settings, self._on_frame = source, settings, on_frame
        self.threads = threads or usable_cores()
        first = source.info.first
        self._sampling = METHODS[settings.method].sampling(settings, first, source.info.is_live)
        self._opening: Future[list[Frame]] | None = None
        self._reference = None if settings.reference is None else Reference(settings.reference, source)
        self.watched = watched_pixels(settings, first.luma.shape, source.name)
        self.places = places_of(settings, first.luma.shape, source.name)
        self._confinement = None if self.watched is None else Confinement(self.watched)
        self._extent = self._confinement.extent if self._confinement else Extent(first.luma.size)
        batch = 1 if source.info.is_live else min(max(BATCH_BYTES // first.nbytes, 1), LARGEST_BATCH)
        places = min(max(QUEUE_BYTES // first.nbytes, SHORTEST_QUEUE), LONGEST_QUEUE)
        self._queue = (
            Queue(max(places // batch, SHORTEST_QUEUE + (batch > 1)), batch) if self.threads > 1 else Queue(0)
        )
        self.first_number = self.count = 0
        self.damage: DamagedInputError | None = None
        self.notes: list[str] = []
        self.warnings: list[str] = []

    @contextmanager
    def head_start(self) -> Iterator[None]:
        """Begin to decode the samples of the opening now, if the method wants any."""
        source, sampling = self.source, self._sampling
        with workers("read") as reader:
            if sampling and sampling.opening is not None and self.threads > 1 and not source.info.is_live:
                self._opening = reader.submit(lambda: list(source.sample(sampling)))
            yield

    def _confined(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return self._confinement.frames(frames) if self._confinement else frames

    def _prepared(self, frames: Frames, method: Method) -> Frames:
        with closing(frames):
            for frame in self._confined(frames):
                method.prepare(frame)
                yield frame

    def _until_damage(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """End normally at a break, so that the method still gives results for the frames it holds."""
        frame = None
        try:
            for frame in frames:
                yield frame
        except DamagedInputError as error:
            if frame is None:
                raise
            self.damage = error

    def _make_method(self, pool: Executor) -> Method:
        source, first = self.source, self.source.info.first
        seen = self._confinement.cropped(first) if self._confinement else first
        method = METHODS[self.settings.method].make(self.settings, seen, self._extent, pool)
        check_memory(
            source.name, method.memory_needed + PICTURES_IN_QUEUES * math.prod(self._queue) * first.nbytes
        )
        if self._sampling:
            source.check_sampling(self._sampling)
        return method

    @contextmanager
    def running(self, draw: Callable[[Result], object] | None = None) -> Iterator[Iterator[Result]]:
        """Refuses on entry what cannot be done; the work begins with the first result.

        `draw` computes what will be read of each result, ahead of time and on other threads.
        """
        with (
            workers("method", self.threads if self._queue.places else 0) as pool,
            closing(self._results(self._make_method(pool))) as results,
        ):
            if draw is None or not self._queue.places or self.source.info.is_live:  # looking ahead is a delay
                yield results
            else:
                yield prepared_ahead(pool, draw, results, self._queue)

    def _results(self, method: Method) -> Generator[Result, None, None]:
        source, confinement, sampling = self.source, self._confinement, self._sampling
        queue, opening = self._queue if source.may_read_ahead else Queue(0), None
        if sampling and sampling.opening is not None:  # first, as the source may keep those frames
            opening = self._opening.result() if self._opening else list(source.sample(sampling))
        expected, self._opening = source.expected_count, None
        with read_ahead(self._prepared(source.frames(), method), queue) as frames:
            if sampling:
                with (
                    nullcontext(iter(opening))
                    if opening
                    else read_ahead(source.sample(sampling), queue) as samples
                ):
                    reference = self._reference.sample(sampling.count) if self._reference else None
                    method.prime(self._confined(samples), reference and self._confined(reference))
            del opening
            for found in method.process(self._until_damage(frames)):
                self.first_number = self.first_number or found.frame.number
                self.count += 1
                self._on_frame(expected)
                yield Result(Uncropped(found, confinement) if confinement else found, self.settings)
        self.notes, self.warnings = method.notes, [f"{source.name}: {warning}" for warning in method.warnings]

    def write_each(self, results: Iterator[Result], prepare: Callable[[Result], Callable[[], None]]) -> None:
        """Prepare the results on other threads, and there call what that returns, in order."""
        write_behind(results, prepare, self._queue, self.threads)

    def rereading(self, numbers: list[int]) -> AbstractContextManager[Iterator[Frame]]:
        assert isinstance(self.source, RereadableSource)
        return read_ahead(self.source.pick(numbers), self._queue)

    def plate(self) -> Frame:
        """One picture of the empty scene. Ignored pixels are the first frame's, unless it is a panorama."""
        from sbsdb_cli.methods.diffusion.clean_plate import clean_plate, panorama

        source = self.source
        sampling = whole_clip(source.info.first)
        check_memory(source.name, (sampling.count + PICTURES_IN_QUEUES) * source.info.first.nbytes)
        source.check_sampling(sampling)
        samples = []
        for frame in self._confined(source.sample(sampling)):
            samples.append(frame)
            self._on_frame(min(sampling.count, source.expected_count or sampling.count))
        with closing(source.frames(samples[-1].number)) as ending:  # damage shows at the end of a clip
            last = max(frame.number for frame in self._until_damage(ending))
        self.first_number, self.count = samples[0].number, last - samples[0].number + 1
        with closing(source.frames()) as frames:
            watched = self._confined(self._until_damage(frames))
            try:
                found = panorama(samples, watched, self._extent, self.settings.camera, sampling.count)
            except TooLargeError as error:
                raise InputError(f"{source.name}: {error}; choose a part with --start and --end") from None
        if found:
            picture, numbers = found
            height, width = picture.luma.shape
            self.notes = [f"a panorama of {width}x{height}, from frames {numbers[0]} to {numbers[-1]}"]
            return replace(samples[0], picture=picture, whole=None)
        self.notes = [describe([frame.number for frame in samples])]
        plate = clean_plate([frame.picture for frame in samples], self._extent)
        if self._confinement and (whole := samples[0].whole):
            plate = self._confinement.pasted(plate, [plane.copy() for plane in whole.picture.planes])
        return replace(samples[0], picture=plate, whole=None)
