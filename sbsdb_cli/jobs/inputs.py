"""The inputs as they were typed or listed -> one for each job."""

import codecs
import glob
import os
import string
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sbsdb_cli.core.errors import SettingsError, reported_as
from sbsdb_cli.filenames.listing import in_natural_order, is_animated, own_files
from sbsdb_cli.filenames.names import (
    STANDARD_STREAM,
    URL_IN_TEXT,
    Input,
    is_live,
    is_pattern,
    shown,
    without_passwords,
)
from sbsdb_cli.filenames.suffixes import CLIP_SUFFIXES, IMAGE_SUFFIXES, TIFF_SUFFIXES


def listed_in(listing: str) -> list[str]:
    """A name on each line that is not blank."""
    if listing == STANDARD_STREAM and sys.stdin is None:
        raise SettingsError("standard input is closed")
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
    with suppress(Exception):  # a broken one fails in its job
        if suffix not in TIFF_SUFFIXES:
            return not is_animated(Path(name))
        from sbsdb_cli.read.tiff import is_one_picture  # slow to import, and most runs never need it

        return is_one_picture(Path(name))
    return suffix not in TIFF_SUFFIXES


def _inputs_in(folder: str) -> list[Input]:
    """Its videos, stacks and animations, or else the folder as a sequence of pictures."""
    clips: set[Path] = set()
    with suppress(OSError):  # its job will say why
        suffixes = {name: os.path.splitext(name)[1].lower() for name in os.listdir(folder)}
        clips.update(own_files(Path(folder, name) for name in suffixes if suffixes[name] in CLIP_SUFFIXES))
        images = own_files(Path(folder, name) for name in suffixes if suffixes[name] in IMAGE_SUFFIXES)
        video_count, frame_count = len(clips), 0
        for image in images:
            if not _is_frame(str(image)):
                clips.add(image)
            elif (frame_count := frame_count + 1) > video_count:  # fewer are the videos' thumbnails
                return [Input(folder, unread_videos=video_count)]
    return [Input(str(clip)) for clip in in_natural_order(clips)] or [Input(folder)]


def _expanded(names: Iterable[str]) -> Iterator[Input]:
    """A quoted glob of pictures is one sequence. A glob or a folder of clips stands for each of them."""
    for name in names:
        if not name:
            raise SettingsError("an input's name is empty")
        if URL_IN_TEXT.search(name) and not is_live(name) and not os.path.lexists(name):
            raise SettingsError(
                f"{without_passwords(name)}: neither a file nor a URL such as rtsp://host/path"
            )
        matches = sorted(glob.iglob(name)) if is_pattern(name) and not is_live(name) else []
        for match in matches if matches and not any(map(_is_frame, matches)) else [name]:
            yield from _inputs_in(match) if os.path.isdir(match) else [Input(match)]


def _sequence(folder: str, files: list[str]) -> Input:
    """Named like the glob that gave it, so that two sets of one folder's files are two inputs."""
    names = [Path(file).name for file in files]
    start = os.path.commonprefix(names).rstrip(string.digits)  # noqa: RUF071 - of names, not of paths
    end = os.path.commonprefix([name[::-1] for name in names])[::-1].lstrip(string.digits)  # noqa: RUF071
    return Input(str(Path(folder, f"{start}*{end}")), tuple(files)) if len(files) > 1 else Input(files[0])


def is_sequence(source: Input) -> bool:
    """Whether each of its frames is a file."""
    name = source.name
    return not (is_live(name) or source.parts) and bool(
        source.images or is_pattern(name) or os.path.isdir(name) or _is_frame(name)
    )


def joined(inputs: list[Input]) -> Input:
    if is_live(inputs[0].name):
        raise SettingsError(f"{shown(inputs[0].name)}: --join is for files, and a live input has no parts")
    by_path = {Path(part.name).absolute(): part for part in inputs}
    parts = tuple(by_path[path] for path in in_natural_order(by_path))
    return parts[0]._replace(parts=parts, unread_videos=0)


def inputs_of(names: list[str]) -> list[Input]:
    inputs = list(_expanded(names))
    if len(inputs) == 1:
        return inputs
    clips, frames = [], defaultdict(list)
    for source in inputs:
        if is_live(name := source.name):
            raise SettingsError(f"{shown(name)}: a live input must be the only one")
        if _is_frame(name):
            frames[os.path.dirname(name)].append(name)
        else:
            clips.append(source)
    if clips and frames:
        raise SettingsError(
            f"{next(iter(frames.values()))[0]} is one picture and {clips[0].name} is not: "
            "give the pictures of a sequence, or clips, but not both"
        )
    return clips or [_sequence(folder, files) for folder, files in frames.items()]
