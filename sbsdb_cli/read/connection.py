"""One connection to a stream: standard input, a named pipe or a URL."""

import errno
import math
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av

from sbsdb_cli.core.errors import DamagedInputError, InputError, SbsdbError, cause_of
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.filenames.names import STANDARD_STREAM, URL, shown
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read.container import VideoPass, open_container
from sbsdb_cli.read.faults import Faults
from sbsdb_cli.read.network import open_url
from sbsdb_cli.read.timeline import Timeline
from sbsdb_cli.settings.options import Settings

PROBE_SECONDS = 1  # that FFmpeg may spend finding out what a stream holds
CLOSING_SECONDS = 0.5  # for the thread to hang up in good order
UNKNOWN_AVI_LENGTH = 1 << 30  # frames, as ffmpeg declares in a pipe
QUEUE_FRAMES = 4
LONGEST_OVERLAP = 120  # seconds; a playlist that goes back further has begun anew
POLL_SECONDS = 0.05  # how soon a stop is noticed
# The rate is measured here, so FFmpeg need not hold frames back for that.
PROBING = {"analyzeduration": str(PROBE_SECONDS * av.time_base), "fpsprobesize": "0"}


def _open(name: str, settings: Settings) -> VideoPass:
    if url := URL.match(name):
        return open_url(f"{url[1].lower()}://{url[2]}", settings, PROBING)
    location = "pipe:0" if name == STANDARD_STREAM else str(Path(name).absolute())
    options = {**PROBING, "protocol_whitelist": "pipe" if name == STANDARD_STREAM else "file"}
    return VideoPass(shown(name), 1, open_container(location, options))  # a frame thread holds back a frame


class RepeatedError(Exception):
    """All has been read: it is a file that begins just as it did before, or a playlist that has ended."""


class Connection:
    """Decodes on a daemon thread: nothing can interrupt a read from a pipe, so nothing waits long for it."""

    def __init__(
        self, name: str, settings: Settings, stop: threading.Event, last: "Connection | None" = None
    ) -> None:
        self.name, self._settings = shown(name), settings
        self._stop, self._closed = stop, threading.Event()
        self._queue: queue.Queue[ClipInfo | Frame | Exception | None] = queue.Queue(QUEUE_FRAMES)
        self._read = 0
        self._video: VideoPass | None = None
        self._faults: Faults | None = None
        self._is_opening, self._is_short, self._has_ended = True, False, False
        self.is_endless = False  # as a camera is, so that no end is a proper one
        self.has_sound = False
        self.was_awaited = False  # the last frame, which has therefore only just come
        self.began = self.last_arrival = time.monotonic()  # of its first frame, and of its latest
        self._sums: list[int] = []
        self._reached = -math.inf  # on the stream's own clock
        earlier = (last._sums, last._reached) if last else ([], -math.inf)
        self._thread = threading.Thread(target=self._feed, args=(name, *earlier), name="stream", daemon=True)
        self._thread.start()
        try:
            info = self._take(PROBE_SECONDS)
            if not isinstance(info, ClipInfo):
                raise InputError(f"{self.name}: stopped before the first frame")
        except BaseException:
            self.close()
            raise
        self.info = info

    def close(self) -> list[str]:
        """Returns the warnings."""
        self._closed.set()
        if self._video:
            self._video.is_abandoned = True
        self._thread.join(CLOSING_SECONDS)
        warnings = self._faults.warnings if self._faults else []
        if self._faults and self._faults.holes and (self.is_endless or not self._has_ended):
            warnings.append(f"{self.name}: {self._faults.holes}")
        return warnings + [f"{self.name}: it ended before its declared length"] * self._is_short

    def _feed(self, name: str, earlier_sums: list[int], earlier_reach: float) -> None:
        try:
            with _open(name, self._settings) as video:
                self._video, self._sums, self.has_sound = (
                    video,
                    video.opening_sums,
                    bool(video.container.streams.audio),
                )
                # A playlist has a size of its own, and is served again from a little way back.
                is_playlist = video.format == "hls"
                has_length = video.declared_seconds() or ((video.container.size or 0) > 0 and not is_playlist)
                self.is_endless = bool(URL.match(name)) and (
                    not has_length or video.stream.frames >= UNKNOWN_AVI_LENGTH
                )
                may_be_a_file = video.format != "rtsp" and not video.is_timed_by_arrival
                if earlier_sums and not (self.is_endless or is_playlist):  # as while a camera starts up
                    raise InputError(f"{self.name}: it answers with a file, and not with its stream")
                if earlier_sums and (
                    not self.is_endless if is_playlist else may_be_a_file and video.repeats(earlier_sums)
                ):
                    raise RepeatedError
                self._reached = earlier_reach if is_playlist else -math.inf
                if all(map(self._offer, self._decode(video))):
                    self._offer(None)
        except Exception as error:  # not passed on as it is, since FFmpeg's errors hold the whole URL
            is_ours = isinstance(error, SbsdbError | RepeatedError)
            self._offer(error.with_traceback(None) if is_ours else self._failure(cause_of(error)))

    def _decode(self, video: VideoPass) -> Iterator[ClipInfo | Frame]:
        timeline, converter = Timeline(video, self._settings.fps, is_live=True), Converter()
        origin, seen = (timeline.origin or 0) * timeline.tick, self._reached
        self.began = max(self.began, time.monotonic() - video.seconds_peeked(origin))
        self._is_opening, self._faults = False, Faults(video, timeline)
        yield timeline.info
        for stamped in timeline.stamped(video, timeline.opening):
            self._faults.add(stamped)
            self._read, self.last_arrival = stamped.number, time.monotonic()
            if (reached := float(origin + stamped.time)) > seen or seen - reached > LONGEST_OVERLAP:
                self._reached = reached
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
        if cause == os.strerror(errno.ETIMEDOUT):
            cause = f"stalled: no frame for {self._settings.timeout:g} s (see --timeout)"
        if self._read:
            return DamagedInputError(f"{self.name}: broke off after {self._read} frames: {cause}")
        return InputError(f"{self.name}: {cause}")

    def _offer(self, item: ClipInfo | Frame | Exception | None) -> bool:
        while not self._closed.is_set():
            with suppress(queue.Full):
                self._queue.put(item, timeout=POLL_SECONDS)
                return True
        return False

    def _take(self, grace: float = 0) -> ClipInfo | Frame | None:
        began, timeout = time.monotonic(), self._settings.timeout
        # FFmpeg's own timeout comes first where it has one, as it lets the frames in the decoder out.
        grace += timeout + PROBE_SECONDS if self.is_endless else 0
        self.was_awaited = self._queue.empty()
        while not self._stop.is_set():
            try:
                item = self._queue.get(timeout=POLL_SECONDS)
            except queue.Empty:
                began = max(began, self._video.last_arrival) if self._video and self._is_opening else began
                if timeout and time.monotonic() - began > timeout + grace:
                    raise self._failure(os.strerror(errno.ETIMEDOUT)) from None
                continue
            if isinstance(item, Exception):
                raise item
            return item
        return None

    def frames(self) -> Iterator[Frame]:
        while isinstance(frame := self._take(), Frame):
            yield frame
        self._has_ended = True
        if self._faults and self._faults.holes and not self.is_endless:
            raise DamagedInputError(f"{self.name}: damaged: {self._faults.holes}")
