"""Reader -> method -> results: the one path that frames take, for every command and for the Python API."""

import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.errors import DamagedInputError, SettingsError
from sbsdb_cli.core.frames import Extent, Frame
from sbsdb_cli.core.limits import check_memory, usable_cores
from sbsdb_cli.core.settings import LIVE_PRIMING, DiffusionSettings, Settings
from sbsdb_cli.core.threads import Queue, mapped, read_ahead, workers
from sbsdb_cli.methods import Method, make_method
from sbsdb_cli.methods.confinement import Confinement, Uncropped
from sbsdb_cli.methods.sampling import describe, whole_clip
from sbsdb_cli.read import Source
from sbsdb_cli.read.reference import Reference
from sbsdb_cli.read.regions import watched_pixels

OnFrame = Callable[[int | None], None]  # hears of each frame done, with the number expected in all

QUEUE_BYTES = 24_000_000  # evens out keyframes and memory updates, at any frame size
SHORTEST_QUEUE, LONGEST_QUEUE = 2, 96
LOT_BYTES, LARGEST_LOT = 2_000_000, 16
PICTURES_IN_QUEUES = 4  # for each place: a frame going in, and the frame, mask and others coming out


class Analysis:
    """One pass over a source. With one thread, all work is done on the caller's."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        threads: int = 0,
        on_frame: OnFrame = lambda expected: None,
        opening: Future[list[Frame]] | None = None,
    ) -> None:
        """`opening` is the default method's sample, if that is being read already."""
        self.source, self.settings, self._on_frame, self._opening = source, settings, on_frame, opening
        self.threads = threads or usable_cores()
        first = source.info.first
        self._reference = None if settings.reference is None else Reference(settings.reference, source)
        self.watched = watched_pixels(settings.selection, first.luma.shape, source.name)
        self._confinement = None if self.watched is None else Confinement(self.watched)
        self._extent = self._confinement.extent if self._confinement else Extent(first.luma.size)
        lot = 1 if source.info.is_live else min(max(LOT_BYTES // first.nbytes, 1), LARGEST_LOT)
        places = min(max(QUEUE_BYTES // first.nbytes, SHORTEST_QUEUE), LONGEST_QUEUE)
        self.queue = (
            Queue(max(places // lot, SHORTEST_QUEUE + (lot > 1)), lot) if self.threads > 1 else Queue(0)
        )
        self.first_number = self.count = 0
        self.damage: DamagedInputError | None = None
        self.notes: list[str] = []

    def _confined(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return self._confinement.frames(frames) if self._confinement else frames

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
        source, settings = self.source, self.settings.method
        first = source.info.first
        if source.info.is_live and isinstance(settings, DiffusionSettings) and settings.priming is None:
            settings = replace(settings, priming=LIVE_PRIMING)
        seen = self._confinement.cropped(first) if self._confinement else first
        method = make_method(settings, seen, self._extent, pool)
        check_memory(
            source.name, method.memory_needed + PICTURES_IN_QUEUES * math.prod(self.queue) * first.nbytes
        )
        if self._reference and not method.sampling:
            raise SettingsError("--reference needs --window all: a sliding window keeps no background")
        if method.sampling:
            source.check_sampling(method.sampling)
        self.notes = method.notes
        return method

    @contextmanager
    def running(self, draw: Callable[[Result], object] | None = None) -> Iterator[Iterator[Result]]:
        """Refuses on entry what cannot be done; the work begins with the first result.

        `draw` computes what will be read of each result, ahead of time and on other threads.
        """
        with (
            workers("method", self.threads if self.queue.places else 0) as pool,
            closing(self._results(self._make_method(pool))) as results,
        ):
            if draw is None or not self.queue.places or self.source.info.is_live:  # looking ahead is a delay
                yield results
            else:
                yield mapped(pool, lambda result: (draw(result), result)[1], results, math.prod(self.queue))

    def _results(self, method: Method) -> Generator[Result, None, None]:
        source, confinement, sampling = self.source, self._confinement, method.sampling
        queue, opening = self.queue if source.may_read_ahead else Queue(0), None
        if sampling and sampling.opening is not None:  # first, as the source may keep those frames
            opening = self._opening.result() if self._opening else list(source.sample(sampling))
        expected, self._opening = source.expected_count, None
        with read_ahead(source.frames(), queue) as frames:
            if sampling:
                with (
                    nullcontext(iter(opening))
                    if opening
                    else read_ahead(source.sample(sampling), queue) as samples
                ):
                    reference = self._reference.sample(sampling.count) if self._reference else None
                    method.prime(self._confined(samples), reference and self._confined(reference))
            del opening
            for found in method.process(self._confined(self._until_damage(frames))):
                self.first_number = self.first_number or found.frame.number
                self.count += 1
                self._on_frame(expected)
                yield Result(Uncropped(found, confinement) if confinement else found, self.settings.selection)

    def plate(self) -> Frame:
        """One picture of the empty scene. Ignored pixels are the first frame's."""
        from sbsdb_cli.methods.clean_plate import clean_plate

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
        self.notes = [describe([frame.number for frame in samples])]
        plate = clean_plate([frame.picture for frame in samples], self._extent)
        if self._confinement and (whole := samples[0].whole):
            plate = self._confinement.pasted(plate, [plane.copy() for plane in whole.picture.planes])
        return replace(samples[0], picture=plate, whole=None)
