"""Standard input, named pipes and stream URLs. A camera that is lost is connected again."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from sbsdb_cli.core.calendar import Calendar, stamp_fields
from sbsdb_cli.core.errors import DamagedInputError, InputError, SettingsError
from sbsdb_cli.core.frames import Frame
from sbsdb_cli.filenames.names import URL, counted, shown
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.connection import Connection, RepeatedError
from sbsdb_cli.read.live import LiveSource
from sbsdb_cli.read.network import SCHEMES
from sbsdb_cli.read.source import GAP_TICK, conformed
from sbsdb_cli.settings.clocks import start_time
from sbsdb_cli.settings.options import Settings

FIRST_WAIT, LONGEST_WAIT = 0.1, 30.0  # seconds before an attempt; each is twice the last
DRIFT_SECONDS, MOST_DRIFT = 60.0, 0.5  # over which a stream's clock is compared with ours, and may stray
REMEMBERED_SECONDS = 7 * 86_400  # in which an event or a track may have begun, and still get its exact time


class StreamSource(LiveSource):
    def __init__(
        self, name: str, settings: Settings, stop: threading.Event, warn: Callable[[str], None]
    ) -> None:
        if (url := URL.match(name)) and url[1].lower() not in SCHEMES:
            raise SettingsError(f"{shown(name)}: a stream's URL must start with {', '.join(SCHEMES)}")
        self._address, self._stop, self._warn = name, stop, warn
        self._connection = connection = Connection(name, settings, stop)
        start, self.drops_sound = start_time(settings.clock), connection.has_sound
        # A file that is fetched was not filmed just now.
        self._has_our_clock = not start and (connection.is_endless or not url)
        self._calendar = Calendar(stamp_fields(False, True), self._has_our_clock)
        self._calendar.add(0.0, None, start)
        self._set_clock(0.0, connection.began)
        self._drift, self._compared_since, self._losses, self._missed = math.inf, 0.0, 0, 0.0
        super().__init__(
            shown(name), settings, replace(connection.info, calendar=self._calendar), self._frames()
        )

    def close(self) -> None:
        self.warnings = self._connection.close()
        if self._losses:
            self.notes = [f"reconnected {counted(self._losses, 'time')}, and missed {self._missed:.1f} s"]

    def _set_clock(self, seconds: float, moment: float) -> None:
        """`moment` is on the monotonic clock."""
        if self._has_our_clock:
            self._calendar.forget_before(seconds - REMEMBERED_SECONDS)
            self._calendar.add(
                seconds, None, datetime.now(UTC) - timedelta(seconds=time.monotonic() - moment)
            )
        self._drift, self._compared_since = math.inf, seconds

    def _follow_clock(self, seconds: float) -> None:
        """A camera's clock runs fast or slow. The frame that was least delayed tells by how much."""
        if self._connection.was_awaited and (clock := self._calendar.clock_at(seconds)):
            self._drift = min(self._drift, time.time() - clock.timestamp())
            if seconds - self._compared_since >= DRIFT_SECONDS:
                if abs(self._drift) > MOST_DRIFT:
                    self._set_clock(seconds, time.monotonic() - time.time() + clock.timestamp() + self._drift)
                self._drift, self._compared_since = math.inf, seconds

    def _frames(self) -> Iterator[Frame]:
        converter, number, due, gap = Converter(), 0, Fraction(0), Fraction(0)
        while True:
            connection, offset, failure = self._connection, None, None
            try:
                for frame in connection.frames():
                    if offset is None:
                        offset = due + gap - frame.time
                    number, seconds = number + 1, offset + frame.time
                    if self._has_our_clock:
                        self._follow_clock(float(seconds))
                    yield Frame(
                        conformed(self.info.first, frame.picture, converter), number, seconds, gap=float(gap)
                    )
                    due, gap = seconds + 1 / connection.info.rate, Fraction(0)
            except InputError as error:
                failure = str(error)
                if not (connection.is_endless and self.settings.reconnect):
                    raise
            if (
                self._stop.is_set()
                or not (connection.is_endless and self.settings.reconnect)
                or not self._reconnect(failure)
            ):
                return
            lost = max(self._connection.began - connection.last_arrival - 1 / connection.info.rate, 0)
            gap += round(lost / GAP_TICK) * GAP_TICK
            self._losses, self._missed = self._losses + 1, self._missed + lost
            self._set_clock(float(due + gap), self._connection.began)
            until = self._calendar.stamp(float(due + gap) + self._calendar.lead).clock
            self._warn(f"{self.name}: connected again at {until}, after a gap of {lost:.1f} s")

    def _reconnect(self, failure: str | None) -> bool:
        """Whether there is more to read. `failure` is None after a mere hang-up."""
        last, wait, since = self._connection, FIRST_WAIT, time.monotonic()
        unsaid, cause = last.close(), failure or f"{self.name}: it hung up"
        # Nothing is said until the first attempt has shown that this is no file.
        news: str | None = cause
        while not self._stop.wait(min(wait, max(since + self.settings.reconnect - time.monotonic(), 0))):
            try:
                self._connection, refusal = Connection(self._address, self.settings, self._stop, last), None
            except RepeatedError:
                if failure:
                    raise DamagedInputError(failure) from None
                return False
            except InputError as error:
                refusal = str(error)
            if self._stop.is_set():
                break
            for warning in [*unsaid, *([f"{news}; reconnecting"] if news else [])]:
                self._warn(warning)
            if refusal is None:
                return True
            if time.monotonic() - since >= self.settings.reconnect:
                raise DamagedInputError(
                    f"{refusal}; gave up after {self.settings.reconnect:g} s (see --reconnect)"
                )
            if refusal != cause:
                self._warn(f"{refusal}; trying again")
            unsaid, news, cause, wait = [], None, refusal, min(2 * wait, LONGEST_WAIT)
        return False
