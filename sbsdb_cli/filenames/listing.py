"""The files of an image sequence, in order. Free of NumPy, so that planning starts at once."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from sbsdb_cli.core.errors import InputError
from sbsdb_cli.filenames.suffixes import IMAGE_SUFFIXES, RECORD_SUFFIX, TIFF_SUFFIXES

# Digits, with decimals unless they are one of several parts, as in a date or a version.
NUMBER = re.compile(
    r"(?:(?<![0-9])(?<![0-9]\.)(?=[0-9]+\.[0-9]+(?![0-9]|\.[0-9]))([0-9]+)\.([0-9]+)|([0-9]+))"
)
HEADER_BYTES = 1 << 16  # of a PNG; its frames are declared before its pixels, but after a colour profile
WEBP_FLAGS, ANIMATION_FLAG = 20, 2


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in TIFF_SUFFIXES


def is_animation(start: bytes) -> bool:
    """From the first bytes of a PNG or a WebP."""
    if start.startswith(b"\x89PNG"):
        place = start.find(b"acTL", 0, start.find(b"IDAT"))
        return place >= 0 and int.from_bytes(start[place + 4 : place + 8]) > 1
    return start[8:16] == b"WEBPVP8X" and bool(start[WEBP_FLAGS:][:1] and start[WEBP_FLAGS] & ANIMATION_FLAG)


def is_animated(path: Path) -> bool:
    if path.suffix.lower() not in (".png", ".webp"):
        return False
    with path.open("rb") as file:
        return is_animation(file.read(HEADER_BYTES))


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """2 comes before 10, and 0.25 before 0.5, in any letter case.

    What follows a point is a count and not decimals if the names go on to 1.10, which would be 1.1 again.
    """
    split = {path: NUMBER.split(str(path).removesuffix(path.suffix).casefold()) for path in paths}
    step = NUMBER.groups + 1
    counts = {
        place
        for parts in split.values()
        for place, decimals in enumerate(parts[2::step])
        if decimals and decimals.endswith("0") and len(decimals) > 1
    }

    def key(path: Path) -> tuple[list[object], str]:
        parts = split[path]
        order: list[object] = [parts[0]]
        for place in range(len(parts) // step):
            whole, decimals, plain, text = parts[1 + place * step :][:step]
            after_point = int(decimals or -1) if place in counts else float(f"0.{decimals or 0}")
            order += [int(whole or plain), after_point, text]
        return order, path.name

    return sorted(split, key=key)


def _visible(paths: Iterable[Path]) -> Iterator[Path]:
    return (path for path in paths if not path.name.startswith(".") and not path.is_dir())


def own_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The visible files, but for a plate, a preview or a clip that was saved among them."""
    records: dict[Path, set[str]] = {}
    for path in _visible(paths):
        if (folder := path.parent) not in records:
            records[folder] = {record.name for record in folder.glob(f".*{RECORD_SUFFIX}")}
        if f".{path.name}{RECORD_SUFFIX}" not in records[folder]:
            yield path


def images_among(name: str, paths: Iterable[Path]) -> list[Path]:
    """The visible image files, in natural order."""
    named = list(filter(is_image, paths))
    images = in_natural_order(list(own_files(named)) or _visible(named))
    if not images:
        raise InputError(f"{name}: no image files found")
    stem, uses = Counter(path.stem for path in images).most_common(1)[0]
    if uses > 1:
        first, second, *_ = (path for path in images if path.stem == stem)
        raise InputError(f"{name}: {first} and {second} would both be the frame '{stem}'")
    return images
