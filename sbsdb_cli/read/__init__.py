"""Files -> frames."""

import glob
from pathlib import Path

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.core.settings import ReadSettings
from sbsdb_cli.read.images import ImageSource, images_among, is_image
from sbsdb_cli.read.source import Source
from sbsdb_cli.read.video import VideoSource

__all__ = ["Source", "open_source"]


def open_source(name: str, settings: ReadSettings | None = None) -> Source:
    """Open a video, an image, a multi-page TIFF, or a folder or glob of images."""
    settings = settings or ReadSettings()
    path = Path(name)
    with reported_as(InputError, name):
        if path.is_dir():
            return ImageSource(name, images_among(name, path.iterdir()), settings)
        if not path.exists() and glob.escape(name) != name:
            matches = map(Path, glob.iglob(name))  # noqa: PTH207 - Path.glob refuses absolute patterns
            return ImageSource(name, images_among(name, matches), settings)
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{name}: not a regular file or a folder")
        if size == 0:
            raise InputError(f"{name}: the file is empty")
        if is_image(path):
            return ImageSource(name, [path], settings)
        return VideoSource(name, settings)
