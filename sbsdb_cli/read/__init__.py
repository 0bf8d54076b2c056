"""Files, streams and arrays -> frames."""

import glob
from collections.abc import Sequence
from pathlib import Path
from threading import Event

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.core.names import is_live, is_pattern, without_passwords
from sbsdb_cli.core.settings import ReadSettings
from sbsdb_cli.read.images import ImageSource, images_among, is_image
from sbsdb_cli.read.source import Source
from sbsdb_cli.read.stream import StreamSource
from sbsdb_cli.read.video import VideoSource

__all__ = ["Source", "files_of", "open_source"]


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


def open_source(
    name: str,
    settings: ReadSettings | None = None,
    files: list[Path] | None = None,
    threads: int = 0,
    stop: Event | None = None,
) -> Source:
    """Open a video, a multi-page TIFF, images or a stream.

    `files` are its `files_of`, if they are known. Setting `stop` ends a stream.
    """
    settings = settings or ReadSettings()
    if is_live(name):
        return StreamSource(name, settings, stop or Event())
    files = files or files_of(name)
    with reported_as(InputError, name):
        return (
            ImageSource(name, files, settings) if is_image(files[0]) else VideoSource(name, settings, threads)
        )
