"""Opening a stream's URL, and timing the frames of a camera that sends no time."""

import errno
import queue
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from http.client import HTTPException
from types import TracebackType
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from sbsdb_cli.filenames.names import shown
from sbsdb_cli.read.container import PICTURE_DEMUXERS, Packet, VideoPass, open_container
from sbsdb_cli.read.fetching import Fetcher
from sbsdb_cli.settings.options import Settings

SCHEMES = ("rtsp", "rtsps", "http", "https")
RTSPS_PORT = 322
PROTOCOLS = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,crypto"  # that a playlist may name: no local file
LARGEST_OPTION = 2**31 - 1
HANDSHAKE_SECONDS = 5
ARRIVAL_TICK = Fraction(1, 1000)
BACKLOG_PACKETS = 1000  # half a minute of a camera, for while the analysis starts or falls behind
POLL_SECONDS = 0.05


def _explain_failure(url: str) -> None:
    """Raises if a certificate is to blame, which FFmpeg does not tell. No password is sent for this."""
    with suppress(OSError, ValueError, HTTPException):
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        if parts.scheme == "rtsps":  # its handshake is the same
            parts = parts._replace(scheme="https")
            host += "" if parts.port else f":{RTSPS_PORT}"
        Fetcher(shown(url), False, HANDSHAKE_SECONDS)(parts._replace(netloc=host).geturl()).close()


def _open_container(url: str, settings: Settings, probing: dict[str, str]) -> InputContainer:
    # TCP, since over UDP packets are lost whenever the reader is busy.
    options = {**probing, "protocol_whitelist": PROTOCOLS, "rtsp_flags": "prefer_tcp"}
    options["tls_verify"] = str(int(not settings.insecure))
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    patience = settings.timeout or None
    if patience:  # not PyAV's own, which calls into Python, and so crashes a process that is ending
        options["timeout"] = str(min(round(patience * av.time_base), LARGEST_OPTION))
    try:
        return open_container(url, {**options, "format_whitelist": ",".join(av.formats_available - {"hls"})})
    except av.FFmpegError as error:
        if error.errno != errno.EINVAL or not url.startswith("http"):  # or else it is not on that list
            raise
    # FFmpeg would fetch the parts of a playlist without our settings for certificates.
    parts = Fetcher(shown(url), settings.insecure, patience)
    return open_container(url, {**probing, "http_persistent": "0"}, format="hls", io_open=parts)


def open_url(url: str, settings: Settings, probing: dict[str, str]) -> VideoPass:
    try:
        container = _open_container(url, settings, probing)
    except av.FFmpegError as error:
        if error.errno == errno.EIO and not settings.insecure:
            _explain_failure(url)
        raise
    is_untimed = PICTURE_DEMUXERS.fullmatch(container.format.name) and (container.size or 0) <= 0
    # One thread, as each frame thread would hold back a frame.
    return _TimedByArrival(shown(url), container) if is_untimed else VideoPass(shown(url), 1, container)


class _TimedByArrival(VideoPass):
    """Receives on a thread of its own, so that a busy reader does not make a frame seem late."""

    is_timed_by_arrival = True

    def __init__(self, name: str, container: InputContainer) -> None:
        super().__init__(name, 1, container)
        self.tick = ARRIVAL_TICK
        self._backlog: queue.Queue[Packet | None] = queue.Queue(BACKLOG_PACKETS)
        self._is_closed = threading.Event()
        self._receiver = threading.Thread(target=self._receive, args=(self._coming,), daemon=True)
        self._coming = iter(self._backlog.get, None)
        self._receiver.start()

    def _receive(self, packets: Iterator[Packet]) -> None:
        try:
            for packet in packets:
                packet.pts = packet.dts = round(time.monotonic() / ARRIVAL_TICK)
                if not packet.is_corrupt:  # a picture that was cut off
                    self._backlog.put(packet)
                if self._is_closed.is_set():
                    break
        finally:
            self._backlog.put(None)

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._is_closed.set()
        while self._receiver.is_alive():  # the container must not be closed under it
            with suppress(queue.Empty):
                self._backlog.get(timeout=POLL_SECONDS)
        super().__exit__(kind, error, traceback)
