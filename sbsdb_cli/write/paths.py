"""What each kind of output may be called. Free of NumPy, so that planning starts at once."""

import errno
import os
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path

from sbsdb_cli.core.errors import OutputError, SettingsError
from sbsdb_cli.filenames.names import STANDARD_STREAM, URL, shown
from sbsdb_cli.filenames.suffixes import (
    IMAGE_SUFFIXES,
    TIFF_SUFFIXES,
    UNWRITABLE_VIDEO_SUFFIXES,
    VIDEO_SUFFIXES,
)
from sbsdb_cli.write.kinds import CLIPS, KINDS, REPORT

PARTIAL = ".partial"
PICTURE_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | UNWRITABLE_VIDEO_SUFFIXES
TABLE_SUFFIXES = {suffix for kind in KINDS.values() if kind.table for suffix in kind.suffixes}


def file_suffix(name: str) -> str:
    """Empty for a folder, and for standard output."""
    suffix = "" if name.endswith(("/", os.sep)) else os.path.splitext(name)[1].lower()  # noqa: PTH122 - quick
    return suffix if suffix in PICTURE_SUFFIXES or suffix in TABLE_SUFFIXES else ""


def partial_name(name: str, resolved: Path) -> str:
    """Of the output that takes this one's place if the input turns out to be damaged."""
    path = Path(name) if Path(name).name not in ("", "..") else resolved
    return str(path.with_suffix(PARTIAL + path.suffix)) if file_suffix(name) else f"{path}{PARTIAL}{os.sep}"


def clip_prefix(folder: str, stem: str) -> str:
    return os.path.join(folder, f"{stem}-event-")  # noqa: PTH118 - keeps the user's spelling


def clip_name(prefix: str, index: int) -> str:
    return f"{prefix}{index + 1:03d}.mp4"


def _check_links(name: str) -> None:
    try:
        Path(name).stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise OutputError(f"{name}: {error.strerror}") from None


def _check_path(kind: str, name: str) -> None:
    suffix, row = file_suffix(name), KINDS[kind]
    if (
        name == ""
        or URL.match(name)
        or (name == STANDARD_STREAM and (kind in (CLIPS, REPORT) or row.has_alpha))
    ):
        raise SettingsError(f"'{shown(name)}' is not a path to write the {kind} to")
    _check_links(name)
    if row.suffixes:
        if suffix not in row.suffixes and not (row.table and name == STANDARD_STREAM):
            what, stream = (
                (f"{'are' if kind.endswith('s') else 'is'} a table", ", or - for standard output")
                if row.table
                else ("is one video" if row.is_video else "is one picture", "")
            )
            raise SettingsError(f"{name}: the {kind} {what}; name a {' or '.join(row.suffixes)} file{stream}")
    elif kind in (CLIPS, REPORT):
        if suffix or (kind == REPORT and name.lower().endswith((".html", ".htm"))):
            raise SettingsError(f"{name}: there is a clip for every event, so give a folder")
    elif suffix in TABLE_SUFFIXES:
        raise SettingsError(f"{name}: the {kind} is pictures; for a table of objects, use --objects")
    elif suffix in UNWRITABLE_VIDEO_SUFFIXES:
        raise SettingsError(f"{name}: cannot write {suffix} exactly; use .mkv, .avi, .mp4 or .mov")
    elif suffix in IMAGE_SUFFIXES - TIFF_SUFFIXES:
        raise SettingsError(
            f"{name}: there is a picture for every frame, so give a folder, a video or a .tif; "
            "for one picture of the empty scene, use 'sbsdb background'"
        )
    elif row.has_alpha and suffix == ".mp4":
        raise SettingsError(f"{name}: .mp4 cannot hold alpha; use a folder, .tif, .mov, .mkv or .avi")


def check_paths(paths: Mapping[str, str]) -> None:
    """Refuse outputs that are wrong whatever the input."""
    for kind, name in paths.items():
        _check_path(kind, name)
    if {CLIPS, REPORT} <= paths.keys() and Path(paths[CLIPS]).resolve().is_relative_to(
        Path(paths[REPORT]).resolve()
    ):
        raise SettingsError(f"{paths[REPORT]}: a report has clips of its own; give --clips another folder")
    # Clips are files of their own, so their folder may hold other things.
    places = [(name, Path(name).resolve()) for kind, name in paths.items() if kind != CLIPS]
    for (name, path), (other_name, other) in permutations(places, 2):
        if path == other:
            raise SettingsError(f"{name}: two outputs cannot share one path")
        if path.is_relative_to(other):
            raise SettingsError(f"{name}: an output cannot lie inside another's folder, {other_name}")
