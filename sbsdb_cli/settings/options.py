"""The options. Each class adds those of a further command, and `Settings` holds the values of them all."""

import math
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, get_args

from sbsdb_cli.core.choices import Basis, Polarity
from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.runtime.limits import MAX_COUNT, MAX_WINDOW
from sbsdb_cli.settings.clocks import CLOCK
from sbsdb_cli.settings.declaring import Option, OptionSet, Plain
from sbsdb_cli.settings.geometry import GROUND, LINE, ZONE, check_geometry
from sbsdb_cli.settings.parsers import (
    BLOCKS,
    PATH,
    POSITION,
    RATE,
    REGION,
    SECONDS,
    SWITCH,
    Position,
    Region,
    number,
    one_of,
)

ASSUMED_RATE = Fraction(25)
FILE_PRIMING, LIVE_PRIMING = 24.0, 2.0  # seconds that the first background is learnt from
MIN_DURATION = 0.2  # seconds, of an event

# The headings of --help.
INPUT, FINDING, METHOD, PUBLISHED = "Input", "What to find", "Method", "For --method paper and eigen"
EVENTS, TRACKS, OUTPUT = "Events", "Tracks", "Output"

MethodName = Literal["diffusion", "paper", "eigen"]
Camera = Literal["auto", "fixed", "moving"]
PathName = str | os.PathLike[str]
When = int | float | str  # a frame number, seconds, or "1:30"
OneRegion = PathName | Sequence[float] | Sequence[Sequence[float]] | Any  # the last is an array
Regions = Option[OneRegion | Sequence[OneRegion], tuple[Region, ...]]
Named = Option[str | Sequence[str] | Mapping[str, OneRegion], tuple[tuple[str, Any], ...]]
Automatic = Option[float | Literal["auto"], float | None]


class InputOptions(OptionSet):
    start: Option[When, Position | None] = Option(
        POSITION, INPUT, "The first frame to use: a number from 1, or 4.8s, or 1:30."
    )
    end: Option[When, Position | None] = Option(POSITION, INPUT, "The last frame to use.")
    fps: Option[float | Fraction | str, Fraction | None] = Option(
        RATE, INPUT, "Replace the input's timing.", shown=f"its own, or {ASSUMED_RATE}"
    )
    channel: Plain[int | None] = Option(
        number(int, "N", 1), INPUT, "The channel to use of an ImageJ or OME stack, from 1."
    )
    timeout: Plain[float] = Option(
        SECONDS, INPUT, "A live input has stalled after so long; 0 is never.", 15.0, is_recorded=False
    )
    reconnect: Option[float | Literal["always"], float] = Option(
        number(float, "SECONDS", 0, always=math.inf),
        INPUT,
        "Keep trying a camera that stalls or hangs up for so long; 0 is not at all.",
        math.inf,
        "always",
        is_recorded=False,
    )
    insecure: Plain[bool] = Option(
        SWITCH,
        INPUT,
        "Accept any certificate from a stream, such as a camera's own.",
        False,
        is_recorded=False,
    )
    roi: Regions = Option(
        REGION,
        FINDING,
        "Look only here: x,y,width,height, a polygon x1,y1,x2,y2,x3,y3,..., circle:x,y,radius or a mask "
        "picture. Repeatable.",
        (),
    )
    exclude: Regions = Option(
        REGION, FINDING, "Ignore this region, such as a clock or a tree. Repeatable.", ()
    )
    camera: Plain[Camera] = Option(
        one_of(Camera), INPUT, "fixed, moving, or auto to tell from the frames.", "auto", methods="diffusion"
    )
    threads: Plain[int | None] = Option(number(int, "N", 1), "", "By default, all cores.", is_recorded=False)


