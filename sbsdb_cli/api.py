"""The Python API. It raises `SbsdbError`, and never prints or exits."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, TypedDict, Unpack

from numpy.typing import ArrayLike

from sbsdb_cli.analysis.activity import events_in
from sbsdb_cli.analysis.events import Event
from sbsdb_cli.analysis.result import Result, array_of
from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.options import settings_from
from sbsdb_cli.core.settings import Basis, Polarity
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read import open_source
from sbsdb_cli.read.arrays import array_source

PathName = str | os.PathLike[str]
Clip = PathName | Iterable[ArrayLike]
OneRegion = PathName | Sequence[float] | Sequence[Sequence[float]] | Array

log = logging.getLogger("sbsdb")
log.addHandler(logging.NullHandler())


class InputOptions(TypedDict, total=False):
    start: int | float | str  # a frame number, seconds, or "1:30"
    end: int | float | str
    fps: float | Fraction | str
    timeout: float
    channel: int
    insecure: bool
    roi: OneRegion | Sequence[OneRegion]
    exclude: OneRegion | Sequence[OneRegion]


class Options(InputOptions, total=False):
    """The command line's options, with the same defaults."""

    method: Literal["diffusion", "paper", "eigen"]
    window: int | Literal["all"]
    min_area: int
    max_area: int
    reference: PathName
    freeze: bool
    sensitivity: float
    absorb_after: float | Literal["never"]
    priming: float
    blocks: tuple[int, int] | str
    overlap: int
    epsilon: float | Literal["auto"]
    basis: Basis
    no_stretch: bool
    polarity: Polarity
    mu: float | Literal["auto"]
    rank: int | Literal["auto"]


class EventOptions(Options, total=False):
    merge: float
    min_duration: float


@contextmanager
def _analysis(clip: Clip, threads: int | None, options: Mapping[str, Any], kind: Any) -> Iterator[Analysis]:
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise SettingsError(f"threads must be 1 or more, not {threads!r}")
    settings, threads = settings_from(options, kind.__optional_keys__), int(threads or 0)
    if isinstance(clip, str | os.PathLike):
        source = open_source(os.fspath(clip), settings.reading, threads=threads)
    else:
        source = array_source(clip, settings.reading)
    with closing(source):
        analysis = Analysis(source, settings, threads)
        yield analysis
    for warning in source.warnings:
        log.warning(warning)
    if analysis.damage:
        raise analysis.damage


def _begun(items: Generator[Any, None, None]) -> Any:
    """Runs a generator to its first, empty `yield`, so that a wrong request fails at the call."""
    next(items)
    return items


def separate(
    clip: Clip, *, threads: int | None = None, **options: Unpack[Options]
) -> Generator[Result, None, None]:
    """A result for each frame of a file, a stream or an iterable of grey or RGB arrays.

    >>> import numpy as np
    >>> frames = np.full((30, 60, 200), 100, np.uint8)
    >>> for index, frame in enumerate(frames):
    ...     frame[20:40, 6 * index : 6 * index + 20] = 220
    >>> result = list(separate(frames, fps=10))[5]
    >>> result.number, result.time, result.objects
    (6, 0.5, [Blob(x=39.5, y=29.5, left=30, top=20, width=20, height=20, area=400)])
    """

    def results() -> Generator[Result | None, None, None]:
        with ExitStack() as stack:
            analysis = stack.enter_context(_analysis(clip, threads, options, Options))
            running = stack.enter_context(analysis.running(lambda result: result.mask))
            yield None
            yield from running

    return _begun(results())


def find_events(
    clip: Clip, *, threads: int | None = None, **options: Unpack[EventOptions]
) -> Generator[Event, None, None]:
    """The spans in which something moved, each as soon as it is over."""

    def events() -> Generator[Event | None, None, None]:
        with ExitStack() as stack:
            analysis = stack.enter_context(_analysis(clip, threads, options, EventOptions))
            running = stack.enter_context(analysis.running(lambda result: result.table))
            yield None
            yield from events_in(running, analysis.settings.events, analysis.source.info)

    return _begun(events())


def clean_plate(clip: Clip, *, threads: int | None = None, **options: Unpack[InputOptions]) -> Array:
    """One picture of the empty scene."""
    with _analysis(clip, threads, options, InputOptions) as analysis:
        return array_of(analysis.plate().picture)
