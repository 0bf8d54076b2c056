"""Files, streams and arrays -> frames."""

import glob
from collections.abc import Sequence
from pathlib import Path
from threading import Event

from sbsdb_cli.core.errors import InputError, NoChannelsError, reported_as
from sbsdb_cli.filenames.listing import images_among, is_animated, is_image, is_tiff
from sbsdb_cli.filenames.names import is_live, is_pattern, shown, without_passwords
from sbsdb_cli.read.images import ImageSource
from sbsdb_cli.read.source import Source
from sbsdb_cli.read.video import VideoSource
from sbsdb_cli.settings.options import Settings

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
    settings: Settings | None = None,
    files: list[Path] | None = None,
    threads: int = 0,
    stop: Event | None = None,
) -> Source:
    """Open a video, a multi-page TIFF, images or a stream.

    `files` are its `files_of`, if they are known. Setting `stop` ends a stream.
    """
    # The rarer readers are imported on demand, as their libraries are slow to load.
    settings = settings or Settings()
    files = [] if is_live(name) else files or files_of(name)
    with reported_as(InputError, shown(name)):
        if files and is_tiff(files[0]):
            from sbsdb_cli.read.stacks import tiff_source

            return tiff_source(name, files, settings)
        if settings.channel:
            raise NoChannelsError("--channel is for TIFF stacks")
        if not files:
            from sbsdb_cli.read.stream import StreamSource

            return StreamSource(name, settings, stop or Event())
        if is_image(files[0]) and not (len(files) == 1 and is_animated(files[0])):
            return ImageSource(name, files, settings)
        if files[0].suffix.lower() == ".webp":
            from sbsdb_cli.read.webp import WebpSource

            return WebpSource(name, files[0], settings)
        return VideoSource(str(files[0]) if is_image(files[0]) else name, settings, threads)
