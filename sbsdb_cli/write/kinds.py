"""The kinds of output. Free of NumPy, so that planning starts at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from sbsdb_cli.filenames.suffixes import JPEG_SUFFIXES, TIFF_SUFFIXES

if TYPE_CHECKING:
    from sbsdb_cli.analysis.overlay import Display
    from sbsdb_cli.analysis.result import Result

OBJECTS, EVENTS, CLIPS, CLIP, PLATE, PREVIEW = "objects", "events", "clips", "clip", "plate", "preview"
TRACKS, SUMMARY, CROSSINGS, TRACK_OVERLAY, MAP = "tracks", "summary", "crossings", "overlay of tracks", "map"
REPORT, REEL, COMPRESSED = "report", "reel", "compressed video"
STILL_SUFFIXES = (".png", *sorted(JPEG_SUFFIXES, reverse=True))


class Kind(NamedTuple):
    task: str = ""  # the command that writes it
    flag: str = ""
    help: str = ""
    paint: "Callable[[Result, Display], Any] | None" = None  # what `run` hands its writer for a frame
    suffixes: tuple[str, ...] = ()  # of a single file; without any, it is a folder, a video or a stack
    table: tuple[str, ...] = ()  # for each suffix, its writer within `write`; standard output has the first
    is_video: bool = False  # of one format only
    is_mask: bool = False  # it has only 0 and 255
    has_alpha: bool = False
    has_input_depth: bool = False

    @property
    def key(self) -> str:
        """Under which Click gives its path."""
        return self.flag.split()[0].removeprefix("--").replace("-", "_")


# By their names in records and messages.
KINDS = {
    "mask": Kind(
        "run",
        "--out PATH",
        "Masks: 255 on objects, 0 elsewhere.",
        lambda result, _: result.mask_picture,
        is_mask=True,
    ),
    OBJECTS: Kind(
        "run",
        "--objects FILE",
        "A .csv with a row for each object in each frame, or a COCO .json with masks; - is standard output.",
        lambda result, _: result,
        (".csv", ".json"),
        ("tables:ObjectsWriter", "coco:CocoWriter"),
    ),
    "overlay": Kind(
        "run",
        "--overlay PATH",
        "The clip with its objects tinted and boxed; browsers play an .mp4.",
        lambda result, display: display.overlay(result.separation.frame.picture, result.mask, result.table),
    ),
    "foreground": Kind(
        "run",
        "--foreground PATH",
        "The objects, cut out with alpha.",
        lambda result, _: replace(result.separation.frame.picture, alpha=result.mask),
        has_alpha=True,
        has_input_depth=True,
    ),
    "background": Kind(
        "run",
        "--background PATH",
        "The background of each frame.",
        lambda result, _: result.separation.background(),
        has_input_depth=True,
    ),
    "difference": Kind(
        "run",
        "--difference PATH",
        "Each frame's distance from its background, in grey.",
        lambda result, _: result.separation.difference(),
        has_input_depth=True,
    ),
    COMPRESSED: Kind(
        "run",
        "--compressed FILE",
        "A small .mp4 of the clip, with its sound, in which what has not changed is held still.",
        lambda result, display: (display.of(result.separation.frame.picture), result),
        (".mp4",),
        is_video=True,
    ),
    CLIPS: Kind("events", "--clips PATH", "Cut each event, with its sound, into this folder."),
    CLIP: Kind(),  # one of those
    EVENTS: Kind(
        "events",
        "--out PATH",
        "Write the events to a .csv or .json file.  [default: standard output]",
        suffixes=(".csv", ".json"),
        table=("tables:EventsWriter",) * 2,
    ),
    REPORT: Kind(
        "events", "--report DIR", "One page, DIR/index.html, with a picture and a clip of each event."
    ),
    REEL: Kind(
        "events",
        "--reel FILE",
        "All events in one .mp4, with boxes and times.",
        suffixes=(".mp4",),
        is_video=True,
    ),
    TRACKS: Kind(
        "track",
        "--out FILE",
        "A row for each track in each frame: .csv, or .txt for MOT; - is standard output.",
        suffixes=(".csv", ".txt"),
        table=("tables:TracksWriter", "tables:MotWriter"),
    ),
    SUMMARY: Kind(
        "track",
        "--summary FILE",
        "A row for each track: .csv or .json.  [default: standard output, if no output is named]",
        suffixes=(".csv", ".json"),
        table=("tables:SummaryWriter",) * 2,
    ),
    CROSSINGS: Kind(
        "track",
        "--crossings FILE",
        "A row for each crossing of a --line: .csv or .json.",
        suffixes=(".csv", ".json"),
        table=("tables:CrossingsWriter",) * 2,
    ),
    TRACK_OVERLAY: Kind(
        "track", "--overlay PATH", "The clip with numbers, trails, lines and counts; browsers play an .mp4."
    ),
    MAP: Kind(
        "track",
        "--map FILE",
        "A figure of the paths and of where time was spent: .png or .jpg.",
        suffixes=STILL_SUFFIXES,
    ),
    PLATE: Kind(
        "background",
        "--out PATH",
        "The picture to write: .png, .tif or .jpg.",
        suffixes=(".png", *sorted(TIFF_SUFFIXES), *sorted(JPEG_SUFFIXES, reverse=True)),
        has_input_depth=True,
    ),
    PREVIEW: Kind(
        "preview",
        "--out PATH",
        "The picture to write: .png or .jpg.",
        suffixes=STILL_SUFFIXES,
    ),
}
