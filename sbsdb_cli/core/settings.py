"""Every setting and its default. Free of NumPy, so that the command line starts at once."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.limits import MAX_WINDOW

Position = int | Fraction  # a frame number, or a time in seconds

DEFAULT_WINDOW = 5
ASSUMED_RATE = Fraction(25)
MIN_RATE, MAX_RATE = Fraction(1, 100_000), 1_000_000
MIN_SENSITIVITY, MAX_SENSITIVITY = 0.1, 10


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise SettingsError(message)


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

    def __post_init__(self) -> None:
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

    def __post_init__(self) -> None:
        _check_window(self.window)
        _require(
            MIN_SENSITIVITY <= self.sensitivity <= MAX_SENSITIVITY,
            f"--sensitivity must be from {MIN_SENSITIVITY} to {MAX_SENSITIVITY}",
        )
        _require(0 < self.absorb_after <= math.inf, "--absorb-after must be above 0 seconds, or 'never'")


MethodSettings = DiffusionSettings
METHOD_SETTINGS: dict[str, type[MethodSettings]] = {kind.method: kind for kind in (DiffusionSettings,)}
