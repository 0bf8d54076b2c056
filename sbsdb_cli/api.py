"""The Python API. It raises `SbsdbError`, and never prints or exits."""

import logging
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any, ParamSpec, Protocol, TypeVar

from numpy.typing import ArrayLike

from sbsdb_cli.analysis.activity import events_in
from sbsdb_cli.analysis.events import Event
from sbsdb_cli.analysis.result import Result, array_of
from sbsdb_cli.analysis.survey import Survey
from sbsdb_cli.analysis.tracks import Track
from sbsdb_cli.core.errors import SbsdbError
from sbsdb_cli.core.frames import Array
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read import open_source
from sbsdb_cli.read.arrays import array_source
from sbsdb_cli.settings.declaring import OptionSet
from sbsdb_cli.settings.options import (
    EventOptions,
    InputOptions,
    PathName,
    RunOptions,
    Settings,
    TrackOptions,
)

Clip = PathName | Iterable[ArrayLike]
Keywords = ParamSpec("Keywords")
Answer = TypeVar("Answer", covariant=True)

log = logging.getLogger("sbsdb")
log.addHandler(logging.NullHandler())


class _OfAClip(Protocol[Keywords, Answer]):
    def __call__(self, clip: Clip, *_: Keywords.args, **options: Keywords.kwargs) -> Answer: ...


def _taking(
    options: Callable[Keywords, OptionSet],
) -> Callable[[Callable[..., Answer]], _OfAClip[Keywords, Answer]]:
    """Tells type checkers that a function's keyword arguments are these options."""
    return lambda function: function


def _with_keywords(message: str) -> str:
    """A message that names flags, as a caller of the API would write them."""
    names = {option.flag: name for name, option in Settings.declared().items()}
    return re.sub(r"(?<![^\s(])--[a-z-]+(?![\w./])", lambda flag: names.get(flag[0], flag[0]), message)


def _warn(warning: str) -> None:
    log.warning(_with_keywords(warning))


@contextmanager
def naming_keywords() -> Iterator[None]:
    try:
        yield
    except SbsdbError as error:
        error.args = (_with_keywords(str(error)),)
        raise


@contextmanager
def _analysis(clip: Clip, options: Mapping[str, Any], allowed: type[OptionSet]) -> Iterator[Analysis]:
    with naming_keywords():
        allowed.check_names(options)
        settings = Settings(**options)
        if isinstance(clip, str | os.PathLike):
            source = open_source(os.fspath(clip), settings, threads=settings.threads or 0, warn=_warn)
        else:
            source = array_source(clip, settings)
        with closing(source):
            yield (analysis := Analysis(source, settings, settings.threads or 0))
    for warning in source.warnings + analysis.warnings:
        _warn(warning)
    if analysis.damage:
        raise analysis.damage


def _begun(items: Generator[Any, None, None]) -> Any:
    """Runs a generator to its first, empty `yield`, so that a wrong request fails at the call."""
    next(items)
    return items


@_taking(RunOptions)
def separate(clip: Clip, **options: Any) -> Generator[Result, None, None]:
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
            analysis = stack.enter_context(_analysis(clip, options, RunOptions))
            running = stack.enter_context(analysis.running(lambda result: result.mask))
            yield None
            yield from running

    return _begun(results())


@_taking(EventOptions)
def find_events(clip: Clip, **options: Any) -> Generator[Event, None, None]:
    """The spans in which something moved, each as soon as it is over."""

    def events() -> Generator[Event | None, None, None]:
        with ExitStack() as stack:
            analysis = stack.enter_context(_analysis(clip, options, EventOptions))
            running = stack.enter_context(analysis.running(lambda result: result.table))
            yield None
            yield from events_in(running, analysis.settings, analysis.source.info)

    return _begun(events())


@_taking(TrackOptions)
def find_tracks(clip: Clip, **options: Any) -> Generator[Track, None, None]:
    """Each object's track, with its path, its crossings and its figures, in the order of their numbers."""

    def tracks() -> Generator[Track | None, None, None]:
        with ExitStack() as stack:
            analysis = stack.enter_context(_analysis(clip, options, TrackOptions))
            running = stack.enter_context(analysis.running(lambda result: result.blobs))
            survey = Survey(analysis.settings, analysis.source.info, analysis.places, keeps_paths=True)
            yield None
            yield from (track for result in running for entry in survey.add(result) for track in entry.ended)
            yield from (track for entry in survey.finish() for track in entry.ended)

    return _begun(tracks())


@_taking(InputOptions)
def clean_plate(clip: Clip, **options: Any) -> Array:
    """One picture of the empty scene."""
    with _analysis(clip, options, InputOptions) as analysis:
        return array_of(analysis.plate().picture)
