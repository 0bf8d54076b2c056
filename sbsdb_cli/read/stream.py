"""Standard input, named pipes and stream URLs."""

import errno
import itertools
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av

from sbsdb_cli.core.conversion import Converter
from sbsdb_cli.core.errors import DamagedInputError, InputError, SbsdbError, SettingsError, cause_of
from sbsdb_cli.core.frames import ClipInfo, Frame
from sbsdb_cli.core.names import STANDARD_STREAM, URL, shown
from sbsdb_cli.core.settings import ReadSettings
from sbsdb_cli.read.container import ALL_PACKETS, VideoPass
from sbsdb_cli.read.live import LiveSource
from sbsdb_cli.read.timeline import Timeline

SCHEMES = ("rtsp", "rtsps", "http", "https")
# What a playlist on the network may name: no local file.
NETWORK_PROTOCOLS = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,crypto"
PROBE_SECONDS = 1  # that FFmpeg may spend finding out what a stream holds
CLOSING_SECONDS = 0.5  # for the thread to hang up in good order
UNKNOWN_AVI_LENGTH = 1 << 30  # frames, as ffmpeg declares in a pipe
QUEUE_FRAMES = 4
POLL_SECONDS = 0.05  # how soon a stop is noticed
LARGEST_OPTION = 2**31 - 1
LIBRARY_PATIENCE = 2  # times the timeout; FFmpeg's own only serves to end the thread


def _open(name: str, timeout: float) -> VideoPass:
    options = {"analyzeduration": str(PROBE_SECONDS * av.time_base)}
    if url := URL.match(name):
        location = f"{url[1].lower()}://{url[2]}"
        # Over UDP, packets are lost whenever the reader is busy.
        options |= {"protocol_whitelist": NETWORK_PROTOCOLS, "rtsp_flags": "prefer_tcp"}
        if timeout:  # not PyAV's own, which calls into Python, and so crashes a process that is ending
            options["timeout"] = str(
                min(round(LIBRARY_PATIENCE * (timeout + PROBE_SECONDS) * av.time_base), LARGEST_OPTION)
            )
    else:
        location = "pipe:0" if name == STANDARD_STREAM else str(Path(name).absolute())
        options |= {"protocol_whitelist": "pipe" if name == STANDARD_STREAM else "file"}
    container = av.open(location, options=options, metadata_errors="replace")
    return VideoPass(shown(name), 1, container)  # each frame thread would hold back a frame


class StreamSource(LiveSource):
    """Decodes on a daemon thread: nothing can interrupt a read from a pipe, so nothing waits long for it."""

    def __init__(self, name: str, settings: ReadSettings, stop: threading.Event) -> None:
        self.name, self.settings, self.warnings = shown(name), settings, []
        if (url := URL.match(name)) and url[1].lower() not in SCHEMES:
            raise SettingsError(f"{self.name}: a stream's URL must start with {', '.join(SCHEMES)}")
        self._stop, self._closed = stop, threading.Event()
        self._queue: queue.Queue[ClipInfo | Frame | SbsdbError | None] = queue.Queue(QUEUE_FRAMES)
        self._read = 0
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

    def _feed(self, name: str) -> None:
        try:
            with _open(name, self.settings.timeout) as video:
                if all(map(self._offer, self._decode(video))):
                    self._offer(None)
        except Exception as error:  # not passed on as it is, since FFmpeg's errors hold the whole URL
            self._offer(error if isinstance(error, SbsdbError) else self._failure(cause_of(error)))

    def _decode(self, video: VideoPass) -> Iterator[ClipInfo | Frame]:
        decoded = video.decode(ALL_PACKETS)
        first = next(decoded, None)
        if first is None and "mp4" in video.container.format.name:
            raise self._failure(
                "no frame can be decoded: an MP4 can be streamed only if its index comes first"
            )
        timeline, converter = Timeline(video, first, self.settings.fps), Converter()
        assert first is not None
        video.decoder_errors = 0  # a stream may be joined between its keyframes
        yield timeline.info
        ticks = step = 0
        for number, reached, frame in timeline.stamped(video, itertools.chain([first], decoded)):
            self._read, self.warnings = number, video.warnings
            ticks, step = reached, max(frame.duration or 0, reached - ticks)
            yield timeline.frame(converter, number, ticks, frame)
        self._check_ending(video, timeline.ends_early(video, ticks + step))

    def _check_ending(self, video: VideoPass, is_short: bool) -> None:
        container = video.container
        has_size = (container.size or 0) > 0
        # An HTTP stream of no stated length can only end by hanging up, which FFmpeg takes for an error.
        has_hung_up = self.name.lower().startswith("http") and video.demuxer_error == os.strerror(errno.EIO)
        if video.demuxer_error and (has_size or not has_hung_up):
            raise self._failure(video.demuxer_error)
        if not is_short or video.stream.frames >= UNKNOWN_AVI_LENGTH:
            return
        if has_size or container.format.name == "avi" or "mp4" in container.format.name:
            raise self._failure("it ends before its declared length")
        # Into a pipe, ffmpeg can only declare the length that it expects.
        self.warnings = [*self.warnings, f"{self.name}: it ended before its declared length"]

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
