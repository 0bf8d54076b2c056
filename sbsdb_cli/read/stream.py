"""Standard input, named pipes and stream URLs."""

import errno
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av

from sbsdb_cli.core.errors import DamagedInputError, InputError, SbsdbError, SettingsError, cause_of
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.filenames.names import STANDARD_STREAM, URL, shown
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.container import VideoPass, open_container
from sbsdb_cli.read.faults import Faults
from sbsdb_cli.read.live import LiveSource
from sbsdb_cli.read.network import SCHEMES, open_url
from sbsdb_cli.read.timeline import Timeline
from sbsdb_cli.settings.options import Settings

PROBE_SECONDS = 1  # that FFmpeg may spend finding out what a stream holds
CLOSING_SECONDS = 0.5  # for the thread to hang up in good order
UNKNOWN_AVI_LENGTH = 1 << 30  # frames, as ffmpeg declares in a pipe
QUEUE_FRAMES = 4
POLL_SECONDS = 0.05  # how soon a stop is noticed
# The rate is measured here, so FFmpeg need not hold frames back for that.
PROBING = {"analyzeduration": str(PROBE_SECONDS * av.time_base), "fpsprobesize": "0"}


def _open(name: str, settings: Settings) -> VideoPass:
    if url := URL.match(name):
        return open_url(f"{url[1].lower()}://{url[2]}", settings, PROBING)
    location = "pipe:0" if name == STANDARD_STREAM else str(Path(name).absolute())
    options = {**PROBING, "protocol_whitelist": "pipe" if name == STANDARD_STREAM else "file"}
    return VideoPass(shown(name), 1, open_container(location, options))  # a frame thread holds back a frame


class StreamSource(LiveSource):
    """Decodes on a daemon thread: nothing can interrupt a read from a pipe, so nothing waits long for it."""

    def __init__(self, name: str, settings: Settings, stop: threading.Event) -> None:
        self.name, self.settings, self.warnings = shown(name), settings, []
        if (url := URL.match(name)) and url[1].lower() not in SCHEMES:
            raise SettingsError(f"{self.name}: a stream's URL must start with {', '.join(SCHEMES)}")
        self._stop, self._closed = stop, threading.Event()
        self._queue: queue.Queue[ClipInfo | Frame | SbsdbError | None] = queue.Queue(QUEUE_FRAMES)
        self._read = 0
        self._opening: VideoPass | None = None  # while its first packets are awaited, to measure its rate
        self._faults: Faults | None = None
        self._is_short = self._has_ended = False
        self._thread = threading.Thread(target=self._feed, args=(name,), name="stream", daemon=True)
        self._thread.start()
        try:
            info = self._take(PROBE_SECONDS)
            if not isinstance(info, ClipInfo):
                raise InputError(f"{self.name}: stopped before the first frame")
        except BaseException:
            self.close()
            raise
        super().__init__(self.name, settings, info, self._frames())

    def close(self) -> None:
        self._closed.set()
        self._thread.join(CLOSING_SECONDS)
        self.warnings = self._faults.warnings if self._faults else []
        if self._faults and self._faults.holes and not self._has_ended:
            self.warnings.append(f"{self.name}: {self._faults.holes}")
        if self._is_short:
            self.warnings.append(f"{self.name}: it ended before its declared length")

    def _feed(self, name: str) -> None:
        try:
            with _open(name, self.settings) as video:
                if all(map(self._offer, self._decode(video))):
                    self._offer(None)
        except Exception as error:  # not passed on as it is, since FFmpeg's errors hold the whole URL
            self._offer(error if isinstance(error, SbsdbError) else self._failure(cause_of(error)))

    def _decode(self, video: VideoPass) -> Iterator[ClipInfo | Frame]:
        self._opening = video
        timeline, converter = Timeline(video, self.settings.fps, is_live=True), Converter()
        self._opening, self._faults = None, Faults(video, timeline)
        yield timeline.info
        for stamped in timeline.stamped(video, timeline.opening):
            self._faults.add(stamped)
            self._read = stamped.number
            yield timeline.frame(converter, stamped)
        self._check_ending(video, self._faults.ends_early())

    def _check_ending(self, video: VideoPass, is_short: bool) -> None:
        has_size = (video.container.size or 0) > 0
        # An HTTP stream of no stated length can only end by hanging up, which FFmpeg takes for an error.
        has_hung_up = self.name.lower().startswith("http") and video.demuxer_error == os.strerror(errno.EIO)
        if video.demuxer_error and (has_size or not has_hung_up):
            raise self._failure(video.demuxer_error)
        if not is_short or video.stream.frames >= UNKNOWN_AVI_LENGTH:
            return
        if has_size or video.format == "avi" or "mp4" in video.format:
            raise self._failure("it ends before its declared length")
        self._is_short = True  # into a pipe, ffmpeg can only declare the length that it expects

    def _failure(self, cause: str) -> InputError:
        if self._read:
            return DamagedInputError(f"{self.name}: broke off after {self._read} frames: {cause}")
        return InputError(f"{self.name}: {cause}")

    def _offer(self, item: ClipInfo | Frame | SbsdbError | None) -> bool:
        while not self._closed.is_set():
            with suppress(queue.Full):
                self._queue.put(item, timeout=POLL_SECONDS)
                return True
        return False

    def _take(self, grace: float = 0) -> ClipInfo | Frame | None:
        began, timeout = time.monotonic(), self.settings.timeout
        while not self._stop.is_set():
            try:
                item = self._queue.get(timeout=POLL_SECONDS)
            except queue.Empty:
                began = max(began, video.last_arrival) if (video := self._opening) else began
                if timeout and time.monotonic() - began > timeout + grace:
                    raise self._failure(f"stalled: no frame for {timeout:g} s (see --timeout)") from None
                continue
            if isinstance(item, SbsdbError):
                raise item
            return item
        return None

    def _frames(self) -> Iterator[Frame]:
        while isinstance(frame := self._take(), Frame):
            yield frame
        self._has_ended = True
        if self._faults and self._faults.holes:
            raise DamagedInputError(f"{self.name}: damaged: {self._faults.holes}")
