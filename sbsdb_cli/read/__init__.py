"""Files, streams and arrays -> frames."""

import glob
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from threading import Event

from sbsdb_cli.core.calendar import Calendar, stamp_fields
from sbsdb_cli.core.errors import InputError, NoChannelsError, reported_as
from sbsdb_cli.filenames.listing import images_among, is_animated, is_image, is_tiff
from sbsdb_cli.filenames.names import Input, is_live, is_pattern, shown, without_passwords
from sbsdb_cli.read.dating import date_of
from sbsdb_cli.read.images import ImageSource
from sbsdb_cli.read.source import RereadableSource, Source
from sbsdb_cli.read.video import VideoSource
from sbsdb_cli.settings.options import Settings

__all__ = ["Source", "files_of", "open_joined", "open_source"]


def files_of(name: str, images: Sequence[str] = ()) -> list[Path]:
    """The files that make up an input, in order. `images` are a sequence that was given file by file."""
    path = Path(name)
    if not name:
        raise InputError("an input's name is empty")
    with reported_as(InputError, without_passwords(name)):
        if images:
            return images_among(name, map(Path, images))
        if path.is_dir():
            return images_among(name, path.iterdir())
        if is_pattern(name):
            return images_among(name, map(Path, glob.iglob(name)))  # noqa: PTH207 - Path.glob refuses absolute patterns
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{name}: not a regular file or a folder")
        if size == 0:
            raise InputError(f"{name}: the file is empty")
        return [path]


def _open_file(
    name: str, settings: Settings, files: list[Path], threads: int, at_once: bool = False
) -> RereadableSource:
    # The rarer readers are imported on demand, as their libraries are slow to load.
    if is_tiff(files[0]):
        from sbsdb_cli.read.stacks import tiff_source

        return tiff_source(name, files, settings)
    if settings.channel:
        raise NoChannelsError("--channel is for TIFF stacks")
    if is_image(files[0]) and not (len(files) == 1 and is_animated(files[0])):
        return ImageSource(name, files, settings)
    if files[0].suffix.lower() == ".webp":
        from sbsdb_cli.read.webp import WebpSource

        return WebpSource(name, files[0], settings)
    return VideoSource(str(files[0]) if is_image(files[0]) else name, settings, threads, at_once)


def _open_dated(
    name: str, settings: Settings, files: list[Path], threads: int, at_once: bool = False
) -> RereadableSource:
    with reported_as(InputError, name), ExitStack() as stack:
        source = stack.enter_context(closing(_open_file(name, settings, files, threads, at_once)))
        if settings.clock and not source.info.calendar.fields:
            source.info = replace(source.info, calendar=Calendar(stamp_fields(False, True)))
            tags = source.tags if isinstance(source, VideoSource) else None
            source.info.calendar.add(0.0, None, date_of(files[0], settings.clock, tags))
        stack.pop_all()
    return source


def open_joined(parts: Sequence[Input], settings: Settings, files: list[Path], threads: int = 0) -> Source:
    """`files` are those of all the parts."""
    from sbsdb_cli.read.joined import JoinedSource

    def open_part(part: Input, own: Settings, at_once: bool) -> RereadableSource:
        return _open_dated(part.name, own, files_of(part.name, part.images), threads, at_once)

    return JoinedSource(parts, files, settings, open_part)


def open_source(
    name: str,
    settings: Settings | None = None,
    files: list[Path] | None = None,
    threads: int = 0,
    stop: Event | None = None,
    warn: Callable[[str], None] = lambda warning: None,
) -> Source:
    """Open a video, a multi-page TIFF, images or a stream.

    `files` are its `files_of`, if they are known. Setting `stop` ends a stream, and `warn` hears at once of
    a camera's troubles.
    """
    settings = settings or Settings()
    if not is_live(name):
        return _open_dated(name, settings, files or files_of(name), threads)
    with reported_as(InputError, shown(name)):
        if settings.channel:
            raise NoChannelsError("--channel is for TIFF stacks")
        from sbsdb_cli.read.stream import StreamSource

        return StreamSource(name, settings, stop or Event(), warn)
