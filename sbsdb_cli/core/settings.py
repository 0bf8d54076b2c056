"""Every setting and its default. Free of NumPy, so that the command line starts at once."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, Literal, get_args

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.limits import MAX_BLOCKS, MAX_WINDOW

Position = int | Fraction  # a frame number, or a time in seconds
Region = tuple[int, ...] | str | Any  # a rectangle or a polygon, a mask picture's path, or its array
Basis = Literal["orthonormal", "right"]
Polarity = Literal["bright", "dark", "both"]

BASES, POLARITIES = get_args(Basis), get_args(Polarity)
DEFAULT_WINDOW = 5
ASSUMED_RATE = Fraction(25)
MIN_RATE, MAX_RATE = Fraction(1, 100_000), 1_000_000
MIN_SENSITIVITY, MAX_SENSITIVITY = 0.1, 10
FILE_PRIMING, LIVE_PRIMING = 24.0, 2.0  # seconds that the first background is learnt from
MIN_DURATION = 0.2  # seconds, of an event
LONGEST_SECONDS = 1_000_000  # for any option that is a span of time


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise SettingsError(message)


def _check_seconds(flag: str, seconds: float) -> None:
    _require(0 <= seconds <= LONGEST_SECONDS, f"{flag} must be from 0 to {LONGEST_SECONDS:,} seconds")


def _check_window(window: object) -> None:
    _require(
        isinstance(window, int) and 2 <= window <= MAX_WINDOW,
        f"--window must be from 2 to {MAX_WINDOW} frames, not {window}",
    )


@dataclass(frozen=True)
class ReadSettings:
    """Which frames of the input to use (both ends included), and at what rate."""

    start: Position | None = None
    end: Position | None = None
    fps: Fraction | None = None
    timeout: float = 15.0  # seconds without a frame after which a live input has stalled; 0 is never
    channel: int | None = None  # of a stack, from 1
    insecure: bool = False  # accept any certificate

    def __post_init__(self) -> None:
        _check_seconds("--timeout", self.timeout)
        _require(self.channel is None or self.channel >= 1, "--channel: channels count from 1")
        for name, position in (("start", self.start), ("end", self.end)):
            _require(not isinstance(position, int) or position >= 1, f"--{name}: frames count from 1")
        if self.start is not None and self.end is not None and type(self.start) is type(self.end):
            _require(self.start <= self.end, "--end lies before --start")
        _require(
            self.fps is None or MIN_RATE <= self.fps <= MAX_RATE,
            f"--fps must be from {float(MIN_RATE):.5f} to {MAX_RATE}",
        )


@dataclass(frozen=True)
class DiffusionSettings:
    method: ClassVar[str] = "diffusion"

    window: int = DEFAULT_WINDOW
    sensitivity: float = 1.0
    absorb_after: float = 120.0  # seconds; math.inf is never
    freeze: bool = False
    priming: float | None = None  # seconds; None depends on whether the input is live

    def __post_init__(self) -> None:
        _check_seconds("--priming", self.priming or 0)
        _require(self.window is not None, "--window all needs --method paper")
        _check_window(self.window)
        _require(
            MIN_SENSITIVITY <= self.sensitivity <= MAX_SENSITIVITY,
            f"--sensitivity must be from {MIN_SENSITIVITY} to {MAX_SENSITIVITY}",
        )
        _require(0 < self.absorb_after <= math.inf, "--absorb-after must be above 0 seconds, or 'never'")


def _check_threshold(polarity: Polarity, mu: float | None) -> None:
    _require(polarity in POLARITIES, f"--polarity must be one of {', '.join(POLARITIES)}")
    _require(mu is None or -math.inf < mu < 0, "--mu is a falling slope: it must be below 0, or 'auto'")


@dataclass(frozen=True)
class PaperSettings:
    method: ClassVar[str] = "paper"

    window: int | None = DEFAULT_WINDOW  # None is the off-line form
    blocks: tuple[int, int] = (1, 1)  # across, down
    overlap: int = 20  # pixels that neighbouring blocks share
    epsilon: float | None = None  # None is each window's median distance
    basis: Basis = "orthonormal"
    stretch: bool = True
    polarity: Polarity = "bright"
    mu: float | None = None  # None is chosen from each histogram
    freeze: bool = False

    def __post_init__(self) -> None:
        if self.window is not None:
            _check_window(self.window)
            _require(not self.freeze, "--freeze needs --window all: a sliding window keeps no background")
        _require(
            all(1 <= count <= MAX_BLOCKS for count in self.blocks),
            f"--blocks must be from 1x1 to {MAX_BLOCKS}x{MAX_BLOCKS}",
        )
        _require(self.overlap >= 0, "--overlap must be 0 or more pixels")
        _require(self.epsilon is None or 0 < self.epsilon < math.inf, "--epsilon must be above 0, or 'auto'")
        _require(self.basis in BASES, f"--basis must be one of {', '.join(BASES)}")
        _check_threshold(self.polarity, self.mu)


@dataclass(frozen=True)
class EigenSettings:
    method: ClassVar[str] = "eigen"

    rank: int | None = None  # None is chosen from the spectrum
    polarity: Polarity = "both"
    mu: float | None = None
    freeze: bool = False  # the modes are learnt once either way

    def __post_init__(self) -> None:
        _require(self.rank is None or self.rank >= 0, "--rank must be 0 or more, or 'auto'")
        _check_threshold(self.polarity, self.mu)


MethodSettings = DiffusionSettings | PaperSettings | EigenSettings
METHOD_SETTINGS: dict[str, type[MethodSettings]] = {kind.method: kind for kind in get_args(MethodSettings)}


@dataclass(frozen=True)
class Selection:
    """Where to look, and which objects to keep."""

    roi: tuple[Region, ...] = ()
    exclude: tuple[Region, ...] = ()
    min_area: int = 1  # pixels, like max_area; both ends are included
    max_area: int | None = None

    def __post_init__(self) -> None:
        _require(self.min_area >= 0, "--min-area must be 0 or more pixels")
        _require(
            self.max_area is None or self.max_area >= max(self.min_area, 1),
            "--max-area must be at least 1 pixel, and no less than --min-area",
        )

    @property
    def pictures(self) -> list[str]:
        return [region for region in self.roi + self.exclude if isinstance(region, str)]


@dataclass(frozen=True)
class EventSettings:
    """All in seconds."""

    merge: float = 2.0
    min_duration: float | None = None  # None is MIN_DURATION, if the frames' times are known
    pad: float = 1.0  # before and after the event, in its clip

    def __post_init__(self) -> None:
        _check_seconds("--merge", self.merge)
        _check_seconds("--min-duration", self.min_duration or 0)
        _check_seconds("--pad", self.pad)

    def least_duration(self, is_rate_assumed: bool) -> float:
        """Three photos of a bird may be seconds apart, so a rate that is only assumed drops nothing."""
        if self.min_duration is None:
            return 0.0 if is_rate_assumed else MIN_DURATION
        return self.min_duration


@dataclass(frozen=True)
class Settings:
    """All that decides a result, but for the input."""

    method: MethodSettings = field(default_factory=DiffusionSettings)
    reading: ReadSettings = field(default_factory=ReadSettings)
    selection: Selection = field(default_factory=Selection)
    events: EventSettings = field(default_factory=EventSettings)
    reference: str | None = None
    at: Position | None = None  # the frame that a preview shows; None is the busiest

    def __post_init__(self) -> None:
        _require(not isinstance(self.at, int) or self.at >= 1, "--at: frames count from 1")