class RunOptions(InputOptions):
    min_area: Plain[int] = Option(number(int, "PIXELS", 0), FINDING, "Drop smaller objects.", 1)
    max_area: Plain[int | None] = Option(number(int, "PIXELS", 1), FINDING, "Drop larger objects.")
    sensitivity: Plain[float] = Option(
        number(float, "X", 0.1, 10),
        FINDING,
        "From 0.1 to 10. Higher finds fainter objects, and raises more false alarms.",
        1.0,
        methods="diffusion",
    )
    method: Plain[MethodName] = Option(
        one_of(MethodName), METHOD, f"One of {', '.join(get_args(MethodName))}.", "diffusion"
    )
    window: Option[int | Literal["all"], int | None] = Option(
        number(int, "N", 2, MAX_WINDOW, all=None),
        METHOD,
        "Frames in the sliding window; 'all' is the paper's off-line form.",
        5,
        methods="diffusion paper",
    )
    reference: Option[PathName, str | None] = Option(
        PATH, METHOD, "Learn the background from this picture or clip."
    )
    freeze: Plain[bool] = Option(SWITCH, METHOD, "Do not adapt the background once it is learnt.", False)
    absorb_after: Option[float | Literal["never"], float] = Option(
        number(float, "SECONDS", above=0, never=math.inf, inf=math.inf),
        METHOD,
        "Until a stopped object becomes background, or 'never'.",
        120.0,
        methods="diffusion",
    )
    priming: Plain[float | None] = Option(
        SECONDS,
        METHOD,
        "Learn the first background from so much of the opening.",
        shown=f"{FILE_PRIMING:g}, or {LIVE_PRIMING:g} if live",
        methods="diffusion",
    )
    polarity: Plain[Polarity] = Option(
        one_of(Polarity),
        PUBLISHED,
        "Find what is bright, dark or both.",
        {"paper": "bright", "eigen": "both"},
        methods="paper eigen",
    )
    mu: Automatic = Option(
        number(float, "X", below=0, auto=None),
        PUBLISHED,
        "The histogram's slope at the threshold, such as -0.001.",
        shown="auto",
        methods="paper eigen",
    )
    rank: Option[int | Literal["auto"], int | None] = Option(
        number(int, "N", 0, auto=None),
        PUBLISHED,
        "eigen: the number of modes in the background.",
        None,
        "auto",
        "eigen",
    )
    blocks: Option[tuple[int, int] | str, tuple[int, int]] = Option(
        BLOCKS, PUBLISHED, "paper: blocks across and down.", (1, 1), methods="paper"
    )
    overlap: Plain[int] = Option(
        number(int, "PIXELS", 0), PUBLISHED, "paper: what neighbouring blocks share.", 20, methods="paper"
    )
    epsilon: Automatic = Option(
        number(float, "X", above=0, auto=None),
        PUBLISHED,
        "paper: the kernel's scale, in squared grey levels summed over the frame.",
        shown="auto",
        methods="paper",
    )
    basis: Plain[Basis] = Option(
        one_of(Basis),
        PUBLISHED,
        "paper: the eigenvectors, orthonormal or right.",
        "orthonormal",
        methods="paper",
    )
    no_stretch: Plain[bool] = Option(
        SWITCH, PUBLISHED, "paper: do not stretch the background from black to white.", False, methods="paper"
    )


class EventOptions(RunOptions):
    merge: Plain[float] = Option(SECONDS, EVENTS, "Motion less than this far apart is one event.", 2.0)
    min_duration: Plain[float | None] = Option(
        SECONDS, EVENTS, "Drop shorter events.", shown=f"{MIN_DURATION:g}, or 0 if the rate is assumed"
    )


class ClockOptions(OptionSet):
    clock: Plain[str | None] = Option(
        CLOCK,
        INPUT,
        "Give times of day: from a start time (2027-01-04T22:00:00), a pattern in the files' names "
        "(cam_%Y%m%d_%H%M%S), or their metadata.",
        shown="this machine's if live",
    )


class ClockedRunOptions(ClockOptions, RunOptions):
    pass


