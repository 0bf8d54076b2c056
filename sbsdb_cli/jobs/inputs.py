"""The inputs as they were typed or listed -> one for each job."""

import codecs
import glob
import os
import string
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sbsdb_cli.core.errors import SettingsError, reported_as
from sbsdb_cli.core.names import (
    STANDARD_STREAM,
    URL_IN_TEXT,
    Input,
    is_live,
    is_pattern,
    shown,
    without_passwords,
)
from sbsdb_cli.core.suffixes import IMAGE_SUFFIXES, TIFF_SUFFIXES


def listed_in(listing: str) -> list[str]:
    """A name on each line that is not blank."""
    with reported_as(SettingsError, shown(listing)):
        content = sys.stdin.buffer.read() if listing == STANDARD_STREAM else Path(listing).read_bytes()
    if b"\0" in content:
        raise SettingsError(f"{shown(listing)}: expected UTF-8 text with one input on each line")
    lines = map(os.fsdecode, content.removeprefix(codecs.BOM_UTF8).splitlines())
    # Spaces around a name are an accident, unless a file really has them.
    return [
        line if line == line.strip() or Path(line).exists() else line.strip()
        for line in lines
        if line.strip()
    ]


def _is_frame(name: str) -> bool:
    """Whether it names a picture, and not a clip."""
    suffix = os.path.splitext(name)[1].lower()
    if suffix not in IMAGE_SUFFIXES or is_pattern(name) or is_live(name) or os.path.isdir(name):
        return False
    if suffix in TIFF_SUFFIXES:
        from sbsdb_cli.read.tiff import TiffStack  # slow to import, and most runs never need it

        with suppress(Exception), closing(TiffStack(Path(name))) as stack:  # a broken one fails in its job
            return stack.count == 1
        return False
    return True


def _expanded(names: Iterable[str]) -> Iterator[str]:
    """A quoted glob of pictures is one sequence. One of clips stands for each of them."""
    for name in names:
        if not name:
            raise SettingsError("an input's name is empty")
        if URL_IN_TEXT.search(name) and not is_live(name) and not os.path.lexists(name):
            raise SettingsError(
                f"{without_passwords(name)}: neither a file nor a URL such as rtsp://host/path"
            )
        matches = sorted(glob.iglob(name)) if is_pattern(name) and not is_live(name) else []
        yield from matches if matches and not any(map(_is_frame, matches)) else [name]


def _sequence(folder: str, files: list[str]) -> Input:
    """Named like the glob that gave it, so that two sets of one folder's files are two inputs."""
    names = [Path(file).name for file in files]
    start = os.path.commonprefix(names).rstrip(string.digits)  # noqa: RUF071 - of names, not of paths
    end = os.path.commonprefix([name[::-1] for name in names])[::-1].lstrip(string.digits)  # noqa: RUF071
    return Input(str(Path(folder, f"{start}*{end}")), tuple(files)) if len(files) > 1 else Input(files[0])


def inputs_of(names: list[str]) -> list[Input]:
    names = list(_expanded(names))
    if len(names) == 1:
        return [Input(names[0])]
    clips, frames = [], defaultdict(list)
    for name in names:
        if is_live(name):
            raise SettingsError(f"{shown(name)}: a live input must be the only one")
        if _is_frame(name):
            frames[os.path.dirname(name)].append(name)
        else:
            clips.append(Input(name))
    if clips and frames:
        raise SettingsError(
            f"{next(iter(frames.values()))[0]} is one picture and {clips[0].name} is not: "
            "give the pictures of a sequence, or clips, but not both"
        )
    return clips or [_sequence(folder, files) for folder, files in frames.items()]
