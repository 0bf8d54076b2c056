"""Pairing masks with their labels, by the CDnet protocol."""

import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from sbsdb_cli.analysis.scores import Score
from sbsdb_cli.core.errors import InputError, SettingsError, reported_as
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.filenames.names import is_live, shown
from sbsdb_cli.read import Source, open_source
from sbsdb_cli.read.source import OPEN_END
from sbsdb_cli.write.record import Record, record_path

LABEL_FOLDER = "groundtruth"
SCORED_RANGE_FILE = "temporalROI.txt"


def _open_truth(name: str) -> Source:
    """`name` may also be a CDnet sequence's folder."""
    return open_source(str(Path(name) / LABEL_FOLDER) if (Path(name) / LABEL_FOLDER).is_dir() else name)


def labelled_frames(truth_name: str) -> Generator[tuple[int, Array], None, None]:
    """The numbers and the labels of the frames to score."""
    return _labelled(_open_truth(truth_name))


def _labelled(truth: Source) -> Generator[tuple[int, Array], None, None]:
    scored = _scored_range(truth)
    with closing(_numbered(truth)) as frames:
        yield from ((number, labels) for number, labels in frames if number in scored)


def evaluate(masks_name: str, truth_name: str) -> Score:
    for name in filter(is_live, (masks_name, truth_name)):
        raise SettingsError(f"{shown(name)}: only files and folders can be scored")
    masks, truth = open_source(masks_name), _open_truth(truth_name)
    score = Score()
    with closing(_numbered(masks)) as offered, closing(_labelled(truth)) as labelled:
        for number, labels in labelled:
            offered_number, mask = next((pair for pair in offered if pair[0] >= number), (None, labels))
            if offered_number != number:
                raise InputError(f"{masks_name}: no mask for frame {number}, which has labels")
            if mask.shape != labels.shape:
                sizes = [f"{width}x{height}" for height, width in (mask.shape, labels.shape)]
                raise InputError(f"{masks_name}: frame {number} is {sizes[0]}, but its labels are {sizes[1]}")
            score.add(mask, labels)
        is_whole_video = not truth.stems and _scored_range(truth).stop == OPEN_END
        surplus = sum(1 for _ in offered) if is_whole_video else 0
    if surplus:  # a video of labels that skips the first frames would look just the same
        raise InputError(f"{masks_name}: {surplus} more masks than {truth_name} has frames; cannot pair them")
    if not score.frames:
        raise InputError(f"{truth_name}: no labelled frame lies in the range of {SCORED_RANGE_FILE}")
    return score


def _scored_range(truth: Source) -> range:
    folder = truth.files[0].absolute().parent
    listing = (folder.parent if folder.name == LABEL_FOLDER else folder) / SCORED_RANGE_FILE
    if not listing.exists():
        return range(OPEN_END)
    with reported_as(InputError, str(listing)):
        words = listing.read_text(encoding="utf-8-sig").split()
    if len(words) != 2 or not all(word.isdecimal() for word in words):
        raise InputError(f"{listing}: expected two frame numbers, the first and the last to score")
    return range(int(words[0]), int(words[1]) + 1)


def _numbered(source: Source) -> Generator[tuple[int, Array], None, None]:
    """Image files go by the last digits of their stems, anything else by position."""
    record = Record.load(record_path(source.files[0], is_folder=False))
    skipped = record.first_frame - 1 if record else 0  # masks made with --start keep their numbers
    numbers = [_last_number(source, stem) for stem in source.stems]
    for earlier, later, stem in zip(numbers, numbers[1:], source.stems[1:], strict=False):
        if later <= earlier:
            raise InputError(f"{source.name}: cannot pair '{stem}': its number does not follow {earlier}")
    with closing(source.frames()) as frames:
        for frame in frames:
            yield numbers[frame.number - 1] if numbers else frame.number + skipped, _levels(frame.picture)


def _last_number(source: Source, stem: str) -> int:
    digits = re.findall(r"[0-9]+", stem)
    if not digits and len(source.stems) > 1:
        raise InputError(f"{source.name}: cannot pair '{stem}': there is no frame number in its name")
    return int(digits[-1]) if digits else 1


def _levels(picture: Picture) -> Array:
    """Full-range 8-bit grey."""
    black, span = picture.luma_range()
    if (black, span) == (0, 255):
        return picture.luma
    return np.rint((picture.luma.astype(np.float32) - black) * (255 / span))