class ClipOptions(ClockOptions, EventOptions):
    pad: Plain[float] = Option(
        SECONDS, EVENTS, "What a clip or the reel shows before and after its event.", 1.0
    )


class PlaceOptions(OptionSet):
    line: Named = Option(LINE, TRACKS, "Count what crosses this line, by direction. Repeatable.", ())
    zone: Named = Option(ZONE, TRACKS, "Count entries to this region, and the time inside. Repeatable.", ())


class TrackOptions(PlaceOptions, RunOptions):
    count: Plain[int | None] = Option(
        number(int, "N", 1, MAX_COUNT), TRACKS, "There are exactly so many individuals, which never leave."
    )
    scale: Plain[float | None] = Option(
        number(float, "X", above=0),
        TRACKS,
        "Units, such as metres, for each pixel; for distances and speeds.",
    )
    ground: Option[str | Sequence[Any], tuple[float, ...] | None] = Option(
        GROUND,
        TRACKS,
        "Instead, for a slanted view: four pixels and their places on the ground, as 'x,y=X,Y ...'.",
    )


class ClockedTrackOptions(ClockOptions, TrackOptions):
    pass


class PreviewOptions(PlaceOptions, EventOptions):
    at: Option[When, Position | None] = Option(
        POSITION, OUTPUT, "The frame to show.", shown="the one with the most motion"
    )


OPTIONS_OF: dict[str, type[OptionSet]] = {
    "background": InputOptions,
    "run": ClockedRunOptions,
    "events": ClipOptions,
    "track": ClockedTrackOptions,
    "preview": PreviewOptions,
}


class Settings(ClipOptions, PreviewOptions, TrackOptions):
    """All that decides a result, but for the input."""

    def __init__(self, **given: Any) -> None:
        """From text or from values. None stands for the default."""
        self.check_names(given)
        for name, value in given.items():
            if value is not None:
                setattr(self, name, value)
        for name, option in self.declared().items():
            if name in vars(self) and not option.applies_to(self.method):
                raise SettingsError(f"{option.flag} does not apply to --method {self.method}")
        start, end = self.start, self.end
        if start is not None and end is not None and type(start) is type(end) and start > end:
            raise SettingsError("--end lies before --start")
        if self.max_area is not None and self.max_area < self.min_area:
            raise SettingsError("--max-area must be no less than --min-area")
        flag = "--freeze" if self.freeze else "--reference"
        if self.camera == "moving" and (self.freeze or self.reference):
            raise SettingsError(f"{flag} needs a fixed camera")
        if self.scale and self.ground:
            raise SettingsError("give --scale or --ground, not both")
        check_geometry(self.line, self.zone, self.ground)
        if self.count and self.method == "diffusion":  # an individual that sleeps is still there
            vars(self).setdefault("absorb_after", math.inf)
        if self.window is None and self.method != "paper":
            raise SettingsError("--window all needs --method paper")
        if self.window and self.method == "paper" and (self.freeze or self.reference):
            raise SettingsError(f"{flag} needs --window all: a sliding window keeps no background")

    @property
    def files(self) -> list[str]:
        """That the options name."""
        regions = *self.roi, *self.exclude, *dict(self.zone).values()
        return [name for name in (self.reference, *regions) if isinstance(name, str)]

    def in_effect(self, task: str) -> list[Option[Any, Any]]:
        """The options that can change what this command writes."""
        options = OPTIONS_OF[task].declared().values()
        return [option for option in options if option.is_recorded and option.applies_to(self.method)]

    def without_foresight(self) -> "Settings":
        """A window of one frame, which only the default method can work with, and no priming."""
        vars(self).update(window=1, priming=0.0)
        return self

    def least_duration(self, is_rate_assumed: bool) -> float:
        """Three photos of a bird may be seconds apart, so a rate that is only assumed drops nothing."""
        if self.min_duration is None:
            return 0.0 if is_rate_assumed else MIN_DURATION
        return self.min_duration
